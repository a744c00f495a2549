// Package write turns the model into VTF3's records: all definitions first, then the events in time order.
package write

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var (
	eventKinds = model.KindSet{}.With(model.Enter, model.Leave, model.Send, model.Recv, model.Collective,
		model.IoOperationBegin, model.IoOperationComplete)
	// Holds are the kinds that can be written from any format.
	Holds = eventKinds.With(model.Comment, model.DefString, model.DefNode, model.DefProcess, model.DefLocation,
		model.DefSourceLine, model.DefRegion, model.DefGroup, model.DefComm, model.DefOperation,
		model.DefAttribute, model.DefFile, model.DefHandle, model.DefRemark)
)

type spellerMaker = func(lose func(model.Cause), isCopy bool) wire.Speller

// sink is the encoder of either encoding.
type sink struct {
	format     string
	newSpeller spellerMaker
	stream     io.Writer
	isExtended bool
	encoder    encoder
}

// NewSink returns the encoder of the named format.
func NewSink(format string, newSpeller spellerMaker, out model.Output) model.Sink {
	return &sink{format: format, newSpeller: newSpeller, stream: out.Stream, isExtended: out.Options[OptionExtend] == "true"}
}

func isOwn(defs *model.Definitions) bool {
	return defs.Header.Format == convention.ASCIIName || defs.Header.Format == convention.BinaryName
}

func (s *sink) Needs(defs *model.Definitions) model.Needs {
	// UPTO can leave only the innermost call. A copy writes back what it read, nested or not.
	needs := model.Needs{Kinds: Holds, Attributes: eventKinds, Monotonic: true, Nested: !isOwn(defs)}
	if isOwn(defs) {
		needs.Kinds = needs.Kinds.With(model.NativeEvent, model.Unrecognised, model.DefNative, model.DefRecordType)
		needs.Attributes = needs.Attributes.With(model.NativeEvent)
	}
	if s.isExtended {
		needs.Kinds = needs.Kinds.With(model.MetricSample, model.DefCounter, model.DefMetric)
	}
	// Without a declared range, times count from the first event. That is mostly one of these, which are not written.
	if s.isExtended && !defs.Clock.HasRange {
		needs.Kinds = needs.Kinds.With(model.ProgramBegin, model.ThreadBegin)
		needs.Attributes = needs.Attributes.With(model.ProgramBegin, model.ThreadBegin)
	}
	return needs
}

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	s.encoder.file = slab.NewWriter(s.stream, &s.encoder)
	out := &output{Slab: &s.encoder.file.Edge}
	out.settings = settings{defs: defs, ledger: ledger, isCopy: isOwn(defs), isSameEncoding: defs.Header.Format == s.format}
	out.isExtended = s.isExtended
	out.isBinary = s.format == convention.BinaryName
	out.speller = s.newSpeller(out.lose, out.isCopy)
	// Only a line has room for more than the 31 bits that VTF3's readers expect.
	out.maxSize = math.MaxInt32
	if out.isSameEncoding && s.format == convention.ASCIIName {
		out.maxSize = math.MaxInt64
	}
	s.encoder.prepare(writeHeader(out))
	return topology.OneStream(defs), out.Err()
}

func (s *sink) Open(_, _ int) (model.Writer, error) { return s.encoder.file, nil }

func (s *sink) End(context.Context) error { return s.encoder.end() }

// settings hold for the whole file.
type settings struct {
	defs           *model.Definitions
	ledger         *model.Ledger
	isCopy         bool // the source is VTF3, so its tokens, private data and times are kept
	isSameEncoding bool
	isExtended     bool
	isBinary       bool
	maxSize        uint64
}

// output collects the bytes of records for one goroutine, and reports what they lose.
type output struct {
	settings
	*slab.Slab
	speller wire.Speller
	record  wire.Record
	kind    model.Kind // of what is being written

	splitter extension.Splitter
	spelled  []byte // the latest extension record
}

func unreadable(why error) error {
	return fmt.Errorf("the trace cannot be written as VTF3 that can be read back: %w", why)
}

// refuse ends the output at the next chance, since it could not be read back.
func (o *output) refuse(why error) {
	o.Fail(unreadable(why))
}

func (o *output) lose(cause model.Cause) { o.ledger.Add(model.FieldLost, o.kind, cause) }

// define starts the record of a definition.
func (o *output) define(kind model.Kind, c wire.Code, name string) *wire.Record {
	o.kind = kind
	r := o.record.Reset(c)
	r.Text = []byte(name)
	return r
}

func (o *output) defineToken(kind model.Kind, c wire.Code, token int32, name string) {
	r := o.define(kind, c, name)
	r.Token = token
	o.put(r)
}

// tokens hands out the numbers of one kind of definition.
type tokens = ids.Numbering[int32]

func newTokens() tokens { return tokens{First: 1} }

func (o *output) put(r *wire.Record) {
	start := len(o.Out)
	o.Out = o.speller.Record(o.Out, r)
	if size := len(o.Out) - start; size > fileio.MaxLine {
		o.refuse(fmt.Errorf("%s record of %d bytes is over the limit of %d MiB", text.A(r.Code.String()), size, fileio.MaxLine>>20))
	}
}
