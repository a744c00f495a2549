package read

import (
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// SetOf returns what the rank files of one run have in common, or "" for any other name.
func SetOf(path string) string {
	uncompressed, _ := fileio.CutCompression(path)
	if match := wire.RankFile.FindStringSubmatch(filepath.Base(uncompressed)); match != nil {
		return match[1]
	}
	return ""
}

// FilesOfSet lists the rank files of one set in a folder, as [fileio.List] finds it.
func FilesOfSet(beside model.Part, folder, set string) (paths []string) {
	entries, _ := fileio.List(beside, folder) // what cannot be listed has no files
	for _, entry := range entries {
		if set != "" && SetOf(entry.Name()) == set && !entry.IsDir() {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths
}

// hasSiblings reports whether other rank files of the same run lie beside a file.
func hasSiblings(part model.Part) bool {
	set := SetOf(part.Path)
	if set == "" {
		return false
	}
	entries, _ := fileio.Siblings(part, set+"_rank_") // what cannot be listed has no files
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() != filepath.Base(part.Path) && SetOf(entry.Name()) == set && !entry.IsDir()
	})
}
