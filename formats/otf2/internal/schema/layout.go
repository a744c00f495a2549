package schema

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Space is a set of definitions that share ids: a kind of the model, or one of those below,
// whose definitions are all of kind DefNative.
type Space = model.Kind

const (
	callsites Space = 240 + iota
	callpaths
	cartDimensions
	cartTopologies
)

var nativeSpaces = map[string]Space{
	"Callsite": callsites, "Callpath": callpaths, "CartDimension": cartDimensions, "CartTopology": cartTopologies,
}

// KindIn returns the kind of the definitions in a space.
func KindIn(in Space) model.Kind {
	if in >= callsites {
		return model.DefNative
	}
	return in
}

// SpaceName names a space, for layouts and messages.
func SpaceName(in Space) string {
	for name, native := range nativeSpaces {
		if native == in {
			return name
		}
	}
	return strings.TrimPrefix(in.String(), "Def")
}

var spacesByName = func() map[string]Space {
	spaces := map[string]Space{}
	for in := model.DefString; in <= cartTopologies; in++ {
		spaces[SpaceName(in)] = in
	}
	return spaces
}()

// encoding is how one field lies in a record.
type encoding uint8

// The encodings.
const (
	AsByte encoding = iota + 1
	AsPacked32
	AsPacked64
	AsSigned64
	AsTime // 8 bytes
	AsID
	AsText
	AsTyped
	AsSample
	AsMetricScope
	AsMarkerScope
	AsProperty // a byte and a typed value, which make two values
)

var encodingsByName = map[string]encoding{
	"u8": AsByte, "c32": AsPacked32, "c64": AsPacked64, "s64": AsSigned64, "time": AsTime, "text": AsText,
	"typed": AsTyped, "sample": AsSample, "property": AsProperty,
	"metric_scope": AsMetricScope, "marker_scope": AsMarkerScope,
}

var encodingsByType = map[model.Type]encoding{
	model.TypeUint8: AsByte, model.TypeUint32: AsPacked32, model.TypeUint64: AsPacked64,
	model.TypeInt64: AsSigned64, model.TypeRef: AsID,
}

// Field is one field of a record.
type Field struct {
	Name     string
	Encoding encoding
	Space    Space        // for AsID
	Count    encoding     // of the length of a list; 0 for a single value
	appended bool         // older writers end the record before this field
	Member   *model.Field // what holds the field in the model, if anything does as it is
}

// Width returns how many bytes a packed field has at most.
func (f *Field) Width() uint8 {
	if f.Encoding == AsPacked32 || f.Encoding == AsID {
		return 4
	}
	return 8
}

// Layout describes one type of record.
type Layout struct {
	ID         uint8
	Name       string
	Kind       model.Kind
	Fields     []Field
	Space      Space // in which a definition's first field is its own id; 0 if it has none
	Bare       bool  // an event of one packed integer, without a length
	PackedOnly bool  // an event of bytes, packed integers and packed ids alone

	// For an event with a rank: the location that it names, and the communicator or window in
	// which it counts.
	Rank, Peer, within *model.Field
}

// declare makes a layout from its fields in wire order. A field is a name from kind.Fields(),
// whose type gives the encoding, or else name:encoding. An encoding may be @Space for an id, or
// count[element] for a list. "+" starts the fields that later versions appended.
func declare(id uint8, name string, kind model.Kind, fields string) *Layout {
	l, appended := &Layout{ID: id, Name: name, Kind: kind}, false
	for word := range strings.FieldsSeq(fields) {
		if word == "+" {
			appended = true
			continue
		}
		f := declareField(kind, word)
		f.appended = appended
		if f.Name == "id" {
			l.Space = f.Space
		}
		l.Fields = append(l.Fields, f)
	}
	return l
}

func declareField(kind model.Kind, word string) Field {
	name, spelling, isSpelled := strings.Cut(word, ":")
	f := Field{Name: name}
	if kind != model.DefNative && kind != model.Snapshot {
		f.Member = findField(kind, func(m model.Field) bool { return m.Name == name })
	}
	if count, element, isList := strings.Cut(strings.TrimSuffix(spelling, "]"), "["); isList {
		f.Count, spelling = encodingsByName[count], element
	}
	switch target, isID := strings.CutPrefix(spelling, "@"); {
	case isID:
		f.Encoding, f.Space = AsID, spacesByName[target]
	case isSpelled:
		f.Encoding = encodingsByName[spelling]
	case name == "id":
		f.Encoding, f.Space = AsID, kind
	case f.Member != nil:
		f.Encoding, f.Space = encodingsByType[f.Member.Type], f.Member.Target
	}
	if f.Encoding == 0 || f.Encoding == AsID && f.Space == 0 {
		panic("otf2: cannot resolve the field " + word + " of " + kind.String())
	}
	return f
}

func findField(kind model.Kind, matches func(model.Field) bool) *model.Field {
	if i := slices.IndexFunc(kind.Fields(), matches); i >= 0 {
		return &kind.Fields()[i]
	}
	return nil
}

func event(id uint8, kind model.Kind, fields string) *Layout {
	l := declare(id, kind.String(), kind, fields)
	l.PackedOnly = !slices.ContainsFunc(l.Fields, func(f Field) bool {
		return f.Member == nil || f.Encoding == AsTime || f.Space == model.DefIoParadigm
	})
	l.Rank, l.Peer = relate.FieldFor(kind, model.UseRank), relate.FieldFor(kind, model.UsePeer)
	l.within = findField(kind, func(m model.Field) bool { return m.Target == model.DefComm || m.Target == model.DefWindow })
	return l
}

func bareEvent(id uint8, kind model.Kind, field string) *Layout {
	l := event(id, kind, field)
	l.Bare = true
	return l
}

// HasRoot reports whether the rank of the event is that of the root of an MPI collective.
func (l *Layout) HasRoot() bool {
	return l.Kind == model.CollectiveEnd || l.Kind == model.CollectiveComplete
}

// CommOf returns the communicator in which the rank of e counts.
func (l *Layout) CommOf(e *model.Event, defs *model.Definitions) model.Ref[model.Comm] {
	within := l.within.Get(e)
	if within.Target == model.DefWindow {
		return defs.Windows.At(model.Ref[model.Window](within.Bits)).Comm
	}
	return model.Ref[model.Comm](within.Bits)
}

// Layouts are the records of one kind of file, by id.
type Layouts [256]*Layout

func byID(list ...*Layout) *Layouts {
	table := new(Layouts)
	for _, l := range list {
		table[l.ID] = l
	}
	return table
}

// BareIDs marks the records that have no length.
func (t *Layouts) BareIDs() *[256]bool {
	var bare [256]bool
	for id, l := range t {
		bare[id] = l != nil && l.Bare
	}
	return &bare
}

// Without returns a copy of the table in which some records are unknown.
func (t Layouts) Without(ids ...uint8) *Layouts {
	for _, id := range ids {
		t[id] = nil
	}
	return &t
}
