package staging

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// Take makes this the one task that commits. A run on another node that was at it before this one
// joined may have died, and nobody waits to find out: it is relieved, which is safe either way.
func (p *Pool) Take() error {
	if p.holder != "" {
		if err := p.area.clear(p.holder); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	held := p.area.twin(filepath.Base(p.files()))
	if err := p.area.rename(p.files(), held.own); err != nil {
		p.isLate = errors.Is(err, fs.ErrNotExist)
		return fmt.Errorf("cannot take the files of the shards (if they are gone, remove %s and run all again): %w", p.area.root, fileio.Cause(err))
	}
	p.held = held
	held.closing = make(chan struct{})
	go showLife(held.own, held.closing)
	return os.WriteFile(held.witness(), nil, 0o666)
}

// IsRelieved reports whether another task is concluding or has concluded, which explains any failure of this one.
func (p *Pool) IsRelieved() bool {
	if p.held != nil {
		return !exists(p.held.own)
	}
	files := filepath.Base(p.files())
	isAnothers := func(name string) bool {
		return poolOf(name) == files && name != filepath.Base(p.holder) || name == files && p.isLate
	}
	return slices.ContainsFunc(namesIn(p.area.root), isAnothers) || !exists(p.done())
}

// Gather adds the task's own files to those that it has taken, and returns the area to commit.
func (p *Pool) Gather() (*Area, error) {
	var lost []int
	for task := range p.tasks {
		var files []delivered
		if err := decode(p.record(task)+listEnding, func(from *gob.Decoder) error { return from.Decode(&files) }); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(files, p.held.lacks) && !p.IsRelieved() {
			lost = append(lost, task)
			_ = os.Remove(p.record(task)) // else the next run says the same
		}
	}
	if len(lost) > 0 {
		return nil, fmt.Errorf("files of the shards %v are gone or cut short (the same command converts those again)", lost)
	}
	_, err := p.area.moveInto(p.held.fresh())
	return p.held, err
}

// lacks finds what a node has lost in a crash, or a purge has removed. An earlier Gather may have
// replaced a file with a longer one.
func (a *Area) lacks(file delivered) bool {
	info, err := os.Lstat(filepath.Join(a.fresh(), file.Name))
	return err != nil || info.Size() < file.Size
}

// Close gives back the files that have been taken, unless the conversion is over.
func (p *Pool) Close(isOver bool) error {
	if p.held == nil {
		return nil
	}
	p.held.isSettled = isOver && !p.IsRelieved()
	if p.held.isSettled {
		// The records go first and all at once, so that no task counts on a file that is gone.
		p.held.throwAway(p.done())
		p.held.throwAway(p.held.own)
	}
	return p.held.Close()
}

// remove removes a run's folder, or gives it back to its pool.
func (a *Area) remove() error {
	pool := poolOf(a.own)
	if pool == "" {
		return os.RemoveAll(a.own)
	}
	if err := errors.Join(os.RemoveAll(a.earlier()), os.RemoveAll(filepath.Join(a.own, turnName))); err != nil {
		return err
	}
	err := os.Rename(a.own, filepath.Join(a.root, pool))
	if errors.Is(err, fs.ErrNotExist) { // another task has relieved this one
		return nil
	}
	return err
}

// clearPools removes what any tasks have made for an output that is settled.
func (a *Area) clearPools() {
	for _, name := range namesIn(a.root) {
		folder := filepath.Join(a.root, name)
		if strings.HasSuffix(name, doneEnding) || "."+poolOf(name) == filesEnding || exists(filepath.Join(folder, taskName)) {
			a.throwAway(folder)
		}
	}
}

// throwAway removes a folder as far as it can. The next run clears the rest.
func (a *Area) throwAway(folder string) {
	gone := a.twin("")
	if os.Rename(folder, gone.own) == nil {
		_ = gone.discard()
	}
}
