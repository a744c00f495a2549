package pairs

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Member returns who takes part in a collective operation that the location records: its
// process, named by the main thread, or in a team of threads the location itself.
func Member(defs *model.Definitions, t *topology.Topology, comm model.Ref[model.Comm], at topology.Loc) topology.Loc {
	if p := defs.Groups.At(defs.Comms.At(comm).Group).Paradigm; p == model.ParadigmOpenMP || p == model.ParadigmPthread {
		return at
	}
	return t.Main(at)
}

// collectives matches the records of a collective operation across its members. They belong
// together if they are each member's nth of that operation on that communicator.
type collectives struct {
	defs      *model.Definitions
	hasEvents []bool                                         // by location
	members   map[model.Ref[model.Comm]]map[topology.Loc]int // numbered from 0
	series    map[seriesKey]*series
	spare     [][]*operation
}

type seriesKey struct {
	comm model.Ref[model.Comm]
	kind model.Kind
	op   model.CollectiveOp
}

type series struct {
	members  map[topology.Loc]int
	ended    []int          // by member: how many it has recorded
	complete int            // how many all members have recorded
	pending  [][]*operation // the later ones
}

// JoinCollectives makes a collective operation stay on all of its members or on none. Members
// that are in none of the streams have no say.
func (t *Ties) JoinCollectives(defs *model.Definitions, streams []model.Stream) {
	t.collectives = &collectives{
		defs: defs, hasEvents: make([]bool, defs.Locations.Len()+1),
		members: map[model.Ref[model.Comm]]map[topology.Loc]int{}, series: map[seriesKey]*series{},
	}
	for _, stream := range streams {
		for _, loc := range stream.Locations {
			t.collectives.hasEvents[loc] = loc != 0
		}
	}
}

func (c *collectives) seriesOf(t *topology.Topology, k seriesKey) *series {
	if s := c.series[k]; s != nil {
		return s
	}
	members := c.members[k.comm]
	if members == nil {
		members = map[topology.Loc]int{}
		comm := c.defs.Comms.At(k.comm)
		for _, loc := range slices.Concat(c.defs.Groups.At(comm.Group).Locations, c.defs.Groups.At(comm.Remote).Locations) {
			member := Member(c.defs, t, k.comm, loc)
			if _, known := members[member]; !known && c.hasEvents[loc] {
				members[member] = len(members)
			}
		}
		c.members[k.comm] = members
	}
	c.series[k] = &series{members: members, ended: make([]int, len(members))}
	return c.series[k]
}

// arrive takes over the caller's hold on op, one member's part, which e has just ended.
func (c *collectives) arrive(t *Ties, e *model.Event, op *operation) {
	if c == nil {
		t.release(op)
		return
	}
	k := seriesKey{e.Collective().Comm, e.Kind, e.Collective().Op}
	if e.Kind == model.RmaCollectiveEnd {
		k.comm, k.op = c.defs.Windows.At(e.Rma().Window).Comm, e.Rma().Op
	}
	s := c.seriesOf(t.topology, k)
	member, isMember := s.members[Member(c.defs, t.topology, k.comm, e.Location)]
	if !isMember {
		t.release(op)
		return
	}
	i := s.ended[member] - s.complete
	if s.ended[member]++; i == len(s.pending) {
		s.pending = append(s.pending, c.emptyList())
	}
	if s.pending[i] = append(s.pending[i], op); len(s.pending[i]) == len(s.members) {
		parts := s.pending[0]
		t.settleTogether(parts, false)
		c.spare, s.complete = append(c.spare, parts[:0]), s.complete+1
		if len(s.pending) == 1 {
			s.pending = s.pending[:0]
		} else {
			s.pending = s.pending[1:]
		}
	}
}

func (c *collectives) emptyList() (list []*operation) {
	if n := len(c.spare); n > 0 {
		list, c.spare = c.spare[n-1], c.spare[:n-1]
	}
	return list
}

func (t *Ties) settleTogether(parts []*operation, lost bool) {
	lost = lost || slices.ContainsFunc(parts, func(op *operation) bool { return op.lost })
	for _, op := range parts {
		op.lost = lost
		t.release(op)
	}
}

func (c *collectives) finish(t *Ties, isCut func(topology.Loc) bool) {
	if c == nil {
		return
	}
	for _, s := range c.series {
		whole := s.complete + len(s.pending) // how many no member may yet record beyond the cut
		for loc, member := range s.members {
			if isCut(loc) {
				whole = min(whole, s.ended[member])
			}
		}
		for i, parts := range s.pending {
			t.settleTogether(parts, s.complete+i >= whole)
		}
	}
}
