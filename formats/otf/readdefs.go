package otf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// maxMembers bounds the groups, which can list each other and so be far larger than their text.
const maxMembers = 1 << 24

// definers fill in the definition of a record, and return what its key-value pairs are about.
// The other records are kept as native ones.
var definers = [codeCount]func(*builder, *rawDef) model.Value{
	defVersion: (*builder).header, defUniqueID: (*builder).header, defCreator: (*builder).header,
	defResolution: (*builder).header, defTimeRange: (*builder).header,
	defComment:       (*builder).comment,
	defProcess:       (*builder).process,
	defProcessGroup:  (*builder).processGroup,
	defFunction:      (*builder).function,
	defFunctionGroup: (*builder).namedGroup, defCounterGroup: (*builder).namedGroup,
	defCollective:  (*builder).collective,
	defCounter:     (*builder).counter,
	defScl:         (*builder).scl,
	defSclFile:     (*builder).sclFile,
	defFile:        (*builder).file,
	defKey:         (*builder).key,
	defMarkerClass: (*builder).markerClass,
	defMarker:      (*builder).marker,
}

// define fills in all that the definition and marker files say.
func (b *builder) define() error {
	// Strings are indexed by their text as soon as one is interned.
	for _, d := range b.raw {
		if d.code == defSclFile {
			b.sclFile(d)
		}
	}
	for _, d := range b.raw {
		define := definers[d.code]
		if define == nil {
			define = (*builder).native
		}
		b.keepPairs(d, define(b, d))
		if b.members > maxMembers {
			return fmt.Errorf("groups within process groups have more than the limit of %d members in all", maxMembers)
		}
	}
	if b.defs.Clock.Resolution == 0 {
		b.defs.Clock.Resolution, b.defs.Clock.Assumed = defaultResolution, true
		b.findings.Warn(fault.NoClock.Reason, 1, "")
	}
	b.placeFunctions()
	return nil
}

func (d *rawDef) identity() model.Def { return model.Def{Order: d.order, State: model.Declared} }

func (b *builder) keepPairs(d *rawDef, about model.Value) {
	if d.pairs == nil {
		return
	}
	for _, p := range d.pairs.pairs {
		native := model.Native{Def: d.identity(), Type: b.pairType(), Code: uint32(recPair)}
		if p.value.Type == model.TypeBytes {
			p.value, native.Data = model.Value{}, d.pairs.array(p)
		}
		native.Values = []model.Value{about, b.need(d.file.stream, token{keys, p.key}), p.value}
		b.defs.Natives.Add(native)
	}
}

func (b *builder) pairType() model.Ref[model.RecordType] {
	if b.recordTypes[recPair] == 0 {
		b.recordTypes[recPair] = b.defs.RecordTypes.Add(model.RecordType{Name: grammar[recPair].name, Fields: []string{"of", "key", "value"}})
	}
	return b.recordTypes[recPair]
}

// header takes the first record of each kind. Later ones travel as native records.
func (b *builder) header(d *rawDef) model.Value {
	if b.hasHeader[d.code] {
		return b.native(d)
	}
	b.hasHeader[d.code] = true
	switch header, clock, n := &b.defs.Header, &b.defs.Clock, d.numbers; d.code {
	case defVersion:
		header.Version = strings.TrimSpace(fmt.Sprintf("%d.%d.%d %s", n[0], n[1], n[2], d.name()))
	case defUniqueID:
		header.TraceID = n[0]
	case defCreator:
		header.Creator = d.name()
	case defResolution:
		clock.Resolution = n[0]
	case defTimeRange:
		clock.Start, clock.Length, clock.HasRange = n[0], max(n[0], n[1])-n[0], true
	}
	return number(uint64(d.code))
}

func (b *builder) comment(d *rawDef) model.Value {
	if b.defs.Clock.Wall.IsZero() {
		b.defs.Clock.Wall = parseStart(d.name())
	}
	return b.defs.Remarks.Add(model.Remark{Def: d.identity(), Text: d.name()}).Value()
}

