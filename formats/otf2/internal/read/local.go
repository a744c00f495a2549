package read

import (
	"errors"
	"math"
	"sort"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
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
func readLocal(file model.Part, chunkSize int64, other func(id uint8, fields *wire.Cursor) error) (corrections, error) {
	var fix corrections
	err := wire.EachRecord(file, chunkSize, func(id uint8, c *wire.Cursor) error {
		switch id {
		case wire.IDMappingTable:
			return fix.addTable(c)
		case wire.IDClockOffset:
			return fix.addOffset(c)
		default:
			return other(id, c)
		}
	})
	return fix, err
}

func (fix *corrections) addTable(c *wire.Cursor) error {
	mappingType, table := int(c.U8()), readMappingTable(c)
	if c.Err != nil {
		return c.Err
	}
	fix.tableCount++
	if fix.tables == nil {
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

func (fix *corrections) addOffset(c *wire.Cursor) error {
	point := clockOffset{time: c.Fixed(8), offset: int64(c.Packed(8))}
	if c.Err != nil {
		return c.Err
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
	for _, kind := range schema.RefKinds {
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
		if e.Kind <= model.Leave { // most events, which are spared the call
			e.Time = points.apply(e.Time)
		} else {
			relate.Retime(e, points.apply(e.Time), points.apply)
		}
	}
}
