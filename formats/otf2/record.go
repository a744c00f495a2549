package otf2

import (
	"strings"

	"github.com/tracecvt/tracecvt/model"
)

// record is a definition between its bytes and the model: its fields in wire order.
type record struct {
	*layout
	// values has an entry for each field that is present: one value, the elements of a list, or
	// nothing for a text.
	values [][]model.Value
	texts  []string

	arena []model.Value
}

// read reuses r for the record under c. Appended fields that do not fit count as absent.
func (r *record) read(l *layout, c *cursor, resolve resolver) error {
	r.layout, r.values, r.texts, r.arena = l, r.values[:0], r.texts[:0], r.arena[:0]
	for i := range l.fields {
		f, start := &l.fields[i], len(r.arena)
		switch {
		case f.appended && c.left() == 0:
			return nil
		case f.encoding == asText:
			r.texts = append(r.texts, c.text())
		case f.name == "id" || f.name == "old_value":
			r.arena = c.appendField(r.arena, f, nil)
		default:
			r.arena = c.appendField(r.arena, f, resolve)
		}
		if c.err != nil && f.appended {
			return nil
		} else if c.err != nil {
			return c.err
		}
		r.values = append(r.values, r.arena[start:len(r.arena):len(r.arena)])
	}
	return nil
}

// get returns the values of a field, or nil if the record lacks it.
func (r *record) get(name string) []model.Value {
	for i, values := range r.values {
		if r.fields[i].name == name {
			return values
		}
	}
	return nil
}

// set gives a field its values, if the layout has such a field.
func (r *record) set(name string, values ...model.Value) {
	for i := range r.values {
		if r.fields[i].name == name {
			r.values[i] = values
		}
	}
}

func number[T ~uint8 | ~uint32 | ~uint64 | ~int](n T) model.Value {
	return model.Value{Type: model.TypeUint64, Bits: uint64(n)}
}

// write appends the record's fields to p, and reports whether its lists fitted.
func (r *record) write(p *payload, identify identifier) (whole bool) {
	texts, whole := r.texts, true
	for i, values := range r.values {
		switch f := &r.fields[i]; {
		case f.encoding == asText:
			p.text(texts[0])
			texts = texts[1:]
		case f.count != 0:
			whole = p.list(f, values, identify) && whole
		default:
			p.scalar(f, values[0], identify)
		}
	}
	return whole
}

// In a Native definition the values of the fields follow each other, and a list that is not the
// last field comes after its length. Texts are in the data, separated by NUL bytes.

func (l *layout) hasLength(i int) bool { return l.fields[i].count != 0 && i < len(l.fields)-1 }

// valueNames names the values of a native record.
func (l *layout) valueNames() []string {
	var names []string
	for i, f := range l.fields {
		if l.hasLength(i) {
			return append(names, f.name+"_count", f.name+"_and_later_fields")
		}
		if f.encoding != asText {
			names = append(names, f.name)
		}
	}
	return names
}

// store copies the record into a native definition.
func (r *record) store(native *model.Native) {
	for i, values := range r.values {
		if r.hasLength(i) {
			native.Values = append(native.Values, number(len(values)))
		}
		native.Values = append(native.Values, values...)
	}
	native.Code, native.Data = uint32(r.id), []byte(strings.Join(r.texts, "\x00"))
}

// restore is the inverse of store. It fails if a handler has put the values out of shape.
func restore(l *layout, values []model.Value, data []byte) (*record, bool) {
	r, texts := &record{layout: l}, string(data)
	for i, f := range l.fields {
		var count uint64
		switch {
		case f.appended && len(values) == 0:
			return r, true
		case f.encoding == asText:
			text, rest, _ := strings.Cut(texts, "\x00")
			r.texts, texts = append(r.texts, text), rest
		case l.hasLength(i) && len(values) > 0:
			count, values = values[0].Bits, values[1:]
		case f.count != 0:
			count = uint64(len(values))
		default:
			count = 1
		}
		if count > uint64(len(values)) {
			return nil, false
		}
		r.values, values = append(r.values, values[:count]), values[count:]
	}
	return r, true
}
