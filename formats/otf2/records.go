package otf2

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// maxText lets a definition with two texts fit in the largest chunk.
	maxText = maxChunkSize/2 - 1024

	reasonOwner        = "OTF2 has properties only for nodes, processes, locations, calling contexts and files"
	reasonPropertyType = "OTF2 has no type for the value of the property"
	reasonMisshapen    = "its values do not fit its type of record"
	reasonMembers      = "members of a group that are unknown were left out"
)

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
func layoutOf(def model.Definition) *layout {
	switch def := def.(type) {
	case *model.Metric:
		if def.Class != 0 || def.Scope.Type == model.TypeRef {
			return definitionLayouts[idMetricInstance]
		}
	case *model.Comm:
		if def.Remote != 0 {
			return definitionLayouts[idInterComm]
		}
	case *model.File:
		if def.Directory {
			return definitionLayouts[idDirectory]
		}
	case *model.Property:
		for _, l := range definitionLayouts {
			if l != nil && l.kind == model.DefProperty && def.Owner.Type == model.TypeRef && l.fields[0].space == def.Owner.Target {
				return l
			}
		}
		return nil
	}
	return layoutsByKind[def.Kind()]
}

// recordOf returns the record of a definition that is not native, or else why there is none.
func (m *recordMaker) recordOf(def model.Definition, id uint64) (*record, string) {
	l := layoutOf(def)
	if l == nil {
		return nil, reasonOwner
	}
	r := &record{layout: l, values: make([][]model.Value, len(l.fields))}
	for i, f := range l.fields {
		if f.member != nil {
			r.values[i] = f.member.Values(def)
		}
	}
	r.set("id", number(id))
	switch def := def.(type) {
	case *model.String:
		r.texts = []string{def.Text}
	case *model.MarkerClass:
		r.texts = []string{def.Group, def.Category}
	case *model.Marker:
		r.texts = []string{def.Text}
	case *model.Attribute:
		r.set("type_code", number(attributeCode(def)))
	case *model.Region:
		r.set("old_type", number(oldRegionCode(def)))
	case *model.Group:
		r.set("old_type", number(oldGroupCode(def)))
		r.set("members", m.membersOf(def)...)
	case *model.Property:
		if _, ok := codeOf(def.Value); !ok {
			return nil, reasonPropertyType
		}
		r.set("old_value", oldPropertyValue(def.Value))
	}
	for i, text := range r.texts {
		r.texts[i] = m.fit(l.kind, text, maxText)
	}
	return r, ""
}

// attributeCode gives NONE to an attribute whose values cannot be written.
func attributeCode(attribute *model.Attribute) uint8 {
	if code, ok := codeOf(model.Value{Type: attribute.Type, Target: attribute.Target}); ok {
		return code
	}
	return 0
}

func oldPropertyValue(v model.Value) model.Value {
	if v.Type == model.TypeRef && v.Target == model.DefString {
		return v
	}
	return number(uint64(undefined))
}

func (m *recordMaker) membersOf(group *model.Group) []model.Value {
	var members []model.Value
	switch {
	case len(group.Unresolved) > 0 && m.keepsNumbers(group):
		for _, id := range group.Unresolved {
			members = append(members, number(id))
		}
	case group.Type == model.GroupRanks:
		for _, location := range group.Locations {
			members = append(members, number(m.worlds.of(group.Paradigm, location)))
		}
	case group.Type == model.GroupRegions:
		members = idsOf(m.numbering, group.Regions)
	case group.Type == model.GroupCounters:
		members = idsOf(m.numbering, group.Counters)
	default:
		members = idsOf(m.numbering, group.Locations)
	}
	if len(members) == 0 && len(group.Unresolved) > 0 {
		m.ledger.Lose(model.DefGroup, reasonMembers)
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
		ids[i] = number(n.identify(ref.Value()))
	}
	return ids
}

// nativeLayouts finds the layout of a native definition by the name of its type.
var nativeLayouts = func() map[string]*layout {
	byName := map[string]*layout{}
	for _, l := range slices.Concat(definitionLayouts[:], thumbnailLayouts[:]) {
		if l != nil {
			byName[l.name] = l
		}
	}
	return byName
}()

// nativeRecord returns the record of a native definition with a known layout, or nil.
func (m *recordMaker) nativeRecord(native *model.Native, l *layout, id uint64) *record {
	values := slices.Clone(native.Values)
	if l == thumbnailLayouts[idThumbnailSample] && len(values) > 0 {
		values = values[1:]
	}
	r, ok := restore(l, values, native.Data)
	switch {
	case !ok:
		return nil
	case native.Owner != 0: // its ids are local, and stay as they are
	case l.space != 0:
		r.set("id", number(id))
	case l.id == idCartCoordinate && values[coordinateRank].Type == model.TypeRef:
		location := topology.Loc(values[coordinateRank].Bits)
		r.set("rank", number(m.router.ranks.Rank(commOfCoordinate(m.defs, native), 0, location)))
	case l == thumbnailLayouts[idThumbnail]:
		subjects := r.get("subjects")
		for i, subject := range subjects {
			subjects[i] = number(identifier(m.identify).of(subject))
		}
	}
	return r
}

// canCopyUnknown reports whether a reader would take a record for as unknown as the source's was.
func (s *sink) canCopyUnknown(native *model.Native, known *layouts) bool {
	code := native.Code
	isFraming := code <= idChunkHeader || code == idClock || code == idClockOffset && native.Owner != 0
	return s.keepsUnknown && code <= math.MaxUint8 && !isFraming && known[code] == nil
}
