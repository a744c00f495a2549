package read

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// builder turns the raw definitions of a source, and what its events reveal, into the model's.
type builder struct {
	*source
	raw         []*rawDef
	detailTypes map[schema.Detail]model.Ref[model.RecordType]

	parents    map[loc]loc
	groupOf    map[loc]groupRef // for the groups that record counters as if they were processes
	attributes map[model.Value]uint64
	isComm     map[groupRef]bool
	members    int // that groups have without listing them, in all
	hasHeader  [wire.CodeCount]bool
	hasRange   map[uint32]bool // by stream
}

func newBuilder(s *source, raw []*rawDef) *builder {
	return &builder{
		source: s, raw: raw, detailTypes: map[schema.Detail]model.Ref[model.RecordType]{},
		parents: map[loc]loc{}, groupOf: map[loc]groupRef{}, attributes: map[model.Value]uint64{}, isComm: map[groupRef]bool{},
		hasRange: map[uint32]bool{},
	}
}

// declare gives each token its definition, still empty, and drops the repeated ones.
func (b *builder) declare() {
	// Threads go last, since the first location of a process is its main thread.
	var threads []*rawDef
	b.raw = slices.DeleteFunc(b.raw, func(d *rawDef) bool {
		isThread := d.Code == wire.DefProcess && d.Number("parent") != 0
		if isThread {
			threads = append(threads, d)
		}
		return isThread
	})
	b.raw = append(b.raw, threads...)
	first := map[token]*rawDef{}
	b.raw = slices.DeleteFunc(b.raw, func(d *rawDef) bool {
		sp := schema.DefinedSpace(d.Code)
		if sp == wire.NoSpace {
			return false
		}
		t := token{sp, uint32(d.Numbers[0])}
		if earlier := first[t]; earlier != nil {
			return !b.declareAgain(d, earlier, t)
		}
		first[t] = d
		b.tokens[sp].Put(uint64(t.id), b.newDefinition(d, schema.Spaces[sp].Kind, t.id))
		return false
	})
}

// declareAgain deals with a token that is taken, and reports whether the definition is kept.
func (b *builder) declareAgain(d, earlier *rawDef, t token) bool {
	kind, example := schema.Spaces[t.space].Kind, fmt.Sprintf("%s %x", schema.Spaces[t.space].Noun, t.id)
	local := b.locals[d.file.Stream]
	isLocal := d.file.Stream != earlier.file.Stream && local[t] == 0 && t.space != wire.Processes
	switch {
	case d.equals(earlier) && d.pairs == nil && !b.refersToLocal(d):
		b.findings.Count(model.Balance{Kind: kind, Read: 1, Rewritten: 1})
		b.findings.Note(mergedDefinition.Note(model.Rewritten, kind, 1, ""))
		return false
	case isLocal:
		if local == nil {
			local = map[token]uint32{}
			b.locals[d.file.Stream] = local
		}
		local[t] = b.newDefinition(d, kind, t.id)
		return true
	}
	fault.Warn(&b.findings, fault.Duplicate, 1, example)
	if t.space == wire.Processes {
		b.findings.Count(model.Balance{Kind: kind, Read: 1, Dropped: 1})
		b.findings.Note(repeatedProcess.Note(model.Dropped, kind, 1, example))
		return false
	}
	b.newDefinition(d, kind, t.id)
	return true
}

// refersToLocal reports whether a definition uses a token that its stream has redefined.
func (b *builder) refersToLocal(d *rawDef) bool {
	return slices.ContainsFunc(d.Syntax().Fields[1:], func(f wire.Field) bool {
		return f.IsNumber() && b.locals[d.file.Stream][token{f.Space, uint32(d.Numbers[f.Slot])}] != 0
	})
}

func (b *builder) newDefinition(d *rawDef, kind model.Kind, id uint32) uint32 {
	d.index = b.defs.New(kind)
	*b.defs.At(kind, d.index).Identity() = model.Def{ID: uint64(id), Order: d.order, State: model.Declared}
	return d.index
}

// need resolves a token, and makes up its definition if there is none.
func (b *builder) need(stream uint32, t token) model.Value {
	sc := b.scopeOf(stream)
	if t.space == wire.Owners {
		t.space = wire.Processes
		if sc.find(wire.Processes, t.id) == 0 && sc.find(wire.Groups, t.id) != 0 {
			t.space = wire.Groups
		}
	}
	index := sc.find(t.space, t.id)
	if index == 0 && !t.meansNone() {
		index = b.undefined(t)
	}
	return schema.Reference(schema.Spaces[t.space].Kind, index)
}

// ref is need for a field of a definition.
func (b *builder) ref(d *rawDef, name string) model.Value {
	return b.need(d.file.Stream, token{d.Syntax().Field(name).Space, uint32(d.Number(name))})
}

func (b *builder) undefined(t token) uint32 {
	kind, name := schema.Spaces[t.space].Kind, fmt.Sprint(schema.Spaces[t.space].Noun, " ", t.id)
	index := b.defs.New(kind)
	b.tokens[t.space].Put(uint64(t.id), index)
	fault.Warn(&b.findings, fault.Undefined, 1, fmt.Sprintf("%s %x", schema.Spaces[t.space].Noun, t.id))
	def := b.defs.At(kind, index)
	*def.Identity() = model.Def{ID: uint64(t.id), State: model.Undefined}
	switch def := def.(type) {
	case *model.String:
		def.Text = name
	case *model.Location:
		def.Name = b.defs.Intern(name)
		def.Type = model.LocationThread
	case *model.Group:
		def.Name = b.defs.Intern(name)
		def.Type = groupTypes[t.space]
	case *model.Operation:
		def.Name = b.defs.Intern(name)
		def.Role = model.RoleOtherCollective
	case *model.Counter:
		def.Name = b.defs.Intern(name)
		def.Type = model.TypeUint64
	case *model.Attribute:
		def.Name = b.defs.Intern(name)
		def.Type = model.TypeUint64
	case *model.File:
		def.Name = b.defs.Intern(name)
	case *model.MarkerClass:
		def.Category = name
	case *model.Native:
		def.Code = uint32(schema.Spaces[t.space].Definer)
	}
	return index
}

var groupTypes = [wire.SpaceCount]model.GroupType{
	wire.Groups: model.GroupLocations, wire.FunctionGroups: model.GroupRegions, wire.CounterGroups: model.GroupCounters,
}

// addDetail adds the implied definition that keeps a detail for a copy.
func (b *builder) addDetail(kind schema.Detail, about model.Value, values ...model.Value) {
	if b.detailTypes[kind] == 0 {
		b.detailTypes[kind] = b.defs.RecordTypes.Add(model.RecordType{Name: schema.DetailNames[kind]})
	}
	b.defs.Natives.Add(model.Native{Type: b.detailTypes[kind], Code: uint32(kind), Values: slices.Insert(values, 0, about)})
}

// recordType names a record that travels as a native one.
func (b *builder) recordType(c wire.Code) model.Ref[model.RecordType] {
	if b.recordTypes[c] == 0 && c != wire.RecUnknown {
		t := model.RecordType{Name: wire.Grammar[c].Name}
		for _, f := range wire.Grammar[c].Fields {
			if f.Typ != wire.AsQuoted {
				t.Fields = append(t.Fields, f.Name)
			}
		}
		b.recordTypes[c] = b.defs.RecordTypes.Add(t)
	}
	return b.recordTypes[c]
}
