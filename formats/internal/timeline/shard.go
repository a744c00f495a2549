package timeline

import (
	"context"
	"encoding/gob"
	"errors"
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var errOpenEnd = errors.New("--shard cannot end an asynchronous call that lasts until the last event of all locations (convert without --shard)")

// Save implements shard.Encoder. A name that is not UTF-8 counts once, however many shards use it.
// So a shard takes these out of its ledger, and Load meets them again.
func (s *sink) Save(_ context.Context, _ []int, to *gob.Encoder) error {
	t := &s.trace
	for _, note := range t.Ledger.Notes() {
		if note.Code == relate.DetachedOpen.Code && note.Kind == model.DetachedLeave {
			return errOpenEnd
		}
		if note.Kind == model.DefString && note.Code == notUTF8.Code {
			note.Count = -note.Count
			t.Ledger.Note(note)
		}
	}
	var names []string
	for name := range t.byText.Entries {
		if !utf8.ValidString(name) {
			names = append(names, name)
		}
	}
	return to.Encode(names)
}

// Load implements shard.Encoder.
func (s *sink) Load(from *gob.Decoder) error {
	var names []string
	err := from.Decode(&names)
	for _, name := range names {
		s.trace.Intern(name)
	}
	return err
}
