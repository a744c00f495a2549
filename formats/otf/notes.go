package otf

import "github.com/tracecvt/tracecvt/model"

// A note keeps a detail that a copy needs and the model lacks. It is an implied Native whose
// first value refers to the definition that it is about, and whose Code is one of these.
type noteKind uint32

const (
	noteStream    noteKind = 1<<16 + iota // of a location, unless it has the stream of its own number; 0 for none
	noteParent                            // of a location, unless that is its main thread
	noteGroup                             // that a location stands for
	noteMembers                           // of a group that has groups among them
	noteScl                               // of a function, if another one has the same file and line
	noteFileGroup                         // of a file
	noteCode                              // a type or properties that the model reads differently
)

var noteNames = map[noteKind]string{
	noteStream: "Stream", noteParent: "Parent", noteGroup: "GroupAsProcess", noteMembers: "Members",
	noteScl: "SourceLocation", noteFileGroup: "FileGroup", noteCode: "Code",
}

// The settings in Header.Storage, and the private note on a Leave that is spelled the other way.
var (
	bareLeaves  = model.Setting{Name: "leaves", Value: "without function"}
	otherLeave  = []byte{'L'}
	placeInCode = "source location"
)

func number(n uint64) model.Value { return model.Value{Type: model.TypeUint64, Bits: n} }

type noteKey struct {
	kind  noteKind
	about model.Value
}

// notes finds the notes of a trace, and the key-value pairs on its definitions.
type notes struct {
	details map[noteKey][]model.Value
	pairs   map[model.Value][]*model.Native
}

func collectNotes(defs *model.Definitions) notes {
	n := notes{map[noteKey][]model.Value{}, map[model.Value][]*model.Native{}}
	for _, native := range defs.Natives.All() {
		switch kind := noteKind(native.Code); {
		case len(native.Values) < 2:
		case kind >= noteStream:
			n.details[noteKey{kind, native.Values[0]}] = native.Values[1:]
		case native.Code == uint32(recPair) && len(native.Values) == 3:
			n.pairs[native.Values[0]] = append(n.pairs[native.Values[0]], native)
		}
	}
	return n
}

// find returns the first value of a note.
func (n notes) find(kind noteKind, about model.Value) (model.Value, bool) {
	if values := n.details[noteKey{kind, about}]; values != nil {
		return values[0], true
	}
	return model.Value{}, false
}

// flatten replaces the groups among members by their locations, each only once.
func flatten(defs *model.Definitions, members []model.Value) []loc {
	var flat []loc
	seen := map[model.Value]bool{}
	for _, member := range members {
		locations := []loc{loc(member.Bits)}
		if member.Target == model.DefGroup {
			if locations = defs.Groups.At(groupRef(member.Bits)).Locations; seen[member] {
				continue
			}
			seen[member] = true
		}
		for _, location := range locations {
			if v := location.Value(); !seen[v] {
				flat, seen[v] = append(flat, location), true
			}
		}
	}
	return flat
}

type (
	loc       = model.Ref[model.Location]
	groupRef  = model.Ref[model.Group]
	commRef   = model.Ref[model.Comm]
	regionRef = model.Ref[model.Region]
	lineRef   = model.Ref[model.SourceLine]
)

// lineIndex finds the first source location with a given file and line.
type lineIndex map[model.SourceLine]lineRef

func indexLines(defs *model.Definitions) lineIndex {
	index := lineIndex{}
	for ref, line := range defs.SourceLines.All() {
		if key := (model.SourceLine{File: line.File, Line: line.Line}); index[key] == 0 && line.State != model.Undefined {
			index[key] = ref
		}
	}
	return index
}

func beginningOf(region *model.Region) model.SourceLine {
	return model.SourceLine{File: region.File, Line: region.BeginLine}
}
