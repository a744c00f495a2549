package otf2

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// The type codes of numbers are the model's own. The codes of references follow them, in the
// order of refKinds, which also numbers the mapping tables.
//
// A value whose code is unknown, or whose reference stays unresolved, travels as TypeNone with
// that code as its Target.
const firstRefCode = uint8(model.TypeRef)

var refKinds = [...]model.Kind{
	model.DefString, model.DefAttribute, model.DefLocation, model.DefRegion, model.DefGroup, model.DefMetric,
	model.DefComm, model.DefParameter, model.DefWindow, model.DefSourceLine, model.DefContext, model.DefSampler,
	model.DefFile, model.DefHandle, model.DefProcess,
}

// refCodes is the inverse of refKinds, with 0 for a kind that no value can refer to.
var refCodes = func() (codes [256]uint8) {
	for i, kind := range refKinds {
		codes[kind] = firstRefCode + uint8(i)
	}
	return codes
}()

// The kinds that the codes of scopes stand for.
var (
	metricScopes = []model.Kind{model.DefLocation, model.DefProcess, model.DefNode, model.DefGroup}
	markerScopes = []model.Kind{0, model.DefLocation, model.DefProcess, model.DefNode, model.DefGroup, model.DefComm}
)

// typeOf returns a zero value of the type that a code stands for.
func typeOf(code uint8) model.Value {
	switch {
	case code < firstRefCode:
		return model.Value{Type: model.Type(code)}
	case int(code-firstRefCode) < len(refKinds):
		return model.Value{Type: model.TypeRef, Target: refKinds[code-firstRefCode]}
	default:
		return model.Value{Target: model.Kind(code)}
	}
}

// codeOf is the inverse of typeOf. It reports whether OTF2 can hold such a value.
func codeOf(v model.Value) (uint8, bool) {
	switch v.Type {
	case model.TypeNone:
		return uint8(v.Target), true
	case model.TypeRef:
		return refCodes[v.Target], refCodes[v.Target] != 0
	case model.TypeChar:
		return uint8(model.TypeUint8), true
	default:
		return uint8(v.Type), v.Type < model.TypeRef
	}
}

// resolver turns an id into a reference. A nil resolver leaves ids as numbers.
type resolver func(in space, id uint64) model.Value

// id reads the id of a definition.
func (c *cursor) id(in space) uint64 {
	switch in {
	case model.DefLocation:
		return c.packed(8)
	case model.DefIoParadigm:
		return widenID(uint64(c.u8()), 1)
	default:
		return widenID(c.packed(4), 4)
	}
}

// widenID cuts an id to the width of its field, within which all ones are undefined.
func widenID(id uint64, width uint8) uint64 {
	if id &= lowBytes[width]; id != lowBytes[width] {
		return id
	}
	return undefined
}

// typed reads a type code and a value of that type.
func (c *cursor) typed(resolve resolver) model.Value {
	code := c.u8()
	v := typeOf(code)
	switch v.Type {
	case model.TypeUint8:
		v.Bits = c.fixed(1)
	case model.TypeUint16:
		v.Bits = c.fixed(2)
	case model.TypeUint32:
		v.Bits = c.packed(4)
	case model.TypeInt8:
		v.Bits = uint64(int8(c.fixed(1)))
	case model.TypeInt16:
		v.Bits = uint64(int16(c.fixed(2)))
	case model.TypeInt32:
		v.Bits = uint64(int32(c.packed(4)))
	case model.TypeFloat32:
		v.Bits = c.fixed(4)
	case model.TypeFloat64:
		v.Bits = c.fixed(8)
	case model.TypeRef:
		return resolveCoded(resolve, code, v.Target, c.id(v.Target))
	default:
		v.Bits = c.packed(8)
	}
	return v
}

func resolveCoded(resolve resolver, code uint8, in space, id uint64) model.Value {
	if resolve == nil {
		return model.Value{Target: model.Kind(code), Bits: id}
	}
	return resolve(in, id)
}

// scope reads the code of a scope and an id of the kind that it names.
func (c *cursor) scope(kinds []model.Kind, resolve resolver) model.Value {
	code, id := c.u8(), c.packed(8)
	switch {
	case int(code) >= len(kinds):
		return resolveCoded(nil, code, 0, id)
	case kinds[code] == 0:
		return model.Value{}
	default:
		return resolveCoded(resolve, code, kinds[code], id)
	}
}

// sample reads the value of a counter, whose bits are packed whatever its type.
func (c *cursor) sample() model.Value {
	v := model.Value{Target: model.Kind(c.u8())}
	if t := model.Type(v.Target); isSampleType(t) {
		v = model.Value{Type: t}
	}
	v.Bits = c.packed(8)
	return v
}

func isSampleType(t model.Type) bool {
	return t == model.TypeUint64 || t == model.TypeInt64 || t == model.TypeFloat64
}

// sampleType returns the one of the three types of counters that holds every value of type t.
func sampleType(t model.Type) model.Type {
	switch {
	case t.IsFloat():
		return model.TypeFloat64
	case t.IsSigned():
		return model.TypeInt64
	default:
		return model.TypeUint64
	}
}

// identifier returns the id under which the definition that a reference names is written.
type identifier func(ref model.Value) uint64

// of also takes ids that were left as numbers.
func (identify identifier) of(v model.Value) uint64 {
	if v.Type == model.TypeRef {
		return identify(v)
	}
	return v.Bits
}

func (p *payload) id(in space, id uint64) {
	switch in {
	case model.DefLocation:
		p.packed(id, 8)
	case model.DefIoParadigm:
		p.u8(uint8(min(id, allOnes)))
	default:
		p.packed(id, 4)
	}
}

// typed writes a value that codeOf accepts.
func (p *payload) typed(v model.Value, identify identifier) {
	code, _ := codeOf(v)
	p.u8(code)
	switch as := typeOf(code); as.Type {
	case model.TypeUint8, model.TypeInt8:
		p.fixed(v.Bits, 1)
	case model.TypeUint16, model.TypeInt16:
		p.fixed(v.Bits, 2)
	case model.TypeUint32:
		p.packed(v.Bits, 4)
	case model.TypeInt32:
		p.signed(v.Bits, 4)
	case model.TypeInt64:
		p.signed(v.Bits, 8)
	case model.TypeFloat32:
		p.fixed(v.Bits, 4)
	case model.TypeFloat64:
		p.fixed(v.Bits, 8)
	case model.TypeRef:
		p.id(as.Target, identify.of(v))
	default:
		p.packed(v.Bits, 8)
	}
}

// scope writes a scope that is unresolved or refers to one of kinds.
func (p *payload) scope(kinds []model.Kind, v model.Value, identify identifier) {
	code, id := int(v.Target), identify.of(v)
	if v.Type == model.TypeRef {
		code = slices.Index(kinds, v.Target)
	} else if code == 0 && kinds[0] == 0 {
		id = undefined
	}
	p.u8(uint8(code))
	p.packed(id, 8)
}

func (p *payload) sample(v model.Value) {
	if v.Type == model.TypeNone {
		p.u8(uint8(v.Target))
	} else {
		p.u8(uint8(sampleType(v.Type)))
	}
	if v.Type == model.TypeFloat32 {
		v.Bits = math.Float64bits(v.Float())
	}
	p.packed(v.Bits, 8)
}
