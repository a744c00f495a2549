package wire

import "encoding/binary"

// FastMargin is how much of a block has to remain for the fast paths, which read whole words.
const FastMargin = 9

// ScanTime is ScanHex for a number that mostly has eight digits or more.
func ScanTime(block []byte, i int) (time uint64, end int) {
	if word := binary.LittleEndian.Uint64(block[i:]); isAllDigits(word) {
		time = wordValue(word)
		i += 8
	}
	for ; DigitValues[block[i]] != NotDigit; i++ {
		time = time<<4 | uint64(DigitValues[block[i]])
	}
	return time, i
}

// Echo recognises the process line that follows each time line and mostly changes nothing.
type Echo struct {
	word, mask uint64
	length     int
}

// NewEcho returns the zero echo, which matches nothing, for a line that does not fit in a word.
func NewEcho(process uint32) Echo {
	var room [24]byte
	line := append(Spell(process).AppendTo(append(room[:0], '*')), '\n')
	if len(line) > 8 {
		return Echo{}
	}
	mask := ^uint64(0) >> (64 - 8*len(line))
	return Echo{binary.LittleEndian.Uint64(room[:]) & mask, mask, len(line)}
}

// Match returns the length of the line if it comes after the newline at text[0], or else 0.
func (e *Echo) Match(text []byte) int {
	if len(text) > 8 && binary.LittleEndian.Uint64(text[1:])&e.mask == e.word {
		return e.length
	}
	return 0
}

// fastField reads the one-letter keyword at block[i] and a number of at most so many digits. If
// they are not there, or if i is negative, the end is -1.
func fastField(block []byte, i int, keyword byte, width int) (value uint64, end int) {
	if i < 0 || block[i] != keyword {
		return 0, -1
	}
	value, end = ScanHex(block, i+1)
	if end == i+1 || end > i+1+width {
		return 0, -1
	}
	return value, end
}

// endOfLine returns i if that is where a line ends, or else 0.
func endOfLine(block []byte, i int) int {
	if i < 0 || block[i] != '\n' {
		return 0
	}
	return i
}

// ScanCounter reads a counter record at block[i]. The end is that of the line, or 0.
func ScanCounter(block []byte, i int) (counter, value uint64, end int) {
	if block[i+1] != 'N' {
		return 0, 0, 0
	}
	counter, end = fastField(block, i+2, 'T', 8)
	value, end = fastField(block, end, 'V', 16)
	return counter, value, endOfLine(block, end)
}

// ScanMessage is ScanCounter for a send or a receive.
func ScanMessage(block []byte, i int) (peer, bytes, tag, group uint64, end int) {
	peer, end = fastField(block, i, block[i], 8)
	bytes, end = fastField(block, end, 'L', 16)
	tag, end = fastField(block, end, 'T', 8)
	group, end = fastField(block, end, 'C', 8)
	return peer, bytes, tag, group, endOfLine(block, end)
}
