package write

import (
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// cpuState is what the writer knows of one location.
type cpuState struct {
	calls   relate.Regions
	cpuPart wire.Snippet // empty if the location is no CPU
}

// stateParts are the ends of the exchanges without optional fields that make one region the current state.
type stateParts struct{ down, up wire.Snippet }

// mostPrepared bounds the memory of the parts. Calls of further regions are spelled each time.
const mostPrepared = 1 << 17

func (w *writer) prepareCalls() {
	r := w.record.Reset(wire.CodeExchange)
	w.cpus = make([]cpuState, len(w.header.cpus))
	w.parts = make([]stateParts, min(len(w.header.states), mostPrepared))
	for loc, cpu := range w.header.cpus {
		r.CPU = cpu
		if cpu != wire.NoCPU {
			w.cpus[loc].cpuPart = wire.NewSnippet(w.speller.CPUPart(r))
		}
	}
	for region, st := range w.header.states[:len(w.parts)] {
		r.To, r.Kind = st, wire.DownTo
		w.parts[region].down = wire.NewSnippet(w.speller.StatePart(r))
		r.Kind = wire.UpTo
		w.parts[region].up = wire.NewSnippet(w.speller.StatePart(r))
	}
}

// fastCall writes e if it is an Enter, or a Leave of the innermost call.
func (w *writer) fastCall(e *model.Event) bool {
	l := &w.cpus[e.Location]
	region := e.Call().Region
	var part *wire.Snippet
	switch {
	case e.Kind == model.Enter && !l.cpuPart.IsEmpty() && l.calls.Depth() < relate.MaxDepth && region < mostPrepared:
		w.substance.HasCalls, w.substance.HasEvents = true, true
		l.calls.Enter(region, struct{}{})
		part = &w.parts[region].down
	case e.Kind == model.Leave && l.calls.IsInnermost(region) && w.held.count == 0 && l.calls.Region(1) < mostPrepared:
		l.calls.Pop()
		part = &w.parts[l.calls.Region(0)].up
	default:
		return false
	}
	w.bytes = w.speller.Call(w.bytes, e.Time-w.origin, &l.cpuPart, part)
	return true
}

// detailedCall writes any Enter or Leave. A flat exchange stays one only if it would be read
// back as the same events, which a handler may have changed.
func (w *writer) detailedCall(e *model.Event, d *details) {
	calls := &w.cpus[e.Location].calls
	region := e.Call().Region
	if e.Kind == model.Enter {
		if calls.Depth() == relate.MaxDepth {
			w.refuse(relate.ErrTooDeep)
		}
		kind := wire.DownTo
		if d.Has(convention.WasFlat) && convention.LeftByFlat(calls, region) < 0 {
			kind = wire.FlatTo
		}
		w.exchange(e, kind, region, d)
		calls.Enter(region, struct{}{})
		return
	}
	left := w.held.count + 1
	if left <= calls.Depth() && region != 0 && region != calls.Region(left-1) {
		w.lose(innermostLeft)
	}
	switch {
	case d.Has(convention.IsInterim):
		w.held = heldLeaves{e.Location, e.Time, left}
	case d.Has(convention.WasFlat) && convention.LeftByFlat(calls, calls.Region(left)) == left:
		w.exchange(e, wire.FlatTo, calls.Region(left), d)
		for range left {
			calls.Pop()
		}
		w.held.count = 0
	default:
		w.releaseLeaves()
		w.leave(e, d)
	}
}

func (w *writer) leave(e *model.Event, d *details) {
	calls := &w.cpus[e.Location].calls
	caller := calls.Region(1)
	if d.Has(convention.NamesTo) && w.defs.Regions.At(d.To).State != model.Removed {
		caller = d.To
	}
	// With no call open, only FROM can say what is left.
	if calls.Depth() == 0 {
		d.Flags = d.Flags&^convention.NamesCurrent | convention.NamesFrom
		d.From = e.Call().Region
	}
	w.exchange(e, wire.UpTo, caller, d)
	calls.Leave(0)
}

// exchange writes an exchange. The caller changes the call stack afterwards.
func (w *writer) exchange(e *model.Event, kind wire.ExchangeKind, to relate.Region, d *details) {
	r := w.event(wire.CodeExchange, e.Location, e.Time)
	w.substance.HasCalls = true
	r.Kind = kind
	r.To = w.header.states[to]
	if d.Has(convention.NamesCurrent) {
		r.From = w.header.states[w.cpus[e.Location].calls.Region(0)]
	} else if d.Has(convention.NamesFrom) {
		r.From = w.header.states[d.From]
	}
	if d.Has(convention.HasJob) {
		r.Job = d.Number
	}
	w.putWithSource(r, d)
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

// releaseLeaves writes the held leaves one by one.
func (w *writer) releaseLeaves() {
	for ; w.held.count > 0; w.held.count-- {
		w.leave(&model.Event{Location: w.held.at, Time: w.held.time}, &details{})
	}
}
