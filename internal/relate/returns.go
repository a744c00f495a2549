package relate

import "github.com/tracecvt/tracecvt/model"

// returns finds the tasks that complete without a switch after them, as in Score-P 1.3. The
// thread then goes on with the task that was interrupted.
type returns struct {
	// missing has the switch that should follow, by the number of the completion.
	missing map[uint64]model.Event

	latest      model.Event          // the switch to the running task
	interrupted map[Task]model.Event // by a task: the switch to the one before it, unless that was implicit
	due         model.Event          // the switch that follows if a call comes next; it has no kind otherwise
	dueAfter    uint64
}

// completesRunning reports whether an event is the completion of the running task.
func (t *Tasks[T]) completesRunning(e *model.Event) bool {
	return t.Running != Task{} && TaskOf(e) == t.Running
}

// switched takes a switch before it is followed.
func (r *reading) switched(e *model.Event) {
	target := r.Target(e)
	_, resumes := r.Suspended[target]
	if !resumes && target != (Task{}) && r.Running != (Task{}) && r.Depth() > 0 {
		if r.interrupted == nil {
			r.interrupted = map[Task]model.Event{}
		}
		r.interrupted[target] = r.latest
	}
	r.latest, r.due.Kind = e.Bare(), 0
}

// completed takes the completion of the running task.
func (r *reading) completed(e *model.Event) {
	back, isExplicit := r.interrupted[r.Running]
	delete(r.interrupted, r.Running)
	if !isExplicit {
		back = r.latest
		back.Thread().Generation, back.Thread().Task = 0, 0
	}
	back.Time = e.Time
	r.due, r.dueAfter = back, r.count
	r.isOver = true
	r.count++
}

// goOn comes before each enter, leave and new team while a switch is due.
func (r *reading) goOn() {
	if r.Depth() > 0 { // the task has yet to leave its own calls
		return
	}
	if r.missing == nil {
		r.missing = map[uint64]model.Event{}
	}
	r.missing[r.dueAfter] = r.due
	r.Follow(&r.due)
	delete(r.suspendedAt, r.Running)
	r.latest, r.due.Kind, r.isOver = r.due, 0, false
}
