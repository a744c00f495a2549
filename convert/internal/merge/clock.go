package merge

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/tracecvt/tracecvt/convert/internal/cut"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Alignment is convert.Alignment.
type Alignment string

// The alignments. The zero value chooses between them.
const (
	ByStart Alignment = "start"
	ByDate  Alignment = "date"
)

// timing maps the ticks of one trace to those of the merge.
type timing struct {
	start, end uint64    // in the trace's ticks
	date       time.Time // at start
	offset     uint64    // of start, in the merge's ticks
	times, per uint64    // so many ticks of the merge for so many of the trace
}

// move also reports whether the time lies on the merged timeline. If not, it gives the nearest that does.
func (t *timing) move(tick uint64) (_ uint64, fits bool) {
	if tick < t.start {
		before := t.scale(t.start - tick)
		return t.offset - min(before, t.offset), before <= t.offset
	}
	moved := relate.Plus(t.offset, t.scale(tick-t.start))
	return moved, moved < math.MaxUint64
}

func (t *timing) moved(tick uint64) uint64 {
	moved, _ := t.move(tick)
	return moved
}

// scale rounds down, as the conversion to nanoseconds does, so that this gives the same after a merge.
func (t *timing) scale(ticks uint64) uint64 {
	high, low := bits.Mul64(ticks, t.times)
	switch {
	case high >= t.per:
		return math.MaxUint64
	case t.per == 1:
		return low
	}
	scaled, _ := bits.Div64(high, low, t.per)
	return scaled
}

func (in *input) length() time.Duration {
	return time.Duration(in.defs.Clock.Nanoseconds(in.end - in.start))
}

// setClock gives the merge a clock that starts at 0, and each input its place on it.
func (s *source) setClock(ctx context.Context, inputs []*input, align Alignment, jobs int) (err error) {
	for _, in := range inputs {
		in.start, in.end, err = cut.Range(ctx, in.Source, jobs)
		if err != nil {
			return err
		}
		in.date = dateAt(&in.defs.Clock, in.start)
	}
	delays, wall, err := s.align(inputs, align)
	if err != nil {
		return err
	}
	var seconds float64
	for i, in := range inputs {
		seconds = max(seconds, delays[i].Seconds()+in.length().Seconds())
	}
	rate, err := s.chooseRate(inputs, seconds)
	if err != nil {
		return err
	}
	clock := &s.defs.Clock
	*clock = model.Clock{Resolution: rate, HasRange: true, Wall: wall}
	for i, in := range inputs {
		common := divisor(rate, in.defs.Clock.Resolution)
		in.times, in.per, in.offset = rate/common, in.defs.Clock.Resolution/common, clock.Ticks(delays[i])
		clock.Length = max(clock.Length, in.moved(in.end))
	}
	return nil
}

// dateAt takes the ticks of a clock without a date to count from 1970, if that puts them in this
// century. No counter that starts with its machine gets so far.
func dateAt(clock *model.Clock, tick uint64) time.Time {
	sinceEpoch := time.Unix(0, clock.Nanoseconds(tick)).UTC()
	if clock.Wall.IsZero() && !clock.Assumed && sinceEpoch.Year() > 2000 && sinceEpoch.Year() <= 2100 {
		return sinceEpoch
	}
	return clock.WallAt(tick)
}

// align returns how long after the start of the merge each trace starts, and the date of that start.
func (s *source) align(inputs []*input, align Alignment) (delays []time.Duration, wall time.Time, err error) {
	delays = make([]time.Duration, len(inputs))
	undated := slices.IndexFunc(inputs, func(in *input) bool { return in.date.IsZero() })
	byDate := slices.SortedStableFunc(slices.Values(inputs), func(a, b *input) int { return a.date.Compare(b.date) })
	why := "as asked"
	switch {
	case align == ByDate && undated >= 0:
		return nil, wall, fmt.Errorf("%s: the trace has no date (--align start needs none)", inputs[undated].Label)
	case align != "":
	case undated >= 0:
		align, why = ByStart, "since "+inputs[undated].Label+" has no date"
	case overlap(byDate):
		align, why = ByDate, "since their dates overlap"
	default:
		align, why = ByStart, "since their dates do not overlap"
	}
	if align == ByStart {
		s.tell(model.Cause{Code: "merge-aligned-by-start", Fields: "time", Reason: "aligned by start, " + why}, "")
		return delays, inputs[0].date, nil
	}
	var starts []string
	for i, in := range inputs {
		delays[i] = in.date.Sub(byDate[0].date)
		if delays[i] == math.MaxInt64 {
			return nil, wall, fmt.Errorf("%s: its date is centuries after that of %s (--align start ignores dates)", in.Label, byDate[0].Label)
		}
		starts = append(starts, fmt.Sprint(in.Label, " starts at ", delays[i]))
	}
	s.tell(model.Cause{Code: "merge-aligned-by-date", Fields: "time", Reason: "aligned by date, " + why}, listed(starts))
	return delays, byDate[0].date, nil
}

// overlap reports whether each trace starts before one of the earlier ones has ended.
func overlap(byDate []*input) bool {
	reach := byDate[0].date
	for _, in := range byDate {
		if in.date.After(reach) {
			return false
		}
		if end := in.date.Add(in.length()); end.After(reach) {
			reach = end
		}
	}
	return true
}

// picoseconds is the rate for clocks that have no smaller common multiple.
const picoseconds = 1e12

// chooseRate returns the least rate that holds all ticks exactly, or else one at which no two of a trace meet.
func (s *source) chooseRate(inputs []*input, seconds float64) (uint64, error) {
	finest, exact := uint64(1), big.NewInt(1)
	for _, in := range inputs {
		finest = max(finest, in.defs.Clock.Resolution)
		own := new(big.Int).SetUint64(in.defs.Clock.Resolution)
		exact.Mul(exact, own.Div(own, new(big.Int).GCD(nil, nil, exact, own)))
	}
	fits := func(rate uint64) bool { return float64(rate)*seconds < math.MaxInt64 }
	if exact.IsUint64() && exact.Uint64() <= max(finest, picoseconds) && fits(exact.Uint64()) {
		return exact.Uint64(), nil
	}
	rate := max(finest, picoseconds)
	for rate > finest && !fits(rate) {
		rate = max(rate/10, finest)
	}
	if !fits(rate) {
		return 0, fmt.Errorf("the traces span %.0f s, more than 64 bits hold at %d ticks a second (--align start ignores dates; `tracecvt check` finds wild times)", seconds, rate)
	}
	reason := fmt.Sprintf("the clocks have no common tick, so times are rounded to one of %.3g s", 1/float64(rate))
	s.tell(model.Cause{Code: "merge-rescaled", Fields: "time", Reason: reason}, "")
	return rate, nil
}

func divisor(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// tell says what the merge has chosen.
func (s *source) tell(cause model.Cause, example string) {
	s.findings.Note(cause.Note(model.Rewritten, 0, 1, example))
}

// listed keeps a line about many traces short.
func listed(items []string) string {
	const most = 6
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprint(len(items)-most, " more"))
	}
	return strings.Join(items, "; ")
}
