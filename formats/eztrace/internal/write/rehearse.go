package write

import (
	"context"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// maxStalled is how many steps may queue up behind a waiting one before it counts as stuck.
const maxStalled = 1 << 18

// rehearsal plays the trace as the converter does, which stops reading a process at a receive
// until the send has begun, and at any collective until all members have entered. It aborts if all
// processes wait. So the steps at which the rehearsal gets stuck are struck from the plan.
type rehearsal struct {
	*plan
	actors     []actor
	stalled    []stalledStep // oldest first; some have since been taken
	ready      []int32
	inFlight   map[channel]int64
	gatherings map[instanceKey]*gathering
	search     int
}

// actor is a process with the steps that it has not been able to take.
type actor struct {
	steps      []rehearsedStep
	hasEntered bool // the collective that it waits in
	search     int  // the last that came by
}

type rehearsedStep struct {
	serial    uint64
	channel   channel
	isSend    bool
	gathering *gathering
}

type stalledStep struct {
	rank   int32
	serial uint64
}

// instanceKey identifies the n-th collective of a communicator.
type instanceKey struct {
	comm *nativeComm
	n    int64
}

type gathering struct {
	instanceKey
	op              model.CollectiveOp
	listed, entered int
	isOver          bool
}

// join counts a process into its next collective. The counts must have been cleared.
func (p *plan) join(rank int, comm *nativeComm) instanceKey {
	n := p.joined[membership{rank, comm}]
	p.joined[membership{rank, comm}] = n + 1
	return instanceKey{comm, n}
}

func (p *plan) isWhole(key instanceKey) bool { return key.n < key.comm.complete && !p.broken[key] }

func rehearse(ctx context.Context, p *plan, steps *scratch.Spool) error {
	r := rehearsal{
		plan: p, actors: make([]actor, len(p.topology.Processes)),
		inFlight: map[channel]int64{}, gatherings: map[instanceKey]*gathering{},
	}
	clear(p.joined)
	defer clear(p.joined)
	err := steps.Replay(ctx, 0, func(b *model.Batch) error {
		for i := range b.Events {
			r.add(&b.Events[i])
			r.limit(maxStalled)
		}
		return nil
	})
	r.limit(0)
	return err
}

func (r *rehearsal) add(e *model.Event) {
	rank, s := r.topology.Rank(e.Location), rehearsedStep{serial: e.Time, isSend: relate.IsSend(e.Kind)}
	if e.Kind == model.CollectiveEnd {
		s.gathering = r.gatheringOf(rank, e.Collective())
		if s.gathering == nil {
			return
		}
	} else if s.channel = r.channelOf(e); r.refused[s.serial] {
		return
	}
	a := &r.actors[rank]
	a.steps, r.ready = append(a.steps, s), append(r.ready, int32(rank))
	r.play()
	if len(a.steps) > 0 {
		r.stalled = append(r.stalled, stalledStep{int32(rank), s.serial})
	}
}

func (r *rehearsal) gatheringOf(rank int, args *model.CollectiveArgs) *gathering {
	key := r.join(rank, r.comms.ofCollective(rank, args))
	if !r.isWhole(key) {
		return nil
	}
	g := r.gatherings[key]
	if g == nil {
		g = &gathering{instanceKey: key, op: args.Op}
		r.gatherings[key] = g
	}
	g.listed++
	if g.listed == len(key.comm.members) {
		delete(r.gatherings, key)
	}
	if g.op != args.Op {
		r.strike(g)
	}
	return g
}

func (r *rehearsal) strike(g *gathering) {
	r.broken[g.instanceKey] = true
	delete(r.gatherings, g.instanceKey)
	r.dismiss(g)
}

func (r *rehearsal) dismiss(g *gathering) {
	if !g.isOver {
		g.isOver, r.ready = true, append(r.ready, g.comm.members...)
	}
}

// play lets the ready processes go on until all wait.
func (r *rehearsal) play() {
	for len(r.ready) > 0 {
		a := &r.actors[r.ready[len(r.ready)-1]]
		r.ready = r.ready[:len(r.ready)-1]
		for len(a.steps) > 0 && r.take(a, &a.steps[0]) {
			a.steps, a.hasEntered = dropFirst(a.steps), false
		}
	}
}

// dropFirst keeps the memory of a queue that becomes empty.
func dropFirst[T any](queue []T) []T {
	if len(queue) == 1 {
		return queue[:0]
	}
	return queue[1:]
}

func (r *rehearsal) take(a *actor, s *rehearsedStep) bool {
	switch g := s.gathering; {
	case g != nil:
		if !a.hasEntered {
			a.hasEntered, g.entered = true, g.entered+1
			if g.entered == len(g.comm.members) {
				r.dismiss(g)
			}
		}
		return g.isOver
	case s.isSend:
		r.inFlight[s.channel]++
		r.ready = append(r.ready, s.channel.to)
	case r.inFlight[s.channel] > 1:
		r.inFlight[s.channel]--
	case r.inFlight[s.channel] == 1:
		delete(r.inFlight, s.channel)
	default:
		return false
	}
	return true
}

// limit strikes steps until no more than n are stalled.
func (r *rehearsal) limit(n int) {
	for len(r.stalled) > 0 {
		oldest := r.stalled[0]
		switch steps := r.actors[oldest.rank].steps; {
		case len(steps) == 0 || steps[0].serial > oldest.serial:
			r.stalled = dropFirst(r.stalled)
		case len(r.stalled) > n:
			r.unblock(oldest.rank)
			r.play()
		default:
			return
		}
	}
}

// unblock follows who waits for whom, and gives up a collective rather than a message.
func (r *rehearsal) unblock(rank int32) {
	for r.search++; ; {
		a := &r.actors[rank]
		s := &a.steps[0]
		if s.gathering != nil {
			r.strike(s.gathering)
			return
		}
		a.search = r.search
		if sender := &r.actors[s.channel.from]; len(sender.steps) == 0 || sender.search == r.search {
			r.refused[s.serial], a.steps, r.ready = true, dropFirst(a.steps), append(r.ready, rank)
			return
		}
		rank = s.channel.from
	}
}
