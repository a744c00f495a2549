// Package otf2 reads and writes OTF2 archives.
//
// Below internal, wire has the files, chunks and numbers, schema declares each record once in the
// model's terms, and read and write walk those layouts. Events in their usual form take shorter
// paths, in the fast.go of each.
package otf2

import (
	"github.com/tracecvt/tracecvt/formats/otf2/internal/read"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/write"
	"github.com/tracecvt/tracecvt/model"
)

// Format is Open Trace Format 2.
var Format = model.Format{
	Name: schema.FormatName, Title: "Open Trace Format 2", Endings: []string{wire.AnchorEnding},
	Holds:    write.TakenKinds(true),
	Probe:    wire.Probe,
	Open:     read.Open,
	Create:   write.Create,
	Files:    func(path string) []string { return wire.ArchiveAt(path).Files() },
	AnchorOf: wire.AnchorOf,
}
