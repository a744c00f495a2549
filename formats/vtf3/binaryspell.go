package vtf3

import (
	"encoding/binary"
	"math"
)

// frameSize is the size of what precedes a payload: its length, and the record's code.
const frameSize = 6

var littleEndian = binary.LittleEndian

// binarySpeller spells records as frames.
type binarySpeller struct{ lose func(reason string) }

func newBinarySpeller(lose func(string), _ bool) speller { return &binarySpeller{lose} }

func (*binarySpeller) start(out []byte) []byte { return append(out, binaryMagic...) }

func (s *binarySpeller) record(out []byte, r *record) []byte {
	start := len(out)
	out = appendFrame(out, 0, r.code)
	if r.isUnread {
		out = append(out, r.text...)
	} else {
		out = s.fields(out, layouts.of(r.code).binary, r)
	}
	littleEndian.PutUint32(out[start:], uint32(len(out)-start-frameSize))
	return out
}

func (s *binarySpeller) cpuPart(r *record) []byte {
	return s.fields(nil, layouts.of(codeExchange).binary[1:2], r)
}

func (s *binarySpeller) statePart(r *record) []byte {
	return s.fields(nil, layouts.of(codeExchange).binary[2:], r)
}

func (s *binarySpeller) call(out []byte, time uint64, cpuPart, statePart *snippet) []byte {
	out = appendFrame(out, 8+cpuPart.length+statePart.length, codeExchange)
	return statePart.appendTo(cpuPart.appendTo(s.ticks(out, time)))
}

func appendFrame(out []byte, length int, c code) []byte {
	return littleEndian.AppendUint16(littleEndian.AppendUint32(out, uint32(length)), uint16(c))
}

func appendInt32(out []byte, n int32) []byte { return littleEndian.AppendUint32(out, uint32(n)) }

func (s *binarySpeller) ticks(out []byte, whole uint64) []byte {
	// The largest values would round up to 2^64, which is no time.
	f := float64(min(whole, math.MaxUint64&^(1<<11-1)))
	if whole > 1<<53 && uint64(f) != whole {
		s.lose("a time above 2^53 ticks is rounded")
	}
	return littleEndian.AppendUint64(out, math.Float64bits(f))
}

func (s *binarySpeller) text(out, text []byte) []byte {
	text = shorten(text, math.MaxUint16, s.lose)
	return append(littleEndian.AppendUint16(out, uint16(len(text))), text...)
}

func (s *binarySpeller) fields(out []byte, fields []field, r *record) []byte {
	for i := range fields {
		if absentAt(fields[i:], r) == 0 {
			out = s.field(out, &fields[i], r)
		}
	}
	return out
}

func (s *binarySpeller) field(out []byte, f *field, r *record) []byte {
	switch f.form {
	case formNumber, formCPU:
		out = appendInt32(out, *f.number(r))
	case formSize:
		out = appendInt32(out, int32(*f.size(r)))
	case formTime:
		out = s.ticks(out, r.time.whole)
	case formDuration:
		out = s.ticks(out, r.duration.whole)
	case formPeriod:
		out = littleEndian.AppendUint64(out, math.Float64bits(r.period))
	case formZero:
		out = append(out, 0, 0)
	case formKind:
		out = append(out, byte(r.kind))
	case formDirection:
		out = littleEndian.AppendUint16(out, uint16(r.direction))
	case formSource:
		out = appendInt32(appendInt32(out, r.source.file), r.source.line)
	case formActivity:
		out = appendInt32(out, r.to.activity)
	case formState:
		out = appendInt32(appendInt32(out, f.state(r).activity), f.state(r).number)
	case formName, formComment:
		out = s.text(out, r.text)
	default:
		out = s.list(out, f, r)
	}
	return out
}

func (s *binarySpeller) list(out []byte, f *field, r *record) []byte {
	count := len(r.list) + len(r.names)
	if f.form == formTriplets {
		count /= 3
	}
	out = appendInt32(out, int32(count))
	for _, n := range r.list {
		out = appendInt32(out, n)
	}
	for _, name := range r.names {
		out = s.text(out, name)
	}
	return out
}
