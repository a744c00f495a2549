package convert

import (
	"sync"

	"github.com/tracecvt/tracecvt/model"
)

// Handler is called for a record. It may change the record in place, drop it or add others.
// The record is copied unless the handler drops it. An error stops the run.
type Handler func(r *Record) error

// Table says what happens to each kind of record, definitions and events alike. The zero Table
// copies everything. Tables chain: each sees what the one before it let through.
//
// Start and the handlers of definitions run first, on the caller's goroutine. After that, the
// handlers of one table are never called at the same time unless Concurrent is set, so they may
// share variables without locks. They see each location's events in order, but the locations in
// no particular order unless InTimeOrder is set.
type Table struct {
	// Name is the reason that the ledger gives for the records that this table drops.
	Name string
	// On holds the handler for each model.Kind. A nil entry copies, and costs nothing.
	On [256]Handler
	// Start, if set, is called before any handler. It may change and add definitions.
	Start func(defs *model.Definitions) error
	// Finish, if set, is called at the end of each stream, where it can insert events. The
	// record's Event has no kind, and the time of the stream's last event.
	Finish Handler
	// Concurrent lets streams run through the table in parallel. State that is kept by location
	// still needs no lock.
	Concurrent bool
	// InTimeOrder merges all streams into one before this table. Its handlers may then move an
	// event to any other location.
	InTimeOrder bool

	// reorders says that the handlers move locations against each other in time, so that a stream
	// with several locations has to be sorted again.
	reorders bool
}

// OnEvents sets the handler of every kind of event.
func (t *Table) OnEvents(handler Handler) {
	for k := range model.Kinds() {
		if !k.IsDefinition() {
			t.On[k] = handler
		}
	}
}

// Record is what a handler works on: a definition or an event. It is valid during the call.
type Record struct {
	// Defs are the run's own copy of the definitions. Only Start and the handlers of
	// definitions may change them.
	Defs *model.Definitions
	// Def is the definition at hand, such as a *model.Region, and Index is its reference.
	Def   model.Definition
	Index uint32
	// Event is the event at hand, and Batch holds its attributes, values and text.
	Event  *model.Event
	Batch  *model.Batch
	Ledger *model.Ledger

	table   *Table
	dropped bool
	*pass   // nil for a definition
}

// Drop removes the record, and counts it as filtered. Dropping a definition also removes what
// cannot stand without it, such as the events of a location or the calls of a region.
func (r *Record) Drop() {
	if r.Def != nil {
		r.Def.Identity().State = model.Removed
	} else {
		r.remove(model.Filtered, r.table.reason())
	}
}

func (t *Table) reason() string {
	if t.Name == "" {
		return "removed by a handler"
	}
	return t.Name
}

// remove takes the event out of the stream, and accounts for it unless a handler had added it.
func (r *Record) remove(effect model.Effect, reason string) {
	if !r.dropped && r.Event.Origin != model.Added && r.Event.Kind != 0 {
		r.tally.settle(effect, r.Event.ReadAs(), reason)
	}
	r.dropped = true
}

// note counts something that happened to the event at hand, or to the given kind.
func (r *Record) note(effect model.Effect, kind model.Kind, reason string) {
	r.tally.note(effect, kind, reason)
}

// Insert adds an event before the one at hand. It goes on to the next table, not to this one.
// A payload must be in the record's Batch.
func (r *Record) Insert(e model.Event) {
	e.Origin = model.Added
	r.emit(&e)
}

// Schedule adds an event after the one at hand, where its time belongs in the stream: before
// the next event that is not earlier.
func (r *Record) Schedule(e model.Event) {
	e.Origin = model.Added
	r.stage.later.add(r.Batch, &e)
}

// SkipRest ends the stream after the event at hand, so that the rest of it is not read. What
// is not read is not in the ledger's balances.
func (r *Record) SkipRest() { r.stage.skipping = true }

// Locations returns the locations whose events are in the stream at hand.
func (r *Record) Locations() []model.Ref[model.Location] { return r.stage.locations }

// running is a table during one run.
type running struct {
	*Table
	mutex sync.Mutex
}

func (t *Table) handlesEvents() bool {
	for k := range model.Kinds() {
		if !k.IsDefinition() && t.On[k] != nil {
			return true
		}
	}
	return t.Finish != nil
}

// perLocation holds a handler's state for each location. The states are allocated apart, so
// that goroutines on neighbouring locations share no cache line.
type perLocation[T any] []*T

func newPerLocation[T any](defs *model.Definitions) perLocation[T] {
	return make(perLocation[T], defs.Locations.Len()+1)
}

func (p perLocation[T]) at(loc model.Ref[model.Location]) *T {
	if p[loc] == nil {
		p[loc] = new(T)
	}
	return p[loc]
}
