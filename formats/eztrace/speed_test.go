package eztrace_test

import (
	"errors"
	"io"
	"testing"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// decode runs both passes.
func decode(t testing.TB, folder string) {
	options := model.ReadOptions{Events: 1024, Buffer: 1 << 20, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {}}
	reader := testkit.Must(openTrace(t, formats.OpenOptions{Jobs: 1}, folder).Open(0, options))
	defer reader.Close()
	for b := new(model.Batch); ; b.Reset() {
		if err := reader.Read(b); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoAllocationPerEvent(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	const rounds = 20_000
	folder := pingPong(t, rounds)
	trace, _ := load(t, folder)
	for name, run := range map[string]func(){
		"decoding":    func() { decode(t, folder) },
		"copying":     func() { save(t, openTrace(t, formats.OpenOptions{}, folder), "out") },
		"translating": func() { save(t, forget(trace), "out") },
	} {
		if allocations := testing.AllocsPerRun(1, run); allocations > rounds/4 {
			t.Errorf("%s: %v allocations for %d events", name, allocations, 8*rounds)
		}
	}
}

func benchmark(b *testing.B, run func(folder string)) {
	const rounds = 125_000
	folder := pingPong(b, rounds)
	for b.Loop() {
		run(folder)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*8*rounds), "ns/event")
}

func BenchmarkDecode(b *testing.B) { benchmark(b, func(folder string) { decode(b, folder) }) }

func BenchmarkCopy(b *testing.B) {
	benchmark(b, func(folder string) { save(b, openTrace(b, formats.OpenOptions{}, folder), "out") })
}

func BenchmarkTranslate(b *testing.B) {
	trace, _ := load(b, pingPong(b, 50_000))
	trace.Merged = true
	for b.Loop() {
		save(b, forget(trace), "out")
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(trace.Events)), "ns/event")
}
