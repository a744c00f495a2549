package halves

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Operations finds the events that a cut would part from the rest of their operation, message,
// collective instance or arrow. It takes the events of a sink that asks for
// [model.Needs.Matchable] and [model.Needs.EarlyDetails]. Its memory grows with what is in flight.
type Operations struct {
	verdicts    *Verdicts
	topology    *topology.Topology
	open        relate.Pending[relate.Key, begun]
	messages    *relate.Matcher[half]
	instances   *relate.Instances[*unit] // nil unless the members of a collective stay or go together
	isUnread    func(topology.Loc) bool  // nil unless the cut is one of locations
	links       relate.Pending[linkKey, link]
	lostRemote  map[matchKey]uint64
	spare       []*unit
	completions []ending

	// Of a window in a series:
	sequel  *Sequel
	outlook Outlook
	end     uint64
}

// unit gathers the events that stay or go together.
type unit struct {
	inside      []run
	restated    []run    // requests from before the window
	completions []ending // of the requests that outlast it
	isLost      bool
	// Of a window in a series: the events that make the unit, whether one of its operations begins
	// inside, and whether the next window has to know it.
	parts            []run
	isNew, isCarried bool
	holds            int    // how many still have a say: each open operation, and the wait for a partner
	room             [2]run // for inside: enough for most messages
}

// begun is an operation that is open.
type begun struct {
	*unit
	start   model.Event
	number  uint64
	isEarly bool
}

func newOperations(t *topology.Topology, verdicts *Verdicts) *Operations {
	return &Operations{verdicts: verdicts, topology: t, messages: relate.NewMatcher[half](t), lostRemote: map[matchKey]uint64{}}
}

// InWindow returns the operations of a window of time, in which a collective stays on all of its
// members or on none. Members that are in none of the streams have no say.
func InWindow(defs *model.Definitions, t *topology.Topology, streams []model.Stream, verdicts *Verdicts) *Operations {
	hasEvents := make([]bool, defs.Locations.Len()+1)
	for _, stream := range streams {
		for _, loc := range stream.Locations {
			hasEvents[loc] = true
		}
	}
	o := newOperations(t, verdicts)
	o.instances = relate.NewInstances[*unit](defs, t, func(loc topology.Loc) bool { return hasEvents[loc] })
	return o
}

// AtLocations returns the operations of a choice of locations. isUnread reports those whose
// process the first pass leaves out.
func AtLocations(t *topology.Topology, isUnread func(topology.Loc) bool, verdicts *Verdicts) *Operations {
	o := newOperations(t, verdicts)
	o.isUnread = isUnread
	return o
}

// IsOperation reports whether events of the kind matter to [Operations]. Mending calls adds none of them.
func IsOperation(k model.Kind) bool {
	return relate.OperationPart(k) != nil || k == model.Send || k == model.Recv || k == model.Collective ||
		k == model.DetachedEnter || k == model.DetachedLeave
}

// Take notes the next shared event in time order.
func (o *Operations) Take(e *model.Event, p Place, phase Phase) {
	switch part := relate.OperationPart(e.Kind); {
	case e.Kind == model.ArrowTail || e.Kind == model.ArrowHead:
		o.takeLink(part, e, p, phase)
	case e.Kind == model.DetachedEnter || e.Kind == model.DetachedLeave:
		if o.isUnread != nil { // a window clips such a call instead
			o.takeLink(&relate.StateParts(e.Kind)[0], e, p, phase)
		}
	case e.Kind == model.Send || e.Kind == model.Recv || e.Kind == model.Collective:
		o.takeAlone(e, p, phase)
	case part == nil:
	case part.Step == relate.Starts:
		o.start(part, e, p, phase)
	default:
		o.advance(part, e, p, phase)
	}
}

// takeAlone takes an event that is all there is of its operation at its location.
func (o *Operations) takeAlone(e *model.Event, p Place, phase Phase) {
	u := o.unitOf(e)
	o.addPart(u, p, phase == Inside)
	u.add(p, phase)
	u.isLost = u.isLost || phase != Inside
	o.release(u)
}

func isRequest(k model.Kind) bool {
	return k == model.Isend || k == model.IrecvRequest || k == model.CollectiveRequest
}

func (o *Operations) start(part *relate.Part, e *model.Event, p Place, phase Phase) {
	key := part.Key(o.topology, e)
	switch open := o.open.Own(key, e.Location); {
	case open == nil:
	case part.Repeats: // the end stays if any start does
		open.Value.isLost = open.Value.isLost && phase != Inside
		open.Value.add(p, phase)
		o.addPart(open.Value.unit, p, phase == Inside)
		return
	default: // the source never ended it
		stale := o.open.Remove(open)
		stale.isLost = stale.isLost || stale.isEarly
		o.release(stale.unit)
	}
	u := o.unitOf(e)
	o.addPart(u, p, phase == Inside)
	switch {
	case phase == Before && isRequest(e.Kind):
		u.restated = addPlace(u.restated, p)
	case phase != Inside:
		u.isLost = true
	case !part.IsAnchored:
		u.add(p, phase)
	}
	o.open.Begin(key, e.Location, begun{u, *e, p.Number, phase == Before})
}

