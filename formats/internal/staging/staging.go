// Package staging builds an output in a hidden folder beside its place, and moves it there
// whole or not at all.
//
// The folder's name follows from the output's, so the next run finds what a killed one left:
// it clears that away, and brings back an earlier output that was being replaced.
package staging

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

var errBusy = errors.New("another tracecvt is writing this output")

// Area is the staging folder of one output.
type Area struct {
	parent, name string
	root         string
	made         []string // the folders that were missing, the deepest first
	lock         *flock.Flock
	rename       func(from, to string) error
}

// For returns the area for the output at path. It touches no file.
func For(path string) (*Area, error) {
	if base := filepath.Base(path); base == "." || base == ".." {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		path = absolute
	}
	path = filepath.Clean(path)
	a := &Area{parent: filepath.Dir(path), name: filepath.Base(path), rename: os.Rename}
	a.root = filepath.Join(a.parent, "."+a.name+fileio.StagingSuffix)
	return a, nil
}

func (a *Area) fresh() string   { return filepath.Join(a.root, "new") }
func (a *Area) earlier() string { return filepath.Join(a.root, "old") }
func (a *Area) journal() string { return filepath.Join(a.root, "journal") }

// Path returns where to build the output. Whatever is put beside it is moved along with it.
func (a *Area) Path() string { return filepath.Join(a.fresh(), a.name) }

// Scratch returns a folder that goes with the area, and of which nothing is moved into place.
func (a *Area) Scratch() string { return a.root }

// Infix returns the part by which a staged path differs from the final one.
func (a *Area) Infix() string {
	return filepath.Join(filepath.Base(a.root), filepath.Base(a.fresh())) + string(filepath.Separator)
}

// IsInterrupted reports whether a run was killed while it moved this output into place.
func (a *Area) IsInterrupted() bool { return exists(a.journal()) }

// Claim makes the area, with any missing parent folders, and locks it against other runs.
func (a *Area) Claim() error {
	for dir := a.parent; !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		a.made = append(a.made, dir)
	}
	err := os.MkdirAll(a.root, 0o777)
	if errors.Is(err, fs.ErrNotExist) { // a failed run beside this one has just removed the parent
		err = os.MkdirAll(a.root, 0o777)
	}
	if err != nil {
		return err
	}
	lock := flock.New(filepath.Join(a.root, "lock"))
	// Some parallel file systems have no locks; there, runs are not kept apart.
	if locked, err := lock.TryLock(); err == nil && !locked {
		return errBusy
	}
	a.lock = lock
	if err := a.clear(); err != nil {
		return err
	}
	return os.Mkdir(a.fresh(), 0o777)
}

// clear undoes an unfinished commit, and only then removes what is staged.
func (a *Area) clear() error {
	if err := a.rollBack(); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(a.fresh()), os.RemoveAll(a.earlier()))
}

// Close removes the area, and the parent folders that it made if they are still empty.
func (a *Area) Close() error {
	if a.lock != nil {
		err := errors.Join(a.clear(), a.lock.Close())
		a.lock = nil
		if err != nil {
			return err
		}
		if err := os.RemoveAll(a.root); err != nil {
			return err
		}
	}
	for _, dir := range a.made {
		_ = os.Remove(dir) // fails, as it should, for one that holds anything
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
