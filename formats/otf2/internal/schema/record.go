package schema

import (
	"strings"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// Record is a definition between its bytes and the model: its fields in wire order.
type Record struct {
	*Layout
	// Values has an entry for each field that is present: one value, the elements of a list, or
	// nothing for a text.
	Values [][]model.Value
	Texts  []string

	arena []model.Value
}

// Read reuses r for the record under c. Appended fields that do not fit count as absent.
func (r *Record) Read(l *Layout, c *wire.Cursor, resolve Resolver) error {
	r.Layout = l
	r.Values = r.Values[:0]
	r.Texts = r.Texts[:0]
	r.arena = r.arena[:0]
	for i := range l.Fields {
		f, start := &l.Fields[i], len(r.arena)
		switch {
		case f.appended && c.Left() == 0:
			return nil
		case f.Encoding == AsText:
			r.Texts = append(r.Texts, c.Text())
		case f.Name == "id" || f.Name == "old_value":
			r.arena = ReadField(c, r.arena, f, nil)
		default:
			r.arena = ReadField(c, r.arena, f, resolve)
		}
		if c.Err != nil && f.appended {
			return nil
		} else if c.Err != nil {
			return c.Err
		}
		r.Values = append(r.Values, r.arena[start:len(r.arena):len(r.arena)])
	}
	return nil
}

// Get returns the values of a field, or nil if the record lacks it.
func (r *Record) Get(name string) []model.Value {
	for i, values := range r.Values {
		if r.Fields[i].Name == name {
			return values
		}
	}
	return nil
}

// Set gives a field its values, if the layout has such a field.
func (r *Record) Set(name string, values ...model.Value) {
	for i := range r.Values {
		if r.Fields[i].Name == name {
			r.Values[i] = values
		}
	}
}

// Number returns n as a value.
func Number[T ~uint8 | ~uint32 | ~uint64 | ~int](n T) model.Value {
	return model.Value{Type: model.TypeUint64, Bits: uint64(n)}
}

// Write appends the record's fields to p, and reports whether its lists fitted.
func (r *Record) Write(p *wire.Payload, identify Identifier) (whole bool) {
	texts, whole := r.Texts, true
	for i, values := range r.Values {
		switch f := &r.Fields[i]; {
		case f.Encoding == AsText:
			p.Text(texts[0])
			texts = texts[1:]
		case f.Count != 0:
			whole = WriteList(p, f, values, identify) && whole
		default:
			WriteScalar(p, f, values[0], identify)
		}
	}
	return whole
}

// In a Native definition the values of the fields follow each other, and a list that is not the
// last field comes after its length. Texts are in the data, separated by NUL bytes.

func (l *Layout) hasLength(i int) bool { return l.Fields[i].Count != 0 && i < len(l.Fields)-1 }

// ValueNames names the values of a native record.
func (l *Layout) ValueNames() []string {
	var names []string
	for i, f := range l.Fields {
		if l.hasLength(i) {
			return append(names, f.Name+"_count", f.Name+"_and_later_fields")
		}
		if f.Encoding != AsText {
			names = append(names, f.Name)
		}
	}
	return names
}

// Store copies the record into a native definition.
func (r *Record) Store(native *model.Native) {
	for i, values := range r.Values {
		if r.hasLength(i) {
			native.Values = append(native.Values, Number(len(values)))
		}
		native.Values = append(native.Values, values...)
	}
	native.Code, native.Data = uint32(r.ID), []byte(strings.Join(r.Texts, "\x00"))
}

// Restore is the inverse of store. It fails if a handler has put the values out of shape.
func Restore(l *Layout, values []model.Value, data []byte) (*Record, bool) {
	r, texts := &Record{Layout: l}, string(data)
	for i, f := range l.Fields {
		var count uint64
		switch {
		case f.appended && len(values) == 0:
			return r, true
		case f.Encoding == AsText:
			text, rest, _ := strings.Cut(texts, "\x00")
			r.Texts = append(r.Texts, text)
			texts = rest
		case l.hasLength(i) && len(values) > 0:
			count, values = values[0].Bits, values[1:]
		case f.Count != 0:
			count = uint64(len(values))
		default:
			count = 1
		}
		if count > uint64(len(values)) {
			return nil, false
		}
		r.Values = append(r.Values, values[:count])
		values = values[count:]
	}
	return r, true
}
