package diff

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
)

// pair is one location in both traces. It has 0 for a trace that lacks it, and two of them for
// the records about the whole trace.
type pair struct{ a, b topology.Loc }

// pairLocations finds each location of a in b: by rank and thread, unless one of the formats has
// lost the threads' processes; then by name, and failing that by place in the list.
func pairLocations(a, b *reduced) []pair {
	ta, tb := a.topology, b.topology
	p := pairing{takenA: map[topology.Loc]bool{}, takenB: map[topology.Loc]bool{}, pairs: []pair{{}}}
	sameThreads := func(x, y topology.Process) bool { return len(x.Locations) == len(y.Locations) }
	if isFlat(ta) != isFlat(tb) || !slices.EqualFunc(ta.Processes, tb.Processes, sameThreads) {
		p.byName(ta, tb)
	}
	if isFlat(ta) == isFlat(tb) {
		for rank := range min(len(ta.Processes), len(tb.Processes)) {
			p.inOrder(ta.Processes[rank].Locations, tb.Processes[rank].Locations)
		}
	}
	p.inOrder(ta.MainsFirst(), tb.MainsFirst())
	for _, loc := range untaken(ta.Locations(), p.takenA) {
		p.pairs = append(p.pairs, pair{a: loc})
	}
	for _, loc := range untaken(tb.Locations(), p.takenB) {
		p.pairs = append(p.pairs, pair{b: loc})
	}
	return p.pairs
}

func isFlat(t *topology.Topology) bool {
	return !slices.ContainsFunc(t.Processes, func(p topology.Process) bool { return len(p.Locations) > 1 })
}

type pairing struct {
	pairs          []pair
	takenA, takenB map[topology.Loc]bool
}

func (p *pairing) add(a, b topology.Loc) {
	p.pairs = append(p.pairs, pair{a, b})
	p.takenA[a], p.takenB[b] = true, true
}

func (p *pairing) byName(a, b *topology.Topology) {
	namesA, namesB := a.UniqueNames(), b.UniqueNames()
	inB := map[string]topology.Loc{}
	for _, loc := range b.Locations() {
		inB[namesB[loc]] = loc
	}
	for _, loc := range a.Locations() {
		if other := inB[namesA[loc]]; other != 0 {
			p.add(loc, other)
		}
	}
}

func (p *pairing) inOrder(a, b []topology.Loc) {
	a, b = untaken(a, p.takenA), untaken(b, p.takenB)
	for i := range min(len(a), len(b)) {
		p.add(a[i], b[i])
	}
}

func untaken(all []topology.Loc, taken map[topology.Loc]bool) []topology.Loc {
	return slices.DeleteFunc(slices.Clone(all), func(loc topology.Loc) bool { return taken[loc] })
}

// numberProcesses gives the locations of both traces the numbers of their processes, indexed by
// reference and alike on both sides. The trace that knows more about threads decides.
func numberProcesses(pairs []pair, a, b *reduced) (inA, inB []int) {
	inA, inB = make([]int, a.defs.Locations.Len()+1), make([]int, b.defs.Locations.Len()+1)
	followA := len(a.topology.Processes) <= len(b.topology.Processes)
	for _, p := range pairs[1:] {
		number := 1 + a.topology.Rank(p.a)
		if p.a == 0 || p.b != 0 && !followA {
			number = -1 - b.topology.Rank(p.b)
		}
		inA[p.a], inB[p.b] = number, number
	}
	inA[0], inB[0] = 0, 0
	return inA, inB
}
