package cut

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/cut/pairs"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// KeepTime is convert.KeepTime.
func KeepTime(ctx context.Context, source model.Source, options flow.Options, from, to Moment) (*flow.Table, error) {
	w := new(window)
	var err error
	if w.origin, w.from, w.to, err = resolve(ctx, source, options, from, to); err != nil {
		return nil, err
	}
	if err := w.survey(ctx, source, options); err != nil {
		return nil, err
	}
	if w.from > w.to || !w.seen.reached[pairs.Inside] && w.marks.IsEmpty() {
		return nil, w.emptyError(&source.Definitions().Clock)
	}
	return w.table(), nil
}

var errEmptyWindow = errors.New("the window of time holds no events")

// window is a range of ticks, and what a first pass has found out about it.
type window struct {
	origin, from, to uint64
	seen             progress
	marks            pairs.Marks
	endings          pairs.Endings
}

// progress is what a first pass has seen, of one location or of all.
type progress struct {
	phase   pairs.Phase
	reached [pairs.After + 1]bool
	latest  uint64
}

func (p *progress) add(other *progress) {
	p.latest = max(p.latest, other.latest)
	for phase, reached := range other.reached {
		p.reached[phase] = p.reached[phase] || reached
	}
}

// phase places an event of a location that has come as far as so far. A location never goes
// back to an earlier phase, even if its clock does.
func (w *window) phase(e *model.Event, soFar pairs.Phase) pairs.Phase {
	switch {
	case e.Time > w.to:
		return pairs.After
	case e.Time >= w.from:
		return max(soFar, pairs.Inside)
	default:
		return soFar
	}
}

// fits reports whether an event that starts within the window also ends there.
func (w *window) fits(e *model.Event) bool {
	length := duration(e)
	return length == nil || plus(max(e.Time, w.from), *length) <= w.to
}

// duration returns the length of an event that stands for a whole operation, and nil for others.
func duration(e *model.Event) *uint64 {
	switch e.Kind {
	case model.Collective:
		return &e.Collective().Duration
	case model.FileOperation:
		return &e.File().Duration
	default:
		return nil
	}
}

func (w *window) survey(ctx context.Context, source model.Source, options flow.Options) error {
	var ties *pairs.Ties
	var scopes *pairs.Scopes
	var gate windowGate
	var seen flow.PerLocation[progress]
	sieve := &flow.Table{Concurrent: true, Start: func(defs *model.Definitions) error {
		layout := topology.New(defs)
		ties, scopes = pairs.NewTies(layout, &w.marks), pairs.NewScopes(defs, layout, &w.marks)
		ties.JoinCollectives(defs, source.Streams())
		gate, seen = newWindowGate(defs), flow.NewPerLocation[progress](defs)
		return nil
	}}
	sieve.OnEvents(func(r *flow.Record) error {
		e, at := r.Event, seen.At(r.Event.Location)
		at.phase = w.phase(e, at.phase)
		switch at.reached[at.phase], at.latest = true, max(at.latest, e.Time); at.phase {
		case pairs.Inside:
			e.Time = max(e.Time, w.from) // so that the time alone tells the phase from here on
		case pairs.After:
			gate.pass(r)
		}
		if at.phase == pairs.After || !pairs.IsShared(e.Kind) {
			r.Discard()
		}
		return scopes.Follow(e, at.phase)
	})
	sieve.On[model.Snapshot], sieve.On[model.Summary] = discard, discard
	err := visitShared(ctx, source, options, sieve, func(e *model.Event, p pairs.Place) {
		phase := w.phase(e, pairs.Before)
		ties.Take(e, p, phase == pairs.Inside && w.fits(e))
		scopes.Take(e, p, phase)
	})
	if err != nil {
		return err
	}
	for _, at := range seen {
		if at != nil {
			w.seen.add(at)
		}
	}
	endings, goesOn := scopes.Finish()
	w.endings = endings
	ties.Finish(goesOn)
	return nil
}

func (w *window) emptyError(clock *model.Clock) error {
	if w.seen.reached[pairs.After] || w.seen.latest < w.origin {
		return errEmptyWindow
	}
	return fmt.Errorf("%w: the last event before it is at %v", errEmptyWindow, elapsed(clock, w.seen.latest-w.origin))
}

