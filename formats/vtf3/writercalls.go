package vtf3

import "github.com/tracecvt/tracecvt/model"

// lane is what the writer knows of one location.
type lane struct {
	calls   callStack[regionRef]
	cpuPart snippet // empty if the location is no CPU
}

// stateParts are the ends of the plain exchanges that make one region the current state.
type stateParts struct{ down, up snippet }

func (w *writer) prepareCalls() {
	r := w.record.reset(codeExchange)
	w.lanes, w.parts = make([]lane, len(w.header.cpus)), make([]stateParts, len(w.header.states))
	for loc, cpu := range w.header.cpus {
		if r.cpu = cpu; cpu != noCPU {
			w.lanes[loc].cpuPart = newSnippet(w.speller.cpuPart(r))
		}
	}
	for region, st := range w.header.states {
		r.to, r.kind = st, downTo
		w.parts[region].down = newSnippet(w.speller.statePart(r))
		r.kind = upTo
		w.parts[region].up = newSnippet(w.speller.statePart(r))
	}
}

// plainCall writes e if it is an Enter, or a Leave of the innermost call.
func (w *writer) plainCall(e *model.Event) bool {
	l, region := &w.lanes[e.Location], e.Call().Region
	var part *snippet
	switch depth := len(l.calls); {
	case e.Kind == model.Enter && l.cpuPart.length > 0:
		l.calls, part = append(l.calls, region), &w.parts[region].down
	case e.Kind == model.Leave && depth > 0 && l.calls[depth-1] == region && w.held.count == 0:
		l.calls = l.calls[:depth-1]
		part = &w.parts[l.calls.at(0)].up
	default:
		return false
	}
	w.bytes = w.speller.call(w.bytes, e.Time-w.origin, &l.cpuPart, part)
	return true
}

// detailedCall writes any Enter or Leave. A flat exchange stays one only if it would be read
// back as the same events, which a handler may have changed.
func (w *writer) detailedCall(e *model.Event, d *details) {
	calls, region := &w.lanes[e.Location].calls, e.Call().Region
	if e.Kind == model.Enter {
		kind := downTo
		if d.has(wasFlat) && calls.leftBy(region) < 0 {
			kind = flatTo
		}
		w.exchange(e, kind, region, d)
		*calls = append(*calls, region)
		return
	}
	left := w.held.count + 1
	if left <= len(*calls) && region != 0 && region != calls.at(left-1) {
		w.lose("VTF3 can only leave the innermost call, which is left in place of the one named")
	}
	switch {
	case d.has(isInterim):
		w.held = heldLeaves{e.Location, e.Time, left}
	case d.has(wasFlat) && calls.leftBy(calls.at(left)) == left:
		w.exchange(e, flatTo, calls.at(left), d)
		*calls, w.held.count = (*calls)[:len(*calls)-left], 0
	default:
		w.releaseLeaves()
		w.leave(e, d)
	}
}

func (w *writer) leave(e *model.Event, d *details) {
	calls := &w.lanes[e.Location].calls
	caller := calls.at(1)
	if d.has(namesTo) && w.defs.Regions.At(d.to).State != model.Removed {
		caller = d.to
	}
	// With no call open, only FROM can say what is left.
	if len(*calls) == 0 {
		d.flags, d.from = d.flags&^namesCurrent|namesFrom, e.Call().Region
	}
	w.exchange(e, upTo, caller, d)
	calls.pop()
}

// exchange writes an exchange. The caller changes the call stack afterwards.
func (w *writer) exchange(e *model.Event, kind exchangeKind, to regionRef, d *details) {
	r := w.event(codeExchange, e.Location, e.Time)
	r.kind, r.to = kind, w.header.states[to]
	if d.has(namesCurrent) {
		r.from = w.header.states[w.lanes[e.Location].calls.at(0)]
	} else if d.has(namesFrom) {
		r.from = w.header.states[d.from]
	}
	if d.has(hasJob) {
		r.job = d.number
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
	return e.Kind == model.Leave && e.Location == h.at && e.Time == h.time && d.has(wasFlat)
}

// releaseLeaves writes the held leaves one by one.
func (w *writer) releaseLeaves() {
	for ; w.held.count > 0; w.held.count-- {
		w.leave(&model.Event{Location: w.held.at, Time: w.held.time}, &details{})
	}
}
