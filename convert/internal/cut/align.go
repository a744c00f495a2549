package cut

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tracecvt/tracecvt/convert/internal/cut/causal"
	"github.com/tracecvt/tracecvt/convert/internal/cut/skew"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// farApart is more than the clocks of hosts differ by if anything keeps them in step.
const farApart = time.Millisecond

// SetResolution is convert.SetResolution.
func SetResolution(ticksPerSecond uint64) *flow.Table {
	return &flow.Table{Concurrent: true, Source: func(source model.Source) model.Source {
		r := &retiming{clock: source.Definitions().Clock}
		if r.clock.Resolution != ticksPerSecond || r.clock.Assumed {
			r.notes = append(r.notes, told(model.Repaired, resolutionSet, "the clock now counts %d ticks a second, and not %d", ticksPerSecond, r.clock.Resolution))
		}
		r.clock.Resolution, r.clock.Assumed = ticksPerSecond, false
		return r.over(context.Background())(source)
	}}
}

// AlignClocks is convert.AlignClocks.
func AlignClocks(ctx context.Context, source model.Source, options flow.Options) (*flow.Table, error) {
	source = options.Retimed(source)
	a := &alignment{layout: topology.New(source.Definitions()), retiming: retiming{clock: source.Definitions().Clock}}
	if err := a.estimate(ctx, source, flow.Options{Jobs: options.Jobs, Salvage: options.Salvage}); err != nil {
		return nil, err
	}
	a.tell()
	t := &flow.Table{Cause: clockAligned, Concurrent: true, Source: a.over(ctx)}
	if !slices.ContainsFunc(a.Shifts, skew.Shift.Moves) {
		return t, nil
	}
	a.declare()
	a.moves = func(at location) bool { return a.shiftOf(at).Moves() }
	a.move = func(at location, reader model.Reader, _ *model.Ledger) model.Reader {
		shift := a.shiftOf(at)
		return eachEvent(reader, func(e *model.Event) { relate.Retime(e, shift.Apply(e.Time), shift.Apply) })
	}
	t.On[model.DefMarker] = moveMarkers(a.layout, func(at location, time uint64) uint64 { return a.shiftOf(at).Apply(time) })
	dropDerived(t)
	return t, nil
}

type alignment struct {
	retiming
	*skew.Result
	layout *topology.Topology
	lives  []extent // by rank
}

func (a *alignment) estimate(ctx context.Context, source model.Source, options flow.Options) error {
	exchanges, err := skew.NewExchanges(scratch.Folder(ctx), len(a.layout.Processes))
	if err != nil {
		return err
	}
	defer exchanges.Close()
	waits := causal.Waits{Observe: exchanges.Add}
	defer waits.Close()
	extents, err := gatherWaits(ctx, source, options, &waits)
	if err != nil {
		return err
	}
	if _, err := waits.Solve(ctx); err != nil {
		return err
	}
	lives := make([]skew.Life, len(a.layout.Processes))
	a.lives = make([]extent, len(lives))
	for rank, p := range a.layout.Processes {
		for _, at := range p.Locations {
			a.lives[rank].add(*extents.At(at))
		}
		lives[rank] = skew.Life{First: a.lives[rank].first, Last: a.lives[rank].last}
	}
	exchanges.Ignored = waits.OutOfStep
	a.Result, err = exchanges.Solve(ctx, lives, int64(a.clock.Ticks(farApart)))
	return err
}

// shiftOf returns no shift for location 0: a record about the whole trace stays with the middle clock.
func (a *alignment) shiftOf(at location) skew.Shift {
	if rank := a.layout.Rank(at); rank >= 0 {
		return a.Shifts[rank]
	}
	return skew.Shift{}
}

// declare fits the range of times to the events. The earliest keeps its date.
func (a *alignment) declare() {
	var before, after extent
	for rank, life := range a.lives {
		before.add(life)
		after.add(extent{a.Shifts[rank].Apply(life.first), a.Shifts[rank].Apply(life.last), life.isKnown})
	}
	if clock := &a.clock; clock.HasRange || !clock.Wall.IsZero() {
		clock.Wall = clock.WallAt(before.first)
		clock.Start, clock.Length = after.first, after.last-after.first
	}
}

// tell makes the notes: the largest shifts one by one, and what could not be done.
func (a *alignment) tell() {
	const mostListed = 8
	note := func(effect model.Effect, cause model.Cause, format string, args ...any) {
		a.notes = append(a.notes, told(effect, cause, format, args...))
	}
	moved := slices.DeleteFunc(slices.Clone(a.layout.Processes), func(p topology.Process) bool { return !a.Shifts[p.Rank].Moves() })
	size := func(p topology.Process) int64 { return max(a.Shifts[p.Rank].Offset, -a.Shifts[p.Rank].Offset) }
	slices.SortStableFunc(moved, func(p, q topology.Process) int { return cmp.Compare(size(q), size(p)) })
	for _, p := range moved[:min(len(moved), mostListed)] {
		note(model.Repaired, clockAligned, "the clock of rank %d (%s) was shifted %s", p.Rank, p.Name, a.describe(a.Shifts[p.Rank]))
	}
	if len(moved) > mostListed {
		note(model.Repaired, clockAligned, "the clocks of %d more ranks were shifted by up to %v", len(moved)-mostListed, elapsed(&a.clock, uint64(size(moved[mostListed]))))
	}
	if a.EarlyAfter > 0 {
		note(model.Warning, stillEarly, "%d messages and collectives still end too early, and %d did before: no offset and steady drift were found that explain them; --correct-clocks delays receives one by one",
			a.EarlyAfter, a.EarlyBefore)
	}
	if a.OneWay > 0 {
		note(model.Warning, oneWay, "messages go only one way to %d of %d ranks, whose shifts may be off by a message's time", a.OneWay, len(a.Shifts))
	}
	if a.Apart > 0 {
		note(model.Warning, notAligned, "no message or collective ties %d of %d ranks to the others, so their clocks cannot be compared", a.Apart, len(a.Shifts))
	}
}

func (a *alignment) describe(s skew.Shift) string {
	words := fmt.Sprint("forward by ", elapsed(&a.clock, uint64(s.Offset)))
	if s.Offset < 0 {
		words = fmt.Sprint("back by ", elapsed(&a.clock, uint64(-s.Offset)))
	}
	switch perMillion := math.Abs(s.Drift) * 1e6; {
	case s.Drift > 0:
		return fmt.Sprintf("%s, and ran %.3g ppm slow", words, perMillion)
	case s.Drift < 0:
		return fmt.Sprintf("%s, and ran %.3g ppm fast", words, perMillion)
	default:
		return words
	}
}
