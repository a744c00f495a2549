package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"strings"
)

var le = binary.LittleEndian

// The two spellings of nothing.
const (
	AllOnes   = 0xFF           // as the size of a packed integer: all bits are set
	Undefined = math.MaxUint64 // the id of no definition, whatever the width of its field
)

// What can be wrong with the fields of a record.
var (
	ErrShortRecord = errors.New("the record ends before its last field")
	ErrWideInteger = errors.New("a packed integer is wider than its field")
)

// LowBytes has at n the mask of the n lowest bytes. Its length spares the fast paths a bounds check.
var LowBytes = func() (masks [256]uint64) {
	for n := range masks {
		masks[n] = 1<<(8*n) - 1
	}
	return masks
}()

// Cursor reads the fields of one record. The first error sticks, and later fields read as 0.
type Cursor struct {
	Data      []byte
	pos       int
	BigEndian bool
	Err       error
}

// Left returns how many bytes are not yet read.
func (c *Cursor) Left() int { return len(c.Data) - c.pos }

func (c *Cursor) fail(err error) uint64 {
	if c.Err == nil {
		c.Err = err
	}
	c.pos = len(c.Data)
	return 0
}

// U8 reads a byte.
func (c *Cursor) U8() uint8 {
	if c.pos >= len(c.Data) {
		return uint8(c.fail(ErrShortRecord))
	}
	c.pos++
	return c.Data[c.pos-1]
}

// Fixed reads an integer of up to 8 bytes.
func (c *Cursor) Fixed(size int) uint64 {
	if c.Left() < size {
		return c.fail(ErrShortRecord)
	}
	field := c.Data[c.pos : c.pos+size]
	c.pos += size
	if !c.BigEndian && cap(field) >= 8 {
		return le.Uint64(field[:8]) & LowBytes[uint8(size)]
	}
	var wide [8]byte
	if c.BigEndian {
		copy(wide[8-size:], field)
		return binary.BigEndian.Uint64(wide[:])
	}
	copy(wide[:], field)
	return le.Uint64(wide[:])
}

// Packed reads a size byte and that many bytes, for a field of width bytes.
func (c *Cursor) Packed(width uint8) uint64 {
	size := c.U8()
	switch {
	case size <= width:
		return c.Fixed(int(size))
	case size == AllOnes:
		return LowBytes[width]
	default:
		return c.fail(ErrWideInteger)
	}
}

// Text reads a text and the NUL byte that ends it.
func (c *Cursor) Text() string {
	text, _, ok := bytes.Cut(c.Data[c.pos:], []byte{0})
	if !ok {
		c.fail(ErrShortRecord)
		return ""
	}
	c.pos += len(text) + 1
	return string(text)
}

// Payload collects the fields of one record, always little-endian.
type Payload struct {
	Data  []byte
	Saved int // by packing. The library reserves room as if nothing were saved.
}

// Reset empties the payload and keeps its memory.
func (p *Payload) Reset() { p.Data, p.Saved = p.Data[:0], 0 }

// WorstCase returns the size that the payload would have if packing saved nothing.
func (p *Payload) WorstCase() int { return len(p.Data) + p.Saved }

// U8 writes a byte.
func (p *Payload) U8(v uint8) { p.Data = append(p.Data, v) }

// Fixed writes the lowest size bytes of v.
func (p *Payload) Fixed(v uint64, size int) {
	p.Data = le.AppendUint64(p.Data, v)[:len(p.Data)+size]
}

// Packed writes the lowest width bytes of v.
func (p *Payload) Packed(v uint64, width uint8) {
	if v&LowBytes[width] == LowBytes[width] {
		p.U8(AllOnes)
		p.Saved += int(width)
		return
	}
	p.Signed(v, width)
}

// Signed is packed, but spells -1 out as the library does.
func (p *Payload) Signed(v uint64, width uint8) {
	size := SignificantBytes(v & LowBytes[width])
	p.U8(uint8(size))
	p.Fixed(v, size)
	p.Saved += int(width) - size
}

// SignificantBytes returns how many bytes v takes when it is packed.
func SignificantBytes(v uint64) int { return (bits.Len64(v) + 7) >> 3 }

// Text writes a text that has passed through FitText.
func (p *Payload) Text(s string) { p.Data = append(append(p.Data, s...), 0) }

// FitText returns s as it can be stored: without NUL bytes, and at most limit bytes long.
func FitText(s string, limit int) string {
	return strings.ReplaceAll(s[:min(len(s), limit)], "\x00", " ")
}
