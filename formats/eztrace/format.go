// Package eztrace reads and writes EZTrace 1.x traces, and plain files of their container, LiTL.
//
// Decoding takes two passes. The survey finds out, file by file, what has to be defined. A reader
// then merges all threads by time and interprets each event by the rule that its module's table
// has for it.
//
// Encoding parks all events in a spool. If they are still what was read from an EZTrace trace,
// the recorded events are written back. Otherwise they are translated, following a plan of what
// eztrace_convert can take, and notes that the converter skips keep the rest.
package eztrace

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/litl"
	"github.com/tracecvt/tracecvt/model"
)

const (
	formatName    = "eztrace"
	archiveEnding = ".litl"
	nanoseconds   = 1e9
)

// Format is EZTrace 1.x and LiTL.
var Format = model.Format{
	Name: formatName, Title: "EZTrace 1.x and LiTL", Endings: []string{archiveEnding}, Holds: heldKinds,
	Options: []model.Option{{
		Name: alignOption, Default: alignAuto, Reading: true,
		Usage: "whose clocks to align at MPI_Init: auto (different hosts), init (every rank) or none",
	}},
	Probe:    func(part model.Part) bool { return litl.Probe(fileio.Head(part, 16)) },
	Open:     open,
	Create:   func(out model.Output) (model.Sink, error) { return &encoder{out: out}, nil },
	IsStream: isArchive,
	Files:    files,
	SetOf:    func(part model.Part) string { return setOf(part.Path) },
}

func isArchive(path string) bool { return strings.EqualFold(filepath.Ext(path), archiveEnding) }

var rankFile = regexp.MustCompile(`^(.+)_rank_(\d+(?:_\d+)*)$`)

// setOf returns what the rank files of one run have in common, or "" for any other name.
func setOf(path string) string {
	plain, _ := fileio.CutCompression(path)
	if match := rankFile.FindStringSubmatch(filepath.Base(plain)); match != nil {
		return match[1]
	}
	return ""
}

// filesOfSet lists the rank files of one set in a folder.
func filesOfSet(folder, set string) (paths []string) {
	entries, _ := os.ReadDir(folder) // what cannot be listed has no files
	for _, entry := range entries {
		if set != "" && setOf(entry.Name()) == set && !entry.IsDir() {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// hasSiblings reports whether other rank files of the same run lie beside a file.
func hasSiblings(path string) bool { return len(filesOfSet(filepath.Dir(path), setOf(path))) > 1 }

// files lists a file itself, or the rank files that an earlier conversion has put in a folder.
// Recordings that lie there too are never replaced.
func files(path string) []string {
	switch info, err := os.Stat(path); {
	case err != nil:
		return nil
	case info.IsDir():
		return filesOfSet(path, setOf(fileStem+"0"))
	default:
		return []string{path}
	}
}
