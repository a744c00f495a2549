package otf2

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// stencil returns a trace whose first location has the benchmark's mix of events.
func stencil(steps int) *testkit.Trace {
	trace, random := testkit.NewTrace(2), rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		trace.Region(fmt.Sprint("kernel ", i))
	}
	counter := trace.Defs.Counters.Add(model.Counter{Type: model.TypeUint64})
	metric := trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter, counter}})
	now := uint64(7e12)
	tick := func() uint64 { now += 40 + random.Uint64N(5000); return now }
	call := func(inside func()) {
		region := model.Ref[model.Region](1 + random.IntN(400))
		trace.Add(model.Enter, 1, tick()).Call().Region = region
		inside()
		trace.Add(model.Leave, 1, tick()).Call().Region = region
	}
	sample := func() {
		e := trace.Add(model.MetricSample, 1, now)
		e.Metric().Metric = metric
		trace.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: now - 7e12}, {Type: model.TypeUint64, Bits: now >> 20}})
	}
	for range steps {
		for _, innermost := range []func(){sample, sample, sample, func() {}} {
			call(func() { call(func() { call(innermost) }) })
		}
		for i, kind := range []model.Kind{model.Send, model.Send, model.Send, model.Send, model.Recv, model.Recv, model.Recv} {
			call(func() { trace.Message(kind, 1, tick(), 2, uint32(i), 1024<<i) })
		}
		call(func() {
			trace.Add(model.CollectiveBegin, 1, now)
			*trace.Add(model.CollectiveEnd, 1, tick()).Collective() = model.CollectiveArgs{
				Op: model.OpAllreduce, Comm: 1, Rank: model.NoRank, Sent: 8, Received: 8,
			}
		})
	}
	return trace
}

// decodeLoop returns a function that reads the next batch of a stream, and starts over at its end.
func decodeLoop(t testing.TB, source model.Source) func() int {
	var b model.Batch
	var r model.Reader
	return func() int {
		var err error
		if r == nil {
			r, err = source.Open(0, readOptions())
			testkit.NoError(t, err)
		}
		b.Reset()
		if r.Read(&b) != nil {
			r = nil
		}
		return len(b.Events)
	}
}

// encodeLoop returns a function that writes the first batch of a source's stream once more.
func encodeLoop(t testing.TB, source model.Source) func() int {
	var b model.Batch
	r := testkit.Must(source.Open(0, readOptions()))
	testkit.NoError(t, r.Read(&b))
	sink := testkit.Must(Format.Create(model.Output{Path: filepath.Join(t.TempDir(), "traces.otf2")}))
	testkit.Must(sink.Begin(source.Definitions(), new(model.Ledger)))
	w := testkit.Must(sink.Open(0, 128<<10))
	return func() int {
		if err := w.Write(&b); err != nil {
			t.Fatal(err)
		}
		return len(b.Events)
	}
}

func TestNoAllocationPerEvent(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	load, _ := written(t, stencil(2000))
	rare, _ := written(t, randomTrace(rand.New(rand.NewPCG(3, 4)), 1, 60_000))
	for name, anchor := range map[string]string{"frequent kinds": load, "all kinds": rare} {
		source := mustOpen(t, anchor)
		for direction, step := range map[string]func() int{"decoding": decodeLoop(t, source), "encoding": encodeLoop(t, source)} {
			// Opening a file for each window or flush does allocate.
			if allocations := testing.AllocsPerRun(50, func() { step() }); allocations > 8 {
				t.Errorf("%s %s: %v allocations for a batch of 1024 events", direction, name, allocations)
			}
		}
	}
}

func benchmark(b *testing.B, loop func(testing.TB, model.Source) func() int) {
	anchor, _ := written(b, stencil(6000))
	step, events := loop(b, mustOpen(b, anchor)), 0
	for b.Loop() {
		events += step()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(events), "ns/event")
}

func BenchmarkDecode(b *testing.B) { benchmark(b, decodeLoop) }

func BenchmarkEncode(b *testing.B) { benchmark(b, encodeLoop) }
