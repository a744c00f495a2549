package replay

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

var (
	renumbered = model.Cause{Code: "replay-renumbered", Reason: "its id is now its rank"}
	callNamed  = model.Cause{Code: "replay-call-named", Fields: "name", Reason: "an MPI call; named as Score-P does"}
	outdated   = model.Cause{Code: "replay-outdated", Reason: "it sums up the events as they were"}
)

// defineCalls describes the MPI calls as Scalasca expects them, and defines those that may be added.
func (p *run) defineCalls(defs *model.Definitions) {
	p.regions = map[string]relate.Region{}
	for ref, region := range defs.Regions.All() {
		name := replaying.BareName(defs.Text(region.Name))
		if name != "" && p.regions[name] == 0 {
			p.regions[name] = ref
		}
	}
	names := slices.Concat(callNames[:], []string{initName, finalizeName})
	for op, isUsed := range p.operations {
		if isUsed {
			names = append(names, collectiveCall(model.CollectiveOp(op), false), collectiveCall(model.CollectiveOp(op), true))
		}
	}
	for _, name := range names {
		if name != "" && p.regions[name] == 0 {
			p.regions[name] = defs.Regions.Add(model.Region{Name: defs.Intern(name)})
		}
	}
}

func describeCall(r *flow.Record) error {
	region := r.Def.(*model.Region)
	spelt := r.Defs.Text(region.Name)
	name := replaying.BareName(spelt)
	if name == "" && region.Paradigm != model.ParadigmMPI {
		return nil
	}
	region.File = r.Defs.Intern("MPI")
	if name == "" {
		return nil
	}
	paradigm, role := naming.Classify(name, "")
	if region.Role <= model.RoleFunction && (region.Paradigm != paradigm || name != spelt) {
		region.Role = role
	}
	region.Paradigm = paradigm
	if !strings.EqualFold(name, spelt) {
		r.Ledger.Add(model.Repaired, model.DefRegion, callNamed)
		region.Name = r.Defs.Intern(name)
		region.CanonicalName = region.Name
	}
	return nil
}

// ranksTable leaves one location for each rank, and nothing about threads.
func (p *run) ranksTable() *flow.Table {
	t := &flow.Table{Cause: notARank, Start: p.keepRanks}
	for _, k := range kinds.Events {
		switch {
		case k.IsDerived():
			t.On[k] = func(r *flow.Record) error {
				r.Remove(model.Filtered, outdated)
				return nil
			}
		case k.Class() == model.ThreadFork.Class():
			t.On[k] = func(r *flow.Record) error {
				r.Drop()
				return nil
			}
		}
	}
	t.On[model.DefRegion] = describeCall
	t.On[model.DefLocation] = p.renumber
	return t
}

func (p *run) isMain(loc location) bool { return p.isRank[loc] && p.topology.Thread(loc) == 0 }

func (p *run) keepRanks(defs *model.Definitions) error {
	isInhabited := map[model.Ref[model.Process]]bool{}
	for ref, loc := range defs.Locations.All() {
		if p.isMain(ref) {
			isInhabited[loc.Process] = true
		} else {
			loc.State = model.Removed
		}
	}
	for ref, process := range defs.Processes.All() {
		if !isInhabited[ref] {
			process.State = model.Removed
		}
	}
	for _, group := range defs.Groups.All() {
		p.keepMembers(group)
	}

	header := &defs.Header
	header.IsCut = true
	provenance.Set(defs, func(f *provenance.Facts) { f.IsForReplay = true })
	if p.counting != replaying.AsScoreP {
		replaying.MarkRecounted(header)
	}
	for i := range header.Properties {
		if header.Properties[i].Name == "OTF2::MPI_COMMUNICATION_COMPLETE" {
			header.Properties[i].Value = "true"
		}
	}
	return nil
}

func (p *run) keepMembers(group *model.Group) {
	hadMembers := len(group.Locations) > 0
	if group.Type >= model.GroupWorld {
		group.Flags &^= model.GlobalRanks // TraceR counts ranks within the communicator
		listed := map[location]bool{}
		for i, loc := range group.Locations {
			main := p.topology.Main(loc)
			if listed[main] {
				main = 0
			}
			group.Locations[i], listed[main] = main, true
		}
	}
	group.Locations = slices.DeleteFunc(group.Locations, func(loc location) bool { return !p.isMain(loc) })
	if isForeign(group) || hadMembers && len(group.Locations) == 0 {
		group.State = model.Removed
	}
}

// renumber gives a location its rank as its id, and defines the ranks in their order.
func (p *run) renumber(r *flow.Record) error {
	rank, _ := slices.BinarySearchFunc(p.ranks, p.topology.Rank(location(r.Index)), func(loc location, rank int) int {
		return p.topology.Rank(loc) - rank
	})
	def := r.Def.Identity()
	if def.State == model.Declared && def.ID != uint64(rank) {
		r.Ledger.Add(model.Repaired, model.DefLocation, renumbered)
	}
	def.ID, def.Order = uint64(rank), uint32(rank)+1
	return nil
}
