package read

import (
	"cmp"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

func (r *reader) region(st wire.State) regionRef {
	entry, isHit := r.recentStates.entry(st)
	if !isHit {
		entry.region = r.regions[st]
	}
	return entry.region
}

func (r *reader) exchange(rec *wire.Record) error {
	calls := &r.calls[r.at]
	target := r.region(rec.To)
	n := r.exchangePrivate(rec, calls)
	var e *model.Event
	switch rec.Kind {
	case wire.DownTo:
		e = r.enter(calls, target)
	case wire.FlatTo:
		n.Flags |= convention.WasFlat
		e = r.switchTo(calls, target)
	case wire.UpTo:
		if target != calls.Region(1) {
			n.Flags |= convention.NamesTo
			n.To = target
			r.warn(notTheCaller, "first")
		}
		// With no call open, only FROM can say what is left.
		e = r.leave(calls)
		if e.Call().Region == 0 {
			e.Call().Region = n.From
		}
	case wire.UpFrom:
		e = r.leaveNamed(calls, target)
	}
	r.finish(e, rec, n)
	if calls.Depth() > relate.MaxDepth {
		return relate.ErrTooDeep
	}
	return nil
}

func (r *reader) exchangePrivate(rec *wire.Record, calls *relate.Regions) (n convention.Private) {
	if rec.Job != wire.NoJob {
		n.Flags, n.Number = convention.HasJob, rec.Job
	}
	if rec.From == wire.NoState {
		return n
	}
	from := r.region(rec.From)
	if from == calls.Region(0) {
		n.Flags |= convention.NamesCurrent
	} else {
		n.Flags |= convention.NamesFrom
		n.From = from
	}
	return n
}

func (r *reader) enter(calls *relate.Regions, region regionRef) *model.Event {
	e := r.add(model.Enter)
	e.Call().Region = region
	calls.Enter(region, struct{}{})
	return e
}

func (r *reader) leave(calls *relate.Regions) *model.Event {
	e := r.add(model.Leave)
	if calls.Depth() > 0 {
		e.Call().Region = calls.Pop().Region
	}
	return e
}

// leaveNamed ends the open call of a region, even if others are open inside it, so that their own
// UPTO still finds them. If there is none, the record takes the place of the innermost call's UPTO.
func (r *reader) leaveNamed(calls *relate.Regions, region regionRef) *model.Event {
	e := r.add(model.Leave)
	frame, isOpen := calls.Leave(region)
	if !isOpen {
		calls.Leave(0)
	}
	e.Call().Region = cmp.Or(region, frame.Region)
	return e
}

// switchTo makes target the current state: by a return if it is open, and otherwise by a call.
func (r *reader) switchTo(calls *relate.Regions, target regionRef) *model.Event {
	left := convention.LeftByFlat(calls, target)
	switch {
	case left < 0:
		return r.enter(calls, target)
	case left == 0:
		return r.native(wire.CodeExchange)
	}
	for interim := (convention.Private{Flags: convention.WasFlat | convention.IsInterim}); left > 1; left-- {
		interim.Attach(r.batch, r.leave(calls))
	}
	return r.leave(calls)
}
