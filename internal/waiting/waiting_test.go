package waiting

import (
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// addStep lets location 2 wait 10 ticks for location 1, in a receive and then in a barrier.
func addStep(trace *testkit.Trace, start uint64) {
	trace.Call(model.Enter, 2, start, "MPI_Recv")
	trace.Call(model.Enter, 1, start+10, "MPI_Send")
	trace.Message(model.Send, 1, start+10, 2, 0, 8)
	trace.Call(model.Leave, 1, start+10, "MPI_Send")
	trace.Message(model.Recv, 2, start+10, 1, 0, 8)
	trace.Call(model.Leave, 2, start+10, "MPI_Recv")
	for i, at := range []topology.Loc{2, 1} {
		*trace.Add(model.Collective, at, start+10+10*uint64(i)).Collective() = model.CollectiveArgs{Comm: 1, Duration: 15}
	}
}

func TestAWaitNamesItsCall(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Call(model.Enter, 2, 0, "main")
	addStep(trace, 5)
	var waits []Wait
	f := New(trace.Defs, new(model.Ledger), false, func(w *Wait) { waits = append(waits, *w) })
	f.Take(trace.Events)
	site := Site{At: 2, Call: 2, Region: trace.Region("MPI_Recv"), Caller: trace.Region("main")}
	if w := waits[0]; w.Site != site || w.Pattern != LateSender || w.Start != 5 || w.Ticks != 10 || w.For != 1 {
		t.Errorf("got %+v", w)
	}
}

func TestStepsAllocateNothing(t *testing.T) {
	trace := testkit.NewTrace(2)
	addStep(trace, 0)
	var waited uint64
	f := New(trace.Defs, new(model.Ledger), true, func(w *Wait) { waited += w.Ticks })
	const steps = 1000
	allocations := testing.AllocsPerRun(1, func() {
		for range steps {
			f.Take(trace.Events)
			for i := range trace.Events {
				trace.Events[i].Time += 100
			}
		}
	})
	if allocations > 0 || waited != 2*steps*20 {
		t.Errorf("%v allocations and %d ticks of waiting", allocations, waited)
	}
}

func TestWhatIsInFlightIsBounded(t *testing.T) {
	defer func(most int) { mostInFlight = most }(mostInFlight)
	mostInFlight = 20
	trace := testkit.NewTrace(3) // the third has no events
	for step := range uint64(100) {
		addStep(trace, 100*step)
		trace.Message(model.Send, 1, 100*step+50, 3, 0, 8)
	}
	var ledger model.Ledger
	var waits [Patterns]int
	f := New(trace.Defs, &ledger, true, func(w *Wait) { waits[w.Pattern]++ })
	f.Take(trace.Events)
	if f.matcher.Waiting() > 30 || f.visiting > 30 {
		t.Errorf("%d messages and %d visits are kept", f.matcher.Waiting(), f.visiting)
	}
	f.Finish()
	if waits[LateSender] < 20 || waits[Barrier] < 90 || !slices.ContainsFunc(ledger.Notes(), func(n model.Note) bool { return n.Code == crowded.Code }) {
		t.Errorf("the waits are %v, and the notes %v", waits, ledger.Notes())
	}
}
