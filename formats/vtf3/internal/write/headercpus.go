package write

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// writeCPUGroups numbers the locations. Neighbours on one node form a group with its name.
func (h *header) writeCPUGroups(order []topology.Loc) {
	h.cpus = slices.Repeat([]int32{wire.NoCPU}, h.defs.Locations.Len()+1)
	h.cpuCount = len(order)
	var nodes []model.Ref[model.Node]
	r := h.define(model.DefLocation, wire.CodeCPUCounts, "")
	for cpu, loc := range order {
		h.cpus[loc] = int32(cpu)
		if node := h.defs.Processes.At(h.defs.Locations.At(loc).Process).Node; cpu == 0 || node != nodes[len(nodes)-1] {
			nodes = append(nodes, node)
			r.List = append(r.List, 0)
		}
		r.List[len(r.List)-1]++
	}
	if len(order) == 0 {
		r.List = append(r.List, 0)
	}
	h.put(r)
	h.writeGroupNames(nodes)
}

func (h *header) writeGroupNames(nodes []model.Ref[model.Node]) {
	r := h.define(model.DefNode, wire.CodeGroupNames, "")
	used := map[model.Ref[model.Node]]bool{}
	anyNamed := false
	for _, ref := range nodes {
		name := h.defs.Nodes.At(ref).Name
		r.Names = append(r.Names, []byte(h.defs.Text(name)))
		used[ref] = true
		anyNamed = anyNamed || name != 0
	}
	if anyNamed {
		h.put(r)
	}
	for ref, node := range h.defs.Nodes.All() {
		if class := h.defs.Text(node.Class); !used[ref] {
			h.ledger.RefuseDefinition(node, noSystemTree)
		} else if node.Parent != 0 || class != "" && class != convention.NodeClass {
			h.lose(noSystemTree)
		}
	}
}

func (h *header) writeCPUNames(order []topology.Loc) {
	names := h.topology.UniqueNames()
	for cpu, loc := range order {
		location := h.defs.Locations.At(loc)
		isMain := h.topology.Thread(loc) == 0
		name := names[loc]
		own := h.defs.Text(location.Name)
		if h.isCopy && isMain {
			name = own
		}
		r := h.define(model.DefLocation, wire.CodeCPUName, name)
		r.CPU = int32(cpu)
		if !h.isCopy || name != convention.CPUName(r.CPU) {
			h.put(r)
		}
		switch process := h.defs.Text(h.defs.Processes.At(location.Process).Name); {
		case !isMain || location.Type > model.LocationThread:
			h.lose(threadAsCPU)
		case !strings.Contains(name, own) || !strings.Contains(name, process):
			h.lose(oneName)
		}
	}
}

func (h *header) writeComms() {
	// The decoder makes up the world for messages without a communicator, and a communicator
	// of all CPUs for each token without a definition.
	numbers := newTokens()
	numbers.Keep(wire.NoComm)
	h.comms = slices.Repeat([]int32{wire.NoComm}, h.defs.Comms.Len()+1)
	for ref, comm := range h.defs.Comms.All() {
		name := h.defs.Text(comm.Name)
		isMadeUp := h.isCopy && comm.State == model.Implied
		if isMadeUp && name == topology.WorldName {
			continue
		}
		h.comms[ref] = numbers.Claim(int32(comm.ID), h.isCopy)
		if !isMadeUp || name != convention.CommName(h.comms[ref]) {
			h.writeComm(comm, h.comms[ref])
		}
	}
}

func (h *header) writeComm(comm *model.Comm, token int32) {
	local := h.defs.Groups.At(comm.Group)
	var members []int32
	for _, loc := range slices.Concat(local.Locations, h.defs.Groups.At(comm.Remote).Locations) {
		if h.cpus[loc] != wire.NoCPU {
			members = append(members, h.cpus[loc])
		}
	}
	if len(members) == 0 && !h.isCopy {
		h.ledger.RefuseDefinition(comm, noMembers)
		return
	}
	h.keptGroups[comm.Group], h.keptGroups[comm.Remote] = true, true
	r := h.define(model.DefComm, wire.CodeComm, "")
	r.Token = token
	r.Count = int32(len(members))
	r.List = appendTriplets(r.List, members)
	h.put(r)
	name := h.defs.Text(comm.Name)
	nameIsKept := name == "" || name == convention.CommName(token) || name == topology.WorldName && len(members) == h.cpuCount
	if !nameIsKept || comm.Remote != 0 || comm.Parent != 0 || len(members) != len(local.Locations) {
		h.lose(commDetails)
	}
}

// appendTriplets spells members as ascending ranges: first, last and step.
func appendTriplets(list, members []int32) []int32 {
	for len(members) > 0 {
		length := 1
		step := int32(1)
		if len(members) > 2 && members[1] > members[0] && members[2]-members[1] == members[1]-members[0] {
			step = members[1] - members[0]
		}
		for length < len(members) && members[length]-members[length-1] == step {
			length++
		}
		list = append(list, members[0], members[length-1], step)
		members = members[length:]
	}
	return list
}
