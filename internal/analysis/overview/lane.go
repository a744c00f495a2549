package overview

import (
	"math"

	"github.com/tracecvt/tracecvt/internal/relate"
)

// whole is the weight of one location for the whole time of a cell. Weights are integers, so that
// their sums do not depend on the order in which the locations are read.
const whole = 1 << 12

// cell sums up one column of one row.
type cell struct {
	weights [classCount]uint32
	samples [activityCount]sample
}

// sample is the region that stands for a class of many: the one with the longest unbroken stretch.
type sample struct {
	weight  uint16
	isMixed bool // the class has other regions in the cell, too
	region  relate.Region
}

func (s *sample) merge(other sample) {
	isMixed := s.isMixed || other.isMixed || s.weight > 0 && s.region != other.region
	if other.weight > s.weight || other.weight == s.weight && other.region < s.region {
		*s = other
	}
	s.isMixed = isMixed
}

// lane spreads the time of one location over the cells of a row.
type lane struct {
	row    *row
	edges  []uint64
	column int
	now    uint64
	// What runs since now.
	region relate.Region
	class  class
	// The column so far, in ticks.
	spent   [classCount + 1]uint64
	longest [activityCount]uint64
	samples [activityCount]sample
}

func newLane(r *row, a *axis) lane {
	return lane{row: r, edges: a.edges, now: a.edges[0], class: noCall}
}

// change says what runs from a time on.
func (l *lane) change(now uint64, region relate.Region, to class) {
	if now > l.edges[l.column+1] {
		now = l.cross(now)
	}
	l.spend(now)
	l.region, l.class = region, to
}

// cross completes the columns before a time, and returns the time as far as the axis has it.
func (l *lane) cross(now uint64) uint64 {
	now = min(now, l.edges[len(l.edges)-1])
	l.row.mutex.Lock()
	defer l.row.mutex.Unlock()
	for now > l.edges[l.column+1] {
		l.spend(l.edges[l.column+1])
		l.flush()
		l.column++
	}
	return now
}

func (l *lane) spend(until uint64) {
	if until <= l.now {
		return
	}
	ticks := until - l.now
	l.now = until
	l.spent[l.class] += ticks
	if l.class >= activityCount {
		return
	}
	longest, s := &l.longest[l.class], &l.samples[l.class]
	s.isMixed = s.isMixed || *longest > 0 && s.region != l.region
	if ticks > *longest {
		*longest, s.region = ticks, l.region
	}
}

// flush adds the column to the row, which must be locked.
func (l *lane) flush() {
	scale := whole / float64(l.edges[l.column+1]-l.edges[l.column])
	// The shortest call still shows.
	weigh := func(ticks uint64) uint32 { return uint32(max(math.RoundToEven(float64(ticks)*scale), 1)) }
	for c, ticks := range l.spent[:classCount] {
		if ticks == 0 {
			continue
		}
		if l.row.cells == nil {
			l.row.cells = make([]cell, len(l.edges)-1)
		}
		cell := &l.row.cells[l.column]
		cell.weights[c] += weigh(ticks)
		l.spent[c] = 0
		if class(c) < activityCount {
			l.samples[c].weight = uint16(weigh(l.longest[c]))
			cell.samples[c].merge(l.samples[c])
			l.longest[c], l.samples[c] = 0, sample{}
		}
	}
}

func (l *lane) close() {
	l.row.mutex.Lock()
	defer l.row.mutex.Unlock()
	l.flush()
}
