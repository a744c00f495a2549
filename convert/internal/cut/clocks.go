package cut

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/cut/causal"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// CorrectClocks is convert.CorrectClocks.
func CorrectClocks(ctx context.Context, source model.Source, options flow.Options) (*flow.Table, error) {
	var waits causal.Waits
	defer waits.Close()
	extents, err := gatherWaits(ctx, source, options, &waits)
	if err != nil {
		return nil, err
	}
	delays, err := waits.Solve(ctx)
	if err != nil {
		return nil, err
	}
	c := &correction{Delays: delays}
	c.isAligned = slices.ContainsFunc(options.Tables, func(t *flow.Table) bool { return t.Cause.Code == clockAligned.Code })
	for loc, events := range extents {
		if events != nil { // a shift at that very tick counts too
			c.end = max(c.end, delays.Corrected(location(loc), relate.Plus(events.last, 1))-1)
		}
	}
	return c.table(), nil
}

// gatherWaits passes the messages and collectives to waits, and returns the extent of each location.
func gatherWaits(ctx context.Context, source model.Source, options flow.Options, waits *causal.Waits) (extents flow.PerLocation[extent], _ error) {
	pass := firstPass{splits: true, visit: waits.Take, start: func(defs *model.Definitions) error {
		extents = flow.NewPerLocation[extent](defs)
		return waits.Start(defs, scratch.Folder(ctx))
	}}
	pass.follow = func(r *flow.Record) error {
		if e := r.Event; e.Time <= math.MaxInt64 { // else it has wrapped around below zero
			extents.At(e.Location).add(extent{e.Time, e.Time, true})
		}
		if !causal.Matters(r.Event.Kind) {
			r.Discard()
		}
		return nil
	}
	err := pass.run(ctx, source, options)
	return extents, err
}

type correction struct {
	*causal.Delays
	end       uint64 // the corrected time of the latest event
	isAligned bool
	cursors   []*causal.Cursor // by location
}

func (c *correction) table() *flow.Table {
	t := &flow.Table{Concurrent: true, Start: c.start}
	t.On[model.DefLocation] = c.report
	for rank := range c.Topology.Processes {
		count, _ := c.Shifts(rank)
		t.Reorders = t.Reorders || count > 0
	}
	if t.Reorders {
		t.NeedsTimes = true
		t.OnEvents(c.move)
		t.On[model.DefMarker] = moveMarkers(c.Topology, c.Corrected)
		dropDerived(t)
	}
	return t
}

func (c *correction) start(defs *model.Definitions) error {
	c.cursors = make([]*causal.Cursor, defs.Locations.Len()+1)
	return nil
}

// report notes the shifts of each process when it meets its main thread.
func (c *correction) report(r *flow.Record) error {
	loc, clock := location(r.Index), &r.Defs.Clock
	if c.Topology.Thread(loc) != 0 {
		return nil
	}
	p := &c.Topology.Processes[c.Topology.Rank(loc)]
	if p.Rank == 0 {
		r.Ledger.Note(waitsInACycle.Note(model.Warning, 0, c.Cycles, ""))
		if longest := elapsed(clock, c.Longest); longest > farApart && !c.isAligned {
			r.Ledger.Note(told(model.Warning, clocksApart, "one call became %v longer; --align-clocks shifts each process as a whole instead", longest))
		}
	}
	if count, total := c.Shifts(p.Rank); count > 0 {
		cause := clockShifted
		cause.Reason = fmt.Sprintf("the clock of rank %d (%s) was shifted forward, by %v in all", p.Rank, p.Name, elapsed(clock, total))
		r.Ledger.Note(cause.Note(model.Repaired, 0, int64(count), ""))
		if clock.HasRange {
			clock.Length = max(clock.Length, c.end-min(clock.Start, c.end))
		}
	}
	return nil
}

func (c *correction) move(r *flow.Record) error {
	e := r.Event
	if c.cursors[e.Location] == nil {
		c.cursors[e.Location] = c.Cursor(e.Location)
	}
	cursor := c.cursors[e.Location]
	relate.Retime(e, cursor.Next(e), cursor.End)
	return nil
}

// moveMarkers lets a marker follow the clock of the location or process that it is about.
func moveMarkers(layout *topology.Topology, move func(at location, time uint64) uint64) flow.Handler {
	mains := map[model.Ref[model.Process]]location{}
	for _, p := range layout.Processes {
		mains[p.Ref] = p.Locations[0]
	}
	return func(r *flow.Record) error {
		m := r.Def.(*model.Marker)
		var at location
		switch m.Scope.Target {
		case model.DefLocation:
			at = location(m.Scope.Bits)
		case model.DefProcess:
			at = mains[model.Ref[model.Process](m.Scope.Bits)]
		}
		relate.RetimeDefinition(m, func(time uint64) uint64 { return move(at, time) })
		return nil
	}
}
