package otf

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// builder turns the raw definitions of a source, and what its events reveal, into the model's.
type builder struct {
	*source
	raw       []*rawDef
	noteTypes map[noteKind]model.Ref[model.RecordType]

	parents    map[loc]loc
	groupOf    map[loc]groupRef // for the groups that record counters as if they were processes
	attributes map[model.Value]uint64
	isComm     map[groupRef]bool
	members    int // that groups have without listing them, in all
	hasHeader  [codeCount]bool
}

func newBuilder(s *source, raw []*rawDef) *builder {
	return &builder{
		source: s, raw: raw, noteTypes: map[noteKind]model.Ref[model.RecordType]{},
		parents: map[loc]loc{}, groupOf: map[loc]groupRef{}, attributes: map[model.Value]uint64{}, isComm: map[groupRef]bool{},
	}
}

// declare gives each token its definition, still empty, and drops the repeated ones.
func (b *builder) declare() {
	// Threads go last, since the first location of a process is its main thread.
	var threads []*rawDef
	b.raw = slices.DeleteFunc(b.raw, func(d *rawDef) bool {
		isThread := d.code == defProcess && d.number("parent") != 0
		if isThread {
			threads = append(threads, d)
		}
		return isThread
	})
	b.raw = append(b.raw, threads...)
	first := map[token]*rawDef{}
	b.raw = slices.DeleteFunc(b.raw, func(d *rawDef) bool {
		sp := definedSpace(d.code)
		if sp == noSpace {
			return false
		}
		t := token{sp, uint32(d.numbers[0])}
		if earlier := first[t]; earlier != nil {
			return !b.declareAgain(d, earlier, t)
		}
		first[t] = d
		b.tokens[sp].add(t.id, b.newDefinition(d, spaces[sp].kind, t.id))
		return false
	})
}

// declareAgain deals with a token that is taken, and reports whether the definition is kept.
func (b *builder) declareAgain(d, earlier *rawDef, t token) bool {
	kind, example := spaces[t.space].kind, fmt.Sprintf("%s %x", spaces[t.space].noun, t.id)
	local := b.locals[d.file.stream]
	isLocal := d.file.stream != earlier.file.stream && local[t] == 0 && t.space != processes
	switch {
	case d.equals(earlier) && d.pairs == nil && !b.refersToLocal(d):
		b.findings.Count(model.Balance{Kind: kind, Read: 1, Rewritten: 1})
		b.findings.Note(model.Note{Effect: model.Rewritten, Kind: kind, Reason: "merged with an equal definition", Count: 1})
		return false
	case isLocal:
		if local == nil {
			local = map[token]uint32{}
			b.locals[d.file.stream] = local
		}
		local[t] = b.newDefinition(d, kind, t.id)
		return true
	}
	b.findings.Warn(fault.Duplicate.Reason, 1, example)
	if t.space == processes {
		b.findings.Count(model.Balance{Kind: kind, Read: 1, Dropped: 1})
		b.findings.Note(model.Note{Effect: model.Dropped, Kind: kind, Reason: "the process is already defined", Count: 1, Example: example})
		return false
	}
	b.newDefinition(d, kind, t.id)
	return true
}

// refersToLocal reports whether a definition uses a token that its stream has redefined.
func (b *builder) refersToLocal(d *rawDef) bool {
	return slices.ContainsFunc(d.syntax().fields[1:], func(f field) bool {
		return f.isNumber() && b.locals[d.file.stream][token{f.space, uint32(d.numbers[f.slot])}] != 0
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
	if t.space == owners {
		if t.space = processes; sc.find(processes, t.id) == 0 && sc.find(groups, t.id) != 0 {
			t.space = groups
		}
	}
	index := sc.find(t.space, t.id)
	if index == 0 && !t.meansNone() {
		index = b.undefined(t)
	}
	return reference(spaces[t.space].kind, index)
}

// ref is need for a field of a definition.
func (b *builder) ref(d *rawDef, name string) model.Value {
	return b.need(d.file.stream, token{d.syntax().field(name).space, uint32(d.number(name))})
}

func (b *builder) undefined(t token) uint32 {
	kind, name := spaces[t.space].kind, fmt.Sprint(spaces[t.space].noun, " ", t.id)
	index := b.defs.New(kind)
	b.tokens[t.space].add(t.id, index)
	b.findings.Warn(fault.Undefined.Reason, 1, fmt.Sprintf("%s %x", spaces[t.space].noun, t.id))
	def := b.defs.At(kind, index)
	*def.Identity() = model.Def{ID: uint64(t.id), State: model.Undefined}
	switch def := def.(type) {
	case *model.String:
		def.Text = name
	case *model.Location:
		def.Name, def.Type = b.defs.Intern(name), model.LocationThread
	case *model.Group:
		def.Name, def.Type = b.defs.Intern(name), groupTypes[t.space]
	case *model.Operation:
		def.Name, def.Role = b.defs.Intern(name), model.RoleOtherCollective
	case *model.Counter:
		def.Name, def.Type = b.defs.Intern(name), model.TypeUint64
	case *model.Attribute:
		def.Name, def.Type = b.defs.Intern(name), model.TypeUint64
	case *model.File:
		def.Name = b.defs.Intern(name)
	case *model.MarkerClass:
		def.Category = name
	case *model.Native:
		def.Code = uint32(spaces[t.space].definer)
	}
	return index
}

var groupTypes = [spaceCount]model.GroupType{
	groups: model.GroupLocations, functionGroups: model.GroupRegions, counterGroups: model.GroupCounters,
}

func (b *builder) note(kind noteKind, about model.Value, values ...model.Value) {
	if b.noteTypes[kind] == 0 {
		b.noteTypes[kind] = b.defs.RecordTypes.Add(model.RecordType{Name: noteNames[kind]})
	}
	b.defs.Natives.Add(model.Native{Type: b.noteTypes[kind], Code: uint32(kind), Values: slices.Insert(values, 0, about)})
}

// recordType names a record that travels as a native one.
func (b *builder) recordType(c code) model.Ref[model.RecordType] {
	if b.recordTypes[c] == 0 && c != recUnknown {
		t := model.RecordType{Name: grammar[c].name}
		for _, f := range grammar[c].fields {
			if f.typ != quoted {
				t.Fields = append(t.Fields, f.name)
			}
		}
		b.recordTypes[c] = b.defs.RecordTypes.Add(t)
	}
	return b.recordTypes[c]
}
