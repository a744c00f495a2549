package vtf3

import (
	"context"
	"io"
	"math"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// speller appends records to out in one of the encodings.
type speller interface {
	start(out []byte) []byte
	record(out []byte, r *record) []byte
	// Most records are plain exchanges. Each is put together by call from two parts that are
	// prepared once: that of its CPU, and that of its kind and state.
	cpuPart(r *record) []byte
	statePart(r *record) []byte
	call(out []byte, time uint64, cpuPart, statePart *snippet) []byte
}

// snippet is a prepared part of a record. A short one is copied by a few moves, without a call.
type snippet struct {
	short  [48]byte
	length int
	long   []byte
}

func newSnippet(bytes []byte) snippet {
	s := snippet{length: len(bytes)}
	if copy(s.short[:], bytes) < len(bytes) {
		s.long = bytes
	}
	return s
}

func (s *snippet) appendTo(out []byte) []byte {
	end := len(out)
	if s.long != nil {
		return append(out, s.long...)
	} else if cap(out)-end < len(s.short) {
		return append(out, s.short[:s.length]...)
	}
	// Assigning the whole array would call memmove, in case the two overlap.
	type piece = [16]byte
	to := out[end : end+len(s.short)]
	*(*piece)(to), *(*piece)(to[16:]), *(*piece)(to[32:]) = piece(s.short[:]), piece(s.short[16:]), piece(s.short[32:])
	return out[:end+s.length]
}

// shorten cuts text to limit bytes, between two characters.
func shorten(text []byte, limit int, lose func(reason string)) []byte {
	if len(text) <= limit {
		return text
	}
	lose("a text is cut to the length that VTF3 holds")
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

var (
	eventKinds = model.KindSet{}.With(model.Enter, model.Leave, model.Send, model.Recv, model.Collective,
		model.IoOperationBegin, model.IoOperationComplete)
	holds = eventKinds.With(model.Comment, model.DefString, model.DefNode, model.DefProcess, model.DefLocation,
		model.DefSourceLine, model.DefRegion, model.DefGroup, model.DefComm, model.DefOperation,
		model.DefAttribute, model.DefFile, model.DefHandle, model.DefRemark)
)

// sink is the encoder of either encoding.
type sink struct {
	format     string
	newSpeller func(lose func(reason string), isCopy bool) speller
	stream     io.Writer
	writer     *writer
}

func isOwn(defs *model.Definitions) bool {
	return defs.Header.Format == asciiName || defs.Header.Format == binaryName
}

func (s *sink) Needs(defs *model.Definitions) model.Needs {
	needs := model.Needs{Kinds: holds, Attributes: eventKinds, Monotonic: true}
	if isOwn(defs) {
		needs.Kinds = needs.Kinds.With(model.NativeEvent, model.Unrecognised, model.DefNative, model.DefRecordType)
		needs.Attributes = needs.Attributes.With(model.NativeEvent)
	}
	return needs
}

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	out := &output{defs: defs, ledger: ledger, isCopy: isOwn(defs), isSameEncoding: defs.Header.Format == s.format}
	out.speller = s.newSpeller(out.lose, out.isCopy)
	// Only a line has room for more than the 31 bits that VTF3's readers expect.
	if out.maxSize = math.MaxInt32; out.isSameEncoding && s.format == asciiName {
		out.maxSize = math.MaxInt64
	}
	s.writer = newWriter(out, writeHeader(out), s.stream)
	return topology.OneStream(defs), nil
}

func (s *sink) Open(_, _ int) (model.Writer, error) { return s.writer, nil }

func (*sink) End(context.Context) error { return nil }

// output collects the bytes of records, and reports what they lose.
type output struct {
	defs           *model.Definitions
	ledger         *model.Ledger
	speller        speller
	isCopy         bool // the source is VTF3, so its tokens, notes and times are kept
	isSameEncoding bool
	maxSize        uint64

	bytes  []byte
	record record
	kind   model.Kind // of what is being written
}

func (o *output) lose(reason string) { o.ledger.Lose(o.kind, reason) }

// define starts the record of a definition.
func (o *output) define(kind model.Kind, c code, name string) *record {
	o.kind = kind
	r := o.record.reset(c)
	r.text = []byte(name)
	return r
}

func (o *output) defineToken(kind model.Kind, c code, token int32, name string) {
	r := o.define(kind, c, name)
	r.token = token
	o.put(r)
}

func (o *output) put(r *record) { o.bytes = o.speller.record(o.bytes, r) }

// reasonOtherEncoding is given for a record that is not understood.
const reasonOtherEncoding = "a record that is not understood cannot change between ASCII and binary"

// tokens hands out the numbers of one kind of definition.
type tokens struct {
	taken map[int32]bool
	last  int32
}

// claim returns wanted if keep is set and that number is free, and otherwise the next free one.
func (t *tokens) claim(wanted uint64, keep bool) int32 {
	if t.taken == nil {
		t.taken = map[int32]bool{}
	}
	token := int32(wanted)
	for !keep || t.taken[token] {
		t.last++
		token, keep = t.last, true
	}
	t.taken[token] = true
	return token
}
