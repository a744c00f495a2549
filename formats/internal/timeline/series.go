package timeline

import (
	"fmt"

	"github.com/tracecvt/tracecvt/model"
)

// Series is the values of one counter at one location.
type Series struct {
	Index   uint32 // dense, in order of first use
	At      Loc
	Counter Name
	Scope   Name // what the values describe, or 0 for the location itself
	Unit    Name // with the scale, as in "10^-3 W"; 0 if there is neither
	// Title tells the series from all others of its location.
	Title Name
}

type seriesKey struct {
	at      Loc
	counter model.Ref[model.Counter]
	scope   model.Value
}

type sampleKey struct {
	at     Loc
	metric model.Ref[model.Metric]
}

type seriesTable struct {
	// byKey joins the values of a counter that belongs to several metrics.
	byKey    map[seriesKey]*Series
	bySample map[sampleKey][]*Series
	titles   uniqueTexts[Loc]
}

func newSeriesTable() seriesTable {
	return seriesTable{map[seriesKey]*Series{}, map[sampleKey][]*Series{}, uniqueTexts[Loc]{}}
}

// Samples returns the values of a MetricSample, and the series of each.
func (t *Trace) Samples(b *model.Batch, e *model.Event) ([]model.Value, []*Series) {
	key := sampleKey{e.Location, e.Metric().Metric}
	series, known := t.series.bySample[key]
	if !known {
		metric := t.Defs.Metrics.At(key.metric)
		for _, counter := range metric.Counters {
			series = append(series, t.seriesOf(seriesKey{e.Location, counter, metric.Scope}))
		}
		t.series.bySample[key] = series
	}
	values := b.Values(e)
	switch {
	case len(values) == 0 || len(series) == 0:
		t.Ledger.Drop(e, "the sample has no value of a known counter")
	case len(values) > len(series):
		t.Ledger.Lose(e.Kind, "values for which the metric has no counter are left out")
	}
	return values[:min(len(values), len(series))], series
}

func (t *Trace) seriesOf(key seriesKey) *Series {
	if s := t.series.byKey[key]; s != nil {
		return s
	}
	s := &Series{Index: uint32(len(t.series.byKey)), At: key.at, Counter: t.Of(model.DefCounter, uint32(key.counter))}
	if s.Counter == 0 {
		s.Counter = t.Intern("undefined counter")
	}
	if unit := unitOf(t.Defs, t.Defs.Counters.At(key.counter)); unit != "" {
		s.Unit = t.Intern(unit)
	}
	title := t.Text(s.Counter)
	if scope := key.scope; scope.Type == model.TypeRef && scope.Bits != 0 && scope != key.at.Value() {
		s.Scope = t.Of(scope.Target, uint32(scope.Bits))
		title += " of " + t.Text(s.Scope)
	}
	s.Title = t.Intern(t.series.titles.take(key.at, title))
	t.series.byKey[key] = s
	return s
}

func unitOf(defs *model.Definitions, c *model.Counter) string {
	unit := defs.Text(c.Unit)
	if c.Exponent == 0 {
		return unit
	}
	base := 10
	if c.Base == 0 {
		base = 2
	}
	scale := fmt.Sprint(base, "^", c.Exponent)
	if unit == "" {
		return scale
	}
	return scale + " " + unit
}

// Plottable reports whether a viewer can draw the value of a counter, and counts it if not.
func (t *Trace) Plottable(v model.Value) bool {
	if !IsFinite(v) {
		t.Ledger.Lose(model.MetricSample, "values that are infinite or not a number are left out")
	}
	return IsFinite(v)
}
