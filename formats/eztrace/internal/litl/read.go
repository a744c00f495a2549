package litl

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
)

const scanBuffer = 128 << 10

// Scan reads the process from front to back and calls visit for each event, which is valid
// during the call. Only the events of one thread come in order. Damage ends the thread that it is
// in, and is added to p.Damage. The scan stops early if ctx is cancelled.
//
// Chunks have no length, but links only point forward. So in file order the start of the
// following chunk is always known, and a chunk that lacks its link cannot run into it.
func (p *Process) Scan(ctx context.Context, visit func(thread int, e *Event)) {
	p.Damage = p.Damage[:p.headerFaults]
	s := scan{cursor: newCursor(p, scanBuffer), visit: visit, clocks: make([]clock, len(p.Threads))}
	for i, t := range p.Threads {
		p.Threads[i] = Thread{ID: t.ID, first: t.first}
		if t.first != 0 {
			s.pending = append(s.pending, chunk{t.first, i})
		}
	}
	heap.Init(&s.pending)
	tables, taken := p.tables, p.base
	for len(s.pending) > 0 && ctx.Err() == nil {
		c, limit := heap.Pop(&s.pending).(chunk), p.end
		for ; len(tables) > 0 && tables[0].start <= c.at; tables = tables[1:] {
			taken = max(taken, tables[0].end)
		}
		if len(tables) > 0 {
			limit = tables[0].start
		}
		if len(s.pending) > 0 {
			limit = min(limit, s.pending[0].at)
		}
		var err error
		switch {
		case c.at == p.end:
			err = damage(c.at, "the file ends before its next chunk: %w", io.ErrUnexpectedEOF)
		case c.at < taken:
			err = damage(c.at, "the table of threads overwrote the start of its chunk")
		case c.at == limit:
			err = damage(c.at, "its chunk is also that of another thread")
		default:
			s.seek(c.at, limit)
			err = s.readChunk(c.thread)
			t := &p.Threads[c.thread]
			t.Size, t.largest = t.Size+s.at-c.at, max(t.largest, s.at-c.at)
		}
		if cause, ok := errors.AsType[*Error](err); ok {
			p.fail(cause.Offset, "thread %d: %w", c.thread, cause.Err)
		}
	}
}

type scan struct {
	cursor
	visit   func(int, *Event)
	pending chunks
	clocks  []clock
	event   Event
}

func (s *scan) readChunk(thread int) error {
	t, e, wraps := &s.process.Threads[thread], &s.event, s.process.layout.Word == 4
	for s.at < s.limit {
		at := s.at
		err := s.next(e)
		switch {
		case err != nil:
			return err
		case e.Code == LinkCode:
			next, err := s.target(e)
			if next != 0 {
				heap.Push(&s.pending, chunk{next, thread})
			}
			return err
		case e.Time == math.MaxUint64:
			return damage(at, "an event has no valid time")
		case wraps:
			e.Time = s.clocks[thread].unwrap(e.Time)
		}
		s.visit(thread, e)
		t.Events++
	}
	t.Unended = true
	return nil
}

type chunk struct {
	at     int64
	thread int
}

// chunks is a heap with the first in the file on top.
type chunks []chunk

func (h chunks) Len() int           { return len(h) }
func (h chunks) Less(i, j int) bool { return h[i].at < h[j].at }
func (h chunks) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *chunks) Push(c any)        { *h = append(*h, c.(chunk)) }

func (h *chunks) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// Reader reads the events of one thread.
type Reader struct {
	cursor
	left  int64
	wraps bool
	clock clock
}

// Reader returns a reader of the events that Scan found in a thread, which buffers up to the
// given number of bytes. Several may be in use at the same time.
func (p *Process) Reader(thread, buffer int) Reader {
	t := &p.Threads[thread]
	r := Reader{cursor: newCursor(p, min(int64(buffer), t.largest)), left: t.Events, wraps: p.layout.Word == 4}
	r.seek(t.first, p.end)
	return r
}

// Next decodes the next event, whose data lasts until the next call. It returns io.EOF after
// the last one. Any other error is an *Error, and means that the file has changed since Scan.
func (r *Reader) Next(e *Event) error {
	if r.left == 0 {
		return io.EOF
	}
	for {
		if err := r.next(e); err != nil {
			return err
		}
		if e.Code != LinkCode {
			break
		}
		next, err := r.target(e)
		if next == 0 {
			return &Error{r.at, errors.Join(err, fmt.Errorf("%d events are gone since the first pass", r.left))}
		}
		r.seek(next, r.limit)
	}
	r.left--
	if r.wraps {
		e.Time = r.clock.unwrap(e.Time)
	}
	return nil
}
