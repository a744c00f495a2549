// Package wire spells VTF3's records in ASCII and in binary, following the tables in confirmed.go
// and inferred.go. It knows their fields and not what they mean.
package wire

import (
	"errors"
	"fmt"
	"math"
)

// Code is the number of a record type.
type Code uint16

// The values that stand for "none".
const (
	NoCPU    = -1
	NoComm   = -32767
	NoJob    = -9999999
	NoNumber = -1
)

// MinPeriod is the shortest clock period, in seconds.
const MinPeriod = 1e-18

// State is what the model calls a region. Its number counts within its activity.
type State struct{ Activity, Number int32 }

// NoState is the state of a CPU outside any call.
var NoState = State{0, NoNumber}

// Place is a line of a source file. The zero value is no place.
type Place struct {
	File, Line int32
	IsSet      bool
}

// ExchangeKind says how an exchange moves on the call stack.
type ExchangeKind uint8

// The kinds of exchange.
const (
	FlatTo ExchangeKind = iota // only names the state that is current now
	DownTo                     // enters the state
	UpTo                       // leaves the current state and names its caller
	UpFrom                     // leaves the state
)

var exchangeWords = []string{"TO", "DOWNTO", "UPTO", "UPFROM"}

// The directions of I/O.
const (
	Reading = 1
	Writing = 2
)

var directionWords = []string{Reading: "READ", Writing: "WRITE"}

// Ticks is a time or a duration. Nearly all are whole numbers, which must not pass through a
// float64; the fractional and negative ones are in Odd.
type Ticks struct {
	Whole uint64
	Odd   float64
}

func (t Ticks) float() float64 { return float64(t.Whole) + t.Odd }

// Before reports whether t is earlier than other.
func (t Ticks) Before(other Ticks) bool {
	if t.Odd == 0 && other.Odd == 0 {
		return t.Whole < other.Whole
	}
	return t.float() < other.float()
}

func ticksOf(f float64) (Ticks, bool) {
	switch whole := int64(f); {
	case !(f > -(1<<62) && f < 1<<64):
		return Ticks{}, false
	case f >= 1<<62:
		return Ticks{Whole: uint64(f)}, true
	case whole >= 0 && float64(whole) == f:
		return Ticks{Whole: uint64(whole)}, true
	default:
		return Ticks{Odd: f}, true
	}
}

// Record is any record, apart from how it is spelled. Its layout says which fields are in use.
type Record struct {
	scalars
	// Text is a name or a comment. For a record that is not understood, it is the whole payload,
	// or the line after the time.
	Text  []byte
	List  []int32
	Names [][]byte
}

type scalars struct {
	exchange
	Time, Duration Ticks
	Period         float64
	Size, Received int64
	Value          uint64

	CPU, Peer        int32 // from 0; the peer of a collective operation is its root
	Token, Comm, Tag int32
	Count, Direction int32
	SourceToken      int32

	Code       Code
	IsEvent    bool
	IsUnread   bool // the record is not understood
	HasSurplus bool // the line has further fields, which are not understood
}

// exchange holds the fields that follow the CPU in an exchange.
type exchange struct {
	From, To State
	Source   Place
	Job      int32
	Kind     ExchangeKind
}

var (
	blankExchange = exchange{From: NoState, To: NoState, Job: NoJob}
	blankScalars  = scalars{exchange: blankExchange, Comm: NoComm, Direction: Reading}
)

// Reset makes r a record of the given type whose optional fields are absent.
func (r *Record) Reset(c Code) *Record {
	r.scalars = blankScalars
	r.Text = nil
	r.List = r.List[:0]
	r.Names = r.Names[:0]
	r.Code = c
	return r
}

// HasCPU reports whether the record is an event that is known to happen on r.CPU.
func (r *Record) HasCPU() bool { return r.IsEvent && !r.IsUnread && r.Code != CodeComment }

// isBareMessage reports whether the record is a message without a source line.
func (r *Record) isBareMessage() bool {
	return (r.Code == CodeSend || r.Code == CodeRecv) && !r.Source.IsSet && !r.IsUnread
}

// check finds the values that no writer can have meant.
func (r *Record) check() error {
	switch {
	case r.HasCPU() && r.CPU < 0, r.Code == CodeCPUName && r.CPU < 0:
		return errors.New("the CPU number is below that of the first CPU")
	case r.Direction != Reading && r.Direction != Writing:
		return fmt.Errorf("%d is not a direction of I/O", r.Direction)
	case r.Code == CodePeriod && !(r.Period >= MinPeriod && r.Period <= math.MaxInt32):
		return fmt.Errorf("%g seconds is not a possible clock period", r.Period)
	case r.Code == CodeCPUCounts || r.Code == CodeThreadCounts:
		for _, count := range r.List {
			if count < 0 {
				return fmt.Errorf("%d is not a count", count)
			}
		}
	}
	return nil
}
