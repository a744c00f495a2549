package write

import (
	"math"
	"math/bits"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// timescale turns ticks into the nanoseconds of a LiTL file.
type timescale struct {
	clock  model.Clock
	origin uint64 // is taken off only if the times would not fit otherwise
}

func (e *encoder) timescale() timescale {
	s := timescale{clock: e.defs.Clock}
	// If the range is too large as well, a wild time is at fault, and must not move the others.
	if s.isClamped(s.time(e.latest)) && s.clock.Resolution != wire.Resolution &&
		(s.isClamped(s.time(e.earliest)) || !s.isClamped(s.duration(e.latest-e.earliest))) {
		s.origin = e.earliest
		e.ledger.Add(model.FieldLost, 0, timeShifted)
	}
	return s
}

func (s *timescale) duration(ticks uint64) uint64 {
	if s.clock.Resolution == wire.Resolution {
		return min(ticks, math.MaxUint64-1) // LiTL skips an event at the last time there is
	}
	return uint64(s.clock.Nanoseconds(ticks))
}

func (s *timescale) time(ticks uint64) uint64 { return s.duration(ticks - min(ticks, s.origin)) }

// isExact reports whether a time converts without loss, given the result.
func (s *timescale) isExact(ticks, converted uint64) bool {
	high, low := bits.Mul64(ticks-min(ticks, s.origin), wire.Resolution)
	backHigh, backLow := bits.Mul64(converted, s.clock.Resolution)
	return high == backHigh && low == backLow
}

// isClamped reports whether a converted time is the largest there is.
func (s *timescale) isClamped(converted uint64) bool { return converted == s.duration(math.MaxUint64) }

// convertArguments converts the times among an event's arguments. A duration is converted by
// itself and not through its two ends, so that equal durations stay equal.
func (s *timescale) convertArguments(e *model.Event) (isClamped bool) {
	if field := relate.FieldFor(e.Kind, model.UseDuration); field != nil {
		field.Set(e, s.duration(field.Get(e).Bits))
		isClamped = s.isClamped(field.Get(e).Bits)
	}
	if field := relate.FieldFor(e.Kind, model.UseTime); field != nil {
		field.Set(e, s.time(field.Get(e).Bits))
		isClamped = isClamped || s.isClamped(field.Get(e).Bits)
	}
	return isClamped
}

// convertDefinitions converts the times in the definitions.
func (s *timescale) convertDefinitions(defs *model.Definitions, ledger *model.Ledger) {
	for _, marker := range defs.Markers.All() {
		time, duration := s.time(marker.Time), s.duration(marker.Duration)
		if s.isClamped(time) || s.isClamped(duration) {
			ledger.Add(model.FieldLost, model.DefMarker, timeClamped)
		} else if !s.isExact(marker.Time, time) {
			ledger.Add(model.FieldLost, model.DefMarker, timeRounded)
		}
		marker.Time, marker.Duration = time, duration
	}
	clock := &defs.Clock
	end := s.time(relate.Plus(clock.Start, clock.Length))
	clock.Wall = clock.WallAt(max(clock.Start, s.origin))
	clock.Start = s.time(clock.Start)
	clock.Length = end - clock.Start
}
