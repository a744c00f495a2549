package member

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
)

// Neighbour returns the existing path that a missing one was likely meant to be, or "": one with a
// further ending, or one that differs by a slip in a folder's or the file's name.
func Neighbour(path string) string {
	path = filepath.Clean(path)
	folder, name := filepath.Dir(path), filepath.Base(path)
	if folder != path && !fileio.Exists(folder) {
		folder = Neighbour(folder)
	}
	entries, _ := os.ReadDir(folder) // one that cannot be listed offers nothing
	ending := filepath.Ext(name)
	var stems, others []string // a shared ending makes no two names near
	for _, entry := range entries {
		other := entry.Name()
		stem := strings.TrimSuffix(other, filepath.Ext(other))
		switch {
		case other == name:
			return filepath.Join(folder, name)
		case filepath.Ext(other) == ending:
			stems = append(stems, stem)
		case stem == name:
			return filepath.Join(folder, other)
		default:
			others = append(others, other)
		}
	}
	nearest := text.Nearest(name, others)
	if stem := text.Nearest(strings.TrimSuffix(name, ending), stems); stem != "" {
		nearest = stem + ending
	}
	if nearest == "" {
		return ""
	}
	return filepath.Join(folder, nearest)
}
