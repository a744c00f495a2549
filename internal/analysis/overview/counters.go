package overview

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

const (
	mostCurves      = 24
	mostFollowed    = 2000 // counters; which of them have samples shows only afterwards
	columnsPerPoint = 4
)

// curves has a curve for each counter, over all its series. A total or an increase shows as a rate.
type curves struct {
	defs  *model.Definitions
	edges []uint64 // ticks
	all   []curve  // by counter
}

type curve struct {
	sync.Mutex
	rises, falls int     // of a total
	points       []point // nil until a value is seen
}

// point sums up the means that the series have between two edges.
type point struct{ series, sum, least, most float64 }

func newCurves(defs *model.Definitions, a *axis, levels []model.Ref[model.Counter]) *curves {
	for _, ref := range levels {
		defs.Counters.At(ref).Mode = model.CounterAbsolute | model.CounterAtPoint
	}
	c := &curves{defs: defs, all: make([]curve, min(defs.Counters.Len(), mostFollowed)+1)}
	for edges := range slices.Chunk(a.edges[:a.columns()], columnsPerPoint) {
		c.edges = append(c.edges, edges[0])
	}
	c.edges = append(c.edges, a.edges[a.columns()])
	return c
}

// findFalseTotals reports whether any total falls too often for resets, as the power does that PAPI's
// components declare as one. Such counters have to be read again.
func (o *Overview) findFalseTotals() bool {
	for ref := range o.curves.all {
		if c := &o.curves.all[ref]; c.falls > c.rises/8 {
			o.falseTotals = append(o.falseTotals, model.Ref[model.Counter](ref))
		}
	}
	return len(o.falseTotals) > 0
}

func isRate(c *model.Counter) bool { return relate.IsAccumulated(c) || relate.IsIncrease(c) }

// recorder follows the series of one location.
type recorder struct {
	*curves
	byMetric map[model.Ref[model.Metric]][]series
}

type series struct {
	counter      *model.Counter
	curve        *curve // nil if the counter is not followed
	isSeen       bool
	time         uint64 // of the latest sample
	value        float64
	rises, falls int
	// The point at hand.
	index      int
	sum, ticks float64
}

func (r *recorder) take(e *model.Event, values []model.Value) {
	all, isKnown := r.byMetric[e.Metric().Metric]
	if !isKnown {
		all = r.begin(e.Metric().Metric)
	}
	for i, value := range values[:min(len(values), len(all))] {
		s := &all[i]
		if v := relate.Scaled(s.counter, value).Float(); s.curve != nil && math.Abs(v) < math.MaxFloat32 {
			r.sample(s, e.Time, v)
		}
	}
}

func (r *recorder) begin(metric model.Ref[model.Metric]) (all []series) {
	for _, counter := range r.defs.Metrics.At(metric).Counters {
		s := series{counter: r.defs.Counters.At(counter), time: r.edges[0]}
		if int(counter) < len(r.all) {
			s.curve = &r.all[counter]
		}
		all = append(all, s)
	}
	if r.byMetric == nil {
		r.byMetric = map[model.Ref[model.Metric]][]series{}
	}
	r.byMetric[metric] = all
	return all
}

// sample accounts for the time since the sample before. An increase in no time waits for the next.
func (r *recorder) sample(s *series, now uint64, value float64) {
	perSecond := func(increase float64) float64 {
		return increase * float64(r.defs.Clock.Resolution) / float64(now-s.time)
	}
	isIncrease, isAhead := relate.IsIncrease(s.counter), s.counter.Mode&0xf0 == model.CounterUntilNext
	switch {
	case !isRate(s.counter) && relate.DescribesPast(s.counter):
		r.spread(s, now, value)
	case !s.isSeen && (!isIncrease || isAhead): // nothing is known of the time before
	case !isRate(s.counter):
		r.spread(s, now, s.value)
	case isIncrease && now <= s.time:
		value += s.value
	case isIncrease && isAhead:
		r.spread(s, now, perSecond(s.value))
	case isIncrease:
		r.spread(s, now, perSecond(s.value+value))
		value = 0
	case now <= s.time:
		value = s.value
	case value < s.value:
		s.falls++
	default:
		if value > s.value {
			s.rises++
		}
		r.spread(s, now, perSecond(value-s.value))
	}
	s.isSeen, s.time, s.value = true, now, value
}

