package read

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// locationOf returns the location that a process line or the master file means, which may
// stand for a group.
func (b *builder) locationOf(process uint32) loc {
	if index := b.tokens[wire.Processes].Find(uint64(process)); index != 0 {
		return loc(index)
	}
	group := groupRef(b.tokens[wire.Groups].Find(uint64(process)))
	if group == 0 {
		return loc(b.undefined(token{wire.Processes, process}))
	}
	ref := b.defs.Locations.Add(model.Location{Def: model.Def{ID: uint64(process)}, Name: b.defs.Groups.At(group).Name, Type: model.LocationMetric})
	b.tokens[wire.Processes].Put(uint64(process), uint32(ref))
	b.groupOf[ref] = group
	b.addDetail(schema.DetailGroup, ref.Value(), group.Value())
	return ref
}

// readAttributes marks communicators and device streams.
func (b *builder) readAttributes() {
	sets := map[model.Value]uint64{}
	for ref, native := range b.defs.Natives.All() {
		if native.Code == uint32(wire.DefAttributeList) && native.State == model.Declared {
			for _, attribute := range native.Values[1:] {
				sets[ref.Value()] |= 1 << attribute.Bits
			}
		}
	}
	for _, native := range b.defs.Natives.All() {
		if native.Code == uint32(wire.DefAttributes) && native.Values[0].Bits != 0 {
			b.attributes[native.Values[0]] |= sets[native.Values[1]]
		}
	}
	for owner, set := range b.attributes {
		if owner.Target == model.DefGroup && set&(1<<schema.AttributeCommunicator) != 0 {
			b.isComm[groupRef(owner.Bits)] = true
		}
		if set&(1<<schema.AttributeCudaThread) != 0 {
			for _, member := range schema.Flatten(&b.defs, []model.Value{owner}) {
				b.defs.Locations.At(member).Type = model.LocationAccelerator
			}
		}
	}
	for _, location := range b.defs.Locations.All() {
		if location.Type == model.LocationThread && strings.HasPrefix(b.defs.Text(location.Name), "CUDA[") {
			location.Type = model.LocationAccelerator
		}
	}
}

// addProcesses makes a process of each location without a parent, and puts its descendants in it.
// It returns those locations, ordered by token as VampirTrace orders ranks.
func (b *builder) addProcesses() []loc {
	roots, rootOf := b.findRoots()
	slices.SortFunc(roots, func(x, y loc) int {
		return cmp.Or(cmp.Compare(b.defs.Locations.At(x).ID, b.defs.Locations.At(y).ID), cmp.Compare(x, y))
	})
	for _, root := range roots {
		location := b.defs.Locations.At(root)
		location.Process = b.defs.Processes.Add(model.Process{Name: location.Name, Type: model.ProcessHost})
	}
	for ref, location := range b.defs.Locations.All() {
		location.Process = b.defs.Locations.At(rootOf[ref]).Process
	}
	return roots
}

func (b *builder) findRoots() (roots, rootOf []loc) {
	parentOf := func(child loc) loc {
		if members := b.defs.Groups.At(b.groupOf[child]).Locations; len(members) > 0 {
			return members[0]
		}
		return b.parents[child]
	}
	const visiting = ^loc(0)
	rootOf = make([]loc, b.defs.Locations.Len()+1)
	for ref := range b.defs.Locations.All() {
		var path []loc
		for at := ref; rootOf[at] == 0; at = parentOf(at) {
			path = append(path, at)
			rootOf[at] = visiting
			if parent := parentOf(at); parent == 0 || rootOf[parent] == visiting { // a cycle is cut here
				roots = append(roots, at)
				rootOf[at] = at
				path = path[:len(path)-1]
				break
			}
		}
		for _, child := range slices.Backward(path) {
			rootOf[child] = rootOf[parentOf(child)]
		}
	}
	return roots, rootOf
}

