// Package formats lists the trace formats, recognises them by content, and opens and creates
// traces by path. [Register] adds a program's own format to the list.
//
// The package adds what all formats share: compression, standard input and output, and
// output that appears whole or not at all.
package formats

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/eztrace"
	"github.com/tracecvt/tracecvt/formats/otf"
	"github.com/tracecvt/tracecvt/formats/otf2"
	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/formats/paraver"
	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/formats/tau"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

var builtIn = []*model.Format{
	&otf2.Format,
	&otf.Format,
	&vtf3.ASCII,
	&vtf3.Binary,
	&eztrace.Format,
	&tau.Format,
	&paraver.Format,
	&perfetto.Format,
	&chrome.Format,
	&paje.Format,
	&table.CSV,
	&table.Parquet,
}

var registry = struct {
	sync.RWMutex
	list []*model.Format
}{list: slices.Clone(builtIn)}

// ErrUsage matches, with errors.Is, the errors that come from how a trace was asked for and not
// from any file: an unknown format, a bad option, an output that the format cannot go to,
// calls in a wrong order, a registered format that breaks its contract.
var ErrUsage = errors.New("formats: wrong usage")

type usageError struct{ error }

func (usageError) Is(target error) bool { return target == ErrUsage }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// All returns every format: the built-in ones, and then those given to [Register].
func All() []*model.Format {
	registry.RLock()
	defer registry.RUnlock()
	return slices.Clone(registry.list)
}

// Named returns the format with the given name.
func Named(name string) (*model.Format, error) {
	var names []string
	for _, format := range All() {
		if strings.EqualFold(format.Name, name) {
			return format, nil
		}
		names = append(names, format.Name)
	}
	suggestion := ""
	if format := likelyFormat(name); format != nil {
		suggestion = text.DidYouMean(format.Name)
	}
	return nil, usagef("unknown format %q: choose one of %s%s", name, strings.Join(names, ", "), suggestion)
}

func hasEnding(format *model.Format, path string) bool {
	return slices.Contains(format.Endings, strings.ToLower(filepath.Ext(path)))
}

// byEnding returns the format that a path's ending selects, or nil.
func byEnding(path string) *model.Format {
	for _, format := range All() {
		if hasEnding(format, path) {
			return format
		}
	}
	return nil
}

// filesOf lists the existing files of the trace at path.
func filesOf(format *model.Format, path string) []string {
	if format.Files == nil {
		return []string{path}
	}
	return format.Files(path)
}
