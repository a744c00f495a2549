package lower

import (
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var (
	noEnd   = model.Cause{Code: "collective-without-end", Reason: "its end is missing"}
	noBegin = model.Cause{Code: "collective-without-begin", Fields: "time duration", Reason: "its begin is missing; written at its end, without a duration"}
	joined  = model.Cause{Code: "collective-joined", Reason: "joined with its begin into one Collective"}
)

// collectives converts among the three forms of a collective operation: one record with
// a duration, a begin and an end, and a request and its completion.
func collectives(l *lowering) {
	takesPair := l.takes(model.CollectiveBegin, model.CollectiveEnd)
	takesRequests := l.takes(model.CollectiveRequest, model.CollectiveComplete)
	if !takesPair && !l.takes(model.Collective) {
		return
	}
	c := collectiveRule{l, takesPair, takesRequests, !takesPair || l.needs.EarlyDetails, l.newCounters()}
	if c.holds {
		l.on[model.CollectiveBegin], l.on[model.CollectiveEnd] = c.start, c.finish
		l.WhyDropped[model.CollectiveBegin] = noEnd
	}
	if l.needs.EarlyDetails || !takesRequests {
		l.on[model.CollectiveRequest], l.on[model.CollectiveComplete] = c.start, c.finish
		l.Table.ByProcess = true
	}
	switch {
	case l.takes(model.Collective):
	case !c.holds && takesRequests:
		n := nesting{c, flow.NewPerLocation[nestedThread](l.defs)}
		l.on[model.Collective], l.on[model.CollectiveBegin], l.on[model.CollectiveEnd] = n.whole, n.open, n.close
	default:
		l.on[model.Collective] = c.split
	}
}

type collectiveRule struct {
	*lowering
	takesPair, takesRequests bool
	holds                    bool // a begin has to learn from its end
	made                     counters
}

func (c collectiveRule) start(r *flow.Record) error {
	var b begun
	if c.holds {
		if args := r.Event.Collective(); args.Name == 0 && args.Comm == 0 { // in case no end comes to describe it
			args.Op, args.Rank = model.OpOther, model.NoRank
		}
		b = begun{isHeld: true, ticket: r.Hold()}
	}
	c.begin(r, b)
	if !c.takesRequests {
		r.Event.Kind = model.CollectiveBegin
	}
	return nil
}

func (c collectiveRule) finish(r *flow.Record) error {
	b, at := c.end(r)
	if b.kind != model.CollectiveBegin && b.kind != model.CollectiveRequest { // a message has the same request
		letGo(r, b)
		b, at = begun{}, r.Event.Location
	}
	staysRequest := r.Event.Kind == model.CollectiveComplete && c.takesRequests
	if !c.takesPair && !staysRequest {
		join(r, b)
		return nil
	}
	if b.isHeld {
		begin := r.Release(b.ticket)
		*begin.Collective() = *r.Event.Collective()
	}
	if !staysRequest {
		moveTo(r, at)
		r.Event.Kind = model.CollectiveEnd
	}
	return nil
}

func join(r *flow.Record, b begun) {
	end := r.Event
	end.Collective().Request = 0
	if !b.isHeld {
		r.Note(model.FieldLost, end.ReadAs(), noBegin)
		end.Kind = model.Collective
		return
	}
	begin, batch := r.ReleaseInBatch(b.ticket)
	flow.Rewrite(begin, model.Collective)
	*begin.Collective() = *end.Collective()
	begin.Collective().Duration = end.Time - min(begin.Time, end.Time)
	if attrs := r.Batch.Attrs(end); len(attrs) > 0 {
		own := batch.Attrs(begin)
		all := slices.Concat(own, attrs)
		for i := len(own); i < len(all); i++ {
			if v := &all[i].Value; v.Type == model.TypeBytes {
				*v = batch.AddBytes(r.Batch.Bytes(*v))
			}
		}
		batch.SetAttrs(begin, all)
	}
	r.Remove(model.Rewritten, joined)
}

func (c collectiveRule) split(r *flow.Record) error {
	splitInto(r, model.CollectiveBegin, model.CollectiveEnd, c.made.next(r.Event.Location))
	return nil
}

func splitInto(r *flow.Record, beginKind, endKind model.Kind, number uint64) {
	endTime, args := relate.End(r.Event), r.Event.Collective()
	r.Event.Kind = beginKind
	args.Duration, args.Request = 0, number
	end := r.Event.Bare()
	end.Kind, end.Time = endKind, endTime
	r.Schedule(end)
}
