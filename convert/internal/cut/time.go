package cut

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/cut/halves"
	"github.com/tracecvt/tracecvt/convert/internal/cut/prefix"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// KeepTime is convert.KeepTime.
func KeepTime(ctx context.Context, source model.Source, options flow.Options, from, to Moment) (*flow.Table, error) {
	whole := options.Retimed(source)
	w, err := resolve(ctx, whole, options.Jobs, from, to)
	if err != nil {
		return nil, err
	}
	var passed *prefix.Prefix
	if w.from > 0 && !slices.ContainsFunc(options.Tables, func(t *flow.Table) bool { return !t.LeavesEvents() }) {
		passed = prefix.Skip(ctx, source, options.Jobs, w.from)
	}
	abridged := source
	if passed != nil {
		w.abridge, abridged = passed.Abridge, passed.Abridge(source, outsideWindow)
	}
	err = w.read(ctx, abridged, options)
	var damage error
	if _, isDamage := errors.AsType[*model.DamageError](err); isDamage {
		// The search for the end of a request may have gone beyond the window. If the damage is
		// not there, the run proper meets it.
		damage, options.Salvage = err, true
		err = w.read(ctx, abridged, options)
	}
	switch {
	case err != nil:
		return nil, err
	case w.isEmpty():
		return nil, cmp.Or(damage, w.emptyError(ctx, whole, options.Jobs))
	default:
		return w.table(), nil
	}
}

// windowCursor is how far the table has come on one location.
type windowCursor struct {
	halves.Cursor
	phase halves.Phase
	path  keptPath
}

func (w *window) table() *flow.Table {
	t := &flow.Table{Cause: outsideWindow, Concurrent: true, NeedsCalls: true, Abridge: w.abridge, Finish: w.close, EndsEarly: w.to != math.MaxUint64}
	var gate windowGate
	var cursors flow.PerLocation[windowCursor]
	t.Start = func(defs *model.Definitions) error {
		gate, cursors = newWindowGate(defs), flow.NewPerLocation[windowCursor](defs)
		w.declare(defs)
		return declareCut(defs)
	}
	t.OnEvents(func(r *flow.Record) error {
		c := cursors.At(r.Event.Location)
		w.apply(r, c)
		if c.phase != halves.After {
			return nil
		}
		hasEnded := gate.pass(r)
		if hasEnded {
			r.Note(model.Filtered, 0, restUnread)
		}
		return nil
	})
	t.On[model.Snapshot], t.On[model.Summary] = nil, nil
	if w.seen.reached[halves.Before] || w.seen.reached[halves.After] {
		dropDerived(t)
	}
	t.On[model.DefMarker] = w.clipMarker
	return t
}

func (w *window) apply(r *flow.Record, c *windowCursor) {
	switch w.judge(r.Defs, r.Event, c) {
	case isRestated:
		r.Note(model.Repaired, r.Event.ReadAs(), restated)
	case isOutside:
		r.Drop()
	case isOrphan:
		r.Remove(model.Filtered, halfFiltered)
	}
}

// fate is what a window does with an event.
type fate uint8

const (
	isKept fate = iota
	isRestated
	isOutside
	isOrphan
)

// judge takes the next event of a location, and fits it into the window if it stays.
func (w *window) judge(defs *model.Definitions, e *model.Event, c *windowCursor) fate {
	verdict, result := c.Next(w.verdicts, e), isKept
	c.phase = w.phase(e, c.phase)
	switch {
	case verdict == halves.Restate:
		result = isRestated
	case c.phase != halves.Inside || !w.fits(e):
		c.path.skip(e)
		return isOutside
	case verdict == halves.Orphan:
		return isOrphan
	}
	e.Time = max(e.Time, w.from)
	c.path.keep(defs, e)
	if stop := relate.FieldFor(e.Kind, model.UseTime); stop != nil {
		stop.Set(e, min(stop.Get(e).Bits, w.to))
	}
	return result
}

func (w *window) clamp(time uint64) uint64 { return min(max(time, w.from), w.to) }

func (w *window) close(r *flow.Record) error {
	for _, loc := range r.Locations() {
		for _, e := range w.endings[loc] {
			e.Time = w.clamp(r.Event.Time)
			r.Insert(e)
			r.Note(model.Repaired, e.Kind, closedAtEnd)
		}
	}
	return nil
}

// declare makes the window the trace's range of times.
func (w *window) declare(defs *model.Definitions) {
	clock := &defs.Clock
	start, end := max(w.from, w.origin), min(w.to, slices.Max(w.seen.latest[:]))
	if w.to == math.MaxUint64 && clock.HasRange {
		end = max(end, clock.Start+clock.Length)
	}
	if provenance.Of(defs).Ranks != nil {
		start = clock.Origin(start)
	}
	declareRange(clock, start, end)
}

func (w *window) clipMarker(r *flow.Record) error {
	if m := r.Def.(*model.Marker); relate.Plus(m.Time, m.Duration) < w.from || m.Time > w.to {
		r.Drop()
	} else {
		relate.RetimeDefinition(m, w.clamp)
	}
	return nil
}
