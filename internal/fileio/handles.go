package fileio

import (
	"math/rand/v2"
	"os"
	"sync/atomic"
)

// handlesKept counts the files that all [Inputs] keep open, since the limit is the process's.
var handlesKept atomic.Int64

// mostHandles leaves most of the limit on open files to outputs, scratch files and the caller.
func mostHandles() int64 {
	const reserved, share, most = 16, 4, 4096
	limit := max(openFileLimit(), reserved)
	return int64(min((limit-reserved)/share, most))
}

// acquire returns the open file, which has to be given to release.
func (f *input) acquire() (*os.File, error) {
	in := f.inputs
	in.mutex.Lock()
	handle := f.handle
	if handle != nil {
		f.readers++
	}
	in.mutex.Unlock()
	if handle != nil {
		return handle, nil
	}
	handle, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	if err := f.compare(handle.Stat()); err != nil {
		_ = handle.Close() // only read
		return nil, err
	}
	return handle, nil
}

// release keeps the file open if there is room.
func (f *input) release(handle *os.File) {
	if spare := f.keep(handle); spare != nil {
		_ = spare.Close() // only read
	}
}

// keep returns the handle that there is no room for, or nil.
func (f *input) keep(handle *os.File) *os.File {
	in := f.inputs
	in.mutex.Lock()
	defer in.mutex.Unlock()
	switch {
	case handle == f.handle:
		f.readers--
		return nil
	case f.handle != nil || in.isClosed:
		return handle
	}
	if handlesKept.Add(1) <= mostHandles() {
		f.handle = handle
		in.open = append(in.open, f)
		return nil
	}
	handlesKept.Add(-1)
	if len(in.open) == 0 {
		return handle
	}
	// A merge reads its files in turn, so the least recently used one is the next that it needs.
	place := rand.N(len(in.open))
	other := in.open[place]
	if other.readers > 0 {
		return handle
	}
	spare := other.handle
	in.open[place], f.handle, other.handle = f, handle, nil
	return spare
}

// Close closes the files that are kept open.
func (in *Inputs) Close() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	for _, f := range in.open {
		_ = f.handle.Close() // only read
		f.handle = nil
	}
	handlesKept.Add(-int64(len(in.open)))
	in.open, in.isClosed = nil, true
}
