package read

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// members expands the lists of CPUs in a file, up to a limit for them all.
type members struct {
	*firstPass
	left int64
	// groups lets communicators with equal lists share their members, as duplicates of one do.
	groups map[string]model.Ref[model.Group]
}

func (s *firstPass) defineGroups() error {
	m := members{s, convention.MaxMembers(s.part.Size), map[string]model.Ref[model.Group]{}}
	m.defineComms()
	m.defineCPUGroups()
	if m.left < 0 {
		return convention.TooManyMembers(s.part.Size)
	}
	return nil
}

// defineComms treats the CPUs as the ranks of an MPI run. Messages may have no communicator,
// which becomes the world, or one without a definition, which gets all ranks.
func (m *members) defineComms() {
	if m.defs.Locations.Len() == 0 && len(m.commLists) == 0 {
		return
	}
	var all []locationRef
	for loc := range m.defs.Locations.All() {
		if !m.isThread[loc] {
			all = append(all, loc)
		}
	}
	mpi := topology.MPI(m.defs)
	mpi.AddWorld(0, all)
	define := func(def model.Def, name string, group model.Ref[model.Group]) {
		m.comms.put(int32(def.ID), mpi.AddCommAs(def, name, group))
	}
	everyone := mpi.AddRanks(0, slices.Clone(all))
	lists := m.commLists
	_, needsWorld := m.usedComms.Places[wire.NoComm]
	// A first communicator of all CPUs is the world, unless messages without one need that.
	hasWorld := false
	if !needsWorld && len(lists) > 0 {
		// The members are counted where they are kept.
		trial := *m
		hasWorld = slices.Equal(trial.expand(lists[0]), all) && trial.left >= 0
	}
	if hasWorld {
		m.checkMembers(lists[0], all)
		define(declared(lists[0].token), topology.WorldName, everyone)
		lists = lists[1:]
	} else {
		define(implied(wire.NoComm), topology.WorldName, everyone)
	}
	for _, list := range lists {
		key := convention.ListKey(list.list)
		if m.groups[key] == 0 {
			m.groups[key] = mpi.AddRanks(0, m.expand(list))
		}
		m.checkMembers(list, m.defs.Groups.At(m.groups[key]).Locations)
		define(declared(list.token), convention.CommName(list.token), m.groups[key])
	}
	for _, token := range m.usedComms.Keys {
		if m.comms.find(token) == 0 {
			define(implied(token), convention.CommName(token), everyone)
		}
	}
}

// expand lists the locations of a communicator's triplets.
func (m *members) expand(comm memberList) (locations []locationRef) {
	for triplet := range slices.Chunk(comm.list, 3) {
		first := int64(triplet[0])
		last := int64(triplet[1])
		step := int64(triplet[2])
		count := int64(1)
		if step != 0 {
			count = max((last-first)/step+1, 0)
		}
		m.left -= count
		if m.left < 0 {
			return nil
		}
		for i := range count {
			locations = append(locations, m.location(int32(first+i*step)))
		}
	}
	return locations
}

func (m *members) checkMembers(comm memberList, locations []locationRef) {
	if slices.Contains(locations, 0) {
		fault.Warn(m.findings, fault.Undefined, 1, "a member of "+convention.CommName(comm.token))
	}
	if len(locations) != int(comm.count) {
		fault.Warn(m.findings, fault.WrongCount, 1, "the members of "+convention.CommName(comm.token))
	}
}

// defineCPUGroups flattens the groups of CPUs. A member with its top bit set is another group.
func (m *members) defineCPUGroups() {
	lists := map[int32]memberList{}
	for _, list := range m.cpuGroups {
		lists[list.token] = list
	}
	for _, list := range m.cpuGroups {
		group := model.Group{Def: declared(list.token), Name: m.defs.Intern(list.name), Type: model.GroupLocations}
		seen := map[int32]bool{}
		for queue := slices.Clone(list.list); len(queue) > 0 && m.left >= 0; queue = queue[1:] {
			member := queue[0]
			switch inner, isGroup := lists[member]; {
			case seen[member]:
			case isGroup && member < 0:
				queue = append(queue, inner.list...)
				m.left -= int64(len(inner.list))
			case member > 0 && m.location(member-1) != 0:
				group.Locations = append(group.Locations, m.location(member-1))
			default:
				fault.Warn(m.findings, fault.Undefined, 1, fmt.Sprint("member ", uint32(member), " of group ", uint32(list.token)))
			}
			seen[member] = true
		}
		m.defs.Groups.Add(group)
	}
}
