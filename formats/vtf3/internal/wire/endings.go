package wire

import (
	"math/bits"
	"sync/atomic"
)

// ending is what follows the CPU in the line of an exchange. There are about two for each state.
type ending struct {
	text string
	// Activities are numbered in the order of the file, so it is the scanner that parses the text.
	exchange
	isParsed atomic.Bool
}

// endingTable finds endings by their text. A map would do, at several times the cost.
type endingTable struct {
	slots []endingSlot // a power of two of them
	used  int
}

// endingSlot fills one line of a processor's cache, and is all that most searches look at.
type endingSlot struct {
	tail      [tailSize / 8]uint64 // the last bytes of the text
	length    int32
	wasParsed bool // spares a look at the ending
	*ending
}

// What an endingTable remembers at most.
const (
	maxEndingSlots  = 1 << 16
	maxEndingLength = 256
	maxProbes       = 16
	tailSize        = 48
)

// find returns the slot for a text, which may be new, or nil if there is no room for one.
func (t *endingTable) find(text []byte) *endingSlot {
	if len(text) < 8 || len(text) > maxEndingLength {
		return nil
	}
	// A table that fills up starts again, larger while it may be. Lines teach it anew.
	if t.used*4 >= len(t.slots) && len(t.slots) < maxEndingSlots || t.used*2 >= len(t.slots) {
		t.slots = make([]endingSlot, min(max(len(t.slots)*4, 64), maxEndingSlots))
		t.used = 0
	}
	// No branch depends on the length, which a processor cannot foresee. That rules out max(at, 0).
	word := func(back int) uint64 {
		at := len(text) - back
		return littleEndian.Uint64(text[at&^(at>>63):])
	}
	a, b, c, d, e, f := word(8), word(16), word(24), word(32), word(40), word(tailSize)
	high, low := bits.Mul64(a+c*31+e*1021, b+d*33+f*1031)
	hash := (high ^ low) * 0x9e3779b97f4a7c15 >> 40
	for probe := range uint64(maxProbes) {
		slot := &t.slots[(hash+probe)&uint64(len(t.slots)-1)]
		tail := &slot.tail
		difference := (tail[0] ^ a) | (tail[1] ^ b) | (tail[2] ^ c) | (tail[3] ^ d) | (tail[4] ^ e) | (tail[5] ^ f)
		if difference == 0 && int(slot.length) == len(text) && (len(text) <= tailSize || slot.text == string(text)) {
			return slot
		}
		if slot.ending == nil {
			*slot = endingSlot{[...]uint64{a, b, c, d, e, f}, int32(len(text)), false, &ending{text: string(text)}}
			t.used++
			return slot
		}
	}
	return nil
}
