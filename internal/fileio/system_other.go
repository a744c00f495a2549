//go:build !unix

package fileio

import "io/fs"

// inodeOf has nothing to give here, so size and time alone tell the versions of a file apart.
func inodeOf(fs.FileInfo) uint64 { return 0 }

// openFileLimit returns a modest number, since there is no limit to ask for.
func openFileLimit() uint64 { return 1024 }
