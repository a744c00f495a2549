// Package perfetto writes Perfetto traces: track events with interned names.
package perfetto

import (
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// Format is Perfetto's own format. It can only be written.
var Format = model.Format{
	Name: "perfetto", Title: "Perfetto track events", Endings: []string{".pftrace"},
	Holds: timeline.Kinds, IsStream: timeline.Always,
	Create: func(out model.Output) (model.Sink, error) {
		return timeline.NewViewerSink(out, new(painter)), nil
	},
}
