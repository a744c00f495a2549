package scratch

import "context"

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