// addCommunicators defines the world, and a communicator for each group that is one.
func (b *builder) addCommunicators(roots []loc, communicates bool) {
	var world groupRef
	for ref, group := range b.defs.Groups.All() {
		if name := b.defs.Text(group.Name); group.Type == model.GroupLocations && (name == topology.WorldName || strings.HasPrefix(name, "MPI Communicator ")) {
			b.isComm[ref] = true
			if world == 0 && name == topology.WorldName {
				world = ref
			}
		}
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(b.isComm)), func(ref groupRef) bool { return ref == world })
	paradigms := b.typeCommunicators(roots)
	ranks := b.worldRanks(roots, world, others)
	mpi := topology.MPI(&b.defs)
	if communicates || paradigms[model.ParadigmMPI] {
		mpi.AddWorld(b.defs.Intern(topology.WorldName), ranks)
		if world == 0 {
			world = mpi.AddRanks(b.defs.Intern(topology.WorldName), ranks)
		}
	}
	for _, paradigm := range []model.Paradigm{model.ParadigmUnknown, model.ParadigmCUDA} {
		if paradigms[paradigm] {
			topology.Builder{Defs: &b.defs, Paradigm: paradigm}.AddWorld(b.defs.Intern("All locations"), topology.New(&b.defs).Locations())
		}
	}
	b.commOf = make([]commRef, b.defs.Groups.Len()+1)
	for _, group := range slices.Insert(others, 0, world) {
		if group != 0 {
			b.commOf[group] = mpi.AddCommOf(group)
		}
	}
}

// typeCommunicators gives the groups of communicators their paradigm, and returns those in use.
// Only whole processes are MPI ranks.
func (b *builder) typeCommunicators(roots []loc) map[model.Paradigm]bool {
	isRoot := make([]bool, b.defs.Locations.Len()+1)
	for _, root := range roots {
		isRoot[root] = true
	}
	paradigms := map[model.Paradigm]bool{}
	for _, ref := range slices.Sorted(maps.Keys(b.isComm)) {
		group := b.defs.Groups.At(ref)
		if group.State == model.Undefined && b.members < maxMembers { // all ranks are the best guess
			group.Locations = roots
			b.members += len(roots)
		}
		group.Type, group.Paradigm = model.GroupRanks, model.ParadigmMPI
		for _, member := range group.Locations {
			if isDevice := b.defs.Locations.At(member).Type == model.LocationAccelerator; !isRoot[member] && isDevice {
				group.Paradigm = model.ParadigmCUDA
				break
			} else if !isRoot[member] {
				group.Paradigm = model.ParadigmUnknown
			}
		}
		paradigms[group.Paradigm] = true
	}
	return paradigms
}

// worldRanks returns the members of the world and then those that only other communicators have.
func (b *builder) worldRanks(roots []loc, world groupRef, others []groupRef) []loc {
	if b.defs.Groups.At(world).Paradigm != model.ParadigmMPI {
		return roots
	}
	members := []model.Value{world.Value()}
	for _, group := range others {
		if b.defs.Groups.At(group).Paradigm == model.ParadigmMPI {
			members = append(members, group.Value())
		}
	}
	return schema.Flatten(&b.defs, members)
}

// addHosts recognises the groups in which VampirTrace lists the processes of each host: the
// first ones after "All" that have no other meaning.
func (b *builder) addHosts() {
	if !strings.HasPrefix(b.defs.Header.Creator, "VampirTrace") {
		return
	}
	processOf := func(member loc) *model.Process { return b.defs.Processes.At(b.defs.Locations.At(member).Process) }
	var machine model.Ref[model.Node]
	for ref, group := range b.defs.Groups.All() {
		name := b.defs.Text(group.Name)
		if group.Type != model.GroupLocations || len(group.Locations) == 0 || b.attributes[ref.Value()] != 0 ||
			name == "All" || strings.ContainsRune(name, ' ') || strings.HasPrefix(name, "GPU_") ||
			slices.ContainsFunc(group.Locations, func(member loc) bool { return processOf(member).Node != 0 }) {
			continue
		}
		if machine == 0 {
			machine = b.defs.Nodes.Add(model.Node{Name: b.defs.Intern("machine"), Class: b.defs.Intern("machine")})
		}
		host := b.defs.Nodes.Add(model.Node{Name: group.Name, Class: b.defs.Intern("node"), Parent: machine})
		for _, member := range group.Locations {
			processOf(member).Node = host
		}
	}
}

// keepParents keeps the parents that are not simply the main thread.
func (b *builder) keepParents(t *topology.Topology) {
	for ref := range b.defs.Locations.All() {
		if b.groupOf[ref] == 0 && b.parents[ref] != schema.UsualParent(t, ref) {
			b.addDetail(schema.DetailParent, ref.Value(), b.parents[ref].Value())
		}
	}
}
