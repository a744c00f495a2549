package cut

import (
	"context"
	"math"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Range returns the ticks at which a trace is 0% and 100% done. It reads only the first events if
// the range that the trace declares agrees with them.
func Range(ctx context.Context, source model.Source, jobs int) (start, end uint64, err error) {
	clock := &source.Definitions().Clock
	end = relate.Plus(clock.Start, clock.Length)
	events, err := span(ctx, source, flow.Options{Jobs: jobs}, false)
	switch {
	case err != nil || !events.isKnown:
		return clock.Start, clock.Start, err
	case !clock.HasRange || end <= events.last || end > math.MaxInt64:
	case !startsFarBefore(clock, extent{first: events.first, last: end}):
		return clock.Origin(events.first), end, nil
	}
	events, err = span(ctx, source, flow.Options{Jobs: jobs}, true)
	if startsFarBefore(clock, events) {
		return events.first, events.last, err
	}
	return clock.Origin(events.first), events.last, err
}

// startsFarBefore reports whether the declared start would more than double the length. It is then no start of this run.
func startsFarBefore(clock *model.Clock, events extent) bool {
	return events.first-clock.Origin(events.first) > events.last-events.first
}
