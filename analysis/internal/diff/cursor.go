package diff

import (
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

// open starts at a sequence of a location, or at an empty one if the trace lacks that location.
func (c *cursor) open(t *reduced, loc topology.Loc, sequence int, exists bool) {
	c.batch.Reset()
	c.next, c.left = 0, 0
	if exists {
		lane := laneOf(loc, sequence)
		c.reader, c.left = t.Reader(lane), t.sequences[lane].length
	}
}

// inSight returns how many records at may be asked for.
func (c *cursor) inSight() int { return int(min(c.left, lookahead)) }

// fill brings the records within the lookahead into memory.
func (c *cursor) fill() (err error) {
	if len(c.batch.Events)-c.next >= c.inSight() {
		return nil
	}
	c.spare.Reset()
	for i := c.next; i < len(c.batch.Events); i++ {
		c.spare.Append(&c.batch, &c.batch.Events[i])
	}
	c.batch, c.spare, c.next = c.spare, c.batch, 0
	for err == nil && len(c.batch.Events) < c.inSight() {
		err = c.reader.Read(&c.batch)
	}
	return err
}

func (c *cursor) at(ahead int) record { return record{&c.batch.Events[c.next+ahead], &c.batch} }

func (c *cursor) advance() { c.next, c.left = c.next+1, c.left-1 }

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
