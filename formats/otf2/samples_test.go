package otf2

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// withCounters returns a trace in which counter i has metric i to itself, as in most formats.
func withCounters(ranks int, names ...string) *testkit.Trace {
	trace := testkit.NewTrace(ranks)
	for _, name := range names {
		counter := trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern(name), Type: model.TypeUint64})
		trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}, Occurrence: model.OccursAnyTime})
	}
	return trace
}

func sample(trace *testkit.Trace, at topology.Loc, time uint64, metrics ...model.Ref[model.Metric]) {
	for _, metric := range metrics {
		e := trace.Add(model.MetricSample, at, time)
		e.Metric().Metric = metric
		trace.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: time + uint64(metric)}})
	}
}

// outline spells a location's events, with the counters and values of each sample.
func outline(source model.Source, stream int) string {
	defs, b := source.Definitions(), testkit.Must(readStream(source, stream, readOptions()))
	var words []string
	for i := range b.Events {
		e := &b.Events[i]
		word := e.Kind.String()
		if e.Kind == model.MetricSample {
			word = ""
			for k, counter := range defs.Metrics.At(e.Metric().Metric).Counters {
				word += fmt.Sprint(defs.Text(defs.Counters.At(counter).Name), b.Values(e)[k].Bits)
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

func TestCountersReadTogetherAreOneClass(t *testing.T) {
	trace := withCounters(2, "a", "b", "c")
	sample(trace, 1, 10, 2, 3)
	sample(trace, 1, 20, 1)
	sample(trace, 2, 10, 1, 2, 3, 1)
	sample(trace, 2, 20, 2, 3)
	source, ledger := rewrite(t, trace)
	same(t, "rank 0", outline(source, 0), "b12c13 a21")
	same(t, "rank 1", outline(source, 1), "a11b12c13 a11 b22c23")
	same(t, "counters of the first class", len(source.Definitions().Metrics.At(1).Counters), 3)
	same(t, "classes", source.Definitions().Metrics.Len(), 5)
	same(t, "joined", notesOf(ledger, model.Rewritten)["samples-joined"], 7)
}

func TestSamplesPrecedeTheirEnterInBatchesOfAnySize(t *testing.T) {
	trace := withCounters(1, "a", "b")
	trace.Call(model.Enter, 1, 10, "after")
	sample(trace, 1, 10, 1, 2)
	trace.Call(model.Enter, 1, 10, "after")
	sample(trace, 1, 10, 1, 2)
	sample(trace, 1, 20, 1, 2)
	trace.Call(model.Enter, 1, 20, "before")
	sample(trace, 1, 20, 1, 2)
	trace.Call(model.Enter, 1, 30, "none")
	sample(trace, 1, 40, 1, 2)
	for size := 1; size <= len(trace.Events); size++ {
		anchor := filepath.Join(t.TempDir(), "traces.otf2")
		sink := testkit.Must(Format.Create(model.Output{Path: anchor, Jobs: 1}))
		testkit.Must(sink.Begin(trace.Defs, new(model.Ledger)))
		w := testkit.Must(sink.Open(0, 0))
		for start := 0; start < len(trace.Events); start += size {
			b := new(model.Batch)
			for i := start; i < min(start+size, len(trace.Events)); i++ {
				b.Append(&trace.Batch, &trace.Events[i])
			}
			testkit.NoError(t, w.Write(b))
		}
		testkit.NoError(t, w.Close())
		testkit.NoError(t, sink.End(t.Context()))
		testkit.NoError(t, sink.(io.Closer).Close())
		same(t, fmt.Sprint("batches of ", size), outline(mustOpen(t, anchor), 0), "a11b12 Enter a11b12 Enter a21b22 Enter a21b22 Enter a41b42")
	}
}
