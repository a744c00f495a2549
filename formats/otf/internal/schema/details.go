package schema

import (
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Detail is the Code of an implied Native that keeps what a copy needs and the model lacks. Its
// first value refers to the definition that it is about.
type Detail uint32

// The details, and what each is about.
const (
	DetailStream    Detail = 1<<16 + iota // of a location, unless it has the stream of its own number; 0 for none
	DetailParent                          // of a location, unless that is its main thread
	DetailGroup                           // that a location stands for
	DetailMembers                         // of a group that has groups among them
	DetailScl                             // of a function, if another one has the same file and line
	DetailFileGroup                       // of a file
	DetailCode                            // a type or properties that the model reads differently
)

// DetailNames name the record types of the details.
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

// Number returns n as a value.
func Number(n uint64) model.Value { return model.Value{Type: model.TypeUint64, Bits: n} }

// Flatten replaces the groups among members by their locations, each only once.
func Flatten(defs *model.Definitions, members []model.Value) []topology.Loc {
	var flat []topology.Loc
	seen := map[model.Value]bool{}
	for _, member := range members {
		locations := []topology.Loc{topology.Loc(member.Bits)}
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
	groupRef = model.Ref[model.Group]
	lineRef  = model.Ref[model.SourceLine]
)

// LineIndex finds the first source location with a given file and line.
type LineIndex map[model.SourceLine]lineRef

// IndexLines returns the index of the source lines that are defined so far.
func IndexLines(defs *model.Definitions) LineIndex {
	index := LineIndex{}
	for ref, line := range defs.SourceLines.All() {
		if key := (model.SourceLine{File: line.File, Line: line.Line}); index[key] == 0 && line.State != model.Undefined {
			index[key] = ref
		}
	}
	return index
}

// BeginningOf returns the place at which a region begins.
func BeginningOf(region *model.Region) model.SourceLine {
	return model.SourceLine{File: region.File, Line: region.BeginLine}
}

// UsualParent returns the main thread for any other thread, and 0 for itself.
func UsualParent(t *topology.Topology, location topology.Loc) topology.Loc {
	if t.Thread(location) == 0 {
		return 0
	}
	return t.Main(location)
}
