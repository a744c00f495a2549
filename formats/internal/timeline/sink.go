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
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Loc refers to a location.
type Loc = topology.Loc

// SlabEncoder is a [slab.Encoder] whose spellers have a [Trace] each. Begin and End append to the trace that Begin is given.
type SlabEncoder interface {
	Begin(t *Trace)
	NewDecider() func(*slab.Run) error
	NewSpeller(t *Trace) slab.Speller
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
		Code: "too-large-for-viewers", Reason: "viewers fail at about 1 GB, and this output is larger: " +
			"`tracecvt split IN OUT --size 500MB` makes pieces that they load, or cut it with --time, --ranks, --regions, --exclude-regions or --drop",
	}
)

// viewerLimit is about the size of file at which viewers run out of memory.
var viewerLimit int64 = 1e9

// Trace is the state that a sink shares with one speller of its encoder.
type Trace struct {
	*slab.Slab
	*common
	// Now and Kind are those of the event at hand. At the end, Now is the time of the last.
	Now  int64
	Kind model.Kind
	// Recorded is the sample that the point at hand shows. It has no value for a rate, or if the point only ends the curve.
	Recorded reading

	args    []Arg
	samples map[sampleKey][]*Series
}

// common is what all spellers share.
type common struct {
	Defs     *model.Definitions
	Topology *topology.Topology
	Ledger   *model.Ledger
	// ShownComms has the name of each communicator that an argument has named so far.
	ShownComms slab.Table[model.Ref[model.Comm], Name]
	names

	file      *slab.Writer
	target    Target
	origin    uint64
	folder    string // for scratch files
	series    seriesTable
	commNames uniqueTexts[struct{}]
	scratch   io.Closer       // of a backlog, or nil
	ending    context.Context // set for End, which may replay a backlog
}

// Nanoseconds converts a time of the trace. Durations are differences of its results, so that
// they add up exactly.
func (t *common) Nanoseconds(time uint64) int64 { return t.Defs.Clock.Nanoseconds(time - t.origin) }

// EndOf returns the time at which an event with a duration ends.
func (t *common) EndOf(e *model.Event) int64 { return t.Nanoseconds(relate.End(e)) }

// Write appends to the output, for an encoder that works through a library.
func (t *Trace) Write(p []byte) (int, error) {
	t.Out = append(t.Out, p...)
	t.Spill()
	return len(p), t.Err()
}

type sink struct {
	encoder SlabEncoder
	trace   Trace
}

// NewSlabSink returns a sink that writes to out.Stream through an encoder.
func NewSlabSink(out model.Output, target Target, encoder SlabEncoder) model.Sink {
	s := &sink{encoder: encoder}
	file := slab.NewWriter(out.Stream, s)
	s.trace = Trace{Slab: &file.Edge, common: &common{file: file, target: target, folder: out.Scratch}}
	return s
}

func (s *sink) Needs(*model.Definitions) model.Needs { return s.trace.target.Needs }

func (s *sink) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	t := &s.trace
	t.Defs, t.Ledger, t.Topology = defs, ledger, topology.New(defs)
	t.prepareNames()
	t.prepareSeries()
	t.commNames = uniqueTexts[struct{}]{}
	for _, region := range defs.Regions.All() {
		if defs.Text(region.File) != "" && region.BeginLine != 0 && !t.target.HasSource {
			ledger.Add(model.FieldLost, model.DefRegion, sourceLeftOut)
		}
	}
	s.encoder.Begin(t)
	return topology.OneStream(defs), t.Err()
}

func (s *sink) Open(int, int) (model.Writer, error) { return s.trace.file, nil }

func (s *sink) End(ctx context.Context) error {
	t := &s.trace
	t.ending, t.Now = ctx, t.Nanoseconds(t.file.Latest)
	s.encoder.End()
	t.Fail(t.file.Flush())
	if t.target.IsViewer && t.file.Size > viewerLimit {
		fault.Warn(t.Ledger, tooLarge, 1, humanize.Bytes(uint64(t.file.Size)))
	}
	t.Fail(s.Close())
	return t.Err()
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

func (s *sink) Start(first *model.Event) {
	if first != nil {
		s.trace.origin = s.trace.Defs.Clock.Origin(first.Time)
	}
}

func (s *sink) NewDecider() func(*slab.Run) error {
	t, decide := s.trace.common, s.encoder.NewDecider()
	return func(r *slab.Run) error {
		mayBeLate := len(r.Events) > 0 && t.Nanoseconds(r.Events[len(r.Events)-1].Time) == math.MaxInt64
		for i := range r.Events {
			e := &r.Events[i]
			if mayBeLate && t.Nanoseconds(e.Time) == math.MaxInt64 || hasEnd[e.Kind] && t.EndOf(e) == math.MaxInt64 {
				t.Ledger.Add(model.FieldLost, e.ReadAs(), consume.TimeClamped)
			}
		}
		return decide(r)
	}
}

func (s *sink) NewSpeller(to *slab.Slab) slab.Speller {
	return s.encoder.NewSpeller(&Trace{Slab: to, common: s.trace.common})
}
