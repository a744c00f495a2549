package otf

import "github.com/tracecvt/tracecvt/model"

// readHot decodes the lines that make up most of a trace, as the library spells them in the
// short form. It stops before any other line, which is then left to the grammar.
func (r *reader) readHot(b *model.Batch) {
	block, i := r.lines.block, r.lines.next
	for i < len(block) && len(b.Events) < r.options.Events {
		first := block[i]
		if digitValues[first] != notDigit {
			time, end := scanHex(block, i)
			if block[end] != '\n' || end-i > 16 {
				break
			}
			r.time, i = time, end+1
			continue
		}
		id, end := scanHex(block, i+1)
		if first == '\n' || end-i > 9 {
			break
		}
		switch isWhole := block[end] == '\n'; {
		case first == '*' && isWhole:
			if uint32(id) != r.current.token {
				r.switchTo(uint32(id))
			}
		case first == 'E' && isWhole:
			r.addEnter(b, id)
		case first == 'L' && isWhole:
			r.addLeave(b, id)
		case first == 'C':
			end = r.hotCounter(b, block, i)
		case (first == 'S' || first == 'R') && end > i+1:
			end = r.hotMessage(b, block, first, id, end)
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

// hotField reads the one-letter keyword at block[i] and a number of at most so many digits. If
// they are not there, or if i is 0, the end is 0.
func hotField(block []byte, i int, keyword byte, width int) (value uint64, end int) {
	if i == 0 || block[i] != keyword {
		return 0, 0
	}
	if value, end = scanHex(block, i+1); end == i+1 || end > i+1+width {
		return 0, 0
	}
	return value, end
}

// scanCounter reads a counter record at block[i]. The end is that of the line, or 0.
func scanCounter(block []byte, i int) (counter, value uint64, end int) {
	if block[i+1] != 'N' {
		return 0, 0, 0
	}
	counter, end = hotField(block, i+2, 'T', 8)
	if value, end = hotField(block, end, 'V', 16); block[end] != '\n' {
		return 0, 0, 0
	}
	return counter, value, end
}

func (r *reader) hotCounter(b *model.Batch, block []byte, i int) int {
	counter, value, end := scanCounter(block, i)
	if end != 0 {
		r.addCounter(b, counter, value)
	}
	return end
}

// hotMessage goes on after the peer of a message. It returns the end of the line, or 0.
func (r *reader) hotMessage(b *model.Batch, block []byte, keyword byte, peer uint64, i int) int {
	bytes, i := hotField(block, i, 'L', 16)
	tag, i := hotField(block, i, 'T', 8)
	group, i := hotField(block, i, 'C', 8)
	if i == 0 || block[i] != '\n' {
		return 0
	}
	kind := model.Send
	if keyword == 'R' {
		kind = model.Recv
	}
	r.addMessage(b, kind, peer, bytes, tag, group)
	return i
}
