package otf2

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// space is a set of definitions that share ids: a kind of the model, or one of those below,
// whose definitions are all of kind DefNative.
type space = model.Kind

const (
	callsites space = 240 + iota
	callpaths
	cartDimensions
	cartTopologies
)

var nativeSpaces = map[string]space{
	"Callsite": callsites, "Callpath": callpaths, "CartDimension": cartDimensions, "CartTopology": cartTopologies,
}

// kindIn returns the kind of the definitions in a space.
func kindIn(in space) model.Kind {
	if in >= callsites {
		return model.DefNative
	}
	return in
}

func spaceName(in space) string {
	for name, native := range nativeSpaces {
		if native == in {
			return name
		}
	}
	return strings.TrimPrefix(in.String(), "Def")
}

var spacesByName = func() map[string]space {
	spaces := map[string]space{}
	for in := model.DefString; in <= cartTopologies; in++ {
		spaces[spaceName(in)] = in
	}
	return spaces
}()

// encoding is how one field lies in a record.
type encoding uint8

const (
	asByte encoding = iota + 1
	asPacked32
	asPacked64
	asSigned64
	asTime // 8 bytes
	asID
	asText
	asTyped
	asSample
	asMetricScope
	asMarkerScope
	asProperty // a byte and a typed value, which make two values
)

var encodingsByName = map[string]encoding{
	"u8": asByte, "c32": asPacked32, "c64": asPacked64, "s64": asSigned64, "time": asTime, "text": asText,
	"typed": asTyped, "sample": asSample, "property": asProperty,
	"metric_scope": asMetricScope, "marker_scope": asMarkerScope,
}

var encodingsByType = map[model.Type]encoding{
	model.TypeUint8: asByte, model.TypeUint32: asPacked32, model.TypeUint64: asPacked64,
	model.TypeInt64: asSigned64, model.TypeRef: asID,
}

// field is one field of a record.
type field struct {
	name     string
	encoding encoding
	space    space        // for asID
	count    encoding     // of the length of a list; 0 for a single value
	appended bool         // older writers end the record before this field
	member   *model.Field // what holds the field in the model, if anything does as it is
}

// width returns how many bytes a packed field has at most.
func (f *field) width() uint8 {
	if f.encoding == asPacked32 || f.encoding == asID {
		return 4
	}
	return 8
}

// layout describes one type of record.
type layout struct {
	id     uint8
	name   string
	kind   model.Kind
	fields []field
	space  space // in which a definition's first field is its own id; 0 if it has none
	bare   bool  // an event of one packed integer, without a length
	plain  bool  // an event of bytes, packed integers and packed ids alone

	// For an event with a rank: the location that it names, and the communicator or window in
	// which it counts.
	rank, peer, within *model.Field
}

// declare makes a layout from its fields in wire order. A field is a name from kind.Fields(),
// whose type gives the encoding, or else name:encoding. An encoding may be @Space for an id, or
// count[element] for a list. "+" starts the fields that later versions appended.
func declare(id uint8, name string, kind model.Kind, fields string) *layout {
	l, appended := &layout{id: id, name: name, kind: kind}, false
	for word := range strings.FieldsSeq(fields) {
		if word == "+" {
			appended = true
			continue
		}
		f := declareField(kind, word)
		if f.appended = appended; f.name == "id" {
			l.space = f.space
		}
		l.fields = append(l.fields, f)
	}
	return l
}

