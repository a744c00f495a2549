// Package formats lists the trace formats, recognises them by content, and opens and creates
// traces by path. [Register] adds a program's own format to the list.
//
// The package adds what all formats share: compression, standard input and output, and
// output that appears whole or not at all.
package formats

import (
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
	"github.com/tracecvt/tracecvt/model"
)

// ErrUsage matches, with errors.Is, the errors that come from how a trace was asked for and not
// from any file: an unknown format, a bad option, an output that the format cannot go to,
// calls in a wrong order, a registered format that breaks its contract.
var ErrUsage = fault.ErrUsage

// All returns every format: the built-in ones, and then those given to [Register].
func All() []*model.Format { return registry.All() }

// Named returns the format with the given name.
func Named(name string) (*model.Format, error) { return registry.Named(name) }

// Register adds a format to those that [Open], [Create], [Find], [Named] and [All] know. It is
// probed after the formats before it, and must not be changed afterwards. Register may be called
// from any goroutine. The error matches [ErrUsage].
//
// A format needs a name that no other has, and Open or Create. One that is written needs an
// ending too.
func Register(format *model.Format) error { return registry.Register(format) }
