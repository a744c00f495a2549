package vtf3

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// writeCPUGroups numbers the locations. Neighbours on one node form a group with its name.
func (h *header) writeCPUGroups(order []topology.Loc) {
	h.cpus, h.cpuCount = slices.Repeat([]int32{noCPU}, h.defs.Locations.Len()+1), len(order)
	var nodes []model.Ref[model.Node]
	r := h.define(model.DefLocation, codeCPUCounts, "")
	for cpu, loc := range order {
		h.cpus[loc] = int32(cpu)
		if node := h.defs.Processes.At(h.defs.Locations.At(loc).Process).Node; cpu == 0 || node != nodes[len(nodes)-1] {
			nodes, r.list = append(nodes, node), append(r.list, 0)
		}
		r.list[len(r.list)-1]++
	}
	if len(order) == 0 {
		r.list = append(r.list, 0)
	}
	h.put(r)
	h.writeGroupNames(nodes)
}

func (h *header) writeGroupNames(nodes []model.Ref[model.Node]) {
	r := h.define(model.DefNode, codeGroupNames, "")
	used, anyNamed := map[model.Ref[model.Node]]bool{}, false
	for _, ref := range nodes {
		name := h.defs.Nodes.At(ref).Name
		r.names = append(r.names, []byte(h.defs.Text(name)))
		used[ref], anyNamed = true, anyNamed || name != 0
	}
	if anyNamed {
		h.put(r)
	}
	const reason = "of the system tree, VTF3 has only the names of the nodes that hold CPUs"
	for ref, node := range h.defs.Nodes.All() {
		if class := h.defs.Text(node.Class); !used[ref] {
			h.ledger.DropDefinition(node, reason)
		} else if node.Parent != 0 || class != "" && class != nodeClass {
			h.lose(reason)
		}
	}
}

func (h *header) writeCPUNames(order []topology.Loc) {
	names := h.topology.UniqueNames()
	for cpu, loc := range order {
		location, isMain := h.defs.Locations.At(loc), h.topology.Thread(loc) == 0
		name, own := names[loc], h.defs.Text(location.Name)
		if h.isCopy && isMain {
			name = own
		}
		r := h.define(model.DefLocation, codeCPUName, name)
		if r.cpu = int32(cpu); !h.isCopy || name != cpuName(r.cpu) {
			h.put(r)
		}
		switch process := h.defs.Text(h.defs.Processes.At(location.Process).Name); {
		case !isMain || location.Type > model.LocationThread:
			h.lose("VTF3 has no threads or devices, so each becomes a CPU apart from its rank")
		case !strings.Contains(name, own) || !strings.Contains(name, process):
			h.lose("a CPU has one name for both its process and its thread")
		}
	}
}

func (h *header) writeComms() {
	// The decoder makes up the world for messages without a communicator, and a communicator
	// of all CPUs for each token without a definition.
	var numbers tokens
	numbers.claim(uint64(1<<32+noComm), true)
	h.comms = slices.Repeat([]int32{noComm}, h.defs.Comms.Len()+1)
	for ref, comm := range h.defs.Comms.All() {
		name, isMadeUp := h.defs.Text(comm.Name), h.isCopy && comm.State == model.Implied
		if isMadeUp && name == worldName {
			continue
		}
		h.comms[ref] = numbers.claim(comm.ID, h.isCopy)
		if !isMadeUp || name != commName(h.comms[ref]) {
			h.writeComm(comm, h.comms[ref])
		}
	}
}

func (h *header) writeComm(comm *model.Comm, token int32) {
	local := h.defs.Groups.At(comm.Group)
	var members []int32
	for _, loc := range slices.Concat(local.Locations, h.defs.Groups.At(comm.Remote).Locations) {
		if h.cpus[loc] != noCPU {
			members = append(members, h.cpus[loc])
		}
	}
	if len(members) == 0 && !h.isCopy {
		h.ledger.DropDefinition(comm, "a VTF3 communicator needs a list of members")
		return
	}
	h.keptGroups[comm.Group], h.keptGroups[comm.Remote] = true, true
	r := h.define(model.DefComm, codeComm, "")
	r.token, r.count, r.list = token, int32(len(members)), appendTriplets(r.list, members)
	h.put(r)
	name := h.defs.Text(comm.Name)
	nameIsKept := name == "" || name == commName(token) || name == worldName && len(members) == h.cpuCount
	if !nameIsKept || comm.Remote != 0 || comm.Parent != 0 || len(members) != len(local.Locations) {
		h.lose("a VTF3 communicator has only a number and one list of CPUs")
	}
}

// appendTriplets spells members as ascending ranges: first, last and step.
func appendTriplets(list, members []int32) []int32 {
	for len(members) > 0 {
		length, step := 1, int32(1)
		if len(members) > 2 && members[1] > members[0] && members[2]-members[1] == members[1]-members[0] {
			step = members[1] - members[0]
		}
		for length < len(members) && members[length]-members[length-1] == step {
			length++
		}
		list, members = append(list, members[0], members[length-1], step), members[length:]
	}
	return list
}
