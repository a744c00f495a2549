package pairs

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Phase says where an event lies with respect to a window of time, or how far a location has come.
type Phase uint8

// The phases, in order.
const (
	Before Phase = iota
	Inside
	After
)

const (
	// maxDepth bounds the memory of a location that never leaves its calls.
	maxDepth = 1 << 20
	// overlapDepth is how far below the innermost call a Leave looks for its own.
	overlapDepth = 64
	// measurementOn is the Mode of the Measurement that ends a pause.
	measurementOn = 1
)

// Scopes finds what is open at the start and at the end of a window of time.
type Scopes struct {
	marks    *Marks
	topology *topology.Topology
	open     shelf[scope]
	threads  []thread // by location
}

type thread struct {
	calls           []call
	reached         Phase
	entered, shared uint64   // how many calls and shared events it has had
	_               [64]byte // keeps the goroutines of two locations off one cache line
}

type call struct {
	number       uint64
	sharedBefore uint64
	subject      uint32 // the region or context
	leave        model.Kind
	early        bool // it began before the window
}

type scope struct {
	start  model.Event
	number uint64
	early  bool
}

// NewScopes returns a tracker that writes its verdicts to marks.
func NewScopes(defs *model.Definitions, t *topology.Topology, marks *Marks) *Scopes {
	return &Scopes{marks, t, newShelf[scope](), make([]thread, defs.Locations.Len()+1)}
}

// Follow notes every event of a location in order. Several locations may be followed at the same time.
func (s *Scopes) Follow(e *model.Event, phase Phase) error {
	t := &s.threads[e.Location]
	switch t.reached = phase; {
	case phase == After:
	case e.Kind == model.Enter:
		return t.enter(model.Leave, uint32(e.Call().Region))
	case e.Kind == model.ContextEnter:
		return t.enter(model.ContextLeave, uint32(e.Context().Context))
	case e.Kind == model.Leave:
		s.leave(t, e, uint32(e.Call().Region))
	case e.Kind == model.ContextLeave:
		s.leave(t, e, uint32(e.Context().Context))
	case shared[e.Kind]:
		t.shared++
	}
	return nil
}

// Take notes the next shared event in time order, up to the window's end.
func (s *Scopes) Take(e *model.Event, p Place, phase Phase) {
	for i := range scopeRoles[e.Kind] {
		s.advance(&scopeRoles[e.Kind][i], e, p, phase)
	}
}

func (t *thread) enter(leave model.Kind, subject uint32) error {
	t.calls = append(t.calls, call{firstCall + t.entered, t.shared, subject, leave, t.reached == Before})
	if t.entered++; len(t.calls) > maxDepth {
		return fmt.Errorf("calls nest deeper than the limit of %d", maxDepth)
	}
	return nil
}

func (s *Scopes) leave(t *thread, e *model.Event, subject uint32) {
	for i := len(t.calls) - 1; i >= max(len(t.calls)-overlapDepth, 0); i-- {
		if c := t.calls[i]; c.leave == e.Kind && (c.subject == subject || subject == 0) {
			s.lasted(Place{e.Location, c.number}, c.early, t.reached)
			t.calls = append(t.calls[:i], t.calls[i+1:]...)
			return
		}
	}
}

// lasted notes that what began at a place went on until the given phase.
func (s *Scopes) lasted(start Place, early bool, until Phase) {
	if early && until != Before {
		s.marks.set(Reopen, start.run())
	}
}

func (s *Scopes) advance(r *role, e *model.Event, p Place, phase Phase) {
	k := r.keyOf(s.topology, e, e.Location)
	isStart := r.step == starts && (e.Kind != model.Measurement || e.Control().Mode != measurementOn)
	var ended *entry[scope]
	if !isStart {
		ended = s.open.find(k, e.Location)
	} else if !r.repeats {
		ended = s.open.own(k, e.Location)
	}
	if ended != nil {
		s.lasted(Place{ended.at, ended.value.number}, ended.value.early, phase)
		s.open.take(k, ended)
	}
	if isStart {
		s.open.put(k, e.Location, scope{e.Bare(), p.Number, phase == Before})
	}
}

// Endings are the events, without a time, that close what a window leaves open: by location, innermost first.
type Endings map[topology.Loc][]model.Event

// ending is one of those with the place of the event that it answers.
type ending struct {
	model.Event
	start        Place
	sharedBefore uint64 // orders calls and other scopes: the shared events up to and including the start
}

// Finish reopens what outlasts the window. It also returns a test for the locations whose process
// goes on after the window. Where a location ends by itself, only its calls are closed.
func (s *Scopes) Finish() (Endings, func(topology.Loc) bool) {
	furthest := s.furthestThreads()
	var all []ending
	for loc, t := range s.threads {
		for _, c := range t.calls {
			start := Place{topology.Loc(loc), c.number}
			if s.lasted(start, c.early, t.reached); t.reached != Before {
				e := model.Event{Kind: c.leave, Location: start.Location}
				c.leave.Fields()[0].Set(&e, uint64(c.subject))
				all = append(all, ending{e, start, c.sharedBefore})
			}
		}
	}
	for k, open := range s.open.all() {
		at, start := open.at, Place{open.at, open.value.number}
		if !k.family.local && s.threads[at].reached != After {
			at = furthest[s.topology.Main(at)] // a handle outlives the thread that opened it
		}
		s.lasted(start, open.value.early, s.threads[at].reached)
		if s.threads[at].reached == After && !k.family.lingers {
			all = append(all, ending{endOf(k, &open.value.start, at), start, start.Number + 1})
		}
	}
	return byLocation(all), func(loc topology.Loc) bool { return s.threads[furthest[s.topology.Main(loc)]].reached == After }
}

// furthestThreads returns, by main thread, the first location of the process that came furthest.
func (s *Scopes) furthestThreads() []topology.Loc {
	furthest := make([]topology.Loc, len(s.threads))
	for _, p := range s.topology.Processes {
		furthest[p.Locations[0]] = slices.MaxFunc(p.Locations, func(a, b topology.Loc) int {
			return cmp.Compare(s.threads[a].reached, s.threads[b].reached)
		})
	}
	return furthest
}

// endOf makes the event that ends a scope, from the fields that it shares with the start.
func endOf(k key, start *model.Event, at topology.Loc) model.Event {
	e := model.Event{Kind: k.family.ends[0], Location: at}
	for _, field := range e.Kind.Fields() {
		if same := Field(start.Kind, "new_"+field.Name, field.Name); same != nil {
			field.Set(&e, same.Get(start).Bits)
		}
	}
	if e.Kind == model.ProgramEnd {
		e.Control().ExitStatus = model.NoExitStatus
	}
	return e
}

func byLocation(all []ending) Endings {
	// What a location took over from other threads comes first, while it is still running.
	order := func(e ending) topology.Loc { return e.start.Location ^ e.Location }
	slices.SortFunc(all, func(a, b ending) int {
		return cmp.Or(cmp.Compare(order(b), order(a)), cmp.Compare(b.sharedBefore, a.sharedBefore), cmp.Compare(b.start.Number, a.start.Number))
	})
	endings := Endings{}
	for _, e := range all {
		endings[e.Location] = append(endings[e.Location], e.Event)
	}
	return endings
}
