package wire

import (
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// Scanner reads the records of a file in one of the encodings.
type Scanner interface {
	// Next fills r, whose slices last until the next call. After a *model.DamageError it goes
	// on with the next record if it can find one, and otherwise with io.EOF.
	Next(r *Record) error
	// Place says where the latest record is.
	Place() string
	// ActivityName returns the name for which a line's activity has been given a token, or "".
	ActivityName(token int32) string
}

// NewScanner reads a file in whichever encoding it has. Progress may be nil.
func NewScanner(part model.Part, buffer int, progress func(int64)) Scanner {
	buffer = int(min(int64(buffer), part.Size+1))
	if ProbeBinary(part) {
		return newBinaryScanner(part, buffer, progress)
	}
	return newTextScanner(part, buffer, progress)
}

// ProbeBinary takes a file that starts like binary VTF3.
func ProbeBinary(part model.Part) bool {
	return string(fileio.Head(part, len(binaryMagic))) == binaryMagic
}

// What probeText looks at.
const (
	probeBytes   = 1 << 20
	probeRecords = 32
)

// ProbeText takes a file that has an ASCII header, or that starts with lines in VTF3's style of
// which one is unmistakable.
func ProbeText(part model.Part) bool {
	part.Size = min(part.Size, probeBytes)
	in := newTextScanner(part, 4<<10, nil)
	r := new(Record)
	for others := 0; others < probeRecords; {
		err := in.Next(r)
		switch {
		case in.header != "":
			return true
		case errors.Is(err, io.EOF), others == 0 && (errors.Is(err, errNoRecord) || errors.Is(err, fileio.ErrZeroed)):
			return false
		case err != nil, r.IsUnread, r.Code == CodeVersion, r.Code == CodeCreator, r.Code == CodeUnmerged:
			others++
		case r.Code != CodeComment:
			return true
		}
	}
	return false
}
