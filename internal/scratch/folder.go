package scratch

import (
	"context"
	"os"
)

type folderKey struct{}

// WithFolder returns a context whose work keeps its scratch files in folder.
func WithFolder(ctx context.Context, folder string) context.Context {
	return context.WithValue(ctx, folderKey{}, folder)
}

// Folder returns the folder for scratch files, or "" for the system's temporary folder.
func Folder(ctx context.Context) string {
	folder, _ := ctx.Value(folderKey{}).(string)
	return folder
}

// Beside returns a folder near the output, or "" if the user has chosen one with TMPDIR. The system's
// temporary folder is not the default, since it takes memory on a node without a disk.
func Beside(folder string) string {
	if os.Getenv("TMPDIR") != "" {
		return ""
	}
	return folder
}
