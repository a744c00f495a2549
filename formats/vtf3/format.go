// Package vtf3 reads and writes VTF3, the Vampir Trace Format 3, in ASCII and in binary.
//
// In internal, wire spells a flat record type in the two encodings and knows no meaning. Packages
// read and write translate between those records and the model, once for both encodings.
package vtf3

import (
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/read"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/write"
	"github.com/tracecvt/tracecvt/model"
)

var options = []model.Option{{
	Name: write.OptionExtend, Default: "false",
	Usage: "keep counters and threads in VTF3, in comments that other readers skip",
}}

// ASCII is VTF3 as lines of text.
var ASCII = model.Format{
	Name:     convention.ASCIIName,
	Title:    "Vampir Trace Format 3, ASCII",
	Endings:  []string{".vtf", ".vpt", ".pv", ".avt", ".vtf3"},
	Probe:    wire.ProbeText,
	Open:     read.Open,
	Holds:    write.Holds,
	Options:  options,
	IsStream: func(string) bool { return true },
	Create: func(out model.Output) (model.Sink, error) {
		return write.NewSink(convention.ASCIIName, wire.NewTextSpeller, out), nil
	},
}

// Binary is VTF3 as binary records.
var Binary = model.Format{
	Name:     convention.BinaryName,
	Title:    "Vampir Trace Format 3, binary",
	Endings:  []string{".bvt", ".bpv"},
	Probe:    wire.ProbeBinary,
	Open:     read.Open,
	Holds:    write.Holds,
	Options:  options,
	IsStream: func(string) bool { return true },
	Create: func(out model.Output) (model.Sink, error) {
		return write.NewSink(convention.BinaryName, wire.NewBinarySpeller, out), nil
	},
}
