package timeline

import (
	"math"
	"strconv"

	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/model"
)

// Int returns a signed number as a value.
func Int(n int64) model.Value { return model.Value{Type: model.TypeInt64, Bits: uint64(n)} }

// Uint returns an unsigned number as a value.
func Uint(n uint64) model.Value { return model.Value{Type: model.TypeUint64, Bits: n} }

// FitsInt64 reports whether a number is an integer that an int64 can hold.
func FitsInt64(v model.Value) bool {
	return v.Type.IsSigned() || !v.Type.IsFloat() && v.Bits <= math.MaxInt64
}

// IsPlain reports whether a viewer shows a number rightly. Any other is better given as text.
func IsPlain(v model.Value) bool { return FitsInt64(v) || v.Type.IsFloat() && IsFinite(v) }

// IsFinite reports whether a number is neither infinite nor NaN.
func IsFinite(v model.Value) bool { return !v.Type.IsFloat() || math.Abs(v.Float()) <= math.MaxFloat64 }

// AppendNumber appends a number in decimal, with all its digits.
func AppendNumber(dst []byte, v model.Value) []byte {
	switch {
	case v.Type.IsFloat():
		return strconv.AppendFloat(dst, v.Float(), 'g', -1, 64)
	case v.Type.IsSigned():
		return decimal.AppendInt(dst, int64(v.Bits))
	default:
		return decimal.AppendUint(dst, v.Bits)
	}
}
