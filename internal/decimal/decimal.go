// Package decimal spells integers for the text encoders, which otherwise spend a third of their
// time in strconv.
package decimal

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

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

// AppendUint appends n in decimal.
func AppendUint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return appendLow(AppendUint(dst, n/1e8), eightDigits(n%1e8)|zeros, 8)
	}
	digits := eightDigits(n)
	leading := bits.TrailingZeros64(digits|1<<56) / 8
	return appendLow(dst, digits>>(8*leading)|zeros, 8-leading)
}

// AppendInt appends n in decimal.
func AppendInt(dst []byte, n int64) []byte {
	if n < 0 {
		return AppendUint(append(dst, '-'), -uint64(n))
	}
	return AppendUint(dst, uint64(n))
}

// Series spells numbers of which most differ from the one before only in their last four digits,
// as sorted times do. The zero value is ready for use.
type Series struct {
	leading uint64
	text    [16]byte // of leading
	length  int
}

// fourDigits has the text of the numbers below 10,000, with leading zeros.
var fourDigits = func() (table [1e4]uint32) {
	for n := range table {
		table[n] = uint32((eightDigits(uint64(n)) | zeros) >> 32)
	}
	return table
}()

// Append is like AppendUint.
func (s *Series) Append(dst []byte, n uint64) []byte {
	leading := n / 1e4
	if leading == 0 {
		return AppendUint(dst, n)
	}
	if leading != s.leading {
		var room [24]byte
		s.leading, s.length = leading, copy(s.text[:], AppendUint(room[:0], leading))
	}
	// Copying a fixed size and cutting it back needs no call.
	dst = slices.Grow(dst, len(s.text))
	*(*[16]byte)(dst[len(dst):cap(dst)]) = s.text
	return binary.LittleEndian.AppendUint32(dst[:len(dst)+s.length], fourDigits[n%1e4])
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
