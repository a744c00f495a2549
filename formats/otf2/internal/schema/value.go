package schema

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// FirstRefCode follows the type codes of numbers, which are the model's own. References have the
// order of RefKinds, which also numbers the mapping tables.
//
// A value whose code is unknown, or whose reference stays unresolved, travels as TypeNone with
// that code as its Target.
const FirstRefCode = uint8(model.TypeRef)

// RefKinds are the kinds that a value can refer to.
var RefKinds = [...]model.Kind{
	model.DefString, model.DefAttribute, model.DefLocation, model.DefRegion, model.DefGroup, model.DefMetric,
	model.DefComm, model.DefParameter, model.DefWindow, model.DefSourceLine, model.DefContext, model.DefSampler,
	model.DefFile, model.DefHandle, model.DefProcess,
}

// RefCodes is the inverse of RefKinds, with 0 for a kind that no value can refer to.
var RefCodes = func() (codes [256]uint8) {
	for i, kind := range RefKinds {
		codes[kind] = FirstRefCode + uint8(i)
	}
	return codes
}()

// The kinds that the codes of scopes stand for.
var (
	MetricScopes = []model.Kind{model.DefLocation, model.DefProcess, model.DefNode, model.DefGroup}
	MarkerScopes = []model.Kind{0, model.DefLocation, model.DefProcess, model.DefNode, model.DefGroup, model.DefComm}
)

// TypeOf returns a zero value of the type that a code stands for.
func TypeOf(code uint8) model.Value {
	switch {
	case code < FirstRefCode:
		return model.Value{Type: model.Type(code)}
	case int(code-FirstRefCode) < len(RefKinds):
		return model.Value{Type: model.TypeRef, Target: RefKinds[code-FirstRefCode]}
	default:
		return model.Value{Target: model.Kind(code)}
	}
}

// CodeOf is the inverse of TypeOf. It reports whether OTF2 can hold such a value.
func CodeOf(v model.Value) (uint8, bool) {
	switch v.Type {
	case model.TypeNone:
		return uint8(v.Target), true
	case model.TypeRef:
		return RefCodes[v.Target], RefCodes[v.Target] != 0
	case model.TypeChar:
		return uint8(model.TypeUint8), true
	default:
		return uint8(v.Type), v.Type < model.TypeRef
	}
}

// Resolver turns an id into a reference. A nil resolver leaves ids as numbers.
type Resolver func(in Space, id uint64) model.Value

// ReadID reads the id of a definition.
func ReadID(c *wire.Cursor, in Space) uint64 {
	switch in {
	case model.DefLocation:
		return c.Packed(8)
	case model.DefIoParadigm:
		return WidenID(uint64(c.U8()), 1)
	default:
		return WidenID(c.Packed(4), 4)
	}
}

// WidenID cuts an id to the width of its field, within which all ones are undefined.
func WidenID(id uint64, width uint8) uint64 {
	id &= wire.LowBytes[width]
	if id != wire.LowBytes[width] {
		return id
	}
	return wire.Undefined
}

// ReadTyped reads a type code and a value of that type.
func ReadTyped(c *wire.Cursor, resolve Resolver) model.Value {
	code := c.U8()
	v := TypeOf(code)
	switch v.Type {
	case model.TypeUint8:
		v.Bits = c.Fixed(1)
	case model.TypeUint16:
		v.Bits = c.Fixed(2)
	case model.TypeUint32:
		v.Bits = c.Packed(4)
	case model.TypeInt8:
		v.Bits = uint64(int8(c.Fixed(1)))
	case model.TypeInt16:
		v.Bits = uint64(int16(c.Fixed(2)))
	case model.TypeInt32:
		v.Bits = uint64(int32(c.Packed(4)))
	case model.TypeFloat32:
		v.Bits = c.Fixed(4)
	case model.TypeFloat64:
		v.Bits = c.Fixed(8)
	case model.TypeRef:
		return resolveCoded(resolve, code, v.Target, ReadID(c, v.Target))
	default:
		v.Bits = c.Packed(8)
	}
	return v
}

