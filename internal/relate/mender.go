package relate

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var (
	callRenamed  = model.Cause{Code: "call-renamed", Fields: "region", Reason: "names no open call, and was taken for the innermost call's own"}
	callStray    = model.Cause{Code: "call-not-entered", Reason: "its call was never entered"}
	callCut      = model.Cause{Code: "call-cut", Fields: "time", Reason: "its call outlasted its caller, and was ended with it"}
	callLeftLate = model.Cause{Code: "call-left-late", Reason: "moved before its caller's, which has the same time"}
	endedEarly   = model.Cause{Code: "call-ended-with-caller", Reason: "added to end a call together with its caller"}
	endedAtEnd   = model.Cause{Code: "call-not-closed", Reason: "added to close a call that was still open at the end"}
	taskReturns  = model.Cause{Code: "task-switch-missing", Reason: "added where a task completes and the one before it goes on"}
	callResumed  = model.Cause{Code: "call-resumed", Reason: "added, with a Leave before it, where a suspended task goes on"}
)

// Editor changes a stream at the event that a [Mender] has been given.
type Editor interface {
	Insert(e model.Event) // before it
	Append(e model.Event) // right after it
	Remove(effect model.Effect, cause model.Cause)
	Note(effect model.Effect, kind model.Kind, cause model.Cause)
}

// Mending brings the calls of a trace into a form. Each stream has a [Mender] of its own.
type Mending struct {
	form     model.CallForm
	isNested bool
	marks    bool
	pass     *FirstPass
	threads  []*mendedThread // by location
}

// NewMending returns a mending of the events of pass's source, just as they are read. With marks,
// it says which calls outlast their callers, whatever the form.
//
// Without a pass it takes events that handlers have changed, and cannot know what is to come: a
// leave that names no open call is a stray, and open calls end with their stream.
func NewMending(defs *model.Definitions, pass *FirstPass, form model.CallForm, isNested, marks bool) *Mending {
	return &Mending{form, isNested, marks, pass, make([]*mendedThread, defs.Locations.Len()+1)}
}

type mendedThread struct {
	Tasks[mendedCall]
	at       topology.Loc
	count    uint64
	verdicts []Verdict
	missing  map[uint64]model.Event // as in [returns]
	hasEnded bool
	_        [64]byte // keeps the goroutines of two locations off one cache line
}

type mendedCall struct {
	number   uint64
	cutAt    uint64
	isCut    bool // it has been given a leave before its own
	outlasts bool
}

// Mender mends the calls of one stream.
type Mender struct {
	*Mending
	locations []topology.Loc
	// isInformed says that the verdicts have been asked for, and isIrregular that Skim would miss something.
	isInformed, isIrregular bool
	closings                []closing // in time order
}

// closing is the end of the calls that a location leaves open.
type closing struct {
	thread      *mendedThread
	time, count uint64
}

// Stream returns the mender of the stream with these locations.
func (m *Mending) Stream(locations []topology.Loc) (*Mender, error) {
	stream := &Mender{Mending: m, locations: locations}
	if m.pass == nil {
		return stream, nil
	}
	// A thread's calls end with its program. Among other locations, that is too late to find out then.
	hasThreads := len(locations) > 1 && slices.ContainsFunc(locations, func(loc topology.Loc) bool {
		return int(loc) < len(m.pass.locations) && m.pass.Topology.Thread(loc) > 0
	})
	if m.marks || hasThreads {
		return stream, stream.inform()
	}
	return stream, nil
}

func (m *Mending) thread(at topology.Loc) *mendedThread {
	if m.threads[at] == nil {
		m.threads[at] = &mendedThread{at: at}
	}
	return m.threads[at]
}

