package timeline

import (
	"math"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// curve is what the next point of a series needs to know of the earlier samples.
type curve struct {
	counter *model.Counter
	// For a counter that describes the past: the time of its latest sample, and the point at which
	// its curve would end now.
	sampled int64
	closing model.Value
	rated   reading // for an accumulated counter: the sample at which its rate has ended so far
}

// The attributes of a sample, which viewers have no place for, are replaced by these for each value.
const (
	pointStart = iota
	rateStart
	rateValue // none if there is no rate
	perValue
)

// followCurves decides where the points of a sample are drawn. A viewer holds each value until the next, so
// one that describes the past starts at the sample before it, and the first such value at the start of the trace.
func (d *decider) followCurves(e *model.Event, now int64) {
	values, curves := d.run.Values(e), d.curvesOf(sampleKey{e.Location, e.Metric().Metric})
	d.points = d.points[:0]
	for i, recorded := range values[:min(len(values), len(curves))] {
		c := curves[i]
		from, value := now, relate.Scaled(c.counter, recorded)
		rateFrom, rate := c.rated.Time, model.Value{}
		switch {
		case !IsFinite(value):
			value = model.Value{}
		case !d.isPlain && relate.IsAccumulated(c.counter):
			rate = c.rate(now, recorded)
		}
		if relate.DescribesPast(c.counter) {
			from = c.sampled
			c.sampled, c.closing = now, value
		}
		d.points = append(d.points, model.Attr{Value: Int(from)}, model.Attr{Value: Int(rateFrom)}, model.Attr{Value: rate})
	}
	d.run.SetAttrs(e, d.points)
}

func (d *decider) curvesOf(key sampleKey) []*curve {
	curves, known := d.sampled[key]
	if !known {
		for _, series := range relate.SeriesOf(d.Defs, key.at, key.metric) {
			if d.curves[series] == nil {
				d.curves[series] = &curve{counter: d.Defs.Counters.At(series.Counter)}
			}
			curves = append(curves, d.curves[series])
		}
		d.sampled[key] = curves
	}
	return curves
}

// rate returns how fast an accumulated counter has risen since its sample before, if there is one. A total that
// only ever grows hides that from the eye. Where the counter falls, and after its last sample, the rate is 0.
func (c *curve) rate(now int64, recorded model.Value) model.Value {
	before := c.rated
	isFirst := before.Value.Type == model.TypeNone
	if !isFirst && now == before.Time {
		return model.Value{}
	}
	c.rated = reading{now, recorded}
	if isFirst {
		return model.Value{}
	}
	perSecond := 0.0
	if increase, hasRisen := relate.Increase(before.Value, recorded); hasRisen {
		perSecond = min(relate.Scaled(c.counter, increase).Float()*1e9/float64(now-before.Time), math.MaxFloat64)
	}
	return relate.Float(perSecond)
}

func (s *slicer) sample(b *model.Batch, e *model.Event) {
	values, series := s.Samples(b, e)
	points := b.Attrs(e)
	for i, one := range series {
		s.declared.At(s.Slab, one.Index, func() bool { return s.declareCounter(one) })
		if i >= len(values) {
			continue
		}
		point, value := points[perValue*i:], relate.Scaled(one.counter, values[i])
		if !IsFinite(value) {
			s.Ledger.Add(model.FieldLost, model.MetricSample, notFinite)
			continue
		}
		s.Recorded = reading{s.Now, values[i]}
		s.painter.Plot(one, int64(point[pointStart].Bits), value)
		if rate := point[rateValue].Value; rate.Type != model.TypeNone {
			s.Recorded = reading{}
			s.painter.Plot(s.rates.At(s.Slab, one.Index, func() *Series { return s.addRate(one) }), int64(point[rateStart].Bits), rate)
		}
	}
}

func (s *slicer) declareCounter(series *Series) (isDeclared bool) {
	title := s.Text(series.Title)
	if s.Topology.Thread(series.At) > 0 {
		title += " (" + s.Text(s.Intern(s.Topology.ThreadName(series.At))) + ")"
	}
	s.painter.DeclareCounter(series, s.titles.take(s.Topology.Rank(series.At), title))
	return true
}

func (s *slicer) addRate(total *Series) *Series {
	rate := &Series{
		Index: uint32(len(s.series.all)), At: total.At, IsRate: true, key: total.key,
		Title: s.Intern(s.Text(total.Title) + " rate"), Unit: s.Intern(relate.RateUnit(s.Defs, total.counter)),
	}
	s.series.all = append(s.series.all, rate)
	s.declareCounter(rate)
	return rate
}

// closeCurves ends each rate, and repeats the last value of each series that describes the past at its own time.
// Without that point, a value at the end of the trace would have no width.
func (s *slicer) closeCurves() {
	s.Recorded = reading{}
	for _, series := range s.series.all {
		for _, d := range s.deciders {
			switch c := d.curves[series.key]; {
			case c == nil:
			case series.IsRate:
				s.painter.Plot(series, c.rated.Time, Int(0))
			case c.closing.Type != model.TypeNone:
				s.painter.Plot(series, c.sampled, c.closing)
			}
		}
		s.Spill()
	}
}
