package testkit

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

// NoError ends the test if a call has failed.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Noted sums the counts of the ledger's notes with any of these codes.
func Noted(ledger *model.Ledger, codes ...string) (count int64) {
	for _, note := range ledger.Notes() {
		if slices.Contains(codes, note.Code) {
			count += note.Count
		}
	}
	return count
}

// Folder returns a temporary folder with files, which are given as name, content, name, content.
func Folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		NoError(t, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o666))
	}
	return dir
}
