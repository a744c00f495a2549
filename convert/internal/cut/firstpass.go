package cut

import (
	"context"
	"errors"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/model"
)

// firstPass reads a source as a filter is going to see it: after the tables of the options, and
// with wild times mended. What it meets is left for the run proper to report.
type firstPass struct {
	needsCalls bool
	// start is called before the first event. The pass may start over, so it has to reset all state.
	start func(defs *model.Definitions) error
	// follow sees each event, several streams at the same time. It discards those that visit does not need.
	follow flow.Handler
	// sift, if set, does the same for a whole batch, before follow.
	sift func(b *model.Batch) error
	// skim, if set, spares follow the leading events of a batch, as in [flow.Table].
	skim func(r *flow.Record, events []model.Event) int
	// visit, if set, takes the rest in time order. Each request and begin says how it is going to end.
	visit func(e *model.Event) error
	// limit, if set, comes before visit, and may end a stream. That is then read on only as far as
	// it takes to find the ends of its requests.
	limit flow.Handler
	// splits gives visit a Collective as a begin and an end.
	splits bool
}

func (p *firstPass) run(ctx context.Context, source model.Source, options flow.Options) error {
	// Threads rarely end each other's requests, and finding out beforehand would take a pass of its own.
	err := p.read(ctx, source, options, false)
	if errors.Is(err, errOtherThread) {
		return p.read(ctx, source, options, true)
	}
	return err
}

func (p *firstPass) read(ctx context.Context, source model.Source, options flow.Options, byProcess bool) error {
	follow := &flow.Table{Concurrent: true, NeedsTimes: true, NeedsCalls: p.needsCalls, Start: p.start, Sift: p.sift, Skim: p.skim}
	follow.OnEvents(p.follow)
	follow.On[model.Snapshot], follow.On[model.Summary] = discard, discard
	options.Tables, options.Progress = append(slices.Clip(options.Tables), follow), nil
	var sink model.Sink = &consume.ByLocation{Takes: consume.Everything(), Writer: func(location) model.Writer {
		return consume.Writer(func(*model.Batch) error { return nil })
	}}
	if p.visit != nil {
		var watch handovers
		if !byProcess {
			watch.attach(follow)
		}
		options.Tables = append(options.Tables, p.describing(byProcess))
		sink = &consume.InOrder{Takes: consume.Everything(), Take: func(b *model.Batch) error {
			for i := range b.Events {
				if watch.suspects(&b.Events[i]) {
					return errOtherThread
				}
				if err := p.visit(&b.Events[i]); err != nil {
					return err
				}
			}
			return nil
		}}
	}
	if p.limit != nil {
		limit := &flow.Table{Concurrent: true}
		limit.OnEvents(p.limit)
		options.Tables = append(options.Tables, limit)
	}
	_, err := lower.Copy(ctx, sink, source, options)
	return err
}

// describing returns the table that completes each request and begin from its end.
func (p *firstPass) describing(byProcess bool) *flow.Table {
	needs := consume.Everything()
	needs.Matchable, needs.EarlyDetails = true, true
	if p.splits {
		needs.Kinds = needs.Kinds.Without(model.Collective)
	}
	t := new(flow.Table)
	t.Start = func(defs *model.Definitions) error {
		*t = lower.For(defs, needs, new(model.Ledger)).Table
		t.ByProcess = byProcess
		return nil
	}
	return t
}

// discard spares the rest of a first pass an event.
func discard(r *flow.Record) error {
	r.Discard()
	return nil
}
