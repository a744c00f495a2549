package slab

import (
	"errors"
	"io"
	"sort"
	"sync"

	"github.com/tracecvt/tracecvt/model"
)

// Slabs grow from about firstEvents to mostEvents. Large ones lose less by handing over. The first
// are small, since they use most names for the first time and so are spelled on one core.
const firstEvents, mostEvents = 1 << 10, 16 << 10

var runs = sync.Pool{New: func() any { return new(Run) }}

func newRun() *Run {
	r := runs.Get().(*Run)
	r.Reset()
	clear(r.attached)
	r.IsLast, r.keys, r.cut, r.err = false, r.keys[:0], 0, nil
	return r
}

// lane reads and decides one stream.
type lane struct {
	reader  model.Reader
	decider func(*Run) error
	first   *Run      // has been read, and not decided
	ready   chan *Run // nil if the lane has no goroutine
	// latest is the time of the last key, and last that of the last event.
	latest, last uint64
}

// read returns a run that has events, or is the last.
func (l *lane) read() *Run {
	r := newRun()
	for len(r.Events) == 0 && r.err == nil {
		r.Reset()
		r.err = l.reader.Read(&r.Batch)
	}
	r.IsLast = r.err != nil
	return r
}

func (l *lane) decide(r *Run) {
	if n := len(r.Events); n > 0 {
		l.last = r.Events[n-1].Time
	}
	r.latest = l.latest
	if err := l.decider(r); err != nil {
		r.err = err
	}
	l.latest = r.latest
}

func (l *lane) next() *Run {
	r := l.first
	l.first = nil
	if r == nil {
		r = l.read()
	}
	l.decide(r)
	return r
}

// runAhead fills ready until the lane ends or stop is closed.
func (l *lane) runAhead(stop <-chan struct{}) {
	for hasEnded := false; !hasEnded; {
		r := l.next()
		hasEnded = r.err != nil
		select {
		case l.ready <- r:
		case <-stop:
			return
		}
	}
}

// intake is what has been taken from a lane and is not yet in a slab.
type intake struct {
	*lane
	runs  []*Run
	reach uint64 // no key that is still to come is earlier
	err   error
}

// piece is the part of a run that is in one slab.
type piece struct {
	run    *Run
	keys   []Key
	isLast bool // no later slab needs the run
}

// cutter divides the lanes into slabs.
type cutter struct {
	intakes []intake // of the lanes that have more, in their order
	taken   int      // events, by all slabs so far
	reading stopwatch
}

// behind returns the index of the lane whose next key may be the earliest, or -1 if all have ended.
func (c *cutter) behind() int {
	found, reach := -1, ^uint64(0)
	for i := len(c.intakes) - 1; i >= 0; i-- {
		if in := &c.intakes[i]; in.reach <= reach && in.err != io.EOF { //nolint:errorlint // take has unwrapped it
			found, reach = i, in.reach
		}
	}
	return found
}

// take returns how much of a slab the lane's next run is worth.
func (c *cutter) take(in *intake) int {
	const eventSize = 80
	var r *Run
	c.reading.start()
	if in.ready != nil {
		r = <-in.ready
	} else {
		r = in.next()
	}
	c.reading.stop()
	in.runs, in.reach, in.err = append(in.runs, r), r.latest, r.err
	if errors.Is(r.err, io.EOF) {
		in.err = io.EOF
	}
	return 1 + len(r.Events) + r.PayloadSize()/eventSize
}

// cut appends the pieces of the next slab: all that precedes the next key of the lane that is
// furthest behind. The error, which is io.EOF at the end, comes after them.
func (c *cutter) cut(pieces []piece) (_ []piece, err error) {
	behind := c.behind()
	size := min(firstEvents+c.taken/8, mostEvents)
	for full := c.taken + size; behind >= 0 && c.intakes[behind].err == nil && c.taken < full; behind = c.behind() {
		c.taken += c.take(&c.intakes[behind])
	}
	horizon, err := ^uint64(0), io.EOF
	if behind >= 0 {
		horizon, err = c.intakes[behind].reach, c.intakes[behind].err
	}
	for i := range c.intakes {
		in, winsTies := &c.intakes[i], i <= behind || behind < 0
		rest := in.runs[:0]
		for _, r := range in.runs {
			keys := r.keys[r.cut:]
			n := sort.Search(len(keys), func(j int) bool { return keys[j].time > horizon || keys[j].time == horizon && !winsTies })
			r.cut += n
			pieces = append(pieces, piece{r, keys[:n], n == len(keys)})
			if n < len(keys) {
				rest = append(rest, r)
			}
		}
		in.runs = rest
	}
	return pieces, err
}
