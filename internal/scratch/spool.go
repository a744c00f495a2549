// Package scratch keeps events in a scratch file, for the jobs that must see them again or in
// another order without holding them in memory.
package scratch

import (
	"context"
	"io"
	"slices"
	"unsafe"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// Spool holds numbered lanes of batches. Different lanes may be written at the same time, and
// any may be read once it is complete.
type Spool struct {
	file  bufferedFile
	lanes []lane
}

// lane is a list of blocks, linked within the file so that memory does not grow with it.
type lane struct{ first, last block }

// block is a link to the next block, then a compressed batch.
type block struct{ Offset, Size int64 }

const linkSize = int64(unsafe.Sizeof(block{}))

// NewSpool makes an empty spool in a folder, which comes from [Folder] or from model.Output.
func NewSpool(folder string, lanes int) (*Spool, error) {
	file, err := fileio.NewTemp(folder)
	if err != nil {
		return nil, fileio.ScratchError(err)
	}
	return &Spool{file: bufferedFile{temp: file}, lanes: make([]lane, lanes)}, nil
}

// Close removes the spool.
func (f *Spool) Close() error { return f.file.temp.Close() }

// Write appends the events of b to a lane. They are read back as one batch.
func (f *Spool) Write(index int, b *model.Batch) error { return f.write(&f.lanes[index], b) }

func (f *Spool) write(l *lane, b *model.Batch) error {
	if len(b.Events) == 0 {
		return nil
	}
	s := coders.Get().(*coder)
	defer coders.Put(s)
	packed := s.encode(b)
	offset, err := f.file.append(packed)
	added := [1]block{{offset, int64(len(packed))}}
	if l.first.Size == 0 {
		l.first = added[0]
	} else if err == nil {
		err = f.file.overwrite(memory(added[:]), l.last.Offset)
	}
	l.last = added[0]
	if err != nil {
		return fileio.ScratchError(err)
	}
	return nil
}

// Reader reads a lane from its beginning.
func (f *Spool) Reader(index int) model.Reader { return &reader{f, [1]block{f.lanes[index].first}} }

// Replay calls visit for each batch of a lane, until it fails or the context ends.
func (f *Spool) Replay(ctx context.Context, index int, visit func(*model.Batch) error) error {
	return Drain(f.Reader(index), func(b *model.Batch) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return visit(b)
	})
}

// Queue is a further lane of a spool, which is read while it is written.
type Queue struct {
	spool *Spool
	lane
}

// NewQueue returns an empty queue. Different queues may be used at the same time.
func (f *Spool) NewQueue() *Queue { return &Queue{spool: f} }

// Push appends the events of b.
func (q *Queue) Push(b *model.Batch) error { return q.spool.write(&q.lane, b) }

// Pop reads the oldest batch into b. It returns io.EOF if there is none.
func (q *Queue) Pop(b *model.Batch) error {
	r := reader{q.spool, [1]block{q.first}}
	err := r.Read(b)
	q.first = r.next[0]
	return err
}

type reader struct {
	spool *Spool
	next  [1]block
}

func (r *reader) Read(b *model.Batch) error {
	at := r.next[0]
	if at.Size == 0 {
		return io.EOF
	}
	s := coders.Get().(*coder)
	defer coders.Put(s)
	s.packed = slices.Grow(s.packed[:0], int(at.Size)+wordSize)[:at.Size]
	err := r.spool.file.read(s.packed, at.Offset)
	if err == nil {
		err = s.decode(b)
	}
	if err != nil {
		return fileio.ScratchError(err)
	}
	copy(memory(r.next[:]), s.packed)
	return nil
}

func (*reader) Close() error { return nil }

// memory views values without pointers as bytes. The file never leaves this process, so their
// layout does not matter.
func memory[T any](items []T) []byte {
	var item T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(item)))
}
