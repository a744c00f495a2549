package overview

import (
	"fmt"
	"strings"
	"time"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

const mostColumns = 1000

// axis divides the time of a trace into columns. Its nanoseconds count from where --time does.
type axis struct {
	from, to    uint64   // nanoseconds: the first and the last event
	start, step uint64   // nanoseconds: round numbers, so that a window of columns reads well
	edges       []uint64 // ticks: column i lies between edges i and i+1
}

func newAxis(clock *model.Clock, first, last uint64) *axis {
	origin := clock.Origin(first)
	a := &axis{from: uint64(clock.Nanoseconds(first - origin)), to: uint64(clock.Nanoseconds(last - origin))}
	if clock.Ticks(time.Duration(a.to)) < last-origin {
		a.to++
	}
	oneTick := divideUp(1e9, clock.Resolution)
	a.step = roundUp(max(divideUp(a.to-a.from, mostColumns-1), oneTick), 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
	a.start = a.from - a.from%a.step
	for i := range max(divideUp(a.to-a.start, a.step), 1) + 1 {
		a.edges = append(a.edges, relate.Plus(origin, clock.Ticks(time.Duration(a.start+i*a.step))))
	}
	return a
}

func divideUp[N int | uint64](n, by N) N { return n/by + min(n%by, 1) }

// roundUp returns the least number from n on that is one of the factors times a power of ten.
func roundUp(n uint64, factors ...float64) uint64 {
	for power := 1.0; ; power *= 10 {
		for _, factor := range factors {
			if round := uint64(factor * power); round >= n {
				return round
			}
		}
	}
}

func (a *axis) columns() int { return len(a.edges) - 1 }

// spell gives a time exactly, as --time takes it, and in one unit for the whole axis.
func (a *axis) spell(nanoseconds uint64) string {
	unit, size, places := "ns", uint64(1), 0
	for _, larger := range []string{"us", "ms", "s"} {
		if a.to/size >= 1000 {
			unit, size, places = larger, size*1000, places+3
		}
	}
	fraction := strings.TrimRight(fmt.Sprintf(".%0*d", places, nanoseconds%size), ".0")
	return fmt.Sprint(nanoseconds/size, fraction, unit)
}

// times spells the edges. The outer two stop at the events, and so within any --time that was given.
func (a *axis) times() []string {
	times := make([]string, len(a.edges))
	for i := range times {
		times[i] = a.spell(min(max(a.start+uint64(i)*a.step, a.from), a.to))
	}
	return times
}

// mark is a text beside a plot, at a share of its width or height.
type mark struct {
	At   float64
	Text string
}

func (a *axis) marks() (marks []mark) {
	length := a.step * uint64(a.columns())
	every := roundUp(length/10, 1, 2, 5)
	for offset := (every - a.start%every) % every; offset <= length; offset += every {
		marks = append(marks, mark{float64(offset) / float64(length), a.spell(a.start + offset)})
	}
	return marks
}