func (b *builder) process(d *rawDef) model.Value {
	ref := loc(d.index)
	location := b.defs.Locations.At(ref)
	if location.Type = model.LocationThread; d.name() != "" {
		location.Name = b.defs.Intern(d.name())
	}
	if d.number("parent") != 0 {
		b.parents[ref] = loc(b.ref(d, "parent").Bits)
	}
	return ref.Value()
}

func (b *builder) namedGroup(d *rawDef) model.Value {
	group := b.defs.Groups.At(groupRef(d.index))
	group.Name, group.Type = b.defs.Intern(d.name()), groupTypes[definedSpace(d.code)]
	return groupRef(d.index).Value()
}

func (b *builder) processGroup(d *rawDef) model.Value {
	about, group := b.namedGroup(d), b.defs.Groups.At(groupRef(d.index))
	members := slices.DeleteFunc(b.listOf(d, owners), func(member model.Value) bool { return member.Bits == 0 })
	if slices.ContainsFunc(members, func(member model.Value) bool { return member.Target == model.DefGroup }) {
		b.nest(group, members)
		b.note(noteMembers, about, members...)
	} else {
		for _, member := range members {
			group.Locations = append(group.Locations, loc(member.Bits))
		}
	}
	return about
}

func (b *builder) nest(group *model.Group, members []model.Value) {
	for _, member := range members {
		if member.Target == model.DefGroup {
			b.members += len(b.defs.Groups.At(groupRef(member.Bits)).Locations)
		}
	}
	if b.members <= maxMembers {
		group.Locations = flatten(&b.defs, members)
	}
}

func (b *builder) listOf(d *rawDef, sp space) []model.Value {
	values := make([]model.Value, len(d.list))
	for i, id := range d.list {
		values[i] = b.valueOf(d, sp, uint64(id))
	}
	return values
}

func (b *builder) valueOf(d *rawDef, sp space, n uint64) model.Value {
	if sp == noSpace {
		return number(n)
	}
	return b.need(d.file.stream, token{sp, uint32(n)})
}

func (b *builder) function(d *rawDef) model.Value {
	ref := regionRef(d.index)
	b.defs.Regions.At(ref).Name = b.defs.Intern(d.name())
	if category := groupRef(b.ref(d, "function_group").Bits); category != 0 {
		group := b.defs.Groups.At(category)
		group.Regions = append(group.Regions, ref)
	}
	b.ref(d, "scl")
	return ref.Value()
}

// placeFunctions gives functions what their groups and source locations say, wherever those are defined.
func (b *builder) placeFunctions() {
	lines := indexLines(&b.defs)
	for _, d := range b.raw {
		if d.code != defFunction {
			continue
		}
		region, group := b.defs.Regions.At(regionRef(d.index)), b.defs.Groups.At(groupRef(b.ref(d, "function_group").Bits))
		region.Paradigm, region.Role = naming.Classify(d.name(), b.defs.Text(group.Name))
		if d.number("scl") == 0 {
			continue
		}
		scl := lineRef(b.ref(d, "scl").Bits)
		region.File, region.BeginLine = b.defs.SourceLines.At(scl).File, b.defs.SourceLines.At(scl).Line
		if lines[beginningOf(region)] != scl || beginningOf(region) == (model.SourceLine{}) {
			b.note(noteScl, regionRef(d.index).Value(), scl.Value())
		}
	}
}

// keepCode notes a number that the encoder would not arrive at from the model.
func (b *builder) keepCode(about model.Value, read, encoded uint64) model.Value {
	if read != encoded {
		b.note(noteCode, about, number(read))
	}
	return about
}

func (b *builder) collective(d *rawDef) model.Value {
	ref := model.Ref[model.Operation](d.index)
	operation := b.defs.Operations.At(ref)
	operation.Name = b.defs.Intern(d.name())
	operation.Role = cmp.Or(collectiveRoles.decode(d.number("type")), model.RoleOtherCollective)
	return b.keepCode(ref.Value(), d.number("type"), collectiveRoles.encode(operation.Role))
}

