package timeline

import (
	"cmp"
	"strings"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// Series is a [relate.Series] with its names.
type Series struct {
	Index   uint32 // dense, in order of first use
	At      Loc
	Counter Name // in a table: tells the series from all others of its location and scope
	Scope   Name // what the values describe, or 0 for the location itself
	// Unit is that of the values as the output has them, or 0. A viewer's are scaled. A table's are
	// as recorded, so that its unit has the scale: "10^-3 W".
	Unit Name
	// Title tells the series from all others of its location.
	Title Name
	// IsRate marks a curve that a viewer gets beside that of an accumulated counter. It shows no samples.
	IsRate bool

	Definition model.Ref[model.Counter]
	counter    *model.Counter
	key        relate.Series
}

type reading struct {
	Time  int64
	Value model.Value
}

// increase marks the values that are changes, which a reader would take for levels.
const increase = " (increase)"

type sampleKey struct {
	at     Loc
	metric model.Ref[model.Metric]
}

type seriesTable struct {
	all      []*Series
	byKey    map[relate.Series]*Series
	bySample slab.Map[sampleKey, []*Series]
	scopes   map[model.Value]string
	counters uniqueTexts[relate.Series] // within a recorder and a scope
	titles   uniqueTexts[Loc]
}

func (t *Trace) prepareSeries() {
	t.series = seriesTable{
		byKey:  map[relate.Series]*Series{},
		scopes: relate.ScopeNames(t.Defs, t.Topology), counters: uniqueTexts[relate.Series]{}, titles: uniqueTexts[Loc]{},
	}
}

var (
	emptySample   = model.Cause{Code: "sample-without-values", Reason: "the sample has no value of a known counter"}
	surplusValues = model.Cause{Code: "values-without-counter", Fields: "values", Reason: "values for which the metric has no counter are left out"}
	notFinite     = model.Cause{Code: "value-not-finite", Fields: "values", Reason: "values that are infinite or not a number are left out"}
)

// mostKnownSamples bounds what each speller remembers.
const mostKnownSamples = 1 << 14

// Samples returns the values of a MetricSample, and the series of each.
func (t *Trace) Samples(b *model.Batch, e *model.Event) ([]model.Value, []*Series) {
	key := sampleKey{e.Location, e.Metric().Metric}
	series, known := t.samples[key] // spares the lock
	if !known {
		series = t.series.bySample.At(t.Slab, key, func() (all []*Series) {
			for _, one := range relate.SeriesOf(t.Defs, key.at, key.metric) {
				all = append(all, t.seriesOf(one))
			}
			return all
		})
		if t.samples == nil || len(t.samples) == mostKnownSamples {
			t.samples = map[sampleKey][]*Series{}
		}
		t.samples[key] = series
	}
	values := b.Values(e)
	switch {
	case len(values) == 0 || len(series) == 0:
		t.Ledger.Refuse(e, emptySample)
	case len(values) > len(series):
		t.Ledger.Add(model.FieldLost, e.Kind, surplusValues)
	}
	return values[:min(len(values), len(series))], series
}

func (t *Trace) seriesOf(key relate.Series) *Series {
	table := &t.series
	if s := table.byKey[key]; s != nil {
		return s
	}
	s := &Series{Index: uint32(len(table.all)), At: key.Recorder, Definition: key.Counter, counter: t.Defs.Counters.At(key.Counter), key: key}
	title := cmp.Or(t.Text(t.Of(model.DefCounter, uint32(key.Counter))), "undefined counter")
	if !t.target.IsViewer {
		s.Counter = t.Intern(table.counters.take(relate.Series{Recorder: key.Recorder, Scope: key.Scope}, title))
	}
	if unit := t.unitOf(s.counter); unit != "" {
		s.Unit = t.Intern(unit)
	}
	if scope := table.scopes[key.Scope]; scope != "" {
		s.Scope = t.Intern(scope)
		title += " of " + t.Text(s.Scope)
	}
	if relate.IsIncrease(s.counter) {
		title += increase
	}
	s.Title = t.Intern(table.titles.take(key.Recorder, title))
	table.byKey[key] = s
	table.all = append(table.all, s)
	return s
}

func (t *Trace) unitOf(c *model.Counter) string {
	switch {
	case t.target.IsViewer:
		return relate.ScaledUnit(t.Defs, c)
	case relate.IsIncrease(c):
		return strings.TrimSpace(relate.RecordedUnit(t.Defs, c) + increase)
	default:
		return relate.RecordedUnit(t.Defs, c)
	}
}
