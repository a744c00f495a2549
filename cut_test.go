package tracecvt

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestWindows(t *testing.T) {
	for text, want := range map[string][2]convert.Moment{
		"1.5s..2s":     {{Offset: 1500 * time.Millisecond}, {Offset: 2 * time.Second}},
		"..300ms":      {{}, {Offset: 300 * time.Millisecond}},
		"40%..60%":     {{Fraction: 0.4}, {Fraction: 0.6}},
		"0..12.5%":     {{}, {Fraction: 0.125}},
		"1m30s..":      {{Offset: 90 * time.Second}, {Fraction: 1}},
		"5 µs .. 50 %": {{Offset: 5 * time.Microsecond}, {Fraction: 0.5}},
	} {
		if from, to, err := parseWindow(text); err != nil || [2]convert.Moment{from, to} != want {
			t.Errorf("%s: got %v, %v, %v", text, from, to, err)
		}
	}
}

func TestWrongSyntax(t *testing.T) {
	for want, specs := range map[string][]Cut{
		"FROM..TO":         {{Time: "1s"}, {Time: "1s-2s"}, {Time: "1s...5s"}},
		"with a unit":      {{Time: "1..2"}, {Time: "-1s..2s"}, {Time: "1s..2s..3s"}},
		"between 0% and":   {{Time: "..101%"}, {Time: "NaN%.."}},
		"ends before":      {{Time: "2s..1s"}, {Time: "60%..40%"}, {Time: "1s..0"}},
		"such as 0-3,7":    {{Ranks: []string{"3-1"}}, {Ranks: []string{"0,x"}}, {Ranks: []string{"-1"}}},
		"is empty":         {{Ranks: []string{""}}, {Regions: []string{" , "}}},
		"calls, messages,": {{Drop: []string{"metric"}}, {Drop: []string{"DefLocation"}}},
	} {
		for _, spec := range specs {
			if err := spec.Validate(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got %v, want %q", spec, err, want)
			}
		}
	}
}

func copyCut(t *testing.T, trace model.Source, spec Cut) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	tables := testkit.Must(spec.Tables(t.Context(), trace, convert.Options{}))
	result := new(testkit.Trace)
	ledger := testkit.Must(convert.Copy(t.Context(), result.Sink(consume.Everything()), trace, convert.Options{Tables: tables}))
	return result, ledger
}

// apply returns what a cut leaves of a trace, and the warnings.
func apply(t *testing.T, trace model.Source, spec Cut) (result *testkit.Trace, warnings []string) {
	t.Helper()
	result, ledger := copyCut(t, trace, spec)
	for _, note := range ledger.Notes() {
		if note.Effect == model.Warning && !strings.Contains(note.Reason, "--keep-origin") {
			warnings = append(warnings, note.Reason)
		}
	}
	return result, warnings
}

// times returns the times of the events, which the tests use to number them.
func times(trace *testkit.Trace) (all []uint64) {
	for i := range trace.Events {
		all = append(all, trace.Events[i].Time)
	}
	return all
}

func TestRegionPatterns(t *testing.T) {
	trace := testkit.NewTrace(1)
	for i, name := range []string{
		"MPI_Send", "MPI_Recv", "std::map<int, int>::operator[](int const&)", "!$omp for @src/a.c:12",
		"f(int, char*)", "a,b", "main() [{a.c} {1,1}-{9,1}]", "caf\xe9", "operator<",
	} {
		trace.Call(model.Point, 1, uint64(i), name)
	}
	for list, want := range map[string][]uint64{
		"MPI_*":                      {0, 1},
		"MPI_{Send,Bcast}, !$omp*":   {0, 3},
		"MPI_[R]ec?":                 {1},
		"*operator[]*":               {2},
		"std::map<int, int>::*":      {2},
		"*a.c*":                      {3, 6},
		"f(int, char*),MPI_Send":     {0, 4},
		"a,b":                        {5},
		`a\,?`:                       {5},
		"main() [{a.c} {1,1}-{9,1}]": {6},
		"main() [{*":                 {6},
		"caf*,operator<":             {7, 8},
	} {
		if result, warnings := apply(t, trace, Cut{Regions: []string{list}}); !slices.Equal(times(result), want) || warnings != nil {
			t.Errorf("%s keeps %v, want %v; %v", list, times(result), want, warnings)
		}
	}
	result, warnings := apply(t, trace, Cut{Regions: []string{"MPI_*", "MPI_Sned"}, ExcludeRegions: []string{"*Recv,x"}})
	want := []string{`--exclude-regions "x" matches no region`, `--regions "MPI_Sned" matches no region (did you mean MPI_Send?)`}
	if !slices.Equal(times(result), []uint64{0}) || !slices.Equal(warnings, want) {
		t.Errorf("kept %v with the warnings %q", times(result), warnings)
	}
}

func TestRanksAndLocations(t *testing.T) {
	trace := testkit.NewTrace(3)
	trace.Defs.Locations.Add(model.Location{Def: model.Def{ID: 1 << 32, State: model.Declared}, Name: trace.Defs.Intern("worker"), Process: 2})
	for loc := range trace.Defs.Locations.All() {
		trace.Add(model.Comment, loc, uint64(loc))
	}
	for _, c := range []struct {
		ranks, locations []string
		want             []uint64
		warnings         int
	}{
		{ranks: []string{"1"}, want: []uint64{2, 4}},
		{ranks: []string{"0", "2-"}, want: []uint64{1, 3}},
		{ranks: []string{"2-18446744073709551614,7"}, want: []uint64{3}, warnings: 2},
		{locations: []string{"0,4294967296"}, want: []uint64{1, 4}},
		{locations: []string{"rank 1"}, want: []uint64{2, 4}},
		{locations: []string{"rank [12]: main,gpu*"}, want: []uint64{2, 3}, warnings: 1},
		{ranks: []string{"0-1"}, locations: []string{"main"}, want: []uint64{1, 2}},
	} {
		if result, warnings := apply(t, trace, Cut{Ranks: c.ranks, Locations: c.locations}); !slices.Equal(times(result), c.want) || len(warnings) != c.warnings {
			t.Errorf("%+v keeps %v; %q", c, times(result), warnings)
		}
	}
	for _, spec := range []Cut{{Ranks: []string{"3"}}, {Ranks: []string{"0"}, Locations: []string{"worker"}}} {
		if _, err := spec.Tables(t.Context(), trace, convert.Options{}); err == nil || !strings.Contains(err.Error(), "nothing is left") {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}
