package cut

import (
	"context"
	"math"
	"math/bits"
	"time"

	"github.com/tracecvt/tracecvt/convert/internal/cut/prefix"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Moment is convert.Moment.
type Moment struct {
	Offset   time.Duration
	Fraction float64
}

func (m Moment) needsLength() bool { return m.Fraction > 0 && m.Fraction < 1 }

// resolve returns the window between two moments.
func resolve(ctx context.Context, source model.Source, jobs int, from, to Moment) (*window, error) {
	events, err := span(ctx, source, flow.Options{Jobs: jobs}, from.Fraction > 0 || to.needsLength())
	if err != nil {
		return nil, err
	}
	clock := &source.Definitions().Clock
	w := &window{origin: clock.Origin(events.first), to: math.MaxUint64}
	if from.Offset > 0 || from.Fraction > 0 {
		w.from = from.tick(clock, events)
		if elapsed(clock, clock.Ticks(max(from.Offset, 0))) < from.Offset {
			w.from = relate.Plus(w.from, 1) // the moment lies between two ticks
		}
	}
	if to.Fraction < 1 {
		w.to = to.tick(clock, events)
	}
	return w, nil
}

func (m Moment) tick(clock *model.Clock, events extent) uint64 {
	start, offset := clock.Origin(events.first), clock.Ticks(max(m.Offset, 0))
	if m.Fraction <= 0 {
		return relate.Plus(start, offset)
	}
	if startsFarBefore(clock, events) {
		start = events.first
	}
	// Ticks pass 2^53, so the fraction becomes an integer and not the length a float.
	const whole = 1e12
	high, low := bits.Mul64(events.last-start, uint64(math.Round(min(m.Fraction, 1)*whole)))
	share, _ := bits.Div64(high, low, whole)
	return relate.Plus(start+share, offset)
}

func elapsed(clock *model.Clock, ticks uint64) time.Duration {
	return time.Duration(clock.Nanoseconds(ticks))
}

// extent is the times of the earliest and the latest of some events.
type extent struct {
	first, last uint64
	isKnown     bool
}

func (x *extent) add(other extent) {
	switch {
	case !x.isKnown:
		*x = other
	case other.isKnown:
		x.first, x.last = min(x.first, other.first), max(x.last, other.last)
	}
}

// span returns the extent of the trace after the tables. Unless whole is set, it looks only at the first
// event of each stream. It passes over damage, which may lie outside the cut.
func span(ctx context.Context, source model.Source, options flow.Options, whole bool) (extent, error) {
	if whole && len(options.Tables) == 0 {
		first, last, isKnown := prefix.Span(ctx, source, options.Jobs)
		if isKnown {
			return extent{first, last, true}, nil
		}
	}
	// A time that has wrapped around below zero counts only in a trace that has no others.
	type extents struct{ sound, wrapped extent }
	var locations flow.PerLocation[extents]
	pass := firstPass{start: func(defs *model.Definitions) error {
		locations = flow.NewPerLocation[extents](defs)
		return nil
	}}
	see := func(e *model.Event) {
		switch at := locations.At(e.Location); {
		case e.Kind.IsDerived():
		case e.Time > math.MaxInt64:
			at.wrapped.add(extent{e.Time, e.Time, true})
		default:
			at.sound.add(extent{e.Time, e.Time, true})
		}
	}
	pass.follow = func(r *flow.Record) error {
		see(r.Event)
		r.SkipRest()
		return discard(r)
	}
	if whole {
		pass.skim = func(_ *flow.Record, events []model.Event) int {
			for i := range events {
				see(&events[i])
			}
			return len(events)
		}
	}
	options.Salvage = true
	err := pass.run(ctx, source, options)
	var all extents
	for _, at := range locations {
		if at != nil {
			all.sound.add(at.sound)
			all.wrapped.add(at.wrapped)
		}
	}
	if !all.sound.isKnown {
		return all.wrapped, err
	}
	return all.sound, err
}