// windowGate ends a stream once each of its locations has passed the window. One location is not
// enough, since a faulty trace may have it run ahead of the others.
type windowGate struct {
	passed []bool // by location
	// counts holds, under the first location of each stream, how many of its locations have passed.
	counts []int
}

func newWindowGate(defs *model.Definitions) windowGate {
	return windowGate{make([]bool, defs.Locations.Len()+1), make([]int, defs.Locations.Len()+1)}
}

// pass takes an event after the window, and reports whether it ended the stream.
func (g *windowGate) pass(r *flow.Record) bool {
	at, all := r.Event.Location, r.Locations()
	if at == 0 || g.passed[at] || len(all) == 0 {
		return false
	}
	count := &g.counts[all[0]]
	if *count == 0 && slices.Contains(all, 0) {
		*count++ // records about the whole trace are too rare to wait for
	}
	g.passed[at] = true
	if *count++; *count < len(all) {
		return false
	}
	r.SkipRest()
	return true
}

// windowCursor is how far the table has come on one location.
type windowCursor struct {
	pairs.Cursor
	phase pairs.Phase
	path  keptPath
}

func (w *window) table() *flow.Table {
	t := &flow.Table{Cause: model.Cause{Code: "outside-window", Reason: "outside the window of time"}, Concurrent: true, Finish: w.close}
	var gate windowGate
	var cursors flow.PerLocation[windowCursor]
	isCut := w.seen.reached[pairs.Before] || w.seen.reached[pairs.After]
	t.Start = func(defs *model.Definitions) error {
		gate, cursors = newWindowGate(defs), flow.NewPerLocation[windowCursor](defs)
		w.declare(&defs.Clock)
		return declareCut(defs)
	}
	t.OnEvents(func(r *flow.Record) error {
		c := cursors.At(r.Event.Location)
		if w.apply(r, c); c.phase == pairs.After && gate.pass(r) {
			r.Note(model.Filtered, 0, model.Cause{Reason: "the rest of a stream lies after the window of time, and was not read"})
		}
		return nil
	})
	if t.On[model.Snapshot], t.On[model.Summary] = nil, nil; isCut {
		dropDerived(t)
	}
	t.On[model.DefMarker] = w.clipMarker
	return t
}

func (w *window) apply(r *flow.Record, c *windowCursor) {
	e := r.Event
	verdict := c.Next(&w.marks, e)
	switch c.phase = w.phase(e, c.phase); {
	case verdict == pairs.Reopen:
		r.Note(model.Repaired, e.ReadAs(), model.Cause{Reason: "still open at the start of the window of time, and moved there"})
	case c.phase != pairs.Inside || !w.fits(e):
		c.path.skip(e)
		r.Drop()
		return
	default:
		obey(r, verdict)
	}
	e.Time = max(e.Time, w.from)
	if c.path.keep(r.Defs, e); e.Kind == model.BufferFlush {
		e.Control().Stop = min(e.Control().Stop, w.to)
	}
}

func (w *window) close(r *flow.Record) error {
	for _, loc := range r.Locations() {
		for _, e := range w.endings[loc] {
			e.Time = min(max(r.Event.Time, w.from), w.to)
			r.Insert(e)
			r.Note(model.Repaired, e.Kind, model.Cause{Reason: "added to close what is open at the end of the window of time"})
		}
	}
	return nil
}

// declare makes the window the trace's range of times.
func (w *window) declare(clock *model.Clock) {
	start, end := max(w.from, w.origin), min(w.to, w.seen.latest)
	if w.to == math.MaxUint64 && clock.HasRange {
		end = max(end, clock.Start+clock.Length)
	}
	clock.Wall = clock.WallAt(start)
	clock.Start, clock.Length, clock.HasRange = start, max(end, start)-start, true
}

func (w *window) clipMarker(r *flow.Record) error {
	m := r.Def.(*model.Marker)
	end := plus(m.Time, m.Duration)
	if end < w.from || m.Time > w.to {
		r.Drop()
		return nil
	}
	m.Time = max(m.Time, w.from)
	m.Duration = min(end, w.to) - m.Time
	return nil
}
