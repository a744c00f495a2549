package cut

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/cut/halves"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// window is a range of ticks, and what a first pass has found out about it.
type window struct {
	origin, from, to uint64
	seen             progress
	verdicts         *halves.Verdicts
	endings          halves.Endings
	abridge          func(model.Source, model.Cause) model.Source // as in [flow.Table]
}

// progress is what a first pass has seen in each phase, of one location or of all.
type progress struct {
	phase   halves.Phase
	reached [halves.After + 1]bool
	latest  [halves.After + 1]uint64
}

func (p *progress) add(other *progress) {
	for phase := range p.reached {
		p.reached[phase] = p.reached[phase] || other.reached[phase]
		p.latest[phase] = max(p.latest[phase], other.latest[phase])
	}
}

// phase places an event of a location that has come as far as so far. A location never goes
// back to an earlier phase, even if its clock does.
func (w *window) phase(e *model.Event, soFar halves.Phase) halves.Phase {
	switch {
	case e.Time > w.to:
		return halves.After
	case e.Time >= w.from:
		return max(soFar, halves.Inside)
	default:
		return soFar
	}
}

// fits reports whether an event that starts within the window also ends there.
func (w *window) fits(e *model.Event) bool {
	length := relate.FieldFor(e.Kind, model.UseDuration)
	return length == nil || relate.Plus(max(e.Time, w.from), length.Get(e).Bits) <= w.to
}

// windowPass is the first pass of a window.
type windowPass struct {
	*window
	streams    []model.Stream
	operations *halves.Operations
	states     *halves.States
	places     halves.Places
	gate       windowGate
	locations  flow.PerLocation[progress]
}

func (w *window) read(ctx context.Context, source model.Source, options flow.Options) error {
	p := &windowPass{window: w, streams: source.Streams()}
	pass := firstPass{needsCalls: true, start: p.start, sift: p.sift, limit: p.limit}
	pass.visit = func(e *model.Event) error {
		p.take(e)
		return nil
	}
	if err := pass.run(ctx, source, options); err != nil {
		return err
	}
	p.finish()
	return nil
}

func (p *windowPass) finish() {
	for _, at := range p.locations {
		if at != nil {
			p.seen.add(at)
		}
	}
	reach := p.states.Reach()
	p.endings = p.operations.Finish(reach)
	p.states.Finish(reach, p.endings)
}

func (p *windowPass) start(defs *model.Definitions) error {
	layout := topology.New(defs)
	p.verdicts = new(halves.Verdicts)
	p.operations = halves.InWindow(defs, layout, p.streams, p.verdicts)
	p.states = halves.NewStates(defs, layout, p.verdicts)
	p.places, p.gate, p.locations = halves.NewPlaces(defs), newWindowGate(defs), flow.NewPerLocation[progress](defs)
	return nil
}

// sift follows the next events of a stream, and leaves those in the batch that have to be seen in time order.
func (p *windowPass) sift(b *model.Batch) error {
	kept := 0
	for i := range b.Events {
		e := &b.Events[i]
		if e.Kind.IsDerived() {
			continue
		}
		at := p.locations.At(e.Location)
		at.phase = p.phase(e, at.phase)
		opensGate := at.phase == halves.After && !at.reached[halves.After]
		at.reached[at.phase], at.latest[at.phase] = true, max(at.latest[at.phase], e.Time)
		if err := p.states.Follow(e, at.phase); err != nil {
			return err
		}
		switch {
		case !halves.IsShared(e.Kind) && !opensGate:
			continue
		case at.phase == halves.Inside: // from here on, the time alone has to tell the phase
			e.Time = max(e.Time, p.from)
		case at.phase == halves.After:
			e.Time = max(e.Time, p.to+1)
		}
		b.Events[kept] = *e
		kept++
	}
	b.Events = b.Events[:kept]
	return nil
}

func (p *windowPass) limit(r *flow.Record) error {
	if r.Event.Time > p.to {
		p.gate.pass(r)
		r.Discard()
	}
	return nil
}

func (p *windowPass) take(e *model.Event) {
	place, phase := p.places.Next(e.Location), p.phase(e, halves.Before)
	p.states.Take(e, place, phase)
	if phase == halves.Inside && !p.fits(e) {
		phase = halves.After
	}
	p.operations.Take(e, place, phase)
}

func (w *window) isEmpty() bool {
	return w.from > w.to || !w.seen.reached[halves.Inside] && w.verdicts.IsEmpty()
}

// emptyError says where the events are, in the terms in which a window is given.
func (w *window) emptyError(ctx context.Context, source model.Source, jobs int) error {
	const empty = "the window of time holds no events"
	events, err := span(ctx, source, flow.Options{Jobs: jobs}, true)
	if err != nil {
		return err
	}
	if !events.isKnown {
		return errors.New(empty + ": the trace has none")
	}
	at := func(time uint64) fmt.Stringer { return elapsed(&source.Definitions().Clock, time-min(w.origin, time)) }
	where := fmt.Sprintf("the trace has events from %v to %v", at(events.first), at(events.last))
	if w.seen.reached[halves.Before] {
		return fmt.Errorf("%s: the last event before it is at %v, and %s", empty, at(w.seen.latest[halves.Before]), where)
	}
	return fmt.Errorf("%s: %s", empty, where)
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
	*count++
	if *count < len(all) {
		return false
	}
	r.SkipRest()
	return true
}
