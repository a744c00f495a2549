package check

import (
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func started(t *testing.T, trace *testkit.Trace) *checker {
	t.Helper()
	c := new(checker)
	if err := c.start(trace.Defs, nil); err != nil {
		t.Fatal(err)
	}
	return c
}

// LowerMostWaiting spares a test half a million messages.
func LowerMostWaiting(t *testing.T, most int) {
	old := mostWaiting
	mostWaiting = most
	t.Cleanup(func() { mostWaiting = old })
}

func TestUnmatchedMessagesTakeBoundedMemory(t *testing.T) {
	LowerMostWaiting(t, 1000)
	trace := testkit.NewTrace(2)
	for range 1001 {
		trace.Message(model.Send, 1, 0, 2, 0, 0)
	}
	c := started(t, trace)
	_ = c.take(&trace.Batch)
	if !c.isCrowded || c.matcher != nil {
		t.Error("the messages still wait in memory")
	}
}

func TestSharesAreEven(t *testing.T) {
	const ranks = 600
	var sizes [shares]int
	for from := range uint64(ranks) {
		for to := range uint64(ranks) {
			sizes[shareOf(from, to, 1, 0)]++
		}
	}
	if largest := slices.Max(sizes[:]); largest > 2*ranks*ranks/shares {
		t.Errorf("one share has %d channels of an all-to-all", largest)
	}
}

func TestEventsDoNotAllocate(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	trace := testkit.NewTrace(2)
	trace.Call(model.Enter, 1, 0, "a")
	trace.Message(model.Isend, 1, 0, 2, 0, 0)
	trace.Add(model.IsendComplete, 1, 0)
	trace.Message(model.Recv, 2, 0, 1, 0, 0)
	trace.Call(model.Leave, 1, 0, "a")
	c := started(t, trace)
	if n := testing.AllocsPerRun(100, func() { _ = c.take(&trace.Batch) }); n != 0 {
		t.Errorf("%v allocations for five events", n)
	}
}
