package staging

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type tree map[string]string

func (files tree) write(t *testing.T, root string) (paths []string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
		paths = append(paths, path)
	}
	return paths
}

func (files tree) expectAt(t *testing.T, root string) {
	t.Helper()
	got := tree{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(root, name))
			got[name] = string(content)
		}
		return err
	})
	if err != nil || !maps.Equal(got, files) {
		t.Errorf("found %v (%v), want %v", got, err, files)
	}
}

func claim(t *testing.T, path string) *Area {
	t.Helper()
	area, err := For(path)
	if err == nil {
		err = area.Claim()
	}
	if err != nil {
		t.Fatal(err)
	}
	return area
}

func listing(paths []string) func() ([]string, error) {
	return func() ([]string, error) { return paths, nil }
}

// The test kills a commit before each of its moves in turn, until one gets through.
func TestAKilledCommitLosesNoEarlierOutput(t *testing.T) {
	earlier := tree{"t.otf2": "old", "t.def": "old", "t/0.evt": "old", "t/1.evt": "old"}
	fresh := tree{"t.otf2": "new", "t.def": "new", "t/0.evt": "new", "t.marker": "new"}
	foreign := tree{"t/notes.txt": "mine"}
	killed := errors.New("killed")
	for allowed := 0; ; allowed++ {
		root := t.TempDir()
		anchor := filepath.Join(root, "t.otf2")
		replaced := earlier.write(t, root)
		foreign.write(t, root)
		area := claim(t, anchor)
		fresh.write(t, area.fresh())
		left := allowed
		area.rename = func(from, to string) error {
			left--
			if left < 0 {
				return killed
			}
			return os.Rename(from, to)
		}
		err := area.Commit(listing(replaced))
		if content, missing := os.ReadFile(anchor); err != nil && missing == nil && (allowed > 1 || string(content) != "old") {
			t.Errorf("after %d moves there is an anchor beside mixed files", allowed)
		}
		area.abandon()
		if err := claim(t, anchor).Close(); err != nil {
			t.Fatal(err)
		}
		want := maps.Clone(foreign)
		if err == nil {
			maps.Copy(want, fresh)
			want.expectAt(t, root)
			return
		}
		maps.Copy(want, earlier)
		want.expectAt(t, root)
	}
}

func TestAForeignFileIsNeverReplaced(t *testing.T) {
	root, program := t.TempDir(), tree{"a": "the traced program"}
	program.write(t, root)
	area := claim(t, filepath.Join(root, "a.otf2"))
	tree{"a.otf2": "", "a/0.evt": ""}.write(t, area.fresh())
	if err := errors.Join(area.Commit(listing(nil)), area.Close()); err == nil || !strings.Contains(err.Error(), "in the way") {
		t.Errorf("got %v", err)
	}
	program.expectAt(t, root)
}

func TestTwoRunsDoNotShareAnOutput(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "new", "folder", "out.vtf")
	first := claim(t, path)
	second, _ := For(path)
	if err := errors.Join(second.Claim(), second.Close()); !errors.Is(err, errBusy) || !exists(first.fresh()) {
		t.Errorf("got %v", err)
	}
	if err := first.Close(); err != nil || exists(filepath.Join(root, "new")) {
		t.Errorf("the folders that were made are still there (%v)", err)
	}
}
