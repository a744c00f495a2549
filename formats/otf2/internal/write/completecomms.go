package write

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// In OTF2 a communicator has a group of ranks, and those count in the one world of the group's
// paradigm, which lists locations.

const everyoneName = "All locations"

func (c *completer) completeGroups() {
	var selves [256]model.Ref[model.Group]
	for ref, group := range c.defs.Groups.All() {
		if !c.mends(group) {
			continue
		}
		group.Flags &^= model.GlobalRanks
		if slices.Contains(group.Locations, 0) {
			group.Locations = slices.DeleteFunc(group.Locations, func(l topology.Loc) bool { return l == 0 })
			c.ledger.Add(model.FieldLost, model.DefGroup, unknownMembers)
		}
		switch {
		case group.Type == model.GroupWorld && c.worlds[group.Paradigm] != ref:
			group.Type = model.GroupLocations
		case group.Type == model.GroupSelf && selves[group.Paradigm] != 0:
			group.Type = model.GroupLocations
			c.redirect(ref, selves[group.Paradigm])
		case group.Type == model.GroupSelf:
			selves[group.Paradigm] = ref
		}
	}
	c.giveCommsRanks()
	c.addWorlds()
	c.fitGroupsToWorlds()
}

func (c *completer) redirect(from, to model.Ref[model.Group]) {
	for _, comm := range c.defs.Comms.All() {
		if comm.Group == from {
			comm.Group = to
		}
	}
}

// giveCommsRanks replaces the groups of communicators that are mere lists of locations.
func (c *completer) giveCommsRanks() {
	twins := map[model.Ref[model.Group]]model.Ref[model.Group]{}
	ranksOf := func(ref model.Ref[model.Group]) model.Ref[model.Group] {
		group := c.defs.Groups.At(ref)
		if group.Type == model.GroupRanks || group.Type == model.GroupSelf {
			return ref
		}
		if twins[ref] == 0 {
			twin := model.Group{Name: group.Name, Type: model.GroupRanks, Paradigm: group.Paradigm, Locations: group.Locations}
			if len(twin.Locations) == 0 {
				twin.Locations = c.everyone
			}
			if twin.Paradigm == model.ParadigmUnknown && group.Type != model.GroupWorld {
				twin.Paradigm = model.ParadigmMPI
			}
			twins[ref] = c.defs.Groups.Add(twin)
		}
		return twins[ref]
	}
	for _, comm := range c.defs.Comms.All() {
		if c.mends(comm) {
			comm.Group = ranksOf(comm.Group)
			if comm.Remote != 0 {
				comm.Remote = ranksOf(comm.Remote)
			}
		}
	}
}

// addWorlds gives a paradigm that has groups but no world all main threads and all members.
func (c *completer) addWorlds() {
	var isMember [256][]bool
	for _, group := range c.defs.Groups.All() {
		if !c.mends(group) || !countsInWorld(group) || c.worlds[group.Paradigm] != 0 {
			continue
		}
		if isMember[group.Paradigm] == nil {
			isMember[group.Paradigm] = make([]bool, c.defs.Locations.Len()+1)
		}
		for _, location := range group.Locations {
			isMember[group.Paradigm][location] = true
		}
	}
	for paradigm, members := range isMember {
		if members != nil {
			c.addWorld(model.Paradigm(paradigm), slices.DeleteFunc(slices.Clone(c.everyone), func(l topology.Loc) bool {
				return !members[l] && c.topology.Thread(l) != 0
			}))
		}
	}
}

func countsInWorld(g *model.Group) bool {
	return g.Type == model.GroupRanks || g.Type == model.GroupSelf
}

func (c *completer) addWorld(paradigm model.Paradigm, locations []topology.Loc) {
	c.worlds[paradigm] = topology.Builder{Defs: c.defs, Paradigm: paradigm}.AddWorld(c.defs.Intern(paradigm.String()+" locations"), locations)
}

// fitGroupsToWorlds moves a group with a member that its world lacks. Adding the member to the
// world would make a rank of a thread.
func (c *completer) fitGroupsToWorlds() {
	ranks := newWorldRanks(c.defs)
	for _, group := range c.defs.Groups.All() {
		if group.Type != model.GroupRanks || len(group.Unresolved) > 0 && c.isCopy {
			continue
		}
		if slices.ContainsFunc(group.Locations, func(l topology.Loc) bool { return l != 0 && ranks.of(group.Paradigm, l) < 0 }) {
			group.Paradigm = c.paradigmOfEveryone()
			group.Flags &^= model.GlobalRanks
			c.ledger.Add(model.FieldLost, model.DefGroup, groupMoved)
		}
	}
}

// paradigmOfEveryone returns a paradigm whose world is all locations, and adds it if need be.
func (c *completer) paradigmOfEveryone() model.Paradigm {
	const none model.Paradigm = 22
	candidates := []model.Paradigm{model.ParadigmMPI, none}
	for p := range 256 {
		candidates = append(candidates, model.Paradigm(p))
	}
	for _, paradigm := range candidates {
		if c.worlds[paradigm] == 0 {
			c.addWorld(paradigm, c.everyone)
		}
		if slices.Equal(c.defs.Groups.At(c.worlds[paradigm]).Locations, c.everyone) {
			return paradigm
		}
	}
	return none
}

// completeComms adds MPI's world communicator, and one for the windows that have none.
func (c *completer) completeComms() {
	world := c.defs.Groups.At(c.worlds[model.ParadigmMPI]).Locations
	if len(world) > 0 {
		c.worldComm = topology.MPI(c.defs).FindComm(world)
		if c.worldComm == 0 && !c.isCopy && !topology.HasWorldsApart(c.defs) {
			c.worldComm = topology.MPI(c.defs).AddComm(topology.WorldName, world)
		}
	}
	if slices.Equal(world, c.everyone) {
		c.everyoneComm = c.worldComm
	}
	for _, window := range c.defs.Windows.All() {
		if c.mends(window) && window.Comm == 0 {
			window.Comm = c.commOfEveryone()
		}
	}
}

// commOfEveryone returns the communicator of all locations, and adds it if need be.
func (c *completer) commOfEveryone() model.Ref[model.Comm] {
	if c.everyoneComm == 0 {
		name, paradigm := everyoneName, c.paradigmOfEveryone()
		if paradigm == model.ParadigmMPI {
			name = topology.WorldName
		}
		c.everyoneComm = topology.Builder{Defs: c.defs, Paradigm: paradigm}.AddComm(name, c.everyone)
	}
	return c.everyoneComm
}

// worldRanks finds the rank of a location in the world of a paradigm.
type worldRanks struct {
	defs   *model.Definitions
	worlds *[256]model.Ref[model.Group]
	ranks  [256]map[topology.Loc]int
}

func newWorldRanks(defs *model.Definitions) *worldRanks {
	return &worldRanks{defs: defs, worlds: topology.Worlds(defs)}
}

// of returns -1 for a location that the world lacks.
func (w *worldRanks) of(paradigm model.Paradigm, location topology.Loc) int {
	if w.ranks[paradigm] == nil {
		w.ranks[paradigm] = map[topology.Loc]int{}
		for rank, member := range slices.Backward(w.defs.Groups.At(w.worlds[paradigm]).Locations) {
			w.ranks[paradigm][member] = rank + 1
		}
	}
	return w.ranks[paradigm][location] - 1
}
