// Package litl reads and writes the files of LiTL, the container that EZTrace 1.x records into.
//
// A file holds one process, or several if it is an archive. A process has a table of threads,
// and a thread is a chain of chunks of events. Every layout and version is read; what is written
// is LiTL 0.1.9 for a 64-bit little-endian machine.
package litl

import (
	"encoding/binary"
	"fmt"
	"math"
)

// Type says how an event's data was recorded.
type Type uint8

// The types of events.
const (
	Regular Type = iota // words
	Raw                 // a string and its NUL
	Packed              // C values of their natural widths
	Offset              // bytes; no normal call writes it
)

// Event is one record of a thread.
type Event struct {
	Time uint64 // nanoseconds
	Code uint32
	Type Type
	// Data holds the words of a Regular event as 8 little-endian bytes each, whatever the file's
	// layout, and the bytes of any other event as they were recorded.
	Data []byte
}

const (
	// LinkCode is the code that ends a chunk. No other event can have it.
	LinkCode = 13
	// MaxData is the most data that an event may have to be read by this package.
	MaxData = 16 << 20
	// MaxPortableData is the most data that a Raw or Packed event may have to be read by LiTL.
	MaxPortableData = 1<<16 - 1 - longHead
)

// Sizes in the layout that is written.
const (
	shortHead = 14 // of a Regular or Offset event
	longHead  = 17 // of a Raw or Packed event
	linkSize  = shortHead + 8
	pairSize  = 16
)

// Error is damage at a place in a file.
type Error struct {
	Offset int64
	Err    error
}

func (e *Error) Error() string { return fmt.Sprintf("offset %d: %v", e.Offset, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

func damage(offset int64, format string, args ...any) *Error {
	return &Error{offset, fmt.Errorf(format, args...)}
}

var little = binary.LittleEndian

// Append encodes e in the layout that is written.
func Append(to []byte, e *Event) []byte {
	return append(AppendHead(to, e.Time, e.Code, e.Type, len(e.Data)), e.Data...)
}

// AppendHead is Append for a caller that goes on to append size bytes of data itself.
func AppendHead(to []byte, time uint64, code uint32, t Type, size int) []byte {
	to = append(little.AppendUint32(little.AppendUint64(to, time), code), byte(t))
	switch t {
	case Regular:
		return append(to, byte(size/8))
	case Offset:
		return append(to, byte(size))
	default:
		return little.AppendUint32(to, uint32(size))
	}
}

// IsPortable reports whether LiTL could read e once it is written.
func IsPortable(e *Event) bool {
	switch size := len(e.Data); {
	case e.Code == LinkCode, e.Type > Offset:
		return false
	case e.Type == Regular:
		return size%8 == 0 && size/8 <= math.MaxUint8
	case e.Type == Offset:
		return size <= math.MaxUint8
	default:
		return size <= MaxPortableData
	}
}

// Cut is the inverse of Append. It returns what follows the event, or false if from does not
// start with a whole one.
func Cut(from []byte, e *Event) (rest []byte, ok bool) {
	if len(from) < shortHead {
		return from, false
	}
	start, size := uint64(shortHead), uint64(from[13])
	e.Type = Type(from[12])
	switch {
	case e.Type == Regular:
		size *= 8
	case e.Type == Offset:
	case e.Type > Offset || len(from) < longHead:
		return from, false
	default:
		start, size = longHead, uint64(little.Uint32(from[13:]))
	}
	if size > MaxData || start+size > uint64(len(from)) {
		return from, false
	}
	e.Time, e.Code, e.Data = little.Uint64(from), little.Uint32(from[8:]), from[start:start+size]
	return from[start+size:], true
}
