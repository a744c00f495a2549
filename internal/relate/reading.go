package relate

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// Fault is a way in which the calls of a location fail to nest.
type Fault uint8

// The faults.
const (
	NeverLeft Fault = iota + 1 // an enter whose leave never comes
	Outlasts                   // an enter whose leave comes after that of an earlier call
	LeftLate                   // the same, but at the same time
	Renamed                    // a leave that ends the innermost call under another name
	Stray                      // a leave that ends no call
	Unseen                     // a stray whose enter was not recorded, as in a pause of the measurement
	abandoned                  // a switch away from a task whose calls never go on at this location
	adopted                    // a switch to a task that began a call at another location; one for each call
)

// Verdict says what is wrong at one event.
type Verdict struct {
	number uint64 // counts the location's enters, leaves, switches and completions of tasks
	Time   uint64
	call   Region // a region, or a calling context with contextBit
	Inside Region // for a leave: the region of the innermost call
	Fault  Fault
}

// contextBit sets a calling context apart from a region, so that both kinds of calls share a stack.
const contextBit Region = 1 << 31

// Region returns the region that the event names.
func (v *Verdict) Region(defs *model.Definitions) Region {
	if v.call&contextBit == 0 {
		return v.call
	}
	return defs.Contexts.At(model.Ref[model.Context](v.call &^ contextBit)).Region
}

// Subject returns what an enter or a leave of either kind has to agree in, as a key for a [Stack].
func Subject(e *model.Event) Region {
	if e.Kind == model.Enter || e.Kind == model.Leave {
		return e.Call().Region
	}
	return Region(e.Context().Context) | contextBit
}

// guess is a way to read a leave that names no open call.
type guess uint8

// The guesses. Of two that fit equally well, the earlier holds.
const (
	allStray   guess = iota
	mixed            // it is renamed, unless the call's own leave comes after all
	allRenamed       // it is the innermost call's own
	guesses
)

// reading follows the calls of one location under one guess.
type reading struct {
	Tasks[readCall]
	returns
	guess    guess
	verdicts []Verdict
	count    uint64 // of the events that verdicts number

	strays, renamed, neverLeft int
	openAtEnd, deepest         int
	hasAbandoned, isTooDeep    bool

	hasEntered, hasGaps bool
	outermost           renaming        // the latest at depth 0
	suspendedAt         map[Task]uint64 // the switch at which each suspended task stopped
	// isOver says that the running task has completed or moved to another thread.
	isOver bool
}

type readCall struct {
	number, time uint64
	outlivedAt   uint64
	outlives     bool     // an earlier call has ended
	callee       renaming // the latest call directly inside this one that was ended by a guess
}

// renaming is a guess that can still be taken back.
type renaming struct {
	region  Region
	verdict int32 // 1 + its index
}

func (r *reading) add(fault Fault, number, time uint64, call Region) {
	r.verdicts = append(r.verdicts, Verdict{number, time, call, r.Region(0) &^ contextBit, fault})
}

// take takes any event of the location.
func (r *reading) take(e *model.Event) {
	switch e.Kind {
	case model.Enter, model.ContextEnter:
		r.enter(Subject(e), e.Time)
	case model.Leave, model.ContextLeave:
		r.leave(Subject(e), e.Time)
	case model.ThreadTaskSwitch, model.OmpTaskSwitch:
		r.suspend(e)
	case model.ThreadTaskComplete, model.OmpTaskComplete:
		if r.completesRunning(e) {
			r.completed(e)
		}
	case model.ThreadTeamBegin, model.ThreadTeamEnd:
		if r.due.Kind != 0 && e.Kind == model.ThreadTeamBegin { // a completed task forks no team
			r.goOn()
		}
		r.Follow(e)
	case model.ContextSample, model.Measurement:
		r.hasGaps = true
	}
}

func (r *reading) enter(call Region, time uint64) {
	if r.due.Kind != 0 {
		r.goOn()
	}
	if r.Depth() == MaxDepth {
		r.makeRoom()
	}
	entered := r.Push(call)
	entered.number, entered.time = r.count, time
	r.count++
	r.hasEntered = true
	r.deepest = max(r.deepest, r.Depth())
}

// makeRoom gives up the calls that have outlived their callers. If those are few, the reading fails.
func (r *reading) makeRoom() {
	frames := r.Frames
	r.Stack = Stack[readCall]{}
	for _, frame := range frames {
		if frame.Value.outlives {
			r.giveUp(frame)
		} else {
			r.Enter(frame.Region, frame.Value)
		}
	}
	if r.isTooDeep || r.Depth() > MaxDepth/2 {
		r.Stack, r.verdicts, r.isTooDeep = Stack[readCall]{}, nil, true
	}
}

func (r *reading) giveUp(frame Frame[readCall]) {
	r.add(NeverLeft, frame.Value.number, frame.Value.time, frame.Region)
	r.neverLeft++
}

func (r *reading) leave(call Region, time uint64) {
	if r.due.Kind != 0 {
		r.goOn()
	}
	if top := r.Depth() - 1; r.IsInnermost(call) && !r.Frames[top].Value.outlives {
		r.Truncate(top)
	} else if depth := r.Find(call); depth >= 0 {
		r.end(depth, time)
	} else {
		r.leaveUnknown(call, time)
	}
	r.count++
}

