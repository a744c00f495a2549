package timeline

import (
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// The marks of a viewer's events. Those that are in order are halves of arrows, and detached calls.
const (
	ownTrack      slab.Mark = iota // the event is shown on its location's own track
	furtherPlace                   // its place is attached
	collectiveEnd                  // it is no event, but has a collectiveRest as its decision
	transferPart                   // a transferRecord is attached
	detachedPlace                  // its place is its decision
	notShown
	plainEnter // a call without attributes, on the own track of a location other than 0
	plainLeave
)

// isPlainCall takes one comparison, since no processor can guess which of the two comes next.
func isPlainCall(mark slab.Mark) bool { return mark-plainEnter <= 1 }

// collectiveRest ends the collective on a location's own track. If it lasts longer, the rest goes on a further track.
type collectiveRest struct {
	end   int64
	track int32
}

// decider chooses the tracks for the events of one lane, and follows their counters.
type decider struct {
	*common
	*viewer
	run       *slab.Run
	now       int64 // and at are those of the latest event of a transfer
	at        Loc
	transfers *relate.Transfers[*model.Batch] // with a copy of each begin that has attributes
	ended     transferRecord
	curves    map[relate.Series]*curve
	sampled   map[sampleKey][]*curve
	points    []model.Attr
}

func (v *viewer) NewDecider() func(*slab.Run) error {
	d := &decider{common: v.edge.common, viewer: v, curves: map[relate.Series]*curve{}, sampled: map[sampleKey][]*curve{}}
	d.transfers = relate.NewTransfers(d.Defs, d.Topology, d.placeTransfer)
	v.deciders = append(v.deciders, d)
	return d.decide
}

func (d *decider) decide(r *slab.Run) error {
	d.run = r
	for i := range r.Events {
		e := &r.Events[i]
		if e.Kind == model.Comment && e.Origin == model.Added { // a marker, which is not in the lane of its location
			r.Keep(i, ownTrack)
			continue
		}
		l, now := &d.lanes[e.Location], d.Nanoseconds(e.Time)
		if l.inCollective && (now >= l.collective || e.Kind == model.Enter || e.Kind == model.Leave) {
			*slab.Decision[collectiveRest](r.Add(0, e.Location, e.Time)) = l.endCollective(now)
			r.Keep(len(r.Events)-1, collectiveEnd)
			e = &r.Events[i]
		}
		mark, track := ownTrack, int32(0)
		switch e.Kind {
		case model.Enter:
			mark, track = plainEnter, l.enter(e.Call(), now, d.maxDepth)
		case model.Leave:
			mark, track = plainLeave, l.leave(e.Call(), now, d.maxDepth)
		case model.Send, model.Recv, model.Irecv, model.IrecvRequest, model.ArrowTail, model.ArrowHead, model.DetachedEnter, model.DetachedLeave:
			mark = slab.InOrder
		case model.MetricSample:
			d.followCurves(e, now)
		case model.Collective:
			track = d.beginCollective(l, e, now)
		default:
			mark = d.followTransfers(i, now)
		}
		switch {
		case track != 0:
			r.Attach(i, place{of: e.Location, index: track})
			r.Keep(i, furtherPlace)
		case !isPlainCall(mark):
			r.Keep(i, mark)
		case e.HasPayload() || e.Location == 0:
			r.Keep(i, ownTrack)
		default:
			r.KeepCall(i, mark)
		}
	}
	return nil
}

// beginCollective puts a non-blocking operation on a further track, since it outlasts its call.
func (d *decider) beginCollective(l *lane, e *model.Event, now int64) int32 {
	switch end := d.EndOf(e); {
	case d.isPlain:
	case l.inCollective || end > now && d.isNonBlocking(l, e):
		return l.reserve(now, end)
	default:
		l.inCollective, l.collective = true, end
	}
	return 0
}

// isNonBlocking also asks the open call's name, which is all that OTF and VTF3 have to say so.
func (d *decider) isNonBlocking(l *lane, e *model.Event) bool {
	call := d.Defs.Regions.At(l.calls.Region(0))
	return e.ReadAs() == model.CollectiveRequest || naming.IsNonBlockingCollective(d.Defs.Text(call.Name))
}

// endCollective is called when the collective is over, or when a call begins or ends before that, so that the two would not nest.
func (l *lane) endCollective(now int64) collectiveRest {
	l.inCollective = false
	rest := collectiveRest{end: l.collective}
	if now < rest.end {
		rest.track = l.reserve(now, rest.end)
	}
	return rest
}
