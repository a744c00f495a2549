package pairs

import (
	"cmp"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Ties finds the events that a cut would part from their other half: those of messages and of
// operations. Its memory grows with what is in flight.
type Ties struct {
	// Unread, if set, reports the locations whose process the pass leaves out.
	Unread func(topology.Loc) bool

	marks       *Marks
	topology    *topology.Topology
	open        shelf[*operation]
	messages    *relate.Matcher[half]
	collectives *collectives // nil unless the members of a collective operation stay or go together
	lostLately  map[key]bool
	spare       []*operation
}

// operation gathers the events that stay or go together.
type operation struct {
	events     []run // of those that the cut would keep, apart from a message
	message    Place
	hasMessage bool
	lost       bool
	holds      int // how many still have a say: itself while it is open, its message, its collective
}

// half is a send or a receive that waits for the other.
type half struct {
	Place
	request *operation // nil for a blocking one
	peer    topology.Loc
	kept    bool
}

// mostLostLately bounds the memory for the rare events that follow the end of their operation.
const mostLostLately = 1 << 16

// NewTies returns a tracker that writes its verdicts to marks.
func NewTies(t *topology.Topology, marks *Marks) *Ties {
	return &Ties{marks: marks, topology: t, open: newShelf[*operation](), messages: relate.NewMatcher[half](t), lostLately: map[key]bool{}}
}

// Take notes the next shared event in time order, and whether the cut keeps it for its own sake.
func (t *Ties) Take(e *model.Event, p Place, kept bool) {
	var op *operation
	if roles := operationRoles[e.Kind]; roles != nil {
		op = t.advance(&roles[0], e, p, kept)
	}
	switch e.Kind {
	case model.Send, model.Isend, model.Recv, model.Irecv:
		t.pair(e, half{p, op, e.Message().Peer, kept})
	case model.Collective, model.CollectiveEnd, model.CollectiveComplete, model.RmaCollectiveEnd:
		if op == nil {
			op = t.newOperation(!kept)
			op.add(e, p, kept)
		}
		t.collectives.arrive(t, e, op)
	default:
		t.release(op)
	}
}

// advance adds an event to its operation. It returns that, if there is one, with a hold for the caller.
func (t *Ties) advance(r *role, e *model.Event, p Place, kept bool) (op *operation) {
	at := e.Location
	if e.Kind == model.TransferEnd {
		at = cmp.Or(e.Transfer().Peer, at)
	}
	k := r.keyOf(t.topology, e, at)
	if r.step == starts {
		op = t.start(r, k, at, kept)
	} else if open := t.open.find(k, at); open == nil {
		if r.step == afterwards && kept && t.lostLately[k] {
			t.marks.set(Orphan, p.run())
		}
		return nil
	} else if op = open.value; r.step == during {
		op.holds++
	} else {
		t.open.take(k, open)
		op.lost = op.lost || !kept
		t.remember(r, k, op.lost)
	}
	op.add(e, p, kept && !r.anchored)
	return op
}

func (t *Ties) start(r *role, k key, at topology.Loc, kept bool) *operation {
	open := t.open.own(k, at)
	switch {
	case open == nil:
	case r.repeats: // the end stays if any start does
		open.value.lost = open.value.lost && !kept
		open.value.holds++
		return open.value
	default: // the source never ended it
		t.release(t.open.take(k, open))
	}
	op := t.newOperation(!kept)
	op.holds++
	t.open.put(k, at, op)
	return op
}

func (t *Ties) remember(r *role, k key, lost bool) {
	switch {
	case r.afterwards == nil:
	case !lost:
		delete(t.lostLately, k)
	default:
		if len(t.lostLately) == mostLostLately {
			clear(t.lostLately)
		}
		t.lostLately[k] = true
	}
}

func (t *Ties) newOperation(lost bool) *operation {
	var op *operation
	if n := len(t.spare); n > 0 {
		op, t.spare = t.spare[n-1], t.spare[:n-1]
	} else {
		op = new(operation)
	}
	*op = operation{events: op.events[:0], lost: lost, holds: 1}
	return op
}

func (op *operation) add(e *model.Event, p Place, kept bool) {
	switch {
	case !kept:
	case e.Kind == model.Isend || e.Kind == model.Irecv:
		op.message, op.hasMessage = p, true
	default:
		op.events = addPlace(op.events, p)
	}
}

// release gives up one hold. The last one settles the operation.
func (t *Ties) release(op *operation) {
	if op == nil {
		return
	}
	if op.holds--; op.holds > 0 {
		return
	}
	if op.lost {
		for _, r := range op.events {
			t.marks.set(Orphan, r)
		}
		if op.hasMessage {
			t.marks.set(Plain, op.message.run())
		}
	}
	t.spare = append(t.spare, op)
}

func (t *Ties) pair(e *model.Event, h half) {
	if h.peer == 0 {
		t.settle(h, h.kept)
	} else if t.Unread != nil && t.Unread(h.peer) {
		h.kept = false // it goes with its peer, and needs no mark
		t.settle(h, false)
	} else if other, found := t.messages.Pair(e, h); found {
		t.settle(h, h.kept && other.kept)
		t.settle(other, h.kept && other.kept)
	}
}

func (t *Ties) settle(h half, stays bool) {
	if !stays && h.kept {
		t.marks.set(Orphan, h.run())
	}
	if h.request != nil {
		h.request.lost = h.request.lost || !stays
		t.release(h.request)
	}
}

// Finish settles what is still waiting. It goes if the rest of it would be at a location that
// isCut reports. Otherwise the source itself has only this half, which stays.
func (t *Ties) Finish(isCut func(topology.Loc) bool) {
	for _, u := range t.messages.Unmatched() {
		t.settle(u.Value, u.Value.kept && !isCut(u.Value.peer))
	}
	t.collectives.finish(t, isCut)
	for _, open := range t.open.all() {
		open.value.lost = open.value.lost || isCut(open.at)
		t.release(open.value)
	}
}
