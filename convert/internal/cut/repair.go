package cut

import (
	"context"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Repair is convert.Repair.
func Repair(ctx context.Context, source model.Source, options flow.Options) (*flow.Table, error) {
	source = options.Retimed(source)
	defs := source.Definitions()
	times := make(timesOfAll, defs.Locations.Len()+1)
	sink := &consume.ByLocation{Takes: consume.Everything(), Writer: func(at location) model.Writer {
		times[at].spells = relate.NewSpells(&defs.Clock)
		return consume.Writer(times[at].take)
	}}
	// Damage is for the run proper to report. The pipeline's own salvage would add leaves at wild times.
	if _, err := lower.Copy(ctx, sink, fault.Salvaged(source), flow.Options{Jobs: options.Jobs}); err != nil {
		return nil, err
	}
	r := &retiming{clock: defs.Clock, move: times.mend, moves: func(at location) bool { return times[at].isFaulty }}
	times.judge(&r.clock)
	t := &flow.Table{Concurrent: true, NeedsCalls: true, Source: r.over(ctx), Start: declareCut}
	t.On[model.DefRegion] = defineRegion
	if slices.ContainsFunc(times, func(l timesOfOne) bool { return l.isFaulty }) {
		dropDerived(t)
	}
	return t, nil
}

func defineRegion(r *flow.Record) error {
	if region := r.Def.(*model.Region); region.State == model.Undefined && region.Name == 0 {
		region.Name = r.Defs.Intern(naming.Region(r.Defs, relate.Region(r.Index)))
		region.State = model.Implied
		r.Ledger.Add(model.Repaired, model.DefRegion, regionDefined)
	}
	return nil
}

// timesOfOne is what a first pass has seen of the times of a location.
type timesOfOne struct {
	spells   relate.Spells
	latest   uint64
	isFaulty bool
	sound    relate.Spell // its times that are not far
}

// timesOfAll is indexed by location.
type timesOfAll []timesOfOne

func (l *timesOfOne) take(b *model.Batch) error {
	latest, runsBackwards := l.latest, false
	for i := range b.Events {
		if e := &b.Events[i]; !e.Kind.IsDerived() {
			l.spells.Add(e)
			runsBackwards = runsBackwards || e.Time < latest
			latest = e.Time
		}
	}
	l.latest, l.isFaulty = latest, l.isFaulty || runsBackwards
	return nil
}

// judge finds the far times as `check` does, and fits the declared range to the others.
func (all timesOfAll) judge(clock *model.Clock) {
	whole := relate.NewSpells(clock)
	for at := 1; at < len(all); at++ {
		for _, spell := range all[at].spells.List {
			whole.Insert(spell)
		}
	}
	far, bulk := whole.Far()
	if len(far) == 0 {
		bulk = relate.Spell{Last: math.MaxUint64}
	}
	var events extent
	for at := range all {
		events.add(all[at].keep(bulk))
	}
	start, end := clock.Start, relate.Plus(clock.Start, clock.Length)
	switch {
	case !clock.HasRange || !events.isKnown:
	case len(far) > 0:
		declareRange(clock, events.first, events.last)
	default:
		declareRange(clock, min(start, events.first), max(end, events.last))
	}
}

// keep settles which times of the location are sound, and returns their extent. Those in the
// trace's bulk are, unless most or all lie elsewhere: such a host only counts from another epoch.
func (l *timesOfOne) keep(bulk relate.Spell) (sound extent) {
	_, own := l.spells.Far()
	inBulk := func(p relate.Spell) bool { return bulk.Has(p.First) }
	switch {
	case own.Events > 0 && !inBulk(own) && !bulk.Has(own.Last):
		bulk = own
	case !slices.ContainsFunc(l.spells.List, inBulk):
		bulk = relate.Spell{Last: math.MaxUint64}
	}
	for _, spell := range l.spells.List {
		if inBulk(spell) {
			sound.add(extent{spell.First, spell.Last, true})
		} else {
			l.isFaulty = true
		}
	}
	l.spells, l.sound = relate.Spells{}, relate.Spell{First: sound.first, Last: sound.last}
	return sound
}

// mend returns the events of a location with times that are all sound and never decrease.
func (all timesOfAll) mend(at location, reader model.Reader, ledger *model.Ledger) model.Reader {
	sound := all[at].sound
	moveTo := func(e *model.Event, time uint64, cause model.Cause) {
		ledger.Add(model.Repaired, e.Kind, cause)
		end := relate.End(e)
		relate.Retime(e, time, func(uint64) uint64 {
			if sound.Has(e.Time) {
				return max(end, time)
			}
			return time
		})
	}
	before, latest := sound.First, sound.First
	reader = eachEvent(reader, func(e *model.Event) {
		if !sound.Has(e.Time) {
			moveTo(e, before, farTime)
		}
		before = e.Time
	})
	return eachEvent(relate.Steadier(reader, ledger), func(e *model.Event) {
		if e.Time < latest {
			moveTo(e, latest, flow.RanBackwards)
		}
		latest = e.Time
	})
}
