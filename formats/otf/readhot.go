package otf

import (
	"encoding/binary"

	"github.com/tracecvt/tracecvt/model"
)

// hotMargin is how much of a block has to remain for the hot paths, which read whole words.
const hotMargin = 9

// readHot decodes the lines that make up most of a trace, as the library spells them in the
// short form. It stops before any other line, which is then left to the grammar.
func (r *reader) readHot(b *model.Batch) {
	block, i, full := r.lines.block, r.lines.next, r.options.Events
	for i+hotMargin <= len(block) && len(b.Events) < full {
		first := block[i]
		if digitValues[first] != notDigit {
			time, end := scanTime(block, i)
			if block[end] != '\n' || end-i > 16 {
				break
			}
			r.time, i = time, end+1+r.sameProcess.match(block[end:])
			continue
		}
		number, end := scanHex(block, i+1)
		switch isWhole := block[end] == '\n' && end-i <= 9; {
		case first == 'E' && isWhole:
			r.addEnter(b, number)
		case first == 'L' && isWhole:
			r.addLeave(b, number)
		case first == '*' && isWhole:
			r.switchTo(uint32(number))
		case first == 'C':
			end = r.hotCounter(b, block, i)
		case first == 'S':
			end = r.hotMessage(b, model.Send, block, i)
		case first == 'R':
			end = r.hotMessage(b, model.Recv, block, i)
		default:
			end = 0
		}
		if end == 0 {
			break
		}
		i = end + 1
	}
	r.lines.next = i
}

// scanTime is scanHex for a number that mostly has eight digits or more.
func scanTime(block []byte, i int) (time uint64, end int) {
	if word := binary.LittleEndian.Uint64(block[i:]); isAllDigits(word) {
		time, i = wordValue(word), i+8
	}
	for ; digitValues[block[i]] != notDigit; i++ {
		time = time<<4 | uint64(digitValues[block[i]])
	}
	return time, i
}

// echo recognises the process line that follows each time line and mostly changes nothing.
type echo struct {
	word, mask uint64
	length     int
}

// newEcho returns the zero echo, which matches nothing, for a line that does not fit in a word.
func newEcho(process uint32) echo {
	var room [24]byte
	line := append(spell(process).appendTo(append(room[:0], '*')), '\n')
	if len(line) > 8 {
		return echo{}
	}
	mask := ^uint64(0) >> (64 - 8*len(line))
	return echo{binary.LittleEndian.Uint64(room[:]) & mask, mask, len(line)}
}

// match returns the length of the line if it comes after the newline at text[0], or else 0.
func (e *echo) match(text []byte) int {
	if len(text) > 8 && binary.LittleEndian.Uint64(text[1:])&e.mask == e.word {
		return e.length
	}
	return 0
}

// hotField reads the one-letter keyword at block[i] and a number of at most so many digits. If
// they are not there, or if i is negative, the end is -1.
func hotField(block []byte, i int, keyword byte, width int) (value uint64, end int) {
	if i < 0 || block[i] != keyword {
		return 0, -1
	}
	if value, end = scanHex(block, i+1); end == i+1 || end > i+1+width {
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

// scanCounter reads a counter record at block[i]. The end is that of the line, or 0.
func scanCounter(block []byte, i int) (counter, value uint64, end int) {
	if block[i+1] != 'N' {
		return 0, 0, 0
	}
	counter, end = hotField(block, i+2, 'T', 8)
	value, end = hotField(block, end, 'V', 16)
	return counter, value, endOfLine(block, end)
}

// scanMessage is scanCounter for a send or a receive.
func scanMessage(block []byte, i int) (peer, bytes, tag, group uint64, end int) {
	peer, end = hotField(block, i, block[i], 8)
	bytes, end = hotField(block, end, 'L', 16)
	tag, end = hotField(block, end, 'T', 8)
	group, end = hotField(block, end, 'C', 8)
	return peer, bytes, tag, group, endOfLine(block, end)
}

func (r *reader) hotCounter(b *model.Batch, block []byte, i int) int {
	counter, value, end := scanCounter(block, i)
	if end != 0 {
		r.addCounter(b, counter, value)
	}
	return end
}

func (r *reader) hotMessage(b *model.Batch, kind model.Kind, block []byte, i int) int {
	peer, bytes, tag, group, end := scanMessage(block, i)
	if end != 0 {
		r.addMessage(b, kind, peer, bytes, tag, group)
	}
	return end
}
