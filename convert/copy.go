// Package convert is the pipeline between a [model.Source] and a [model.Sink]:
//
//	Source -> batches -> handler tables -> (merge by time | split by location) -> Sink
//
// [Copy] runs it. A [Table] changes, drops, adds or observes records on the way, and the
// filters of this package are such tables. [Walk] only reads.
package convert

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/model"
)

// Options adjust a run. The zero value copies everything, on all processors.
type Options struct {
	// Tables are applied in order, before the rewrites that the sink needs.
	Tables []*Table
	// Jobs is the number of processors to keep busy; 0 means GOMAXPROCS. The output does not depend on it.
	Jobs int
	// Salvage keeps what comes before any damage in the input, and closes the calls left open.
	Salvage bool
	// Progress, if set, is called from any goroutine with each amount read and the total to read.
	Progress func(read, total int64)
}

// run is the state of one Copy.
type run struct {
	Options
	ctx       context.Context
	source    model.Source
	defs      *model.Definitions
	ledger    *model.Ledger
	lookahead ticket
	read      [256]atomic.Int64
}

// Copy sends every record of the source through the tables to the sink. It returns the ledger
// of the run, also with an error. It leaves the source as it was, and closes neither end.
func Copy(ctx context.Context, sink model.Sink, source model.Source, options Options) (*model.Ledger, error) {
	r := &run{Options: options, ctx: ctx, source: source, defs: source.Definitions().Clone(), ledger: new(model.Ledger)}
	if r.Jobs < 1 {
		r.Jobs = runtime.GOMAXPROCS(0)
	}
	if findings := source.Findings(); findings != nil {
		r.ledger.Merge(findings)
	}
	err := r.copyTo(sink)
	for k := range model.Kinds() {
		r.ledger.Count(model.Balance{Kind: k, Read: r.read[k].Load()})
	}
	return r.ledger, err
}

func (r *run) copyTo(sink model.Sink) error {
	tables, err := r.handleDefinitions()
	if err != nil {
		return err
	}
	if r.Salvage {
		tables = append(tables, closeCalls(r.defs))
	}
	needs := sink.Needs(r.defs)
	rewrites := newLowering(r.defs, needs)
	r.accountDefinitions(rewrites)

	events := r.sourceFlow()
	for _, table := range slices.Concat(tables, rewrites.tables()) {
		events = r.through(table, events)
	}
	events = append(events, rewrites.markerFlow(r.ledger)...)

	streams, err := sink.Begin(r.defs, r.ledger)
	if err != nil {
		return err
	}
	if err := r.runAll(newPlan(events, streams, r.defs), &outlet{sink, rewrites, r.ledger}); err != nil {
		return err
	}
	return sink.End(r.ctx)
}

// runAll runs the independent parts of the plan in parallel.
func (r *run) runAll(p *plan, out *outlet) error {
	workers := max(1, min(r.Jobs, len(p.parts)))
	failures := make([]error, len(p.parts))
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(workers)
	for i := 0; i < len(p.parts) && !failed.Load(); i++ {
		// A part that is most of the trace gets most of the processors.
		weight := float64(p.parts[i].size) / float64(max(p.size, 1))
		share := budget{bytes: bufferBudget / workers, workers: max(int(weight*float64(r.Jobs)+0.25), 1), cached: secondCache}
		group.Go(func() error {
			if failures[i] = r.runPart(p, i, out, share); failures[i] != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // the failures are kept in order, so that every run reports the same one
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return context.Cause(r.ctx)
}

func (r *run) runPart(p *plan, index int, out *outlet, share budget) error {
	part := p.parts[index]
	if len(part.outputs) > 1 {
		share.bytes /= 2 // the rest is for the writers
	}
	// One of several processors goes to the sink, and the rest to reading.
	overlaps := share.workers > 1
	share.workers = max(share.workers-1, 1)
	if !overlaps && len(part.inputs) == 1 && len(part.inputs[0].locations) == 1 && len(part.outputs) == 1 {
		share.cached = firstCache
	}
	reader, err := r.openMerged(part.inputs, share)
	if err != nil {
		return err
	}
	reader = &admission{Reader: reader, outlet: out, routes: p.routes, part: int32(index)}
	if overlaps {
		reader = readAhead(reader, 8)
	}
	defer reader.Close()
	d := newDelivery(out, p, index, share.split(len(part.outputs)))
	if err := drain(reader, d.take); err != nil {
		return err
	}
	return d.close()
}
