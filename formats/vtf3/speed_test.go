package vtf3_test

import (
	"io"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func newWriter(format model.Format, trace *testkit.Trace) model.Writer {
	sink := must(format.Create(model.Output{Stream: io.Discard}))
	must(sink.Begin(trace.Defs, new(model.Ledger)))
	return must(sink.Open(0, 0))
}

func newReader(source model.Source) model.Reader {
	return must(source.Open(0, model.ReadOptions{
		Events: 1024, Buffer: 128 << 10, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {},
	}))
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	const events = 200_000
	trace := randomRun(1, 4, events)
	for _, format := range encodings {
		file, _ := encode(t, format, trace)
		writer, source := newWriter(format, trace), open(t, file)
		for what, run := range map[string]func(){
			"writing":        func() { same(t, "error", writer.Write(&trace.Batch) == nil, true) },
			"the first pass": func() { open(t, file) },
			"reading":        func() { drain(newReader(source)) },
		} {
			// What is allocated is for the definitions.
			if perEvent := testing.AllocsPerRun(1, run) / events; perEvent > 0.05 {
				t.Errorf("%s: %s allocates %.2f times per event", format.Name, what, perEvent)
			}
		}
	}
}

func drain(reader model.Reader) {
	for b := new(model.Batch); reader.Read(b) == nil; {
		b.Reset()
	}
}

func BenchmarkCodecs(b *testing.B) {
	const events = 500_000
	trace := randomRun(1, 64, events)
	trace.Defs.Clock.HasRange = true
	for i := range trace.Events {
		trace.Events[i].Time += 1e9
	}
	for _, format := range encodings {
		file, _ := encode(b, format, trace)
		source := open(b, file)
		measure := func(name string, run func()) {
			b.Run(format.Name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					run()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/events, "ns/event")
			})
		}
		measure("write", func() { _ = newWriter(format, trace).Write(&trace.Batch) })
		measure("survey", func() { open(b, file) })
		measure("read", func() { drain(newReader(source)) })
	}
}