// inform asks the first pass about the stream.
func (m *Mender) inform() error {
	if m.isInformed || m.pass == nil {
		return nil
	}
	m.isInformed = true
	for _, loc := range m.locations {
		verdicts, err := m.pass.Verdicts(loc)
		if err != nil {
			return err
		}
		if l := m.pass.locations[loc]; l != nil && l.missing != nil {
			m.thread(loc).missing = l.missing
		}
		if len(verdicts) == 0 {
			continue
		}
		m.thread(loc).verdicts, m.isIrregular = verdicts, true
		if l := m.pass.locations[loc]; l.openAtEnd > 0 {
			end, err := m.pass.endOf(loc, l)
			if err != nil {
				return err
			}
			m.closings = append(m.closings, closing{m.thread(loc), end, l.count})
		}
	}
	slices.SortStableFunc(m.closings, func(a, b closing) int { return cmp.Compare(a.time, b.time) })
	return nil
}

// needsTake marks the kinds besides Enter and Leave that Skim stops at.
var needsTake = [256]bool{
	model.ContextEnter: true, model.ContextLeave: true, model.ThreadEnd: true, model.ProgramEnd: true,
	model.ThreadTaskSwitch: true, model.OmpTaskSwitch: true, model.ThreadTeamBegin: true, model.ThreadTeamEnd: true,
	model.ThreadTaskComplete: true, model.OmpTaskComplete: true,
}

// Skim takes the leading events that stay as they are, and returns their number. The next one goes to Take.
func (m *Mender) Skim(events []model.Event) int {
	if m.isIrregular {
		return 0
	}
	threads := m.threads
	for i := range events {
		e := &events[i]
		if e.Kind > model.Leave {
			if needsTake[e.Kind] {
				return i
			}
			continue
		}
		t, args := threads[e.Location], e.Call()
		switch {
		case t == nil || t.hasEnded:
			return i
		case e.Kind == model.Enter && t.Depth() < MaxDepth:
			call := t.Push(args.Region)
			call.number, call.outlasts = t.count, args.Outlasts
		case e.Kind == model.Leave && args.Passes == 0 && t.IsInnermost(args.Region):
			t.Truncate(t.Depth() - 1)
		default:
			return i
		}
		t.count++
	}
	return len(events)
}

// Take takes any event.
func (m *Mender) Take(e *model.Event, edit Editor) error {
	for len(m.closings) > 0 && m.closings[0].time < e.Time && m.closings[0].thread.count == m.closings[0].count {
		m.closeFirst(edit)
	}
	if e.Kind > model.Leave && !needsTake[e.Kind] {
		return nil
	}
	switch t := m.thread(e.Location); e.Kind {
	case model.Enter, model.ContextEnter:
		return m.enter(t, e)
	case model.Leave, model.ContextLeave:
		return m.leave(t, e, edit)
	case model.ThreadTaskSwitch, model.OmpTaskSwitch:
		return m.switchTask(t, e, edit)
	case model.ThreadTaskComplete, model.OmpTaskComplete:
		m.completeTask(t, e, edit)
	case model.ThreadTeamBegin, model.ThreadTeamEnd:
		t.Follow(e)
	case model.ThreadEnd, model.ProgramEnd:
		return m.endThread(t, e, edit)
	}
	return nil
}

// Finish closes what is open at the end of the stream, whose last event had the given time.
func (m *Mender) Finish(last uint64, edit Editor) error {
	if slices.ContainsFunc(m.locations, func(loc topology.Loc) bool { return m.threads[loc] != nil && m.threads[loc].Depth() > 0 }) {
		if err := m.inform(); err != nil {
			return err
		}
	}
	for len(m.closings) > 0 {
		last = max(last, m.closings[0].time)
		m.closeFirst(edit)
	}
	for _, loc := range m.locations {
		if t := m.threads[loc]; t != nil {
			t.closeAll(last, edit)
			m.threads[loc] = nil
		}
	}
	return nil
}

func (m *Mender) closeFirst(edit Editor) {
	m.closings[0].thread.closeAll(m.closings[0].time, edit)
	m.closings = m.closings[1:]
}
