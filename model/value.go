package model

import (
	"math"
	"strings"
)

// Type says how to read the bits of a [Value].
type Type uint8

// The types of values. Signed integers of every width are sign-extended to 64 bits, and a
// float keeps its own IEEE 754 bits.
const (
	TypeNone Type = iota
	TypeUint8
	TypeUint16
	TypeUint32
	TypeUint64
	TypeInt8
	TypeInt16
	TypeInt32
	TypeInt64
	TypeFloat32
	TypeFloat64
	TypeRef   // the index of a definition of kind Target, or 0 for none
	TypeChar  // one byte of text
	TypeBytes // only in the attributes of events; see [Batch.Bytes]
)

var typeNames = strings.Fields("none uint8 uint16 uint32 uint64 int8 int16 int32 int64 float32 float64 ref char bytes")

func (t Type) String() string { return enumName(typeNames, t) }

// IsSigned reports whether t is a signed integer.
func (t Type) IsSigned() bool { return t >= TypeInt8 && t <= TypeInt64 }

// IsFloat reports whether t is a floating-point number.
func (t Type) IsFloat() bool { return t == TypeFloat32 || t == TypeFloat64 }

// Value is a number or a reference together with its type.
type Value struct {
	Bits   uint64
	Type   Type
	Target Kind // for TypeRef
}

// Float returns a numeric value as a float64, which rounds integers above 2^53.
func (v Value) Float() float64 {
	switch {
	case v.Type == TypeFloat64:
		return math.Float64frombits(v.Bits)
	case v.Type == TypeFloat32:
		return float64(math.Float32frombits(uint32(v.Bits)))
	case v.Type.IsSigned():
		return float64(int64(v.Bits))
	default:
		return float64(v.Bits)
	}
}

// Attr is one attribute of an event. A place in the source code is an attribute whose
// value refers to a [SourceLine].
type Attr struct {
	Key Ref[Attribute]
	Value
}
