package staging

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// joined returns a task of two that runs on a node of its own, and has staged a file.
func joined(t *testing.T, path string, node uint64, file string) *Pool {
	t.Helper()
	a := testkit.Must(For(path))
	a.owner.node = node
	a.own = filepath.Join(a.root, a.owner.newFolderName())
	a.sync = func(string, bool) error { return nil }
	p := a.Pool("id", 2)
	if err := errors.Join(p.Join(), os.WriteFile(filepath.Join(a.fresh(), file), []byte("new "+file), 0o666)); err != nil {
		t.Fatal(err)
	}
	return p
}

func concludePool(p *Pool, earlier ...string) error {
	if err := p.Take(); err != nil {
		return err
	}
	area, err := p.Gather()
	if err != nil {
		return err
	}
	return area.Commit(func() ([]string, error) { return earlier, nil })
}

func TestAnotherNodeTakesOverFromACommitterAtAnyMove(t *testing.T) {
	errDied := errors.New("died")
	for moves := 0; ; moves++ {
		dir := t.TempDir()
		path := filepath.Join(dir, "anchor")
		failures := []error{os.WriteFile(path, []byte("old"), 0o666)}
		for task := range 2 {
			p := joined(t, path, uint64(1+task), fmt.Sprint(task))
			failures = append(failures, p.Deliver(task, func(*gob.Encoder) error { return nil }))
		}
		first, left := joined(t, path, 3, "anchor"), moves
		first.area.rename = func(from, to string) error {
			left--
			if left < 0 {
				return errDied
			}
			return os.Rename(from, to)
		}
		if err := concludePool(first, path); !errors.Is(err, errDied) {
			if err != nil || moves < 6 {
				t.Fatalf("after %d moves: %v", moves, err)
			}
			return
		}

		second, third := joined(t, path, 4, "anchor"), joined(t, path, 5, "anchor")
		failures = append(failures, concludePool(second, path))
		if third.Take() == nil || !third.IsRelieved() || !first.IsRelieved() || second.IsRelieved() {
			t.Errorf("after %d moves: the second task is not the only one to commit", moves)
		}
		// The first may have been only slow.
		failures = append(failures, first.Close(false), second.Close(true), second.area.Close())
		if err := errors.Join(failures...); err != nil {
			t.Fatalf("after %d moves: %v", moves, err)
		}
		if names := namesIn(dir); !slices.Equal(names, []string{"0", "1", "anchor"}) || string(testkit.Must(os.ReadFile(path))) != "new anchor" {
			t.Errorf("after %d moves: the folder has %v", moves, names)
		}
	}
}