func (o *Operations) advance(part *relate.Part, e *model.Event, p Place, phase Phase) {
	open := o.open.Find(part.Key(o.topology, e), e.Location)
	if open == nil {
		o.takeUnbegun(part, e, p, phase)
		return
	}
	u := open.Value.unit
	if !part.IsAnchored {
		u.add(p, phase)
	}
	if part.Step == relate.During {
		return
	}
	o.addPart(u, p, false)
	u.isLost = u.isLost || phase != Inside
	if part.Afterwards != nil {
		o.rememberRemote(e, u.isLost)
	}
	if !hasPartners(&open.Value.start) && hasPartners(e) {
		o.joinLate(u, e)
	}
	o.open.Remove(open)
	o.release(u)
}

// takeUnbegun takes a later part of an operation that is not open.
func (o *Operations) takeUnbegun(part *relate.Part, e *model.Event, p Place, phase Phase) {
	switch {
	case hasPartners(e):
		o.takeAlone(e, p, phase)
	case part.Step == relate.Afterwards && phase == Inside:
		key, bit := o.matchOf(e)
		if o.lostRemote[key]&bit != 0 {
			o.verdicts.set(Orphan, p.run())
		}
	}
}

// matchKey names 64 consecutive one-sided operations. Any that has ended may yet be completed at
// its target, so each lost one is remembered, in one bit.
type matchKey struct {
	process topology.Loc
	window  model.Ref[model.Window]
	first   uint64
}

func (o *Operations) matchOf(e *model.Event) (key matchKey, bit uint64) {
	args := e.Rma()
	return matchKey{o.topology.Main(e.Location), args.Window, args.Match &^ 63}, 1 << (args.Match & 63)
}

func (o *Operations) rememberRemote(e *model.Event, isLost bool) {
	switch key, bit := o.matchOf(e); {
	case isLost:
		o.lostRemote[key] |= bit
	case o.lostRemote[key]&bit != 0:
		o.lostRemote[key] &^= bit
	}
}

// newUnit returns an empty unit with one hold.
func (o *Operations) newUnit() *unit {
	if len(o.spare) == 0 {
		units := make([]unit, 32)
		for i := range units {
			units[i].inside = units[i].room[:0]
			o.spare = append(o.spare, &units[i])
		}
	}
	n := len(o.spare)
	u := o.spare[n-1]
	o.spare = o.spare[:n-1]
	u.inside, u.restated, u.isLost, u.holds = u.inside[:0], u.restated[:0], false, 1
	u.parts, u.isNew, u.isCarried = u.parts[:0], false, false
	return u
}

func (o *Operations) addPart(u *unit, p Place, beginsInside bool) {
	if o.sequel != nil {
		u.parts, u.isNew = addPlace(u.parts, p), u.isNew || beginsInside
	}
}

// wait notes that a part of the unit lies after the cut.
func (u *unit) wait() { u.isLost, u.isCarried = true, true }

func (u *unit) add(p Place, phase Phase) {
	if phase == Inside {
		u.inside = addPlace(u.inside, p)
	}
}

// release gives up one hold. The last one settles the unit.
func (o *Operations) release(u *unit) {
	u.holds--
	if u.holds > 0 {
		return
	}
	if o.sequel != nil && u.isCarried {
		o.sequel.Carried.set(Restate, u.parts...)
	}
	if u.isLost || o.sequel != nil && !u.isNew {
		o.verdicts.set(Orphan, u.inside...)
	} else {
		o.verdicts.set(Restate, u.restated...)
		o.completions = append(o.completions, u.completions...)
	}
	u.completions = nil
	o.spare = append(o.spare, u)
}

// Reach says how far the process of a location has come, and at which of its threads: at the
// location itself if that goes on after the cut.
type Reach func(topology.Loc) (topology.Loc, Phase)

func (r Reach) goesOn(loc topology.Loc) bool {
	_, phase := r(loc)
	return phase == After
}

// Finish settles what is still waiting. That goes if the rest of it may lie in what the cut leaves
// out. Otherwise the source itself has only this half, which stays. The result completes the
// requests that outlast a window.
func (o *Operations) Finish(reach Reach) Endings {
	o.finishPartners(reach)
	o.finishLinks(reach)
	for open := range o.open.All() {
		b := &open.Value
		at, phase := reach(open.At)
		if phase == After && isRequest(b.start.Kind) && !o.awaits(reach, at, completes) {
			phase = Inside
		}
		b.isCarried = b.isCarried || phase == After
		if completion, isKnown := completionOf(&b.start, at); phase == After && isKnown {
			b.completions = append(b.completions, ending{Event: completion, start: Place{open.At, b.number}})
		} else if phase != Inside {
			b.isLost = true
		}
		o.release(b.unit)
	}
	slices.SortFunc(o.completions, func(a, b ending) int {
		return cmp.Or(cmp.Compare(a.start.Location, b.start.Location), cmp.Compare(a.start.Number, b.start.Number))
	})
	endings := Endings{}
	for _, e := range o.completions {
		endings[e.Location] = append(endings[e.Location], e.Event)
	}
	return endings
}

// completionOf makes the event that ends a request, if the request says how it ends.
func completionOf(request *model.Event, at topology.Loc) (e model.Event, isKnown bool) {
	e.Location = at
	switch request.Kind {
	case model.Isend:
		e.Kind, e.Message().Request = model.IsendComplete, request.Message().Request
		if request.Message().Cancelled {
			e.Kind = model.RequestCancelled
		}
		return e, true
	case model.IrecvRequest:
		e.Kind, *e.Message() = model.Irecv, *request.Message()
	case model.CollectiveRequest:
		e.Kind, *e.Collective() = model.CollectiveComplete, *request.Collective()
	default:
		return e, false
	}
	return e, hasPartners(request)
}
