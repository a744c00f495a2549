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
	// Close ends the goroutines that read ahead.
	Close()
}

// ScanOptions are as in [model.ReadOptions], but only Buffer has to be set.
type ScanOptions struct {
	Buffer, Workers int
	Progress        func(int64)
	// Skims lets the scanner leave out exchanges that tell nothing new: it has given one on the same
	// CPU and one with the same further fields, and gives the exchanges around them in time.
	Skims bool
}

// NewScanner reads a file in whichever encoding it has.
func NewScanner(part model.Part, options ScanOptions) Scanner {
	options.Buffer = int(min(int64(options.Buffer), part.Size+1))
	if ProbeBinary(part) {
		return newBinaryScanner(part, options.Buffer, options.Progress)
	}
	return newTextScanner(part, options)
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
	in := newTextScanner(part, ScanOptions{Buffer: 4 << 10})
	defer in.Close()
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
