package overview

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// location is what the timeline and the curves keep about one.
type location struct {
	calls     relate.Tasks[relate.Region] // each with the region that its time counts for
	innermost lane
	depths    []lane
	counters  recorder
}

func (o *Overview) location(at topology.Loc) *location {
	if o.locations[at] == nil {
		o.locations[at] = o.newLocation(at)
	}
	return o.locations[at]
}

func (o *Overview) newLocation(at topology.Loc) *location {
	l := &location{counters: recorder{curves: o.curves}}
	for _, r := range o.rowsOf[at] {
		if r.depth == 0 {
			l.innermost = newLane(r, o.axis)
		} else {
			l.depths = append(l.depths, newLane(r, o.axis))
		}
	}
	return l
}

// take adds events to the timeline, the matrix and the curves. Batches with different locations may
// be taken at the same time.
func (o *Overview) take(b *model.Batch) {
	for i := range b.Events {
		switch e := &b.Events[i]; e.Kind {
		case model.Enter:
			l, region := o.location(e.Location), e.Call().Region
			owner := o.owner(region, l.calls.Frames)
			*l.calls.Push(region) = owner
			o.show(l, e.Time)
		case model.Leave:
			l := o.location(e.Location)
			o.leave(l, e.Call())
			o.show(l, e.Time)
		case model.ThreadTaskSwitch, model.OmpTaskSwitch, model.ThreadTeamBegin, model.ThreadTeamEnd:
			l := o.location(e.Location)
			l.calls.Follow(e)
			o.show(l, e.Time)
		case model.Send, model.Isend:
			if relate.IsHalf(e) {
				o.matrix.add(e)
			}
		case model.MetricSample:
			o.location(e.Location).counters.take(e, b.Values(e))
		}
	}
}

// owner returns the region that a call's time counts for: beneath an MPI call, that call's.
func (o *Overview) owner(region relate.Region, outer []relate.Frame[relate.Region]) relate.Region {
	activities := o.classes.activities
	if n := len(outer); n > 0 && activities[outer[n-1].Value] == relate.InMPI && activities[region] != relate.InMPI {
		return outer[n-1].Value
	}
	return region
}

func (o *Overview) leave(l *location, call *model.CallArgs) {
	if call.Passes == 0 && l.calls.IsInnermost(call.Region) {
		l.calls.Truncate(l.calls.Depth() - 1)
		return
	}
	l.calls.LeaveCall(call)
	if o.classes.activities[call.Region] == relate.InMPI { // the calls that outlast it are no longer beneath it
		for i, frame := range l.calls.Frames {
			l.calls.Frames[i].Value = o.owner(frame.Region, l.calls.Frames[:i])
		}
	}
}

// show tells the lanes that the open calls have changed.
func (o *Overview) show(l *location, now uint64) {
	open := l.calls.Frames
	switch n := len(open); {
	case l.innermost.row == nil:
	case n == 0:
		l.innermost.change(now, 0, noCall)
	default:
		l.innermost.change(now, open[n-1].Value, o.classes.of[open[n-1].Value])
	}
	for i := range l.depths {
		if i < len(open) {
			l.depths[i].change(now, open[i].Region, o.classes.of[open[i].Region])
		} else {
			l.depths[i].change(now, 0, noCall)
		}
	}
}

// end completes the cells and the points of a location, and forgets it.
func (o *Overview) end(at topology.Loc) {
	l := o.locations[at]
	if l == nil {
		return
	}
	o.locations[at] = nil
	for _, lane := range append(l.depths, l.innermost) {
		if lane.row != nil {
			lane.close()
		}
	}
	l.counters.close()
}

// locationWriter is the model.Writer of a pass that takes each location by itself.
type locationWriter struct {
	*Overview
	at topology.Loc
}

func (w locationWriter) Write(b *model.Batch) error {
	w.take(b)
	return nil
}

func (w locationWriter) Close() error {
	w.end(w.at)
	return nil
}
