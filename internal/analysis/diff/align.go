package diff

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// aligner walks pairs of sequences side by side, on one goroutine.
type aligner struct {
	*comparison
	findings
	pair     int
	x, y     cursor // in A and in B
	changed  []change
	rounding rounding
}

func newAligner(c *comparison) *aligner {
	return &aligner{comparison: c, findings: newFindings(c.Show)}
}

// alignPairs works until no pair is left.
func (w *aligner) alignPairs(ctx context.Context) error {
	for {
		w.pair = int(w.next.Add(1)) - 1
		if w.pair >= len(w.pairs) {
			return nil
		}
		p := w.pairs[w.pair]
		w.compareNames(p)
		for sequence := range sequencesPerLocation {
			if sequence == messageSequence {
				w.open(w.messageGroups[w.pair], sequence)
			} else {
				w.open([]pair{p}, sequence)
			}
			if err := w.align(ctx, sequence == callSequence); err != nil {
				return err
			}
		}
	}
}

// open starts both cursors at a sequence of some pairs.
func (w *aligner) open(pairs []pair, sequence int) {
	var inA, inB []topology.Loc
	for _, p := range pairs {
		isWholeTrace := p == pair{}
		if p.a != 0 || isWholeTrace {
			inA = append(inA, p.a)
		}
		if p.b != 0 || isWholeTrace {
			inB = append(inB, p.b)
		}
	}
	w.x.open(w.a.reduced, inA, sequence)
	w.y.open(w.b.reduced, inB, sequence)
}

func (w *aligner) compareNames(p pair) {
	from, to := w.a.name(p.a.Value()), w.b.name(p.b.Value())
	if from == to || !w.compares(locations) {
		return
	}
	d := difference{result.Difference{Class: locations, What: "name", Location: w.locationName()}, w.pair}
	if p.a != 0 {
		d.A = "Location " + strconv.Quote(from)
	} else {
		d.What = onlyInB
	}
	if p.b != 0 {
		d.B = "Location " + strconv.Quote(to)
	} else {
		d.What = onlyInA
	}
	w.add(d, []change{{d.What, model.DefLocation, from, to}}, func() difference { return d })
}

// align passes through both sequences. Unless they are ordered, records of one time may come in any order.
func (w *aligner) align(ctx context.Context, ordered bool) error {
	for steps := 0; w.x.left > 0 || w.y.left > 0; steps++ {
		if steps%blockEvents == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := w.x.fill(); err != nil {
			return err
		}
		if err := w.y.fill(); err != nil {
			return err
		}
		switch {
		case w.y.left == 0:
			w.onlyInA()
		case w.x.left == 0:
			w.onlyInB()
		case w.equal(0, 0):
			w.passEqual()
		default:
			w.resolve(ordered)
		}
	}
	return nil
}

func (w *aligner) lag(i, j int) float64 { return w.clocks.lag(moment{w.x.at(i).Time, w.y.at(j).Time}) }

func (w *aligner) sameTime(i, j int) bool { return math.Abs(w.lag(i, j)) < oneTick }

func (w *aligner) sameArguments(i, j int) bool {
	w.changed = w.changes(w.changed[:0], w.x.at(i), w.y.at(j))
	return len(w.changed) == 0
}

func (w *aligner) equal(i, j int) bool { return w.sameTime(i, j) && w.sameArguments(i, j) }

func (w *aligner) passEqual() {
	if lag := w.lag(0, 0); lag < w.rounding.least.lag || lag > w.rounding.most.lag {
		extreme := &w.rounding.most
		if lag < 0 {
			extreme = &w.rounding.least
		}
		*extreme = outlier{lag, w.describe(w.place("time", true), true, true)}
	}
	w.x.advance()
	w.y.advance()
}

// resolve passes at least one record where the current ones differ.
func (w *aligner) resolve(ordered bool) {
	inB, inA := w.findInB(), w.findInA()
	sameTime := w.sameTime(0, 0)
	surplus := w.x.left - w.y.left
	alike := sameTime && w.x.at(0).Kind == w.y.at(0).Kind
	switch {
	case inB > 0 && sameTime && (!ordered || w.endTogether(&w.y, inB)):
		w.y.pull(inB)
	case inA > 0 && sameTime && (!ordered || w.endTogether(&w.x, inA)):
		w.x.pull(inA)
	case alike && (surplus == 0 || w.x.simultaneous() == w.y.simultaneous()):
		w.differs(true) // with as many records on both sides, one found further on is a namesake
	case inA > 0 && (inB == 0 || surplus >= 0):
		w.onlyInA()
	case inB > 0:
		w.onlyInB()
	case alike, surplus == 0 && (sameTime || w.sameArguments(0, 0)):
		w.differs(sameTime)
	case sameTime && surplus > 0, !sameTime && w.lag(0, 0) > 0:
		w.onlyInA()
	default:
		w.onlyInB()
	}
}

