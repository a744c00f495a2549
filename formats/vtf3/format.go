// Package vtf3 reads and writes VTF3, the Vampir Trace Format 3, in ASCII and in binary.
//
// The meaning of a trace is written once, between the model and a flat record type. The two
// encodings only spell such records, following the tables in confirmed.go and inferred.go.
package vtf3

import "github.com/tracecvt/tracecvt/model"

const (
	asciiName  = "vtf3"
	binaryName = "vtf3-binary"
)

// ASCII is VTF3 as lines of text.
var ASCII = model.Format{
	Name:     asciiName,
	Title:    "Vampir Trace Format 3, ASCII",
	Endings:  []string{".vtf", ".vpt", ".pv", ".avt"},
	Probe:    probeText,
	Open:     open,
	Holds:    holds,
	IsStream: func(string) bool { return true },
	Create: func(out model.Output) (model.Sink, error) {
		return &sink{format: asciiName, newSpeller: newTextSpeller, stream: out.Stream}, nil
	},
}

// Binary is VTF3 as binary records.
var Binary = model.Format{
	Name:     binaryName,
	Title:    "Vampir Trace Format 3, binary",
	Endings:  []string{".bvt", ".bpv"},
	Probe:    probeBinary,
	Open:     open,
	Holds:    holds,
	IsStream: func(string) bool { return true },
	Create: func(out model.Output) (model.Sink, error) {
		return &sink{format: binaryName, newSpeller: newBinarySpeller, stream: out.Stream}, nil
	},
}
