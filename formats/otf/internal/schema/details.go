package schema

import (
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Detail says which detail an implied Native keeps: one that a copy needs and the model lacks.
// It is the Code, and the first value refers to the definition that the detail is about.
type Detail uint32

const (
	DetailStream    Detail = 1<<16 + iota // of a location, unless it has the stream of its own number; 0 for none
	DetailParent                          // of a location, unless that is its main thread
	DetailGroup                           // that a location stands for
	DetailMembers                         // of a group that has groups among them
	DetailScl                             // of a function, if another one has the same file and line
	DetailFileGroup                       // of a file
	DetailCode                            // a type or properties that the model reads differently
)

var DetailNames = map[Detail]string{
	DetailStream: "Stream", DetailParent: "Parent", DetailGroup: "GroupAsProcess", DetailMembers: "Members",
	DetailScl: "SourceLocation", DetailFileGroup: "FileGroup", DetailCode: "Code",
}

// The settings in Header.Storage, and the private data on a Leave that is spelled the other way.
var (
	BareLeaves  = model.Setting{Name: "leaves", Value: "without function"}
	OtherLeave  = []byte{'L'}
	PlaceInCode = "source location"
)

func Number(n uint64) model.Value { return model.Value{Type: model.TypeUint64, Bits: n} }

// Flatten replaces the groups among members by their locations, each only once.
func Flatten(defs *model.Definitions, members []model.Value) []loc {
	var flat []loc
	seen := map[model.Value]bool{}
	for _, member := range members {
		locations := []loc{loc(member.Bits)}
		if member.Target == model.DefGroup {
			locations = defs.Groups.At(groupRef(member.Bits)).Locations
			if seen[member] {
				continue
			}
			seen[member] = true
		}
		for _, location := range locations {
			if v := location.Value(); !seen[v] {
				flat = append(flat, location)
				seen[v] = true
			}
		}
	}
	return flat
}

type (
	loc      = model.Ref[model.Location]
	groupRef = model.Ref[model.Group]
	lineRef  = model.Ref[model.SourceLine]
)

// lineIndex finds the first source location with a given file and line.
type lineIndex map[model.SourceLine]lineRef

func IndexLines(defs *model.Definitions) lineIndex {
	index := lineIndex{}
	for ref, line := range defs.SourceLines.All() {
		if key := (model.SourceLine{File: line.File, Line: line.Line}); index[key] == 0 && line.State != model.Undefined {
			index[key] = ref
		}
	}
	return index
}

func BeginningOf(region *model.Region) model.SourceLine {
	return model.SourceLine{File: region.File, Line: region.BeginLine}
}

func UsualParent(t *topology.Topology, location loc) loc {
	if t.Thread(location) == 0 {
		return 0
	}
	return t.Main(location)
}
