package convert_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func corrected(t *testing.T, source model.Source, options convert.Options) (*convert.Table, error) {
	return convert.CorrectClocks(t.Context(), source, options)
}

func TestCorrectClocksDelaysTheWholeProcess(t *testing.T) {
	trace := fromZero(3)
	worker := addThread(trace, 2)
	trace.Message(model.Send, 1, 100, 2, 0, 0)
	trace.Message(model.Send, 1, 150, 2, 0, 0)
	trace.Call(model.Enter, 2, 10, "MPI_Recv")
	trace.Message(model.Recv, 2, 20, 1, 0, 0)
	trace.Call(model.Leave, 2, 20, "MPI_Recv")
	trace.Message(model.Recv, 2, 40, 1, 0, 0)
	trace.Message(model.Send, worker, 30, 3, 0, 0)
	trace.Message(model.Recv, 3, 105, 2, 0, 0)
	marker := trace.Defs.Markers.Add(model.Marker{Time: 35, Duration: 10, Scope: worker.Value()})
	result, ledger := filtered(t, trace, corrected)
	expectStory(t, result, `2@10 Enter MPI_Recv, 1@100 Send, 2@100 Recv, 2@100 Leave MPI_Recv,
		3@110 Recv, 4@110 Send, 1@150 Send, 2@150 Recv`)
	if notes := ledger.Notes(); len(notes) != 2 || notes[0].Count != 2 || !strings.Contains(notes[0].Reason, "by 110ns") {
		t.Errorf("the ledger says %+v", notes)
	}
	if m := result.Defs.Markers.At(marker); m.Time != 115 || m.Duration != 40 || result.Defs.Clock.Length != 150 {
		t.Errorf("the marker is %+v, and the clock %+v", m, result.Defs.Clock)
	}
}

func TestCorrectClocksWaitsOnlyAtBarriers(t *testing.T) {
	trace := testkit.NewTrace(3)
	addCollective(trace, 1, 1, 2, model.OpAllreduce)
	addCollective(trace, 1, 3, 4, model.OpBarrier)
	addCollective(trace, 1, 5, 6, model.OpBarrier) // the others never come
	addCollective(trace, 2, 40, 41, model.OpAllreduce)
	addCollective(trace, 2, 50, 51, model.OpBarrier)
	*trace.Add(model.Collective, 3, 20).Collective() = model.CollectiveArgs{Op: model.OpBarrier, Comm: 1, Duration: 5}
	trace.Call(model.Leave, 3, 25, "MPI_Barrier")
	result, _ := filtered(t, trace, corrected)
	expectStory(t, result, `1@1 CollectiveBegin allreduce, 1@2 CollectiveEnd allreduce, 1@3 CollectiveBegin barrier,
		3@20 Collective barrier+30, 2@40 CollectiveBegin allreduce, 2@41 CollectiveEnd allreduce, 1@50 CollectiveEnd barrier,
		2@50 CollectiveBegin barrier, 3@50 Leave MPI_Barrier, 1@51 CollectiveBegin barrier, 2@51 CollectiveEnd barrier,
		1@52 CollectiveEnd barrier`)
}

func TestCorrectClocksPassesUnmatchedReceives(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Message(model.Recv, 1, 50, 2, 7, 0)
	trace.Message(model.Send, 1, 60, 2, 0, 0)
	trace.Message(model.Recv, 2, 1, 1, 0, 0)
	trace.Message(model.Send, 2, 2, 1, 9, 0)
	result, ledger := filtered(t, trace, corrected)
	expectStory(t, result, "1@50 Recv, 1@60 Send, 2@60 Recv, 2@61 Send")
	if notes := ledger.Notes(); len(notes) != 1 {
		t.Errorf("the ledger says %+v", notes)
	}
}

func TestCorrectClocksBreaksCycles(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Message(model.Recv, 1, 1, 2, 0, 0)
	trace.Message(model.Send, 1, 10, 2, 0, 0)
	trace.Message(model.Recv, 2, 2, 1, 0, 0)
	trace.Message(model.Send, 2, 3, 1, 0, 0)
	result, ledger := filtered(t, trace, corrected)
	expectStory(t, result, "1@1 Recv, 1@10 Send, 2@10 Recv, 2@11 Send")
	expectNote(t, ledger, model.Warning, 0, 1)
}

func TestCorrectClocksLeavesASoundTraceAlone(t *testing.T) {
	trace := simulate(1, 500)
	merge(trace)
	if result, ledger := filtered(t, trace, corrected); !slices.Equal(result.Events, trace.Events) || len(ledger.Notes()) > 0 {
		t.Errorf("the trace changed: %+v", ledger.Notes())
	}
}

