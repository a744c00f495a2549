package convert

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// collectives is what one location has begun and not yet ended.
type collectives struct {
	open []openCollective
	made uint64 // counts the pairs made from single records
}

type openCollective struct {
	request uint64
	begin   ticket
}

// mostOpenCollectives bounds the search for a begin in a trace whose ends are missing.
const mostOpenCollectives = 4096

// lowerCollectives converts among the three forms of a collective operation: one record with
// a duration, a begin and an end, and a request and its completion.
func lowerCollectives(l *lowering) {
	takesPair, on := l.takes(model.CollectiveBegin, model.CollectiveEnd), &l.table.On
	if !takesPair && !l.takes(model.Collective) {
		return
	}
	states := newPerLocation[collectives](l.defs)
	with := func(do func(*collectives, *Record)) Handler {
		return func(r *Record) error {
			do(states.at(r.Event.Location), r)
			return nil
		}
	}
	switch {
	case !takesPair:
		on[model.CollectiveBegin], on[model.CollectiveEnd] = with((*collectives).begin), with((*collectives).join)
		l.whyDropped[model.CollectiveBegin] = "its end is missing or too far away"
	case l.needs.EarlyDetails:
		on[model.CollectiveBegin], on[model.CollectiveEnd] = with((*collectives).begin), with((*collectives).describeBegin)
	}
	if !l.takes(model.Collective) {
		on[model.Collective] = with((*collectives).split)
	}
	if !l.takes(model.CollectiveRequest, model.CollectiveComplete) {
		on[model.CollectiveRequest] = as(model.CollectiveBegin, on[model.CollectiveBegin])
		on[model.CollectiveComplete] = as(model.CollectiveEnd, on[model.CollectiveEnd])
	}
}

// as gives an event another kind with the same arguments, and then runs next, which may be nil.
func as(kind model.Kind, next Handler) Handler {
	return func(r *Record) error {
		if rewrite(r.Event, kind); next == nil {
			return nil
		}
		return next(r)
	}
}

func (c *collectives) begin(r *Record) {
	args := r.Event.Collective()
	if args.Name == 0 && args.Comm == 0 { // in case no end comes to describe it
		args.Op, args.Rank = model.OpOther, model.NoRank
	}
	if len(c.open) == mostOpenCollectives {
		c.open = slices.Delete(c.open, 0, mostOpenCollectives/2)
	}
	c.open = append(c.open, openCollective{args.Request, r.hold()})
}

// findBegin returns the begin of the end at hand, if it has one and that is within reach.
func (c *collectives) findBegin(r *Record) *model.Event {
	for i, open := range slices.Backward(c.open) {
		if open.request == r.Event.Collective().Request {
			c.open = slices.Delete(c.open, i, i+1)
			return r.release(open.begin)
		}
	}
	return nil
}

func (c *collectives) describeBegin(r *Record) {
	if begin := c.findBegin(r); begin != nil {
		*begin.Collective() = *r.Event.Collective()
	}
}

func (c *collectives) join(r *Record) {
	begin, end := c.findBegin(r), r.Event
	end.Collective().Request = 0
	if begin == nil {
		rewrite(end, model.Collective)
		r.note(model.FieldLost, end.ReadAs(), "its begin is missing or too far away; written at its end, without a duration")
		return
	}
	rewrite(begin, model.Collective)
	*begin.Collective() = *end.Collective()
	begin.Collective().Duration = end.Time - min(begin.Time, end.Time)
	if attrs := r.Batch.Attrs(end); len(attrs) > 0 {
		r.Batch.SetAttrs(begin, slices.Concat(r.Batch.Attrs(begin), attrs))
	}
	r.remove(model.Rewritten, "joined with its begin into one Collective")
}

func (c *collectives) split(r *Record) {
	c.made++
	args := r.Event.Collective()
	duration := min(args.Duration, math.MaxUint64-r.Event.Time)
	r.Event.Kind, args.Duration, args.Request = model.CollectiveBegin, 0, c.made
	end := r.Event.Bare()
	end.Kind, end.Time = model.CollectiveEnd, end.Time+duration
	r.Schedule(end)
}
