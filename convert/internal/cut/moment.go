package cut

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/model"
)

// Moment is convert.Moment.
type Moment struct {
	Offset   time.Duration
	Fraction float64
}

func (m Moment) needsLength() bool { return m.Fraction > 0 && m.Fraction < 1 }

// resolve returns the trace's start and the two moments in ticks.
func resolve(ctx context.Context, source model.Source, options flow.Options, from, to Moment) (origin, first, last uint64, err error) {
	earliest, latest, err := span(ctx, source, options.Jobs, from.Fraction > 0 || to.needsLength())
	clock := &source.Definitions().Clock
	origin = clock.Origin(earliest)
	if from.Offset > 0 || from.Fraction > 0 {
		first = from.tick(clock, origin, max(latest, origin)-origin)
		if elapsed(clock, clock.Ticks(max(from.Offset, 0))) < from.Offset {
			first = plus(first, 1) // the moment lies between two ticks
		}
	}
	if last = math.MaxUint64; to.Fraction < 1 {
		last = to.tick(clock, origin, max(latest, origin)-origin)
	}
	return origin, first, last, err
}

func (m Moment) tick(clock *model.Clock, origin, length uint64) uint64 {
	// Ticks pass 2^53, so the fraction becomes an integer and not the length a float.
	const whole = 1e12
	tick := plus(origin, clock.Ticks(max(m.Offset, 0)))
	if m.Fraction > 0 {
		high, low := bits.Mul64(length, uint64(math.Round(min(m.Fraction, 1)*whole)))
		part, _ := bits.Div64(high, low, whole)
		tick = plus(tick, part)
	}
	return tick
}

// plus adds ticks without wrapping around.
func plus(a, b uint64) uint64 { return a + min(b, math.MaxUint64-a) }

func elapsed(clock *model.Clock, ticks uint64) time.Duration {
	return time.Duration(clock.Nanoseconds(ticks))
}

// span returns the times of the earliest and the latest event. Unless whole is set, it looks only
// at the first event of each stream. It passes over damage, which may lie outside the cut.
func span(ctx context.Context, source model.Source, jobs int, whole bool) (earliest, latest uint64, err error) {
	type extent struct{ first, last uint64 }
	extents := flow.NewPerLocation[extent](source.Definitions())
	watch := &flow.Table{Concurrent: true}
	watch.OnEvents(func(r *flow.Record) error {
		e := r.Event
		if e.Kind.IsDerived() {
			return discard(r)
		}
		if extents[e.Location] == nil {
			extents[e.Location] = &extent{first: e.Time}
		}
		x := extents[e.Location]
		if x.first, x.last = min(x.first, e.Time), max(x.last, e.Time); !whole {
			r.SkipRest()
		}
		return discard(r)
	})
	nothing := &consume.ByLocation{Takes: consume.Everything(), Writer: func(location) model.Writer {
		return consume.Writer(func(*model.Batch) error { return nil })
	}}
	err = firstPass(ctx, nothing, source, flow.Options{Jobs: jobs, Salvage: true}, watch)
	for i, x := range slices.DeleteFunc(extents, func(x *extent) bool { return x == nil }) {
		if latest = max(latest, x.last); i == 0 || x.first < earliest {
			earliest = x.first
		}
	}
	return earliest, latest, err
}
