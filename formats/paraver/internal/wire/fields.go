package wire

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
)

// Line splits off the first line of text, without the space around it.
func Line(text []byte) (line, rest []byte) {
	line, rest, _ = bytes.Cut(text, []byte{'\n'})
	return bytes.TrimSpace(line), rest
}

// Fields appends the numbers that colons separate in the first line of text, and returns the text
// after that line. A negative number is in two's complement.
func Fields(fields []uint64, text []byte) (all []uint64, rest []byte, ok bool) {
	all, size := fastFields(fields, text)
	if size > 0 {
		return all, text[size:], true
	}
	line, rest, _ := bytes.Cut(text, []byte{'\n'})
	for field := range bytes.SplitSeq(bytes.TrimRight(line, " \t\r"), []byte{':'}) {
		n, ok := Number(string(field))
		if !ok {
			return nil, rest, false
		}
		fields = append(fields, n)
	}
	return fields, rest, true
}

// Number reads a number of 64 bits, signed or not.
func Number(text string) (uint64, bool) {
	if text != "" && text[0] == '-' {
		n, err := strconv.ParseInt(text, 10, 64)
		return uint64(n), err == nil
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil
}

// Spelling is a text of up to 16 bytes, in a form that is fast to compare.
type Spelling struct{ low, high uint64 }

// Hash returns 16 bits.
func (s Spelling) Hash() uint64 { return (s.low + s.high*31) * 0x9e3779b97f4a7c15 >> 48 }

// FourFields returns the start of a sound line up to its fourth colon, and the size of that. The
// size is 0 if that is too long. For any other line the result is some start of the text.
func FourFields(text []byte) (s Spelling, size int) {
	if len(text) < 16 {
		return s, 0
	}
	s = Spelling{binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])}
	colons := colonBits(s.low) | colonBits(s.high)<<8
	colons &= colons - 1
	colons &= colons - 1
	colons &= colons - 1
	if colons == 0 {
		return Spelling{}, 0
	}
	size = bits.TrailingZeros64(colons) + 1
	mask := &firstBytes[size]
	return Spelling{s.low & mask.low, s.high & mask.high}, size
}

// firstBytes has the mask for each size of a spelling.
var firstBytes = func() (masks [17]Spelling) {
	for size := range masks {
		masks[size] = Spelling{1<<(8*size) - 1, 1<<(8*max(size-8, 0)) - 1}
	}
	return masks
}()

// colonBits has a bit for each colon among digits: it is the only one that reaches 0x40 when 6 is added.
func colonBits(word uint64) uint64 {
	return (word + 0x0606060606060606) >> 6 & 0x0101010101010101 * 0x0102040810204080 >> 56
}

// fastFields is Fields for a line of plain numbers of up to 16 digits that is not at the very end of
// the text. It returns the size of the line, and 0 for any other.
func fastFields(fields []uint64, text []byte) ([]uint64, int) {
	for at := 0; at+18 <= len(text); {
		ahead := (*[18]byte)(text[at:])
		word := binary.LittleEndian.Uint64(ahead[:]) ^ 0x3030303030303030
		// Only a digit stays below 0x80 when 0x76 is added.
		others := (word + 0x7676767676767676 | word) & 0x8080808080808080
		var n uint64
		count := 8
		switch {
		case others == 0:
			// Times and types keep their width from line to line, so the processor foresees this loop.
			for n = eightDigits(word); count < 16 && ahead[count]-'0' <= 9; count++ {
				n = n*10 + uint64(ahead[count]-'0')
			}
		case others&0x80 != 0:
			return nil, 0
		default:
			count = bits.TrailingZeros64(others) >> 3
			n = eightDigits(word << (-8 * count & 63))
		}
		fields = append(fields, n)
		at += count + 1
		switch end := ahead[count]; {
		case end == ':':
		case end == '\n':
			return fields, at
		case end == '\r' && text[at] == '\n':
			return fields, at + 1
		default:
			return nil, 0
		}
	}
	return nil, 0
}

// eightDigits returns the number that has a digit in each byte of a word, the highest in the lowest.
func eightDigits(word uint64) uint64 {
	// Each step joins neighbours: digits to pairs, pairs to fours, fours to all.
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}
