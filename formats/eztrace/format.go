// Package eztrace reads and writes EZTrace 1.x traces, and bare files of their container, LiTL.
//
// Below internal/, litl and wire have the bytes, read is the decoder and write the encoder.
package eztrace

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/read"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/write"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const archiveEnding = ".litl"

// Format is EZTrace 1.x and LiTL.
var Format = model.Format{
	Name: wire.FormatName, Title: "EZTrace 1.x and LiTL", Endings: []string{archiveEnding}, Holds: wire.Held,
	Options: []model.Option{{
		Name: read.AlignOption, Default: read.AlignAuto, Choices: strings.Join(read.Alignments, " "), Reading: true,
		Usage: "whose clocks to align at MPI_Init: auto (different hosts), init (every rank) or none",
	}},
	Probe:    func(part model.Part) bool { return litl.Probe(fileio.Head(part, 16)) },
	Open:     read.Open,
	Create:   create,
	IsStream: isArchive,
	Files:    files,
	SetOf:    func(part model.Part) string { return read.SetOf(part.Path) },
}

func create(out model.Output) (model.Sink, error) {
	return write.New(out, write.Decoder{Open: read.Open, Interprets: read.Interprets}), nil
}

func isArchive(path string) bool { return strings.EqualFold(filepath.Ext(path), archiveEnding) }

// files lists a file itself, or the rank files that an earlier conversion has put in a folder.
// Recordings that lie there too are never replaced.
func files(path string) []string {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil
	case info.IsDir():
		return read.FilesOfSet(model.Part{}, path, read.SetOf(wire.FileStem+"0"))
	default:
		return []string{path}
	}
}
