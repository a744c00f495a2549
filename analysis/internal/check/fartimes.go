package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// A time is far if it is farSeconds from the bulk of the events, and farFactor times as far as that is long.
	farSeconds = 24 * 3600
	farFactor  = 1000
	// With mostSpells, the gap that parts them is doubled.
	mostSpells = 1024
)

// spell is a stretch of time whose events follow each other closely.
type spell struct {
	first, last uint64
	events      int64
	// Of the first event:
	at   topology.Loc
	kind model.Kind
}

// spells divides the times of a trace at their long gaps.
type spells struct {
	list    []spell // by their first times; they may overlap until they are joined
	current int     // that of the event before
	gap     uint64
}

func newSpells(clock *model.Clock) spells {
	perSecond := cmp.Or(clock.Resolution, 1e9)
	return spells{gap: min(perSecond, math.MaxUint64/farSeconds) * farSeconds}
}

func (s *spells) add(e *model.Event) {
	if len(s.list) > 0 {
		if now := &s.list[s.current]; e.Time >= now.first && e.Time <= relate.Plus(now.last, s.gap) {
			now.last = max(now.last, e.Time)
			now.events++
			return
		}
	}
	if len(s.list) == mostSpells {
		s.join()
		for len(s.list) > mostSpells/2 {
			s.gap = relate.Plus(s.gap, s.gap)
			s.join()
		}
	}
	s.current, _ = slices.BinarySearchFunc(s.list, e.Time, func(p spell, time uint64) int { return cmp.Compare(p.first, time) })
	s.list = slices.Insert(s.list, s.current, spell{e.Time, e.Time, 1, e.Location, e.Kind})
}

// join unites the spells that no long gap parts.
func (s *spells) join() {
	joined := s.list[:1]
	for _, next := range s.list[1:] {
		if before := &joined[len(joined)-1]; next.first <= relate.Plus(before.last, s.gap) {
			before.last = max(before.last, next.last)
			before.events += next.events
		} else {
			joined = append(joined, next)
		}
	}
	s.list = joined
}

// far returns the spells that lie far from the bulk of the events, and that bulk.
func (s *spells) far() (far []spell, bulk spell) {
	if len(s.list) == 0 {
		return nil, bulk
	}
	s.join()
	bulk = slices.MaxFunc(s.list, func(a, b spell) int { return cmp.Compare(a.events, b.events) })
	index := slices.Index(s.list, bulk)
	before, after := s.list[:index], s.list[index+1:]
	for {
		length := bulk.last - bulk.first
		switch n := len(before); {
		case n > 0 && (bulk.first-before[n-1].last)/farFactor <= length:
			bulk.first, bulk.events = before[n-1].first, bulk.events+before[n-1].events
			before = before[:n-1]
		case len(after) > 0 && (after[0].first-bulk.last)/farFactor <= length:
			bulk.last, bulk.events = after[0].last, bulk.events+after[0].events
			after = after[1:]
		default:
			return slices.Concat(before, after), bulk
		}
	}
}

func (c *checker) finishTimes() {
	far, bulk := c.spells.far()
	var outside int64
	for _, p := range far {
		outside += p.events
	}
	if outside >= bulk.events { // there is no bulk, as among weekly samples
		return
	}
	for _, p := range far {
		c.noteMany(farTime, p.events, p.at, p.first, func() string {
			return fmt.Sprintf("%v, while most events lie between ticks %d and %d", p.kind, bulk.first, bulk.last)
		})
	}
}
