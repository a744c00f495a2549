// Package timeline is what the encoders for viewers and tables have in common: one stream in
// nanoseconds, names prepared once, the arguments of events, counter series and paired messages.
package timeline

import (
	"context"
	"io"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Loc refers to a location.
type Loc = topology.Loc

// Encoder appends a trace to [Trace.Out]. Events come in time order, and calls nest.
type Encoder interface {
	Begin(t *Trace)
	// Event takes an event of the batch b, which happened now nanoseconds after the origin.
	Event(b *model.Batch, e *model.Event, now int64)
	End()
}

// Kinds are the kinds that a timeline shows.
var Kinds = consume.Lowered

// Always is the IsStream of a format whose output is always one stream.
func Always(string) bool { return true }

// Target says what a sink is for.
type Target struct {
	Kinds, Attributes model.KindSet // as in model.Needs
	IsViewer          bool          // the output is loaded whole, so its size matters
}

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
	Names

	target  Target
	origin  uint64
	started bool
	stream  io.Writer
	written int64
	err     error
	series  seriesTable
	args    []Arg
}

// Nanoseconds converts a time of the trace. Durations are differences of its results, so that
// they add up exactly.
func (t *Trace) Nanoseconds(time uint64) int64 { return t.Defs.Clock.Nanoseconds(time - t.origin) }

// EndOf returns the time at which a Collective ends.
func (t *Trace) EndOf(e *model.Event) int64 {
	return t.Nanoseconds(e.Time + min(e.Collective().Duration, ^e.Time))
}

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

// NewSink returns a sink that writes to stream through an encoder.
func NewSink(stream io.Writer, target Target, encoder Encoder) model.Sink {
	return &sink{encoder, Trace{target: target, stream: stream}}
}

func (s *sink) Needs(*model.Definitions) model.Needs {
	return model.Needs{Kinds: s.trace.target.Kinds, Attributes: s.trace.target.Attributes, Monotonic: true, Nested: true}
}

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	t := &s.trace
	t.Defs, t.Ledger, t.Topology = defs, ledger, topology.New(defs)
	t.Out = make([]byte, 0, 2*blockSize)
	t.Names = newNames(defs, t.Topology, ledger)
	t.series = newSeriesTable()
	for _, region := range defs.Regions.All() {
		if defs.Text(region.File) != "" && region.BeginLine != 0 {
			ledger.Lose(model.DefRegion, "a region's place in the source code is left out")
		}
	}
	s.encoder.Begin(t)
	return topology.OneStream(defs), t.err
}

func (s *sink) Open(int, int) (model.Writer, error) { return consume.Writer(s.write), nil }

func (s *sink) End(context.Context) error {
	t := &s.trace
	s.encoder.End()
	t.flush()
	if t.target.IsViewer && t.written > viewerLimit {
		t.Ledger.Warn("viewers fail at about 1 GB, and this output is larger: cut it with "+
			"--time, --ranks, --regions, --exclude-regions or --drop", 1, humanize.Bytes(uint64(t.written)))
	}
	return t.err
}

func (s *sink) write(b *model.Batch) error {
	t := &s.trace
	if !t.started && len(b.Events) > 0 {
		t.origin, t.started = t.Defs.Clock.Origin(b.Events[0].Time), true
	}
	for i := range b.Events {
		e := &b.Events[i]
		s.encoder.Event(b, e, t.Nanoseconds(e.Time))
		t.Spill()
	}
	return t.err
}
