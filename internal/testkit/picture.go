package testkit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

// Place is a thread of a rank.
type Place struct{ Rank, Thread int }

// Call is a call, or a Point if it has no length. Times are nanoseconds.
type Call struct {
	Place
	Name       string
	Start, End int64
}

// Arrow is a matched message.
type Arrow struct {
	From, To      Place
	Sent, Arrived int64
	Tag, Bytes    uint64
}

// Sample is one finite value of a counter.
type Sample struct {
	Rank  int
	Time  int64
	Value float64
}

// Picture is what an output shows, in any order.
type Picture struct {
	Calls   []Call
	Arrows  []Arrow
	Samples []Sample
}

// IsCall reports whether the slices and instants of a category are calls and points.
func IsCall(category string) bool {
	for kind := range model.Kinds() {
		if kind.Class() == category {
			return false
		}
	}
	return !strings.HasSuffix(category, "message") && !strings.HasSuffix(category, "arrow") && category != "collective" && category != "marker"
}

// IsRate reports whether the name of a curve is that of a counter's rate, whose points are no samples.
func IsRate(name string) bool { return strings.Contains(name+" ", " rate ") }

// Forward lets no arrow arrive before it is sent, as in a viewer.
func (p *Picture) Forward() *Picture {
	for i, arrow := range p.Arrows {
		p.Arrows[i].Arrived = max(arrow.Sent, arrow.Arrived)
	}
	return p
}

// Rename changes the names of the calls.
func (p *Picture) Rename(change func(string) string) *Picture {
	for i, call := range p.Calls {
		p.Calls[i].Name = change(call.Name)
	}
	return p
}

// Check fails the test unless got shows the same.
func (p *Picture) Check(t testing.TB, got *Picture) {
	t.Helper()
	SameItems(t, "calls", p.Calls, got.Calls)
	SameItems(t, "arrows", p.Arrows, got.Arrows)
	SameItems(t, "samples", p.Samples, got.Samples)
}

// SameItems fails the test unless both lists have the same items, in any order.
func SameItems[T comparable](t testing.TB, what string, want, got []T) {
	t.Helper()
	surplus := map[T]int{}
	for _, item := range got {
		surplus[item]++
	}
	for _, item := range want {
		surplus[item]--
	}
	var wrong []string
	for item, n := range surplus {
		if n != 0 {
			wrong = append(wrong, fmt.Sprintf("\n%+d × %.200s", n, fmt.Sprintf("%+v", item)))
		}
	}
	slices.Sort(wrong)
	if len(wrong) > 0 {
		t.Errorf("%d %s, want %d; %d differ: %s", len(got), what, len(want), len(wrong), wrong[:min(len(wrong), 10)])
	}
}
