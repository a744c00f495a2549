package wire

import (
	"encoding/binary"
	"math"

	"github.com/tracecvt/tracecvt/model"
)

// frameSize is the size of what precedes a payload: its length, and the record's code.
const frameSize = 6

var littleEndian = binary.LittleEndian

// binarySpeller spells records as frames.
type binarySpeller struct{ lose func(model.Cause) }

// NewBinarySpeller returns the speller of the binary encoding, which tells lose what does not fit.
func NewBinarySpeller(lose func(model.Cause), _ bool) Speller { return &binarySpeller{lose} }

func (*binarySpeller) Fork(lose func(model.Cause)) Speller { return &binarySpeller{lose} }

func (*binarySpeller) Start(out []byte) []byte { return append(out, binaryMagic...) }

func (s *binarySpeller) Record(out []byte, r *Record) []byte {
	if r.isBareMessage() {
		return s.message(out, r)
	}
	start := len(out)
	out = appendFrame(out, 0, r.Code)
	if r.IsUnread {
		out = append(out, r.Text...)
	} else {
		out = s.fields(out, layouts.of(r.Code).binary, r)
	}
	littleEndian.PutUint32(out[start:], uint32(len(out)-start-frameSize))
	return out
}

func (s *binarySpeller) CPUPart(r *Record) []byte {
	return s.fields(nil, layouts.of(CodeExchange).binary[1:2], r)
}

func (s *binarySpeller) StatePart(r *Record) []byte {
	return s.fields(nil, layouts.of(CodeExchange).binary[2:], r)
}

func (s *binarySpeller) Call(out []byte, time uint64, cpuPart, statePart *Snippet) []byte {
	out = appendFrame(out, 8+cpuPart.length+statePart.length, CodeExchange)
	return statePart.appendTo(cpuPart.appendTo(s.ticks(out, time)))
}

// message is a faster way to the same record as fields gives.
func (s *binarySpeller) message(out []byte, r *Record) []byte {
	numbers := [...]int32{r.CPU, r.Peer, r.Comm, r.Tag, int32(r.Size)}
	out = appendFrame(out, 8+4*len(numbers), r.Code)
	out = s.ticks(out, r.Time.Whole)
	for _, n := range numbers {
		out = appendInt32(out, n)
	}
	return out
}

func appendFrame(out []byte, length int, c Code) []byte {
	return littleEndian.AppendUint16(littleEndian.AppendUint32(out, uint32(length)), uint16(c))
}

func appendInt32(out []byte, n int32) []byte { return littleEndian.AppendUint32(out, uint32(n)) }

func (s *binarySpeller) ticks(out []byte, whole uint64) []byte {
	// The largest values would round up to 2^64, which is no time.
	f := float64(min(whole, math.MaxUint64&^(1<<11-1)))
	if whole > 1<<53 && uint64(f) != whole {
		s.lose(timeImprecise)
	}
	return littleEndian.AppendUint64(out, math.Float64bits(f))
}

func (s *binarySpeller) text(out, text []byte) []byte {
	text = shorten(text, math.MaxUint16, s.lose)
	return append(littleEndian.AppendUint16(out, uint16(len(text))), text...)
}

func (s *binarySpeller) fields(out []byte, fields []field, r *Record) []byte {
	for i := range fields {
		if absentAt(fields[i:], r) == 0 {
			out = s.field(out, &fields[i], r)
		}
	}
	return out
}

func (s *binarySpeller) field(out []byte, f *field, r *Record) []byte {
	switch f.form {
	case formNumber, formCPU:
		out = appendInt32(out, *f.number(r))
	case formSize:
		out = appendInt32(out, int32(*f.size(r)))
	case formTime:
		out = s.ticks(out, r.Time.Whole)
	case formDuration:
		out = s.ticks(out, r.Duration.Whole)
	case formPeriod:
		out = littleEndian.AppendUint64(out, math.Float64bits(r.Period))
	case formZero:
		out = append(out, 0, 0)
	case formKind:
		out = append(out, byte(r.Kind))
	case formDirection:
		out = littleEndian.AppendUint16(out, uint16(r.Direction))
	case formSource:
		out = appendInt32(appendInt32(out, r.Source.File), r.Source.Line)
	case formActivity:
		out = appendInt32(out, r.To.Activity)
	case formState:
		out = appendInt32(appendInt32(out, f.state(r).Activity), f.state(r).Number)
	case formName, formComment:
		out = s.text(out, r.Text)
	default:
		out = s.list(out, f, r)
	}
	return out
}

func (s *binarySpeller) list(out []byte, f *field, r *Record) []byte {
	count := len(r.List) + len(r.Names)
	if f.form == formTriplets {
		count /= 3
	}
	out = appendInt32(out, int32(count))
	for _, n := range r.List {
		out = appendInt32(out, n)
	}
	for _, name := range r.Names {
		out = s.text(out, name)
	}
	return out
}
