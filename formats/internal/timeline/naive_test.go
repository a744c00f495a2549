package timeline_test

import (
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// naive is what a trace means by docs/meaning.md, worked out with all events at hand. It shares no
// code with internal/relate or the pipeline.
type naive struct {
	calls    []*naiveCall
	messages testkit.Messages
	// By rank.
	compute, mpi map[int]int64
}

type naiveCall struct {
	testkit.Call
	task   uint32
	caller *naiveCall
	// The call is open from the event enter of its thread up to the event leave.
	enter, leave         int
	depth                int
	inclusive, exclusive int64
	pieces               []testkit.Call // one for each turn of its task
}

// naiveEvent is an event of one thread.
type naiveEvent struct {
	kind model.Kind
	now  int64
	name string
	task uint32 // that runs after it
}

const never = -1

// newNaive takes a trace whose events are in time order.
func newNaive(trace *testkit.Trace) *naive {
	n := &naive{compute: map[int]int64{}, mpi: map[int]int64{}}
	places, clock := topology.New(trace.Defs), trace.Defs.Clock
	threads, running := map[testkit.Place][]naiveEvent{}, map[testkit.Place]uint32{}
	var now int64
	for i := range trace.Events {
		e := &trace.Events[i]
		at := testkit.Place{Rank: places.Rank(e.Location), Thread: places.Thread(e.Location)}
		now = clock.Nanoseconds(e.Time - clock.Origin(trace.Events[0].Time))
		var name string
		switch e.Kind {
		case model.Enter, model.Leave:
			name = trace.Defs.Text(trace.Defs.Regions.At(e.Call().Region).Name)
		case model.ThreadTaskSwitch:
			running[at] = e.Thread().Generation
		case model.Send, model.Recv, model.Isend, model.Irecv, model.IrecvRequest, model.IsendComplete, model.RequestCancelled:
			n.messages.Add(e, at, places.Rank(e.Message().Peer), now)
		}
		threads[at] = append(threads[at], naiveEvent{e.Kind, now, name, running[at]})
	}
	for at, events := range threads {
		if events[len(events)-1].kind != model.ThreadEnd { // then it ends with the trace
			events = append(events, naiveEvent{kind: model.ThreadEnd, now: now, task: running[at]})
		}
		calls := pairCalls(at, events)
		endOpenCalls(calls, len(events)-1)
		n.timeCalls(calls, events)
		n.calls = append(n.calls, calls...)
	}
	return n
}

// pairCalls finds each call's own leave, in its own task.
func pairCalls(at testkit.Place, events []naiveEvent) (calls []*naiveCall) {
	balance := 0
	for _, e := range events {
		balance += map[model.Kind]int{model.Enter: 1, model.Leave: -1}[e.kind]
	}
	for i, e := range events {
		if e.kind == model.Enter {
			calls = append(calls, &naiveCall{Call: testkit.Call{Place: at, Name: e.name, Start: e.now}, task: e.task, enter: i, leave: never})
		}
		if e.kind != model.Leave {
			continue
		}
		ended := latest(calls, func(c *naiveCall) bool { return c.leave == never && c.task == e.task && c.Name == e.name })
		if ended == nil && balance == 0 {
			ended = latest(calls, func(c *naiveCall) bool { return c.leave == never && c.task == e.task })
		}
		if ended != nil {
			ended.leave = i
		}
	}
	return calls
}

func latest(calls []*naiveCall, fits func(*naiveCall) bool) *naiveCall {
	for _, c := range slices.Backward(calls) {
		if fits(c) {
			return c
		}
	}
	return nil
}

// endOpenCalls ends a call without a leave with its caller, or else with its thread.
func endOpenCalls(calls []*naiveCall, last int) {
	for i, c := range calls {
		for _, earlier := range calls[:i] {
			if earlier.task == c.task && earlier.leave > c.enter {
				c.caller = earlier
				c.depth++
			}
		}
		switch {
		case c.leave != never:
		case c.caller != nil:
			c.leave = c.caller.leave
		default:
			c.leave = last
		}
	}
}

// timeCalls gives the time between each two events to the calls that are open in the running task.
func (n *naive) timeCalls(calls []*naiveCall, events []naiveEvent) {
	for i, e := range events[:len(events)-1] {
		end := events[i+1].now
		var innermost *naiveCall
		spent := n.compute
		for _, c := range calls {
			if c.task != e.task || i < c.enter || i >= c.leave {
				continue
			}
			if i == c.enter || events[i-1].task != e.task {
				c.pieces = append(c.pieces, testkit.Call{Place: c.Place, Name: c.Name, Start: e.now})
			}
			c.End, c.pieces[len(c.pieces)-1].End = end, end
			c.inclusive += end - e.now
			innermost = c
			if strings.HasPrefix(c.Name, "MPI_") {
				spent = n.mpi
			}
		}
		if innermost != nil {
			innermost.exclusive += end - e.now
			spent[innermost.Rank] += end - e.now
		}
	}
}
