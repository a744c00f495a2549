package stats

import (
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/analysis/info"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// seriesSums describes the values of one series, as they are recorded.
type seriesSums struct {
	counter                 *model.Counter
	samples                 uint64
	latest                  model.Value
	risen, sum, least, most float64
	hasFallen               bool
}

// locationSeries has the series that one location records.
type locationSeries struct {
	byKey    map[relate.Series]*seriesSums
	byMetric map[model.Ref[model.Metric]][]*seriesSums
}

func (l *locationSums) sample(metric model.Ref[model.Metric], values []model.Value) {
	series, known := l.series.byMetric[metric]
	if !known {
		series = l.addSeries(metric)
	}
	for i, s := range series[:min(len(series), len(values))] {
		s.add(values[i])
	}
}

func (l *locationSums) addSeries(metric model.Ref[model.Metric]) (series []*seriesSums) {
	defs := l.profiler.defs
	for _, key := range relate.SeriesOf(defs, l.location, metric) {
		s := entry(&l.series.byKey, key)
		s.counter = defs.Counters.At(key.Counter)
		series = append(series, s)
	}
	if l.series.byMetric == nil {
		l.series.byMetric = map[model.Ref[model.Metric]][]*seriesSums{}
	}
	l.series.byMetric[metric] = series
	return series
}

func (s *seriesSums) add(v model.Value) {
	value := v.Float()
	if !(math.Abs(value) <= math.MaxFloat64) {
		return
	}
	if s.samples == 0 {
		s.latest, s.least, s.most = v, value, value
	}
	if increase, hasRisen := relate.Increase(s.latest, v); hasRisen {
		s.risen += increase.Float()
	} else {
		s.hasFallen = true
	}
	s.samples++
	s.latest, s.sum = v, s.sum+value
	s.least, s.most = min(s.least, value), max(s.most, value)
}

// scaled applies the counter's scale, and keeps the result finite.
func (s *seriesSums) scaled(f float64) float64 {
	return finite(relate.Scaled(s.counter, relate.Float(f)).Float())
}

func finite(f float64) float64 { return min(max(f, -math.MaxFloat64), math.MaxFloat64) }

// counterSums adds without rounding, so that the order in which locations end changes nothing.
type counterSums struct {
	result.CounterSums
	total, sum exactSum
	isLevel    bool
}

type exactSum struct{ big.Float }

func (s *exactSum) add(f float64) {
	const everyBit = 2200 // from the least float64 to beyond the largest
	s.SetPrec(everyBit).Add(&s.Float, big.NewFloat(f))
}

func (s *exactSum) value() float64 {
	f, _ := s.Float64()
	return finite(f)
}

func (p *profiler) foldSeries(all map[relate.Series]*seriesSums) {
	for key, s := range all {
		if s.samples == 0 {
			continue
		}
		c := entry(&p.counters, info.Counter(p.defs, key.Counter))
		least, most := s.scaled(s.least), s.scaled(s.most)
		if c.Samples == 0 {
			c.Least, c.Most = least, most
		}
		c.Least, c.Most = min(c.Least, least), max(c.Most, most)
		c.Samples += s.samples
		c.sum.add(s.scaled(s.sum))
		switch {
		case relate.IsIncrease(s.counter):
			c.total.add(s.scaled(s.sum))
		case relate.IsAccumulated(s.counter) && !s.hasFallen: // Score-P calls all of PAPI's accumulated, even temperatures
			c.total.add(s.scaled(s.risen))
		default:
			c.isLevel = true
		}
	}
}

func (p *profiler) counterList() []result.CounterSums {
	list := []result.CounterSums{}
	for _, counter := range slices.SortedFunc(maps.Keys(p.counters), info.CompareCounters) {
		c := p.counters[counter]
		c.Counter, c.Mean = counter, c.sum.value()/float64(c.Samples)
		if total := c.total.value(); !c.isLevel {
			c.Total = &total
		}
		list = append(list, c.CounterSums)
	}
	return list
}
