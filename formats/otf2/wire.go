package otf2

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strings"
)

var le = binary.LittleEndian

const (
	allOnes   = 0xFF           // as the size of a packed integer: all bits are set
	undefined = math.MaxUint64 // the id of no definition, whatever the width of its field
)

var (
	errShortRecord = errors.New("the record ends before its last field")
	errWideInteger = errors.New("a packed integer is wider than its field")
)

// lowBytes[n] masks the n lowest bytes. Its length spares the fast paths a bounds check.
var lowBytes = func() (masks [256]uint64) {
	for n := range masks {
		masks[n] = 1<<(8*n) - 1
	}
	return masks
}()

// cursor reads the fields of one record. The first error sticks, and later fields read as 0.
type cursor struct {
	data      []byte
	pos       int
	bigEndian bool
	err       error
}

func (c *cursor) left() int { return len(c.data) - c.pos }

func (c *cursor) fail(err error) uint64 {
	if c.err == nil {
		c.err = err
	}
	c.pos = len(c.data)
	return 0
}

func (c *cursor) u8() uint8 {
	if c.pos >= len(c.data) {
		return uint8(c.fail(errShortRecord))
	}
	c.pos++
	return c.data[c.pos-1]
}

// fixed reads an integer of up to 8 bytes.
func (c *cursor) fixed(size int) uint64 {
	if c.left() < size {
		return c.fail(errShortRecord)
	}
	field := c.data[c.pos : c.pos+size]
	c.pos += size
	if !c.bigEndian && cap(field) >= 8 {
		return le.Uint64(field[:8]) & lowBytes[uint8(size)]
	}
	var wide [8]byte
	if c.bigEndian {
		copy(wide[8-size:], field)
		return binary.BigEndian.Uint64(wide[:])
	}
	copy(wide[:], field)
	return le.Uint64(wide[:])
}

// packed reads a size byte and that many bytes, for a field of width bytes.
func (c *cursor) packed(width uint8) uint64 {
	switch size := c.u8(); {
	case size <= width:
		return c.fixed(int(size))
	case size == allOnes:
		return lowBytes[width]
	default:
		return c.fail(errWideInteger)
	}
}

func (c *cursor) text() string {
	text, _, ok := bytes.Cut(c.data[c.pos:], []byte{0})
	if !ok {
		c.fail(errShortRecord)
		return ""
	}
	c.pos += len(text) + 1
	return string(text)
}

// payload collects the fields of one record, always little-endian.
type payload struct {
	data  []byte
	saved int // by packing. The library reserves room as if nothing were saved.
}

func (p *payload) reset() { p.data, p.saved = p.data[:0], 0 }

func (p *payload) worstCase() int { return len(p.data) + p.saved }

func (p *payload) u8(v uint8) { p.data = append(p.data, v) }

func (p *payload) fixed(v uint64, size int) {
	p.data = le.AppendUint64(p.data, v)[:len(p.data)+size]
}

// packed writes the lowest width bytes of v.
func (p *payload) packed(v uint64, width uint8) {
	if v&lowBytes[width] == lowBytes[width] {
		p.u8(allOnes)
		p.saved += int(width)
		return
	}
	p.signed(v, width)
}

// signed is packed, but spells -1 out as the library does.
func (p *payload) signed(v uint64, width uint8) {
	size := significantBytes(v & lowBytes[width])
	p.u8(uint8(size))
	p.fixed(v, size)
	p.saved += int(width) - size
}

func significantBytes(v uint64) int { return (bits.Len64(v) + 7) >> 3 }

// text writes a text that has passed through fitText.
func (p *payload) text(s string) { p.data = append(append(p.data, s...), 0) }

const reasonTextChanged = "a text was too long for OTF2 or held a NUL byte"

// fitText returns s as it can be stored: without NUL bytes, and at most limit bytes long.
func fitText(s string, limit int) string {
	return strings.ReplaceAll(s[:min(len(s), limit)], "\x00", " ")
}
