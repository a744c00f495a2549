package pairs

import (
	"sync"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// IsShared reports whether events of the kind can belong with those of other locations, so that
// a first pass has to see them in time order.
func IsShared(k model.Kind) bool { return shared[k] }

var shared = func() (is [256]bool) {
	for k := range model.Kinds() {
		is[k] = operationRoles[k] != nil || scopeRoles[k] != nil || k == model.Send || k == model.Recv || k == model.Collective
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

// Verdict is what a cut does with an event beyond what its time or location says.
type Verdict uint8

// The verdicts. Of two for one event, the first in this list holds.
const (
	Orphan Verdict = iota // it goes, because its other half does
	Plain                 // a non-blocking message stays, but its request does not
	Reopen                // it lies before the window, and what it began lasts into it
	Unmarked
)

// Marks holds the verdicts of a trace, in a few bits each where they are dense. The zero value is empty.
type Marks struct {
	mutex sync.Mutex
	words map[Place]verdictBits // by the place of the first of 64 events
}

type verdictBits [Unmarked]uint64

// run is a set among 64 consecutive events.
type run struct {
	first Place
	bits  uint64
}

func (p Place) run() run { return run{Place{p.Location, p.Number &^ 63}, 1 << (p.Number & 63)} }

func addPlace(runs []run, p Place) []run {
	r := p.run()
	if n := len(runs); n > 0 && runs[n-1].first == r.first {
		runs[n-1].bits |= r.bits
		return runs
	}
	return append(runs, r)
}

func (m *Marks) set(v Verdict, r run) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.words == nil {
		m.words = map[Place]verdictBits{}
	}
	word := m.words[r.first]
	word[v] |= r.bits
	m.words[r.first] = word
}

// IsEmpty reports whether no event has a verdict.
func (m *Marks) IsEmpty() bool { return len(m.words) == 0 }

// Cursor walks the verdicts of one location. The zero value stands before its first event.
type Cursor struct{ shared, calls counter }

type counter struct {
	next uint64
	word verdictBits
}

// Next returns the verdict on the location's next event. Other events than shared ones and those
// that enter calls have none, and may be left out.
func (c *Cursor) Next(m *Marks, e *model.Event) Verdict {
	switch {
	case e.Kind == model.Enter || e.Kind == model.ContextEnter:
		return c.calls.advance(m, Place{e.Location, firstCall + c.calls.next})
	case shared[e.Kind]:
		return c.shared.advance(m, Place{e.Location, c.shared.next})
	default:
		return Unmarked
	}
}

func (c *counter) advance(m *Marks, p Place) Verdict {
	bit := c.next & 63
	if bit == 0 {
		c.word = m.words[p]
	}
	c.next++
	v := Orphan
	for v < Unmarked && c.word[v]>>bit&1 == 0 {
		v++
	}
	return v
}

// MakePlain turns a non-blocking message into a blocking one, which needs no request.
func MakePlain(e *model.Event) {
	switch e.Message().Request = 0; e.Kind {
	case model.Isend:
		e.Kind = model.Send
	case model.Irecv:
		e.Kind = model.Recv
	}
}
