package relate

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// verdictsOn returns the verdicts on the event with the given number.
func (t *mendedThread) verdictsOn(number uint64) []Verdict {
	first, _ := slices.BinarySearchFunc(t.verdicts, number, func(v Verdict, n uint64) int { return cmp.Compare(v.number, n) })
	end := first
	for end < len(t.verdicts) && t.verdicts[end].number == number {
		end++
	}
	return t.verdicts[first:end]
}

func (t *mendedThread) has(number uint64, fault Fault) bool {
	return slices.ContainsFunc(t.verdictsOn(number), func(v Verdict) bool { return v.Fault == fault })
}

func (t *mendedThread) isNeverLeft(frame Frame[mendedCall]) bool {
	return t.has(frame.Value.number, NeverLeft)
}

// event makes the enter or the leave of a call.
func (t *mendedThread) event(frame Frame[mendedCall], isEnter bool, time uint64) model.Event {
	e := model.Event{Kind: model.Leave, Location: t.at, Time: time}
	switch {
	case frame.Region&contextBit != 0:
		e.Kind = model.ContextLeave
		e.Context().Context = model.Ref[model.Context](frame.Region &^ contextBit)
		if isEnter {
			e.Kind, e.Context().Unwind = model.ContextEnter, model.UnknownUnwind
		}
	case isEnter:
		e.Kind = model.Enter
		*e.Call() = model.CallArgs{Region: frame.Region, Outlasts: frame.Value.outlasts}
	default:
		e.Call().Region = frame.Region
	}
	return e
}

// insertLeave ends a call in the output, unless that has been done.
func (t *mendedThread) insertLeave(frame Frame[mendedCall], time uint64, edit Editor, cause model.Cause) {
	if frame.Value.isCut {
		return
	}
	leave := t.event(frame, false, time)
	edit.Insert(leave)
	if cause.Code != "" {
		edit.Note(model.Repaired, leave.Kind, cause)
	}
}

func (t *mendedThread) closeAll(time uint64, edit Editor) {
	for t.Depth() > 0 {
		t.insertLeave(t.Pop(), time, edit, endedAtEnd)
	}
}

func (m *Mender) enter(t *mendedThread, e *model.Event) error {
	if t.Depth() == MaxDepth {
		return ErrTooDeep
	}
	if t.hasEnded { // if it stays open, it ends with the location, which may be before the stream does
		t.hasEnded = false
		if err := m.inform(); err != nil {
			return err
		}
	}
	call := mendedCall{number: t.count}
	t.count++
	if e.Kind == model.Enter {
		if m.marks {
			// A call that is never left ends with its caller, and so outlasts what that does.
			inherits := t.Depth() > 0 && t.Frames[t.Depth()-1].Value.outlasts && t.has(call.number, NeverLeft)
			e.Call().Outlasts = inherits || t.has(call.number, Outlasts)
		}
		call.outlasts = e.Call().Outlasts
	}
	t.Enter(Subject(e), call)
	return nil
}

func (m *Mender) leave(t *mendedThread, e *model.Event, edit Editor) error {
	number := t.count
	t.count++
	var passes uint32
	if e.Kind == model.Leave {
		passes = e.Call().Passes
	}
	depth := t.findPast(Subject(e), passes)
	if depth < 0 || depth < t.Depth()-1 {
		m.isIrregular = true
		if err := m.inform(); err != nil {
			return err
		}
	}
	if t.Depth() > 0 && t.has(number, Renamed) {
		depth = t.Depth() - 1
		edit.Note(model.Repaired, e.Kind, callRenamed)
	}
	if depth < 0 {
		if e.Kind == model.Leave {
			edit.Remove(model.Dropped, callStray)
		}
		return nil
	}
	m.endInside(t, depth, e.Time, edit)
	switch frame := t.Remove(depth); {
	case frame.Value.isCut && frame.Value.cutAt == e.Time:
		edit.Remove(model.Rewritten, callLeftLate)
	case frame.Value.isCut:
		edit.Remove(model.Dropped, callCut)
	default:
		own := t.event(frame, false, e.Time)
		e.Kind, e.Call().Region = own.Kind, own.Call().Region
		if passes > 0 {
			e.Call().Passes = t.openFrom(depth, frame.Region)
		}
	}
	return nil
}