func resolveCoded(resolve Resolver, code uint8, in Space, id uint64) model.Value {
	if resolve == nil {
		return model.Value{Target: model.Kind(code), Bits: id}
	}
	return resolve(in, id)
}

// readScope reads the code of a scope and an id of the kind that it names.
func readScope(c *wire.Cursor, kinds []model.Kind, resolve Resolver) model.Value {
	code, id := c.U8(), c.Packed(8)
	switch {
	case int(code) >= len(kinds):
		return resolveCoded(nil, code, 0, id)
	case kinds[code] == 0:
		return model.Value{}
	default:
		return resolveCoded(resolve, code, kinds[code], id)
	}
}

// readSample reads the value of a counter, whose bits are packed whatever its type.
func readSample(c *wire.Cursor) model.Value {
	v := model.Value{Target: model.Kind(c.U8())}
	if t := model.Type(v.Target); IsSampleType(t) {
		v = model.Value{Type: t}
	}
	v.Bits = c.Packed(8)
	return v
}

// IsSampleType reports whether the values of a counter can have this type.
func IsSampleType(t model.Type) bool {
	return t == model.TypeUint64 || t == model.TypeInt64 || t == model.TypeFloat64
}

// SampleType returns the one of the three types of counters that holds every value of type t.
func SampleType(t model.Type) model.Type {
	switch {
	case t.IsFloat():
		return model.TypeFloat64
	case t.IsSigned():
		return model.TypeInt64
	default:
		return model.TypeUint64
	}
}

// Identifier returns the id under which the definition that a reference names is written.
type Identifier func(ref model.Value) uint64

// Of also takes ids that were left as numbers.
func (identify Identifier) Of(v model.Value) uint64 {
	if v.Type == model.TypeRef {
		return identify(v)
	}
	return v.Bits
}

// WriteID is the inverse of ReadID.
func WriteID(p *wire.Payload, in Space, id uint64) {
	switch in {
	case model.DefLocation:
		p.Packed(id, 8)
	case model.DefIoParadigm:
		p.U8(uint8(min(id, wire.AllOnes)))
	default:
		p.Packed(id, 4)
	}
}

// WriteTyped writes a value that CodeOf accepts.
func WriteTyped(p *wire.Payload, v model.Value, identify Identifier) {
	code, _ := CodeOf(v)
	p.U8(code)
	switch as := TypeOf(code); as.Type {
	case model.TypeUint8, model.TypeInt8:
		p.Fixed(v.Bits, 1)
	case model.TypeUint16, model.TypeInt16:
		p.Fixed(v.Bits, 2)
	case model.TypeUint32:
		p.Packed(v.Bits, 4)
	case model.TypeInt32:
		p.Signed(v.Bits, 4)
	case model.TypeInt64:
		p.Signed(v.Bits, 8)
	case model.TypeFloat32:
		p.Fixed(v.Bits, 4)
	case model.TypeFloat64:
		p.Fixed(v.Bits, 8)
	case model.TypeRef:
		WriteID(p, as.Target, identify.Of(v))
	default:
		p.Packed(v.Bits, 8)
	}
}

// writeScope writes a scope that is unresolved or refers to one of kinds.
func writeScope(p *wire.Payload, kinds []model.Kind, v model.Value, identify Identifier) {
	code, id := int(v.Target), identify.Of(v)
	if v.Type == model.TypeRef {
		code = slices.Index(kinds, v.Target)
	} else if code == 0 && kinds[0] == 0 {
		id = wire.Undefined
	}
	p.U8(uint8(code))
	p.Packed(id, 8)
}

func writeSample(p *wire.Payload, v model.Value) {
	if v.Type == model.TypeNone {
		p.U8(uint8(v.Target))
	} else {
		p.U8(uint8(SampleType(v.Type)))
	}
	if v.Type == model.TypeFloat32 {
		v.Bits = math.Float64bits(v.Float())
	}
	p.Packed(v.Bits, 8)
}
