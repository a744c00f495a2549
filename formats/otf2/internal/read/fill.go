package read

import (
	"errors"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// createDestroyEvents is the flag of a window whose creation and destruction are recorded.
const createDestroyEvents = 1

// fill sets the members of a definition, with the defaults for what older records lack.
func (l *loader) fill(def model.Definition, r *schema.Record) {
	for i, values := range r.Values {
		if member := r.Fields[i].Member; member != nil {
			member.SetValues(def, values)
		}
	}
	switch def := def.(type) {
	case *model.Native:
		l.fillNative(def, r)
	case *model.String:
		def.Text = r.Texts[0]
	case *model.MarkerClass:
		def.Group, def.Category = r.Texts[0], r.Texts[1]
	case *model.Marker:
		def.Text = r.Texts[0]
	case *model.File:
		def.Directory = r.ID == wire.IDDirectory
	case *model.Attribute:
		of := schema.TypeOf(uint8(r.Get("type_code")[0].Bits))
		def.Type, def.Target = of.Type, of.Target
	case *model.Region:
		fillRegion(def, r)
	case *model.Group:
		fillGroup(def, r)
	case *model.Window:
		if r.Get("flags") == nil {
			def.Flags = createDestroyEvents
		}
	case *model.Property:
		if r.Get("value") == nil {
			def.Value = l.resolve(model.DefString, r.Get("old_value")[0].Bits)
		}
	}
}

func fillRegion(region *model.Region, r *schema.Record) {
	if r.Get("canonical_name") == nil {
		region.CanonicalName = region.Name
	}
	old := schema.OldRegionTypes[r.Get("old_type")[0].Bits]
	if r.Get("role") == nil {
		region.Role = old.Role
	}
	if r.Get("paradigm") == nil {
		region.Paradigm = old.Paradigm
	}
	if r.Get("flags") == nil {
		region.Flags = old.Flags
	}
}

// fillGroup leaves the members to linkGroup, since ranks count in a group that may come later.
func fillGroup(group *model.Group, r *schema.Record) {
	old := schema.OldGroupTypes[r.Get("old_type")[0].Bits]
	if r.Get("type") == nil {
		group.Type = old.Lists
	}
	if r.Get("paradigm") == nil {
		group.Paradigm = old.Paradigm
	}
	members := r.Get("members")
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
	worlds := topology.Worlds(l.defs)
	for _, group := range l.defs.Groups.All() {
		if group.Type == model.GroupRanks {
			l.linkRanks(group, l.defs.Groups.At(worlds[group.Paradigm]).Locations)
		}
	}
	schema.BreakCycles(l.defs, &l.findings)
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
		fault.Warn(&l.findings, fault.Undefined, 1, "ranks in "+describeID(model.DefGroup, group.ID))
	}
}

// locateCoordinates replaces ranks by locations, so that a cut keeps the right coordinates.
func (l *loader) locateCoordinates() {
	for _, native := range l.defs.Natives.All() {
		if native.Code != wire.IDCartCoordinate || len(native.Values) <= schema.CoordinateRank {
			continue
		}
		comm, rank := schema.CommOfCoordinate(l.defs, native), uint32(native.Values[schema.CoordinateRank].Bits)
		if at := l.ranks.Peer(comm, 0, rank); at != 0 && l.ranks.Rank(comm, 0, at) == rank {
			native.Values[schema.CoordinateRank] = at.Value()
		}
	}
}

var errThumbnailOrder = errors.New("a thumbnail is one header and then samples")

// loadThumbnails adds each thumbnail as a native definition that refers to its subjects, and
// each sample as one whose first value refers to the thumbnail.
func (l *loader) loadThumbnails() error {
	for n := range l.anchor.Thumbnails {
		file, err := fileio.Beside(l.anchorFile, l.archive.Thumbnail(int(n)))
		if err != nil {
			return err
		}
		var header model.Ref[model.Native]
		err = wire.EachRecord(file, wire.ThumbnailChunkSize, func(id uint8, c *wire.Cursor) error {
			if schema.ThumbnailLayouts[id] == nil || (id == wire.IDThumbnail) != (header == 0) {
				return errThumbnailOrder
			}
			native, err := l.addNative(schema.ThumbnailLayouts, id, c, "")
			switch {
			case err != nil:
			case id == wire.IDThumbnail:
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

var thumbnailSampleNames = append([]string{"thumbnail"}, schema.ThumbnailLayouts[wire.IDThumbnailSample].ValueNames()...)

func (l *loader) linkThumbnail(header *model.Native) {
	about, subjects := header.Values[0].Bits, header.Values[2:]
	if about < uint64(len(schema.ThumbnailSubjects)) {
		for i, id := range subjects {
			subjects[i] = l.resolve(schema.ThumbnailSubjects[about], id.Bits)
		}
	}
}
