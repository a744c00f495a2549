package match_test

import (
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/internal/match"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func TestHalvesPairInOrderOnEachChannel(t *testing.T) {
	trace := testkit.NewTrace(2)
	thread := trace.Defs.Locations.Add(model.Location{Process: 2})
	trace.Message(model.Send, 1, 0, 2, 7, 0)
	trace.Message(model.Isend, 1, 1, 2, 7, 0)
	trace.Message(model.Recv, 2, 2, 1, 8, 0) // before its send
	trace.Message(model.Irecv, thread, 3, 1, 7, 0)
	trace.Message(model.Send, 1, 4, 2, 8, 0)
	matcher := match.New[uint64](topology.New(trace.Defs))
	var pairs [][2]uint64
	for i := range trace.Events {
		if other, found := matcher.Pair(&trace.Events[i], trace.Events[i].Time); found {
			pairs = append(pairs, [2]uint64{other, trace.Events[i].Time})
		}
	}
	if !slices.Equal(pairs, [][2]uint64{{0, 3}, {2, 4}}) {
		t.Errorf("paired %v", pairs)
	}
	if left := matcher.Unmatched(); len(left) != 1 || !left[0].IsSend || left[0].Value != 1 {
		t.Errorf("left %+v", left)
	}
}
