package stats

import (
	"context"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// runWithDetached profiles a trace that has turned out to have detached calls. Their two ends may
// lie on different locations, so they take a pass in time order, which other traces are spared.
func runWithDetached(ctx context.Context, source model.Source, options convert.Options, earliest uint64) (*profiler, error) {
	d := &detachedSums{profiler: &profiler{earliest: earliest, knowsEarliest: true}}
	_, err := convert.Copy(ctx, &consume.InOrder{Takes: needs, Start: d.start, Take: d.take}, source, options)
	if err != nil {
		return nil, err
	}
	open := d.calls.Open()
	for _, call := range open {
		d.count(call)
	}
	p := &profiler{earliest: earliest, knowsEarliest: true, detached: d.detached}
	if err := p.run(ctx, source, options); err != nil {
		return nil, err
	}
	p.ledger.Note(relate.DetachedOpen.Note(model.Repaired, model.DetachedLeave, int64(len(open)), ""))
	p.ledger.Note(relate.DetachedStray.Note(model.Dropped, model.DetachedLeave, d.strays, ""))
	return p, nil
}

type detachedSums struct {
	*profiler
	calls  relate.Detached[uint64] // with their starts
	latest uint64                  // ticks
	strays int64
}

func (d *detachedSums) take(b *model.Batch) error {
	for i := range b.Events {
		e := &b.Events[i]
		d.latest = e.Time
		switch e.Kind {
		case model.DetachedEnter:
			d.calls.Enter(d.topology, e, e.Time)
		case model.DetachedLeave:
			call, found := d.calls.Leave(d.topology, e)
			if found {
				d.count(call)
			} else {
				d.strays++
			}
		}
	}
	return nil
}

// count ends a call at the latest event. It has no exclusive time, which is a thread's.
func (d *detachedSums) count(call relate.DetachedCall[uint64]) {
	time := d.nanoseconds(d.latest, 0) - d.nanoseconds(call.Value, 0)
	process := entry(&d.detached, d.topology.Number(call.At))
	entry(&process.regions, call.Region).add(&regionSums{calls: 1, inclusive: time})
}
