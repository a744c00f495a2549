package wire

import (
	"unicode/utf8"

	"github.com/tracecvt/tracecvt/model"
)

// Speller appends records to out in one of the encodings.
type Speller interface {
	// Fork returns a speller for another goroutine, once all definitions are spelled.
	Fork(lose func(model.Cause)) Speller
	Start(out []byte) []byte
	Record(out []byte, r *Record) []byte
	// Most records are exchanges without optional fields. Call puts one together from two parts
	// that are prepared once: that of its CPU, and that of its kind and state.
	CPUPart(r *Record) []byte
	StatePart(r *Record) []byte
	Call(out []byte, time uint64, cpuPart, statePart *Snippet) []byte
}

// Snippet is a prepared part of a record. A short one is copied by a few moves, without a call.
type Snippet struct {
	short  [48]byte
	length int
	long   []byte
}

// NewSnippet prepares bytes, which it may keep.
func NewSnippet(bytes []byte) Snippet {
	s := Snippet{length: len(bytes)}
	if copy(s.short[:], bytes) < len(bytes) {
		s.long = bytes
	}
	return s
}

func (s *Snippet) appendTo(out []byte) []byte {
	end := len(out)
	if s.long != nil {
		return append(out, s.long...)
	} else if cap(out)-end < len(s.short) {
		return append(out, s.short[:s.length]...)
	}
	// Assigning the whole array would call memmove, in case the two overlap.
	type piece = [16]byte
	to := out[end : end+len(s.short)]
	*(*piece)(to) = piece(s.short[:])
	*(*piece)(to[16:]) = piece(s.short[16:])
	*(*piece)(to[32:]) = piece(s.short[32:])
	return out[:end+s.length]
}

// shorten cuts text to limit bytes, between two characters.
func shorten(text []byte, limit int, lose func(model.Cause)) []byte {
	if len(text) <= limit {
		return text
	}
	lose(textCut)
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}

// What a speller reports when a value does not fit its encoding.
var (
	textCut           = model.Cause{Code: "text-cut", Fields: "name data", Reason: "a text is cut to the length that VTF3 holds"}
	lineBreakReplaced = model.Cause{Code: "line-break-replaced", Fields: "name data", Reason: "a line break or NUL in a text becomes a blank"}
	quoteReplaced     = model.Cause{Code: "quote-replaced", Fields: "name", Reason: "a double quote in a name becomes a single quote"}
	activityRenamed   = model.Cause{Code: "reserved-name", Fields: "name", Reason: "the activity " + noActivity + " is renamed, since VTF3 reserves that name"}
	timeImprecise     = model.Cause{Code: "time-imprecise", Fields: "time duration", Reason: "a time above 2^53 ticks is rounded"}
)
