package halves

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// half is a send or a receive that waits for the other.
type half struct {
	*unit
	peer topology.Loc
}

// hasPartners reports whether an event says with whom it communicates.
func hasPartners(e *model.Event) bool {
	switch e.Kind {
	case model.Send, model.Isend, model.Recv, model.IrecvRequest, model.Irecv:
		return e.Message().Peer != 0 && !e.Message().Cancelled
	case model.Collective, model.CollectiveBegin, model.CollectiveEnd, model.CollectiveRequest, model.CollectiveComplete:
		return e.Collective().Comm != 0
	default:
		return e.Kind == model.RmaCollectiveEnd
	}
}

// unitOf returns, with a hold for the caller, the unit of an operation that e begins: that of its
// message or collective instance, or else one of its own.
func (o *Operations) unitOf(e *model.Event) *unit {
	switch {
	case !hasPartners(e):
		return o.newUnit()
	case e.Kind == model.IrecvRequest || relate.IsHalf(e):
		return o.message(e)
	default:
		return o.instance(e)
	}
}

// message pairs a non-blocking receive where it is posted, since that is the order that counts.
func (o *Operations) message(e *model.Event) *unit {
	u, peer := o.newUnit(), e.Message().Peer
	if o.isUnread != nil && o.isUnread(peer) {
		u.isLost = true
		return u
	}
	other, found := o.messages.Pair(e, half{u, peer})
	if !found {
		u.holds++
		return u
	}
	o.release(u)
	return other.unit // with the hold that it had while it waited
}

func (o *Operations) instance(e *model.Event) *unit {
	if o.instances == nil {
		return o.newUnit()
	}
	in, _ := o.instances.Join(e)
	if in == nil {
		return o.newUnit()
	}
	if in.Value == nil {
		in.Value = o.newUnit()
	}
	u := in.Value
	if in.IsComplete() {
		in.Value = nil
		o.instances.Recycle(in)
	} else {
		u.holds++
	}
	return u
}

// joinLate hands the events of an operation to the partners that only its end names.
func (o *Operations) joinLate(own *unit, end *model.Event) {
	u := o.unitOf(end)
	u.inside, u.restated = append(u.inside, own.inside...), append(u.restated, own.restated...)
	u.isLost = u.isLost || own.isLost
	u.parts, u.isNew = append(u.parts, own.parts...), u.isNew || own.isNew
	own.inside, own.restated = own.inside[:0], own.restated[:0]
	o.release(u)
}

func (o *Operations) finishPartners(reach Reach) {
	for _, waiting := range o.messages.Unmatched() {
		h, other := waiting.Value, sends
		if waiting.IsSend {
			other = receives
		}
		if o.awaits(reach, h.peer, other) {
			h.wait()
		}
		o.release(h.unit)
	}
	if o.instances == nil {
		return
	}
	for in := range o.instances.Incomplete() {
		for member := range in.Absent() {
			if o.awaits(reach, member.At, meets) {
				in.Value.wait()
				break
			}
		}
		o.release(in.Value)
	}
}

// linkKey names one end of an arrow or of a call that belongs to no thread.
type linkKey struct {
	relate.Key
	step relate.Step
}

// link is such an end, which waits for the other.
type link struct {
	*unit
	time uint64
}

func (o *Operations) takeLink(part *relate.Part, e *model.Event, p Place, phase Phase) {
	key := part.Key(o.topology, e)
	var other *relate.Begun[linkKey, link]
	if part.Step == relate.Ends {
		other = o.links.Find(linkKey{key, relate.Starts}, e.Location)
	} else if end := o.links.Find(linkKey{key, relate.Ends}, e.Location); end != nil && end.At != e.Location && end.Value.time == e.Time {
		other = end // within one tick, either location may come first
	}
	var u *unit
	if other == nil {
		u = o.newUnit()
		u.holds++
		o.links.Begin(linkKey{key, part.Step}, e.Location, link{u, e.Time})
	} else {
		u = o.links.Remove(other).unit
	}
	o.addPart(u, p, phase == Inside)
	u.add(p, phase)
	u.isLost = u.isLost || phase != Inside
	o.release(u)
}

// finishLinks settles the ends that are alone. An arrow does not say where its other end is, so
// that may be in any part of the trace that was not read.
func (o *Operations) finishLinks(reach Reach) {
	isCut := false
	for _, process := range o.topology.Processes {
		isCut = isCut || reach.goesOn(process.Locations[0])
	}
	arrows := relate.OperationPart(model.ArrowTail).Family
	for alone := range o.links.All() {
		if isCut && alone.Key.Family == arrows {
			alone.Value.isLost, alone.Value.isCarried = true, alone.Key.step == relate.Starts
		}
		o.release(alone.Value.unit)
	}
}
