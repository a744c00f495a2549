// Package flow moves events from a source through tables to a sink: in parallel where streams
// allow it, and merged or split where the two ends divide the locations differently.
package flow

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/model"
)

// Options are those of convert.Options.
type Options struct {
	Tables   []*Table
	Jobs     int
	Salvage  bool
	Progress func(read, total int64)
}

// Retimed returns a source as the first handler sees it; see [Table.Source].
func (o *Options) Retimed(source model.Source) model.Source {
	for _, table := range o.Tables {
		if table.Source != nil {
			source = table.Source(source)
		}
	}
	return source
}

// Lowering is how a trace is brought into the form that one sink takes.
type Lowering struct {
	Table Table
	// UsesUp says what became of a kind of definition that a rule spends.
	UsesUp [256]model.Cause
	// WhyDropped gives the cause for a kind that a rule cannot always rewrite.
	WhyDropped [256]model.Cause
	// Added are events, in time order, that were made from definitions.
	Added model.Batch
}

// Lower returns the lowering for a sink. It may add definitions.
type Lower func(defs *model.Definitions, needs model.Needs, ledger *model.Ledger) *Lowering

// run is the state of one Copy.
type run struct {
	Options
	ctx        context.Context
	source     model.Source
	defs       *model.Definitions
	ledger     *model.Ledger
	firstPass  func() *relate.FirstPass
	streams    int // of the source
	heldEvents int // how many each stream may hold back in memory
	spillFile  func() (*scratch.Spool, error)
	spill      *scratch.Spool // nil until spillFile is called
	read       [256]atomic.Int64
	// isElsewhere, if set, tells whether another task copies the stream with these locations.
	isElsewhere func(...Location) bool
}

// Copy is convert.Copy.
func Copy(ctx context.Context, sink model.Sink, source model.Source, options Options, lower Lower) (*model.Ledger, error) {
	source = options.Retimed(source)
	for _, table := range options.Tables {
		if table.Abridge != nil {
			source = table.Abridge(source, table.cause())
		}
	}
	r := &run{Options: options, ctx: ctx, source: source, defs: source.Definitions().Clone(), ledger: new(model.Ledger)}
	if r.Jobs < 1 {
		r.Jobs = runtime.GOMAXPROCS(0)
	}
	r.firstPass = sync.OnceValue(func() *relate.FirstPass { return relate.NewFirstPass(ctx, source, r.Jobs) })
	r.spillFile = sync.OnceValues(func() (_ *scratch.Spool, err error) {
		r.spill, err = scratch.NewSpool(scratch.Folder(ctx), 0)
		return r.spill, err
	})
	if findings := source.Findings(); findings != nil {
		r.ledger.Merge(findings)
	}
	err := r.copyTo(sink, lower)
	if r.spill != nil {
		err = cmp.Or(err, r.spill.Close())
	}
	for k := range model.Kinds() {
		r.ledger.Count(model.Balance{Kind: k, Read: r.read[k].Load()})
	}
	return r.ledger, err
}

func (r *run) copyTo(sink model.Sink, lower Lower) error {
	tables, err := r.handleDefinitions()
	if err != nil {
		return err
	}
	needs := sink.Needs(r.defs)
	out := newOutlet(sink, needs, lower(r.defs, needs, r.ledger), r.ledger)
	r.accountDefinitions(out)
	if task, ok := sink.(*shard.Sink); ok {
		return r.copyShare(task, tables, out)
	}
	events, err := r.connect(tables, out)
	if err != nil {
		return err
	}
	streams, err := sink.Begin(r.defs, r.ledger)
	if err != nil {
		return err
	}
	isUnknown := func(loc Location) bool { return int(loc) > r.defs.Locations.Len() }
	if i := slices.IndexFunc(streams, func(s model.Stream) bool { return slices.ContainsFunc(s.Locations, isUnknown) }); i >= 0 {
		return fmt.Errorf("stream %d of the sink lists a location that does not exist", i)
	}
	if err := r.runAll(newPlan(events, streams, r.defs), out); err != nil {
		return err
	}
	return sink.End(r.ctx)
}

// connect returns the streams as they reach the sink.
func (r *run) connect(tables []*Table, out *outlet) ([]flow, error) {
	// An output does not say where each trace of a merge ends, so their open calls are closed here.
	isMerge := provenance.Of(r.source.Definitions()).Traces != nil
	cutNeedsCalls := isMerge || slices.ContainsFunc(tables, func(t *Table) bool { return t.NeedsCalls })
	cutNeedsTimes := slices.ContainsFunc(tables, func(t *Table) bool { return t.NeedsTimes })
	events := r.sourceFlow(out.needs.Monotonic || cutNeedsCalls || cutNeedsTimes)
	first, last := r.mendings(tables, out.needs, cutNeedsCalls)
	if out.needs.Calls == model.CallsMarked {
		if err := r.firstPass().Prepare(locationsOf(events)); err != nil {
			return nil, err
		}
	}
	for _, table := range slices.Concat(first, tables, []*Table{&out.Table}, last) {
		var err error
		events, err = r.through(table, events)
		if err != nil {
			return nil, err
		}
	}
	return append(events, addedFlow(&out.Added)...), nil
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
			failures[i] = r.runPart(p, i, out, share)
			if failures[i] != nil {
				failed.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // the failures are kept in order, so that every run reports the same one
	return cmp.Or(cmp.Or(failures...), context.Cause(r.ctx))
}

func (r *run) runPart(p *plan, index int, out *outlet, share budget) error {
	part, jobs := p.parts[index], share.workers
	if len(part.outputs) > 1 {
		share.bytes /= 2 // the rest is for the writers
	}
	d := newDelivery(out, p, index, share.split(len(part.outputs)))
	defer d.abandon()
	slabs, err := d.slabWriter()
	if err != nil {
		return err
	}
	switch {
	case slabs != nil:
		share.cached = slabCache
	case jobs > 1 && len(part.inputs) == 1 && part.inputs[0].isJoint:
		// The sink mostly waits for the parsers of such a file.
	case jobs > 1:
		share.workers-- // one goes to the sink, and the rest to reading
	case len(part.inputs) == 1 && len(part.inputs[0].locations) == 1 && len(part.outputs) == 1:
		share.cached = firstCache
	}
	inputs, err := r.openLanes(part.inputs, share)
	if err != nil {
		return err
	}
	for i, reader := range inputs.readers {
		inputs.readers[i] = &admission{Reader: reader, outlet: out, routes: p.routes, part: int32(index), ascends: slabs != nil && out.needs.Monotonic}
	}
	if slabs != nil {
		if slabs.IsOneLane {
			inputs = lanes{readers: []model.Reader{inputs.merged(share)}}
		}
		defer inputs.Close()
		err = slabs.Copy(r.ctx, inputs.readers, jobs)
	} else {
		reader := inputs.merged(share)
		if jobs > 1 {
			reader = readAhead(reader, 8)
		}
		defer reader.Close()
		err = scratch.Drain(reader, d.take)
	}
	if err != nil {
		return err
	}
	return d.close()
}
