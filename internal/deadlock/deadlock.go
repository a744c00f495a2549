// Package deadlock plays a trace without its times, as a replaying tool does, and finds where the
// processes would wait for ever.
//
// The threads of a process count as one. A receive waits where it completes, until its send has
// begun. A collective waits where it ends, until all members have entered it, or on an
// inter-communicator those of the other group. A send waits only after [Check.BlockSendsAbove].
package deadlock

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Wait is a process that cannot go on.
type Wait struct {
	Event model.Event // the receive, the end of a collective, or the completion of a send with its arguments
	ID    uint64      // of the event, as given to [Check.Add]
	Rank  int         // who waits
	For   int         // the rank of the message's other end, or of the first member that has not entered
}

// IsCollective reports whether the process waits in a collective, and not for a message.
func (w *Wait) IsCollective() bool {
	return w.Event.Kind == model.CollectiveEnd || w.Event.Kind == model.CollectiveComplete
}

// Resolve is told of a deadlock: a chain that starts with the earliest wait, in which each process
// waits for the next. The last waits for one in the chain, or for one that has no events left.
//
// It returns the index of the wait to give up, so that the check can go on. A collective is given up
// for all its members. The chain is valid during the call.
type Resolve func(chain []Wait) int

// searchEvery is how many events are added between two searches, which only free memory early.
// A chain is reported once no later event can change it, so the results do not depend on this.
const searchEvery = 4096

// Check finds the deadlocks of one trace. It keeps the events behind each wait, so a caller that
// knows of receives without a send saves memory by leaving them out.
type Check struct {
	defs      *model.Definitions
	topology  *topology.Topology
	resolve   Resolve
	messages  *relate.Matcher[place]
	instances *relate.Instances[entered]
	requests  relate.Pending[request, entry] // of non-blocking collectives
	large     *largeSends                    // nil if no send waits
	processes []process
	serial    uint64
	stalled   []place // the steps that could not be taken at once, oldest first; some since have been
	ready     []int   // the processes that may be able to go on
	searches  int
	chain     []Wait
}

// step is an event that a process may wait at, or be waited for at.
type step struct {
	event      model.Event
	id, serial uint64
}

// place refers to a step.
type place struct {
	rank   int
	serial uint64
}

// process has the steps that it has yet to take.
type process struct {
	steps     []step
	isWaiting bool       // at the first
	entry     entry      // the collective that it waits in
	send      *largeSend // that it waits at
	search    int        // the last that came by
}

type request struct {
	rank int
	id   uint64
}

// entry is a member's part in a collective instance.
type entry struct {
	instance *relate.Instance[entered]
	member   *relate.Member
}

// entered is the state of a collective instance.
type entered struct {
	waiting   []place
	inside    int // members that have entered and not left
	isGivenUp bool
}

// New returns a check that reports to resolve.
func New(defs *model.Definitions, t *topology.Topology, resolve Resolve) *Check {
	return &Check{
		defs: defs, topology: t, resolve: resolve, processes: make([]process, len(t.Processes)),
		messages: relate.NewMatcher[place](t), instances: relate.NewInstances[entered](defs, t, nil),
	}
}

// Add takes the next event of a sink that asks for [model.Needs.Matchable], and for
// [model.Needs.EarlyDetails] if there are non-blocking collectives. It ignores what concerns no
// other process. The id is the caller's own.
func (c *Check) Add(e *model.Event, id uint64) {
	if e.Location == 0 || !c.concernsOthers(e) {
		return
	}
	c.serial++
	rank := c.topology.Rank(e.Location)
	p := &c.processes[rank]
	p.steps = append(p.steps, step{e.Bare(), id, c.serial})
	c.ready = append(c.ready, rank)
	c.play()
	if len(p.steps) > 0 {
		c.stalled = append(c.stalled, place{rank, c.serial})
	}
	if c.serial%searchEvery == 0 {
		c.search(false)
	}
}

// End reports the deadlocks that are left after the last event.
func (c *Check) End() { c.search(true) }