func declareField(kind model.Kind, word string) field {
	name, spelling, isSpelled := strings.Cut(word, ":")
	f := field{name: name}
	if kind != model.DefNative && kind != model.Snapshot {
		f.member = findField(kind, func(m model.Field) bool { return m.Name == name })
	}
	if count, element, isList := strings.Cut(strings.TrimSuffix(spelling, "]"), "["); isList {
		f.count, spelling = encodingsByName[count], element
	}
	switch target, isID := strings.CutPrefix(spelling, "@"); {
	case isID:
		f.encoding, f.space = asID, spacesByName[target]
	case isSpelled:
		f.encoding = encodingsByName[spelling]
	case name == "id":
		f.encoding, f.space = asID, kind
	case f.member != nil:
		f.encoding, f.space = encodingsByType[f.member.Type], f.member.Target
	}
	if f.encoding == 0 || f.encoding == asID && f.space == 0 {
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

func event(id uint8, kind model.Kind, fields string) *layout {
	l := declare(id, kind.String(), kind, fields)
	l.plain = !slices.ContainsFunc(l.fields, func(f field) bool {
		return f.member == nil || f.encoding == asTime || f.space == model.DefIoParadigm
	})
	l.rank = findField(kind, func(m model.Field) bool { return m.Name == "rank" })
	l.peer = findField(kind, func(m model.Field) bool { return m.Target == model.DefLocation })
	l.within = findField(kind, func(m model.Field) bool { return m.Target == model.DefComm || m.Target == model.DefWindow })
	return l
}

func bareEvent(id uint8, kind model.Kind, field string) *layout {
	l := event(id, kind, field)
	l.bare = true
	return l
}

// commOf returns the communicator in which the rank of e counts.
func (l *layout) commOf(e *model.Event, defs *model.Definitions) model.Ref[model.Comm] {
	within := l.within.Get(e)
	if within.Target == model.DefWindow {
		return defs.Windows.At(model.Ref[model.Window](within.Bits)).Comm
	}
	return model.Ref[model.Comm](within.Bits)
}

// layouts are the records of one kind of file, by id.
type layouts [256]*layout

func byID(list ...*layout) *layouts {
	table := new(layouts)
	for _, l := range list {
		table[l.id] = l
	}
	return table
}

// without returns a copy of the table in which some records are unknown.
func (t layouts) without(ids ...uint8) *layouts {
	for _, id := range ids {
		t[id] = nil
	}
	return &t
}

// scalar reads a field that is one value, or one element of a list.
func (c *cursor) scalar(f *field, resolve resolver) model.Value {
	switch f.encoding {
	case asID:
		if resolve == nil {
			return model.Value{Type: model.TypeUint64, Bits: c.id(f.space)}
		}
		return resolve(f.space, c.id(f.space))
	case asTyped, asProperty:
		return c.typed(resolve)
	case asSample:
		return c.sample()
	case asMetricScope:
		return c.scope(metricScopes, resolve)
	case asMarkerScope:
		return c.scope(markerScopes, resolve)
	default:
		return c.number(f.encoding)
	}
}

func (c *cursor) number(as encoding) model.Value {
	switch as {
	case asByte:
		return model.Value{Type: model.TypeUint8, Bits: uint64(c.u8())}
	case asPacked32:
		return model.Value{Type: model.TypeUint32, Bits: c.packed(4)}
	case asSigned64:
		return model.Value{Type: model.TypeInt64, Bits: c.packed(8)}
	case asTime:
		return model.Value{Type: model.TypeUint64, Bits: c.fixed(8)}
	default:
		return model.Value{Type: model.TypeUint64, Bits: c.packed(8)}
	}
}

// appendField reads any field but a text.
func (c *cursor) appendField(values []model.Value, f *field, resolve resolver) []model.Value {
	if f.count == 0 {
		return append(values, c.scalar(f, resolve))
	}
	for n := c.number(f.count).Bits; n > 0 && c.err == nil; n-- {
		if f.encoding == asProperty {
			values = append(values, c.number(asByte))
		}
		values = append(values, c.scalar(f, resolve))
	}
	return values
}

func (p *payload) scalar(f *field, v model.Value, identify identifier) {
	switch f.encoding {
	case asID:
		p.id(f.space, identify.of(v))
	case asTyped:
		p.typed(v, identify)
	case asSample:
		p.sample(v)
	case asMetricScope:
		p.scope(metricScopes, v, identify)
	case asMarkerScope:
		p.scope(markerScopes, v, identify)
	default:
		p.number(f.encoding, v.Bits)
	}
}

func (p *payload) number(as encoding, v uint64) {
	switch as {
	case asByte:
		p.u8(uint8(v))
	case asPacked32:
		p.packed(v, 4)
	case asSigned64:
		p.signed(v, 8)
	case asTime:
		p.fixed(v, 8)
	default:
		p.packed(v, 8)
	}
}

const reasonListCut = "this OTF2 list holds at most 255 entries"

// list writes a list, and reports whether all of it fitted.
func (p *payload) list(f *field, values []model.Value, identify identifier) bool {
	count := len(values)
	if f.encoding == asProperty {
		count /= 2
	}
	fitting := count
	if f.count == asByte {
		fitting = min(count, 255)
	}
	p.number(f.count, uint64(fitting))
	for i := range fitting {
		if f.encoding == asProperty {
			p.number(asByte, values[2*i].Bits)
			p.typed(values[2*i+1], identify)
		} else {
			p.scalar(f, values[i], identify)
		}
	}
	return fitting == count
}
