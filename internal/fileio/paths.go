package fileio

import (
	"fmt"
	"os"
	"path/filepath"
)

// PathError names a path once, before the cause of an error.
func PathError(path string, err error) error { return fmt.Errorf("%s: %w", path, Cause(err)) }

// NamesFolder reports whether a path is that of a folder, or ends like one.
func NamesFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1])
}

// FilesIn lists a folder, and so many levels of folders below it.
func FilesIn(folder string, levels int) []string {
	var files []string
	entries, _ := os.ReadDir(folder) // one that cannot be listed has nothing to salvage
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if _, err := Stat(path); err == nil {
			files = append(files, path)
		} else if levels > 0 {
			files = append(files, FilesIn(path, levels-1)...)
		}
	}
	return files
}