func (b *builder) counter(d *rawDef) model.Value {
	ref, properties := model.Ref[model.Counter](d.index), counterProperties(d.number("properties"))
	counter := b.defs.Counters.At(ref)
	counter.Name, counter.Unit = b.defs.Intern(d.name()), b.defs.Intern(string(d.texts[1]))
	counter.Mode, counter.Type = properties.mode(), properties.valueType()
	if strings.HasPrefix(d.name(), "PAPI_") {
		counter.Source = sourcePapi
	}
	groupField := "counter_group"
	if d.number("regroup") != 0 {
		groupField = "regroup"
	}
	if category := groupRef(b.ref(d, groupField).Bits); category != 0 {
		group := b.defs.Groups.At(category)
		group.Counters = append(group.Counters, ref)
	}
	return b.keepCode(ref.Value(), uint64(properties), uint64(propertiesOf(counter)))
}

func (b *builder) scl(d *rawDef) model.Value {
	line := b.defs.SourceLines.At(lineRef(d.index))
	line.File, line.Line = model.Ref[model.String](b.ref(d, "scl_file").Bits), uint32(d.number("line"))
	return lineRef(d.index).Value()
}

func (b *builder) sclFile(d *rawDef) model.Value {
	ref := model.Ref[model.String](d.index)
	b.defs.Strings.At(ref).Text = d.name()
	return ref.Value()
}

func (b *builder) file(d *rawDef) model.Value {
	ref := model.Ref[model.File](d.index)
	b.defs.Files.At(ref).Name = b.defs.Intern(d.name())
	if group := b.ref(d, "file_group"); group.Bits != 0 {
		b.note(noteFileGroup, ref.Value(), group)
	}
	return ref.Value()
}

func (b *builder) key(d *rawDef) model.Value {
	ref := model.Ref[model.Attribute](d.index)
	key := b.defs.Attributes.At(ref)
	key.Name, key.Description = b.defs.Intern(d.name()), b.defs.Intern(string(d.texts[1]))
	key.Type = pairTypes.decode(d.number("type"))
	return b.keepCode(ref.Value(), d.number("type"), pairTypes.encode(pairTypeOf(key.Type, 0)))
}

func (b *builder) markerClass(d *rawDef) model.Value {
	ref := model.Ref[model.MarkerClass](d.index)
	class := b.defs.MarkerClasses.At(ref)
	class.Category, class.Severity = d.name(), markerSeverities.decode(d.number("type"))
	return b.keepCode(ref.Value(), d.number("type"), markerSeverities.encode(class.Severity))
}

func (b *builder) marker(d *rawDef) model.Value {
	marker := model.Marker{Def: d.identity(), Time: d.number("time"), Text: d.name()}
	marker.Class = model.Ref[model.MarkerClass](b.ref(d, "marker").Bits)
	if owner := b.ref(d, "owner"); owner.Bits != 0 {
		marker.Scope = owner
	}
	return b.defs.Markers.Add(marker).Value()
}

// native keeps a record as it is. An unknown one has the kind of its file as its only value.
func (b *builder) native(d *rawDef) model.Value {
	if d.index == 0 {
		d.index = uint32(b.defs.Natives.Add(model.Native{Def: d.identity()}))
	}
	ref := model.Ref[model.Native](d.index)
	native := b.defs.Natives.At(ref)
	native.Type, native.Code, native.Data = b.recordType(d.code), uint32(d.code), d.texts[0]
	for i, f := range d.syntax().fields {
		switch {
		case f.typ == list:
			native.Values = append(native.Values, b.listOf(d, f.space)...)
		case i == 0 && definedSpace(d.code) != noSpace:
			native.Values = append(native.Values, number(d.numbers[0]))
		case f.isNumber():
			native.Values = append(native.Values, b.valueOf(d, f.space, d.numbers[f.slot]))
		}
	}
	if d.code == recUnknown {
		native.Values = []model.Value{number(uint64(d.file.kind))}
	}
	return ref.Value()
}
