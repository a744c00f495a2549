package topology_test

import (
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func TestTheWorldGivesTheOrderOfRanks(t *testing.T) {
	defs := testkit.NewTrace(2).Defs
	defs.Groups.At(1).Locations = []topology.Loc{2, 1}
	device := defs.Processes.Add(model.Process{Type: model.ProcessAccelerator, Creator: 2})
	stream := defs.Locations.Add(model.Location{Name: defs.Intern("stream"), Type: model.LocationAccelerator, Process: device})
	top := topology.New(defs)
	if all, mains := top.Locations(), top.MainsFirst(); !slices.Equal(all, []topology.Loc{2, stream, 1}) || !slices.Equal(mains, []topology.Loc{2, 1, stream}) {
		t.Errorf("got %v and %v", all, mains)
	}
	if names := top.UniqueNames(); !slices.Equal(names, []string{"", "rank 0", "rank 1", "rank 1: stream"}) {
		t.Errorf("got %q", names)
	}
}

func TestRanksResolveInEveryKindOfCommunicator(t *testing.T) {
	defs := testkit.NewTrace(3).Defs
	thread := defs.Locations.Add(model.Location{Process: 3})
	group := func(kind model.GroupType, flags uint32, members ...topology.Loc) model.Ref[model.Group] {
		return defs.Groups.Add(model.Group{Type: kind, Paradigm: model.ParadigmMPI, Flags: flags, Locations: members})
	}
	reversed := defs.Comms.Add(model.Comm{Group: group(model.GroupRanks, 0, 3, 1)})
	global := defs.Comms.Add(model.Comm{Group: group(model.GroupRanks, model.GlobalRanks, 3, 1)})
	self := defs.Comms.Add(model.Comm{Group: group(model.GroupSelf, 0)})
	inter := defs.Comms.Add(model.Comm{Group: group(model.GroupRanks, 0, 3), Remote: group(model.GroupRanks, 0, 1, 2)})
	ranks := topology.NewRanks(topology.New(defs))
	for _, c := range []struct {
		comm     model.Ref[model.Comm]
		at, peer topology.Loc
		rank     uint32
	}{{reversed, 1, 3, 0}, {global, 1, 3, 2}, {self, 2, 2, 0}, {inter, thread, 2, 1}, {inter, 2, 3, 0}, {reversed, 1, 0, model.NoRank}} {
		if peer, rank := ranks.Peer(c.comm, c.at, c.rank), ranks.Rank(c.comm, c.at, c.peer); peer != c.peer || rank != c.rank {
			t.Errorf("%+v: got location %d and rank %d", c, peer, rank)
		}
	}
}
