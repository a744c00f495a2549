package relate

import (
	"cmp"
	"math"
	"slices"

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

// Spell is a stretch of time whose events follow each other closely.
type Spell struct {
	First, Last uint64
	Events      int64
	// Of the first event:
	At   topology.Loc
	Kind model.Kind
}

// Has reports whether a time lies within the spell.
func (p Spell) Has(time uint64) bool { return p.First <= time && time <= p.Last }

// Spells divides times at their long gaps, to find those that lie far from all others.
type Spells struct {
	// List is ordered by the first times. Spells may overlap until [Spells.Far] has joined them.
	List    []Spell
	current int // that of the event before
	gap     uint64
}

// NewSpells returns an empty set for times of this clock.
func NewSpells(clock *model.Clock) Spells {
	perSecond := cmp.Or(clock.Resolution, 1e9)
	return Spells{gap: min(perSecond, math.MaxUint64/farSeconds) * farSeconds}
}

// Add takes an event, in any order.
func (s *Spells) Add(e *model.Event) {
	if len(s.List) > 0 {
		if now := &s.List[s.current]; e.Time >= now.First && e.Time <= Plus(now.Last, s.gap) {
			now.Last = max(now.Last, e.Time)
			now.Events++
			return
		}
	}
	s.Insert(Spell{e.Time, e.Time, 1, e.Location, e.Kind})
}

// Insert takes a spell of another set.
func (s *Spells) Insert(p Spell) {
	if len(s.List) == mostSpells {
		s.join()
		for len(s.List) > mostSpells/2 {
			s.gap = Plus(s.gap, s.gap)
			s.join()
		}
	}
	s.current, _ = slices.BinarySearchFunc(s.List, p.First, func(p Spell, time uint64) int { return cmp.Compare(p.First, time) })
	s.List = slices.Insert(s.List, s.current, p)
}

// join unites the spells that no long gap parts.
func (s *Spells) join() {
	joined := s.List[:1]
	for _, next := range s.List[1:] {
		if before := &joined[len(joined)-1]; next.First <= Plus(before.Last, s.gap) {
			before.Last = max(before.Last, next.Last)
			before.Events += next.Events
		} else {
			joined = append(joined, next)
		}
	}
	s.List = joined
}

// Far returns the spells that lie far from the bulk of the events, and that bulk. Both are zero if
// there is no bulk, as among weekly samples. No event may be added afterwards.
func (s *Spells) Far() (far []Spell, bulk Spell) {
	if len(s.List) == 0 {
		return nil, bulk
	}
	s.join()
	far, bulk = s.around(slices.MaxFunc(s.List, func(a, b Spell) int { return cmp.Compare(a.Events, b.Events) }))
	var outside int64
	for _, p := range far {
		outside += p.Events
	}
	if outside >= bulk.Events {
		return nil, Spell{}
	}
	return far, bulk
}

// around grows a spell by those that are not far from it, and returns the others too.
func (s *Spells) around(bulk Spell) (far []Spell, _ Spell) {
	index := slices.Index(s.List, bulk)
	before, after := s.List[:index], s.List[index+1:]
	for {
		length := bulk.Last - bulk.First
		switch n := len(before); {
		case n > 0 && (bulk.First-before[n-1].Last)/farFactor <= length:
			bulk.First, bulk.Events = before[n-1].First, bulk.Events+before[n-1].Events
			before = before[:n-1]
		case len(after) > 0 && (after[0].First-bulk.Last)/farFactor <= length:
			bulk.Last, bulk.Events = after[0].Last, bulk.Events+after[0].Events
			after = after[1:]
		default:
			return slices.Concat(before, after), bulk
		}
	}
}
