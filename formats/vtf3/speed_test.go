package vtf3_test

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func newWriter(format model.Format, trace *testkit.Trace) model.Writer {
	sink := testkit.Must(format.Create(model.Output{Stream: io.Discard}))
	testkit.Must(sink.Begin(trace.Defs, new(model.Ledger)))
	return testkit.Must(sink.Open(0, 0))
}

// write gives a writer a copy of the events, since it may change them.
func write(t testing.TB, writer model.Writer, trace *testkit.Trace) {
	b := trace.Batch
	b.Events = slices.Clone(b.Events)
	same(t, "error", writer.Write(&b), nil)
}

func newReader(source model.Source) model.Reader {
	return testkit.Must(source.Open(0, model.ReadOptions{
		Events: 1024, Buffer: 128 << 10, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {},
	}))
}

func TestFastPathsDoNotAllocate(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	const events = 200_000
	trace := randomRun(1, 4, events)
	for _, format := range encodings {
		file, _ := encode(t, format, trace)
		writer := newWriter(format, trace)
		source := open(t, file)
		for what, run := range map[string]func(){
			"writing":        func() { write(t, writer, trace) },
			"the first pass": func() { open(t, file) },
			"reading":        func() { drain(t, source, len(trace.Events)) },
		} {
			// What is allocated is for the definitions.
			if perEvent := testing.AllocsPerRun(1, run) / events; perEvent > 0.05 {
				t.Errorf("%s: %s allocates %.2f times per event", format.Name, what, perEvent)
			}
		}
	}
}

// drain fails unless it reads all events, since a reader that gives up early would look fast.
func drain(t testing.TB, source model.Source, want int) {
	reader := newReader(source)
	var b model.Batch
	var err error
	events := 0
	for err == nil {
		b.Reset()
		err = reader.Read(&b)
		events += len(b.Events)
	}
	if !errors.Is(err, io.EOF) || events != want {
		t.Fatalf("read %d of %d events: %v", events, want, err)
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
		measure("write", func() { write(b, newWriter(format, trace), trace) })
		measure("first-pass", func() { open(b, file) })
		measure("read", func() { drain(b, source, len(trace.Events)) })
	}
}
