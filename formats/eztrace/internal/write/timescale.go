package write

import (
	"math"
	"math/bits"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// timescale turns ticks into the nanoseconds of a LiTL file.
type timescale struct {
	clock  model.Clock
	origin uint64 // is taken off only if the times would not fit otherwise
}

func (e *encoder) timescale() timescale {
	s := timescale{clock: e.defs.Clock}
	if s.clock.Resolution != wire.Resolution && s.clock.Nanoseconds(e.latest) == math.MaxInt64 {
		s.origin = e.earliest
		e.ledger.Lose(0, "times count from the first event, because they are too large in nanoseconds")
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

// convertArguments converts the times among an event's arguments.
func (s *timescale) convertArguments(e *model.Event) {
	switch e.Kind {
	case model.FileOperation:
		e.File().Duration = s.duration(e.File().Duration)
	case model.BufferFlush:
		e.Control().Stop = s.time(e.Control().Stop)
	}
}

// convertDefinitions returns the definitions with their times converted.
func (s *timescale) convertDefinitions(defs *model.Definitions) *model.Definitions {
	if defs.Markers.Len() > 0 {
		defs = defs.Clone()
		for _, marker := range defs.Markers.All() {
			marker.Time, marker.Duration = s.time(marker.Time), s.duration(marker.Duration)
		}
	}
	converted := *defs
	clock := &converted.Clock
	end := s.time(clock.Start + min(clock.Length, math.MaxUint64-clock.Start))
	clock.Wall, clock.Start = clock.WallAt(max(clock.Start, s.origin)), s.time(clock.Start)
	clock.Length = end - clock.Start
	return &converted
}
