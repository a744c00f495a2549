// Package staging builds an output in a hidden folder beside its place, and moves it there
// whole or not at all.
//
// The hidden folder's name follows from the output's, and each run has a folder of its own in it.
// So the next run finds what a killed one left without listing the output's folder: it clears
// that away, and brings back an earlier output that was being replaced. Nothing relies on file
// locks, which many parallel file systems lack or keep within one node.
package staging

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

var (
	errBusy    = errors.New("another tracecvt is writing this output")
	errCleared = errors.New("the unfinished output was removed by another program")
)

// Area is one run's staging folder for one output.
type Area struct {
	parent, name string
	root         string // the hidden folder, which all runs for this output share
	own          string // this run's folder in root
	owner        owner
	made         []string      // the folders that were missing, the deepest first
	closing      chan struct{} // nil unless the area is claimed
	isSettled    bool          // no shards are needed any more
	rename       func(from, to string) error
	sync         func(path string, isFolder bool) error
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
	a := &Area{parent: filepath.Dir(path), name: filepath.Base(path), owner: self(), rename: os.Rename, sync: syncPath}
	a.root = filepath.Join(a.parent, "."+a.name+fileio.StagingSuffix)
	a.own = filepath.Join(a.root, a.owner.newFolderName())
	return a, nil
}

// The entries of a run's folder.
const (
	freshName   = "new"
	earlierName = "old"
	journalName = "journal"
	turnName    = "moving" // says that the run is about to change the output's place
)

func (a *Area) fresh() string   { return filepath.Join(a.own, freshName) }
func (a *Area) earlier() string { return filepath.Join(a.own, earlierName) }
func (a *Area) journal() string { return filepath.Join(a.own, journalName) }

// Path returns where to build the output. Whatever is put beside it is moved along with it.
func (a *Area) Path() string { return filepath.Join(a.fresh(), a.name) }

// Scratch returns a folder that goes with the area, and of which nothing is moved into place.
func (a *Area) Scratch() string { return a.own }

// Infix returns the part by which a staged path differs from the final one.
func (a *Area) Infix() string {
	return filepath.Join(filepath.Base(a.root), filepath.Base(a.own), freshName) + string(filepath.Separator)
}

// witness is a file that only Claim makes. An encoder might make a lost folder again, but not this.
func (a *Area) witness() string { return filepath.Join(a.own, "claimed") }

// Claim makes the area, with any missing parent folders. It fails if another run is known to be
// writing this output. Beside a run on another node, which may have been killed, it goes ahead.
func (a *Area) Claim() error {
	others, err := a.sweep()
	if err != nil {
		return err
	}
	if others.isRunning || others.isMoving {
		return errBusy
	}
	return a.occupy()
}

func (a *Area) occupy() (err error) {
	for dir := a.parent; !exists(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		a.made = append(a.made, dir)
	}
	// A run that ends removes the folders that are empty, also one that has just been made here.
	for range 5 {
		err = os.MkdirAll(a.fresh(), 0o777)
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if err != nil {
		return err
	}
	a.closing = make(chan struct{})
	go showLife(a.own, a.closing)
	return os.WriteFile(a.witness(), nil, 0o666)
}

// showLife keeps a folder's time current, which is all that other nodes can see of a run.
func showLife(folder string, closing <-chan struct{}) {
	for ticks := time.Tick(lifeSignEvery); ; {
		select {
		case <-closing:
			return
		case now := <-ticks:
			_ = os.Chtimes(folder, now, now) // Commit notices if the folder has been taken
		}
	}
}

// Close removes the area, and the parent folders that it made if they are still empty.
func (a *Area) Close() error {
	if a.closing != nil {
		close(a.closing)
		a.closing = nil
		if a.isSettled {
			a.clearPools()
		}
		if err := a.discard(); err != nil {
			return err
		}
	}
	for _, dir := range a.made {
		_ = os.Remove(dir) // fails, as it should, for one that holds anything
	}
	return nil
}

// discard undoes an unfinished commit, and only then removes the run's folder.
func (a *Area) discard() error {
	err := a.rollBack()
	if err == nil {
		err = a.remove()
	}
	if err != nil {
		a.abandon()
		return err
	}
	_ = os.Remove(a.root) // fails, as it should, while another run has a folder there
	return nil
}

// abandon leaves the run's folder for the next run to clear, even while this process lives.
func (a *Area) abandon() {
	_ = os.Rename(a.own, filepath.Join(a.root, nobody.newFolderName())) // else it is cleared once the process ends
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
