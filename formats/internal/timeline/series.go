package timeline

import (
	"cmp"
	"strings"

	"github.com/tracecvt/tracecvt/internal/relate"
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
	// Recorded is the sample that the latest point shows. It has no value if the point only ends the curve.
	Recorded reading

	Definition model.Ref[model.Counter]
	counter    *model.Counter
	// For a counter that describes the past: the time of its latest sample, and the point at which
	// its curve would end now.
	sampled int64
	closing model.Value
	// For an accumulated counter in a viewer: its rate, and the sample at which that has ended so far.
	rate       *Series
	rated      reading
	isDeclared bool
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
	bySample map[sampleKey][]*Series
	scopes   map[model.Value]string
	counters uniqueTexts[relate.Series] // within a recorder and a scope
	titles   uniqueTexts[Loc]
}

func newSeriesTable(t *Trace) seriesTable {
	return seriesTable{
		byKey: map[relate.Series]*Series{}, bySample: map[sampleKey][]*Series{},
		scopes: relate.ScopeNames(t.Defs, t.Topology), counters: uniqueTexts[relate.Series]{}, titles: uniqueTexts[Loc]{},
	}
}

var (
	emptySample   = model.Cause{Code: "sample-without-values", Reason: "the sample has no value of a known counter"}
	surplusValues = model.Cause{Code: "values-without-counter", Fields: "values", Reason: "values for which the metric has no counter are left out"}
	notFinite     = model.Cause{Code: "value-not-finite", Fields: "values", Reason: "values that are infinite or not a number are left out"}
)

// Samples returns the values of a MetricSample, and the series of each.
func (t *Trace) Samples(b *model.Batch, e *model.Event) ([]model.Value, []*Series) {
	key := sampleKey{e.Location, e.Metric().Metric}
	series, known := t.series.bySample[key]
	if !known {
		for _, one := range relate.SeriesOf(t.Defs, key.at, key.metric) {
			series = append(series, t.seriesOf(one))
		}
		t.series.bySample[key] = series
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
	s := &Series{Index: uint32(len(table.all)), At: key.Recorder, Definition: key.Counter, counter: t.Defs.Counters.At(key.Counter)}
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

// Point returns what a viewer draws for a sample, or false if it can draw nothing. A viewer holds
// each value until the next, so one that describes the past starts at the sample before it, and
// the first such value at the start of the trace.
func (t *Trace) Point(s *Series, now int64, recorded model.Value) (from int64, value model.Value, ok bool) {
	from, value = now, relate.Scaled(s.counter, recorded)
	s.Recorded.Time, s.Recorded.Value = now, recorded
	ok = IsFinite(value)
	if !ok {
		t.Ledger.Add(model.FieldLost, model.MetricSample, notFinite)
		value = model.Value{}
	}
	if relate.DescribesPast(s.counter) {
		from = s.sampled
		s.sampled, s.closing = now, value
	}
	return from, value, ok
}

// CloseCurves repeats the last value of each series that describes the past at its own time.
// Without that point, a value at the end of the trace would have no width.
func (t *Trace) CloseCurves(plot func(s *Series, now int64, value model.Value)) {
	for _, s := range t.series.all {
		if s.closing.Type != model.TypeNone {
			s.Recorded.Value = model.Value{}
			plot(s, s.sampled, s.closing)
			t.Spill()
		}
	}
}
