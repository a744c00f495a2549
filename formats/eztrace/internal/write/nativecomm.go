package write

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// The handles that the encoder makes up.
const (
	selfHandle  = 0x1000
	worldHandle = 0x1001 // and upwards for the other communicators
)

// nativeComm is a communicator as EZTrace knows it: a list of different world ranks. All
// communicators with the same members share one.
type nativeComm struct {
	handle  uint64
	members []int32
	places  map[int32]int32
	ref     model.Ref[model.Comm] // in nativeComms.defs
}

func (c *nativeComm) place(rank int) (int32, bool) {
	place, ok := c.places[int32(rank)]
	return place, ok
}

type nativeComms struct {
	topology *topology.Topology
	// defs has these communicators in place of the trace's own.
	defs  *model.Definitions
	all   []*nativeComm // in the order of their handles
	world *nativeComm
	byRef []*nativeComm // nil for a communicator that has no such form
}

func newNativeComms(defs *model.Definitions, t *topology.Topology) *nativeComms {
	seen := *defs
	seen.Groups, seen.Comms = model.Table[model.Group]{}, model.Table[model.Comm]{}
	mpi := topology.MPI(&seen)
	c := &nativeComms{topology: t, defs: &seen, byRef: make([]*nativeComm, defs.Comms.Len()+1)}
	byMembers, byGroup := map[string]*nativeComm{}, map[model.Ref[model.Group]]*nativeComm{}
	find := func(locations []location) *nativeComm {
		comm, key := &nativeComm{handle: worldHandle + uint64(len(c.all)), places: map[int32]int32{}}, fields{}
		for place, member := range locations {
			rank := int32(t.Rank(member))
			if _, isTwice := comm.places[rank]; isTwice || rank < 0 {
				return nil
			}
			comm.members = append(comm.members, rank)
			comm.places[rank] = int32(place)
			key = key.PutInt(rank)
		}
		if byMembers[string(key)] == nil {
			comm.ref = mpi.AddCommOf(mpi.AddRanks(0, locations))
			byMembers[string(key)] = comm
			c.all = append(c.all, comm)
		}
		return byMembers[string(key)]
	}
	c.world = find(t.MainsFirst()[:len(t.Processes)])
	for ref, comm := range defs.Comms.All() {
		members := defs.Groups.At(comm.Group).Locations
		if comm.Remote != 0 || len(members) == 0 {
			continue
		}
		if _, known := byGroup[comm.Group]; !known {
			byGroup[comm.Group] = find(members)
		}
		c.byRef[ref] = byGroup[comm.Group]
	}
	return c
}

func (c *nativeComms) byHandle(handle uint64) *nativeComm { return c.all[handle-worldHandle] }

// address is the arguments of a message's event.
type address struct {
	length, peer, tag int32
	comm              uint64
}

// put appends the length, the peer and the tag.
func (a address) put(f fields) fields { return f.PutInt(a.length).PutInt(a.peer).PutInt(a.tag) }

// address gives all but the length. It falls back to the world for a communicator that does not hold both ends.
func (c *nativeComms) address(rank int, m *model.MessageArgs) address {
	peer := c.topology.Rank(m.Peer)
	a := address{peer: int32(peer), tag: nativeTag(m.Tag), comm: worldHandle}
	if comm := c.byRef[m.Comm]; comm != nil && comm != c.world {
		_, isMember := comm.place(rank)
		if place, hasPeer := comm.place(peer); isMember && hasPeer {
			a.peer, a.comm = place, comm.handle
		}
	}
	return a
}

func collectiveFor(op model.CollectiveOp) *wire.Collective {
	if i := slices.IndexFunc(wire.Collectives, func(c wire.Collective) bool { return c.Op == op }); i >= 0 {
		return &wire.Collectives[i]
	}
	return nil
}

// ofCollective returns the communicator of a collective that EZTrace has events for, or nil.
func (c *nativeComms) ofCollective(rank int, args *model.CollectiveArgs) *nativeComm {
	comm := c.byRef[args.Comm]
	if comm == nil || collectiveFor(args.Op) == nil {
		return nil
	}
	if _, isMember := comm.place(rank); !isMember {
		return nil
	}
	return comm
}

// nativeTag keeps a tag from being taken for the wildcard.
func nativeTag(tag uint32) int32 { return int32(tag & math.MaxInt32) }

// seenOn returns the end of a collective as the converter sees it.
func seenOn(comm *nativeComm, e *model.Event) model.Event {
	seen := e.Bare()
	seen.Collective().Comm = comm.ref
	return seen
}
