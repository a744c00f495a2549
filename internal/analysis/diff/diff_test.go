package diff_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// sample returns a trace whose ticks are nanoseconds.
func sample() *testkit.Trace { return testkit.Random(4, testkit.RandomOptions{Steps: 600}) }

func compare(t *testing.T, a, b model.Source, options diff.Options) *result.Comparison {
	t.Helper()
	options.Show, options.Jobs = 5, max(options.Jobs, 1)
	found := testkit.Must(diff.Compare(t.Context(), diff.Trace{Source: a, Holds: model.AllKinds()}, diff.Trace{Source: b, Holds: model.AllKinds()}, options))
	return found
}

func wantDifferences(t *testing.T, found *result.Comparison, want ...string) {
	t.Helper()
	var got []string
	for _, d := range found.First {
		got = append(got, d.Class+": "+d.What)
	}
	if !slices.Equal(got, want) || found.Count != int64(len(want)) || found.Equal != (want == nil) {
		t.Errorf("want %q, got %d: %+v", want, found.Count, found.First)
	}
}

// nth returns the place of the nth event of a kind.
func nth(m *testkit.Trace, kind model.Kind, n int) int {
	return slices.IndexFunc(m.Events, func(e model.Event) bool {
		if e.Kind == kind {
			n--
		}
		return n < 0
	})
}

func tenth(m *testkit.Trace, kind model.Kind) *model.Event { return &m.Events[nth(m, kind, 10)] }

func remove(m *testkit.Trace, kind model.Kind) {
	i := nth(m, kind, 10)
	m.Events = slices.Delete(m.Events, i, i+1)
}

// faults are single changes of the sample, by the difference that each must give.
var faults = map[string]func(*testkit.Trace){
	"calls: time":      func(m *testkit.Trace) { m.Events[0].Time-- },
	"messages: time":   func(m *testkit.Trace) { tenth(m, model.Recv).Time++ },
	"calls: region":    func(m *testkit.Trace) { tenth(m, model.Enter).Call().Region = m.Region("MPI_Wait") },
	"calls: only in A": func(m *testkit.Trace) { remove(m, model.Leave) },
	"calls: only in B": func(m *testkit.Trace) {
		m.Events = slices.Insert(m.Events, nth(m, model.Enter, 10), *tenth(m, model.Enter))
	},
	"messages: only in A": func(m *testkit.Trace) { remove(m, model.Send) },
	"messages: peer":      func(m *testkit.Trace) { tenth(m, model.Send).Message().Peer = tenth(m, model.Send).Location },
	"messages: tag":       func(m *testkit.Trace) { tenth(m, model.Irecv).Message().Tag++ },
	"messages: bytes":     func(m *testkit.Trace) { tenth(m, model.Isend).Message().Bytes++ },
	"collectives: sent":   func(m *testkit.Trace) { tenth(m, model.CollectiveEnd).Collective().Sent++ },
	"collectives: op":     func(m *testkit.Trace) { tenth(m, model.CollectiveEnd).Collective().Op = model.OpAlltoallw },
	"metrics: value":      func(m *testkit.Trace) { m.Values(tenth(m, model.MetricSample))[0].Bits++ },
	"io: bytes":           func(m *testkit.Trace) { tenth(m, model.IoOperationComplete).Io().Bytes++ },
}

// afterMending is what the faults of calls give between formats, where each call has both its ends.
var afterMending = map[string][]string{
	"calls: region":    {"calls: region", "calls: region"},
	"calls: only in A": {"calls: time"},
	"calls: only in B": {"calls: only in B", "calls: only in B"},
}

func TestOneChangeIsOneDifference(t *testing.T) {
	for want, change := range faults {
		for _, portable := range []bool{false, true} {
			t.Run(fmt.Sprint(want, " ", portable), func(t *testing.T) {
				changed := sample()
				change(changed)
				all := []string{want}
				if mended := afterMending[want]; portable && mended != nil {
					all = mended
				}
				wantDifferences(t, compare(t, sample(), changed, diff.Options{Portable: portable}), all...)
			})
		}
	}
}

