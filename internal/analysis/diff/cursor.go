package diff

import (
	"errors"
	"io"
	"slices"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// lookahead is how far a comparison searches for a record that has moved within one tick.
const lookahead = 256

// cursor reads one sequence.
type cursor struct {
	reader       model.Reader
	batch, spare model.Batch
	next         int
	left         int64 // how many records have not been passed
}

// open starts at a sequence of some locations, which are read as one in time order.
func (c *cursor) open(t *reduced, locations []topology.Loc, sequence int) {
	c.batch.Reset()
	c.next, c.left = 0, 0
	var readers []model.Reader
	for _, loc := range locations {
		lane := laneOf(loc, sequence)
		if length := t.sequences[lane].length; length > 0 {
			readers = append(readers, t.Reader(lane))
			c.left += length
		}
	}
	if len(readers) == 1 {
		c.reader = readers[0]
	} else {
		c.reader = scratch.Merge(readers, blockEvents)
	}
}

// inSight returns how many records at may be asked for.
func (c *cursor) inSight() int { return int(min(c.left, lookahead)) }

// fill brings the records within the lookahead into memory.
func (c *cursor) fill() error {
	if len(c.batch.Events)-c.next >= c.inSight() {
		return nil
	}
	c.spare.Reset()
	for i := c.next; i < len(c.batch.Events); i++ {
		c.spare.Append(&c.batch, &c.batch.Events[i])
	}
	c.batch, c.spare = c.spare, c.batch
	c.next = 0
	for len(c.batch.Events) < c.inSight() {
		// The count of records says where the sequence ends, and the last of them may come with the error.
		if err := c.reader.Read(&c.batch); err != nil && (!errors.Is(err, io.EOF) || len(c.batch.Events) < c.inSight()) {
			return err
		}
	}
	return nil
}

func (c *cursor) at(ahead int) record { return record{&c.batch.Events[c.next+ahead], &c.batch} }

func (c *cursor) advance() {
	c.next++
	c.left--
}

// onlyLeaves reports whether the current record and those up to a later one are all Leaves.
func (c *cursor) onlyLeaves(ahead int) bool {
	return !slices.ContainsFunc(c.batch.Events[c.next:][:ahead+1], func(e model.Event) bool { return e.Kind != model.Leave })
}

// pull makes a later record the current one, and keeps the order of the others.
func (c *cursor) pull(ahead int) {
	events := c.batch.Events[c.next:]
	pulled := events[ahead]
	copy(events[1:], events[:ahead])
	events[0] = pulled
}

// simultaneous returns how many records have the time of the current one. If they reach out of
// sight, it returns how many records are left.
func (c *cursor) simultaneous() int64 {
	for ahead := 1; ahead < c.inSight(); ahead++ {
		if c.at(ahead).Time != c.at(0).Time {
			return int64(ahead)
		}
	}
	return c.left
}
