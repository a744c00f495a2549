package check_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/internal/analysis/check"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// An all-to-all has every message in flight at once. Its few faults are found, and nothing else,
// whether or not the messages fit into memory.
func TestCrowdChangesNoFinding(t *testing.T) {
	const ranks = 40
	m := testkit.NewTrace(ranks)
	for at := topology.Loc(1); at <= ranks; at++ {
		for peer := topology.Loc(1); peer <= ranks; peer++ {
			m.Add(model.IrecvRequest, at, 10).Message().Request = uint64(ranks + peer)
			m.Message(model.Isend, at, 10, peer, 0, 8).Message().Request = uint64(peer)
		}
		for peer := topology.Loc(1); peer <= ranks; peer++ {
			m.Add(model.IsendComplete, at, 20).Message().Request = uint64(peer)
			m.Message(model.Irecv, at, 20, peer, 0, 8).Message().Request = uint64(ranks + peer)
		}
	}
	m.Message(model.Isend, 1, 30, 2, 7, 8)
	m.Message(model.Recv, 3, 40, 4, 0, 8)
	m.Message(model.Send, 4, 50, 3, 0, 9)
	m.Add(model.CollectiveEnd, 5, 60)
	want := []string{
		"warning unmatched-send x1 0@30 8 bytes to rank 1 with tag 7",
		"warning receive-before-send x1 2@40 rank 3 sends tag 0 only 10 ns later",
		"warning size-mismatch x1 2@40 rank 3 sent 9 bytes with tag 0, and 8 arrive",
		"warning request-not-completed x1 0@30 Isend is never completed",
		"warning collective-not-paired x1 4@60 CollectiveEnd has no begin",
	}
	for _, most := range []int{1 << 19, 100} {
		check.LowerMostWaiting(t, most)
		if diff := cmp.Diff(want, lines(run(t, m))); diff != "" {
			t.Errorf("with room for %d: %s", most, diff)
		}
	}
}
