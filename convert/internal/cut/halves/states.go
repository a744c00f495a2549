package halves

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// States finds the calls and other states that are open at the start and at the end of a window of time.
type States struct {
	verdicts *Verdicts
	topology *topology.Topology
	open     relate.Pending[relate.Key, state]
	threads  []thread // by location
}

type state struct {
	start   model.Event
	number  uint64
	isEarly bool // it began before the window
}

// NewStates returns a tracker that writes to verdicts.
func NewStates(defs *model.Definitions, t *topology.Topology, verdicts *Verdicts) *States {
	return &States{verdicts: verdicts, topology: t, threads: make([]thread, defs.Locations.Len()+1)}
}

// Take notes the next shared event in time order, up to the window's end.
func (s *States) Take(e *model.Event, p Place, phase Phase) {
	parts := relate.StateParts(e.Kind)
	for i := range parts {
		s.advance(&parts[i], e, p, phase)
	}
}

func (s *States) advance(part *relate.Part, e *model.Event, p Place, phase Phase) {
	key := part.Key(s.topology, e)
	isStart := part.Step == relate.Starts && (e.Kind != model.Measurement || e.Control().Mode != model.MeasurementOn)
	var ended *relate.Begun[relate.Key, state]
	if !isStart {
		ended = s.open.Find(key, e.Location)
	} else if !part.Repeats {
		ended = s.open.Own(key, e.Location)
	}
	if ended != nil {
		s.lasted(ended, phase)
		s.open.Remove(ended)
	}
	if isStart {
		s.open.Begin(key, e.Location, state{e.Bare(), p.Number, phase == Before})
	}
}

// lasted notes that a state went on until the given phase.
func (s *States) lasted(open *relate.Begun[relate.Key, state], until Phase) {
	if open.Value.isEarly && until != Before {
		s.verdicts.set(Restate, Place{open.At, open.Value.number}.run())
	}
}

// Endings are the events, without a time, that close what a window leaves open: by location, in their order.
type Endings map[topology.Loc][]model.Event

// ending is one of those with the place of the event that it answers.
type ending struct {
	model.Event
	start        Place
	sharedBefore uint64      // orders calls and other states: the shared events up to and including the start
	task         relate.Task // of a call
}

// Reach tells, once all events have been followed, how far each process has come.
func (s *States) Reach() Reach {
	furthest := make([]topology.Loc, len(s.threads)) // by main thread
	for _, p := range s.topology.Processes {
		furthest[p.Locations[0]] = slices.MaxFunc(p.Locations, func(a, b topology.Loc) int {
			return cmp.Compare(s.threads[a].reached, s.threads[b].reached)
		})
	}
	return func(at topology.Loc) (topology.Loc, Phase) {
		if s.threads[at].reached != After {
			at = furthest[s.topology.Main(at)]
		}
		return at, s.threads[at].reached
	}
}

// Finish restates what outlasts the window, and adds the events that close it to endings, the
// innermost first. Where a location ends by itself, only its calls are closed.
func (s *States) Finish(reach Reach, endings Endings) {
	var all []ending
	for loc := range s.threads {
		if t := &s.threads[loc]; t.reached != Before {
			all = append(all, t.leaves(topology.Loc(loc))...)
		}
	}
	for open := range s.open.All() {
		family, at, phase := open.Key.Family, open.At, s.threads[open.At].reached
		if !family.Local {
			at, phase = reach(at) // a handle outlives the thread that opened it
		}
		s.lasted(open, phase)
		if phase == After && !family.Lingers {
			start := Place{open.At, open.Value.number}
			all = append(all, ending{Event: endOf(family, &open.Value.start, at), start: start, sharedBefore: start.Number + 1})
		}
	}
	// What a location took over from other threads comes first, while it is still running.
	order := func(e ending) topology.Loc { return e.start.Location ^ e.Location }
	slices.SortFunc(all, func(a, b ending) int {
		return cmp.Or(cmp.Compare(order(b), order(a)), cmp.Compare(b.sharedBefore, a.sharedBefore), cmp.Compare(b.start.Number, a.start.Number))
	})
	ranks := topology.NewRanks(s.topology)
	for _, e := range all {
		// A call can only be left while its task runs.
		if t := &s.threads[e.Location]; e.start.Number >= firstCall && e.task != t.Running {
			endings[e.Location] = append(endings[e.Location], t.switchTo(e.task, ranks))
			t.Running = e.task
		}
		endings[e.Location] = append(endings[e.Location], e.Event)
	}
}

// endOf makes the event that ends a state, from the fields that it shares with the start.
func endOf(family *relate.Family, start *model.Event, at topology.Loc) model.Event {
	e := model.Event{Kind: family.Ends[0], Location: at}
	for _, field := range e.Kind.Fields() {
		if same := relate.Field(start.Kind, "new_"+field.Name, field.Name); same != nil {
			field.Set(&e, same.Get(start).Bits)
		}
	}
	if e.Kind == model.ProgramEnd {
		e.Control().ExitStatus = model.NoExitStatus
	}
	return e
}
