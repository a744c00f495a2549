package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func (in *input) labelled(name string) string { return topology.Labelled(in.Label, name) }

// keepApart shows where each process comes from, and leaves each trace a communicator of its own ranks.
func (s *source) keepApart(inputs []*input) {
	worlds := 0
	for _, in := range inputs {
		if topology.World(in.defs, model.ParadigmMPI) != 0 {
			worlds++
		}
	}
	// Formats with a flat list of locations add the process's name only where two locations have the same.
	all := topology.New(&s.defs)
	names := map[string]bool{}
	for _, loc := range all.Locations() {
		names[all.ThreadName(loc)] = true
	}
	areDistinct := len(names) == len(all.Locations())
	for _, in := range inputs {
		s.labelProcesses(in, areDistinct)
		s.keepWorld(in, worlds > 1)
	}
	s.tellRanks(inputs)
}

func (s *source) labelProcesses(in *input, labelsLocations bool) {
	defs, own := &s.defs, topology.New(in.defs)
	for ref, process := range in.defs.Processes.All() {
		if name := in.defs.Text(process.Name); name != "" {
			defs.Processes.At(translated(in, ref)).Name = defs.Intern(in.labelled(name))
		}
	}
	for _, process := range own.Processes {
		owner := translated(in, process.Ref)
		if owner == 0 {
			owner = defs.Processes.Add(model.Process{Type: model.ProcessHost})
		}
		if defs.Text(defs.Processes.At(owner).Name) == "" {
			defs.Processes.At(owner).Name = defs.Intern(in.labelled(process.Name))
		}
		for _, ref := range process.Locations {
			location := defs.Locations.At(translated(in, ref))
			location.Process, location.Events = cmp.Or(location.Process, owner), 0
			if labelsLocations || own.ThreadName(ref) == process.Name {
				location.Name = defs.Intern(in.labelled(own.ThreadName(ref)))
			}
		}
	}
}

// keepWorld finds or adds the communicator of all ranks of a trace. Among several, none may be
// called like that of all ranks of the merge.
func (s *source) keepWorld(in *input, isOneOfSeveral bool) {
	defs := &s.defs
	ranks := in.defs.Groups.At(topology.World(in.defs, model.ParadigmMPI)).Locations
	if len(ranks) == 0 || !isOneOfSeveral {
		return
	}
	label := func(name *model.Ref[model.String]) {
		if text := defs.Text(*name); strings.HasPrefix(text, topology.WorldName) {
			*name = defs.Intern(in.labelled(text))
		}
	}
	for ref, group := range in.defs.Groups.All() {
		if !isShared(group) {
			label(&defs.Groups.At(translated(in, ref)).Name)
		}
	}
	for ref := range in.defs.Comms.All() {
		label(&defs.Comms.At(translated(in, ref)).Name)
	}
	in.world = translated(in, topology.MPI(in.defs).FindComm(ranks))
	if in.world == 0 {
		var members []topology.Loc
		for _, rank := range ranks {
			members = append(members, translated(in, rank))
		}
		in.world = topology.MPI(defs).AddComm(in.labelled(topology.WorldName), members)
	}
	defs.Comms.At(in.world).Name = defs.Intern(in.labelled(topology.WorldName))
}

// tellRanks says which ranks each trace has become.
func (s *source) tellRanks(inputs []*input) {
	all := topology.New(&s.defs)
	var lines []string
	for _, in := range inputs {
		var ranks []int
		for loc := range in.defs.Locations.All() {
			ranks = append(ranks, all.Rank(translated(in, loc)))
		}
		slices.Sort(ranks)
		lines = append(lines, in.labelled(cmp.Or(ranges(slices.Compact(ranks)), "none")))
	}
	s.tell(model.Cause{Code: "merge-ranks", Fields: "rank", Reason: "ranks are numbered through all traces"}, listed(lines))
}

// ranges spells ascending numbers as --ranks takes them.
func ranges(numbers []int) string {
	var parts []string
	for first, last := 0, 0; first < len(numbers); first = last + 1 {
		last = first
		for last+1 < len(numbers) && numbers[last+1] == numbers[last]+1 {
			last++
		}
		part := fmt.Sprint(numbers[first])
		if last > first {
			part += fmt.Sprint("-", numbers[last])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}

// keepsNatives is the one format whose native definitions name all ids as references. Those of any
// other hold ids and times as plain numbers, so its encoder must not take the merge for its own.
const keepsNatives = "otf2"

func joinHeaders(inputs []*input) model.Header {
	join := func(field func(*model.Header) string) string {
		var texts []string
		for _, in := range inputs {
			if text := field(&in.defs.Header); text != "" && !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
		return strings.Join(texts, "; ")
	}
	header := model.Header{
		Format: keepsNatives, IsCut: true,
		Creator:     join(func(h *model.Header) string { return h.Creator }),
		Description: join(func(h *model.Header) string { return h.Description }),
		Machine:     join(func(h *model.Header) string { return h.Machine }),
	}
	for i, in := range inputs {
		if in.defs.Header.Format != keepsNatives {
			header.Format = "merged"
		}
		for _, property := range in.defs.Header.Properties {
			lacksIt := func(other *input) bool { return !slices.Contains(other.defs.Header.Properties, property) }
			if slices.ContainsFunc(inputs, lacksIt) {
				header.Properties = append(header.Properties, model.Setting{Name: in.Label + "::" + property.Name, Value: property.Value})
			} else if i == 0 {
				header.Properties = append(header.Properties, property)
			}
		}
	}
	return header
}
