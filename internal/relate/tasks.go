package relate

import (
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Task names a task within its process. The zero Task is the thread's own, implicit one.
type Task struct {
	number  uint64
	team    model.Ref[model.Comm]
	creator topology.Loc
	rank    uint32
}

// TaskOf returns the task that a switch or a completion names.
func TaskOf(e *model.Event) Task {
	args := e.Thread()
	switch {
	case e.Kind == model.OmpTaskSwitch || e.Kind == model.OmpTaskComplete:
		return Task{number: args.Task}
	case args.Generation == 0:
		return Task{}
	case args.Creator != 0: // the rank may be another after a cut
		return Task{number: uint64(args.Generation), team: args.Comm, creator: args.Creator}
	default:
		return Task{number: uint64(args.Generation), team: args.Comm, rank: args.Rank}
	}
}

// SetTask makes a switch name a task. The thread's own task is that of the team which e names.
func SetTask(e *model.Event, task Task) {
	switch args := e.Thread(); {
	case e.Kind == model.OmpTaskSwitch:
		args.Task = task.number
	case task == Task{}:
		args.Creator, args.Generation = e.Location, 0
	default:
		args.Comm, args.Creator, args.Rank, args.Generation = task.team, task.creator, task.rank, uint32(task.number)
	}
}

// TaskKinds are the kinds that [Tasks.Follow] has to see.
var TaskKinds = []model.Kind{model.ThreadTaskSwitch, model.OmpTaskSwitch, model.ThreadTeamBegin, model.ThreadTeamEnd}

// IsSwitch reports whether events of the kind make another task the running one.
func IsSwitch(k model.Kind) bool { return k == model.ThreadTaskSwitch || k == model.OmpTaskSwitch }

// Tasks holds the open calls of one location: a stack for each task. The zero value is empty.
type Tasks[T any] struct {
	Stack[T] // of the running task
	Running  Task
	// Suspended has the other tasks that have open calls.
	Suspended map[Task]Stack[T]
	// forked lists, for each team that has begun, the task that its implicit task continues.
	forked []Task
	spare  [][]Frame[T]
}

// Target returns the task that runs after a switch.
func (t *Tasks[T]) Target(e *model.Event) Task {
	task := TaskOf(e)
	if n := len(t.forked); task == (Task{}) && n > 0 {
		return t.forked[n-1]
	}
	return task
}

// Follow takes an event of one of the [TaskKinds], and ignores others.
func (t *Tasks[T]) Follow(e *model.Event) {
	switch {
	case IsSwitch(e.Kind):
		t.resume(t.Target(e))
	case e.Kind == model.ThreadTeamBegin && (t.Running != Task{} || len(t.forked) > 0):
		// The bound is for a trace whose teams never end.
		t.forked = append(t.forked[:min(len(t.forked), MaxDepth)], t.Running)
	case e.Kind == model.ThreadTeamEnd && len(t.forked) > 0:
		t.forked = t.forked[:len(t.forked)-1]
	}
}

func (t *Tasks[T]) resume(task Task) {
	if task == t.Running {
		return
	}
	if t.Suspended == nil {
		t.Suspended = map[Task]Stack[T]{}
	}
	if t.Depth() > 0 {
		t.Suspended[t.Running] = t.Stack
	} else {
		t.spare = append(t.spare, t.Frames)
	}
	stack, isKnown := t.Suspended[task]
	if n := len(t.spare); !isKnown && n > 0 {
		stack.Frames, t.spare = t.spare[n-1], t.spare[:n-1]
	}
	delete(t.Suspended, task)
	t.Stack, t.Running = stack, task
}
