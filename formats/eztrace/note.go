package eztrace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tracecvt/tracecvt/internal/litl"
	"github.com/tracecvt/tracecvt/model"
)

// A note is an event that EZTrace never writes and its converter skips. The encoder keeps in
// notes what the format has no place for. Its data is the signature, a tag, a body and a NUL.
const (
	codeNote      = modulePthread | 0x0040
	noteSignature = "tcvt1\x00"
	maxNoteBody   = litl.MaxPortableData - len(noteSignature) - 2
)

// The tags of notes.
const (
	noteSystem      = 'S' // the uname of a process in an archive
	noteDefinitions = 'D' // a piece of the definitions, in the first thread of the trace
	noteThread      = 'T' // the checksum of the definitions, and the thread's location
	noteRecord      = 'R' // a record of the thread's location
	noteGlobal      = 'G' // a record of no location
	noteLeave       = 'L' // a record that stands in for the next leave of a named region
	noteStart       = '+' // the start of a body that is too long for one note
)

func noteRules() []rule {
	return []rule{{code: codeNote, layout: textLayout, survey: (*survey).note, emit: func(t *thread, f fields) {
		if tag, _ := parseNote(f); tag == 0 {
			t.carry(&t.next)
		}
	}}}
}

// parseNote returns the tag 0 for an event that is not ours.
func parseNote(data []byte) (tag byte, body []byte) {
	if rest, ok := bytes.CutPrefix(data, []byte(noteSignature)); ok && len(rest) >= 2 {
		return rest[0], rest[1 : len(rest)-1]
	}
	return 0, nil
}

// appendNote encodes the events of a note.
func appendNote(to []byte, time uint64, tag byte, body []byte) []byte {
	for ; len(body) > maxNoteBody; body = body[maxNoteBody:] {
		pieceTag := byte(noteStart)
		if tag == noteDefinitions {
			pieceTag = tag
		}
		to = appendNote(to, time, pieceTag, body[:maxNoteBody])
	}
	to = litl.AppendHead(to, time, codeNote, litl.Raw, len(noteSignature)+len(body)+2)
	return append(append(append(append(to, noteSignature...), tag), body...), 0)
}

// processNotes is what the first pass finds in the notes of a process.
type processNotes struct {
	hasSystem   bool
	definitions []byte
	checksum    uint32
	threads     int // that have a note with this checksum
}

func (s *survey) note(f fields) {
	switch tag, body := parseNote(f); tag {
	case noteSystem:
		s.system, s.notes.hasSystem = string(body), true
	case noteDefinitions:
		s.notes.definitions = append(s.notes.definitions, body...)
	case noteThread:
		w := wire{data: body}
		s.notes.checksum, s.thread.location = uint32(w.number()), location(w.number())
		s.notes.threads++
	}
}

func threadNote(checksum uint32, at location) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, uint64(checksum)), uint64(at))
}

func checksumOf(definitions []byte) uint32 { return crc32.ChecksumIEEE(definitions) }

var errBadNote = errors.New("a note that tracecvt wrote is corrupt")

// restoreDefinitions takes the definitions from the notes if this package wrote all of the
// trace. Any other trace with notes is read as EZTrace's own tools would read it.
func (s *source) restoreDefinitions() error {
	if !slices.ContainsFunc(s.processes, func(p *process) bool { return p.notes.threads > 0 }) {
		return nil
	}
	first := s.processes[0]
	isStranger := func(p *process) bool {
		if p.notes.threads == 0 {
			return p.data != nil && len(p.data.Damage) == 0
		}
		return p.notes.checksum != first.notes.checksum
	}
	if first.notes.definitions == nil || slices.ContainsFunc(s.processes, isStranger) {
		s.findings.Warn("notes of tracecvt are not used, because rank 0 is missing or other files were added", 1, "")
		return nil
	}
	defs, kinds, ok := parseDefinitions(first.notes.definitions)
	first.notes.definitions = nil
	for _, p := range s.processes {
		for i := range p.threads {
			ok = ok && exists(defs, model.DefLocation, uint64(p.threads[i].location))
		}
	}
	if !ok {
		return s.tolerate(&model.DamageError{Path: first.path, Err: errBadNote})
	}
	s.defs, s.kinds, s.isOurs = defs, kinds, true
	return nil
}

// restore interprets an event of a trace that this package wrote. Its records are in the notes
// and the named regions; the other events restate them for the converter.
func (t *thread) restore(e *litl.Event) {
	switch {
	case e.Code == codeNote:
		t.restoreNote(parseNote(e.Data))
	case e.Code == codeUserLeave && len(t.stack) > 0:
		if t.top().region != 0 {
			t.add(model.Leave).Call().Region = t.top().region
		}
		t.stack = t.stack[:len(t.stack)-1]
	case e.Code&moduleMask == moduleUser && e.Type == litl.Raw && ruleFor(e.Code, e) != nil:
		// The number of the region follows its name. It is 0 if a note gives the record.
		_, after, _ := bytes.Cut(e.Data, []byte{0})
		region, _ := binary.Uvarint(after)
		if t.location == 0 || !exists(t.reader.defs, model.DefRegion, region) {
			t.badNote()
			region = 0
		}
		if t.push(userCall, model.Ref[model.Region](region)); region != 0 {
			t.add(model.Enter).Call().Region = t.top().region
		}
	}
}

func (t *thread) restoreNote(tag byte, body []byte) {
	if tag == noteStart || t.longNote != nil {
		if t.longNote = append(t.longNote, body...); tag == noteStart {
			return
		}
		body, t.longNote = t.longNote, nil
	}
	at := t.location
	switch tag {
	case noteRecord:
	case noteGlobal:
		at = 0
	case noteLeave:
		if len(t.stack) > 0 {
			t.top().region = 0
		}
	case noteDefinitions, noteThread, noteSystem:
		return
	default:
		t.badNote()
		return
	}
	r := t.reader
	if at == 0 && tag != noteGlobal || !r.record.parse(r.out, r.defs, body, at, t.time) {
		t.badNote()
	}
}

func (t *thread) badNote() {
	err := &model.DamageError{Path: t.path, Place: fmt.Sprint("thread ", t.number), Err: errBadNote}
	switch {
	case !t.reader.salvage:
		t.reader.fail(err)
	case !t.hasBadNote:
		t.hasBadNote = true
		t.reader.options.Ledger.Miss(err)
	}
}
