package vtf3

import (
	"errors"
	"fmt"
	"math"
)

// code is the number of a record type.
type code uint16

// The values that stand for "none".
const (
	noCPU    = -1
	noComm   = -32767
	noJob    = -9999999
	noNumber = -1
)

// state is what the model calls a region. Its number counts within its activity.
type state struct{ activity, number int32 }

var noState = state{0, noNumber}

// place is a line of a source file. The zero value is no place.
type place struct {
	file, line int32
	isSet      bool
}

// exchangeKind says how an exchange moves on the call stack.
type exchangeKind uint8

const (
	flatTo exchangeKind = iota // only names the state that is current now
	downTo                     // enters the state
	upTo                       // leaves the current state and names its caller
	upFrom                     // leaves the state
)

var exchangeWords = []string{"TO", "DOWNTO", "UPTO", "UPFROM"}

// The directions of I/O.
const (
	reading = 1
	writing = 2
)

var directionWords = []string{reading: "READ", writing: "WRITE"}

// ticks is a time or a duration. Nearly all are whole numbers, which must not pass through a
// float64; the fractional and negative ones are in odd.
type ticks struct {
	whole uint64
	odd   float64
}

func (t ticks) float() float64 { return float64(t.whole) + t.odd }

func (t ticks) before(other ticks) bool {
	if t.odd == 0 && other.odd == 0 {
		return t.whole < other.whole
	}
	return t.float() < other.float()
}

func ticksOf(f float64) (ticks, bool) {
	switch whole := int64(f); {
	case !(f > -(1<<62) && f < 1<<64):
		return ticks{}, false
	case f >= 1<<62:
		return ticks{whole: uint64(f)}, true
	case whole >= 0 && float64(whole) == f:
		return ticks{whole: uint64(whole)}, true
	default:
		return ticks{odd: f}, true
	}
}

// record is any record, apart from how it is spelled. Its layout says which fields are in use.
type record struct {
	scalars
	// text is a name or a comment. For a record that is not understood, it is the whole payload,
	// or the line after the time.
	text  []byte
	list  []int32
	names [][]byte
}

type scalars struct {
	exchange
	time, duration ticks
	period         float64
	size, received int64
	value          uint64

	cpu, peer        int32 // from 0; the peer of a collective operation is its root
	token, comm, tag int32
	count, direction int32
	sourceToken      int32

	code       code
	isEvent    bool
	isUnread   bool // the record is not understood
	hasSurplus bool // the line has further fields, which are not understood
}

// exchange holds the fields that follow the CPU in an exchange.
type exchange struct {
	from, to state
	source   place
	job      int32
	kind     exchangeKind
}

var (
	plainExchange = exchange{from: noState, to: noState, job: noJob}
	blankScalars  = scalars{exchange: plainExchange, comm: noComm, direction: reading}
)

// reset makes r a record of the given type whose optional fields are absent.
func (r *record) reset(c code) *record {
	r.scalars, r.text, r.list, r.names = blankScalars, nil, r.list[:0], r.names[:0]
	r.code = c
	return r
}

// hasCPU reports whether the record is an event that is known to happen on r.cpu.
func (r *record) hasCPU() bool { return r.isEvent && !r.isUnread && r.code != codeComment }

// check finds the values that no writer can have meant.
func (r *record) check() error {
	switch {
	case r.hasCPU() && r.cpu < 0, r.code == codeCPUName && r.cpu < 0:
		return errors.New("the CPU number is below that of the first CPU")
	case r.direction != reading && r.direction != writing:
		return fmt.Errorf("%d is not a direction of I/O", r.direction)
	case r.code == codePeriod && !(r.period >= 1e-18 && r.period <= math.MaxInt32):
		return fmt.Errorf("%g seconds is not a possible clock period", r.period)
	case r.code == codeCPUCounts || r.code == codeThreadCounts:
		for _, count := range r.list {
			if count < 0 {
				return fmt.Errorf("%d is not a count", count)
			}
		}
	}
	return nil
}
