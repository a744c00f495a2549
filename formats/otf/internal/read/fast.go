package read

import (
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// readFast decodes the lines that make up most of a trace, as the library spells them in the
// short form. It stops before any other line, which is then left to the grammar.
func (r *reader) readFast(b *model.Batch) {
	block := r.lines.Block
	i := r.lines.Next
	full := r.options.Events
	for i+wire.FastMargin <= len(block) && len(b.Events) < full {
		first := block[i]
		if wire.DigitValues[first] != wire.NotDigit {
			time, end := wire.ScanTime(block, i)
			if block[end] != '\n' || end-i > 16 {
				break
			}
			r.time = time
			i = end + 1 + r.sameProcess.Match(block[end:])
			continue
		}
		number, end := wire.ScanHex(block, i+1)
		switch isWhole := block[end] == '\n' && end-i <= 9; {
		case first == 'E' && isWhole && r.current.calls.Depth() < relate.MaxDepth:
			r.addEnter(b, number)
		case first == 'L' && isWhole:
			r.addLeave(b, number)
		case first == '*' && isWhole:
			r.switchTo(uint32(number))
		case first == 'C':
			end = r.fastCounter(b, block, i)
		case first == 'S':
			end = r.fastMessage(b, model.Send, block, i)
		case first == 'R':
			end = r.fastMessage(b, model.Recv, block, i)
		default:
			end = 0
		}
		if end == 0 {
			break
		}
		i = end + 1
	}
	r.lines.Next = i
}

func (r *reader) fastCounter(b *model.Batch, block []byte, i int) int {
	counter, value, end := wire.ScanCounter(block, i)
	if end != 0 {
		r.addCounter(b, counter, value)
	}
	return end
}

func (r *reader) fastMessage(b *model.Batch, kind model.Kind, block []byte, i int) int {
	peer, bytes, tag, group, end := wire.ScanMessage(block, i)
	if end != 0 {
		r.addMessage(b, kind, peer, bytes, tag, group)
	}
	return end
}
