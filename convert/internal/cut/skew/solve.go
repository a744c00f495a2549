package skew

import (
	"context"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/cut/causal"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
)

const (
	// Each scan may give a process so many new partners in each direction.
	newPartners = 16
	mostScans   = 8
)

// Shift is the correction of one clock.
type Shift struct {
	Anchor uint64  // a recorded time
	Offset int64   // what is added to it
	Drift  float64 // what is added for each tick after it
}

// Apply returns the corrected time. It keeps the order of times, and does not wrap around.
func (s Shift) Apply(time uint64) uint64 {
	if time > math.MaxInt64 { // it has wrapped around below zero already
		return time
	}
	change := s.Offset + int64(s.Drift*float64(int64(time-s.Anchor)))
	if change < 0 {
		return time - min(time, uint64(-change))
	}
	return relate.Plus(time, uint64(change))
}

// Moves reports whether the shift changes any time.
func (s Shift) Moves() bool { return s.Offset != 0 || s.Drift != 0 }

// Result is the estimate for a trace.
type Result struct {
	Shifts []Shift // by rank
	// EarlyBefore and EarlyAfter count the messages and collectives that end before they can have begun.
	EarlyBefore, EarlyAfter int64
	// OneWay counts the processes that were moved against those they only receive from, and Apart those
	// that nothing ties to the largest set of processes.
	OneWay, Apart int
}

// Life is the recorded times of the first and the last event of a process.
type Life struct{ First, Last uint64 }

type solver struct {
	*Exchanges
	recorded clocks // those that change nothing
	// By rank, counted from its anchor: its first and last event, and its first and last exchange.
	lives, spans [][2]int64
	longGap      int64
	oneWay       int
}

// estimate is clocks with what is known of them.
type estimate struct {
	clocks
	*bounds
	early  int64
	oneWay int
}

// Solve returns the shifts, once all exchanges have been added. A process that begins more than longGap
// ticks after all that send to it have ended is taken to have another epoch.
func (x *Exchanges) Solve(ctx context.Context, lives []Life, longGap int64) (*Result, error) {
	if err := x.flush(); err != nil {
		return nil, err
	}
	all, _, err := x.solve(ctx, lives, longGap)
	if err != nil || all.EarlyAfter == 0 || !x.hasDoubtful {
		return all, err
	}
	x.Ignored[causal.Doubtful] = true
	sure, c, err := x.solve(ctx, lives, longGap)
	if err != nil || sure.Apart > all.Apart {
		return all, err
	}
	delete(x.Ignored, causal.Doubtful)
	sure.EarlyBefore = all.EarlyBefore
	sure.EarlyAfter, err = x.scan(ctx, c, func(edge) {})
	return sure, err
}

func (x *Exchanges) solve(ctx context.Context, lives []Life, longGap int64) (*Result, clocks, error) {
	ranks := len(x.anchors)
	s := &solver{Exchanges: x, spans: make([][2]int64, ranks), longGap: longGap}
	for rank, anchor := range x.anchors {
		s.recorded = append(s.recorded, line{offset: int64(anchor)})
		s.lives = append(s.lives, [2]int64{int64(lives[rank].First - anchor), int64(lives[rank].Last - anchor)})
	}
	g, sets := newGraph(ranks, newPartners), topology.NewSets(ranks)
	early, err := s.scan(ctx, s.recorded, func(e edge) {
		g.offer(s.recorded, e, unreached)
		sets.Join(int(e.from), int(e.to))
		s.spans[e.from] = [2]int64{min(s.spans[e.from][0], e.sent), max(s.spans[e.from][1], e.sent)}
		s.spans[e.to] = [2]int64{min(s.spans[e.to][0], e.arrived), max(s.spans[e.to][1], e.arrived)}
	})
	if err != nil {
		return nil, nil, err
	}
	best, err := s.fitOffsets(ctx, g, slices.Clone(s.recorded), early)
	if err == nil && early > 0 {
		best, err = s.tryDrifts(ctx, g, best)
	}
	if err != nil {
		return nil, nil, err
	}
	if best.early > early && !best.hasDrift() { // as when one wrong time would drag whole clocks along
		best = &estimate{s.recorded, best.bounds, early, 0}
	}
	return s.result(best, early, sets), best.clocks, nil
}

// fitOffsets finds the offsets for clocks with their drifts. The graph gains the edges that turn out to matter.
func (s *solver) fitOffsets(ctx context.Context, g *graph, c clocks, early int64) (*estimate, error) {
	for scans := 0; ; scans++ {
		b := g.bounds(c)
		s.oneWay = 0
		s.settle(b, c)
		if early == 0 && scans == 0 && slices.Equal(c, s.recorded) {
			return &estimate{clocks: c, bounds: b}, nil
		}
		before := slices.Clone(g.edges)
		g.allow(newPartners)
		early, err := s.scan(ctx, c, func(e edge) { g.offer(c, e, max(b.latency, 1)) })
		if err != nil || scans == mostScans || slices.Equal(before, g.edges) {
			return &estimate{c, b, early, s.oneWay}, err
		}
	}
}

// tryDrifts returns the estimate with drifts if that is clearly better than the plain one.
func (s *solver) tryDrifts(ctx context.Context, g *graph, plain *estimate) (*estimate, error) {
	c := slices.Clone(plain.clocks)
	var doubts []float64
	for scans, hasChanged := 0, true; scans < mostScans && hasChanged; scans++ {
		var err error
		doubts, hasChanged, err = s.refineDrifts(ctx, plain.bounds, c)
		if err != nil {
			return nil, err
		}
	}
	if !s.keepClear(plain.bounds, c, doubts) {
		return plain, nil
	}
	drifting, err := s.fitOffsets(ctx, g, c, 1)
	if err != nil {
		return nil, err
	}
	// A trend in the offsets may also be one in how late a receiver comes. So the drifts have to make
	// room for the messages, unless the ends of collectives vouch for them.
	gain, noise := drifting.latency-plain.latency, max(plain.latency, -plain.latency)/4
	isBetter := gain > noise || plain.hasCollectives && plain.latency >= 0 && gain >= -noise
	// If clocks also wander, more messages may be early than before, but by far less.
	isFarBetter := plain.latency < 0 && drifting.latency > plain.latency/4
	if isBetter && drifting.early <= plain.early || isFarBetter {
		return drifting, nil
	}
	return plain, nil
}

func (s *solver) result(best *estimate, early int64, sets topology.Sets) *Result {
	r := &Result{EarlyBefore: early, EarlyAfter: best.early, OneWay: best.oneWay, Shifts: make([]Shift, len(s.anchors))}
	members := map[int][]int32{}
	for rank := range s.anchors {
		members[sets.Find(rank)] = append(members[sets.Find(rank)], int32(rank))
	}
	change := func(rank int32) int64 { return best.clocks[rank].offset - s.recorded[rank].offset }
	largest := 0
	for _, set := range members {
		// The middle clock stays, unless a time would then fall below zero.
		raise := -change(median(set, change))
		for _, rank := range set {
			raise = max(raise, -best.at(rank, s.lives[rank][0]))
		}
		for _, rank := range set {
			r.Shifts[rank] = Shift{s.anchors[rank], change(rank) + raise, best.clocks[rank].drift}
		}
		largest = max(largest, len(set))
	}
	r.Apart = len(s.anchors) - largest
	return r
}
