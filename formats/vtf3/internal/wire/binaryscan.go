package wire

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// maxPayload is the largest record that is accepted.
const maxPayload = fileio.MaxLine

// binaryScanner reads frames.
type binaryScanner struct {
	part          model.Part
	in            io.Reader
	start, offset int64  // of the latest record, and of the next
	buffer, ahead []byte // ahead is what the buffer has from offset on
	inBody        bool   // the CPU counts or an event have been seen
}

func newBinaryScanner(part model.Part, buffer int, progress func(int64)) *binaryScanner {
	s := &binaryScanner{part: part, in: fileio.Reader(part, progress), buffer: make([]byte, buffer)}
	_, _ = s.take(len(binaryMagic)) // an error comes again with the first record
	return s
}

func (*binaryScanner) Close() {}

func (s *binaryScanner) Place() string { return fmt.Sprint("offset ", s.start) }

func (*binaryScanner) ActivityName(int32) string { return "" }

func (s *binaryScanner) damage(err error) error {
	return &model.DamageError{Path: s.part.Path, Place: s.Place(), Err: err}
}

func (s *binaryScanner) Next(r *Record) error {
	s.start = s.offset
	if s.offset >= s.part.Size {
		return io.EOF
	}
	isRead := s.inBody && s.fastExchange(r)
	if isRead {
		return nil
	}
	c, payload, err := s.frame()
	if err != nil {
		left := s.part.Size - s.start
		s.offset = s.part.Size
		return s.damage(fmt.Errorf("%w; the last %d bytes cannot be read", err, left))
	}
	err = decodePayload(r.Reset(c), payload)
	if err != nil && c.IsNewer() {
		return &UntrustedError{s.part.Path, s.Place(), err.Error()}
	} else if err != nil {
		return s.damage(err)
	}
	if !s.inBody {
		// A comment on the whole trace has time 0, and stands before the CPU counts.
		r.IsEvent = r.IsEvent && (c != CodeComment || r.Time != Ticks{})
		s.inBody = r.IsEvent || c == CodeCPUCounts
	}
	return nil
}

func (s *binaryScanner) frame() (Code, []byte, error) {
	head, err := s.take(frameSize)
	if err != nil {
		return 0, nil, err
	}
	length := int64(littleEndian.Uint32(head))
	c := Code(littleEndian.Uint16(head[4:]))
	if length > maxPayload {
		return 0, nil, fmt.Errorf("a record of %d bytes is over the limit of %d MiB", length, maxPayload>>20)
	}
	payload, err := s.take(int(length))
	return c, payload, err
}

func (s *binaryScanner) take(n int) ([]byte, error) {
	if s.offset+int64(n) > s.part.Size {
		return nil, fmt.Errorf("the file ends inside a record: %w", io.ErrUnexpectedEOF)
	}
	if kept := len(s.ahead); kept < n {
		s.buffer = slices.Grow(s.buffer[:0], n)
		s.buffer = append(s.buffer, s.ahead...)[:cap(s.buffer)]
		added, err := io.ReadAtLeast(s.in, s.buffer[kept:], n-kept)
		s.ahead = s.buffer[:kept+added]
		if err != nil {
			return nil, errors.New(fileio.Cause(err).Error()) // an io.EOF must not pass for a clean end
		}
	}
	taken := s.ahead[:n]
	s.ahead = s.ahead[n:]
	s.offset += int64(n)
	return taken, nil
}

// fastExchange reads the most common record by hand: an exchange with a kind and no source.
func (s *binaryScanner) fastExchange(r *Record) bool {
	const fastFrame, size = "\x21\x00\x00\x00\x46\x00", frameSize + 0x21
	if len(s.ahead) < size || string(s.ahead[:frameSize]) != fastFrame {
		return false
	}
	payload := (*[size - frameSize]byte)(s.ahead[frameSize:])
	at := func(offset int) int32 { return int32(littleEndian.Uint32(payload[offset:])) }
	time, ok := ticksOf(math.Float64frombits(littleEndian.Uint64(payload[:])))
	r.Reset(CodeExchange).IsEvent = true
	r.Time = time
	r.CPU = at(8)
	r.From = State{at(12), at(16)}
	r.To = State{at(20), at(24)}
	r.Job = at(28)
	r.Kind = ExchangeKind(payload[32])
	if !ok || r.CPU < 0 || r.Kind > UpFrom {
		return false // the general parser says what is wrong
	}
	s.ahead = s.ahead[size:]
	s.offset += size
	return true
}

