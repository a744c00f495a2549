package wire

import (
	"bytes"
	"math"
)

// Nearly all lines are calls and messages with single blanks between their fields. The code in
// this file reads those by hand, and declines anything else.

// fastLine reads a line that needs no general parsing.
func (s *textScanner) fastLine(line []byte, r *Record) bool {
	time, rest := leadingTime(line)
	if cpu, ending := exchangeStart(rest); ending != nil {
		known := s.endings.find(ending)
		if known != nil {
			r.Reset(CodeExchange)
			r.IsEvent = true
			r.Time.Whole = time
			r.CPU = cpu
			r.exchange = *known
		}
		return known != nil
	}
	const keyword = len(" SENDMSG ")
	switch {
	case len(rest) < keyword:
		return false
	case string(rest[:keyword]) == " SENDMSG ":
		r.Reset(CodeSend).IsEvent, r.Time.Whole = true, time
		return fastMessage(rest[keyword:], "FROM ", "TO ", r)
	case string(rest[:keyword]) == " RECVMSG ":
		r.Reset(CodeRecv).IsEvent, r.Time.Whole = true, time
		return fastMessage(rest[keyword:], "BY ", "FROM ", r)
	default:
		return false
	}
}

// remember lets fastLine read further lines that end like this one, which r was read from.
func (s *textScanner) remember(line []byte, r *Record) {
	_, rest := leadingTime(line)
	if _, ending := exchangeStart(rest); ending != nil && r.Code == CodeExchange {
		s.endings.add(ending, r.exchange)
	}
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

func fastMessage(rest []byte, beforeCPU, beforePeer string, r *Record) bool {
	// Vampirtrace has a second blank here.
	if len(rest) > 0 && rest[0] == ' ' {
		rest = rest[1:]
	}
	r.Tag, rest = fastNumber(rest)
	if tag, further := fastNumber(rest); further != nil {
		r.Comm = r.Tag
		r.Tag = tag
		rest = further
	}
	r.CPU, rest = fastNumber(after(rest, beforeCPU))
	r.Peer, rest = fastNumber(after(rest, beforePeer))
	rest = after(rest, "LEN ")
	size, length := leadingDigits(rest)
	r.CPU--
	r.Peer--
	r.Size = int64(size)
	return length > 0 && length < safeDigits && r.CPU >= 0 && (length == len(rest) || string(rest[length:]) == "\r")
}

// endingTable remembers exchanges by what follows the CPU in their lines. There are about two
// for each state. A map would do, at three times the cost.
type endingTable struct {
	slots []ending // a power of two of them
	used  int
}

type ending struct {
	text []byte
	exchange
}

// What an endingTable remembers at most.
const (
	maxEndingSlots  = 1 << 17
	maxEndingLength = 256
	maxProbes       = 8
)

// slot returns the place of text or a free one for it, or nil if there is neither.
func (t *endingTable) slot(text []byte) *ending {
	if len(text) < 8 || len(t.slots) == 0 {
		return nil
	}
	const multiplier = 0x9e3779b97f4a7c15
	hash := littleEndian.Uint64(text[len(text)-8:])
	for rest := text; len(rest) > 8; rest = rest[8:] {
		hash = (hash ^ hash>>32 ^ littleEndian.Uint64(rest)) * multiplier
	}
	hash = (hash ^ hash>>32) * multiplier >> 40
	for probe := range uint64(maxProbes) {
		if e := &t.slots[(hash+probe)&uint64(len(t.slots)-1)]; e.text == nil || bytes.Equal(e.text, text) {
			return e
		}
	}
	return nil
}

func (t *endingTable) find(text []byte) *exchange {
	if e := t.slot(text); e != nil && e.text != nil {
		return &e.exchange
	}
	return nil
}

func (t *endingTable) add(text []byte, x exchange) {
	// A table that fills up starts again, larger while it may be. Lines teach it anew.
	if t.used*4 >= len(t.slots) {
		t.slots = make([]ending, min(max(len(t.slots)*4, 128), maxEndingSlots))
		t.used = 0
	}
	if e := t.slot(text); e != nil && len(text) <= maxEndingLength {
		*e = ending{bytes.Clone(text), x}
		t.used++
	}
}
