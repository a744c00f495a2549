package timeline

import (
	"math"
	"math/bits"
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

// Double returns the value of a counter for an output that has only a float64, and counts it if that rounds it.
func (t *Trace) Double(v model.Value) float64 {
	const mantissa = 53
	size := v.Bits
	if v.Type.IsSigned() && int64(size) < 0 {
		size = -size
	}
	if !v.Type.IsFloat() && bits.Len64(size)-bits.TrailingZeros64(size) > mantissa {
		t.Ledger.Add(model.FieldLost, model.MetricSample, integerRounded)
	}
	return v.Float()
}

var integerRounded = model.Cause{Code: "integer-rounded", Fields: "values", Reason: "an integer of more than 53 bits is rounded (CSV keeps it)"}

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
