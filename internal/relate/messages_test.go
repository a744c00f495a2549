package relate_test

import (
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/internal/relate"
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
	matcher := relate.NewMatcher[uint64](topology.New(trace.Defs))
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

func TestReceivesCountInTheOrderOfPosting(t *testing.T) {
	for _, sendsFirst := range []bool{false, true} {
		trace := testkit.NewTrace(2)
		send := func() {
			for bytes := range uint64(3) {
				trace.Message(model.Send, 1, 0, 2, 7, bytes)
			}
		}
		if sendsFirst {
			send()
		}
		trace.Message(model.IrecvRequest, 2, 0, 1, 7, 0).Message().Request = 10
		trace.Message(model.IrecvRequest, 2, 0, 0, 7, 0).Message().Request = 99 // cancelled
		trace.Message(model.IrecvRequest, 2, 0, 1, 7, 0).Message().Request = 11
		trace.Message(model.Recv, 2, 0, 1, 7, 2)
		trace.Message(model.Irecv, 2, 0, 1, 7, 1).Message().Request = 11
		if !sendsFirst {
			send()
		}
		trace.Message(model.Irecv, 2, 0, 1, 7, 0).Message().Request = 10
		matcher, paired := relate.NewMatcher[uint64](topology.New(trace.Defs)), 0
		for i := range trace.Events {
			e := &trace.Events[i]
			if e.Kind == model.IrecvRequest {
				matcher.Post(e)
			} else if other, found := matcher.Pair(e, e.Message().Bytes); found && other == e.Message().Bytes {
				paired++
			}
		}
		if paired != 3 || matcher.Waiting() != 0 {
			t.Errorf("sends first: %v: %d of 3 met their own size, and %d wait", sendsFirst, paired, matcher.Waiting())
		}
	}
}
