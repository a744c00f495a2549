package fileio

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/tracecvt/tracecvt/model"
)

// listing is a folder's entries at one time, sorted by name.
type listing struct {
	entries []fs.DirEntry
	taken   time.Time
}

// held has the listings that are used again. It is global since model.Format.Files takes only a path.
var held struct {
	sync.Mutex
	holders  int
	listings map[string]listing
}

// HoldListings makes [Siblings] list each folder once, until release is called. Without it, the
// many traces of one folder would each list all the others.
func HoldListings() (release func()) {
	held.Lock()
	defer held.Unlock()
	if held.holders == 0 {
		held.listings = map[string]listing{}
	}
	held.holders++
	return func() {
		held.Lock()
		defer held.Unlock()
		held.holders--
		if held.holders == 0 {
			held.listings = nil
		}
	}
}

// Siblings returns the entries of an anchor's folder whose names begin with prefix, sorted by
// name. The anchor need not exist. The caller must not change the slice.
func Siblings(anchor model.Part, prefix string) ([]fs.DirEntry, error) {
	folder := filepath.Dir(anchor.Path)
	key, _ := filepath.Abs(folder)
	held.Lock()
	l, isHeld := held.listings[key]
	held.Unlock()
	if anchor.FS == nil && isHeld && l.isCurrentFor(anchor.Path) {
		return l.withPrefix(prefix), nil
	}

	l.taken = time.Now()
	var err error
	l.entries, err = List(anchor, folder)
	held.Lock()
	defer held.Unlock()
	// The first listing stays. A later one would show the outputs in the making as killed ones.
	_, isHeld = held.listings[key]
	if err == nil && anchor.FS == nil && held.holders > 0 && !isHeld && !strings.Contains(folder, StagingSuffix) {
		held.listings[key] = l
	}
	return l.withPrefix(prefix), err
}

func (l listing) withPrefix(prefix string) []fs.DirEntry {
	first := sort.Search(len(l.entries), func(i int) bool { return l.entries[i].Name() >= prefix })
	rest := l.entries[first:]
	count := sort.Search(len(rest), func(i int) bool { return !strings.HasPrefix(rest[i].Name(), prefix) })
	return slices.Clip(rest[:count])
}

// isCurrentFor reports whether the listing still has the files of one trace. These change only
// together with the anchor, or when a run that was killed is undone.
func (l listing) isCurrentFor(anchor string) bool {
	name := filepath.Base(anchor)
	if len(l.withPrefix("."+name+StagingSuffix)) > 0 {
		return false
	}
	alike := l.withPrefix(name)
	isListed := len(alike) > 0 && alike[0].Name() == name
	info, err := os.Lstat(anchor)
	if err != nil {
		return !isListed
	}
	isRewritten := info.ModTime().After(l.taken) && !info.ModTime().After(time.Now())
	return isListed && !isRewritten
}
