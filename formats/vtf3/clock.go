package vtf3

import (
	"math"
	"strconv"
	"time"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// periodSetting names the clock period among a header's storage settings, so that a copy keeps
// a period that is not the inverse of a whole number.
const periodSetting = "clock_period"

// defaultPeriod is assumed for a file without one.
const defaultPeriod = 1e-6

// rateOf returns the ticks per second that a clock period stands for.
func rateOf(period float64) uint64 { return uint64(min(math.Round(1/period), 1<<63)) }

// timeline finds the clock on which all times of a file are whole numbers from 0 up. For nearly
// every file that is its own.
type timeline struct {
	period    float64 // 0 if the file has none
	offset    int32
	hasOffset bool

	earliest, previous ticks
	largest            uint64
	hasEvents          bool
	hasFraction        bool
	isUnsorted         bool

	// A time t becomes (t + shift) × scale.
	shift, scale uint64
}

func (t *timeline) observe(r *record) {
	if r.time.before(t.previous) || !t.hasEvents {
		t.isUnsorted = t.hasEvents
		if r.time.before(t.earliest) || !t.hasEvents {
			t.earliest, t.hasEvents = r.time, true
		}
	}
	t.previous, t.largest = r.time, max(t.largest, r.time.whole, r.duration.whole)
	if r.time.odd != 0 || r.duration.odd != 0 {
		for _, odd := range [...]float64{r.time.odd, r.duration.odd} {
			t.largest, t.hasFraction = max(t.largest, uint64(max(odd, 0))+1), t.hasFraction || odd != math.Floor(odd)
		}
	}
}

// finish chooses the clock. It fails if the times span more than 64 bits.
func (t *timeline) finish(defs *model.Definitions, findings *model.Ledger) (ok bool) {
	period := t.period
	if period == 0 {
		period, defs.Clock.Assumed = defaultPeriod, true
		findings.Warn(fault.NoClock.Reason, 1, "1 microsecond a tick")
	} else {
		setting := model.Setting{Name: periodSetting, Value: strconv.FormatFloat(period, 'g', -1, 64)}
		defs.Header.Storage = append(defs.Header.Storage, setting)
	}
	if t.earliest.odd < 0 {
		t.shift = uint64(math.Ceil(-t.earliest.odd))
		findings.Warn("times are negative, so all are moved until the earliest is 0", 1, "")
	}
	t.scale = 1
	for t.needsFinerTicks(period) {
		t.scale *= 10
	}
	defs.Clock.Resolution = max(rateOf(period/float64(t.scale)), 1)
	if t.hasOffset {
		defs.Clock.Wall = time.Unix(int64(t.offset), 0).UTC().Add(-time.Duration(defs.Clock.Nanoseconds(t.shift * t.scale)))
	}
	return t.largest+t.shift >= t.largest
}

func (t *timeline) needsFinerTicks(period float64) bool {
	rate := float64(t.scale) / period
	if (float64(t.largest)+float64(t.shift)+1)*float64(t.scale) > 1<<53/10 || rate > 1e15 {
		return false
	}
	return math.Abs(math.Round(rate)-rate) > 1e-6*rate || t.hasFraction && (t.scale < 1000 || rate < 1e9)
}

// convert returns t + shift in the chosen ticks, and whether that is all but exact.
func (t *timeline) convert(value ticks, shift uint64) (uint64, bool) {
	if value.odd == 0 {
		return (value.whole + shift) * t.scale, true
	}
	exact := (value.odd + float64(shift)) * float64(t.scale)
	rounded := max(math.Round(exact), 0)
	return uint64(rounded), math.Abs(exact-rounded) <= 1e-15*rounded
}
