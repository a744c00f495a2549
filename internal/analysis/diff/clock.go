package diff

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// moment is one instant on the clocks of both traces.
type moment struct{ a, b uint64 }

// clocks relates the timestamps of two traces.
type clocks struct {
	resolution moment // ticks per second
	anchor     moment
}

// alignClocks takes the median of the offsets between records that ought to be the same, so that
// a changed timestamp shows as itself even if it is the first.
func alignClocks(pairs []pair, a, b *reduced) clocks {
	c := clocks{moment{max(a.defs.Clock.Resolution, 1), max(b.defs.Clock.Resolution, 1)}, moment{a.earliest, b.earliest}}
	var sure, doubtful []moment
	for _, p := range pairs[1:] {
		for s := range sequencesPerLocation {
			x, y := &a.sequences[laneOf(p.a, s)], &b.sequences[laneOf(p.b, s)]
			if p.a == 0 || p.b == 0 || x.length == 0 || y.length == 0 {
				continue
			}
			var samples []moment
			for i := range x.landmarks {
				samples = append(samples, moment{x.landmarks[i], y.landmarks[i]})
			}
			if x.length == y.length {
				sure = append(sure, samples...)
			} else { // some samples are of different records, so the one counts that is nearest to a common start
				doubtful = append(doubtful, slices.MinFunc(samples, func(m, n moment) int { return cmp.Compare(math.Abs(c.lag(m)), math.Abs(c.lag(n))) }))
			}
		}
	}
	if sure == nil {
		sure = doubtful
	}
	if sure != nil {
		slices.SortStableFunc(sure, func(x, y moment) int { return cmp.Compare(c.lag(x), c.lag(y)) })
		c.anchor = sure[len(sure)/2]
	}
	return c
}

// lag returns how much later m is in B than in A, in ticks of the coarser clock. Times pass 2^53,
// so only their difference becomes a float.
func (c *clocks) lag(m moment) float64 {
	a, b := int64(m.a-c.anchor.a), int64(m.b-c.anchor.b)
	switch {
	case c.resolution.a == c.resolution.b:
		return float64(b - a)
	case c.resolution.a < c.resolution.b:
		return excess(b, c.resolution.a, c.resolution.b, a)
	default:
		return -excess(a, c.resolution.b, c.resolution.a, b)
	}
}

// excess returns fine × times / over − coarse, where times is less than over.
func excess(fine int64, times, over uint64, coarse int64) float64 {
	if fine < 0 && fine != math.MinInt64 {
		return -excess(-fine, times, over, -coarse)
	}
	high, low := bits.Mul64(uint64(fine), times)
	whole, rest := bits.Div64(high, low, over)
	return float64(int64(whole)-coarse) + float64(rest)/float64(over)
}

// oneTick is the least lag that rounding cannot explain, less the error of a float.
const oneTick = 1 - 1e-12

func (c *clocks) same(m moment) bool { return math.Abs(c.lag(m)) < oneTick }

func (c *clocks) tolerance() float64 {
	if c.resolution.a == c.resolution.b {
		return 0
	}
	return 1 / float64(min(c.resolution.a, c.resolution.b))
}

// rounding follows the lags that passed for rounding. Each is less than a tick from the anchor's,
// but a conversion rounds all alike, so they must also be less than a tick from one another.
type rounding struct{ least, most outlier }

type outlier struct {
	lag float64
	difference
}

func (r *rounding) merge(other *rounding) {
	if o := &other.least; o.lag < r.least.lag || o.lag == r.least.lag && earlier(o.difference, r.least.difference) < 0 {
		r.least = *o
	}
	if o := &other.most; o.lag > r.most.lag || o.lag == r.most.lag && earlier(o.difference, r.most.difference) < 0 {
		r.most = *o
	}
}

// culprit returns the record that spreads the lags over a tick or more, if they are so spread.
func (r *rounding) culprit() (difference, bool) {
	odd := r.most
	if -r.least.lag > r.most.lag {
		odd = r.least
	}
	return odd.difference, r.most.lag-r.least.lag >= oneTick
}
