// Package timeline is what the encoders for viewers and tables have in common: one stream in
// nanoseconds, names prepared once, the arguments of events, counter series and paired messages.
package timeline

import (
	"context"
	"io"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Loc refers to a location.
type Loc = topology.Loc

// Encoder appends a trace to [Trace.Out]. Events come in time order.
type Encoder interface {
	Begin(t *Trace)
	// Event takes an event of the batch b, which happened now nanoseconds after the origin.
	Event(b *model.Batch, e *model.Event, now int64)
	End()
}

// Kinds are the kinds that a timeline shows.
var Kinds = consume.Lowered.With(model.Irecv)

// Always is the IsStream of a format whose output is always one stream.
func Always(string) bool { return true }

// Target says what a sink is for.
type Target struct {
	model.Needs
	IsViewer  bool // the output is loaded whole, so its size matters
	HasSource bool // it has the place of a region in the source code
}

// Viewer is the target of the formats that draw a trace.
var Viewer = Target{IsViewer: true, Needs: model.Needs{
	Kinds: consume.Related, Attributes: consume.Related.Without(model.MetricSample),
	Monotonic: true, Calls: model.CallsMarked, Matchable: true,
}}

var (
	sourceLeftOut = model.Cause{Code: "source-line-left-out", Fields: "file begin_line end_line", Reason: "a region's place in the source code is left out"}
	tooLarge      = model.Cause{
		Code: "too-large-for-viewers", Reason: "viewers fail at about 1 GB, and this output is larger: cut it with " +
			"--time, --ranks, --regions, --exclude-regions or --drop",
	}
)

const blockSize = 256 << 10

// viewerLimit is about the size of file at which viewers run out of memory.
var viewerLimit int64 = 1e9

// Trace is the state that a sink shares with its encoder.
type Trace struct {
	Defs     *model.Definitions
	Topology *topology.Topology
	Ledger   *model.Ledger
	// Out is the output that has not been written yet.
	Out []byte
	// Now is the time of the latest event.
	Now int64
	Names
	// ShownComms has the name of each communicator that an argument has named so far.
	ShownComms Cache[model.Ref[model.Comm], Name]

	target    Target
	origin    uint64
	started   bool
	stream    io.Writer
	folder    string // for scratch files
	written   int64
	err       error
	series    seriesTable
	args      []Arg
	commNames uniqueTexts[struct{}]
	scratch   io.Closer       // of a backlog, or nil
	ending    context.Context // set for Encoder.End, which may replay a backlog
}

// Nanoseconds converts a time of the trace. Durations are differences of its results, so that
// they add up exactly.
func (t *Trace) Nanoseconds(time uint64) int64 { return t.Defs.Clock.Nanoseconds(time - t.origin) }

// EndOf returns the time at which an event with a duration ends.
func (t *Trace) EndOf(e *model.Event) int64 { return t.Nanoseconds(relate.End(e)) }

// Fail ends the conversion with err, unless it is nil or an earlier error has done so.
func (t *Trace) Fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// Spill writes Out if it has grown to a block. The sink calls it after every event.
func (t *Trace) Spill() {
	if len(t.Out) >= blockSize {
		t.flush()
	}
}

func (t *Trace) flush() {
	if t.err == nil {
		_, t.err = t.stream.Write(t.Out)
	}
	t.written += int64(len(t.Out))
	t.Out = t.Out[:0]
}

// Write appends to the output, for an encoder that works through a library.
func (t *Trace) Write(p []byte) (int, error) {
	t.Out = append(t.Out, p...)
	t.Spill()
	return len(p), t.err
}

type sink struct {
	encoder Encoder
	trace   Trace
}

// NewSink returns a sink that writes to out.Stream through an encoder.
func NewSink(out model.Output, target Target, encoder Encoder) model.Sink {
	return &sink{encoder, Trace{target: target, stream: out.Stream, folder: out.Scratch}}
}

func (s *sink) Needs(*model.Definitions) model.Needs { return s.trace.target.Needs }

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	t := &s.trace
	t.Defs, t.Ledger, t.Topology = defs, ledger, topology.New(defs)
	t.Out = make([]byte, 0, 2*blockSize)
	t.Names = newNames(defs, t.Topology, ledger)
	t.series, t.commNames = newSeriesTable(t), uniqueTexts[struct{}]{}
	for _, region := range defs.Regions.All() {
		if defs.Text(region.File) != "" && region.BeginLine != 0 && !t.target.HasSource {
			ledger.Add(model.FieldLost, model.DefRegion, sourceLeftOut)
		}
	}
	s.encoder.Begin(t)
	return topology.OneStream(defs), t.err
}

func (s *sink) Open(int, int) (model.Writer, error) { return consume.Writer(s.write), nil }

func (s *sink) End(ctx context.Context) error {
	t := &s.trace
	t.ending = ctx
	s.encoder.End()
	t.flush()
	if t.target.IsViewer && t.written > viewerLimit {
		fault.Warn(t.Ledger, tooLarge, 1, humanize.Bytes(uint64(t.written)))
	}
	t.Fail(s.Close())
	return t.err
}

// Close removes the scratch file, if there is one.
func (s *sink) Close() error {
	file := s.trace.scratch
	if file == nil {
		return nil
	}
	s.trace.scratch = nil
	return file.Close()
}

// hasEnd marks the kinds that are shown with a duration.
var hasEnd = [256]bool{model.Collective: true, model.FileOperation: true, model.BufferFlush: true}

func (s *sink) write(b *model.Batch) error {
	t := &s.trace
	if !t.started && len(b.Events) > 0 {
		t.started = true
		t.origin = t.Defs.Clock.Origin(b.Events[0].Time)
	}
	for i := range b.Events {
		e := &b.Events[i]
		t.Now = t.Nanoseconds(e.Time)
		if t.Now == math.MaxInt64 || hasEnd[e.Kind] && t.EndOf(e) == math.MaxInt64 {
			t.Ledger.Add(model.FieldLost, e.ReadAs(), consume.TimeClamped)
		}
		s.encoder.Event(b, e, t.Now)
		t.Spill()
	}
	return t.err
}
