package check

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// deepestOverlap bounds the search for the call that a Leave ends.
const deepestOverlap = 1024

type openCall struct {
	region model.Ref[model.Region]
	time   uint64
}

func (c *checker) regionOf(e *model.Event) model.Ref[model.Region] {
	if e.Kind == model.Enter || e.Kind == model.Leave {
		return e.Call().Region
	}
	return c.defs.Contexts.At(e.Context().Context).Region
}

func (c *checker) enter(l *location, e *model.Event) {
	region := c.regionOf(e)
	describe := func() string { return fmt.Sprintf("%q is entered", naming.Region(c.defs, region)) }
	if c.nameless[region] {
		c.note(undefinedRegion, e.Location, e.Time, describe)
	}
	if l.ended {
		c.note(afterEnd, e.Location, e.Time, describe)
	}
	l.open, l.hasEntered = append(l.open, openCall{region, e.Time}), true
}

func (c *checker) leave(l *location, e *model.Event) {
	region, top := c.regionOf(e), len(l.open)-1
	if top >= 0 && (l.open[top].region == region || region == 0) {
		l.open = l.open[:top]
		return
	}
	left := top
	for left >= 0 && top-left < deepestOverlap && l.open[left].region != region {
		left--
	}
	broken := overlapping
	if left < 0 {
		if broken = neverEntered; !l.hasEntered || l.hasGaps || e.Kind == model.ContextLeave {
			broken = enteredUnseen
		}
	}
	c.note(broken, e.Location, e.Time, func() string {
		if top < 0 {
			return fmt.Sprintf("%q is left while no call is open", naming.Region(c.defs, region))
		}
		return fmt.Sprintf("%q is left inside %q", naming.Region(c.defs, region), naming.Region(c.defs, l.open[top].region))
	})
	if left >= 0 {
		l.open = slices.Delete(l.open, left, left+1)
	}
}

func markGap(_ *checker, l *location, _ *model.Event) { l.hasGaps = true }

func markThread(_ *checker, l *location, e *model.Event) { l.ended = e.Kind == model.ThreadEnd }

func (c *checker) finishCalls(loc topology.Loc, l *location) {
	if len(l.open) > 0 {
		c.noteMany(neverLeft, int64(len(l.open)), loc, l.open[0].time, func() string {
			return fmt.Sprintf("%q is entered and never left", naming.Region(c.defs, l.open[0].region))
		})
	}
}

// countClosedByDecoder adds the calls that a decoder has ended itself, because its format would
// not let them stay open. They are the repairs that are not the salvage's.
func (c *checker) countClosedByDecoder(ledger *model.Ledger) {
	closed := -c.salvaged
	for _, note := range ledger.Notes() {
		if note.Effect == model.Repaired && (note.Kind == model.Leave || note.Kind == model.ContextLeave) {
			closed += note.Count
		}
	}
	if closed > 0 {
		c.noteMany(neverLeft, closed, 0, 0, func() string { return "" })
	}
}
