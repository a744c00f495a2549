// Package paje writes Paje traces, for ViTE and the tools of PajeNG.
package paje

import (
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

// Format is Paje. It can only be written.
var Format = model.Format{
	Name: "paje", Title: "Paje", Endings: []string{".paje", ".trace"},
	Holds: timeline.Kinds, IsStream: timeline.Always, Create: create,
}

func create(out model.Output) (model.Sink, error) {
	return timeline.NewPlainSink(out, new(encoder)), nil
}
