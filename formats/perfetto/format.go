// Package perfetto writes Perfetto traces: track events with interned names.
package perfetto

import (
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

var flat = model.Option{
	Name: "perfetto-flat", Default: "false", Usage: "give each thread a row in rank order, and fold none into a process",
}

// Format is Perfetto's own format. It can only be written.
var Format = model.Format{
	Name: "perfetto", Title: "Perfetto track events", Endings: []string{".pftrace", ".perfetto-trace", ".perfetto"},
	Holds: timeline.Kinds, IsStream: timeline.Always, Options: []model.Option{flat},
	Create: func(out model.Output) (model.Sink, error) {
		return timeline.NewViewerSink(out, &painter{isFlat: out.Options[flat.Name] == "true"}), nil
	},
}
