package read

import (
	"math"
	"strconv"
	"time"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// defaultPeriod is assumed for a file without one.
const defaultPeriod = 1e-6

// timeline finds the clock on which all times of a file are whole numbers from 0 up. For nearly
// every file that is its own.
type timeline struct {
	period    float64 // 0 if the file has none
	offset    int32
	hasOffset bool

	earliest, previous wire.Ticks
	largest            uint64
	hasEvents          bool
	hasFraction        bool
	isUnsorted         bool

	// A time t becomes (t + shift) × scale.
	shift, scale uint64
}

func (t *timeline) observe(r *wire.Record) {
	if r.Time.Before(t.previous) || !t.hasEvents {
		t.isUnsorted = t.hasEvents
		if r.Time.Before(t.earliest) || !t.hasEvents {
			t.earliest, t.hasEvents = r.Time, true
		}
	}
	t.previous = r.Time
	t.largest = max(t.largest, r.Time.Whole, r.Duration.Whole)
	if r.Time.Odd != 0 || r.Duration.Odd != 0 {
		for _, odd := range [...]float64{r.Time.Odd, r.Duration.Odd} {
			t.largest = max(t.largest, uint64(max(odd, 0))+1)
			t.hasFraction = t.hasFraction || odd != math.Floor(odd)
		}
	}
}

// finish chooses the clock. It fails if the times span more than 64 bits.
func (t *timeline) finish(defs *model.Definitions, findings *model.Ledger) (ok bool) {
	period := t.period
	if period == 0 {
		period, defs.Clock.Assumed = defaultPeriod, true
		fault.Warn(findings, fault.NoClock, 1, "1 microsecond a tick")
	} else {
		setting := model.Setting{Name: convention.PeriodSetting, Value: strconv.FormatFloat(period, 'g', -1, 64)}
		defs.Header.Storage = append(defs.Header.Storage, setting)
	}
	if t.earliest.Odd < 0 {
		t.shift = uint64(math.Ceil(-t.earliest.Odd))
		fault.Warn(findings, negativeTimes, 1, "")
	}
	t.scale = 1
	for t.needsFinerTicks(period) {
		t.scale *= 10
	}
	defs.Clock.Resolution = max(convention.RateOf(period/float64(t.scale)), 1)
	if rate := float64(t.scale) / period; !isWhole(rate) {
		findings.Add(model.FieldLost, 0, rateRounded)
	}
	if t.hasOffset {
		defs.Clock.Wall = time.Unix(int64(t.offset), 0).UTC().Add(-time.Duration(defs.Clock.Nanoseconds(t.shift * t.scale)))
	}
	return t.largest+t.shift >= t.largest
}

func (t *timeline) needsFinerTicks(period float64) bool {
	rate := float64(t.scale) / period
	// Fractional times pass through a float64, so ten times finer ticks must still be exact in one.
	if (float64(t.largest)+float64(t.shift)+1)*float64(t.scale) > 1<<53/10 || rate > 1e15 {
		return false
	}
	return !isWhole(rate) || t.hasFraction && (t.scale < 1000 || rate < 1e9)
}

// isWhole allows for periods that are printed with few digits.
func isWhole(rate float64) bool { return math.Abs(math.Round(rate)-rate) <= 1e-6*rate }

// convert returns t + shift in the chosen ticks, and whether that is all but exact.
func (t *timeline) convert(value wire.Ticks, shift uint64) (uint64, bool) {
	if value.Odd == 0 {
		return (value.Whole + shift) * t.scale, true
	}
	exact := (value.Odd + float64(shift)) * float64(t.scale)
	rounded := max(math.Round(exact), 0)
	return uint64(rounded), math.Abs(exact-rounded) <= 1e-15*rounded
}
