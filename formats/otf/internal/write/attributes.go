package write

import (
	"encoding/hex"
	"unsafe"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// appendPair adds the lines of a key with a number, or with the bytes in array.
func (s *sink) appendPair(out []byte, key uint32, v model.Value, array []byte) []byte {
	var text [2 * schema.BytesPerLine]byte
	r := wire.Record{Code: wire.RecPair, Numbers: wire.Numbers{uint64(key), schema.PairTypes.Encode(v.Type)}}
	switch unused := schema.UnusedBits[v.Type]; {
	case v.Type == model.TypeChar: // the library misreads a single digit
		r.Texts[0] = hex.AppendEncode(text[:0], []byte{byte(v.Bits)})
	case v.Type != model.TypeBytes:
		r.Texts[0] = wire.AppendHex(text[:0], v.Bits<<unused>>unused)
	}
	for {
		line := array[:min(len(array), schema.BytesPerLine)]
		if len(line) > 0 {
			r.Texts[0], r.Numbers[2] = hex.AppendEncode(text[:0], line), uint64(len(array))
		}
		out, array = s.Append(out, &r, 0), array[len(line):]
		if len(array) == 0 {
			return out
		}
	}
}

// appendAttrs adds the key-value lines of an event, and moves a place in the source code into
// the writer's record.
func (w *writer) appendAttrs(out []byte, b *model.Batch, e *model.Event) []byte {
	attrs := b.Attrs(e)
	if len(attrs) > schema.MaxPairs {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), manyAttributes)
		attrs = attrs[:schema.MaxPairs]
	}
	for _, attr := range attrs {
		switch scl := w.record.Syntax().SclField(); {
		case attr.Target == model.DefSourceLine && scl != nil && w.record.Numbers[scl.Slot] == 0:
			w.record.Numbers[scl.Slot] = uint64(w.token(attr.Value))
		case attr.Target == model.DefSourceLine:
			w.Ledger.Add(model.FieldLost, e.ReadAs(), noSourceLine)
		case attr.Key == 0:
			w.Ledger.Add(model.FieldLost, e.ReadAs(), noKey)
		default:
			out = w.appendAttr(out, b, e, attr)
		}
	}
	return out
}

func (w *writer) appendAttr(out []byte, b *model.Batch, e *model.Event, attr model.Attr) []byte {
	value, array := model.Value{Type: schema.PairTypeOf(attr.Type, attr.Target), Bits: attr.Bits}, []byte(nil)
	switch {
	case attr.Type == model.TypeBytes:
		array = b.Bytes(attr.Value)
	case attr.Type != model.TypeRef:
	case attr.Target == model.DefLocation:
		value.Bits = uint64(w.token(attr.Value))
	default:
		if attr.Target != model.DefString {
			w.Ledger.Add(model.FieldLost, e.ReadAs(), attributeAsName)
		}
		name := w.nameOf(attr.Value)
		array = unsafe.Slice(unsafe.StringData(name), len(name)) // only read
	}
	if len(array) > wire.MaxText {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), wire.TextCut)
		array = array[:wire.MaxText]
	}
	return w.appendPair(out, w.tokens[model.DefAttribute][attr.Key], value, array)
}

// nameOf returns the text of a string, or the name of any other definition that has one.
func (w *writer) nameOf(ref model.Value) string {
	if ref.Target == model.DefString {
		return w.defs.Text(model.Ref[model.String](ref.Bits))
	}
	for _, f := range ref.Target.Fields() {
		if f.Name == "name" && f.Target == model.DefString {
			return w.nameOf(f.Values(w.defs.At(ref.Target, uint32(ref.Bits)))[0])
		}
	}
	return ""
}