// endTogether reports whether the records of one time, up to a later one, are calls that end. Their
// order means nothing, and a format that can only nest has to put the inner call first.
func (w *aligner) endTogether(c *cursor, ahead int) bool {
	return w.needs.Calls != model.CallsAsRecorded && c.onlyLeaves(ahead)
}

// findInB returns how far ahead B has the current record of A, or 0.
func (w *aligner) findInB() int {
	for j := 1; j < w.y.inSight() && w.lag(0, j) < oneTick; j++ {
		if w.equal(0, j) {
			return j
		}
	}
	return 0
}

// findInA returns how far ahead A has the current record of B, or 0.
func (w *aligner) findInA() int {
	for i := 1; i < w.x.inSight() && w.lag(i, 0) > -oneTick; i++ {
		if w.equal(i, 0) {
			return i
		}
	}
	return 0
}

// The differences that are no change of a field.
const (
	onlyInA = "only in A"
	onlyInB = "only in B"
)

func (w *aligner) onlyInA() {
	w.report([]change{{field: onlyInA}}, true, false)
	w.x.advance()
}

func (w *aligner) onlyInB() {
	w.report([]change{{field: onlyInB}}, false, true)
	w.y.advance()
}

func (w *aligner) differs(sameTime bool) {
	w.sameArguments(0, 0)
	if !sameTime {
		w.changed = append(w.changed, change{field: "time"})
	}
	w.report(w.changed, true, true)
	w.x.advance()
	w.y.advance()
}

// report records a difference in the current record of one side or of both.
func (w *aligner) report(changes []change, inA, inB bool) {
	d := w.place(changes[0].field, inA)
	w.add(d, changes, func() difference {
		var fields []string
		for _, c := range changes {
			fields = append(fields, c.field)
		}
		d.What = strings.Join(fields, ", ")
		return w.describe(d, inA, inB)
	})
}

// place starts a difference at the current record of A, or else of B.
func (w *aligner) place(what string, inA bool) difference {
	s, r := w.b, &w.y
	if inA {
		s, r = w.a, &w.x
	}
	e := r.at(0)
	d := difference{result.Difference{Class: e.Kind.Class(), What: what, Location: w.locationName(), Nanoseconds: w.nanoseconds(s, e.Time)}, w.pair}
	if p := w.pairs[w.pair]; inA && e.Location != p.a || !inA && e.Location != p.b { // a message of another thread
		d.Location = s.name(e.Location.Value())
	}
	return d
}

// nanoseconds counts from the origin of A to a time of either side.
func (c *comparison) nanoseconds(s *side, time uint64) int64 {
	clock := &c.a.defs.Clock
	origin := clock.Origin(c.a.earliest)
	if s == c.a {
		return between(clock, origin, time)
	}
	return between(clock, origin, c.clocks.anchor.a) + between(&s.defs.Clock, c.clocks.anchor.b, time)
}

func between(clock *model.Clock, from, to uint64) int64 {
	if to < from {
		return -clock.Nanoseconds(from - to)
	}
	return clock.Nanoseconds(to - from)
}

func (w *aligner) describe(d difference, inA, inB bool) difference {
	if inA {
		d.A = w.a.describe(w.x.at(0))
	}
	if inB {
		d.B = w.b.describe(w.y.at(0))
	}
	return d
}

func (w *aligner) locationName() string {
	switch p := w.pairs[w.pair]; {
	case p.a != 0:
		return w.a.name(p.a.Value())
	case p.b != 0:
		return w.b.name(p.b.Value())
	default:
		return "the whole trace"
	}
}

func (w *aligner) merge(other *aligner) {
	w.findings.merge(&other.findings)
	w.rounding.merge(&other.rounding)
}

func (w *aligner) checkRounding() {
	// A record that was paired with the wrong one would spread the lags too.
	if d, found := w.rounding.culprit(); found && w.count == 0 {
		w.add(d, []change{{field: "time"}}, func() difference { return d })
	}
}
