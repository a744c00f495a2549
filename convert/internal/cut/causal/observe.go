package causal

import (
	"container/heap"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Visit is the part of one process in a message or a collective operation, in recorded times.
type Visit struct {
	Rank       int
	Begin, End uint64
	relate.Dependence
}

// Doubtful stands for the communicator of a message on a channel that lacks sends, so that its receive
// may have met a later one. Any other message has none.
const Doubtful = ^model.Ref[model.Comm](0)

// observed is what the members of a collective have done so far.
type observed struct {
	visits []Visit
	sides  []int // by visit
	op     model.CollectiveOp
	inside int
}

// startTogether delays the processes so that they start at one time. Otherwise a sender whose
// clock is far behind would run to its end first, with all its messages waiting in memory.
func (r *replay) startTogether() {
	var latest uint64
	for _, p := range r.queue {
		latest = max(latest, p.time)
	}
	for _, p := range r.queue {
		p.delay, p.time = latest-p.time, latest
	}
	heap.Init(&r.queue)
}

func (r *replay) observe(comm model.Ref[model.Comm], visits []Visit) {
	if r.failure == nil {
		r.failure = r.Observe(comm, visits)
	}
}

func (r *replay) observeMessage(e *model.Event, sender, receiver waiter) {
	if r.Observe == nil {
		return
	}
	r.halves[0] = Visit{sender.process.rank, sender.recorded, sender.recorded, relate.Dependence{IsNeeded: true}}
	r.halves[1] = Visit{receiver.process.rank, receiver.recorded, receiver.recorded, relate.Dependence{NeedsOthers: true}}
	var comm model.Ref[model.Comm]
	if s := r.surpluses[relate.ChannelOf(r.topology, e)]; s.sends < s.receives {
		comm = Doubtful
	}
	r.observe(comm, r.halves[:])
}

// observeBegin returns the index of the new visit.
func (r *replay) observeBegin(o *observed, e *model.Event, member *relate.Member) int {
	if r.Observe == nil {
		return 0
	}
	args := e.Collective()
	if len(o.visits) > 0 && args.Op != o.op {
		r.OutOfStep[args.Comm] = true
	}
	visit := Visit{r.topology.Rank(e.Location), e.Time, e.Time, relate.DependenceOf(e, member.At)}
	if args.Op == model.OpScan || args.Op == model.OpExscan { // only the first rank is needed by all
		visit.IsNeeded = member.Index == 0
	}
	o.visits, o.sides, o.op = append(o.visits, visit), append(o.sides, member.Side), args.Op
	o.inside++
	return len(o.visits) - 1
}

func (r *replay) observeEnd(in entry, e *model.Event) {
	if r.Observe == nil {
		return
	}
	o, comm := &in.observed, e.Collective().Comm
	o.visits[in.visit].End = max(e.Time, o.visits[in.visit].Begin)
	o.inside--
	if o.inside > 0 || !in.sides[0].isComplete || !in.sides[1].isComplete {
		return
	}
	if r.defs.Comms.At(comm).Remote == 0 {
		r.observe(comm, o.visits)
	} else {
		r.observe(comm, o.towards(0))
		r.observe(comm, o.towards(1))
	}
	*o = observed{}
}

// towards returns the visits of an inter-communicator as far as one side needs the other.
func (o *observed) towards(side int) []Visit {
	visits := slices.Clone(o.visits)
	for i := range visits {
		v := &visits[i]
		v.NeedsOthers, v.IsNeeded = v.NeedsOthers && o.sides[i] == side, v.IsNeeded && o.sides[i] != side
	}
	return visits
}
