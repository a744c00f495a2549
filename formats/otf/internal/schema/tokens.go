package schema

import (
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// Spaces gives the record that defines a token, and what it becomes in the model.
var Spaces = [wire.SpaceCount]struct {
	Noun    string
	Definer wire.Code
	Kind    model.Kind
}{
	wire.Processes:      {"process", wire.DefProcess, model.DefLocation},
	wire.Groups:         {"process group", wire.DefProcessGroup, model.DefGroup},
	wire.Functions:      {"function", wire.DefFunction, model.DefRegion},
	wire.FunctionGroups: {"function group", wire.DefFunctionGroup, model.DefGroup},
	wire.Collectives:    {"collective operation", wire.DefCollective, model.DefOperation},
	wire.Counters:       {"counter", wire.DefCounter, model.DefCounter},
	wire.CounterGroups:  {"counter group", wire.DefCounterGroup, model.DefGroup},
	wire.Scls:           {"source location", wire.DefScl, model.DefSourceLine},
	wire.SclFiles:       {"source file", wire.DefSclFile, model.DefString},
	wire.Files:          {"file", wire.DefFile, model.DefFile},
	wire.FileGroups:     {"file group", wire.DefFileGroup, model.DefNative},
	wire.Keys:           {"key", wire.DefKey, model.DefAttribute},
	wire.AttributeLists: {"attribute list", wire.DefAttributeList, model.DefNative},
	wire.MarkerClasses:  {"marker", wire.DefMarkerClass, model.DefMarkerClass},
}

// DefinedSpace returns the space in which a record defines its first field, if it does.
func DefinedSpace(c wire.Code) wire.Space {
	if fields := wire.Grammar[c].Fields; len(fields) > 0 && Spaces[fields[0].Space].Definer == c {
		return fields[0].Space
	}
	return wire.NoSpace
}

// Reference returns the value that refers to a definition.
func Reference(kind model.Kind, index uint32) model.Value {
	return model.Value{Type: model.TypeRef, Target: kind, Bits: uint64(index)}
}
