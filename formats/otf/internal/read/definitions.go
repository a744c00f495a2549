package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// maxMembers bounds the groups, which can list each other and so be far larger than their text.
const maxMembers = 1 << 24

// definers fill in the definition of a record, and return what its key-value pairs are about.
// The other records are kept as native ones.
var definers = [wire.CodeCount]func(*builder, *rawDef) model.Value{
	wire.DefVersion: (*builder).header, wire.DefUniqueID: (*builder).header, wire.DefCreator: (*builder).header,
	wire.DefResolution:    (*builder).header,
	wire.DefTimeRange:     (*builder).timeRange,
	wire.DefComment:       (*builder).comment,
	wire.DefProcess:       (*builder).process,
	wire.DefProcessGroup:  (*builder).processGroup,
	wire.DefFunction:      (*builder).function,
	wire.DefFunctionGroup: (*builder).namedGroup, wire.DefCounterGroup: (*builder).namedGroup,
	wire.DefCollective:  (*builder).collective,
	wire.DefCounter:     (*builder).counter,
	wire.DefScl:         (*builder).scl,
	wire.DefSclFile:     (*builder).sclFile,
	wire.DefFile:        (*builder).file,
	wire.DefKey:         (*builder).key,
	wire.DefMarkerClass: (*builder).markerClass,
	wire.DefMarker:      (*builder).marker,
}

// define fills in all that the definition and marker files say.
func (b *builder) define() error {
	// Strings are indexed by their text as soon as one is interned.
	for _, d := range b.raw {
		if d.Code == wire.DefSclFile {
			b.sclFile(d)
		}
	}
	for _, d := range b.raw {
		define := definers[d.Code]
		if define == nil {
			define = (*builder).native
		}
		b.keepPairs(d, define(b, d))
		if b.members > maxMembers {
			return fmt.Errorf("groups within process groups have more than the limit of %d members in all", maxMembers)
		}
	}
	if b.defs.Clock.Resolution == 0 {
		b.defs.Clock.Resolution = schema.DefaultResolution
		b.defs.Clock.Assumed = true
		fault.Warn(&b.findings, fault.NoClock, 1, "")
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
		native := model.Native{Def: d.identity(), Type: b.pairType(), Code: uint32(wire.RecPair)}
		if p.value.Type == model.TypeBytes {
			p.value = model.Value{}
			native.Data = d.pairs.array(p)
		}
		native.Values = []model.Value{about, b.need(d.file.Stream, token{wire.Keys, p.key}), p.value}
		b.defs.Natives.Add(native)
	}
}

func (b *builder) pairType() model.Ref[model.RecordType] {
	if b.recordTypes[wire.RecPair] == 0 {
		b.recordTypes[wire.RecPair] = b.defs.RecordTypes.Add(model.RecordType{Name: wire.Grammar[wire.RecPair].Name, Fields: []string{"of", "key", "value"}})
	}
	return b.recordTypes[wire.RecPair]
}

// header takes the first record of each kind. Later ones travel as native records.
func (b *builder) header(d *rawDef) model.Value {
	if b.hasHeader[d.Code] {
		return b.native(d)
	}
	b.hasHeader[d.Code] = true
	header, clock, n := &b.defs.Header, &b.defs.Clock, d.Numbers
	switch d.Code {
	case wire.DefVersion:
		header.Version = strings.TrimSpace(fmt.Sprintf("%d.%d.%d %s", n[0], n[1], n[2], d.name()))
	case wire.DefUniqueID:
		header.TraceID = n[0]
	case wire.DefCreator:
		header.Creator = d.name()
	case wire.DefResolution:
		clock.Resolution = n[0]
	}
	return schema.Number(uint64(d.Code))
}

// timeRange widens the range of the trace, since each stream may declare its own.
func (b *builder) timeRange(d *rawDef) model.Value {
	clock := &b.defs.Clock
	first, last := d.Numbers[0], max(d.Numbers[0], d.Numbers[1])
	if clock.HasRange {
		first, last = min(first, clock.Start), max(last, clock.Start+clock.Length)
	}
	if clock.HasRange || d.file.Stream != 0 {
		b.findings.Add(model.Rewritten, 0, rangesJoined)
	}
	clock.Start, clock.Length = first, last-first
	clock.HasRange = true
	b.hasRange[d.file.Stream] = true
	return schema.Number(uint64(d.Code))
}