func TestCorrectClocksOrdersRandomRuns(t *testing.T) {
	for seed := range uint64(40) {
		trace, random := simulate(seed, 400), rand.New(rand.NewPCG(seed, 2))
		// Clocks are apart, drift, and on single threads are so coarse that many events share a tick.
		var offsets, speeds [simulatedRanks]uint64
		for rank := range offsets {
			offsets[rank], speeds[rank] = random.Uint64N(1000), 100+random.Uint64N(30)
		}
		for i := range trace.Events {
			e := &trace.Events[i]
			rank := (e.Location - 1) % simulatedRanks
			e.Time = offsets[rank] + e.Time*speeds[rank]/100
			if seed%2 == 0 {
				e.Location, e.Time = rank+1, e.Time/16
			}
		}
		if seed%4 < 2 {
			merge(trace)
		}
		result, ledger := filtered(t, trace, corrected)
		sent, entered, barriers := map[uint64]uint64{}, map[int]uint64{}, map[location]int{}
		for i := range result.Events {
			switch e := &result.Events[i]; {
			case i > 0 && e.Time < result.Events[i-1].Time:
				t.Errorf("time runs backwards at event %d", i)
			case relate.IsSend(e.Kind):
				sent[e.Message().Bytes] = e.Time
			case e.Kind == model.CollectiveBegin:
				entered[barriers[e.Location]] = e.Time
				barriers[e.Location]++
			}
		}
		clear(barriers)
		for i := range result.Events {
			switch e := &result.Events[i]; {
			case relate.IsRecv(e.Kind) && e.Time < sent[e.Message().Bytes]:
				t.Errorf("message %d arrives before it was sent", e.Message().Bytes)
			case e.Kind == model.CollectiveEnd:
				barriers[e.Location]++
				if e.Time < entered[barriers[e.Location]-1] {
					t.Errorf("location %d leaves a barrier early, at %d", e.Location, e.Time)
				}
			}
		}
		if t.Failed() || len(result.Events) != len(trace.Events) {
			t.Fatalf("seed %d: %d events of %d: %+v", seed, len(result.Events), len(trace.Events), ledger.Notes())
		}
	}
}

func TestCorrectClocksPairsReceivesAsTheyWerePosted(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Message(model.Send, 1, 100, 2, 0, 8)
	trace.Message(model.Send, 1, 200, 2, 0, 8000)
	for request := range uint64(3) { // nothing is sent for the last
		trace.Add(model.IrecvRequest, 2, 10).Message().Request = request
	}
	trace.Message(model.Irecv, 2, 140, 1, 0, 1).Message().Request = 2
	trace.Message(model.Irecv, 2, 150, 1, 0, 8000).Message().Request = 1
	trace.Message(model.Irecv, 2, 160, 1, 0, 8).Message().Request = 0
	result, _ := filtered(t, trace, corrected)
	expectStory(t, result, `2@10 IrecvRequest, 2@10 IrecvRequest, 2@10 IrecvRequest, 1@100 Send, 2@140 Irecv, 1@200 Send,
		2@200 Irecv, 2@210 Irecv`)
}

func TestCorrectClocksPassesOverACancelledSend(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Message(model.Isend, 1, 10, 2, 0, 0)
	trace.Add(model.RequestCancelled, 1, 20)
	trace.Message(model.Send, 1, 100, 2, 0, 0)
	trace.Message(model.Recv, 2, 50, 1, 0, 0)
	result, _ := filtered(t, trace, corrected)
	expectStory(t, result, "1@10 Isend, 1@20 RequestCancelled, 1@100 Send, 2@100 Recv")
}

func TestCorrectClocksWaitsForTheOtherGroup(t *testing.T) {
	trace := testkit.NewTrace(3)
	group := func(members ...location) model.Ref[model.Group] {
		return trace.Defs.Groups.Add(model.Group{Type: model.GroupRanks, Paradigm: model.ParadigmMPI, Locations: members})
	}
	inter := trace.Defs.Comms.Add(model.Comm{Group: group(1, 2), Remote: group(3)})
	for i, begin := range []uint64{10, 90, 20} {
		*trace.Add(model.Collective, location(i+1), begin).Collective() = model.CollectiveArgs{Op: model.OpBarrier, Comm: inter, Duration: 1}
	}
	result, _ := filtered(t, trace, corrected)
	expectStory(t, result, "1@10 Collective barrier+10, 3@20 Collective barrier+70, 2@90 Collective barrier+1")
}
