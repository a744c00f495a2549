// Package paraver reads and writes Paraver traces.
//
// A trace is three text files: the .prv has the records, the .pcf names their numbers, and the
// .row names threads and nodes. Below internal, wire spells those files and has Extrae's numbers,
// and read and write are the two directions.
package paraver

import (
	"strings"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/read"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/write"
	"github.com/tracecvt/tracecvt/model"
)

// Format is Paraver's trace format.
var Format = model.Format{
	Name: wire.FormatName, Title: "Paraver", Endings: []string{".prv"}, Holds: write.Holds,
	Options: []model.Option{{
		Name: read.CallsOption, Default: read.CallChoices[0], Choices: strings.Join(read.CallChoices, " "), Reading: true,
		Usage: "what gives the calls of a Paraver trace: events, states, or auto (states if the events have none)",
	}},
	Probe:  wire.Probe,
	Open:   read.Open,
	Create: write.Create,
	Files:  read.Files,
}
