package flow

import (
	"cmp"
	"sync"

	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/model"
)

// Handler is called for a record. An error stops the run.
type Handler func(r *Record) error

// Table is convert.Table, which documents the fields that it shares, with what only our own tables need.
type Table struct {
	// Cause is what the ledger says of the records that this table drops.
	Cause       model.Cause
	On          [256]Handler
	Start       func(defs *model.Definitions) error
	Finish      Handler
	Concurrent  bool
	InTimeOrder bool

	// Source, if set, returns what to read in place of a source: the same records at other times.
	// That comes before all handlers, wherever the table stands.
	Source func(model.Source) model.Source
	// Open, if set, is called before the first event of each stream.
	Open Handler
	// Skim, if set, takes the leading events that need no handler and returns their number.
	// It spares the common case a call for each event.
	Skim func(r *Record, events []model.Event) int
	// Sift, if set, sees each batch first, and may take events out of it. That leaves no trace in
	// the ledger, so it is for a first pass.
	Sift func(b *model.Batch) error
	// Reorders says that the handlers move locations against each other in time, so that a stream
	// with several locations has to be sorted again.
	Reorders bool
	// NeedsCalls asks for the source's calls as [model.CallsPaired], and with wild times mended.
	NeedsCalls bool
	// NeedsTimes asks only that wild times are mended.
	NeedsTimes bool
	// ByProcess joins the streams of a process if its threads end each other's requests or I/O.
	ByProcess bool
	// EndsEarly says that the handlers may call SkipRest in a run whose ledger somebody reads.
	EndsEarly bool
	// Adopts lists locations that are removed, but are read all the same, since the handlers move their events.
	Adopts []Location
	// Abridge, if set, returns the source without events that the table would drop for a cause. No
	// table before it may look at events.
	Abridge func(model.Source, model.Cause) model.Source
	// IsForeign says that the handlers are not ours, so that what they make has to be checked.
	IsForeign bool
}

// OnEvents sets the handler of every kind of event.
func (t *Table) OnEvents(handler Handler) {
	for _, k := range kinds.Events {
		t.On[k] = handler
	}
}

// LeavesEvents reports whether events come out of the table just as they go in.
func (t *Table) LeavesEvents() bool { return !t.IsForeign && t.Source == nil && !t.handlesEvents() }

func (t *Table) handlesEvents() bool {
	for _, k := range kinds.Events {
		if t.On[k] != nil {
			return true
		}
	}
	return t.Finish != nil || t.Sift != nil
}

func (t *Table) cause() model.Cause {
	return model.Cause{Code: cmp.Or(t.Cause.Code, "filtered"), Reason: cmp.Or(t.Cause.Reason, "removed by a handler")}
}

// running is a table during one run.
type running struct {
	*Table
	mutex sync.Mutex
}

// Record is what a handler works on, as in convert.Record.
type Record struct {
	Defs   *model.Definitions
	Def    model.Definition
	Index  uint32
	Event  *model.Event
	Batch  *model.Batch
	Ledger *model.Ledger
	// Outer is for package convert, to keep its own record beside this one.
	Outer any

	table   *Table
	dropped bool
	*pass   // nil for a definition
}

// Drop removes the record, and counts it as filtered.
func (r *Record) Drop() {
	if r.Def != nil {
		r.Def.Identity().State = model.Removed
	} else {
		r.Remove(model.Filtered, r.table.cause())
	}
}

// Remove takes the event out of the stream, and accounts for it unless a handler had added it.
func (r *Record) Remove(effect model.Effect, cause model.Cause) {
	if !r.dropped && r.Event.Origin != model.Added && r.Event.Kind != 0 {
		r.tally.settle(effect, r.Event.ReadAs(), &cause)
	}
	r.dropped = true
}

// Discard spares the rest of a first pass an event. Nobody reads the ledger of such a pass.
func (r *Record) Discard() { r.dropped = true }

// Note counts something that happened to a kind of event.
func (r *Record) Note(effect model.Effect, kind model.Kind, cause model.Cause) {
	r.tally.note(effect, kind, &cause)
}

// Insert adds an event before the one at hand.
func (r *Record) Insert(e model.Event) {
	e.Origin = model.Added
	r.emit(&e)
}

// Append adds an event right after the one at hand.
func (r *Record) Append(e model.Event) {
	e.Origin = model.Added
	r.stage.later.add(r.Batch, &e, 0)
}

// Schedule adds an event after the one at hand, before the next that is not earlier.
func (r *Record) Schedule(e model.Event) {
	e.Origin = model.Added
	r.stage.later.add(r.Batch, &e, e.Time)
}

// SkipRest ends the stream after the event at hand.
func (r *Record) SkipRest() { r.stage.skipping = true }

// Locations returns the locations whose events are in the stream at hand.
func (r *Record) Locations() []Location { return r.stage.locations }

// State returns what the table keeps for the stream at hand, which is zero at first. A table has one type of it.
func State[T any](r *Record) *T {
	state, ok := r.stage.state.(*T)
	if !ok {
		state = new(T)
		r.stage.state = state
	}
	return state
}

// PerLocation holds a handler's state for each location. The states are allocated apart, so
// that goroutines on neighbouring locations share no cache line.
type PerLocation[T any] []*T

// NewPerLocation returns room for the locations that there are now.
func NewPerLocation[T any](defs *model.Definitions) PerLocation[T] {
	return make(PerLocation[T], defs.Locations.Len()+1)
}

// At returns the state of a location, which is zero at first.
func (p PerLocation[T]) At(loc Location) *T {
	if p[loc] == nil {
		p[loc] = new(T)
	}
	return p[loc]
}
