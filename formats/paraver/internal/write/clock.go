package write

import (
	"math"
	"math/bits"
	"time"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// clock gives times in nanoseconds from the start of the trace.
type clock struct {
	model.Clock
	origin    uint64
	hasOrigin bool
	latest    uint64
	rounded   [256]int64 // by kind
}

// farthest is the latest time at which the first event may lie. Paraver keeps times as float64, and
// some traces declare a start of 0 and count from the epoch.
const farthest = 1 << 50

// timeOf returns the time of an event.
func (w *encoder) timeOf(e *model.Event) uint64 {
	c := &w.clock
	if !c.hasOrigin {
		c.origin, c.hasOrigin = c.Origin(e.Time), true
		if c.Nanoseconds(e.Time-c.origin) > farthest {
			c.origin = e.Time
		}
	}
	ticks := e.Time - c.origin
	now := c.at(e.Time)
	if now == math.MaxInt64 {
		w.ledger.Add(model.FieldLost, e.Kind, timeClamped)
	} else if c.Resolution != 1e9 {
		high, low := bits.Mul64(ticks, 1e9)
		if bits.Rem64(high, low, c.Resolution) != 0 {
			c.rounded[e.Kind]++
		}
	}
	return now
}

func (c *clock) at(tick uint64) uint64 {
	now := uint64(c.Nanoseconds(max(tick, c.origin) - c.origin))
	c.latest = max(c.latest, now)
	return now
}

// duration reaches to the declared end, if the trace counts from its declared start.
func (c *clock) duration() uint64 {
	if c.HasRange && c.hasOrigin && c.origin == c.Start {
		c.at(relate.Plus(c.Start, c.Length))
	}
	return c.latest
}

func (c *clock) date() time.Time {
	if !c.hasOrigin {
		return c.Wall
	}
	return c.WallAt(c.origin)
}