// endInside ends the calls inside the one at a depth that cannot go on without it: its callees
// that are never left, and those that the sink could not hold.
func (m *Mender) endInside(t *mendedThread, depth int, time uint64, edit Editor) {
	callees := depth + 1
	for callees < t.Depth() && t.isNeverLeft(t.Frames[callees]) {
		callees++
	}
	cuts := m.mustNest(t.Frames[depth].Value)
	for i := t.Depth() - 1; i > depth; i-- {
		switch frame := &t.Frames[i]; {
		case i < callees:
			t.endWithCaller(i, time, edit)
		case cuts && m.mustNest(frame.Value):
			t.insertLeave(*frame, time, edit, endedEarly)
			frame.Value.isCut, frame.Value.cutAt = true, time
		}
	}
}

// endWithCaller ends the call at a depth, which later calls of the same region may outlast.
func (t *mendedThread) endWithCaller(depth int, time uint64, edit Editor) {
	frame := t.Remove(depth)
	if frame.Value.isCut {
		return
	}
	leave := t.event(frame, false, time)
	if leave.Kind == model.Leave {
		leave.Call().Passes = t.openFrom(depth, frame.Region)
	}
	edit.Insert(leave)
	edit.Note(model.Repaired, leave.Kind, endedEarly)
}

// openFrom counts the calls of a region that are open in the output, from a depth on.
func (t *mendedThread) openFrom(depth int, region Region) (n uint32) {
	for _, frame := range t.Frames[depth:] {
		if frame.Region == region && !frame.Value.isCut {
			n++
		}
	}
	return n
}

func (m *Mending) mustNest(call mendedCall) bool {
	return !call.isCut && (m.isNested || m.form == model.CallsMarked && !call.outlasts)
}

func (m *Mender) switchTask(t *mendedThread, e *model.Event, edit Editor) error {
	m.isIrregular = true
	if err := m.inform(); err != nil {
		return err
	}
	m.follow(t, e, edit)
	return nil
}

func (m *Mender) completeTask(t *mendedThread, e *model.Event, edit Editor) {
	if !t.completesRunning(e) {
		return
	}
	back, isMissing := t.missing[t.count]
	if !isMissing {
		t.count++
		return
	}
	edit.Append(back)
	edit.Note(model.Repaired, back.Kind, taskReturns)
	m.follow(t, &back, edit)
}

// follow makes the task of a switch the running one.
func (m *Mender) follow(t *mendedThread, e *model.Event, edit Editor) {
	number := t.count
	t.count++
	if t.has(number, abandoned) {
		t.closeAll(e.Time, edit)
	}
	splits := (m.form >= model.CallsOneStack || m.isNested) && t.Target(e) != t.Running
	if splits {
		for _, frame := range slices.Backward(t.Frames) {
			t.insertLeave(frame, e.Time, edit, model.Cause{})
		}
	}
	t.Follow(e)
	resumed := t.Depth()
	if splits {
		resumed = 0
	}
	for _, v := range t.verdictsOn(number) {
		if v.Fault == adopted {
			t.Enter(v.call, mendedCall{number: t.count})
			t.count++
		}
	}
	for _, frame := range t.Frames[resumed:] {
		if !frame.Value.isCut {
			enter := t.event(frame, true, e.Time)
			edit.Append(enter)
			edit.Note(model.Repaired, enter.Kind, callResumed)
		}
	}
}

// endThread closes the open calls before the record of the end, unless a leave follows that.
func (m *Mender) endThread(t *mendedThread, e *model.Event, edit Editor) error {
	if t.Depth() == 0 {
		t.hasEnded = true
		return nil
	}
	if err := m.inform(); err != nil {
		return err
	}
	if !slices.ContainsFunc(t.Frames, func(frame Frame[mendedCall]) bool { return !t.isNeverLeft(frame) }) {
		t.closeAll(e.Time, edit)
	}
	return nil
}
