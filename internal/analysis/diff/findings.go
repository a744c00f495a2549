package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/model"
)

// difference is a result.Difference with the pair of locations, which orders those of one time.
type difference struct {
	result.Difference
	pair int
}

// findings counts differences, and keeps the earliest in full.
type findings struct {
	count int64
	first []difference
	show  int
	tallies
}

// tallies sorts the differences the way a ledger declares them.
type tallies map[aspect]*tally

// aspect is one way in which the records of a class differ.
type aspect struct{ class, field string }

type tally struct {
	count int64
	first difference
	// For a field that refers to a definition: its kind, and the distinct changes.
	target  model.Kind
	renames map[rename]bool
}

type rename struct{ from, to string }

// mostRenames bounds the memory of comparing traces that have nothing in common.
const mostRenames = 1 << 16

func newFindings(show int) findings {
	return findings{first: []difference{}, show: show, tallies: tallies{}}
}

func earlier(x, y difference) int {
	return cmp.Or(cmp.Compare(x.Nanoseconds, y.Nanoseconds), cmp.Compare(x.pair, y.pair))
}

// add counts the difference at a place. It calls describe only if the difference is to be shown.
func (f *findings) add(place difference, changes []change, describe func() difference) {
	f.count++
	if len(f.first) < f.show || f.show > 0 && earlier(place, f.first[f.show-1]) < 0 {
		f.keep(describe())
	}
	for _, c := range changes {
		t := f.of(aspect{place.Class, c.field})
		t.count++
		if t.count == 1 || earlier(place, t.first) < 0 {
			t.first = describe()
		}
		if c.target != 0 && len(t.renames) < mostRenames {
			t.target = c.target
			t.renames[rename{c.from, c.to}] = true
		}
	}
}

// keep puts d after those that are not later, which were found before it.
func (f *findings) keep(d difference) {
	place, _ := slices.BinarySearchFunc(f.first, d, func(x, y difference) int { return cmp.Or(earlier(x, y), -1) })
	f.first = slices.Insert(f.first, place, d)
	f.first = f.first[:min(len(f.first), f.show)]
}

func (t tallies) of(a aspect) *tally {
	if t[a] == nil {
		t[a] = &tally{renames: map[rename]bool{}}
	}
	return t[a]
}

func (f *findings) merge(other *findings) {
	f.count += other.count
	for _, d := range other.first {
		f.keep(d)
	}
	for a, theirs := range other.tallies {
		ours := f.of(a)
		if ours.count == 0 || earlier(theirs.first, ours.first) < 0 {
			ours.first = theirs.first
		}
		ours.count += theirs.count
		ours.target = cmp.Or(ours.target, theirs.target)
		maps.Copy(ours.renames, theirs.renames)
	}
}
