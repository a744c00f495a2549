// Package sion shows the SION containers of an archive as the plain files of its locations.
//
// A container has a slot for each of its ranks. A slot's cells, joined, are a run of entries, and
// a location's entries, joined, are its file.
package sion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// maxPieces bounds the cells and entries of an archive, which are held in memory.
const maxPieces = 1 << 23

const entryHeadSize = 16

// View has the files that the locations would have in a plain archive.
type View struct {
	// Folder has as its FS the folder of the plain archive.
	Folder model.Part

	anchor   model.Part
	archive  wire.Archive
	tolerate func(error) error
	ranks    *rankMap // nil if it was lost
	tree     fileio.Tree
	files    map[string]*locationFile // by name in the tree
	pieces   int
}

// locationFile is a file that lies in a container.
type locationFile struct {
	joined
	container string
}

// Open indexes the containers of an archive. Damage goes to tolerate, which returns nil to go on.
func Open(ctx context.Context, anchor model.Part, hasSnapshots bool, tolerate func(error) error) (*View, error) {
	v := &View{anchor: anchor, archive: wire.ArchiveAt(anchor.Path), tolerate: tolerate, files: map[string]*locationFile{}}
	v.Folder = model.Part{Path: v.archive.Location(0, wire.EventFile), FS: &v.tree}
	ranks, err := readRankMap(anchor, v.archive.RankMap())
	if err := tolerate(err); err != nil {
		return nil, err
	}
	v.ranks = ranks
	endings := []string{wire.EventFile, wire.LocalFile}
	if hasSnapshots {
		endings = append(endings, wire.SnapshotFile)
	}
	for _, ending := range endings {
		for _, number := range v.containers(ending) {
			if err := cmp.Or(tolerate(v.addContainer(ctx, number, ending)), ctx.Err()); err != nil {
				return nil, err
			}
		}
	}
	for name, file := range v.files {
		v.tree.Add(name, file, file.size)
	}
	return v, nil
}

// File is [fileio.Beside] for a location's file. Its path names the container and the location.
func (v *View) File(location uint64, ending string) (model.Part, error) {
	path := v.archive.Location(location, ending)
	file := v.files[filepath.Base(path)]
	if file == nil {
		cause := fmt.Errorf("no SION container has the %s file of location %d: %w", ending, location, fs.ErrNotExist)
		return model.Part{}, &model.DamageError{Path: v.archive.Folder, Err: cause}
	}
	part, err := fileio.Beside(v.Folder, path)
	part.Path = fmt.Sprintf("%s (location %d)", file.container, location)
	return part, err
}

// containers returns the numbers of the containers of one kind.
func (v *View) containers(ending string) []uint64 {
	var present []uint64
	entries, _ := fileio.List(v.anchor, v.archive.Folder) // each container that is missing is reported
	for _, entry := range entries {
		digits, isOfKind := strings.CutSuffix(entry.Name(), ending)
		number, err := strconv.ParseUint(digits, 10, 32)
		if isOfKind && err == nil {
			present = append(present, number)
		}
	}
	// A writer may leave out all local definitions.
	if v.ranks == nil || ending == wire.LocalFile && len(present) == 0 {
		slices.Sort(present)
		return slices.Compact(present)
	}
	all := make([]uint64, v.ranks.containers)
	for i := range all {
		all[i] = uint64(i)
	}
	return all
}

func (v *View) addContainer(ctx context.Context, number uint64, ending string) error {
	file, err := fileio.Beside(v.anchor, v.archive.Location(number, ending))
	if err != nil {
		return err
	}
	c := &container{file: file, spend: v.spend, isFirst: v.pieces == 0}
	if err := c.readHeader(number); err != nil {
		return err
	}
	slots, err := c.readTrailer()
	if err != nil {
		if err := v.tolerate(err); err != nil {
			return err
		}
		slots, err = c.assumeFullCells()
		if err != nil {
			return err
		}
	}
	for i := range slots {
		err := v.addEntries(c, &slots[i], place{number, uint64(i)}, ending)
		if err := cmp.Or(v.tolerate(err), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (v *View) spend(pieces int64) error {
	if pieces > int64(maxPieces-v.pieces) {
		return fmt.Errorf("%s: the SION containers have more than the limit of %d cells and entries", v.archive.Folder, maxPieces)
	}
	v.pieces += int(pieces)
	return nil
}

// addEntries adds what it can of a slot, and returns the first damage.
func (v *View) addEntries(c *container, slot *joined, at place, ending string) (damage error) {
	var head [entryHeadSize]byte
	for offset := int64(0); offset < slot.size; {
		start := slot.origin(offset)
		_, err := slot.ReadAt(head[:], offset)
		if errors.Is(err, io.EOF) {
			err = errors.New("the slot ends within the head of an entry")
		}
		if err != nil {
			return cmp.Or(damage, c.damage(start, fileio.Cause(err)))
		}
		offset += entryHeadSize
		location, size := c.order.Uint64(head[:]), c.order.Uint64(head[8:])
		if size == 0 && c.lacksTrailer { // the unused rest of a cell
			break
		}
		if size == 0 {
			return cmp.Or(damage, c.damage(start, errors.New("an entry is empty")))
		}
		if left := uint64(slot.size - offset); size > left {
			damage = cmp.Or(damage, c.damage(start, fmt.Errorf("an entry has %d bytes, and its slot only %d more", size, left)))
			size = left
		}
		if err := v.spend(1); err != nil {
			return err
		}
		if v.ranks == nil || v.ranks.has(location, at) {
			v.fileOf(location, ending, c).add(slot, offset, int64(size))
		} else {
			damage = cmp.Or(damage, c.damage(start, fmt.Errorf("an entry is of location %d, which the rank map does not have in this slot", location)))
		}
		offset += int64(size)
	}
	return damage
}

func (v *View) fileOf(location uint64, ending string, c *container) *locationFile {
	name := strconv.FormatUint(location, 10) + ending
	if v.files[name] == nil {
		v.files[name] = &locationFile{container: c.file.Path}
	}
	return v.files[name]
}

func damageAt(path string, offset int64, cause error) error {
	return &model.DamageError{Path: path, Place: fmt.Sprint("offset ", offset), Err: cause}
}
