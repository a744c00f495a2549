package fileio_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

func TestAHeldListingFollowsTheAnchor(t *testing.T) {
	dir := t.TempDir()
	create := func(names ...string) {
		for _, name := range names {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o666); err != nil {
				t.Fatal(err)
			}
		}
	}
	expect := func(stem, want string) {
		t.Helper()
		entries, err := fileio.Siblings(model.Part{Path: filepath.Join(dir, stem+".otf")}, stem+".")
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("the siblings of %s are %q and %v, want %q", stem, got, err, want)
		}
	}
	create("a.1", "a.otf", "ab.otf")
	release := fileio.HoldListings()
	expect("a", "a.1 a.otf")
	create("a.2")
	expect("a", "a.1 a.otf")
	create("b.1", "b.otf")
	expect("b", "b.1 b.otf")
	create("b.2")
	release()
	expect("b", "b.1 b.2 b.otf")
}
