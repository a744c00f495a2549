package fileio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/tracecvt/tracecvt/model"
)

// ErrChanged says that a file is no longer the one that was opened. It is no damage, since
// nothing can be salvaged from a mixture of two traces.
var ErrChanged = errors.New("was changed or replaced while it was being read")

// Inputs are the files of one open trace. It remembers how each looked at first, fails a read
// from one that has changed since, and keeps some of them open. It must be closed.
type Inputs struct {
	failure atomic.Pointer[error]

	mutex    sync.Mutex
	files    map[string]*input
	first    *input   // the anchor, if the trace has one
	open     []*input // those that have a handle
	isClosed bool
}

// input is a file of [Inputs], and the ReaderAt of its part.
type input struct {
	inputs *Inputs
	path   string
	stamp  stamp
	// These are guarded by the mutex.
	handle  *os.File
	readers int
}

// stamp tells the versions of a file apart.
type stamp struct {
	inode          uint64
	size, modified int64
}

func stampOf(info fs.FileInfo) stamp {
	return stamp{inodeOf(info), info.Size(), info.ModTime().UnixNano()}
}

// Add returns the part for the regular file at path, which info describes. [Beside] adds further
// files of the trace by itself.
func (in *Inputs) Add(path string, info fs.FileInfo) model.Part {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	f := in.files[path]
	if f == nil {
		f = &input{inputs: in, path: path, stamp: stampOf(info)}
		if in.first == nil {
			in.first, in.files = f, map[string]*input{}
		}
		in.files[path] = f
	}
	return model.Part{ReaderAt: f, Path: path, Size: f.stamp.size}
}

// Copied returns a part that is read from elsewhere, such as an unpacked copy, and whose
// neighbours belong to these inputs.
func (in *Inputs) Copied(path string, content *io.SectionReader) model.Part {
	return model.Part{ReaderAt: copied{content, in}, Path: path, Size: content.Size()}
}

type copied struct {
	io.ReaderAt
	inputs *Inputs
}

func (c copied) ReadAt(buffer []byte, offset int64) (int, error) {
	return metered(c.ReaderAt.ReadAt(buffer, offset))
}

// inputsOf returns the inputs that a part belongs to, or nil.
func inputsOf(part model.Part) *Inputs {
	switch content := part.ReaderAt.(type) {
	case *input:
		return content.inputs
	case copied:
		return content.inputs
	default:
		return nil
	}
}

// stat is [Stat] for a further file. One that is known keeps the size that it had.
func (in *Inputs) stat(path string) (model.Part, error) {
	in.mutex.Lock()
	known, first := in.files[path], in.first
	in.mutex.Unlock()
	if known != nil {
		return model.Part{ReaderAt: known, Path: path, Size: known.stamp.size}, nil
	}
	info, err := os.Stat(path)
	if first != nil {
		_ = first.check() // else this file may be of a later trace; Changed will tell
	}
	if _, err := regular(model.Part{Path: path}, info, err); err != nil {
		return model.Part{}, err
	}
	return in.Add(path, info), nil
}

// Changed returns the first change that has been noticed, whatever a decoder made of the failed
// read. It matches [ErrChanged].
func (in *Inputs) Changed() error {
	if failure := in.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// Check looks at every file again, and then returns [Inputs.Changed].
func (in *Inputs) Check() error {
	in.mutex.Lock()
	files := slices.Collect(maps.Values(in.files))
	in.mutex.Unlock()
	for _, f := range files {
		_ = f.check() // a change is remembered, and any other failure harms nothing that has been read
	}
	return in.Changed()
}

func (f *input) check() error { return f.compare(os.Stat(f.path)) }

func (f *input) compare(now fs.FileInfo, err error) error {
	isGone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ESTALE)
	if !isGone && (err != nil || stampOf(now) == f.stamp) {
		return err
	}
	err = fmt.Errorf("%s: %w", f.path, ErrChanged)
	f.inputs.failure.CompareAndSwap(nil, new(err))
	return err
}

// ReadAt implements io.ReaderAt. It checks after it has read, so what it returns is of the first version.
func (f *input) ReadAt(buffer []byte, offset int64) (int, error) {
	handle, err := f.acquire()
	if err != nil {
		return 0, cmp.Or(f.check(), err)
	}
	n, err := metered(handle.ReadAt(buffer, offset))
	f.release(handle)
	if err := f.check(); err != nil {
		return 0, err
	}
	return n, err
}

// Steady reads an open file from where it stands. If that is a regular file and changes
// meanwhile, its end is [ErrChanged].
func Steady(f *os.File) io.Reader {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return reportingReader{f, func(bytes int64) { bytesRead.Add(bytes) }}
	}
	return steadyReader{f, stampOf(info)}
}

type steadyReader struct {
	file  *os.File
	stamp stamp
}

func (r steadyReader) Read(buffer []byte) (int, error) {
	n, err := metered(r.file.Read(buffer))
	if err == nil {
		return n, nil
	}
	if now, unknown := r.file.Stat(); unknown == nil && stampOf(now) != r.stamp {
		return n, ErrChanged
	}
	return n, err
}
