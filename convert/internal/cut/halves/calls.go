package halves

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// thread follows the calls of one location up to the end of a window.
type thread struct {
	relate.Tasks[call]
	reached         Phase
	entered, shared uint64 // how many calls and shared events it has had
	lastSwitch      model.Event
	runsSince       uint64     // 1 + the number of the switch to the running task, or 0
	teams           []taskCall // the teams that have begun, each as a call of the task that forked it
	_               [64]byte   // keeps the goroutines of two locations off one cache line
}

type call struct {
	number       uint64
	sharedBefore uint64
	runsSince    uint64 // as its thread had it
	subject      uint32 // the region or context
	leave        model.Kind
}

type taskCall struct {
	call
	task relate.Task
}

// Follow notes every event of a location in order, with its calls as [model.CallsPaired]. Several
// locations may be followed at the same time.
func (s *States) Follow(e *model.Event, phase Phase) error {
	t := &s.threads[e.Location]
	if t.reached == Before && phase != Before {
		t.restateCalls(e.Location, s.verdicts)
	}
	t.reached = phase
	switch {
	case phase == After:
	case e.Kind == model.Enter:
		return t.enter(e, model.Leave, uint32(e.Call().Region))
	case e.Kind == model.ContextEnter:
		return t.enter(e, model.ContextLeave, uint32(e.Context().Context))
	case e.Kind == model.Leave:
		t.LeaveCall(e.Call())
	case e.Kind == model.ContextLeave:
		t.Leave(relate.Subject(e))
	case shared[e.Kind]:
		t.shared++
		t.followTasks(e)
	}
	return nil
}

func (t *thread) enter(e *model.Event, leave model.Kind, subject uint32) error {
	if t.Depth() == relate.MaxDepth {
		return relate.ErrTooDeep
	}
	t.Enter(relate.Subject(e), call{firstCall + t.entered, t.shared, t.runsSince, subject, leave})
	t.entered++
	return nil
}

func (t *thread) followTasks(e *model.Event) {
	t.Follow(e)
	switch n := len(t.teams); {
	case relate.IsSwitch(e.Kind):
		t.lastSwitch, t.runsSince = e.Bare(), t.shared
	case e.Kind == model.ThreadTeamBegin:
		t.teams = append(t.teams, taskCall{call{sharedBefore: t.shared, runsSince: t.runsSince}, t.Running})
	case e.Kind == model.ThreadTeamEnd && n > 0:
		// A switch within the team would mean another task without it.
		if forked := t.teams[n-1]; forked.task == t.Running && forked.task != (relate.Task{}) {
			t.runsSince = forked.runsSince
		}
		t.teams = t.teams[:n-1]
	}
}

// openCalls returns those of all tasks, in no particular order.
func (t *thread) openCalls() []taskCall {
	var all []taskCall
	add := func(task relate.Task, stack relate.Stack[call]) {
		for _, frame := range stack.Frames {
			all = append(all, taskCall{frame.Value, task})
		}
	}
	add(t.Running, t.Stack)
	for task, stack := range t.Suspended {
		add(task, stack)
	}
	return all
}

// restateCalls keeps the enters of the open calls, and the switches that put each in its task.
func (t *thread) restateCalls(at topology.Loc, verdicts *Verdicts) {
	open := t.openCalls()
	for _, c := range open {
		verdicts.set(Restate, Place{at, c.number}.run())
	}
	open = append(open, t.teams...)
	slices.SortFunc(open, func(a, b taskCall) int { return cmp.Compare(a.runsSince, b.runsSince) })
	var running relate.Task
	for _, c := range append(open, taskCall{call{runsSince: t.runsSince}, t.Running}) {
		if c.task != running && c.runsSince > 0 {
			verdicts.set(Restate, Place{at, c.runsSince - 1}.run())
		}
		running = c.task
	}
}

// leaves returns the events that end the open calls.
func (t *thread) leaves(at topology.Loc) []ending {
	var all []ending
	for _, c := range t.openCalls() {
		e := model.Event{Kind: c.leave, Location: at}
		c.leave.Fields()[0].Set(&e, uint64(c.subject))
		all = append(all, ending{e, Place{at, c.number}, c.sharedBefore, c.task})
	}
	return all
}

// switchTo makes the event that lets a task go on.
func (t *thread) switchTo(task relate.Task, ranks *topology.Ranks) model.Event {
	e := t.lastSwitch
	relate.SetTask(&e, task)
	if args := e.Thread(); args.Creator != 0 {
		args.Rank = ranks.Rank(args.Comm, e.Location, args.Creator)
	}
	return e
}
