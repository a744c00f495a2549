package staging

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A run on another node counts as dead once it has shown no life for a long time, since a job may
// be suspended. One that was moving files blocks the output, and is given less.
const (
	lifeSignEvery = 30 * time.Second
	deadAfter     = 24 * time.Hour
	deadMoveAfter = 10 * time.Minute
)

// others is what the other runs for an output are doing.
type others struct {
	isRunning bool // one is alive on this node
	isMoving  bool // one may be changing the output's place
	// isChanging says that a folder went while it was looked at, perhaps to be cleared under another name.
	isChanging bool
}

// Recover clears away what dead runs for this output left, as far as it can, and brings back an
// earlier output that one of them was replacing. Claim does the same, and reports a failure.
func (a *Area) Recover() { _, _ = a.sweep() }

func (a *Area) sweep() (found others, err error) {
	entries, err := os.ReadDir(a.root)
	if err != nil && !exists(a.root) {
		return found, nil
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	for _, entry := range entries {
		folder := filepath.Join(a.root, entry.Name())
		owner, isRun := ownerOf(entry.Name())
		switch {
		case entry.Name() == lockName:
			err = a.sweepShared(&found)
		case isRun && folder != a.own:
			err = a.sweepRun(folder, owner, &found)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return found, nil
}

func (a *Area) sweepRun(folder string, o owner, found *others) error {
	// A listing is fresher than a look-up of one name, whose absence NFS remembers.
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		found.isChanging = true
		return nil
	}
	if err != nil {
		return err
	}
	isMoving := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == turnName })
	isHere := o.node == a.owner.node
	isRunning := isHere && o.isAlive()
	mayRunElsewhere := !isHere && o != nobody && !isSilent(folder, isMoving)
	if isRunning || mayRunElsewhere {
		found.isRunning = found.isRunning || isRunning
		found.isMoving = found.isMoving || isMoving
		return nil
	}
	err = a.clear(folder)
	if errors.Is(err, fs.ErrNotExist) {
		found.isChanging = true
		return nil
	}
	if !isMoving {
		return nil // what cannot be cleared, such as another user's files, is in nobody's way
	}
	return err
}

// clear discards another run's folder, which it renames first. So only one run clears it, and its
// owner, if that lives after all, can move no file any more.
func (a *Area) clear(folder string) error {
	dead := a.twin(poolOf(folder))
	if err := os.Rename(folder, dead.own); err != nil {
		return err
	}
	_ = os.Chtimes(dead.own, time.Now(), time.Now()) // only its owner may, and a second taker does no harm
	return dead.discard()
}

// twin returns a further area of this run, which will hold the files of a pool if one is named.
func (a *Area) twin(pool string) *Area {
	twin := *a
	twin.own, twin.made, twin.closing = filepath.Join(a.root, a.owner.newFolderName()), nil, nil
	if pool != "" {
		twin.own += "." + pool
	}
	return &twin
}

func isSilent(path string, isMoving bool) bool {
	limit := deadAfter
	if isMoving {
		limit = deadMoveAfter
	}
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > limit
}

// lockName marks the files of the first release, which lie directly in the hidden folder.
const lockName = "lock"

func (a *Area) sweepShared(found *others) error {
	shared := *a
	shared.own = a.root
	lock := filepath.Join(a.root, lockName)
	if exists(shared.journal()) && !isSilent(shared.journal(), true) {
		found.isMoving = true
		return nil
	}
	if err := shared.rollBack(); err != nil || !isSilent(lock, false) {
		return err
	}
	err := errors.Join(os.RemoveAll(shared.fresh()), os.RemoveAll(shared.earlier()), os.RemoveAll(shared.journal()+unfinished), os.Remove(lock))
	_ = os.Remove(a.root) // fails, as it should, while a run has a folder there
	return err
}

// takeTurn makes this the only run that changes the output's place, until it has committed or closed.
// Each run announces itself before it looks, so of two at least one sees the other and steps back.
// It gives up after about ten seconds.
func (a *Area) takeTurn() error {
	const tries, longestPause = 200, 100 * time.Millisecond
	turn := filepath.Join(a.own, turnName)
	for range tries {
		if !exists(a.witness()) {
			return errCleared
		}
		if err := os.WriteFile(turn, nil, 0o666); err != nil {
			return err
		}
		others, err := a.sweep()
		if err != nil || !others.isMoving && !others.isChanging {
			return err
		}
		if err := os.Remove(turn); err != nil {
			return err
		}
		time.Sleep(rand.N(longestPause))
	}
	return errBusy
}
