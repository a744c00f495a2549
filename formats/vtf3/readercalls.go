package vtf3

import (
	"fmt"

	"github.com/tracecvt/tracecvt/model"
)

// maxDepth is how many calls may be open on one CPU.
const maxDepth = 1 << 20

var errTooDeep = fmt.Errorf("calls are nested deeper than the limit of %d", maxDepth)

func (r *reader) region(st state) regionRef {
	entry, isHit := r.recentStates.entry(st)
	if !isHit {
		entry.region = r.regions[st]
	}
	return entry.region
}

func (r *reader) exchange(rec *record) error {
	calls, target := &r.calls[r.at], r.region(rec.to)
	n, e := r.exchangeNote(rec, *calls), (*model.Event)(nil)
	switch rec.kind {
	case downTo:
		e = r.enter(calls, target)
	case flatTo:
		n.flags |= wasFlat
		e = r.switchTo(calls, target)
	case upTo:
		if target != calls.at(1) {
			n.flags, n.to = n.flags|namesTo, target
			r.warn("UPTO names a state that is not the caller; one call is left all the same", "first")
		}
		// With no call open, only FROM can say what is left.
		if e = r.leave(calls); e.Call().Region == 0 {
			e.Call().Region = n.from
		}
	case upFrom:
		if e = r.leave(calls); target != 0 {
			e.Call().Region = target
		}
	}
	if r.finish(e, rec, n); len(*calls) > maxDepth {
		return errTooDeep
	}
	return nil
}

func (r *reader) exchangeNote(rec *record, calls callStack[regionRef]) (n note) {
	if rec.job != noJob {
		n.flags, n.number = hasJob, rec.job
	}
	if rec.from == noState {
		return n
	}
	if from := r.region(rec.from); from == calls.at(0) {
		n.flags |= namesCurrent
	} else {
		n.flags, n.from = n.flags|namesFrom, from
	}
	return n
}

func (r *reader) enter(calls *callStack[regionRef], region regionRef) *model.Event {
	e := r.add(model.Enter)
	e.Call().Region, *calls = region, append(*calls, region)
	return e
}

func (r *reader) leave(calls *callStack[regionRef]) *model.Event {
	e := r.add(model.Leave)
	e.Call().Region = calls.at(0)
	calls.pop()
	return e
}

// switchTo makes target the current state: by a return if it is open, and otherwise by a call.
func (r *reader) switchTo(calls *callStack[regionRef], target regionRef) *model.Event {
	left := calls.leftBy(target)
	switch {
	case left < 0:
		return r.enter(calls, target)
	case left == 0:
		return r.native(codeExchange)
	}
	for interim := (note{flags: wasFlat | isInterim}); left > 1; left-- {
		interim.attach(r.batch, r.leave(calls))
	}
	return r.leave(calls)
}
