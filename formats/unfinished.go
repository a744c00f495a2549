package formats

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/formats/registry"
)

// FindUnfinished returns the traces whose anchor is missing or unreadable, as a run that crashed
// leaves them. The path is that of the anchor, of its folder, or of the folder of the other files.
// [Open] takes such a trace with Salvage.
func FindUnfinished(path string) []Found {
	inside := fileio.FilesIn(path, 1)
	var traces []Found
	seen := map[string]bool{}
	for _, format := range All() {
		if format.AnchorOf == nil || format.Open == nil {
			continue
		}
		files := inside
		if len(inside) == 0 {
			files = registry.FilesOf(format, path)
		}
		for _, file := range files {
			anchor := format.AnchorOf(file)
			if anchor == "" || seen[anchor] {
				continue
			}
			seen[anchor] = true
			if found := (Found{Format: format, Name: anchor, Paths: []string{anchor}}); isAt(path, anchor) && !found.hasAnchor() {
				traces = append(traces, found)
			}
		}
	}
	return traces
}

// hasAnchor looks among all files, since an anchor may be compressed or have its ending in capitals.
func (f Found) hasAnchor() bool {
	return slices.ContainsFunc(f.Files(), func(file string) bool {
		if f.Format.AnchorOf(file) != "" {
			return false
		}
		traces, _ := Find(file)
		return len(traces) > 0
	})
}

// isAt reports whether a path can stand for the trace with this anchor.
func isAt(path, anchor string) bool {
	path, _ = filepath.Abs(path)
	anchor, _ = filepath.Abs(anchor)
	return path == anchor || path == filepath.Dir(anchor) || path == strings.TrimSuffix(anchor, filepath.Ext(anchor))
}
