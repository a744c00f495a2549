// Package chrome writes Chrome's JSON trace format.
package chrome

import (
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// Format is Chrome trace events in JSON. It can only be written.
var Format = model.Format{
	Name: "chrome", Title: "Chrome trace events, JSON", Endings: []string{".json"},
	Holds: timeline.Kinds, IsStream: timeline.Always,
	Create: func(out model.Output) (model.Sink, error) {
		return timeline.NewViewerSink(out, new(painter)), nil
	},
}