// spread gives the series a value from its latest sample until a time.
func (r *recorder) spread(s *series, until uint64, value float64) {
	until = min(until, r.edges[len(r.edges)-1])
	for from := s.time; from < until; {
		for from >= r.edges[s.index+1] {
			r.flush(s)
			s.index++
		}
		to := min(until, r.edges[s.index+1])
		s.sum += value * float64(to-from)
		s.ticks += float64(to - from)
		from = to
	}
}

func (r *recorder) flush(s *series) {
	if s.ticks == 0 {
		return
	}
	mean := s.sum / s.ticks
	s.sum, s.ticks = 0, 0
	s.curve.Lock()
	defer s.curve.Unlock()
	if s.curve.points == nil {
		s.curve.points = slices.Repeat([]point{{least: math.Inf(1), most: math.Inf(-1)}}, len(r.edges)-1)
	}
	p := &s.curve.points[s.index]
	*p = point{p.series + 1, p.sum + mean, min(p.least, mean), max(p.most, mean)}
}

func (r *recorder) close() {
	for _, all := range r.byMetric {
		for i := range all {
			s := &all[i]
			if s.isSeen && !isRate(s.counter) && !relate.DescribesPast(s.counter) {
				r.spread(s, math.MaxUint64, s.value) // a level holds
			}
			r.flush(s)
			if s.curve != nil {
				s.curve.Lock()
				s.curve.rises, s.curve.falls = s.curve.rises+s.rises, s.curve.falls+s.falls
				s.curve.Unlock()
			}
		}
	}
}

// curveView is a curve as the page has it. The paths are in columns across, and from 0 to 100 down.
type curveView struct {
	Title      string
	Marks      []mark
	Mean, Band string
	Texts      []string // for each point
}

// views returns the first curves that have values, and how many more there may be.
func (c *curves) views() (views []curveView, more int) {
	more = c.defs.Counters.Len() + 1 - len(c.all)
	for ref := range c.all {
		switch points := c.all[ref].points; {
		case points == nil:
		case len(views) == mostCurves:
			more++
		default:
			views = append(views, c.view(c.defs.Counters.At(model.Ref[model.Counter](ref)), points))
		}
	}
	return views, more
}

func (c *curves) view(counter *model.Counter, points []point) curveView {
	unit := strings.TrimPrefix(shortened(relate.ScaledUnit(c.defs, counter), 20), "#")
	if isRate(counter) {
		unit = strings.TrimSpace(unit + " per second")
	}
	v := curveView{Title: shortened(c.defs.Text(counter.Name), 80), Texts: make([]string, len(points))}
	if unit != "" {
		v.Title += " (" + unit + ")"
	}
	var bottom, top float64
	for _, p := range points {
		bottom, top = min(bottom, p.least), max(top, p.most)
	}
	if top == bottom {
		top = 1
	}
	v.Marks = []mark{{0, quantity(top)}, {1, quantity(bottom)}}
	down := func(value float64) float64 { return 100 * (top - value) / (top - bottom) }
	for i, p := range points {
		if p.series == 0 {
			continue
		}
		left, mean, move := i*columnsPerPoint, p.sum/p.series, "L"
		if i == 0 || points[i-1].series == 0 {
			move = "M"
		}
		v.Mean += fmt.Sprintf("%s%d %.1fh%d", move, left, down(mean), columnsPerPoint)
		v.Texts[i] = quantity(mean)
		if p.least < p.most {
			v.Band += fmt.Sprintf("M%d %.1fh%dV%.1fH%[1]dz", left, down(p.most), columnsPerPoint, down(p.least))
			v.Texts[i] += fmt.Sprintf(", from %s to %s", quantity(p.least), quantity(p.most))
		}
	}
	return v
}

// quantity has three digits, and a prefix such as M if the value is large.
func quantity(value float64) string {
	prefix := ""
	if size := math.Abs(value); size >= 1e3 && size < 1e21 {
		value, prefix = humanize.ComputeSI(value)
	}
	if math.Abs(value) >= 100 && math.Abs(value) < 1e3 {
		return fmt.Sprintf("%.0f%s", value, prefix)
	}
	return fmt.Sprintf("%.3g%s", value, prefix)
}