func (c *Check) concernsOthers(e *model.Event) bool {
	switch e.Kind {
	case model.CollectiveEnd, model.CollectiveRequest, model.CollectiveComplete:
		// The threads of a team would wait for each other within one process.
		paradigm := c.defs.Groups.At(c.defs.Comms.At(e.Collective().Comm).Group).Paradigm
		return paradigm != model.ParadigmOpenMP && paradigm != model.ParadigmPthread
	case model.IsendComplete:
		return c.large != nil
	default:
		return (relate.IsHalf(e) || e.Kind == model.IrecvRequest) && e.Message().Peer != 0
	}
}

// play lets the ready processes go on until all wait.
func (c *Check) play() {
	for len(c.ready) > 0 {
		rank := c.ready[len(c.ready)-1]
		c.ready = c.ready[:len(c.ready)-1]
		p := &c.processes[rank]
		for len(p.steps) > 0 && !p.isWaiting {
			p.isWaiting = true
			mayGoOn := c.take(p, &p.steps[0].event, place{rank, p.steps[0].serial})
			if mayGoOn {
				c.pass(p)
			}
		}
	}
}

// take does what a step does for others, and reports whether its own process may go on.
func (c *Check) take(p *process, e *model.Event, at place) bool {
	mayGoOn := c.large == nil || c.takeForLargeSends(p, e, at)
	switch e.Kind {
	case model.Send, model.Isend:
		receive, found := c.messages.Pair(e, place{})
		if found {
			c.wake(receive)
		}
	case model.IrecvRequest:
		c.messages.Post(e)
	case model.Recv, model.Irecv:
		_, isSent := c.messages.Pair(e, at)
		return isSent
	case model.CollectiveRequest:
		c.requests.Begin(request{at.rank, e.Collective().Request}, e.Location, c.enter(e))
	case model.CollectiveComplete:
		p.entry, _ = c.requests.End(request{at.rank, e.Collective().Request}, e.Location)
		return p.entry.mayLeave(at)
	case model.CollectiveEnd:
		p.entry = c.enter(e)
		return p.entry.mayLeave(at)
	}
	return mayGoOn
}

func (c *Check) enter(e *model.Event) entry {
	instance, member := c.instances.Join(e)
	if instance == nil {
		return entry{}
	}
	instance.Value.inside++
	if instance.Missing[member.Side] == 0 {
		c.release(instance)
	}
	return entry{instance, member}
}

func (e entry) isOver() bool {
	return e.instance == nil || e.instance.Value.isGivenUp || e.instance.Missing[e.member.Awaits] == 0
}

// mayLeave lists the step as waiting if it may not.
func (e entry) mayLeave(at place) bool {
	if e.isOver() {
		return true
	}
	e.instance.Value.waiting = append(e.instance.Value.waiting, at)
	return false
}

// release wakes the members of an instance that have no one left to wait for.
func (c *Check) release(instance *relate.Instance[entered]) {
	instance.Value.waiting = slices.DeleteFunc(instance.Value.waiting, func(at place) bool {
		isOver := c.processes[at.rank].entry.isOver()
		if isOver {
			c.wake(at)
		}
		return isOver
	})
}

// wake ends the wait at a step, unless it has been given up.
func (c *Check) wake(at place) {
	if p := &c.processes[at.rank]; len(p.steps) > 0 && p.steps[0].serial == at.serial {
		c.pass(p)
		c.ready = append(c.ready, at.rank)
	}
}

// pass moves a process past its first step.
func (c *Check) pass(p *process) {
	if instance := p.entry.instance; instance != nil {
		instance.Value.inside--
		if instance.Value.inside == 0 && instance.IsComplete() && !instance.Value.isGivenUp {
			c.instances.Recycle(instance)
		}
	}
	p.entry = entry{}
	p.send = nil
	p.isWaiting = false
	p.steps = dropFirst(p.steps)
}

// dropFirst keeps the memory of a queue that becomes empty.
func dropFirst[T any](queue []T) []T {
	if len(queue) == 1 {
		return queue[:0]
	}
	return queue[1:]
}
