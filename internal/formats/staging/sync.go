package staging

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// syncsAtOnce lets a file system join the waits for many small files.
const syncsAtOnce = 8

// syncStaged puts every staged file and folder on the disk.
func (a *Area) syncStaged() error {
	var group errgroup.Group
	group.SetLimit(syncsAtOnce)
	err := filepath.WalkDir(a.fresh(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			group.Go(func() error { return a.sync(path, entry.IsDir()) })
		}
		return err
	})
	return cmp.Or(group.Wait(), err)
}

// syncMoves puts on the disk that files have arrived in their folders.
func (a *Area) syncMoves(moves []move) error {
	done := map[string]bool{}
	for _, m := range moves {
		folder := filepath.Dir(m.to)
		if done[folder] {
			continue
		}
		done[folder] = true
		if err := a.sync(folder, true); err != nil {
			return err
		}
	}
	return nil
}

func syncPath(path string, isFolder bool) error {
	mode := os.O_RDONLY
	if runtime.GOOS == "windows" { // syncs only what is open for writing, which no folder can be
		if isFolder {
			return nil
		}
		mode = os.O_WRONLY
	}
	f, err := os.OpenFile(path, mode, 0)
	if isFolder && errors.Is(err, fs.ErrPermission) { // one may write to a folder that one cannot list
		return nil
	}
	if err != nil {
		return err
	}
	defer f.Close()
	err = f.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) { // the file system has no sync
		return nil
	}
	return err
}