func decodePayload(r *Record, payload []byte) error {
	l := layouts.of(r.Code)
	if l == nil || len(l.binary) == 0 && r.Code != CodeUnmerged {
		r.IsUnread = true
		r.IsEvent = !r.Code.isDefinition()
		r.Text = payload
		return nil
	}
	r.IsEvent = l.isEvent
	p := payloadParser{rest: payload}
	for i := range l.binary {
		f := &l.binary[i]
		if f.optional == 0 || p.has(f) {
			p.field(f, r)
		}
	}
	switch {
	case errors.Is(p.err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%d bytes are too few for %s record", len(payload), text.A(r.Code.String()))
	case p.err != nil:
		return p.err
	case !r.Code.IsNewer():
		// Real writers leave spare bytes at the end of a record.
	case len(p.rest) > 0:
		return fmt.Errorf("%s record has %d bytes more than its fields take", text.A(r.Code.String()), len(p.rest))
	case r.Code.IsCall():
		r.Text = payload
		if err := r.completeNewCall(); err != nil {
			return err
		}
	}
	return r.check()
}

// payloadParser reads fields. Its first error sticks.
type payloadParser struct {
	rest []byte
	err  error
}

// has tells from the length of the rest whether an optional field is there.
func (p *payloadParser) has(f *field) bool {
	switch f.form {
	case formKind:
		return len(p.rest)%2 == 1
	case formSource:
		return len(p.rest) >= 8
	default:
		return len(p.rest) >= 4
	}
}

var zeros [math.MaxUint16]byte

func (p *payloadParser) take(n int) []byte {
	if len(p.rest) < n {
		p.rest, p.err = nil, io.ErrUnexpectedEOF
		return zeros[:n]
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

func (p *payloadParser) int32() int32 { return int32(littleEndian.Uint32(p.take(4))) }

func (p *payloadParser) float() float64 { return math.Float64frombits(littleEndian.Uint64(p.take(8))) }

func (p *payloadParser) text() []byte { return p.take(int(littleEndian.Uint16(p.take(2)))) }

func (p *payloadParser) ticks() Ticks {
	f := p.float()
	t, ok := ticksOf(f)
	if !ok {
		p.err = fmt.Errorf("%g is not a time", f)
	}
	return t
}

func (p *payloadParser) field(f *field, r *Record) {
	switch f.form {
	case formNumber, formCPU:
		*f.number(r) = p.int32()
	case formState:
		*f.state(r) = State{p.int32(), p.int32()}
	case formSize:
		*f.size(r) = int64(p.int32())
	case formTime:
		r.Time = p.ticks()
	case formDuration:
		r.Duration = p.ticks()
	case formPeriod:
		r.Period = p.float()
	case formKind:
		r.Kind = ExchangeKind(p.take(1)[0])
		if r.Kind > UpFrom {
			p.err = fmt.Errorf("%d is not a kind of exchange", r.Kind)
		}
	case formDirection:
		r.Direction = int32(littleEndian.Uint16(p.take(2)))
	case formSource:
		r.Source = Place{p.int32(), p.int32(), true}
	case formActivity:
		r.To.Activity = p.int32()
	case formName, formComment:
		r.Text = p.text()
	case formNumbers, formTriplets, formNames:
		p.list(f, r)
	}
}

func (p *payloadParser) list(f *field, r *Record) {
	count := int64(uint32(p.int32()))
	if f.form == formTriplets {
		count *= 3
	}
	for ; count > 0 && p.err == nil; count-- {
		if f.form == formNames {
			r.Names = append(r.Names, p.text())
		} else {
			r.List = append(r.List, p.int32())
		}
	}
}
