package scratch

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/klauspost/compress/s2"

	"github.com/tracecvt/tracecvt/model"
)

// A block is the room for its link, the number of events, their numbers, and all their bytes compressed.
// A number is a word: its length, and as many bytes. Most of an event is zero, which a general
// compressor takes several times as long to find out.
const (
	wordSize = 9
	argWords = 7
	// An event is its kind, a mask of the arguments that are not zero, and words for the changes of its
	// time and location, and for those arguments. A further bit of the mask says that a payload follows.
	hasPayload    = 1 << argWords
	mostEventSize = 2 + (2+argWords)*wordSize
	mostValueSize = 2 * wordSize // of an attribute too
	// Most events are calls, and fit into eight bytes: the kind, a clear bit where a mask has its first
	// set, the first argument, and the change of the time.
	isLong                    = 1 << 8
	shortArgBits, shortTimeAt = 23, 32
	shortArgAt                = shortTimeAt - shortArgBits
)

// This fails to compile if an event gains or loses arguments.
var _ [unsafe.Sizeof(model.Event{})]byte = [24 + 8*argWords]byte{}

func argsOf(e *model.Event) *[argWords]uint64 { return (*[argWords]uint64)(unsafe.Pointer(e.Call())) }

type coder struct {
	packed, bytes []byte
	attrs         []model.Attr
	values        []model.Value
}

var coders = sync.Pool{New: func() any { return new(coder) }}

// putWord needs room for a whole word, and returns where the next one goes.
func putWord(to []byte, at int, value uint64) int {
	room := (*[wordSize]byte)(to[at:])
	size := (bits.Len64(value) + 7) >> 3
	room[0] = uint8(size)
	binary.LittleEndian.PutUint64(room[1:], value)
	return at + 1 + size
}

func takeWord(from []byte, at int) (value uint64, next int) {
	room := (*[wordSize]byte)(from[at:])
	return binary.LittleEndian.Uint64(room[1:]) & (1<<(8*uint(room[0])) - 1), at + 1 + int(room[0])
}

// withRoom returns all of a buffer, grown if it lacks so many bytes from a place on.
func withRoom(buffer []byte, at, room int) []byte {
	if at+room > len(buffer) {
		buffer = slices.Grow(buffer[:at], room)
	}
	return buffer[:cap(buffer)]
}

func (s *coder) encode(b *model.Batch) []byte {
	const eventsAt = int(linkSize) + 2*wordSize
	to, at := withRoom(s.packed, 0, eventsAt), eventsAt
	s.bytes = s.bytes[:0]
	var time uint64
	var location model.Ref[model.Location]
	for i := range b.Events {
		e := &b.Events[i]
		to = withRoom(to, at, mostEventSize)
		head, args := at, argsOf(e)
		tick, place := e.Time^time, uint64(e.Location^location)|uint64(e.Origin)<<32
		time, location = e.Time, e.Location
		further := args[1] | args[2] | args[3] | args[4] | args[5] | args[6]
		if further|place|args[0]>>shortArgBits|tick>>(64-shortTimeAt) == 0 && !e.HasPayload() {
			binary.LittleEndian.PutUint64(to[at:], uint64(e.Kind)|args[0]<<shortArgAt|tick<<shortTimeAt)
			at += 8
			continue
		}
		at = putWord(to, at+2, tick)
		at = putWord(to, at, place)
		at = putWord(to, at, args[0])
		mask := uint8(1)
		if further != 0 {
			for n := 1; n < argWords; n++ {
				if args[n] != 0 {
					at, mask = putWord(to, at, args[n]), mask|1<<n
				}
			}
		}
		if e.HasPayload() {
			to, at = s.encodePayload(to, at, b, e)
			mask |= hasPayload
		}
		to[head], to[head+1] = uint8(e.Kind), mask
	}
	clear(to[:eventsAt])
	putWord(to, putWord(to, int(linkSize), uint64(len(b.Events))), uint64(at))
	s.packed = withRoom(to, at, s2.MaxEncodedLen(len(s.bytes)))
	return s.packed[:at+len(s2.Encode(s.packed[at:], s.bytes))] //nolint:staticcheck // its successor would be a further dependency
}

