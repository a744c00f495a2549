package schema

import (
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// ReadScalar reads a field that is one value, or one element of a list.
func ReadScalar(c *wire.Cursor, f *Field, resolve Resolver) model.Value {
	switch f.Encoding {
	case AsID:
		if resolve == nil {
			return model.Value{Type: model.TypeUint64, Bits: ReadID(c, f.Space)}
		}
		return resolve(f.Space, ReadID(c, f.Space))
	case AsTyped, AsProperty:
		return ReadTyped(c, resolve)
	case AsSample:
		return readSample(c)
	case AsMetricScope:
		return readScope(c, MetricScopes, resolve)
	case AsMarkerScope:
		return readScope(c, MarkerScopes, resolve)
	default:
		return readNumber(c, f.Encoding)
	}
}

func readNumber(c *wire.Cursor, as encoding) model.Value {
	switch as {
	case AsByte:
		return model.Value{Type: model.TypeUint8, Bits: uint64(c.U8())}
	case AsPacked32:
		return model.Value{Type: model.TypeUint32, Bits: c.Packed(4)}
	case AsSigned64:
		return model.Value{Type: model.TypeInt64, Bits: c.Packed(8)}
	case AsTime:
		return model.Value{Type: model.TypeUint64, Bits: c.Fixed(8)}
	default:
		return model.Value{Type: model.TypeUint64, Bits: c.Packed(8)}
	}
}

// ReadField reads any field but a text.
func ReadField(c *wire.Cursor, values []model.Value, f *Field, resolve Resolver) []model.Value {
	if f.Count == 0 {
		return append(values, ReadScalar(c, f, resolve))
	}
	for n := readNumber(c, f.Count).Bits; n > 0 && c.Err == nil; n-- {
		if f.Encoding == AsProperty {
			values = append(values, readNumber(c, AsByte))
		}
		values = append(values, ReadScalar(c, f, resolve))
	}
	return values
}

// WriteScalar is the inverse of ReadScalar.
func WriteScalar(p *wire.Payload, f *Field, v model.Value, identify Identifier) {
	switch f.Encoding {
	case AsID:
		WriteID(p, f.Space, identify.Of(v))
	case AsTyped:
		WriteTyped(p, v, identify)
	case AsSample:
		writeSample(p, v)
	case AsMetricScope:
		writeScope(p, MetricScopes, v, identify)
	case AsMarkerScope:
		writeScope(p, MarkerScopes, v, identify)
	default:
		writeNumber(p, f.Encoding, v.Bits)
	}
}

func writeNumber(p *wire.Payload, as encoding, v uint64) {
	switch as {
	case AsByte:
		p.U8(uint8(v))
	case AsPacked32:
		p.Packed(v, 4)
	case AsSigned64:
		p.Signed(v, 8)
	case AsTime:
		p.Fixed(v, 8)
	default:
		p.Packed(v, 8)
	}
}

// WriteList writes a list, and reports whether all of it fitted.
func WriteList(p *wire.Payload, f *Field, values []model.Value, identify Identifier) bool {
	count := len(values)
	if f.Encoding == AsProperty {
		count /= 2
	}
	fitting := count
	if f.Count == AsByte {
		fitting = min(count, 255)
	}
	writeNumber(p, f.Count, uint64(fitting))
	for i := range fitting {
		if f.Encoding == AsProperty {
			writeNumber(p, AsByte, values[2*i].Bits)
			WriteTyped(p, values[2*i+1], identify)
		} else {
			WriteScalar(p, f, values[i], identify)
		}
	}
	return fitting == count
}
