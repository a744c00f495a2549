package skew

import (
	"math"
	"slices"
)

// line is what becomes of a clock: a time t after its anchor is at offset + t + drift × t.
type line struct {
	offset int64
	drift  float64
}

func (l line) at(time int64) int64 { return l.offset + time + int64(l.drift*float64(time)) }

// clocks is indexed by rank.
type clocks []line

func (c clocks) at(rank int32, time int64) int64 { return c[rank].at(time) }

// slack is how long an edge takes.
func (c clocks) slack(e *edge) int64 { return c.at(e.to, e.arrived) - c.at(e.from, e.sent) }

// graph keeps the tightest edge for some pairs of processes.
type graph struct {
	edges   []edge
	index   map[[2]int32]int32
	in, out []int8 // by rank: how many more partners it may get in this scan
}

func newGraph(ranks int, partners int8) *graph {
	g := &graph{index: map[[2]int32]int32{}, in: make([]int8, ranks), out: make([]int8, ranks)}
	g.allow(partners)
	return g
}

func (g *graph) allow(partners int8) {
	for rank := range g.in {
		g.in[rank], g.out[rank] = partners, partners
	}
}

// offer keeps an edge if it is tighter than that of its pair. A new pair has to be tighter than
// limit, and is taken if there is room, or if it answers one that is known.
func (g *graph) offer(c clocks, e edge, limit int64) {
	i, isKnown := g.index[[2]int32{e.from, e.to}]
	if isKnown {
		if known := &g.edges[i]; c.slack(&e) < c.slack(known) {
			*known = e
		}
		return
	}
	_, answers := g.index[[2]int32{e.to, e.from}]
	if !answers && (g.out[e.from] == 0 && g.in[e.to] == 0 || c.slack(&e) >= limit) {
		return
	}
	g.out[e.from], g.in[e.to] = max(g.out[e.from]-1, 0), max(g.in[e.to]-1, 0)
	g.index[[2]int32{e.from, e.to}] = int32(len(g.edges))
	g.edges = append(g.edges, e)
}

// arc is an edge as seen from one of its ends.
type arc struct {
	peer         int32
	slack, usual int64
}

// arcs is indexed by rank.
type arcs [][]arc

// arcs returns the edges for which keep holds, by their senders and by their receivers. The slack
// is that with the drifts of the clocks, but without their offsets.
func (g *graph) arcs(c clocks, keep func(*edge) bool) (out, in arcs) {
	out, in = make(arcs, len(c)), make(arcs, len(c))
	for i := range g.edges {
		if e := &g.edges[i]; keep(e) {
			slack := c.slack(e) - c[e.to].offset + c[e.from].offset
			out[e.from] = append(out[e.from], arc{e.to, slack, e.usual})
			in[e.to] = append(in[e.to], arc{e.from, slack, e.usual})
		}
	}
	return out, in
}

// groups returns the sets of processes that are bound to each other both ways, each after those
// that send to it and with its lowest rank first. This is Kosaraju's algorithm.
func groups(out, in arcs) (all [][]int32) {
	isSeen := make([]bool, len(out))
	var search func(a arcs, rank int32, found []int32) []int32
	search = func(a arcs, rank int32, found []int32) []int32 {
		if isSeen[rank] {
			return found
		}
		isSeen[rank] = true
		for _, next := range a[rank] {
			found = search(a, next.peer, found)
		}
		return append(found, rank)
	}
	var finished []int32
	for rank := range out {
		finished = search(out, int32(rank), finished)
	}
	clear(isSeen)
	for _, rank := range slices.Backward(finished) {
		if group := search(in, rank, nil); group != nil {
			slices.Sort(group)
			all = append(all, group)
		}
	}
	return all
}

const unreached = math.MaxInt64

// relax lowers each value until it exceeds none of its senders' by more than the slack less the
// margin. If a cycle is too tight for that, it returns the cycle's mean slack, and otherwise the
// margin. This is the algorithm of Bellman and Ford.
func (a arcs) relax(values []int64, margin int64) int64 {
	var queue []int32
	isQueued, parents := make([]bool, len(a)), slices.Repeat([]arc{{peer: -1}}, len(a))
	for rank, value := range values {
		if value != unreached {
			queue, isQueued[rank] = append(queue, int32(rank)), true
		}
	}
	for steps := 1; len(queue) > 0; steps++ {
		rank := queue[0]
		queue, isQueued[rank] = queue[1:], false
		for _, next := range a[rank] {
			value := values[rank] + next.slack - margin
			if value >= values[next.peer] {
				continue
			}
			values[next.peer], parents[next.peer] = value, arc{peer: rank, slack: next.slack}
			if !isQueued[next.peer] {
				queue, isQueued[next.peer] = append(queue, next.peer), true
			}
		}
		if steps%len(a) != 0 {
			continue
		}
		if mean := tightestCycle(parents); mean < margin {
			return mean
		}
	}
	return margin
}

// tightestCycle returns the least mean slack, rounded down, of the cycles in which each has one parent.
func tightestCycle(parents []arc) int64 {
	least, walks := int64(unreached), make([]int, len(parents))
	for start := range parents {
		rank := int32(start)
		for ; rank >= 0 && walks[rank] == 0; rank = parents[rank].peer {
			walks[rank] = start + 1
		}
		var sum, length int64
		for ; rank >= 0 && walks[rank] == start+1; rank = parents[rank].peer {
			sum, length, walks[rank] = sum+parents[rank].slack, length+1, -1
		}
		if length > 0 {
			least = min(least, (sum-(sum%length+length)%length)/length)
		}
	}
	return least
}

// latency returns the most that all edges can take at least, with the best offsets. It is
// negative if no offsets put them in order. Every edge must be part of a cycle.
// It is no more than the briefest collective, if there are any.
func (a arcs) latency() (latency int64, hasCollectives bool) {
	loosest, briefest := int64(math.MinInt64), int64(unreached)
	for _, list := range a {
		for _, next := range list {
			loosest = max(loosest, next.slack)
			if next.usual >= 0 {
				briefest = min(briefest, next.usual)
			}
		}
	}
	if loosest == math.MinInt64 {
		return 0, false
	}
	for latency = min(loosest, briefest); ; {
		lower := a.relax(make([]int64, len(a)), latency)
		if lower == latency {
			return latency, briefest != unreached
		}
		latency = lower
	}
}
