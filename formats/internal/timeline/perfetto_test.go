package timeline_test

import (
	"testing"

	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestPerfettoShowsTheTrace(t *testing.T) {
	for name, source := range generated() {
		t.Run(name, func(t *testing.T) {
			got := testkit.ReadPerfetto(t, encode(t, perfetto.Format, "", source).Bytes)
			expectDrawn(t, source).Check(t, got)
		})
	}
}

func TestPerfettoTrapsInTheTraceProcessor(t *testing.T) {
	checkTrapsInPerfetto(t, perfetto.Format, "cycles", "cycles (worker)", "cycles rate [1/s]", "power", "power (worker)", "power of node7")
}

func TestPerfettoAllocations(t *testing.T) { checkAllocations(t, perfetto.Format, "") }

func BenchmarkPerfetto(b *testing.B) { benchmark(b, perfetto.Format, "") }
