package convert

import "github.com/tracecvt/tracecvt/model"

// plan divides a run into parts that share no location. A part with several inputs merges
// them, and one with several outputs splits.
type plan struct {
	parts  []part
	routes []route // by location
	size   int64
}

type part struct {
	inputs  []flow
	outputs []int // streams of the sink
	size    int64
}

// route says where a location's events go: to which part, and to which of its outputs.
type route struct{ part, output int32 }

var nowhere = route{-1, -1}

func newPlan(flows []flow, outputs []model.Stream, defs *model.Definitions) *plan {
	// The sets number the flows first and the outputs after them.
	sets := newDisjointSets(len(flows) + len(outputs))
	setOf := make([]int, defs.Locations.Len()+1)
	for i, stream := range outputs {
		for _, loc := range stream.Locations {
			setOf[loc] = 1 + len(flows) + i
		}
	}
	for i, f := range flows {
		for _, loc := range f.locations {
			if setOf[loc] != 0 {
				sets.join(i, setOf[loc]-1)
			}
		}
	}

	p := &plan{routes: make([]route, len(setOf))}
	for loc := range p.routes {
		p.routes[loc] = nowhere
	}
	partOf := make([]int, len(sets))
	for i := range sets {
		if root := sets.find(i); root == i {
			partOf[i], p.parts = len(p.parts), append(p.parts, part{})
		} else {
			partOf[i] = partOf[root]
		}
		part := &p.parts[partOf[i]]
		if i < len(flows) {
			// A source need not know its sizes, so every stream counts for something.
			size := flows[i].size + 1
			part.inputs, part.size, p.size = append(part.inputs, flows[i]), part.size+size, p.size+size
			continue
		}
		for _, loc := range outputs[i-len(flows)].Locations {
			p.routes[loc] = route{int32(partOf[i]), int32(len(part.outputs))}
		}
		part.outputs = append(part.outputs, i-len(flows))
	}
	return p
}

// disjointSets holds each element's parent. The root of a set is its smallest element.
type disjointSets []int

func newDisjointSets(n int) disjointSets {
	s := make(disjointSets, n)
	for i := range s {
		s[i] = i
	}
	return s
}

func (s disjointSets) find(i int) int {
	for ; s[i] != i; i = s[i] {
		s[i] = s[s[i]]
	}
	return i
}

func (s disjointSets) join(a, b int) {
	a, b = s.find(a), s.find(b)
	s[max(a, b)] = min(a, b)
}
