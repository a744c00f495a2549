package read

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// maxAttributeSize is the most that the fast path takes: a key of two bytes, a type and a packed value.
const maxAttributeSize = 3 + 1 + 9

// packedLimits has, by the code of a type of packed integers, the first size that is too large for it.
var packedLimits = [256]uint8{model.TypeUint32: 5, model.TypeUint64: 9, model.TypeInt64: 9}

// decodeAttributed decodes a list of attributes together with the event after it.
func (d *decoder) decodeAttributed(b *model.Batch, e *model.Event, rec []byte) int {
	start, end := 2, 2+int(rec[1])
	if rec[1] == wire.LongLength { // the library's choice for any list that might be long
		start = 10
		end = start + int(min(le.Uint64(rec[2:]), uint64(len(rec))))
	}
	if len(rec) < end+fastReach || rec[end] == wire.IDAttributes || b.PayloadSize() >= d.ReadAhead {
		return 0
	}
	count, countSize, first := loadPacked(rec, start)
	if countSize > 4 || count == 0 || count > schema.MaxAttributes {
		return 0
	}
	if int(count) != len(d.attrs) {
		d.attrs = slices.Grow(d.attrs[:0], int(count))[:count]
	}
	if d.fillList(d.attrs, rec, first) != end {
		return 0
	}
	size := d.decodeLonger(b, e, rec[end:])
	if size == 0 {
		return 0
	}
	if !d.source.isShallow {
		b.SetAttrs(e, d.attrs)
	}
	return end + size
}

// fillList returns where the attributes end, or 0. It makes no call, so that all stays in registers.
func (d *decoder) fillList(attrs []model.Attr, rec []byte, i int) int {
	keys := d.attributes
	for n := range attrs {
		if i+maxAttributeSize > len(rec) {
			return 0
		}
		field, attr := (*[maxAttributeSize]byte)(rec[i:i+maxAttributeSize]), &attrs[n]
		// A branch for the size of the key spares the next field the wait for it.
		var key uint64
		var value *[10]byte
		switch field[0] {
		case 0:
			value, i = (*[10]byte)(field[1:]), i+3
		case 1:
			key, value, i = uint64(field[1]), (*[10]byte)(field[2:]), i+4
		case 2:
			key, value, i = uint64(le.Uint16(field[1:])), (*[10]byte)(field[3:]), i+5
		default:
			return 0
		}
		if key >= uint64(len(keys)) || keys[key] == 0 {
			return 0
		}
		attr.Key = model.Ref[model.Attribute](keys[key])
		code, size := value[0], value[1]
		bits := le.Uint64(value[2:]) & wire.LowBytes[size]
		switch {
		case size < packedLimits[code]:
			attr.Value = model.Value{Bits: bits, Type: model.Type(code)}
		case code == uint8(model.TypeFloat64):
			attr.Value, size = model.Value{Bits: le.Uint64(value[1:]), Type: model.TypeFloat64}, 7
		default:
			kind := int(code - schema.FirstRefCode)
			if size > 4 || kind >= len(d.referred) || indexOf(d.referred[kind], bits) == 0 {
				return 0
			}
			attr.Value = model.Value{Bits: uint64(d.referred[kind][bits]), Type: model.TypeRef, Target: schema.RefKinds[kind]}
		}
		i += int(size)
	}
	return i
}

// expect readies the fast path for further attributes that refer to what this one does.
func (d *decoder) expect(v model.Value) {
	if v.Type != model.TypeRef || v.Target == model.DefLocation { // whose ids are wider
		return
	}
	if folded := &d.referred[schema.RefCodes[v.Target]-schema.FirstRefCode]; *folded == nil {
		*folded = d.tables.fold(v.Target, &d.source.indexes[v.Target])
	}
}