func TestARenamedRegionShowsBothNames(t *testing.T) {
	renamed := sample()
	renamed.Defs.Regions.At(renamed.Region("main")).Name = renamed.Defs.Intern("Main")
	found := compare(t, sample(), renamed, diff.Options{})
	if d := found.First[0]; d.Nanoseconds != 0 || !strings.HasSuffix(d.A, `Enter region="main"`) || !strings.HasSuffix(d.B, `Enter region="Main"`) {
		t.Errorf("the first difference is %+v", d)
	}
	if other := compare(t, sample(), renamed, diff.Options{Jobs: 4}); other.Count != found.Count || !slices.Equal(other.First, found.First) {
		t.Errorf("one job finds %+v, and four find %+v", found, other)
	}
}

func TestOnlyOneFormatComparesTheRest(t *testing.T) {
	a, b := sample(), sample()
	b.Defs.Processes.At(1).Name = b.Defs.Intern("renamed")
	for value, m := range []*testkit.Trace{a, b} {
		key := m.Defs.Attributes.Add(model.Attribute{Name: m.Defs.Intern("key")})
		m.SetAttrs(&m.Events[1], []model.Attr{{Key: key, Value: model.Value{Type: model.TypeUint8, Bits: uint64(value)}}})
	}
	remove(b, model.IsendComplete)
	wantDifferences(t, compare(t, a, b, diff.Options{Ignore: []string{"locations"}}), "calls: attributes", "messages: only in A")
	if found := compare(t, a, b, diff.Options{Ignore: []string{"attributes", "messages"}}); found.Equal || found.First[0].Class != "locations" {
		t.Errorf("the renamed process gives %+v", found.First)
	}
	found := compare(t, a, b, diff.Options{Portable: true})
	wantDifferences(t, found)
	if s := found.Skipped; len(s) != 2 || s[0].What != "requests" || s[0].A != s[0].B+1 || s[1] != (result.Records{What: "attributes", A: 1, B: 1}) {
		t.Errorf("not compared: %+v", s)
	}
}

// reclocked returns the sample on another clock with another origin.
func reclocked(resolution uint64) *testkit.Trace {
	m := sample()
	m.Defs.Clock.Resolution = resolution
	for i := range m.Events {
		m.Events[i].Time = 1<<60 + m.Events[i].Time*resolution/1e9
	}
	return m
}

func TestClocks(t *testing.T) {
	for _, resolution := range []uint64{1e6, 1e9, 333_333_333, 2_394_455_123, 1e10} {
		t.Run(fmt.Sprint(resolution), func(t *testing.T) {
			other := reclocked(resolution)
			wantDifferences(t, compare(t, sample(), other, diff.Options{}))
			wantDifferences(t, compare(t, other, sample(), diff.Options{}))
			// One tick of the coarser clock is too much, whichever way the event was rounded.
			tick := uint64(math.Ceil(max(float64(resolution)/1e9, 1)))
			for n := range 8 {
				other := reclocked(resolution)
				other.Events[nth(other, model.Send, n)].Time += tick
				wantDifferences(t, compare(t, sample(), other, diff.Options{}), "messages: time")
			}
		})
	}
}

// Rank 1 has a thread, which a format without threads lists as a location of its own.
func TestLocationsArePairedWhateverTheirOrder(t *testing.T) {
	a := testkit.NewTrace(2)
	thread := a.Defs.Locations.Add(model.Location{Name: a.Defs.Intern("worker"), Process: 2})
	a.Message(model.Send, 1, 10, thread, 0, 8)
	a.Call(model.Point, 2, 20, "x")
	a.Call(model.Point, thread, 30, "y")

	for _, names := range [][]string{{"rank 1: worker", "rank 1", "rank 0"}, {"CPU 1", "CPU 2", "CPU 3"}} {
		b := &testkit.Trace{Defs: &model.Definitions{Clock: a.Defs.Clock}}
		for _, name := range names {
			b.Defs.Locations.Add(model.Location{Name: b.Defs.Intern(name)})
		}
		first, second, worker := topology.Loc(3), topology.Loc(2), topology.Loc(1)
		if names[0] == "CPU 1" {
			first, worker = worker, first
		}
		b.Call(model.Enter, worker, 30, "y")
		b.Call(model.Leave, worker, 30, "y")
		b.Call(model.Point, second, 20, "x")
		*b.Add(model.Send, first, 10).Message() = model.MessageArgs{Peer: second, Bytes: 8}
		wantDifferences(t, compare(t, a, b, diff.Options{Portable: true}))
	}
	fewer := testkit.NewTrace(2)
	fewer.Message(model.Send, 1, 10, 2, 0, 8)
	fewer.Call(model.Point, 2, 20, "x")
	wantDifferences(t, compare(t, a, fewer, diff.Options{}), "locations: only in A", "calls: only in A")
}

