package write

import (
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// The marks of events.
const (
	// An exchange without optional fields. The event's region has become the state that it leads to.
	plainDown slab.Mark = iota
	plainUp
	detailedExchange // the event's decision is an exchange
	otherRecord
	pairedIo // plus the direction of the begin
)

// exchange is the record for a call.
type exchange struct {
	details
	to   relate.Region
	kind wire.ExchangeKind
}

// stack has the open calls of a location.
type stack struct {
	relate.Regions
	isCPU bool
	_     [88]byte // keeps the goroutines of two locations off one cache line
}

// stateParts are the ends of the plain exchanges that make one region the current state, by their marks.
type stateParts [2]wire.Snippet

// mostPrepared bounds the memory of the parts. Calls of further regions are spelled each time.
const mostPrepared = 1 << 17

func (c *encoder) prepareCalls() {
	h := c.header
	r := h.record.Reset(wire.CodeExchange)
	c.stacks, c.cpuParts = make([]stack, len(h.cpus)), make([]wire.Snippet, len(h.cpus))
	c.parts = make([]stateParts, min(len(h.states), mostPrepared))
	for loc, cpu := range h.cpus {
		r.CPU = cpu
		if cpu != wire.NoCPU {
			c.stacks[loc].isCPU, c.cpuParts[loc] = true, wire.NewSnippet(h.speller.CPUPart(r))
		}
	}
	for region, st := range h.states[:len(c.parts)] {
		r.To, r.Kind = st, wire.DownTo
		c.parts[region][plainDown] = wire.NewSnippet(h.speller.StatePart(r))
		r.Kind = wire.UpTo
		c.parts[region][plainUp] = wire.NewSnippet(h.speller.StatePart(r))
	}
}

// decider follows the calls of one lane.
type decider struct {
	*encoder
	run  *slab.Run
	held heldLeaves
}

func (c *decider) decide(r *slab.Run) error {
	c.run = r
	for i := range r.Events {
		e := &r.Events[i]
		if !e.HasPayload() && c.held.count == 0 && c.plainCall(e, i) {
			continue
		}
		if err := c.take(i); err != nil {
			return err
		}
	}
	if r.IsLast {
		c.releaseLeaves()
	}
	return nil
}

// plainCall takes e if it is an Enter, or a Leave of the innermost call.
func (c *decider) plainCall(e *model.Event, index int) bool {
	calls, region := &c.stacks[e.Location], e.Call().Region
	switch {
	case e.Kind == model.Enter && calls.isCPU && calls.Depth() < relate.MaxDepth && region < mostPrepared:
		calls.Enter(region, struct{}{})
		c.run.KeepCall(index, plainDown)
	case e.Kind == model.Leave && calls.IsInnermost(region) && calls.Region(1) < mostPrepared:
		calls.Pop()
		e.Call().Region = calls.Region(0)
		c.run.KeepCall(index, plainUp)
	default:
		return false
	}
	return true
}

// take takes any event. It keeps no pointer to it, since releasing leaves adds events.
func (c *decider) take(index int) error {
	e := &c.run.Events[index]
	kind, calls := e.Kind, &c.stacks[e.Location]
	isFlat := kind == model.NativeEvent && wire.Code(e.Native().Code) == wire.CodeExchange
	mark, d := otherRecord, details{}
	switch {
	case kind == model.Enter || kind == model.Leave || isFlat:
		if calls.isCPU {
			mark, d = detailedExchange, c.header.detailsOf(&c.run.Batch, e)
		}
	case kind == model.IoOperationBegin || kind == model.IoOperationComplete:
		if calls.isCPU {
			mark = slab.InOrder
		}
	}
	if c.held.count > 0 && !isBegin(kind) && !c.held.isContinuedBy(e, &d) {
		c.releaseLeaves()
	}
	switch {
	case mark != detailedExchange:
		c.run.Keep(index, mark)
	case isFlat:
		c.exchange(index, wire.FlatTo, calls.Region(0), &d)
	case d == details{} && c.plainCall(&c.run.Events[index], index):
	case kind == model.Enter:
		return c.enter(index, &d)
	default:
		c.leave(index, &d)
	}
	return nil
}

// enter takes any Enter. Here and in leave, a flat exchange stays one only if it would be read
// back as the same events, which a handler may have changed.
func (c *decider) enter(index int, d *details) error {
	e := &c.run.Events[index]
	calls, region := &c.stacks[e.Location].Regions, e.Call().Region
	if calls.Depth() == relate.MaxDepth {
		return unreadable(relate.ErrTooDeep)
	}
	kind := wire.DownTo
	if d.Has(convention.WasFlat) && convention.LeftByFlat(calls, region) < 0 {
		kind = wire.FlatTo
	}
	c.exchange(index, kind, region, d)
	calls.Enter(region, struct{}{})
	return nil
}

func (c *decider) leave(index int, d *details) {
	e := &c.run.Events[index]
	calls, region := &c.stacks[e.Location].Regions, e.Call().Region
	left := c.held.count + 1
	if left <= calls.Depth() && region != 0 && region != calls.Region(left-1) {
		c.header.ledger.Add(model.FieldLost, model.Leave, innermostLeft)
	}
	switch {
	case d.Has(convention.IsInterim):
		c.held = heldLeaves{e.Location, e.Time, left}
	case d.Has(convention.WasFlat) && convention.LeftByFlat(calls, calls.Region(left)) == left:
		c.exchange(index, wire.FlatTo, calls.Region(left), d)
		for range left {
			calls.Pop()
		}
		c.held.count = 0
	default:
		c.releaseLeaves()
		c.leaveInnermost(index, d)
	}
}

func (c *decider) leaveInnermost(index int, d *details) {
	e := &c.run.Events[index]
	calls := &c.stacks[e.Location]
	caller := calls.Region(1)
	if d.Has(convention.NamesTo) && c.header.defs.Regions.At(d.To).State != model.Removed {
		caller = d.To
	}
	// With no call open, only FROM can say what is left.
	if calls.Depth() == 0 {
		d.Flags = d.Flags&^convention.NamesCurrent | convention.NamesFrom
		d.From = e.Call().Region
	}
	c.exchange(index, wire.UpTo, caller, d)
	calls.Leave(0)
}

// exchange keeps an event as an exchange. The caller changes the call stack afterwards.
func (c *decider) exchange(index int, kind wire.ExchangeKind, to relate.Region, d *details) {
	e := &c.run.Events[index]
	if d.Has(convention.NamesCurrent) {
		d.From = c.stacks[e.Location].Region(0)
	}
	*slab.Decision[exchange](e) = exchange{*d, to, kind}
	c.run.Keep(index, detailedExchange)
}

// heldLeaves are the first leaves of a flat exchange that left several calls. They wait for the
// last one, to become one record again.
type heldLeaves struct {
	at    model.Ref[model.Location]
	time  uint64
	count int
}

func (h *heldLeaves) isContinuedBy(e *model.Event, d *details) bool {
	return e.Kind == model.Leave && e.Location == h.at && e.Time == h.time && d.Has(convention.WasFlat)
}

// releaseLeaves keeps the held leaves one by one.
func (c *decider) releaseLeaves() {
	for ; c.held.count > 0; c.held.count-- {
		c.run.Add(model.Leave, c.held.at, c.held.time)
		c.leaveInnermost(len(c.run.Events)-1, &details{})
	}
}