func (r *reading) end(depth int, time uint64) {
	for i := depth + 1; i < r.Depth(); i++ {
		if inner := &r.Frames[i].Value; !inner.outlives {
			inner.outlives, inner.outlivedAt = true, time
		}
	}
	switch frame := &r.Frames[depth]; {
	case !frame.Value.outlives:
	case frame.Value.outlivedAt == time:
		r.add(LeftLate, frame.Value.number, frame.Value.time, frame.Region)
	default:
		r.add(Outlasts, frame.Value.number, frame.Value.time, frame.Region)
	}
	if depth == r.Depth()-1 {
		r.Pop()
	} else {
		r.Remove(depth)
	}
}

// latestRenaming returns the place for the latest guess among the calls that have just ended.
func (r *reading) latestRenaming() *renaming {
	if r.Depth() == 0 {
		return &r.outermost
	}
	return &r.Frames[r.Depth()-1].Value.callee
}

func (r *reading) leaveUnknown(call Region, time uint64) {
	innermost, latest := r.Region(0), r.latestRenaming()
	switch {
	case call&contextBit != 0: // samples enter calling contexts without a record
		r.add(Unseen, r.count, time, call)
	case r.guess == mixed && latest.verdict != 0 && latest.region == call && !r.isTooDeep:
		r.verdicts[latest.verdict-1].Fault = Stray
		*latest = renaming{}
		r.renamed--
		r.strays++
	case r.guess != allStray && r.Depth() > 0 && innermost&contextBit == 0:
		r.add(Renamed, r.count, time, call)
		guessed := renaming{innermost, int32(len(r.verdicts))}
		r.end(r.Depth()-1, time)
		*r.latestRenaming() = guessed
		r.renamed++
	case !r.hasEntered || r.hasGaps:
		r.add(Unseen, r.count, time, call)
		r.strays++
	default:
		r.add(Stray, r.count, time, call)
		r.strays++
	}
}

func (r *reading) suspend(e *model.Event) {
	if r.suspendedAt == nil {
		r.suspendedAt = map[Task]uint64{}
	}
	r.switched(e)
	switch {
	case r.isOver:
		r.abandon(r.Stack, r.count)
		r.Stack, r.isOver = Stack[readCall]{}, false
	case r.Depth() > 0:
		r.suspendedAt[r.Running] = r.count
	}
	r.Follow(e)
	delete(r.suspendedAt, r.Running)
	r.count++
}

// abandon ends the calls of a task at the switch that suspended it for good.
func (r *reading) abandon(stack Stack[readCall], switchNumber uint64) {
	for _, frame := range stack.Frames {
		r.giveUp(frame)
	}
	r.add(abandoned, switchNumber, 0, 0)
	r.hasAbandoned = r.hasAbandoned || stack.Depth() > 0
}

// adopt moves the task that has just resumed here from the thread on which it ran before.
func (r *reading) adopt(from *reading, time uint64) {
	stack, isSuspended := from.Suspended[r.Running]
	switch {
	case isSuspended:
		from.add(abandoned, from.suspendedAt[r.Running], 0, 0)
		delete(from.Suspended, r.Running)
		delete(from.suspendedAt, r.Running)
	case from.Running == r.Running: // its switch has the same time, and is yet to come
		stack = from.Stack
		from.Stack, from.isOver = Stack[readCall]{}, true
	}
	switchNumber := r.count - 1
	for _, frame := range stack.Frames {
		r.add(adopted, switchNumber, time, frame.Region)
		r.enter(frame.Region, time)
	}
}

// finish gives the verdicts on what is still open, and frees the stacks.
func (r *reading) finish() {
	r.openAtEnd = r.Depth()
	for _, frame := range r.Frames {
		r.giveUp(frame)
	}
	for task, stack := range r.Suspended {
		r.abandon(stack, r.suspendedAt[task])
	}
	r.Tasks, r.suspendedAt, r.interrupted = Tasks[readCall]{}, nil, nil
	slices.SortStableFunc(r.verdicts, func(a, b Verdict) int { return cmp.Compare(a.number, b.number) })
}

// best returns the reading that balances the enters and leaves, or else the one that has to
// assume the fewest faults.
func best(readings *[guesses]reading, isCutShort bool) *reading {
	renamed := &readings[allRenamed]
	if renamed.strays+renamed.neverLeft == 0 && !renamed.isTooDeep && !isCutShort {
		return renamed
	}
	var chosen *reading
	var least int
	for i := range readings {
		r := &readings[i]
		faults := r.strays + r.renamed + r.neverLeft
		if r.renamed == 1 && r.neverLeft > 0 && !isCutShort { // one name, and no balance, is no evidence
			faults++
		}
		if isCutShort { // open calls are then no fault, as long as they have not piled up
			faults -= min(r.openAtEnd, renamed.deepest)
		}
		if chosen == nil || chosen.isTooDeep || faults < least && !r.isTooDeep {
			chosen, least = r, faults
		}
	}
	return chosen
}