func (s *coder) encodePayload(to []byte, at int, b *model.Batch, e *model.Event) ([]byte, int) {
	values, attrs, data, private := b.Values(e), b.Attrs(e), b.Data(e), b.Private(e)
	to = withRoom(to, at, 2*wordSize+(len(values)+len(attrs))*mostValueSize)
	at = putWord(to, at, uint64(len(values))|uint64(len(attrs))<<32)
	at = putWord(to, at, uint64(len(private))|uint64(len(data))<<32)
	s.bytes = append(append(s.bytes, private...), data...)
	for _, v := range values {
		at = putValue(to, at, model.Attr{Value: v})
	}
	for _, attr := range attrs {
		if attr.Type == model.TypeBytes {
			s.bytes = append(s.bytes, b.Bytes(attr.Value)...)
			attr.Bits = uint64(len(b.Bytes(attr.Value)))
		}
		at = putValue(to, at, attr)
	}
	return to, at
}

func putValue(to []byte, at int, v model.Attr) int {
	return putWord(to, putWord(to, at, uint64(v.Type)|uint64(v.Target)<<8|uint64(v.Key)<<16), v.Bits)
}

func takeValue(from []byte, at int) (v model.Attr, next int) {
	head, at := takeWord(from, at)
	v.Type, v.Target, v.Key = model.Type(head), model.Kind(head>>8), model.Ref[model.Attribute](head>>16)
	v.Bits, next = takeWord(from, at)
	return v, next
}

// decode appends the events of the block in s.packed, which has room for a word beyond its end.
func (s *coder) decode(b *model.Batch) (err error) {
	from := s.packed[:cap(s.packed)]
	count, at := takeWord(from, int(linkSize))
	bytesAt, _ := takeWord(from, at)
	s.bytes, err = s2.Decode(s.bytes[:cap(s.bytes)], s.packed[bytesAt:])
	if err != nil {
		return err
	}
	start := len(b.Events)
	b.Events = slices.Grow(b.Events, int(count))[:start+int(count)]
	events, bytes := b.Events[start:], s.bytes
	clear(events)
	var time, change uint64
	var location model.Ref[model.Location]
	at = int(linkSize) + 2*wordSize
	for i := range events {
		e, head := &events[i], binary.LittleEndian.Uint64(from[at:])
		e.Kind = model.Kind(head)
		if head&isLong == 0 {
			time ^= head >> shortTimeAt
			e.Time, e.Location, argsOf(e)[0] = time, location, uint64(uint32(head)>>shortArgAt)
			at += 8
			continue
		}
		mask := uint8(head >> 8)
		change, at = takeWord(from, at+2)
		time ^= change
		change, at = takeWord(from, at)
		location ^= model.Ref[model.Location](change)
		e.Time, e.Location, e.Origin = time, location, model.Kind(change>>32)
		for args, rest := argsOf(e), mask&^hasPayload; rest != 0; rest &= rest - 1 {
			args[bits.TrailingZeros8(rest)], at = takeWord(from, at)
		}
		if mask&hasPayload != 0 {
			at, bytes = s.decodePayload(from, at, bytes, b, e)
		}
	}
	return nil
}

func (s *coder) decodePayload(from []byte, at int, bytes []byte, b *model.Batch, e *model.Event) (next int, rest []byte) {
	counts, at := takeWord(from, at)
	sizes, at := takeWord(from, at)
	if size := uint32(sizes); size > 0 {
		b.SetPrivate(e, bytes[:size])
		bytes = bytes[size:]
	}
	if size := sizes >> 32; size > 0 {
		b.SetData(e, bytes[:size])
		bytes = bytes[size:]
	}
	s.values, s.attrs = s.values[:0], s.attrs[:0]
	var v model.Attr
	for range uint32(counts) {
		v, at = takeValue(from, at)
		s.values = append(s.values, v.Value)
	}
	for range counts >> 32 {
		v, at = takeValue(from, at)
		if size := v.Bits; v.Type == model.TypeBytes {
			v.Value, bytes = b.AddBytes(bytes[:size]), bytes[size:]
		}
		s.attrs = append(s.attrs, v)
	}
	if len(s.values) > 0 {
		b.SetValues(e, s.values)
	}
	if len(s.attrs) > 0 {
		b.SetAttrs(e, s.attrs)
	}
	return at, bytes
}
