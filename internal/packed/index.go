package packed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// What an archive may hold. Its names are kept in memory.
const (
	maxEntries   = 1 << 20 // files and folders
	maxName      = 4096
	maxNameBytes = 128 << 20
)

// index is the list of an archive's members, and what has been unpacked of them.
type index struct {
	ctx        context.Context // members are unpacked when they are first read
	path       string
	headsOnly  bool // of what has to be unpacked, no more than the start is kept
	compresses bool

	tree      fileio.Tree
	members   map[string]*member
	nameBytes int
	damage    error // that ended the list

	inputs     fileio.Inputs
	expansion  *fileio.Expansion
	headBudget *fileio.Expansion // apart, so that a search does not use up what reading needs
	failure    atomic.Pointer[error]

	storing sync.Mutex
	scratch *fileio.Temp
	used    int64
}

func newIndex(ctx context.Context, path string) *index {
	return &index{ctx: ctx, path: filepath.Clean(path), members: map[string]*member{}}
}

// listFile lists the archive at the index's path.
func (x *index) listFile() {
	info, err := os.Stat(x.path)
	if err != nil {
		_ = x.fail(fmt.Errorf("%s: %w", x.path, fileio.Cause(err))) // each user of the index asks for it
		return
	}
	x.list(x.inputs.Add(x.path, info))
}

func (x *index) list(file model.Part) {
	x.expansion, x.headBudget = fileio.ExpansionOf(file.Size), fileio.ExpansionOf(file.Size)
	if isZip(fileio.Head(file, magicSize)) {
		x.damage = x.listZip(file)
	} else {
		x.damage = x.listTar(file)
	}
}

// add adds a member. Of two with one name the later counts, as when an archive is unpacked.
func (x *index) add(stored string, m *member) error {
	x.nameBytes += len(stored)
	switch {
	case len(stored) > maxName:
		return fmt.Errorf("a member's name is longer than the limit of %d bytes", maxName)
	case x.tree.Len() >= maxEntries || x.nameBytes > maxNameBytes:
		return fmt.Errorf("more than the limit of %d files and folders, or of %d MiB of names", maxEntries, maxNameBytes>>20)
	}
	name := nameOf(stored)
	if name == "" {
		return nil
	}
	m.index, m.path = x, x.pathOf(name)
	if !x.tree.Add(name, m, m.size) {
		return fmt.Errorf("%s is both a file and a folder, or lies in a file", name)
	}
	x.members[name] = m
	return nil
}

func (x *index) pathOf(name string) string {
	return x.path + string(filepath.Separator) + filepath.FromSlash(name)
}

// store copies content into the scratch file, as far as it can be read.
func (x *index) store(content io.Reader) (*io.SectionReader, error) {
	x.storing.Lock()
	defer x.storing.Unlock()
	if x.scratch == nil {
		file, err := fileio.NewTemp(scratch.Folder(x.ctx))
		if err != nil {
			return nothing(), x.fail(fileio.ScratchError(err))
		}
		x.scratch = file
	}
	size, err := io.Copy(io.NewOffsetWriter(x.scratch, x.used), x.interruptible(content))
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "write" {
		err = x.fail(fileio.ScratchError(err))
	}
	stored := io.NewSectionReader(x.scratch, x.used, size)
	x.used += size
	return stored, err
}

func nothing() *io.SectionReader { return io.NewSectionReader(strings.NewReader(""), 0, 0) }

func (x *index) interruptible(r io.Reader) io.Reader { return interruptibleReader{r, x} }

type interruptibleReader struct {
	io.Reader
	index *index
}

func (r interruptibleReader) Read(buffer []byte) (int, error) {
	if err := r.index.interruption(); err != nil {
		return 0, err
	}
	return r.Reader.Read(buffer)
}

func (x *index) interruption() error {
	if x.ctx.Err() != nil {
		return x.fail(context.Cause(x.ctx))
	}
	return nil
}

// fail remembers an error that is no damage, so that nobody can salvage past it.
func (x *index) fail(err error) error {
	x.failure.CompareAndSwap(nil, &err)
	return err
}

func (x *index) failed() error {
	var err error
	if failure := x.failure.Load(); failure != nil {
		err = *failure
	}
	return cmp.Or(x.inputs.Changed(), err)
}

func (x *index) close() error {
	x.inputs.Close()
	if x.scratch == nil {
		return nil
	}
	return x.scratch.Close()
}
