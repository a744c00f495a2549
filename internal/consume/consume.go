// Package consume makes sinks out of functions, for the jobs that read a trace and write none.
package consume

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Everything takes every record as it was read.
func Everything() model.Needs {
	return model.Needs{Kinds: model.AllKinds(), Attributes: model.AllKinds()}
}

// Lowered are the kinds that viewers, tables and profiles take. The pipeline rewrites the richer forms of calls,
// messages and collectives to these.
var Lowered = func() model.KindSet {
	kinds := model.KindSet{}.With(model.Enter, model.Leave, model.Point, model.Send, model.Recv,
		model.Collective, model.MetricSample, model.Comment,
		model.ArrowTail, model.ArrowHead, model.DetachedEnter, model.DetachedLeave)
	for k := range model.Kinds() {
		if slices.Contains([]string{"parameters", "threads", "rma", "io", "control", "definitions"}, k.Class()) {
			kinds = kinds.With(k)
		}
	}
	return kinds.Without(model.DefContext, model.DefSampler, model.DefProperty, model.DefRemark,
		model.DefRecordType, model.DefNative)
}()

// Related adds what it takes to match receives in the order of their posting. Viewers, tables and
// profiles all take these kinds, so that they count time from the same first event.
var Related = Lowered.With(model.IrecvRequest, model.Irecv)

// TimeClamped is the cause for a time that does not fit the nanoseconds of a viewer, a table or a profile.
var TimeClamped = model.Cause{
	Code: "time-clamped", Fields: "time duration stop",
	Reason: "a time more than 292 years after the start does not fit, and counts as 2^63-1 ns",
}

// Writer is a model.Writer with nothing to close.
type Writer func(b *model.Batch) error

// Write calls w.
func (w Writer) Write(b *model.Batch) error { return w(b) }

// Close does nothing.
func (Writer) Close() error { return nil }

// InOrder is a sink that takes all records as one stream in time order.
type InOrder struct {
	Takes model.Needs
	Start func(defs *model.Definitions, ledger *model.Ledger) error // may be nil
	Take  Writer
}

// Needs implements model.Sink.
func (s *InOrder) Needs(*model.Definitions) model.Needs { return s.Takes }

// Begin implements model.Sink.
func (s *InOrder) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	if s.Start == nil {
		return topology.OneStream(defs), nil
	}
	return topology.OneStream(defs), s.Start(defs, ledger)
}

// Open implements model.Sink.
func (s *InOrder) Open(int, int) (model.Writer, error) { return s.Take, nil }

// End implements model.Sink.
func (*InOrder) End(context.Context) error { return nil }

// ByLocation is a sink that takes each location by itself, several at the same time. Location
// 0, for the records about the whole trace, is one of them.
type ByLocation struct {
	Takes model.Needs
	Start func(defs *model.Definitions, ledger *model.Ledger) error // may be nil
	// Writer is called once for each location.
	Writer func(loc topology.Loc) model.Writer

	locations []topology.Loc
}

// Needs implements model.Sink.
func (s *ByLocation) Needs(*model.Definitions) model.Needs { return s.Takes }

// Begin implements model.Sink.
func (s *ByLocation) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	s.locations = topology.OneStream(defs)[0].Locations
	if s.Start == nil {
		return topology.StreamEach(s.locations), nil
	}
	return topology.StreamEach(s.locations), s.Start(defs, ledger)
}

// Open implements model.Sink.
func (s *ByLocation) Open(stream, _ int) (model.Writer, error) {
	return s.Writer(s.locations[stream]), nil
}

// End implements model.Sink.
func (*ByLocation) End(context.Context) error { return nil }
