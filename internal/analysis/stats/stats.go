// Package stats sums a trace up into a profile: where the time goes, and who sends to whom.
package stats

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// needs are those of the table encoders, whose sums must agree with the profile.
var needs = model.Needs{
	Kinds: consume.Related.Without(model.Point), Attributes: model.AllKinds(),
	Monotonic: true, Calls: model.CallsPaired, Matchable: true,
}

// Run reads a trace, its locations in parallel. The tables of the options must be fit for further runs.
func Run(ctx context.Context, source model.Source, options convert.Options) (*result.Profile, error) {
	profile, _, err := RunWithSpan(ctx, source, options)
	return profile, err
}

// Span is the ticks of the first and the last event. Both are 0 if there is none.
type Span struct{ First, Last uint64 }

// RunWithSpan is [Run], and also tells where on the trace's clock the profile lies.
func RunWithSpan(ctx context.Context, source model.Source, options convert.Options) (*result.Profile, Span, error) {
	p := new(profiler)
	// Where a tick is not a whole number of nanoseconds, the rounding depends on the origin.
	if clock := source.Definitions().Clock; 1e9%max(clock.Resolution, 1) != 0 {
		earliest, err := findEarliest(ctx, source, options)
		if err != nil {
			return nil, Span{}, err
		}
		p.earliest, p.knowsEarliest = earliest, true
	}
	err := p.run(ctx, source, options)
	options.Progress = nil
	switch {
	case err != nil:
	case p.hasDetached:
		p, err = runWithDetached(ctx, source, options, p.first)
	case p.hasClamped.Load() && !p.knowsEarliest: // where a time is clamped depends on the origin, too
		p = &profiler{earliest: p.first, knowsEarliest: true}
		err = p.run(ctx, source, options)
	}
	if err == nil && p.transfers.needsOthers {
		err = p.sumTransfersInOrder(ctx, source, options)
	}
	if err != nil {
		return nil, Span{}, err
	}
	profile := p.profile()
	profile.Notes = p.ledger.Notes()
	return profile, Span{min(p.first, p.last), p.last}, nil
}

func (p *profiler) run(ctx context.Context, source model.Source, options convert.Options) (err error) {
	p.first = math.MaxUint64
	p.ledger, err = convert.Copy(ctx, &consume.ByLocation{Takes: needs, Start: p.start, Writer: p.newLocation}, source, options)
	return err
}

// findEarliest returns the time of the first event, and reads only the start of each stream for it.
func findEarliest(ctx context.Context, source model.Source, options convert.Options) (uint64, error) {
	firstOnly := &convert.Table{Concurrent: true}
	for _, k := range []model.Kind{model.Enter, model.ContextEnter, model.Send, model.Recv, model.MetricSample} {
		firstOnly.On[k] = func(r *convert.Record) error {
			r.SkipRest()
			return nil
		}
	}
	options.Tables = append(slices.Clip(options.Tables), firstOnly)
	options.Progress = nil
	var mutex sync.Mutex
	earliest := uint64(math.MaxUint64)
	note := consume.Writer(func(b *model.Batch) error {
		mutex.Lock()
		defer mutex.Unlock()
		earliest = min(earliest, b.Events[0].Time)
		return nil
	})
	_, err := convert.Copy(ctx, &consume.ByLocation{Takes: needs, Writer: func(topology.Loc) model.Writer { return note }}, source, options)
	return earliest, err
}

// add is a sum that cannot wrap around: real traces have sizes that are garbage.
func add(sum *uint64, n uint64) { *sum = relate.Plus(*sum, n) }
