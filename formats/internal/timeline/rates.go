package timeline

import (
	"math"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// plotRate draws how fast an accumulated counter has risen since its sample before. A total that
// only ever grows hides that from the eye. Where the counter falls, and after its last sample, the rate is 0.
func (s *slicer) plotRate(total *Series, now int64, recorded model.Value) {
	before := total.rated
	isFirst := before.Value.Type == model.TypeNone
	if !relate.IsAccumulated(total.counter) || !isFirst && now == before.Time {
		return
	}
	total.rated = reading{now, recorded}
	if isFirst {
		return
	}
	if total.rate == nil {
		total.rate = s.addRate(total)
	}
	perSecond := 0.0
	if increase, hasRisen := relate.Increase(before.Value, recorded); hasRisen {
		perSecond = min(relate.Scaled(total.counter, increase).Float()*1e9/float64(now-before.Time), math.MaxFloat64)
	}
	s.painter.Plot(total.rate, before.Time, relate.Float(perSecond))
	total.rate.sampled = now
}

func (s *slicer) addRate(total *Series) *Series {
	rate := &Series{
		Index: uint32(len(s.series.all)), At: total.At, IsRate: true, closing: Int(0),
		Title: s.Intern(s.Text(total.Title) + " rate"), Unit: s.Intern(relate.RateUnit(s.Defs, total.counter)),
	}
	s.series.all = append(s.series.all, rate)
	s.declareCounter(rate)
	return rate
}