// dropPartialRange forgets a range that says nothing about some of the streams.
func (b *builder) dropPartialRange() {
	isUncovered := func(file *streamFile) bool { return file.Kind == wire.EventsFile && !b.hasRange[file.Stream] }
	if clock := &b.defs.Clock; !b.hasRange[0] && slices.ContainsFunc(b.files, isUncovered) {
		clock.Start, clock.Length = 0, 0
		clock.HasRange = false
	}
}

func (b *builder) comment(d *rawDef) model.Value {
	if b.defs.Clock.Wall.IsZero() {
		b.defs.Clock.Wall = schema.ParseStart(d.name())
	}
	return b.defs.Remarks.Add(model.Remark{Def: d.identity(), Text: d.name()}).Value()
}

func (b *builder) process(d *rawDef) model.Value {
	ref := loc(d.index)
	location := b.defs.Locations.At(ref)
	location.Type = model.LocationThread
	if d.name() != "" {
		location.Name = b.defs.Intern(d.name())
	}
	if d.Number("parent") != 0 {
		b.parents[ref] = loc(b.ref(d, "parent").Bits)
	}
	return ref.Value()
}

func (b *builder) namedGroup(d *rawDef) model.Value {
	group := b.defs.Groups.At(groupRef(d.index))
	group.Name, group.Type = b.defs.Intern(d.name()), groupTypes[schema.DefinedSpace(d.Code)]
	return groupRef(d.index).Value()
}

func (b *builder) processGroup(d *rawDef) model.Value {
	about, group := b.namedGroup(d), b.defs.Groups.At(groupRef(d.index))
	members := slices.DeleteFunc(b.listOf(d, wire.Owners), func(member model.Value) bool { return member.Bits == 0 })
	if slices.ContainsFunc(members, func(member model.Value) bool { return member.Target == model.DefGroup }) {
		b.nest(group, members)
		b.addDetail(schema.DetailMembers, about, members...)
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
		group.Locations = schema.Flatten(&b.defs, members)
	}
}

func (b *builder) listOf(d *rawDef, sp wire.Space) []model.Value {
	values := make([]model.Value, len(d.List))
	for i, id := range d.List {
		values[i] = b.valueOf(d, sp, uint64(id))
	}
	return values
}

func (b *builder) valueOf(d *rawDef, sp wire.Space, n uint64) model.Value {
	if sp == wire.NoSpace {
		return schema.Number(n)
	}
	return b.need(d.file.Stream, token{sp, uint32(n)})
}

func (b *builder) function(d *rawDef) model.Value {
	ref := regionRef(d.index)
	b.defs.Regions.At(ref).Name = b.defs.Intern(d.name())
	category := groupRef(b.ref(d, "function_group").Bits)
	if category != 0 {
		group := b.defs.Groups.At(category)
		group.Regions = append(group.Regions, ref)
	}
	b.ref(d, "scl")
	return ref.Value()
}

// placeFunctions gives functions what their groups and source locations say, wherever those are defined.
func (b *builder) placeFunctions() {
	lines := schema.IndexLines(&b.defs)
	for _, d := range b.raw {
		if d.Code != wire.DefFunction {
			continue
		}
		region, group := b.defs.Regions.At(regionRef(d.index)), b.defs.Groups.At(groupRef(b.ref(d, "function_group").Bits))
		region.Paradigm, region.Role = naming.Classify(d.name(), b.defs.Text(group.Name))
		if d.Number("scl") == 0 {
			continue
		}
		scl := lineRef(b.ref(d, "scl").Bits)
		region.File, region.BeginLine = b.defs.SourceLines.At(scl).File, b.defs.SourceLines.At(scl).Line
		if lines[schema.BeginningOf(region)] != scl || schema.BeginningOf(region) == (model.SourceLine{}) {
			b.addDetail(schema.DetailScl, regionRef(d.index).Value(), scl.Value())
		}
	}
}

