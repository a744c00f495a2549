package scratch

import (
	"errors"
	"io"
	"math"
	"math/bits"

	"github.com/tracecvt/tracecvt/model"
)

// merger yields the events of several streams in time order, the earlier stream winning a tie.
// It is a tournament tree: each inner node holds the loser of its match, so that replacing the
// winner replays one path.
type merger struct {
	cursors []cursor
	losers  []contender // losers[0] is the winner
	events  int
	started bool
}

type cursor struct {
	reader model.Reader
	batch  *model.Batch // nil before the first and after the last
	next   int
	err    error // what ends the stream once the batch is used up
}

type contender struct{ time, stream uint64 }

// exhausted is added to a stream's number so that it loses even to an event at the last tick.
const exhausted = 1 << 32

// Merge reads the readers as one, in batches of the given number of events. Closing it closes them.
func Merge(readers []model.Reader, events int) model.Reader {
	if len(readers) == 0 {
		return Empty{}
	}
	m := &merger{cursors: make([]cursor, len(readers)), losers: make([]contender, len(readers)), events: events}
	for i, reader := range readers {
		m.cursors[i].reader = reader
	}
	return m
}

// refill returns the first event of the stream's next batch.
func (m *merger) refill(stream uint64) (contender, error) {
	c := &m.cursors[stream]
	if c.batch == nil {
		c.batch = NewBatch()
	}
	for c.next = 0; c.err == nil; {
		c.batch.Reset()
		c.err = c.reader.Read(c.batch)
		if len(c.batch.Events) > 0 {
			return contender{c.batch.Events[0].Time, stream}, nil
		}
	}
	if !errors.Is(c.err, io.EOF) {
		return contender{}, c.err
	}
	err := c.reader.Close()
	Recycle(c.batch)
	c.reader, c.batch = Empty{}, nil
	return contender{math.MaxUint64, stream + exhausted}, err
}

// play holds the matches below a node and returns their winner.
func (m *merger) play(node int) (contender, error) {
	if node >= len(m.cursors) {
		return m.refill(uint64(node - len(m.cursors)))
	}
	a, err := m.play(2 * node)
	if err != nil {
		return a, err
	}
	b, err := m.play(2*node + 1)
	a, m.losers[node] = ordered(a, b)
	return a, err
}

// ordered compares without a branch, since no processor can predict who wins.
func ordered(a, b contender) (first, second contender) {
	_, borrow := bits.Sub64(b.stream, a.stream, 0)
	_, borrow = bits.Sub64(b.time, a.time, borrow)
	time, stream := (a.time^b.time)&-borrow, (a.stream^b.stream)&-borrow
	return contender{a.time ^ time, a.stream ^ stream}, contender{b.time ^ time, b.stream ^ stream}
}

func (m *merger) Read(b *model.Batch) (err error) {
	losers := m.losers
	if !m.started {
		m.started = true
		losers[0], err = m.play(1)
		if err != nil {
			return err
		}
	}
	winner := losers[0]
	for n := m.events; n > 0; n-- {
		stream := winner.stream
		if stream >= exhausted {
			return io.EOF
		}
		c := &m.cursors[stream]
		b.Append(c.batch, &c.batch.Events[c.next])
		c.next++
		if c.next < len(c.batch.Events) {
			winner.time = c.batch.Events[c.next].Time
		} else {
			winner, err = m.refill(stream)
			if err != nil {
				return err
			}
		}
		for node := (stream + uint64(len(losers))) / 2; node > 0; node /= 2 {
			winner, losers[node] = ordered(winner, losers[node])
		}
	}
	losers[0] = winner
	return nil
}

func (m *merger) Close() error {
	var failures []error
	for i := range m.cursors {
		failures = append(failures, m.cursors[i].reader.Close())
	}
	return errors.Join(failures...)
}

// Empty is a reader without events.
type Empty struct{}

// Read implements model.Reader.
func (Empty) Read(*model.Batch) error { return io.EOF }

// Close implements model.Reader.
func (Empty) Close() error { return nil }
