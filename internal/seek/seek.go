// Package seek is what a reader may offer beyond model.Reader, so that a cut need not read all that it leaves out.
package seek

import "github.com/tracecvt/tracecvt/model"

// Reader reads a stream that is stored in chunks. It has to be opened with one worker.
type Reader interface {
	model.Reader
	// Bookmark returns the place of the next event, unless the stream has ended or met damage.
	Bookmark() (mark Bookmark, ok bool)
	// Resume moves a reader that has not read yet to a bookmark of the same stream.
	Resume(Bookmark) error
	// SkipChunk moves to the start of the next chunk, if there is one.
	SkipChunk()
}

// Bookmark is a place in a stream. Only its reader knows what the fields mean.
type Bookmark struct {
	Offset       int64
	Time, Events uint64
}

// Of returns the means to move a reader, or nil. A reader that only watches another has a method Unwrap.
func Of(reader model.Reader) Reader {
	switch r := reader.(type) {
	case Reader:
		return r
	case interface{ Unwrap() model.Reader }:
		return Of(r.Unwrap())
	default:
		return nil
	}
}
