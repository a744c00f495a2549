package write

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// maxText lets a definition with two texts fit in the largest chunk.
const maxText = wire.MaxChunkSize/2 - 1024

// recordMaker is the inverse of loader.fill.
type recordMaker struct {
	*sink
	worlds *worldRanks
	// hasAllLocations says that ranks still count as they did in the source.
	hasAllLocations bool
}

func newRecordMaker(s *sink) recordMaker {
	kept := 0
	for range s.defs.Locations.All() {
		kept++
	}
	return recordMaker{s, newWorldRanks(s.defs), kept == s.defs.Locations.Len()}
}

// layoutOf returns nil if OTF2 has no record for the definition.
func layoutOf(def model.Definition) *schema.Layout {
	switch def := def.(type) {
	case *model.Metric:
		if def.Class != 0 || def.Scope.Type == model.TypeRef {
			return schema.DefinitionLayouts[wire.IDMetricInstance]
		}
	case *model.Comm:
		if def.Remote != 0 {
			return schema.DefinitionLayouts[wire.IDInterComm]
		}
	case *model.File:
		if def.Directory {
			return schema.DefinitionLayouts[wire.IDDirectory]
		}
	case *model.Property:
		for _, l := range schema.DefinitionLayouts {
			if l != nil && l.Kind == model.DefProperty && def.Owner.Type == model.TypeRef && l.Fields[0].Space == def.Owner.Target {
				return l
			}
		}
		return nil
	}
	return schema.LayoutsByKind[def.Kind()]
}

// recordOf returns the record of a definition that is not native, or else why there is none.
func (m *recordMaker) recordOf(def model.Definition, id uint64) (*schema.Record, *model.Cause) {
	l := layoutOf(def)
	if l == nil {
		return nil, &otherOwner
	}
	r := &schema.Record{Layout: l, Values: make([][]model.Value, len(l.Fields))}
	for i, f := range l.Fields {
		if f.Member != nil {
			r.Values[i] = f.Member.Values(def)
		}
	}
	r.Set("id", schema.Number(id))
	switch def := def.(type) {
	case *model.String:
		r.Texts = []string{def.Text}
	case *model.MarkerClass:
		r.Texts = []string{def.Group, def.Category}
	case *model.Marker:
		r.Texts = []string{def.Text}
	case *model.Attribute:
		r.Set("type_code", schema.Number(attributeCode(def)))
	case *model.Region:
		r.Set("old_type", schema.Number(schema.OldRegionCode(def)))
	case *model.Group:
		r.Set("old_type", schema.Number(schema.OldGroupCode(def)))
		r.Set("members", m.membersOf(def)...)
	case *model.Property:
		if _, ok := schema.CodeOf(def.Value); !ok {
			return nil, &propertyType
		}
		r.Set("old_value", oldPropertyValue(def.Value))
	}
	for i, text := range r.Texts {
		r.Texts[i] = m.fit(l.Kind, text, maxText)
	}
	return r, nil
}

// attributeCode gives NONE to an attribute whose values cannot be written.
func attributeCode(attribute *model.Attribute) uint8 {
	if code, ok := schema.CodeOf(model.Value{Type: attribute.Type, Target: attribute.Target}); ok {
		return code
	}
	return 0
}

func oldPropertyValue(v model.Value) model.Value {
	if v.Type == model.TypeRef && v.Target == model.DefString {
		return v
	}
	return schema.Number(uint64(wire.Undefined))
}

func (m *recordMaker) membersOf(group *model.Group) []model.Value {
	var members []model.Value
	switch {
	case len(group.Unresolved) > 0 && m.keepsNumbers(group):
		for _, id := range group.Unresolved {
			members = append(members, schema.Number(id))
		}
	case group.Type == model.GroupRanks:
		for _, location := range group.Locations {
			members = append(members, schema.Number(m.worlds.of(group.Paradigm, location)))
		}
	case group.Type == model.GroupRegions:
		members = idsOf(m.numbering, group.Regions)
	case group.Type == model.GroupCounters:
		members = idsOf(m.numbering, group.Counters)
	default:
		members = idsOf(m.numbering, group.Locations)
	}
	if len(members) == 0 && len(group.Unresolved) > 0 {
		m.ledger.Add(model.FieldLost, model.DefGroup, unknownMembers)
	}
	return members
}

// keepsNumbers reports whether the source's numbers for the members of a group still hold.
func (m *recordMaker) keepsNumbers(group *model.Group) bool {
	if group.Type == model.GroupRanks {
		return m.isCopy && (len(group.Locations) == 0 || m.hasAllLocations)
	}
	return m.isOTF2
}

func idsOf[T any](n *numbering, refs []model.Ref[T]) []model.Value {
	ids := make([]model.Value, len(refs))
	for i, ref := range refs {
		ids[i] = schema.Number(n.identify(ref.Value()))
	}
	return ids
}

// nativeLayouts finds the layout of a native definition by the name of its type.
var nativeLayouts = func() map[string]*schema.Layout {
	byName := map[string]*schema.Layout{}
	for _, l := range slices.Concat(schema.DefinitionLayouts[:], schema.ThumbnailLayouts[:]) {
		if l != nil {
			byName[l.Name] = l
		}
	}
	return byName
}()

// nativeRecord returns the record of a native definition with a known layout, or nil.
func (m *recordMaker) nativeRecord(native *model.Native, l *schema.Layout, id uint64) *schema.Record {
	values := slices.Clone(native.Values)
	if l == schema.ThumbnailLayouts[wire.IDThumbnailSample] && len(values) > 0 {
		values = values[1:]
	}
	r, ok := schema.Restore(l, values, native.Data)
	switch {
	case !ok:
		return nil
	case native.Owner != 0: // its ids are local, and stay as they are
	case l.Space != 0:
		r.Set("id", schema.Number(id))
	case l.ID == wire.IDCartCoordinate && values[schema.CoordinateRank].Type == model.TypeRef:
		location := topology.Loc(values[schema.CoordinateRank].Bits)
		r.Set("rank", schema.Number(m.router.ranks.Rank(schema.CommOfCoordinate(m.defs, native), 0, location)))
	case l == schema.ThumbnailLayouts[wire.IDThumbnail]:
		subjects := r.Get("subjects")
		for i, subject := range subjects {
			subjects[i] = schema.Number(schema.Identifier(m.identify).Of(subject))
		}
	}
	return r
}

// canCopyUnknown reports whether a reader would take a record for as unknown as the source's was.
func (s *sink) canCopyUnknown(native *model.Native, known *schema.Layouts) bool {
	code := native.Code
	isFraming := code <= wire.IDChunkHeader || code == wire.IDClock || code == wire.IDClockOffset && native.Owner != 0
	return s.keepsUnknown && code <= math.MaxUint8 && !isFraming && known[code] == nil
}
