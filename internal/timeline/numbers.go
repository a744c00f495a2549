package timeline

import (
	"encoding/binary"
	"math"
	"math/bits"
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
	case v.Type.IsSigned() && int64(v.Bits) < 0:
		return AppendUint(append(dst, '-'), -v.Bits)
	default:
		return AppendUint(dst, v.Bits)
	}
}

// zeros is "00000000" as a word.
const zeros = 0x3030303030303030

// eightDigits returns the digits of n < 10^8, one a byte, the first in the lowest. It halves
// the number three times, and divides all parts at once by multiplying.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x7f_0000007f
	twos := high | (fours-100*high)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f
	return high | (twos-10*high)<<8
}

// appendLow appends the n low bytes of a word.
func appendLow(dst []byte, word uint64, n int) []byte {
	return binary.LittleEndian.AppendUint64(dst, word)[:len(dst)+n]
}

// AppendUint appends n in decimal. With strconv, that took a third of a text encoder's time.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendLow(AppendUint(dst, n/1e8), eightDigits(n%1e8)|zeros, 8)
	}
	digits := eightDigits(n)
	leading := bits.TrailingZeros64(digits|1<<56) / 8
	return appendLow(dst, digits>>(8*leading)|zeros, 8-leading)
}

// AppendMicroseconds appends a time in nanoseconds, which is not negative, with three decimals.
func AppendMicroseconds(dst []byte, ns int64) []byte {
	return appendFraction(AppendUint(dst, uint64(ns)/1e3), uint64(ns)%1e3, 3)
}

// AppendMilliseconds is like AppendMicroseconds, with six decimals.
func AppendMilliseconds(dst []byte, ns int64) []byte {
	return appendFraction(AppendUint(dst, uint64(ns)/1e6), uint64(ns)%1e6, 6)
}

func appendFraction(dst []byte, fraction uint64, places int) []byte {
	return appendLow(dst, (eightDigits(fraction)|zeros)>>(8*(8-places))<<8|'.', 1+places)
}
