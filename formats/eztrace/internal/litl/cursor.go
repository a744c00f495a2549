package litl

import (
	"io"
	"math"
)

// cursor decodes the events at a position of a process.
type cursor struct {
	process *Process
	at      int64
	limit   int64  // no event reaches beyond it
	ahead   []byte // what is buffered from at on, up to the limit

	buffer   []byte
	bufferAt int64
	size     int    // of the buffer, unless an event needs more
	standard bool   // the file has the layout that Cut decodes
	scratch  []byte // data that had to be converted
}

func newCursor(p *Process, size int64) cursor {
	l := p.layout
	return cursor{process: p, size: int(size), standard: l.Word == 8 && !l.BigEndian && l.dialect == modern}
}

func (c *cursor) seek(at, limit int64) {
	c.at, c.limit, c.ahead = at, limit, nil
	if end := min(limit, c.bufferAt+int64(len(c.buffer))); at >= c.bufferAt && at < end {
		c.ahead = c.buffer[at-c.bufferAt : end-c.bufferAt]
	}
}

// need makes n bytes available in c.ahead.
func (c *cursor) need(n int) error {
	switch left := c.limit - c.at; {
	case n <= len(c.ahead):
		return nil
	case int64(n) <= left:
	case c.limit < c.process.end:
		return damage(c.at, "an event runs into the next chunk")
	default:
		return damage(c.at, "an event needs %d bytes, %d left: %w", n, left, io.ErrUnexpectedEOF)
	}
	size := int(min(int64(max(n, c.size)), c.process.end-c.at))
	if size > cap(c.buffer) || cap(c.buffer) > 2*max(size, c.size) {
		c.buffer = make([]byte, size)
	}
	c.buffer, c.bufferAt = c.buffer[:size], c.at
	err := readAt(c.process.file, c.buffer, c.at)
	if err != nil {
		c.buffer = c.buffer[:0]
	}
	c.seek(c.at, c.limit)
	return err
}

// next decodes one event, which may be a link. Its data lasts until the next call.
func (c *cursor) next(e *Event) error {
	if c.standard {
		if rest, ok := Cut(c.ahead, e); ok {
			c.at, c.ahead = c.at+int64(len(c.ahead)-len(rest)), rest
			return nil
		}
	}
	return c.nextOfAnyLayout(e)
}

// frame is the extent of an event: where its data starts, how long that is, and where the next
// event starts.
type frame struct{ start, size, total int }

func (c *cursor) nextOfAnyLayout(e *Event) error {
	l := c.process.layout
	f, err := c.frame()
	if err == nil {
		err = c.need(max(f.total, f.start+f.size))
	}
	if err != nil {
		return err
	}
	e.Time, e.Code, e.Type = l.word(c.ahead), l.order().Uint32(c.ahead[l.Word:]), Type(c.ahead[l.Word+4])
	e.Data = c.ahead[f.start : f.start+f.size]
	switch {
	case e.Type == Regular:
		c.scratch = c.scratch[:0]
		for i := 0; i < f.size; i += l.Word {
			c.scratch = little.AppendUint64(c.scratch, l.word(e.Data[i:]))
		}
		e.Data = c.scratch
	case e.Type == Raw && l.dialect == clipping && f.size > 0:
		c.scratch = append(append(c.scratch[:0], e.Data[:f.size-1]...), 0)
		e.Data = c.scratch
	}
	c.at, c.ahead = c.at+int64(f.total), c.ahead[f.total:]
	return nil
}

func (c *cursor) frame() (frame, error) {
	l := c.process.layout
	short, long := l.Word+6, l.Word+9
	if err := c.need(short); err != nil {
		return frame{}, err
	}
	typ, size := Type(c.ahead[short-2]), int(c.ahead[short-1])
	switch {
	case typ > Offset:
		return frame{}, damage(c.at, "an event has the unknown type %d", typ)
	case typ == Regular:
		size *= l.Word
	case typ == Packed && l.dialect == clipping:
		size = (size + short) % 256
	case typ == Raw || typ == Packed && l.dialect == modern:
		return c.longFrame(long)
	}
	return frame{short, size, short + size}, nil
}

func (c *cursor) longFrame(start int) (frame, error) {
	if err := c.need(start); err != nil {
		return frame{}, err
	}
	l := c.process.layout
	length := l.order().Uint32(c.ahead[start-4:])
	if l.dialect == clipping {
		length &= math.MaxUint16 // the next event may have overwritten the rest
	}
	if length > MaxData {
		return frame{}, damage(c.at, "an event of %d bytes is over the limit of %d MiB", length, MaxData>>20)
	}
	spill := [...]int{modern: 0, early: 4, clipping: -3}[l.dialect]
	return frame{start, int(length), start + int(length) + spill}, nil
}

// target returns the position of the chunk that a link leads to, or 0 at the end of the thread.
func (c *cursor) target(link *Event) (int64, error) {
	if link.Type != Regular || len(link.Data) != 8 {
		return 0, damage(c.at, "an event has code %d, but is no link to a chunk", LinkCode)
	}
	next := c.process.position(little.Uint64(link.Data))
	if next != 0 && next < c.at {
		return 0, damage(c.at, "a chunk links backwards")
	}
	return next, nil
}

// clock undoes the wrapping of one thread's times in a 32-bit file.
type clock struct{ last uint64 }

func (c *clock) unwrap(time uint64) uint64 {
	c.last += uint64(uint32(time) - uint32(c.last))
	return c.last
}
