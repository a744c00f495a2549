package vtf3

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// members expands the lists of CPUs in a file, up to a limit for them all.
type members struct {
	*survey
	left int64
}

func (s *survey) defineGroups() error {
	limit := baseMembers + s.part.Size
	m := members{s, limit}
	m.defineComms()
	if m.defineCPUGroups(); m.left < 0 {
		return fmt.Errorf("communicators and groups have more than the %d members allowed in a file of this size", limit)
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
	for loc, location := range m.defs.Locations.All() {
		if int(location.Process) > len(all) { // the first location of each process
			all = append(all, loc)
		}
	}
	m.defs.Groups.Add(model.Group{Type: model.GroupWorld, Paradigm: model.ParadigmMPI, Locations: all})
	ranks := func(locations []locationRef) model.Ref[model.Group] {
		return m.defs.Groups.Add(model.Group{Type: model.GroupRanks, Paradigm: model.ParadigmMPI, Locations: locations})
	}
	define := func(def model.Def, name string, group model.Ref[model.Group]) {
		m.comms[int32(def.ID)] = m.defs.Comms.Add(model.Comm{Def: def, Name: m.defs.Intern(name), Group: group})
	}
	everyone, lists := ranks(slices.Clone(all)), m.commLists
	_, needsWorld := m.usedComms.places[noComm]
	if !needsWorld && len(lists) > 0 && slices.Equal(m.expand(lists[0]), all) {
		define(declared(lists[0].token), worldName, everyone)
		lists = lists[1:]
	} else {
		define(implied(noComm), worldName, everyone)
	}
	for _, list := range lists {
		define(declared(list.token), commName(list.token), ranks(m.expand(list)))
	}
	for _, token := range m.usedComms.keys {
		if m.comms[token] == 0 {
			define(implied(token), commName(token), everyone)
		}
	}
}

// expand lists the locations of a communicator's triplets.
func (m *members) expand(comm memberList) (locations []locationRef) {
	for triplet := range slices.Chunk(comm.list, 3) {
		first, last, step := int64(triplet[0]), int64(triplet[1]), int64(triplet[2])
		count := int64(1)
		if step != 0 {
			count = max((last-first)/step+1, 0)
		}
		if m.left -= count; m.left < 0 {
			return nil
		}
		for i := range count {
			locations = append(locations, m.location(int32(first+i*step)))
		}
	}
	if slices.Contains(locations, 0) {
		m.findings.Warn(fault.Undefined.Reason, 1, "a member of "+commName(comm.token))
	}
	if len(locations) != int(comm.count) {
		m.findings.Warn(fault.WrongCount.Reason, 1, "the members of "+commName(comm.token))
	}
	return locations
}

// defineCPUGroups flattens the groups of CPUs. A member with its top bit set is another group.
func (m *members) defineCPUGroups() {
	byToken := map[int32]memberList{}
	for _, list := range m.cpuGroups {
		byToken[list.token] = list
	}
	for _, list := range m.cpuGroups {
		group := model.Group{Def: declared(list.token), Name: m.defs.Intern(list.name), Type: model.GroupLocations}
		seen := map[int32]bool{}
		for queue := slices.Clone(list.list); len(queue) > 0 && m.left >= 0; queue = queue[1:] {
			member := queue[0]
			switch inner, isGroup := byToken[member]; {
			case seen[member]:
			case isGroup && member < 0:
				queue, m.left = append(queue, inner.list...), m.left-int64(len(inner.list))
			case member > 0 && m.location(member-1) != 0:
				group.Locations = append(group.Locations, m.location(member-1))
			default:
				m.findings.Warn(fault.Undefined.Reason, 1, fmt.Sprint("member ", uint32(member), " of group ", uint32(list.token)))
			}
			seen[member] = true
		}
		m.defs.Groups.Add(group)
	}
}
