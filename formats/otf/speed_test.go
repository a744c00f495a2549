package otf_test

import (
	"errors"
	"io"
	"path/filepath"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/otf"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

const batchSize = 600

func newReader(source model.Source) model.Reader {
	options := model.ReadOptions{Events: batchSize, Buffer: 1 << 20, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {}}
	reader := testkit.Must(source.Open(0, options))
	return reader
}

func newWriter(t testing.TB, defs *model.Definitions, isLong string) model.Writer {
	options := map[string]string{"otf-streams": "0", "otf-long": isLong}
	sink := testkit.Must(otf.Format.Create(model.Output{Path: filepath.Join(t.TempDir(), "t.otf"), Options: options}))
	testkit.Must(sink.Begin(defs.Clone(), new(model.Ledger)))
	writer := testkit.Must(sink.Open(0, 1<<20))
	return writer
}

func TestEventsAreReadAndWrittenWithoutAllocating(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	for _, isLong := range []string{"false", "true"} {
		path, _ := encode(t, ring(1, 3000), "otf", map[string]string{"otf-long": isLong}, convert.Options{})
		source := open(t, path)
		reader, writer := newReader(source), newWriter(t, source.Definitions(), isLong)
		var b model.Batch
		// The average is rounded down, which forgives the growing of buffers and a rare flush.
		if allocations := testing.AllocsPerRun(25, func() {
			b.Reset()
			testkit.NoError(t, errors.Join(reader.Read(&b), writer.Write(&b)))
		}); allocations > 1 {
			t.Errorf("long=%s: %v allocations for %d events", isLong, allocations, len(b.Events))
		}
	}
}

func perEvent(b *testing.B, events int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*events), "ns/event")
}

func BenchmarkOpen(b *testing.B) {
	trace := ring(1, 50_000)
	path, _ := encode(b, trace, "otf", nil, convert.Options{})
	for b.Loop() {
		open(b, path)
	}
	perEvent(b, len(trace.Events))
}

func BenchmarkRead(b *testing.B) {
	trace := ring(1, 50_000)
	for name, flags := range map[string]map[string]string{"short": nil, "long": long, "compressed": compress} {
		path, _ := encode(b, trace, "otf", flags, convert.Options{})
		b.Run(name, func(b *testing.B) {
			source, batch := open(b, path), new(model.Batch)
			for b.Loop() {
				var err error
				for reader := newReader(source); err == nil; batch.Reset() {
					err = reader.Read(batch)
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
			}
			perEvent(b, len(trace.Events))
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	trace := ring(1, 50_000)
	for b.Loop() {
		writer := newWriter(b, trace.Defs, "false")
		testkit.NoError(b, errors.Join(writer.Write(&trace.Batch), writer.Close()))
	}
	perEvent(b, len(trace.Events))
}
