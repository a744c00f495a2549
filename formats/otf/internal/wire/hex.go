package wire

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// Numbers are most of a trace's text, so long ones are read, and all are written, eight digits
// at a time, one in each byte of a word.
const (
	ones     = 0x0101010101010101
	NotDigit = 0xff
)

// DigitValues has no capitals, which are keywords.
var DigitValues = func() (values [256]byte) {
	for c := range values {
		values[c] = byte(strings.IndexByte("0123456789abcdef", byte(c)))
	}
	return values
}()

func isAllDigits(word uint64) bool {
	x := word & (0x7f * ones)
	isDigit := (x+(0x80-'0')*ones)&^(x+(0x7f-'9')*ones) | (x+(0x80-'a')*ones)&^(x+(0x7f-'f')*ones)
	return isDigit&^word&(0x80*ones) == 0x80*ones
}

// wordValue returns the number that eight digits spell, from the low end of a word.
func wordValue(x uint64) uint64 {
	x = x&(0x0f*ones) + 9*(x>>6&ones)
	x = (x<<4 | x>>8) & 0x00ff00ff00ff00ff
	x = (x<<8 | x>>16) & 0x0000ffff0000ffff
	return (x<<16 | x>>32) & 0xffffffff
}

// ScanHex reads the digits from text[i] on, and drops what does not fit in 64 bits.
func ScanHex(text []byte, i int) (value uint64, end int) {
	for ; uint(i) < uint(len(text)); i++ {
		digit := DigitValues[text[i]]
		if digit == NotDigit {
			break
		}
		value = value<<4 | uint64(digit)
	}
	return value, i
}

// Spelling is a text of up to eight bytes, which begins at the high end of its word.
type Spelling struct {
	word   uint64
	length int
}

// AppendTo appends the text with one wide store.
func (s Spelling) AppendTo(out []byte) []byte {
	return binary.BigEndian.AppendUint64(out, s.word)[:len(out)+s.length]
}

// SpellPadded returns all eight digits of a number.
func SpellPadded(value uint32) Spelling {
	x := uint64(value)
	x = (x | x<<16) & 0x0000ffff0000ffff
	x = (x | x<<8) & 0x00ff00ff00ff00ff
	x = (x | x<<4) & (0x0f * ones)
	return Spelling{x + '0'*ones + (x+6*ones)>>4&ones*('a'-'0'-10), 8}
}

// Spell returns the digits of a number without leading zeros.
func Spell(value uint32) Spelling {
	n := (bits.Len32(value|1) + 3) >> 2
	return Spelling{SpellPadded(value).word << (uint(64-8*n) & 63), n}
}

// AppendHex appends the digits of a number without leading zeros.
func AppendHex(out []byte, value uint64) []byte {
	if high := uint32(value >> 32); high != 0 {
		return SpellPadded(uint32(value)).AppendTo(Spell(high).AppendTo(out))
	}
	return Spell(uint32(value)).AppendTo(out)
}
