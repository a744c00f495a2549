// Package otf reads and writes OTF 1.x traces.
//
// A trace is a master file and, for each stream, text files with one record a line. Below
// internal, wire spells those lines, read and write are the two directions, and schema is what
// both must agree on about the model.
package otf

import (
	"github.com/tracecvt/tracecvt/formats/otf/internal/read"
	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/formats/otf/internal/write"
	"github.com/tracecvt/tracecvt/model"
)

// Format is Open Trace Format 1.
var Format = model.Format{
	Name:    schema.FormatName,
	Title:   "Open Trace Format 1",
	Endings: []string{wire.MasterEnding},
	Holds:   write.Holds,
	Options: []model.Option{
		{Name: write.OptionLong, Default: "false", Usage: "write OTF with long keywords, such as ENTER for E"},
		{Name: write.OptionCompress, Default: "false", Usage: "compress the files of an OTF trace (.z)"},
		{Name: write.OptionStreams, Default: "0", Usage: "write at most this many OTF streams (0: as in an OTF input, else one for each location)"},
	},
	Probe:    wire.Probe,
	Open:     read.Open,
	Create:   write.Create,
	Files:    wire.TraceFiles,
	AnchorOf: wire.MasterOf,
}