func TestMetricsAreComparedValueByValue(t *testing.T) {
	build := func(groups [][]string, values map[string]model.Value) *testkit.Trace {
		m := testkit.NewTrace(1)
		for _, names := range groups {
			var metric model.Metric
			var sample []model.Value
			for _, name := range names {
				metric.Counters = append(metric.Counters, m.Defs.Counters.Add(model.Counter{Name: m.Defs.Intern(name)}))
				sample = append(sample, values[name])
			}
			e := m.Add(model.MetricSample, 1, 5)
			e.Metric().Metric = m.Defs.Metrics.Add(metric)
			m.SetValues(e, sample)
		}
		return m
	}
	float := func(f float64) model.Value { return model.Value{Type: model.TypeFloat64, Bits: math.Float64bits(f)} }
	unsigned := func(n uint64) model.Value { return model.Value{Type: model.TypeUint64, Bits: n} }
	minusOne := model.Value{Type: model.TypeInt64, Bits: math.MaxUint64}
	for _, test := range []struct {
		a, b model.Value
		want []string
	}{
		{unsigned(7), float(7), nil},
		{minusOne, float(-1), nil},
		{float(math.NaN()), float(math.NaN()), nil},
		{minusOne, unsigned(math.MaxUint64), []string{"metrics: value"}},
		{unsigned(1<<53 + 1), float(1 << 53), []string{"metrics: value"}},
	} {
		a := build([][]string{{"x", "y"}}, map[string]model.Value{"x": test.a, "y": unsigned(1)})
		b := build([][]string{{"y"}, {"x"}}, map[string]model.Value{"x": test.b, "y": unsigned(1)})
		wantDifferences(t, compare(t, a, b, diff.Options{}), test.want...)
	}
}

func TestALongGapIsPassedOver(t *testing.T) {
	a, b := testkit.NewTrace(1), testkit.NewTrace(1)
	b.Merged = true
	for time := range uint64(20_000) {
		a.Call(model.Point, 1, time, "tick")
		if time < 5000 || time >= 11_000 {
			b.Call(model.Point, 1, time, "tick")
		}
	}
	if found := compare(t, a, b, diff.Options{}); found.Count != 6000 || found.First[0].Nanoseconds != 5000 {
		t.Errorf("%d differences, first %+v", found.Count, found.First)
	}
}

func TestChangesWithinOneTickStayChanges(t *testing.T) {
	a, b := testkit.NewTrace(1), testkit.NewTrace(1)
	for i, name := range []string{"x", "y", "z"} {
		a.Call(model.Leave, 1, 5, name)
		b.Call(model.Leave, 1, 5, []string{"y", "z", "x"}[i])
	}
	a.Call(model.Enter, 1, 6, "x")
	wantDifferences(t, compare(t, a, b, diff.Options{}), "calls: region", "calls: region", "calls: region", "calls: only in A")
}

func TestWhatOneFormatSpellsOutIsNoDifference(t *testing.T) {
	a, b := testkit.NewTrace(1), testkit.NewTrace(1)
	a.Add(model.Leave, 1, 5)
	b.Call(model.Leave, 1, 5, "innermost")
	*a.Add(model.CollectiveEnd, 1, 6).Collective() = model.CollectiveArgs{Op: 50}
	name := b.Defs.Operations.Add(model.Operation{Name: b.Defs.Intern("50")})
	*b.Add(model.CollectiveEnd, 1, 6).Collective() = model.CollectiveArgs{Op: model.OpOther, Name: name, Comm: 1, Root: 1}
	wantDifferences(t, compare(t, a, b, diff.Options{Portable: true}))
}
