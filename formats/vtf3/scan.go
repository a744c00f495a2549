package vtf3

import (
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// scanner reads the records of a file in one of the encodings.
type scanner interface {
	// next fills r, whose slices last until the next call. After a *model.DamageError it goes
	// on with the next record if it can find one, and otherwise with io.EOF.
	next(r *record) error
	// place says where the latest record is.
	place() string
}

func newScanner(part model.Part, buffer int, progress func(int64)) scanner {
	buffer = int(min(int64(buffer), part.Size+1))
	if probeBinary(part) {
		return newBinaryScanner(part, buffer, progress)
	}
	return newTextScanner(part, buffer, progress)
}

func probeBinary(part model.Part) bool {
	return string(fileio.Head(part, len(binaryMagic))) == binaryMagic
}

// What probeText looks at.
const (
	probeBytes   = 1 << 20
	probeRecords = 32
)

// probeText takes a file that has an ASCII header, or that starts with lines in VTF3's style of
// which one is unmistakable.
func probeText(part model.Part) bool {
	part.Size = min(part.Size, probeBytes)
	in, r := newTextScanner(part, 4<<10, nil), new(record)
	for others := 0; others < probeRecords; {
		err := in.next(r)
		switch {
		case in.header != "":
			return true
		case errors.Is(err, io.EOF), errors.Is(err, errNoRecord) && others == 0:
			return false
		case err != nil, r.isUnread, r.code == codeVersion, r.code == codeCreator, r.code == codeUnmerged:
			others++
		case r.code != codeComment:
			return true
		}
	}
	return false
}
