package otf2

import (
	"errors"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// createDestroyEvents is the flag of a window whose creation and destruction are recorded.
const createDestroyEvents = 1

// fill sets the members of a definition, with the defaults for what older records lack.
func (l *loader) fill(def model.Definition, r *record) {
	for i, values := range r.values {
		if member := r.fields[i].member; member != nil {
			member.SetValues(def, values)
		}
	}
	switch def := def.(type) {
	case *model.Native:
		l.fillNative(def, r)
	case *model.String:
		def.Text = r.texts[0]
	case *model.MarkerClass:
		def.Group, def.Category = r.texts[0], r.texts[1]
	case *model.Marker:
		def.Text = r.texts[0]
	case *model.File:
		def.Directory = r.id == idDirectory
	case *model.Attribute:
		of := typeOf(uint8(r.get("type_code")[0].Bits))
		def.Type, def.Target = of.Type, of.Target
	case *model.Region:
		fillRegion(def, r)
	case *model.Group:
		fillGroup(def, r)
	case *model.Window:
		if r.get("flags") == nil {
			def.Flags = createDestroyEvents
		}
	case *model.Property:
		if r.get("value") == nil {
			def.Value = l.resolve(model.DefString, r.get("old_value")[0].Bits)
		}
	}
}

func fillRegion(region *model.Region, r *record) {
	if r.get("canonical_name") == nil {
		region.CanonicalName = region.Name
	}
	old := oldRegionTypes[r.get("old_type")[0].Bits]
	if r.get("role") == nil {
		region.Role = old.role
	}
	if r.get("paradigm") == nil {
		region.Paradigm = old.paradigm
	}
	if r.get("flags") == nil {
		region.Flags = old.flags
	}
}

// fillGroup leaves the members to linkGroup, since ranks count in a group that may come later.
func fillGroup(group *model.Group, r *record) {
	old := oldGroupTypes[r.get("old_type")[0].Bits]
	if r.get("type") == nil {
		group.Type = old.lists
	}
	if r.get("paradigm") == nil {
		group.Paradigm = old.paradigm
	}
	members := r.get("members")
	group.Unresolved = slices.Grow(group.Unresolved, len(members))
	for _, member := range members {
		group.Unresolved = append(group.Unresolved, member.Bits)
	}
}

// link completes the definitions that depend on the content of others.
func (l *loader) link() {
	for _, group := range l.defs.Groups.All() {
		l.linkGroup(group)
	}
	worlds := worldsOf(l.defs)
	for _, group := range l.defs.Groups.All() {
		if group.Type == model.GroupRanks {
			l.linkRanks(group, l.defs.Groups.At(worlds[group.Paradigm]).Locations)
		}
	}
	breakCycles(l.defs, &l.findings)
	for _, metric := range l.defs.Metrics.All() {
		if metric.Class != 0 {
			metric.Counters = l.defs.Metrics.At(metric.Class).Counters
		}
	}
}

func (l *loader) linkGroup(group *model.Group) {
	switch group.Type {
	case model.GroupLocations, model.GroupWorld:
		group.Locations = resolveAll[model.Location](l, group.Unresolved)
	case model.GroupRegions:
		group.Regions = resolveAll[model.Region](l, group.Unresolved)
	case model.GroupCounters:
		group.Counters = resolveAll[model.Counter](l, group.Unresolved)
	default:
		return
	}
	group.Unresolved = nil
}

func resolveAll[T any](l *loader, ids []uint64) []model.Ref[T] {
	kind := model.Ref[T](0).Value().Target
	refs := slices.Grow([]model.Ref[T](nil), len(ids))
	for _, id := range ids {
		refs = append(refs, model.Ref[T](l.resolve(kind, id).Bits))
	}
	return refs
}

// linkRanks keeps the numbers as well, if some of them are beyond the world.
func (l *loader) linkRanks(group *model.Group, world []model.Ref[model.Location]) {
	locations, known := slices.Grow(group.Locations, len(group.Unresolved)), 0
	for _, rank := range group.Unresolved {
		var location model.Ref[model.Location]
		if rank < uint64(len(world)) {
			location = world[rank]
			known++
		}
		locations = append(locations, location)
	}
	if known > 0 {
		group.Locations = locations
	}
	if known == len(group.Unresolved) {
		group.Unresolved = nil
	} else {
		l.findings.Warn(fault.Undefined.Reason, 1, "ranks in "+describeID(model.DefGroup, group.ID))
	}
}

// worldsOf returns the group in which the ranks of each paradigm count.
func worldsOf(defs *model.Definitions) *[256]model.Ref[model.Group] {
	var worlds [256]model.Ref[model.Group]
	for ref, group := range defs.Groups.All() {
		if group.Type == model.GroupWorld && worlds[group.Paradigm] == 0 {
			worlds[group.Paradigm] = ref
		}
	}
	return &worlds
}

const reasonCycle = "a definition was its own ancestor, and now has no parent"

// breakCycles makes trees of the definitions that refer to their own kind.
func breakCycles(defs *model.Definitions, ledger *model.Ledger) {
	for kind := range model.Kinds() {
		parent := findField(kind, func(m model.Field) bool { return m.Target == kind })
		if parent == nil {
			continue
		}
		reachedFrom := make([]uint32, defs.Len(kind)+1)
		for start := uint32(1); int(start) < len(reachedFrom); start++ {
			for index := start; index != 0 && reachedFrom[index] == 0; {
				def := defs.At(kind, index)
				reachedFrom[index] = start
				if index = uint32(parent.Values(def)[0].Bits); reachedFrom[index] == start {
					parent.SetValues(def, []model.Value{{}})
					ledger.Lose(kind, reasonCycle)
				}
			}
		}
	}
}

// Where a CartCoordinate has its topology and rank, and a CartTopology its communicator.
const coordinateTopology, coordinateRank, topologyComm = 0, 1, 2

// commOfCoordinate returns the communicator in which the rank of a CartCoordinate counts.
func commOfCoordinate(defs *model.Definitions, coordinate *model.Native) model.Ref[model.Comm] {
	topology := defs.Natives.At(model.Ref[model.Native](coordinate.Values[coordinateTopology].Bits))
	if len(topology.Values) <= topologyComm || topology.Values[topologyComm].Target != model.DefComm {
		return 0
	}
	return model.Ref[model.Comm](topology.Values[topologyComm].Bits)
}

// locateCoordinates replaces ranks by locations, so that a cut keeps the right coordinates.
func (l *loader) locateCoordinates() {
	for _, native := range l.defs.Natives.All() {
		if native.Code != idCartCoordinate || len(native.Values) <= coordinateRank {
			continue
		}
		comm, rank := commOfCoordinate(l.defs, native), uint32(native.Values[coordinateRank].Bits)
		if at := l.ranks.Peer(comm, 0, rank); at != 0 && l.ranks.Rank(comm, 0, at) == rank {
			native.Values[coordinateRank] = at.Value()
		}
	}
}

const thumbnailChunkSize = 1 << 20

var errThumbnailOrder = errors.New("a thumbnail is one header and then samples")

// loadThumbnails adds each thumbnail as a native definition that refers to its subjects, and
// each sample as one whose first value refers to the thumbnail.
func (l *loader) loadThumbnails() error {
	for n := range l.anchor.thumbnails {
		file, err := fileio.Stat(l.archive.thumbnail(int(n)))
		if err != nil {
			return err
		}
		var header model.Ref[model.Native]
		err = eachRecord(file, thumbnailChunkSize, func(id uint8, c *cursor) error {
			if thumbnailLayouts[id] == nil || (id == idThumbnail) != (header == 0) {
				return errThumbnailOrder
			}
			native, err := l.addNative(thumbnailLayouts, id, c, "")
			switch {
			case err != nil:
			case id == idThumbnail:
				header = model.Ref[model.Native](l.defs.Natives.Len())
				l.linkThumbnail(native)
			default:
				native.Values = slices.Insert(native.Values, 0, header.Value())
				l.defs.RecordTypes.At(native.Type).Fields = thumbnailSampleNames
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

var thumbnailSampleNames = append([]string{"thumbnail"}, thumbnailLayouts[idThumbnailSample].valueNames()...)

func (l *loader) linkThumbnail(header *model.Native) {
	about, subjects := header.Values[0].Bits, header.Values[2:]
	if about < uint64(len(thumbnailSubjects)) {
		for i, id := range subjects {
			subjects[i] = l.resolve(thumbnailSubjects[about], id.Bits)
		}
	}
}
