package model

import (
	"math"
	"math/bits"
	"time"
)

// Clock relates the ticks of a trace to seconds. Times pass 2^53, so they never go through a float64.
type Clock struct {
	Resolution uint64 // ticks per second; a decoder always sets it
	Assumed    bool   // the source gives no resolution, and this one is a default
	// Start and Length are the range of times that the source declares, if HasRange is set.
	// Real traces have events outside it.
	Start, Length uint64
	HasRange      bool
	Wall          time.Time // the date at tick Start; zero if unknown
}

// Origin returns the time from which a trace is counted, given the time of its earliest event.
func (c *Clock) Origin(earliest uint64) uint64 {
	if c.HasRange {
		return min(c.Start, earliest)
	}
	return earliest
}

// Nanoseconds converts a number of ticks, rounding down and saturating at the largest int64.
func (c *Clock) Nanoseconds(ticks uint64) int64 {
	if c.Resolution != 1e9 {
		ticks = scale(ticks, 1e9, c.Resolution)
	}
	return int64(min(ticks, math.MaxInt64))
}

// Ticks converts a duration that is not negative, rounding down and saturating.
func (c *Clock) Ticks(d time.Duration) uint64 { return scale(uint64(d), c.Resolution, 1e9) }

// WallAt returns the date at a time of the trace, or the zero time if it is unknown.
func (c *Clock) WallAt(tick uint64) time.Time {
	switch {
	case c.Wall.IsZero():
		return c.Wall
	case tick < c.Start:
		return c.Wall.Add(-time.Duration(c.Nanoseconds(c.Start - tick)))
	default:
		return c.Wall.Add(time.Duration(c.Nanoseconds(tick - c.Start)))
	}
}

func scale(n, times, over uint64) uint64 {
	high, low := bits.Mul64(n, times)
	if high >= over {
		return math.MaxUint64
	}
	quotient, _ := bits.Div64(high, low, over)
	return quotient
}
