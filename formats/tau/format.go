// Package tau reads TAU's own traces: a .trc file for each thread or one merged from those, and
// the .edf files that name their events.
package tau

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const formatName = "tau"

// Format is TAU's trace format.
var Format = model.Format{
	Name: formatName, Title: "TAU traces", Endings: []string{".trc"},
	Probe: probe, Open: open, Files: files, SetOf: setOf,
}

// threadFile takes "tautrace" and the node from "tautrace.3.0.1.trc".
var threadFile = regexp.MustCompile(`(?i)^(.+)\.(-?\d+)\.\d+\.\d+\.trc$`)

func setOf(part model.Part) string {
	plain, _ := fileio.CutCompression(part.Path)
	if match := threadFile.FindStringSubmatch(filepath.Base(plain)); match != nil {
		return match[1]
	}
	return ""
}

// findEDF finds the file that names the events of a .trc file.
func findEDF(part model.Part) (model.Part, error) {
	plain, _ := fileio.CutCompression(part.Path)
	folder := filepath.Dir(plain)
	// tau_merge calls its file tau.edf, whatever the merged trace is called.
	stems := []string{strings.TrimSuffix(plain, filepath.Ext(plain)), filepath.Join(folder, "tau")}
	if match := threadFile.FindStringSubmatch(filepath.Base(plain)); match != nil {
		stems = []string{filepath.Join(folder, "events."+match[2])}
	}
	for _, stem := range stems {
		if file, err := kit.Companion(part, stem, ".edf"); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	cause := fmt.Errorf("%w, and it names the events of %s", fs.ErrNotExist, filepath.Base(part.Path))
	return model.Part{}, &model.DamageError{Path: stems[0] + ".edf", Err: cause}
}

func files(path string) []string {
	if edf, err := findEDF(model.Part{Path: path}); err == nil {
		return []string{path, edf.Path}
	}
	return []string{path}
}