// keepCode keeps a number that the encoder would not arrive at from the model.
func (b *builder) keepCode(about model.Value, read, encoded uint64) model.Value {
	if read != encoded {
		b.addDetail(schema.DetailCode, about, schema.Number(read))
	}
	return about
}

func (b *builder) collective(d *rawDef) model.Value {
	ref := model.Ref[model.Operation](d.index)
	operation := b.defs.Operations.At(ref)
	operation.Name = b.defs.Intern(d.name())
	operation.Role = cmp.Or(schema.CollectiveRoles.Decode(d.Number("type")), model.RoleOtherCollective)
	return b.keepCode(ref.Value(), d.Number("type"), schema.CollectiveRoles.Encode(operation.Role))
}

func (b *builder) counter(d *rawDef) model.Value {
	ref, properties := model.Ref[model.Counter](d.index), schema.CounterProperties(d.Number("properties"))
	counter := b.defs.Counters.At(ref)
	unit, base, exponent := parseUnit(string(d.Texts[1]))
	counter.Name, counter.Unit = b.defs.Intern(d.name()), b.defs.Intern(unit)
	counter.Base, counter.Exponent = base, exponent
	counter.Mode, counter.Type = properties.Mode(), properties.ValueType()
	if strings.HasPrefix(d.name(), "PAPI_") {
		counter.Source = model.SourcePAPI
	}
	groupField := "counter_group"
	if d.Number("regroup") != 0 {
		groupField = "regroup"
	}
	category := groupRef(b.ref(d, groupField).Bits)
	if category != 0 {
		group := b.defs.Groups.At(category)
		group.Counters = append(group.Counters, ref)
	}
	return b.keepCode(ref.Value(), uint64(properties), uint64(schema.PropertiesOf(counter)))
}

func (b *builder) scl(d *rawDef) model.Value {
	line := b.defs.SourceLines.At(lineRef(d.index))
	line.File, line.Line = model.Ref[model.String](b.ref(d, "scl_file").Bits), uint32(d.Number("line"))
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
	group := b.ref(d, "file_group")
	if group.Bits != 0 {
		b.addDetail(schema.DetailFileGroup, ref.Value(), group)
	}
	return ref.Value()
}

func (b *builder) key(d *rawDef) model.Value {
	ref := model.Ref[model.Attribute](d.index)
	key := b.defs.Attributes.At(ref)
	key.Name, key.Description = b.defs.Intern(d.name()), b.defs.Intern(string(d.Texts[1]))
	key.Type = schema.PairTypes.Decode(d.Number("type"))
	return b.keepCode(ref.Value(), d.Number("type"), schema.PairTypes.Encode(schema.PairTypeOf(key.Type, 0)))
}

func (b *builder) markerClass(d *rawDef) model.Value {
	ref := model.Ref[model.MarkerClass](d.index)
	class := b.defs.MarkerClasses.At(ref)
	class.Category, class.Severity = d.name(), schema.MarkerSeverities.Decode(d.Number("type"))
	return b.keepCode(ref.Value(), d.Number("type"), schema.MarkerSeverities.Encode(class.Severity))
}

func (b *builder) marker(d *rawDef) model.Value {
	marker := model.Marker{Def: d.identity(), Time: d.Number("time"), Text: d.name()}
	marker.Class = model.Ref[model.MarkerClass](b.ref(d, "marker").Bits)
	owner := b.ref(d, "owner")
	if owner.Bits != 0 {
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
	native.Type = b.recordType(d.Code)
	native.Code = uint32(d.Code)
	native.Data = d.Texts[0]
	for i, f := range d.Syntax().Fields {
		switch {
		case f.Typ == wire.AsList:
			native.Values = append(native.Values, b.listOf(d, f.Space)...)
		case i == 0 && schema.DefinedSpace(d.Code) != wire.NoSpace:
			native.Values = append(native.Values, schema.Number(d.Numbers[0]))
		case f.IsNumber():
			native.Values = append(native.Values, b.valueOf(d, f.Space, d.Numbers[f.Slot]))
		}
	}
	if d.Code == wire.RecUnknown {
		native.Values = []model.Value{schema.Number(uint64(d.file.Kind))}
	}
	return ref.Value()
}
