package read

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// maxParameters is how many words LiTL's interface gives a regular event.
const maxParameters = 10

// bareKeys are the attributes that hold the payloads of bare LiTL events.
type bareKeys struct {
	parameters [maxParameters]model.Ref[model.Attribute]
	text, data model.Ref[model.Attribute]
}

func (s *source) defineBare(codes map[uint32]bool) {
	if len(codes) == 0 {
		return
	}
	for _, code := range slices.Sorted(maps.Keys(codes)) {
		put(&s.bareRegions, code, s.addRegion(wire.BareName(code), model.ParadigmUser, model.RoleArtificial))
	}
	key := func(name string, t model.Type) model.Ref[model.Attribute] {
		return s.defs.Attributes.Add(model.Attribute{Name: s.defs.Intern(name), Type: t})
	}
	s.bareKeys.text, s.bareKeys.data = key("text", model.TypeBytes), key("data", model.TypeBytes)
	for i := range s.bareKeys.parameters {
		s.bareKeys.parameters[i] = key(fmt.Sprint("parameter ", i+1), model.TypeUint64)
	}
}

// point makes a named instant of an event in a file that EZTrace did not record.
func (t *thread) point(e *litl.Event) {
	out, keys := t.reader.out, &t.reader.bareKeys
	point := t.add(model.Point)
	point.Call().Region = t.reader.bareRegions[e.Code]
	attrs := make([]model.Attr, 0, maxParameters)
	switch f := fields(e.Data); {
	case len(f) == 0:
		return
	case e.Type == litl.Raw:
		attrs = append(attrs, model.Attr{Key: keys.text, Value: out.AddBytes(f.Text())})
	case e.Type == litl.Regular && len(f) <= 8*maxParameters:
		for i := 0; len(f) > 0; i++ {
			attrs = append(attrs, model.Attr{Key: keys.parameters[i], Value: model.Value{Type: model.TypeUint64, Bits: f.Word()}})
		}
	default:
		attrs = append(attrs, model.Attr{Key: keys.data, Value: out.AddBytes(f)})
	}
	out.SetAttrs(point, attrs)
}

// maxCountedCodes bounds the warnings, of which each unknown code has its own.
const maxCountedCodes = 64

// carry passes on an event that no rule fits, with its LiTL type as its one value.
func (t *thread) carry(e *litl.Event) {
	r, carried := t.reader, t.add(model.Unrecognised)
	carried.Native().Code = e.Code
	r.out.SetValues(carried, []model.Value{{Type: model.TypeUint8, Bits: uint64(e.Type)}})
	r.out.SetData(carried, e.Data)
	cause, known := r.unknownCodes[e.Code]
	if !known {
		cause = unknownEvent
		if len(r.unknownCodes) < maxCountedCodes {
			cause.Reason = fmt.Sprintf("events with code %#06x, which is not known or has another length", e.Code)
			put(&r.unknownCodes, e.Code, cause)
		}
	}
	t.warn(cause)
}
