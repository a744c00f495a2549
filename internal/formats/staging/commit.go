package staging

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/tracecvt/tracecvt/internal/fileio"
)

// journal lists the moves of a commit, by paths relative to the output's folder. While it
// exists, the commit can be undone. Undoing may itself be interrupted and repeated.
type journal struct {
	Out []string // the earlier files, the anchor first; the i-th is kept under the name i
	In  []string // the new files and folders, the anchor last
}

// unfinished ends the journal's name while it is being written.
const unfinished = ".part"

// Commit moves the staged files into place, and replaces the earlier files that list returns once
// no other run can change them. Any other file in the way is an error. Between the first move and
// the last there is no anchor, so no reader sees a mixture of the two traces. The new files are on
// the disk before any earlier one is touched.
func (a *Area) Commit(list func() ([]string, error)) error {
	syncStaged := sync.OnceValue(a.syncStaged)
	if exists(filepath.Join(a.parent, a.name)) {
		_ = syncStaged() // takes long, so it is done before other runs have to wait; a failure comes again below
	}
	if err := a.takeTurn(); err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(a.parent, a.name), fileio.Cause(err))
	}
	earlier, err := list()
	if err != nil {
		return err
	}
	j, err := a.plan(earlier)
	if err != nil {
		return err
	}
	if len(j.Out) > 0 {
		if err := syncStaged(); err != nil {
			return err
		}
	}
	// One rename can replace a file, though not with a folder.
	if len(j.In) == 1 && (len(j.Out) == 0 || slices.Equal(j.In, j.Out) && !isFolder(filepath.Join(a.fresh(), j.In[0]))) {
		err = a.moveAll(j, []move{{filepath.Join(a.fresh(), j.In[0]), filepath.Join(a.parent, j.In[0])}})
	} else {
		err = a.moveUndoably(j)
	}
	if err != nil {
		return err
	}
	a.isSettled = true
	return os.Remove(filepath.Join(a.own, turnName))
}

func (a *Area) moveUndoably(j journal) error {
	var encoded bytes.Buffer // gob, since names need not be UTF-8
	draft := a.journal() + unfinished
	err := errors.Join(gob.NewEncoder(&encoded).Encode(j), os.Mkdir(a.earlier(), 0o777), os.WriteFile(draft, encoded.Bytes(), 0o666))
	if err == nil && len(j.Out) > 0 {
		err = a.sync(draft, false)
	}
	if err != nil {
		return err
	}
	if err := a.moveAll(j, []move{{draft, a.journal()}}); err != nil {
		return err
	}
	if err := a.moveAll(j, a.moves(j)); err != nil {
		return err
	}
	if err := os.Remove(a.journal()); err != nil || len(j.Out) == 0 {
		return err
	}
	// A journal that came back after a power cut would undo the commit, with the earlier files gone.
	return a.sync(a.own, true)
}

// moveAll makes moves of a commit, and syncs them if that replaces anything.
func (a *Area) moveAll(j journal, moves []move) error {
	for _, m := range moves {
		if err := a.rename(m.from, m.to); err != nil {
			return err
		}
	}
	if len(j.Out) == 0 {
		return nil
	}
	return a.syncMoves(moves)
}

type move struct{ from, to string }

func (a *Area) moves(j journal) []move {
	var moves []move
	for i, name := range j.Out {
		moves = append(moves, move{filepath.Join(a.parent, name), filepath.Join(a.earlier(), strconv.Itoa(i))})
	}
	for _, name := range j.In {
		moves = append(moves, move{filepath.Join(a.fresh(), name), filepath.Join(a.parent, name)})
	}
	return moves
}

func (a *Area) plan(earlier []string) (j journal, err error) {
	parent, err := filepath.Abs(a.parent)
	if err != nil {
		return j, err
	}
	replaced := map[string]bool{}
	for _, path := range earlier {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return j, err
		}
		name, err := filepath.Rel(parent, absolute)
		if err != nil {
			return j, err
		}
		j.Out = append(j.Out, name)
		replaced[name] = true
	}
	j.In, err = a.entries(".", replaced)
	if err != nil {
		return j, err
	}
	if i := slices.Index(j.Out, a.name); i >= 0 {
		j.Out[0], j.Out[i] = j.Out[i], j.Out[0]
	}
	if i := slices.Index(j.In, a.name); i >= 0 {
		j.In = append(slices.Delete(j.In, i, i+1), a.name)
	}
	return j, nil
}

// entries lists what to move. A folder moves as one, unless there is already a folder of its
// name, whose other files have to stay.
func (a *Area) entries(folder string, replaced map[string]bool) ([]string, error) {
	staged, err := os.ReadDir(filepath.Join(a.fresh(), folder))
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range staged {
		name := filepath.Join(folder, entry.Name())
		target := filepath.Join(a.parent, name)
		if replaced[name] || !exists(target) {
			names = append(names, name)
			continue
		}
		if !isFolder(target) || !entry.IsDir() {
			return nil, fmt.Errorf("%s: is in the way and is no part of a trace to replace (move it, or choose another output)", target)
		}
		inner, err := a.entries(name, replaced)
		if err != nil {
			return nil, err
		}
		names = append(names, inner...)
	}
	return names, nil
}

func (a *Area) rollBack() error {
	encoded, err := os.ReadFile(a.journal())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var j journal
	err = errors.Join(err, gob.NewDecoder(bytes.NewReader(encoded)).Decode(&j))
	if err != nil {
		return err
	}
	for _, m := range slices.Backward(a.moves(j)) {
		if !exists(m.from) && exists(m.to) {
			if err := a.rename(m.to, m.from); err != nil {
				return err
			}
		}
	}
	return os.Remove(a.journal())
}
