package otf

import (
	"unsafe"

	"github.com/tracecvt/tracecvt/model"
)

// pairTypeOf returns the type under which an attribute is written. OTF has no strings, and no
// references apart from VampirTrace's habit of storing the token of a process.
func pairTypeOf(t model.Type, target model.Kind) model.Type {
	switch {
	case t == model.TypeRef && target == model.DefLocation:
		return model.TypeUint32
	case t == model.TypeRef:
		return model.TypeBytes
	case t == model.TypeNone, t > model.TypeBytes:
		return model.TypeUint64
	default:
		return t
	}
}

// appendAttrs adds the key-value lines of an event, and moves a place in the source code into
// the writer's record.
func (w *writer) appendAttrs(out []byte, b *model.Batch, e *model.Event) []byte {
	attrs := b.Attrs(e)
	if len(attrs) > maxPairs {
		w.ledger.Lose(e.ReadAs(), "it has more than 1024 attributes")
		attrs = attrs[:maxPairs]
	}
	for _, attr := range attrs {
		switch scl := w.record.syntax().sclField(); {
		case attr.Target == model.DefSourceLine && scl != nil && w.record.numbers[scl.slot] == 0:
			w.record.numbers[scl.slot] = uint64(w.token(attr.Value))
		case attr.Target == model.DefSourceLine:
			w.ledger.Lose(e.ReadAs(), "its record in OTF has no place for a source location")
		case attr.Key == 0:
			w.ledger.Lose(e.ReadAs(), "an attribute has no key")
		default:
			out = w.appendAttr(out, b, e, attr)
		}
	}
	return out
}

func (w *writer) appendAttr(out []byte, b *model.Batch, e *model.Event, attr model.Attr) []byte {
	value, array := model.Value{Type: pairTypeOf(attr.Type, attr.Target), Bits: attr.Bits}, []byte(nil)
	switch {
	case attr.Type == model.TypeBytes:
		array = b.Bytes(attr.Value)
	case attr.Type != model.TypeRef:
	case attr.Target == model.DefLocation:
		value.Bits = uint64(w.token(attr.Value))
	default:
		if attr.Target != model.DefString {
			w.ledger.Lose(e.ReadAs(), "an attribute that refers to a definition keeps only the name of it")
		}
		name := w.nameOf(attr.Value)
		array = unsafe.Slice(unsafe.StringData(name), len(name)) // only read
	}
	if len(array) > maxText {
		w.ledger.Lose(e.ReadAs(), "text cut at 4 MiB")
		array = array[:maxText]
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
