package wire

import (
	"bytes"
	"math"
)

// Nearly all lines are calls and messages with single blanks between their fields. The code in
// this file reads those by hand, on any goroutine, and declines anything else.

// fastLine is a line that needs no general parsing, or only once for all that end alike.
type fastLine struct {
	start, end           int32 // in the block, with the newline
	time                 uint64
	ending               *ending // of an exchange
	size                 int64
	cpu, peer, tag, comm int32
	code                 Code
	// isRepeat says that both the CPU and the ending are those of earlier exchanges.
	isRepeat bool
	skipped  int32 // how many lines precede it, from start on
}

// fastParser is one of the parsers of a file's blocks.
type fastParser struct {
	endings  endingTable
	skims    bool
	seenCPUs []bool
}

// mostSeenCPUs bounds what a damaged number can allocate.
const mostSeenCPUs = 1 << 20

func (p *fastParser) parseBlock(parsed *[]fastLine, text []byte) {
	lines := (*parsed)[:0]
	for start := 0; start < len(text); {
		length := bytes.IndexByte(text[start:], '\n')
		if length < 0 {
			break
		}
		lines = append(lines, fastLine{})
		l := &lines[len(lines)-1]
		isRead := p.parseLine(text[start:start+length], l)
		l.start = int32(start)
		start += length + 1
		l.end = int32(start)
		if !isRead {
			lines = lines[:len(lines)-1]
		} else if l.isRepeat && len(lines) >= 3 {
			lines = withoutRepeat(lines)
		}
	}
	*parsed = lines
}

// withoutRepeat skips the line before the last if it is between two other repeats, also in time.
func withoutRepeat(lines []fastLine) []fastLine {
	three := (*[3]fastLine)(lines[len(lines)-3:])
	a, b, c := &three[0], &three[1], &three[2]
	if !a.isRepeat || !b.isRepeat || a.end != b.start || b.end != c.start || a.time > b.time || b.time > c.time {
		return lines
	}
	b.end, b.time, b.cpu, b.ending = c.end, c.time, c.cpu, c.ending
	b.skipped++
	return lines[:len(lines)-1]
}

// repeats reports whether the scanner gives an exchange with this CPU before, and one with this ending.
func (p *fastParser) repeats(cpu int32, slot *endingSlot) bool {
	if !slot.wasParsed {
		slot.wasParsed = slot.isParsed.Load()
	}
	if !slot.wasParsed || cpu >= mostSeenCPUs {
		return false
	}
	if missing := int(cpu) + 1 - len(p.seenCPUs); missing > 0 {
		p.seenCPUs = append(p.seenCPUs, make([]bool, missing)...)
	}
	wasSeen := p.seenCPUs[cpu]
	p.seenCPUs[cpu] = true
	return wasSeen
}

func (p *fastParser) parseLine(line []byte, l *fastLine) bool {
	var rest []byte
	l.time, rest = leadingTime(line)
	if cpu, ending := exchangeStart(rest); ending != nil {
		slot := p.endings.find(ending)
		if slot == nil {
			return false
		}
		l.cpu, l.ending = cpu, slot.ending
		l.isRepeat = p.skims && p.repeats(cpu, slot)
		return true
	}
	const keyword = len(" SENDMSG ")
	switch {
	case len(rest) < keyword:
		return false
	case string(rest[:keyword]) == " SENDMSG ":
		l.code = CodeSend
		return fastMessage(rest[keyword:], "FROM ", "TO ", l)
	case string(rest[:keyword]) == " RECVMSG ":
		l.code = CodeRecv
		return fastMessage(rest[keyword:], "BY ", "FROM ", l)
	default:
		return false
	}
}

// fill makes r the line's record, unless the line's ending has yet to be parsed.
func (l *fastLine) fill(r *Record) bool {
	r.Reset(l.code)
	r.IsEvent = true
	r.Time.Whole = l.time
	r.CPU = l.cpu
	if l.ending == nil {
		r.Peer, r.Tag, r.Comm, r.Size = l.peer, l.tag, l.comm, l.size
		return true
	}
	r.Code = CodeExchange
	r.exchange = l.ending.exchange
	return l.ending.isParsed.Load()
}

// leadingTime returns no rest unless the line starts with a whole time.
func leadingTime(line []byte) (time uint64, rest []byte) {
	for len(line) > 0 && line[0] == ' ' {
		line = line[1:]
	}
	length := 0
	if len(line) >= 8 {
		const ones = 0x0101010101010101
		// Eight digits at once: pairs, then fours, then all.
		if word := littleEndian.Uint64(line) ^ '0'*ones; (word|(word+6*ones))&(0xf0*ones) == 0 {
			word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
			word = (word*100 + word>>16) & 0x0000ffff0000ffff
			time = (word*10000 + word>>32) & math.MaxUint32
			length = 8
		}
	}
	for ; length < len(line) && line[length]-'0' <= 9; length++ {
		time = time*10 + uint64(line[length]-'0')
	}
	if length == 0 || length > safeDigits {
		return 0, nil
	}
	return time, line[length:]
}

// exchangeStart reads what follows the time up to the CPU. The ending is nil for any other line.
func exchangeStart(rest []byte) (cpu int32, ending []byte) {
	switch {
	case len(rest) < 19:
		return 0, nil
	// The compiler compares up to 16 bytes without a call.
	case string(rest[:16]) == " EXCHANGE ON CPU" && string(rest[16:19]) == "ID ":
		rest = rest[19:]
	case string(rest[:6]) == " EXCH ":
		rest = rest[6:]
	default:
		return 0, nil
	}
	cpu, ending = fastNumber(rest)
	if cpu == 0 {
		return 0, nil
	}
	return cpu - 1, ending
}

// fastNumber reads up to nine digits and the blank after them. The rest is nil if it fails.
func fastNumber(text []byte) (n int32, rest []byte) {
	for i, c := range text {
		if c-'0' > 9 || i == 9 {
			if c == ' ' && i > 0 {
				rest = text[i+1:]
			}
			break
		}
		n = n*10 + int32(c-'0')
	}
	return n, rest
}

func after(text []byte, word string) []byte {
	if len(text) < len(word) {
		return nil
	}
	for i := range len(word) {
		if text[i] != word[i] {
			return nil
		}
	}
	return text[len(word):]
}

func fastMessage(rest []byte, beforeCPU, beforePeer string, l *fastLine) bool {
	// Vampirtrace has a second blank here.
	if len(rest) > 0 && rest[0] == ' ' {
		rest = rest[1:]
	}
	l.comm = NoComm
	l.tag, rest = fastNumber(rest)
	if tag, further := fastNumber(rest); further != nil {
		l.comm = l.tag
		l.tag = tag
		rest = further
	}
	l.cpu, rest = fastNumber(after(rest, beforeCPU))
	l.peer, rest = fastNumber(after(rest, beforePeer))
	rest = after(rest, "LEN ")
	size, length := leadingDigits(rest)
	l.cpu--
	l.peer--
	l.size = int64(size)
	return length > 0 && length < safeDigits && l.cpu >= 0 && (length == len(rest) || string(rest[length:]) == "\r")
}
