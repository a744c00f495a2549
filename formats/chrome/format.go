// Package chrome reads and writes Chrome's JSON trace format.
package chrome

import (
	"github.com/tracecvt/tracecvt/formats/chrome/internal/read"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// Format is Chrome trace events in JSON.
var Format = model.Format{
	Name: read.Name, Title: "Chrome trace events, JSON", Endings: []string{".json"},
	Holds: timeline.Kinds, IsStream: timeline.Always,
	Probe: read.Probe, Open: read.Open, SetOf: read.SetOf, IsExport: read.IsOurs,
	Create: func(out model.Output) (model.Sink, error) {
		return timeline.NewViewerSink(out, new(painter)), nil
	},
}
