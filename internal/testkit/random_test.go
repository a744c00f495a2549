package testkit_test

import (
	"reflect"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestTracesAreSoundAndRepeatable(t *testing.T) {
	for seed := range uint64(20) {
		options := testkit.RandomOptions{Steps: 100, Awkward: seed%2 == 1}
		trace := testkit.Random(seed, options)
		report, err := analysis.Check(t.Context(), trace, convert.Options{})
		// An awkward trace has a name that is not UTF-8.
		if err != nil || len(report.Findings) != int(seed%2) || report.Events < 200 {
			t.Errorf("seed %d: check gives %+v, %v", seed, report, err)
		}
		if !reflect.DeepEqual(contents(trace), contents(testkit.Random(seed, options))) {
			t.Errorf("seed %d gives two different traces", seed)
		}
	}
}

// contents lists events field by field, since the padding among their arguments may hold anything.
func contents(trace *testkit.Trace) (all []any) {
	for i := range trace.Events {
		e := &trace.Events[i]
		all = append(all, e.Kind, e.Location, e.Time, trace.Values(e))
		for _, field := range e.Kind.Fields() {
			all = append(all, field.Get(e))
		}
	}
	return all
}
