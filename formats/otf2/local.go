package otf2

import (
	"errors"
	"math"
	"sort"

	"github.com/tracecvt/tracecvt/model"
)

// corrections are what a location's local definitions do to its events.
type corrections struct {
	tables *mappingTables // nil if there are none
	clock  clockOffsets

	tableCount, repeatedTables int64
}

var errOffsetOrder = errors.New("the times of the clock offsets do not increase")

// readLocal returns the corrections before any damage, and passes the other records on.
func readLocal(file model.Part, chunkSize int64, other func(id uint8, fields *cursor) error) (corrections, error) {
	var fix corrections
	err := eachRecord(file, chunkSize, func(id uint8, c *cursor) error {
		switch id {
		case idMappingTable:
			return fix.addTable(c)
		case idClockOffset:
			return fix.addOffset(c)
		default:
			return other(id, c)
		}
	})
	return fix, err
}

func (fix *corrections) addTable(c *cursor) error {
	mappingType, table := int(c.u8()), readMappingTable(c)
	if c.err != nil {
		return c.err
	}
	if fix.tableCount++; fix.tables == nil {
		fix.tables = new(mappingTables)
	}
	switch {
	case mappingType >= len(fix.tables): // no known field is of this type
	case fix.tables[mappingType] != nil:
		fix.repeatedTables++
	default:
		fix.tables[mappingType] = table
	}
	return nil
}

func (fix *corrections) addOffset(c *cursor) error {
	point := clockOffset{time: c.fixed(8), offset: int64(c.packed(8))}
	if c.err != nil {
		return c.err
	}
	if n := len(fix.clock); n > 0 {
		last := &fix.clock[n-1]
		if point.time <= last.time {
			return errOffsetOrder
		}
		last.slope = float64(point.offset-last.offset) / float64(point.time-last.time)
	}
	fix.clock = append(fix.clock, point)
	return nil
}

// memory returns roughly how many bytes a reader spends on the corrections.
func (fix *corrections) memory() int {
	size := 24 * cap(fix.clock)
	for _, kind := range refKinds {
		if table := fix.tables.of(kind); table != nil {
			size += table.memory()
		}
	}
	return size
}

// clockOffset is how far a location's clock was behind at one of its times.
type clockOffset struct {
	time   uint64
	offset int64
	slope  float64 // towards the next point
}

// clockOffsets ascend in time. Times between and beyond them are interpolated exactly as the
// library does it, which ignores a single point.
type clockOffsets []clockOffset

func (points clockOffsets) changeTimes() bool {
	for _, p := range points {
		if p.offset != 0 {
			return len(points) > 1
		}
	}
	return false
}

// apply needs at least two points.
func (points clockOffsets) apply(time uint64) uint64 {
	p := &points[0]
	if len(points) > 2 {
		p = &points[sort.Search(len(points)-2, func(i int) bool { return time <= points[i+1].time })]
	}
	distance := float64(time - p.time)
	if time < p.time {
		distance = -float64(p.time - time)
	}
	return time + uint64(p.offset+int64(math.RoundToEven(p.slope*distance)))
}

// correct turns the times of events from local into global ones.
func (points clockOffsets) correct(events []model.Event) {
	for i := range events {
		e := &events[i]
		if e.Time = points.apply(e.Time); e.Kind == model.BufferFlush {
			e.Control().Stop = points.apply(e.Control().Stop)
		}
	}
}
