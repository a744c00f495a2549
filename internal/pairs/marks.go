package pairs

import (
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Place names an event by its number among those of its location, not counting derived records.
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
type Cursor struct {
	next uint64
	word verdictBits
}

// Next returns the verdict on the location's next event.
func (c *Cursor) Next(m *Marks, at topology.Loc) Verdict {
	bit := c.next & 63
	if bit == 0 {
		c.word = m.words[Place{at, c.next}]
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
