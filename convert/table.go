package convert

import (
	"errors"
	"fmt"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/fault"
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
//
// A handler that leaves a reference to something that does not exist ends the run with an error.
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

	filter  *flow.Table   // set if it is one of ours
	wrapped *[256]Handler // On, as the filter made it
	madeFor *madeFor      // set if that has made a first pass
	drops   []model.Kind  // of DropKinds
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

	inner   *flow.Record
	mistake error // of the handler at hand
}

// Drop removes the record, and counts it as filtered. Dropping a definition also removes what
// cannot stand without it, such as the events of a location or the calls of a region.
func (r *Record) Drop() { r.inner.Drop() }

// Insert adds an event before the one at hand. It goes on to the next table, not to this one.
// A payload must be in the record's Batch.
func (r *Record) Insert(e model.Event) {
	if r.canAdd("Insert", &e) {
		r.inner.Insert(e)
	}
}

// Schedule adds an event after the one at hand, where its time belongs in the stream: before
// the next event that is not earlier.
func (r *Record) Schedule(e model.Event) {
	if r.canAdd("Schedule", &e) {
		r.inner.Schedule(e)
	}
}

// SkipRest ends the stream after the event at hand, so that the rest of it is not read. What
// is not read is not in the ledger's balances.
func (r *Record) SkipRest() {
	if r.isInStream("SkipRest") {
		r.inner.SkipRest()
	}
}

// Locations returns the locations whose events are in the stream at hand.
func (r *Record) Locations() []model.Ref[model.Location] {
	if !r.isInStream("Locations") {
		return nil
	}
	return r.inner.Locations()
}

func (r *Record) isInStream(method string) bool {
	if r.inner.Def != nil {
		r.mistake = fmt.Errorf("convert: %s is for events, and the record is a %v (Start can add definitions)", method, r.inner.Def.Kind())
	}
	return r.inner.Def == nil
}

func (r *Record) canAdd(method string, e *model.Event) bool {
	if !r.isInStream(method) {
		return false
	}
	if e.HasPayload() {
		r.mistake = errors.Join(r.mistake, fault.Payload(r.inner.Batch, e))
	}
	return r.mistake == nil
}
