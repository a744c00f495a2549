// Package cut has the filters that keep a part of a trace and leave no half of anything.
//
// Before the copy, a window reads the chosen locations up to its end and that of the requests which
// are open there, and the first event of each other location. A file with tasks, or with calls that
// do not nest, is read to its end. A choice of locations reads all threads of the chosen processes,
// to match their messages.
//
// Memory grows with what is open or in flight at one time, with a few bits for each event that goes
// because its partner does, and with 40 bytes for each shift of a clock. The messages that go by while
// a request stays open wait in a scratch file.
package cut

import (
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/model"
)

type location = flow.Location

// declareCut tells encoders that this is no copy, and withdraws the declared numbers of events.
func declareCut(defs *model.Definitions) error {
	defs.Header.IsCut = true
	for _, loc := range defs.Locations.All() {
		loc.Events = 0
	}
	return nil
}

// dropDerived removes snapshots and summaries, which would describe the trace as it was before.
func dropDerived(t *flow.Table) {
	stale := func(r *flow.Record) error {
		r.Remove(model.Filtered, derivedFiltered)
		return nil
	}
	t.On[model.Snapshot], t.On[model.Summary] = stale, stale
}
