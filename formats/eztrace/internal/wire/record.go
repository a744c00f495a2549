package wire

import (
	"encoding/binary"

	"github.com/tracecvt/tracecvt/model"
)

// parser reads the body of an extension record, which is made of varints. The first fault sticks.
type parser struct {
	data  []byte
	isBad bool
	kinds *KindNumbers
}

func (w *parser) number() uint64 {
	v, size := binary.Uvarint(w.data)
	if size <= 0 {
		w.isBad, w.data = true, nil
		return 0
	}
	w.data = w.data[size:]
	return v
}

// count reads the length of a list whose items take at least a byte each.
func (w *parser) count() int {
	n := w.number()
	if n > uint64(len(w.data)) {
		w.isBad, w.data = true, nil
		return 0
	}
	return int(n)
}

func (w *parser) bytes() []byte {
	n := w.count()
	data := w.data[:n]
	w.data = w.data[n:]
	return data
}

func (w *parser) text() string { return string(w.bytes()) }

func (w *parser) kind() model.Kind { return w.kinds[uint8(w.number())] }

// value reads any value but one of TypeBytes, whose bytes follow.
func (w *parser) value() model.Value {
	v := model.Value{Type: model.Type(w.number())}
	if v.Type == model.TypeRef {
		v.Target = w.kind()
	}
	if v.Type != model.TypeBytes {
		v.Bits = w.number()
	}
	return v
}

func appendText[T string | []byte](to []byte, text T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

func appendValue(to []byte, v model.Value) []byte {
	to = binary.AppendUvarint(to, uint64(v.Type))
	if v.Type == model.TypeRef {
		to = appendKind(to, v.Target)
	}
	if v.Type == model.TypeBytes {
		return to
	}
	return binary.AppendUvarint(to, v.Bits)
}

// Exists reports whether a reference may be handed on. 0 may.
func Exists(defs *model.Definitions, kind model.Kind, index uint64) bool {
	return kind.IsDefinition() && index <= uint64(defs.Len(kind)) && defs.At(kind, uint32(index)).Identity().State != model.Removed
}

func isSound(defs *model.Definitions, v model.Value) bool {
	return v.Type != model.TypeBytes && (v.Type != model.TypeRef || Exists(defs, v.Target, v.Bits))
}

// AppendRecord encodes all of an event but its time and location.
func AppendRecord(to []byte, b *model.Batch, e *model.Event) []byte {
	to = appendKind(to, e.Kind)
	for _, field := range layouts[e.Kind].fields {
		to = binary.AppendUvarint(to, field.Get(e).Bits)
	}
	values, data, attrs := b.Values(e), b.Data(e), b.Attrs(e)
	if len(values)+len(data)+len(attrs) == 0 {
		return to
	}
	to = binary.AppendUvarint(to, uint64(len(values)))
	for _, v := range values {
		to = appendValue(to, v)
	}
	to = binary.AppendUvarint(appendText(to, data), uint64(len(attrs)))
	for _, attr := range attrs {
		to = appendValue(binary.AppendUvarint(to, uint64(attr.Key)), attr.Value)
		if attr.Type == model.TypeBytes {
			to = appendText(to, b.Bytes(attr.Value))
		}
	}
	return to
}

// RecordParser is the inverse of AppendRecord.
type RecordParser struct {
	Kinds  *KindNumbers
	values []model.Value
	attrs  []model.Attr
}

// Parse adds the event to b, unless it is corrupt or refers to what is not defined.
func (c *RecordParser) Parse(b *model.Batch, defs *model.Definitions, body []byte, at model.Ref[model.Location], time uint64) bool {
	w := parser{data: body, kinds: c.Kinds}
	e := b.Add(w.kind(), at, time)
	ok := !e.Kind.IsDefinition() && (Held.Has(e.Kind) || e.Kind == model.Unrecognised)
	if ok {
		for _, field := range layouts[e.Kind].fields {
			field.Set(e, w.number())
			ok = ok && isSound(defs, field.Get(e))
		}
	}
	if ok && len(w.data) > 0 {
		ok = c.parsePayload(&w, b, defs, e)
	}
	if !ok || w.isBad {
		b.Events = b.Events[:len(b.Events)-1]
		return false
	}
	return true
}

func (c *RecordParser) parsePayload(w *parser, b *model.Batch, defs *model.Definitions, e *model.Event) bool {
	c.values, c.attrs = c.values[:0], c.attrs[:0]
	for range w.count() {
		c.values = append(c.values, w.value())
		if !isSound(defs, c.values[len(c.values)-1]) {
			return false
		}
	}
	if len(c.values) > 0 {
		b.SetValues(e, c.values)
	}
	data := w.bytes()
	if len(data) > 0 {
		b.SetData(e, data)
	}
	for range w.count() {
		key, v := w.number(), w.value()
		if v.Type == model.TypeBytes {
			v = b.AddBytes(w.bytes())
		} else if !isSound(defs, v) {
			return false
		}
		if !Exists(defs, model.DefAttribute, key) {
			return false
		}
		c.attrs = append(c.attrs, model.Attr{Key: model.Ref[model.Attribute](key), Value: v})
	}
	if len(c.attrs) > 0 {
		b.SetAttrs(e, c.attrs)
	}
	return true
}
