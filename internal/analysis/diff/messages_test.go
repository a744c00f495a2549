package diff_test

import (
	"errors"
	"testing"

	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const worker topology.Loc = 3

// withWorker returns a trace in which a second thread of rank 1 receives a message from rank 0, and answers it.
func withWorker() *testkit.Trace {
	m := testkit.NewTrace(2)
	m.Defs.Locations.Add(model.Location{Name: m.Defs.Intern("worker"), Process: 2})
	m.Message(model.Send, 1, 10, 2, 7, 8)
	m.Message(model.Recv, worker, 20, 1, 7, 8)
	m.Message(model.Send, worker, 30, 1, 9, 8)
	m.Message(model.Recv, 1, 40, 2, 9, 8)
	m.Message(model.Send, 2, 50, 1, 5, 8) // never received
	return m
}

// flatten makes the worker a process, as a format without threads does. Its messages no longer match.
func flatten(m *testkit.Trace) {
	m.Defs.Locations.At(worker).Process = m.Defs.Processes.Add(model.Process{Name: m.Defs.Intern("worker")})
}

func flattenAndMove(m *testkit.Trace) {
	flatten(m)
	for i := range m.Events {
		if m.Events[i].Location == worker {
			m.Events[i].Location = 2
		}
	}
}

func TestMessagesMustStillMatch(t *testing.T) {
	broken, mended := withWorker(), withWorker()
	flatten(broken)
	flattenAndMove(mended)
	portable := diff.Options{Portable: true}
	const inA, inB = "messages: unmatched in A", "messages: unmatched in B"
	found := compare(t, withWorker(), broken, portable)
	wantDifferences(t, found, inB, inB, inB, inB)
	if last := found.First[3]; last.Nanoseconds-found.First[0].Nanoseconds != 30 {
		t.Errorf("the send that neither trace matches is blamed: %+v", last)
	}
	wantDifferences(t, compare(t, broken, withWorker(), portable), inA, inA, inA, inA)
	wantDifferences(t, compare(t, withWorker(), mended, portable))
	wantDifferences(t, compare(t, mended, withWorker(), portable))
}

func TestVerifyWantsMessagesMatchedAndMovesDeclared(t *testing.T) {
	moved := func(l *model.Ledger) {
		loses(model.Send, "location")(l)
		loses(model.Recv, "location")(l)
	}
	otherComm := func(m *testkit.Trace) { m.Events[1].Message().Comm = m.Defs.Comms.Add(*m.Defs.Comms.At(1)) }
	for name, test := range map[string]struct {
		spoil   func(*testkit.Trace)
		declare func(*model.Ledger)
		want    string
	}{
		"moved":                  {flattenAndMove, moved, ""},
		"moved silently":         {flattenAndMove, excuses, "with another location"},
		"left on their thread":   {flatten, moved, "no longer matched in the output"},
		"on a like communicator": {otherComm, excuses, "no longer matched in the output"},
	} {
		_, err := verifyTrace(t, withWorker(), test.spoil, test.declare)
		mismatch, _ := errors.AsType[*diff.Mismatch](err)
		if test.want == "" && err != nil || test.want != "" && (mismatch == nil || mismatch.What != test.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
