package timeline

import (
	"math"
	"slices"
	"strconv"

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
		return strconv.AppendInt(dst, int64(v.Bits), 10)
	default:
		return strconv.AppendUint(dst, v.Bits, 10)
	}
}

// AppendDecimal appends n / 10^places exactly, for an n that is not negative.
func AppendDecimal(dst []byte, n int64, places int) []byte {
	start := len(dst)
	dst = strconv.AppendInt(dst, n, 10)
	for len(dst)-start <= places {
		dst = slices.Insert(dst, start, '0')
	}
	dst = append(dst, 0)
	fraction := dst[len(dst)-1-places:]
	copy(fraction[1:], fraction)
	fraction[0] = '.'
	return dst
}
