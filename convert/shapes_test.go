package convert_test

import (
	"runtime"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// A thousand samples of a thousand frames are two million calls' events, or 160 MB, and fit into one batch.
func TestExpandingSampledStacksTakesBoundedMemory(t *testing.T) {
	const n = 1000
	trace := testkit.NewTrace(1)
	var leaf model.Ref[model.Context]
	for range n {
		leaf = trace.Defs.Contexts.Add(model.Context{Region: trace.Region("f"), Parent: leaf})
	}
	for time := range uint64(n) {
		*trace.Add(model.ContextSample, 1, time).Context() = model.ContextArgs{Context: leaf, Unwind: n + 1}
	}
	events := 0
	sink := &consume.InOrder{
		Takes: model.Needs{Kinds: consume.Lowered, Monotonic: true, Nested: true},
		Take: func(b *model.Batch) error {
			events += len(b.Events)
			return nil
		},
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	testkit.Must(convert.Copy(t.Context(), sink, trace, convert.Options{}))
	runtime.ReadMemStats(&after)
	if events != 2*n*n {
		t.Errorf("%d events, want %d", events, 2*n*n)
	}
	// The race detector makes pools forget their buffers.
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 64 && !testkit.Race {
		t.Errorf("%d MiB allocated", allocated)
	}
}
