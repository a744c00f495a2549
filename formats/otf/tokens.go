package otf

import "github.com/tracecvt/tracecvt/model"

// space is a set of tokens, the numbers by which records refer to definitions.
type space uint8

const (
	noSpace space = iota
	processes
	groups
	functions
	functionGroups
	collectives
	counters
	counterGroups
	scls
	sclFiles
	files
	fileGroups
	keys
	attributeLists
	markerClasses
	owners // a process, or else a group
	spaceCount
)

// spaces gives the record that defines a token, and what it becomes in the model.
var spaces = [spaceCount]struct {
	noun    string
	definer code
	kind    model.Kind
}{
	processes:      {"process", defProcess, model.DefLocation},
	groups:         {"process group", defProcessGroup, model.DefGroup},
	functions:      {"function", defFunction, model.DefRegion},
	functionGroups: {"function group", defFunctionGroup, model.DefGroup},
	collectives:    {"collective operation", defCollective, model.DefOperation},
	counters:       {"counter", defCounter, model.DefCounter},
	counterGroups:  {"counter group", defCounterGroup, model.DefGroup},
	scls:           {"source location", defScl, model.DefSourceLine},
	sclFiles:       {"source file", defSclFile, model.DefString},
	files:          {"file", defFile, model.DefFile},
	fileGroups:     {"file group", defFileGroup, model.DefNative},
	keys:           {"key", defKey, model.DefAttribute},
	attributeLists: {"attribute list", defAttributeList, model.DefNative},
	markerClasses:  {"marker", defMarkerClass, model.DefMarkerClass},
}

// definedSpace returns the space in which a record defines its first field, if it does.
func definedSpace(c code) space {
	if fields := grammar[c].fields; len(fields) > 0 && spaces[fields[0].space].definer == c {
		return fields[0].space
	}
	return noSpace
}

type token struct {
	space space
	id    uint32
}

// meansNone reports whether the token, if nothing defines it, refers to nothing at all. A call
// or a value is always of something.
func (t token) meansNone() bool {
	return t.id == 0 && t.space != functions && t.space != counters && t.space != keys
}

// tokenTable maps tokens to references. Most are close to the first one, and get a slice.
type tokenTable struct {
	base, count uint32
	dense       []uint32
	sparse      map[uint32]uint32
}

func (t *tokenTable) find(id uint32) uint32 {
	if i := id - t.base; i < uint32(len(t.dense)) && t.dense[i] != 0 {
		return t.dense[i]
	}
	return t.sparse[id]
}

func (t *tokenTable) add(id, ref uint32) {
	const slack = 1 << 12
	if t.count++; t.count == 1 {
		t.base, t.sparse = id&^(slack-1), map[uint32]uint32{}
	}
	i := id - t.base
	if i >= slack+4*t.count {
		t.sparse[id] = ref
		return
	}
	for uint32(len(t.dense)) <= i {
		t.dense = append(t.dense, 0)
	}
	t.dense[i] = ref
}

// scope resolves tokens for one stream: by its own definitions, and then by anyone's.
type scope struct {
	global *[spaceCount]tokenTable
	local  map[token]uint32 // only those that differ from the global ones
}

// find returns the index of a token's definition, or 0.
func (s *scope) find(sp space, id uint32) uint32 {
	if s.local != nil {
		if ref, ok := s.local[token{sp, id}]; ok {
			return ref
		}
	}
	return s.global[sp].find(id)
}

// value returns the content of a numeric field as the model has it in native records.
func (s *scope) value(sp space, number uint64) model.Value {
	if sp == noSpace {
		return model.Value{Type: model.TypeUint64, Bits: number}
	}
	return reference(spaces[sp].kind, s.find(sp, uint32(number)))
}

func reference(kind model.Kind, index uint32) model.Value {
	return model.Value{Type: model.TypeRef, Target: kind, Bits: uint64(index)}
}
