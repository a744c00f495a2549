// Package halves works out what a cut has to do so that it leaves no half of anything. A first
// pass feeds [Operations] and [States], which write [Verdicts] for the pass that copies.
package halves

import (
	"sync"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Phase says where an event lies with respect to a cut, or how far a location has come.
type Phase uint8

// The phases, in order. What a cut leaves out for another reason than its time counts as After.
const (
	Before Phase = iota
	Inside
	After
)

// IsShared reports whether events of the kind can belong with those of other locations, so that
// a first pass has to see them in time order.
func IsShared(k model.Kind) bool { return shared[k] }

var shared = func() (is [256]bool) {
	for k := range model.Kinds() {
		is[k] = IsOperation(k) || relate.StateParts(k) != nil
	}
	return is
}()

// firstCall is where the numbers of the events that enter calls begin.
const firstCall = 1 << 63

// Place names an event by its number among the shared events of its location.
type Place struct {
	Location topology.Loc
	Number   uint64
}

// Places numbers the shared events of each location.
type Places []uint64

// NewPlaces returns places that stand before the first event.
func NewPlaces(defs *model.Definitions) Places { return make(Places, defs.Locations.Len()+1) }

// Next returns the place of a location's next shared event.
func (p Places) Next(at topology.Loc) Place {
	p[at]++
	return Place{at, p[at] - 1}
}

// Verdict is what a cut does with an event beyond what its time or location says.
type Verdict uint8

// The verdicts. Of two for one event, the first in this list holds.
const (
	Orphan  Verdict = iota // it goes, because its other half does
	Restate                // it lies before the window, and what it began lasts into it
	NoVerdict
)

// Verdicts holds those of a trace, in a few bits each where they are dense. The zero value is empty.
type Verdicts struct {
	mutex sync.Mutex
	words map[Place]verdictBits // by the place of the first of 64 events
}

type verdictBits [NoVerdict]uint64

// run is a set among 64 consecutive events.
type run struct {
	first Place
	bits  uint64
}

func (p Place) run() run { return run{Place{p.Location, p.Number &^ 63}, 1 << (p.Number & 63)} }

func addPlace(runs []run, p Place) []run {
	r := p.run()
	// The tests of a send and of its receive take turns, so the last two may both be growing.
	for i := max(len(runs)-2, 0); i < len(runs); i++ {
		if runs[i].first == r.first {
			runs[i].bits |= r.bits
			return runs
		}
	}
	return append(runs, r)
}

func (v *Verdicts) set(verdict Verdict, runs ...run) {
	if len(runs) == 0 {
		return
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.words == nil {
		v.words = map[Place]verdictBits{}
	}
	for _, r := range runs {
		word := v.words[r.first]
		word[verdict] |= r.bits
		v.words[r.first] = word
	}
}

// IsEmpty reports whether no event has a verdict.
func (v *Verdicts) IsEmpty() bool { return len(v.words) == 0 }

// Cursor walks the verdicts of one location. The zero value stands before its first event.
type Cursor struct{ shared, calls counter }

type counter struct {
	next uint64
	word verdictBits
}

// Next returns the verdict on the location's next event. Other events than shared ones and those
// that enter calls have none, and may be left out.
func (c *Cursor) Next(v *Verdicts, e *model.Event) Verdict {
	switch {
	case e.Kind == model.Enter || e.Kind == model.ContextEnter:
		return c.calls.advance(v, Place{e.Location, firstCall + c.calls.next})
	case shared[e.Kind]:
		return c.shared.advance(v, Place{e.Location, c.shared.next})
	default:
		return NoVerdict
	}
}

func (c *counter) advance(v *Verdicts, p Place) Verdict {
	bit := c.next & 63
	if bit == 0 {
		c.word = v.words[p]
	}
	c.next++
	verdict := Orphan
	for verdict < NoVerdict && c.word[verdict]>>bit&1 == 0 {
		verdict++
	}
	return verdict
}
