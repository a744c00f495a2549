package relate

import "github.com/tracecvt/tracecvt/model"

// Call is a call that has ended. Its times are in the unit that its [Timer] was given.
type Call struct {
	Region     Region
	Depth      int // how many calls of its task were open when it began
	Start, End uint64
	Inclusive  uint64 // from start to end, less the time for which its task was suspended
	Exclusive  uint64 // of that, the time for which it was the latest open call
}

// Timed is what a [Timer] keeps about an open call.
type Timed[T any] struct {
	Value                       T
	Start                       uint64
	suspended, exclusive, depth uint64
}

// Timer times the calls of one location, for a sink that asks for [model.CallsPaired] and for time
// that does not run backwards. T is what its user keeps about a call. The zero value is ready.
type Timer[T any] struct {
	tasks Tasks[Timed[T]]
	now   uint64
	ended Call
}

// Open returns the open calls of the running task, the outermost first.
func (t *Timer[T]) Open() []Frame[Timed[T]] { return t.tasks.Frames }

// advance gives the time since the last event to the latest open call.
func (t *Timer[T]) advance(now uint64) {
	if frames := t.tasks.Frames; len(frames) > 0 {
		frames[len(frames)-1].Value.exclusive += now - t.now
	}
	t.now = now
}

// Enter begins a call.
func (t *Timer[T]) Enter(region Region, now uint64, value T) {
	t.advance(now)
	depth := t.tasks.Depth()
	timed := t.tasks.Push(region)
	timed.Value, timed.Start, timed.depth = value, now, uint64(depth)
}

// Leave takes the arguments of a Leave, and ends its call. It returns nil if there is none. The
// call is valid until the next Leave.
func (t *Timer[T]) Leave(leave *model.CallArgs, now uint64) (call *Call, value T) {
	t.advance(now)
	depth := t.tasks.Depth() - 1
	isInnermost := leave.Passes == 0 && t.tasks.IsInnermost(leave.Region)
	if !isInnermost {
		depth = t.tasks.findPast(leave.Region, leave.Passes)
	}
	if depth < 0 {
		return nil, value
	}
	call, frame := &t.ended, &t.tasks.Frames[depth]
	timed := &frame.Value
	call.Region, call.Depth, call.Start, call.End = frame.Region, int(timed.depth), timed.Start, now
	call.Inclusive, call.Exclusive, value = now-timed.Start-timed.suspended, timed.exclusive, timed.Value
	if isInnermost {
		t.tasks.Truncate(depth)
	} else {
		t.tasks.Remove(depth)
	}
	return call, value
}

// Follow takes an event of one of the [TaskKinds].
func (t *Timer[T]) Follow(e *model.Event, now uint64) {
	t.advance(now)
	// A suspension lasts from one subtraction to the next addition; in between, the sum has wrapped around.
	for i := range t.tasks.Frames {
		t.tasks.Frames[i].Value.suspended -= now
	}
	t.tasks.Follow(e)
	for i := range t.tasks.Frames {
		t.tasks.Frames[i].Value.suspended += now
	}
}
