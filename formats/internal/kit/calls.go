package kit

import (
	"cmp"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// wholeCall is the kind of a call that goes through the sort as one event. It never leaves this
// package. Its arguments are those of a link, with the call's end in place of the number.
const wholeCall model.Kind = 0

// innerFirst marks, in the event's Origin, a whole call that was written after those inside it.
const innerFirst model.Kind = 1

// unnamedLeave marks, in the event's Origin, a Leave that is to get the region of its Enter.
const unnamedLeave model.Kind = 2

var strayEnd = model.Cause{Code: "end-without-begin", Reason: "ends of calls that have not begun, which are left out"}

// maxMoment is how many events of one location and time are put in order among themselves.
const maxMoment = relate.MaxDepth

// callSplitter reads one location in time order, and makes an Enter and a Leave of each whole call.
//
// Of the calls that start together, the longer is entered first. A call that ends is left before
// the next is entered, but after the other events of that time, which count as inside it.
type callSplitter struct {
	model.Reader
	events int
	ledger *model.Ledger

	in   model.Batch
	next int
	err  error // what follows in
	// moment has the events of one time, and starts the places of the whole calls among them.
	moment model.Batch
	starts []int
	calls  []model.Event

	leaves  agenda
	entered int64
	open    relate.Regions // the calls that have an Enter and a Leave of their own
}

func (c *callSplitter) Read(b *model.Batch) error {
	for len(b.Events) < c.events {
		c.readMoment()
		if len(c.moment.Events) == 0 {
			if errors.Is(c.err, io.EOF) {
				c.leaveUntil(b, math.MaxUint64)
			}
			return c.err
		}
		c.orderStarts()
		for i := range c.moment.Events {
			c.emit(b, &c.moment.Events[i])
		}
		if len(c.leaves)+c.open.Depth() > relate.MaxDepth {
			return relate.ErrTooDeep
		}
	}
	return nil
}

func (c *callSplitter) readMoment() {
	c.moment.Reset()
	c.starts = c.starts[:0]
	for len(c.moment.Events) < maxMoment {
		if c.next == len(c.in.Events) {
			if c.err != nil {
				return
			}
			c.in.Reset()
			c.next = 0
			c.err = c.Reader.Read(&c.in)
			continue
		}
		e := &c.in.Events[c.next]
		if len(c.moment.Events) > 0 && e.Time != c.moment.Events[0].Time {
			return
		}
		if e.Kind == wholeCall {
			c.starts = append(c.starts, len(c.moment.Events))
		}
		c.moment.Append(&c.in, e)
		c.next++
	}
}

// orderStarts exchanges the moment's whole calls among their places, the outermost first.
func (c *callSplitter) orderStarts() {
	if len(c.starts) < 2 {
		return
	}
	c.calls = c.calls[:0]
	for _, place := range c.starts {
		c.calls = append(c.calls, c.moment.Events[place])
	}
	// Calls without a length cannot hold one another, and stay in the order of the file.
	if c.calls[0].Origin == innerFirst {
		slices.Reverse(c.calls)
	}
	slices.SortStableFunc(c.calls, func(a, b model.Event) int { return cmp.Compare(b.Link().Link, a.Link().Link) })
	instant := slices.IndexFunc(c.calls, func(e model.Event) bool { return e.Link().Link == e.Time })
	if c.calls[0].Origin == innerFirst && instant >= 0 {
		slices.Reverse(c.calls[instant:])
	}
	for i, place := range c.starts {
		c.moment.Events[place] = c.calls[i]
	}
}

func (c *callSplitter) emit(b *model.Batch, e *model.Event) {
	if e.Time > 0 {
		c.leaveUntil(b, e.Time-1)
	}
	switch e.Kind {
	case wholeCall:
		c.leaveUntil(b, e.Time)
		c.split(e)
	case model.Enter:
		c.leaveUntil(b, e.Time)
		c.open.Enter(e.Call().Region, struct{}{})
	case model.Leave:
		if e.Origin == unnamedLeave {
			if c.open.Depth() == 0 {
				fault.Warn(c.ledger, strayEnd, 1, "")
				return
			}
			e.Origin, e.Call().Region = 0, c.open.Region(0)
		}
		// The whole calls inside this one end first, and those around it afterwards.
		for c.leaves.isDue(e.Time) && c.leaves[0].depth >= c.open.Depth() {
			b.Events = append(b.Events, c.leaves.take())
		}
		if c.open.Depth() > 0 {
			c.open.Pop()
		}
	}
	b.Append(&c.moment, e)
}

// split makes e its Enter, and keeps its Leave for later.
func (c *callSplitter) split(e *model.Event) {
	call := *e.Link()
	e.Become(model.Enter)
	e.Origin = 0
	e.Call().Region = call.Region
	leave := e.Bare()
	leave.Kind, leave.Time = model.Leave, call.Link
	c.entered++
	c.leaves.add(appointment{Event: leave, order: -c.entered, depth: c.open.Depth()})
}

func (c *callSplitter) leaveUntil(b *model.Batch, time uint64) {
	for c.leaves.isDue(time) {
		b.Events = append(b.Events, c.leaves.take())
	}
}
