package stats

import (
	"math"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// sums are what one location or one process has done. They hold only the regions and peers that
// it has used, so that nothing grows with regions times locations.
type sums struct {
	regions     map[model.Ref[model.Region]]*regionSums
	peers       map[int]*result.Peers // by the receiver's rank
	collectives map[operation]*result.Collective

	received, receivedBytes uint64
}

type regionSums struct{ calls, inclusive, exclusive uint64 }

func (s *regionSums) add(other *regionSums) {
	add(&s.calls, other.calls)
	add(&s.inclusive, other.inclusive)
	add(&s.exclusive, other.exclusive)
}

type operation struct {
	op   model.CollectiveOp
	name model.Ref[model.Operation]
}

func (o operation) spell(defs *model.Definitions) string {
	return naming.Collective(defs, &model.CollectiveArgs{Op: o.op, Name: o.name})
}

func addCollective(c *result.Collective, other *result.Collective) {
	add(&c.Calls, other.Calls)
	add(&c.Time, other.Time)
	add(&c.Sent, other.Sent)
	add(&c.Received, other.Received)
}

func addPeers(p *result.Peers, other *result.Peers) {
	add(&p.Messages, other.Messages)
	add(&p.Bytes, other.Bytes)
}

// entry returns the value for a key, and makes the value and the map if need be.
func entry[K comparable, V any](m *map[K]*V, key K) *V {
	v := (*m)[key]
	if v == nil {
		if *m == nil {
			*m = map[K]*V{}
		}
		v = new(V)
		(*m)[key] = v
	}
	return v
}

func (s *sums) add(other *sums) {
	for region, theirs := range other.regions {
		entry(&s.regions, region).add(theirs)
	}
	for rank, theirs := range other.peers {
		addPeers(entry(&s.peers, rank), theirs)
	}
	for op, theirs := range other.collectives {
		addCollective(entry(&s.collectives, op), theirs)
	}
	add(&s.received, other.received)
	add(&s.receivedBytes, other.receivedBytes)
}

// timer sums the events of one location.
type timer struct {
	sums
	profiler    *profiler
	location    topology.Loc
	stack       []frame
	first, last uint64 // ticks
}

// frame is an open call.
type frame struct {
	region            *regionSums
	start, inChildren uint64
}

func (p *profiler) newTimer(loc topology.Loc) model.Writer {
	return &timer{profiler: p, location: loc, first: math.MaxUint64}
}

func (t *timer) Write(b *model.Batch) error {
	p := t.profiler
	if t.first == math.MaxUint64 {
		t.first = b.Events[0].Time
	}
	t.last = b.Events[len(b.Events)-1].Time
	for i := range b.Events {
		switch e := &b.Events[i]; e.Kind {
		case model.Enter:
			t.stack = append(t.stack, frame{region: entry(&t.regions, e.Call().Region), start: t.nanoseconds(e.Time)})
		case model.Leave:
			t.leave(t.nanoseconds(e.Time))
		case model.Send:
			addPeers(entry(&t.peers, p.topology.Rank(e.Message().Peer)), &result.Peers{Messages: 1, Bytes: e.Message().Bytes})
		case model.Recv:
			t.received++
			add(&t.receivedBytes, e.Message().Bytes)
		case model.Collective:
			c := e.Collective()
			time := t.nanoseconds(e.Time+min(c.Duration, ^e.Time)) - t.nanoseconds(e.Time)
			addCollective(entry(&t.collectives, operation{c.Op, c.Name}), &result.Collective{Calls: 1, Time: time, Sent: c.Sent, Received: c.Received})
		}
	}
	return nil
}

// nanoseconds converts a timestamp. Durations are differences of its results, as in the tables.
func (t *timer) nanoseconds(time uint64) uint64 {
	origin := t.first // any will do if no rounding depends on it
	if t.profiler.knowsEarliest {
		origin = t.profiler.origin
	}
	return uint64(t.profiler.defs.Clock.Nanoseconds(time - min(origin, time)))
}

func (t *timer) leave(now uint64) {
	top := len(t.stack) - 1
	left := &t.stack[top]
	time := now - left.start
	left.region.calls++
	add(&left.region.inclusive, time)
	left.region.exclusive += time - left.inChildren
	if t.stack = t.stack[:top]; top > 0 {
		t.stack[top-1].inChildren += time
	}
}

func (t *timer) Close() error {
	t.profiler.collect(t)
	return nil
}
