// Package cut has the filters that keep a part of a trace and leave no half of anything.
package cut

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/cut/pairs"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/model"
)

type location = flow.Location

// DropKinds is convert.DropKinds.
func DropKinds(kinds ...model.Kind) *flow.Table {
	gone := pairs.Whole(model.KindSet{}.With(kinds...))
	if gone.Has(model.Enter) {
		gone = gone.With(model.ParameterString, model.ParameterInt, model.ParameterUint)
	}
	t := &flow.Table{Cause: model.Cause{Code: "kind-filtered", Reason: "of a kind that is not wanted"}, Concurrent: true, Start: declareCut}
	if slices.ContainsFunc(kinds, func(k model.Kind) bool { return !k.IsDefinition() && !k.IsDerived() }) {
		dropDerived(t)
	}
	if gone.Has(model.IsendComplete) {
		t.On[model.Isend], t.On[model.Irecv] = makePlain, makePlain
	}
	for k := range model.Kinds() {
		if gone.Has(k) {
			t.On[k] = drop
		}
	}
	if gone.Has(model.CollectiveRequest) && !gone.Has(model.RequestTest) {
		dropCollectiveTests(t)
	}
	return t
}

func drop(r *flow.Record) error {
	r.Drop()
	return nil
}

func makePlain(r *flow.Record) error {
	pairs.MakePlain(r.Event)
	return nil
}

// dropCollectiveTests drops non-blocking collectives with their tests, whose kind messages use too.
func dropCollectiveTests(t *flow.Table) {
	var open flow.PerLocation[[]uint64]
	t.Start = func(defs *model.Definitions) error {
		open = flow.NewPerLocation[[]uint64](defs)
		return declareCut(defs)
	}
	t.On[model.CollectiveRequest] = func(r *flow.Record) error {
		requests := open.At(r.Event.Location)
		*requests = append((*requests)[max(len(*requests)-4096, 0):], r.Event.Collective().Request)
		return drop(r)
	}
	t.On[model.CollectiveComplete] = func(r *flow.Record) error {
		requests := open.At(r.Event.Location)
		if i := slices.Index(*requests, r.Event.Collective().Request); i >= 0 {
			*requests = slices.Delete(*requests, i, i+1)
		}
		return drop(r)
	}
	t.On[model.RequestTest] = func(r *flow.Record) error {
		if slices.Contains(*open.At(r.Event.Location), r.Event.Message().Request) {
			r.Drop()
		}
		return nil
	}
}

// declareCut tells encoders that this is no copy, and withdraws the declared numbers of events.
func declareCut(defs *model.Definitions) error {
	defs.Header.IsCut = true
	for _, loc := range defs.Locations.All() {
		loc.Events = 0
	}
	return nil
}

// dropDerived removes snapshots and summaries, which would describe the trace as it was before.
func dropDerived(t *flow.Table) {
	stale := func(r *flow.Record) error {
		r.Remove(model.Filtered, model.Cause{Reason: "restates events that were cut or moved"})
		return nil
	}
	t.On[model.Snapshot], t.On[model.Summary] = stale, stale
}

// obey carries out a verdict of a first pass.
func obey(r *flow.Record, verdict pairs.Verdict) {
	switch verdict {
	case pairs.Orphan:
		r.Remove(model.Filtered, model.Cause{Reason: "its other half was cut"})
	case pairs.Plain:
		pairs.MakePlain(r.Event)
	}
}

// firstPass reads the source as a filter is going to see it: after the tables of the options.
// What it meets is left for the run proper to report.
func firstPass(ctx context.Context, sink model.Sink, source model.Source, options flow.Options, last *flow.Table) error {
	options.Tables, options.Progress = append(slices.Clip(options.Tables), last), nil
	_, err := lower.Copy(ctx, sink, source, options)
	return err
}

// discard spares the rest of a first pass an event. Nobody reads the ledger of such a pass.
func discard(r *flow.Record) error {
	r.Discard()
	return nil
}

// visitShared makes a first pass that gives visit, in time order, the events that may belong with
// those of other locations. The table sieve comes last, and must let through only such events.
func visitShared(ctx context.Context, source model.Source, options flow.Options, sieve *flow.Table, visit func(*model.Event, pairs.Place)) error {
	var counts []uint64
	return firstPass(ctx, &consume.InOrder{
		Takes: consume.Everything(),
		Start: func(defs *model.Definitions, _ *model.Ledger) error {
			counts = make([]uint64, defs.Locations.Len()+1)
			return nil
		},
		Take: func(b *model.Batch) error {
			for i := range b.Events {
				e := &b.Events[i]
				visit(e, pairs.Place{Location: e.Location, Number: counts[e.Location]})
				counts[e.Location]++
			}
			return nil
		},
	}, source, options, sieve)
}
