package flow

import (
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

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
	sets := topology.NewSets(len(flows) + len(outputs))
	setOf := make([]int, defs.Locations.Len()+1)
	for i, stream := range outputs {
		for _, loc := range stream.Locations {
			setOf[loc] = 1 + len(flows) + i
		}
	}
	for i, f := range flows {
		for _, loc := range f.locations {
			if setOf[loc] != 0 {
				sets.Join(i, setOf[loc]-1)
			}
		}
	}

	p := &plan{routes: make([]route, len(setOf))}
	for loc := range p.routes {
		p.routes[loc] = nowhere
	}
	partOf := make([]int, len(sets))
	for i := range sets {
		if root := sets.Find(i); root == i {
			partOf[i] = len(p.parts)
			p.parts = append(p.parts, part{})
		} else {
			partOf[i] = partOf[root]
		}
		part := &p.parts[partOf[i]]
		if i < len(flows) {
			// A source need not know its sizes, so every stream counts for something.
			size := flows[i].size + 1
			part.inputs = append(part.inputs, flows[i])
			part.size += size
			p.size += size
			continue
		}
		for _, loc := range outputs[i-len(flows)].Locations {
			p.routes[loc] = route{int32(partOf[i]), int32(len(part.outputs))}
		}
		part.outputs = append(part.outputs, i-len(flows))
	}
	return p
}
