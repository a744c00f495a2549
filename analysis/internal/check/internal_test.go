package check

import (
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

func TestUnmatchedMessagesTakeBoundedMemory(t *testing.T) {
	trace := testkit.NewTrace(2)
	for range 1024 {
		trace.Message(model.Send, 1, 0, 2, 0, 0)
	}
	c := started(t, trace)
	for range mostWaiting/1024 + 2 {
		_ = c.take(&trace.Batch)
	}
	if c.matcher.Waiting() != mostWaiting || c.found[tooManyWaiting].count != 2048 {
		t.Errorf("%d messages wait, and %d are reported as not checked", c.matcher.Waiting(), c.found[tooManyWaiting].count)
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
