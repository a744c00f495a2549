// Package merge puts several traces on one timeline, as one source.
//
// Traces more than 106 days apart get a coarser tick than the picosecond, but never one coarser than an
// input's. A trace that declares no range of times is read once more to find it. Aligned by start, the
// profile of a merge is the sum of its inputs'; aligned by date, a time may round to the next nanosecond.
// In formats with one world of all processes, EZTrace and Paraver, the inputs' worlds are communicators.
package merge

import (
	"cmp"
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var (
	opaque  = model.Cause{Code: "merge-native", Reason: "they have meaning only in the trace that they come from"}
	stale   = model.Cause{Code: "merge-derived", Reason: "they describe one trace before the merge"}
	clamped = model.Cause{Code: "merge-time-clamped", Fields: "time", Reason: "its time lies outside the merged timeline, and was moved to the edge"}
)

// Input is convert.MergeInput.
type Input struct {
	Source model.Source
	Label  string
}

// input is one of the traces, with the way from its references and times to those of the merge.
type input struct {
	Input
	number int
	defs   *model.Definitions
	refs   [256][]uint32 // by kind and index
	// world is the communicator of the trace's own ranks, for the records that name none.
	world model.Ref[model.Comm]
	timing
}

// source is the merge.
type source struct {
	defs     model.Definitions
	findings model.Ledger
	streams  []model.Stream
	origins  []origin // by stream
}

type origin struct {
	*input
	stream int
}

// Open is convert.Merge.
func Open(ctx context.Context, traces []Input, align Alignment, jobs int) (model.Source, error) {
	s := new(source)
	var inputs []*input
	for i, trace := range traces {
		inputs = append(inputs, &input{Input: trace, number: i, defs: trace.Source.Definitions()})
		if findings := trace.Source.Findings(); findings != nil {
			s.findings.Merge(findings)
		}
	}
	if err := s.setClock(ctx, inputs, align, jobs); err != nil {
		return nil, err
	}
	s.defs.Header = joinHeaders(inputs)
	s.define(inputs)
	numbers := map[model.Ref[model.Location]]int{}
	for _, in := range inputs {
		for i, stream := range in.Source.Streams() {
			stream.Locations = slices.Clone(stream.Locations)
			for j, loc := range stream.Locations {
				stream.Locations[j] = translated(in, loc)
				if _, isKnown := numbers[stream.Locations[j]]; !isKnown { // all traces can have location 0
					numbers[stream.Locations[j]] = in.number
				}
			}
			s.streams = append(s.streams, stream)
			s.origins = append(s.origins, origin{in, i})
		}
	}
	if len(inputs) > 1 {
		provenance.Set(&s.defs, func(f *provenance.Facts) { f.Traces = numbers })
	}
	return s, nil
}

func (s *source) Definitions() *model.Definitions { return &s.defs }
func (s *source) Findings() *model.Ledger         { return &s.findings }
func (s *source) Streams() []model.Stream         { return s.streams }
func (s *source) Close() error                    { return nil }

func (s *source) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	from := s.origins[stream]
	inner, err := from.Source.Open(from.stream, options)
	if err != nil {
		return nil, err
	}
	return &reader{Reader: inner, input: from.input, ledger: options.Ledger}, nil
}

func translated[T any](in *input, ref model.Ref[T]) model.Ref[T] {
	return model.Ref[T](in.translate(ref.Value()).Bits)
}

func (in *input) translate(v model.Value) model.Value {
	if v.Type == model.TypeRef && v.Bits != 0 {
		v.Bits = uint64(in.refs[v.Target][v.Bits])
	}
	return v
}

// reader translates the events of one stream.
type reader struct {
	model.Reader
	*input
	ledger *model.Ledger
	// Scratch space.
	values []model.Value
	attrs  []model.Attr
}

func (r *reader) Read(b *model.Batch) error {
	err := r.Reader.Read(b)
	locations, regions := r.refs[model.DefLocation], r.refs[model.DefRegion]
	hasNative := false
	for i := range b.Events {
		e := &b.Events[i]
		e.Location = model.Ref[model.Location](locations[e.Location])
		time, fits := r.move(e.Time)
		switch {
		case e.Kind <= model.Point:
			e.Time = time
			e.Call().Region = model.Ref[model.Region](regions[e.Call().Region])
		case relate.IsNative(e.Kind):
			hasNative = true
			continue
		default:
			relate.Retime(e, time, r.moved)
			r.arguments(e)
		}
		if !fits {
			r.ledger.Add(model.FieldLost, e.Kind, clamped)
		}
		if e.HasPayload() {
			r.payload(b, e)
		}
	}
	if hasNative {
		b.Events = slices.DeleteFunc(b.Events, r.leavesOut)
	}
	return err
}

func (r *reader) arguments(e *model.Event) {
	fields := e.Kind.Fields()
	for i := range fields {
		if f := &fields[i]; f.Type == model.TypeRef {
			f.Set(e, uint64(r.refs[f.Target][f.Get(e).Bits]))
		}
	}
	switch e.Kind {
	case model.Send, model.Recv, model.Isend, model.Irecv:
		e.Message().Comm = cmp.Or(e.Message().Comm, r.world)
	case model.Collective, model.CollectiveEnd, model.CollectiveComplete:
		e.Collective().Comm = cmp.Or(e.Collective().Comm, r.world)
	case model.ArrowTail, model.ArrowHead:
		// Links are the only ids that count across processes. They may be counters or hashes, so each
		// trace's start at a multiple of 2^64 over the golden ratio, which keeps the starts far apart.
		e.Link().Link += uint64(r.number) * 0x9e3779b97f4a7c15
	}
}

// payload replaces and never changes in place, since events may share one.
func (r *reader) payload(b *model.Batch, e *model.Event) {
	if values := b.Values(e); slices.ContainsFunc(values, func(v model.Value) bool { return v.Type == model.TypeRef }) {
		r.values = r.values[:0]
		for _, v := range values {
			r.values = append(r.values, r.translate(v))
		}
		b.SetValues(e, r.values)
	}
	if attrs := b.Attrs(e); len(attrs) > 0 {
		r.attrs = r.attrs[:0]
		for _, attr := range attrs {
			key := model.Ref[model.Attribute](r.refs[model.DefAttribute][attr.Key])
			r.attrs = append(r.attrs, model.Attr{Key: key, Value: r.translate(attr.Value)})
		}
		b.SetAttrs(e, r.attrs)
	}
	if len(b.Private(e)) > 0 {
		b.SetPrivate(e, nil)
	}
}

// leavesOut accounts for a native event, whose ids and times cannot be translated.
func (r *reader) leavesOut(e model.Event) bool {
	switch {
	case e.Kind.IsDerived():
		r.ledger.Count(model.Balance{Kind: e.Kind, Read: 1, Filtered: 1})
		r.ledger.Add(model.Filtered, e.Kind, stale)
	case relate.IsNative(e.Kind):
		drop(r.ledger, e.Kind)
	}
	return relate.IsNative(e.Kind)
}

func drop(ledger *model.Ledger, kind model.Kind) {
	ledger.Count(model.Balance{Kind: kind, Read: 1, Dropped: 1})
	ledger.Add(model.Dropped, kind, opaque)
}
