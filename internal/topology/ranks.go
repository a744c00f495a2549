package topology

import (
	"sync"

	"github.com/tracecvt/tracecvt/model"
)

// Ranks translates between ranks in communicators and locations. It may be shared between goroutines.
type Ranks struct {
	topology *Topology
	comms    []commSides
}

type commSides struct{ local, remote *side }

// side is one group of a communicator.
type side struct {
	isSelf   bool
	numbered []Loc // what ranks count in: the members, or their paradigm's world
	members  func() map[Loc]uint32
	rankOf   func() map[Loc]uint32
}

// NewRanks prepares the communicators that the topology's definitions have now.
func NewRanks(t *Topology) *Ranks {
	defs := t.defs
	sides := make([]*side, defs.Groups.Len()+1)
	for i := range sides {
		g := defs.Groups.At(model.Ref[model.Group](i))
		s := &side{isSelf: g.Type == model.GroupSelf, numbered: g.Locations}
		s.members = sync.OnceValue(func() map[Loc]uint32 { return positions(g.Locations) })
		s.rankOf = s.members
		sides[i] = s
	}
	worlds := Worlds(defs)
	for ref, g := range defs.Groups.All() {
		if world := worlds[g.Paradigm]; g.Flags&model.GlobalRanks != 0 && world != 0 {
			sides[ref].numbered = sides[world].numbered
			sides[ref].rankOf = sides[world].members
		}
	}
	r := &Ranks{t, make([]commSides, defs.Comms.Len()+1)}
	for i := range r.comms {
		comm := defs.Comms.At(model.Ref[model.Comm](i))
		r.comms[i].local = sides[comm.Group]
		if comm.Remote != 0 {
			r.comms[i].remote = sides[comm.Remote]
		}
	}
	return r
}

func positions(locations []Loc) map[Loc]uint32 {
	index := make(map[Loc]uint32, len(locations))
	for i := len(locations) - 1; i >= 0; i-- {
		index[locations[i]] = uint32(i)
	}
	delete(index, 0)
	return index
}

// find looks loc up, and failing that the main thread of its process.
func (r *Ranks) find(index map[Loc]uint32, loc Loc) (uint32, bool) {
	if rank, ok := index[loc]; ok {
		return rank, true
	}
	rank, ok := index[r.topology.Main(loc)]
	return rank, ok
}

// peers returns the group in which the ranks count that the location at names.
func (r *Ranks) peers(comm model.Ref[model.Comm], at Loc) *side {
	c := &r.comms[comm]
	if c.remote != nil {
		if _, isLocal := r.find(c.local.members(), at); isLocal || c.local.isSelf {
			return c.remote
		}
	}
	return c.local
}

// Peer returns the location that an event at the given location means by a rank, or 0.
func (r *Ranks) Peer(comm model.Ref[model.Comm], at Loc, rank uint32) Loc {
	switch s := r.peers(comm, at); {
	case s.isSelf && rank == 0:
		return at
	case uint64(rank) < uint64(len(s.numbered)):
		return s.numbered[rank]
	default:
		return 0
	}
}

// Rank is the inverse of Peer. A thread that is not a member itself has the rank of its
// process. The result is model.NoRank if there is none.
func (r *Ranks) Rank(comm model.Ref[model.Comm], at, peer Loc) uint32 {
	s := r.peers(comm, at)
	if s.isSelf && peer != 0 && r.topology.Main(peer) == r.topology.Main(at) {
		return 0
	}
	// Most messages use a communicator that counts like the world, which spares the search.
	if rank := r.topology.Rank(peer); uint(rank) < uint(len(s.numbered)) && s.numbered[rank] == peer {
		return uint32(rank)
	}
	if rank, ok := r.find(s.rankOf(), peer); ok {
		return rank
	}
	return model.NoRank
}

// IsMember reports whether loc, or its process, belongs to either side of the communicator.
func (r *Ranks) IsMember(comm model.Ref[model.Comm], loc Loc) bool {
	c := &r.comms[comm]
	_, ok := r.find(c.local.members(), loc)
	if !ok && c.remote != nil {
		_, ok = r.find(c.remote.members(), loc)
	}
	return ok || c.local.isSelf
}
