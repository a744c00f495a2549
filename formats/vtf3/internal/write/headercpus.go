package write

import (
	"math"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// numberCPUs gives each location a CPU: the ranks first, and then their other threads.
func (h *header) numberCPUs(order []topology.Loc) {
	h.cpus = slices.Repeat([]int32{wire.NoCPU}, h.defs.Locations.Len()+1)
	for cpu, loc := range order {
		h.cpus[loc] = int32(cpu)
	}
	h.cpuCount = len(order)
	ranks := len(h.topology.Processes)
	h.keepsThreads = h.isCopy && ranks <= convention.CPUMask && h.numberAsThreads(order[ranks:])
	if h.keepsThreads {
		h.cpuCount = ranks
	}
	fault.Warn(h.ledger, highCPUs, int64(max(h.cpuCount-1-convention.CPUMask, 0)), "")
}

// numberAsThreads keeps the numbers of the source's threads, and reports whether each has one of its own.
func (h *header) numberAsThreads(threads []topology.Loc) bool {
	cpus := slices.Clone(h.cpus)
	taken := map[int32]bool{}
	for _, loc := range threads {
		id := h.defs.Locations.At(loc).ID
		cpu := int32(id)&^convention.CPUMask | h.cpus[h.topology.Main(loc)]
		if id <= convention.CPUMask || id > math.MaxInt32 || taken[cpu] {
			return false
		}
		cpus[loc], taken[cpu] = cpu, true
	}
	h.cpus = cpus
	return true
}

// writeCPUGroups counts the CPUs. Neighbours on one node form a group with its name.
func (h *header) writeCPUGroups(order []topology.Loc) {
	var nodes []model.Ref[model.Node]
	r := h.define(model.DefLocation, wire.CodeCPUCounts, "")
	for cpu, loc := range order[:h.cpuCount] {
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
	if h.isExtended {
		return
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
	// The names of an extended source are those of threads, and need not tell the CPUs apart.
	hasCPUNames := h.isCopy && !wasExtended(h.defs)
	for _, loc := range order {
		location := h.defs.Locations.At(loc)
		isMain := h.topology.Thread(loc) == 0
		name := names[loc]
		own := h.defs.Text(location.Name)
		if hasCPUNames && (isMain || h.keepsThreads) {
			name = own
		}
		r := h.define(model.DefLocation, wire.CodeCPUName, name)
		r.CPU = h.cpus[loc]
		if !hasCPUNames || !h.goesWithoutName(loc, name) {
			h.put(r)
		}
		switch process := h.defs.Text(h.defs.Processes.At(location.Process).Name); {
		case h.isExtended, !isMain && h.keepsThreads && hasCPUNames:
		case !isMain && !h.keepsThreads || location.Type > model.LocationThread:
			h.lose(threadAsCPU)
			h.losesThreads = true
		case !strings.Contains(name, own) || !strings.Contains(name, process):
			h.lose(oneName)
		}
	}
}

// goesWithoutName reports whether the decoder finds a location, and gives it this name, without a CPUSYM.
func (h *header) goesWithoutName(loc topology.Loc, name string) bool {
	cpu := h.cpus[loc]
	if int(cpu) < h.cpuCount {
		return name == convention.CPUName(cpu)
	}
	mayLoseEvents := h.defs.Header.IsCut || h.defs.Metrics.Len() > 0 && !h.isExtended
	isKnownByEvents := h.defs.Locations.At(loc).State == model.Implied && !mayLoseEvents
	return isKnownByEvents && name == convention.ThreadName(cpu)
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
	if key := convention.ListKey(r.List); !h.memberLists[key] {
		h.memberLists[key] = true
		h.members += int64(len(members))
	}
	ranks := h.cpuCount
	if h.isExtended {
		ranks = len(h.topology.Processes)
	}
	name := h.defs.Text(comm.Name)
	nameIsKept := name == "" || name == convention.CommName(token) || name == topology.WorldName && len(members) == ranks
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
