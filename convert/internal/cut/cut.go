// Package cut has the filters that keep a part of a trace and leave no half of anything.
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
