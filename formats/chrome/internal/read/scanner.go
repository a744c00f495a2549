package read

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/parquet-go/jsonlite"
)

const (
	// maxPiece bounds an event, and any single string or number outside the events.
	maxPiece = 64 << 20
	// maxNesting bounds the arrays and objects inside one value.
	maxNesting = 64
)

// damageError is a fault of the text, unlike a failure to read it.
type damageError string

func (e damageError) Error() string { return string(e) }

const errCutShort damageError = "the file ends too early"

var (
	errLong = damageError(fmt.Sprintf("an event or a value is longer than the limit of %d MiB", maxPiece>>20))
	errDeep = damageError(fmt.Sprintf("a value is nested deeper than the limit of %d levels", maxNesting))
)

func isDamage(err error) bool {
	_, ok := errors.AsType[damageError](err)
	return ok
}

func unexpected(token, wanted string) error {
	if token == "" {
		return errCutShort
	}
	return damageError(fmt.Sprintf("expected %s, found %.40q", wanted, token))
}

// scanner moves a window over a file, for a tokenizer that works in memory. Every string that it
// gives is a view of its buffers, and has to be cloned if it is to outlast the next piece.
type scanner struct {
	in     io.Reader
	buffer []byte
	window string // the filled part of buffer
	isLast bool   // the window reaches the end of the file
	// The bytes and the lines before the window.
	offset, lines int64

	tokens jsonlite.Tokenizer
	latest string // token, or "" at the end of the window
	start  int    // of the current piece's first token
	end    int    // of the latest whole piece
	spelt  []byte // the texts of this piece that are not in the window as they stand
}

func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// next returns the next token, or "" at the end of the window.
func (s *scanner) next() string {
	s.latest, _ = s.tokens.Next()
	return s.latest
}

// position returns where the latest token starts in the window.
func (s *scanner) position() int {
	if s.latest == "" {
		return len(s.window)
	}
	return int(uintptr(unsafe.Pointer(unsafe.StringData(s.latest))) - uintptr(unsafe.Pointer(unsafe.StringData(s.window))))
}

// place names a position of the window. A file may well be one line.
func (s *scanner) place(position int) string {
	line := s.lines + int64(strings.Count(s.window[:position], "\n")) + 1
	return fmt.Sprintf("line %d, offset %d", line, s.offset+int64(position))
}

// piece runs parse on the tokens that follow, and again if they have reached beyond the window.
// It moves on only if parse succeeds.
func (s *scanner) piece(parse func(first string) error) error {
	for {
		s.tokens = *jsonlite.Tokenize(s.window[s.end:])
		s.spelt = s.spelt[:0]
		first := s.next()
		s.start = s.position()
		err := parse(first)
		if end := s.position() + len(s.latest); end < len(s.window) || s.isLast {
			if err == nil {
				s.end = end
			}
			return err
		}
		s.end = s.start
		if err := s.fill(); err != nil {
			return err
		}
	}
}

// token takes one token as a piece. It is "" at the end of the file.
func (s *scanner) token() (string, error) {
	err := s.piece(func(string) error { return nil })
	return s.latest, err
}

// fill drops what has been passed, and reads on.
func (s *scanner) fill() error {
	kept := len(s.window) - s.end
	if kept >= maxPiece {
		return errLong
	}
	s.lines += int64(strings.Count(s.window[:s.end], "\n"))
	s.offset += int64(s.end)
	copy(s.buffer, s.window[s.end:])
	if kept == len(s.buffer) {
		more := min(max(kept, 4096), maxPiece-kept)
		s.buffer = slices.Grow(s.buffer, more)[:kept+more]
	}
	n, err := io.ReadFull(s.in, s.buffer[kept:])
	s.window, s.latest = view(s.buffer[:kept+n]), ""
	s.start, s.end = 0, 0
	s.isLast = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	if s.isLast {
		return nil
	}
	return err
}

func isString(token string) bool { return token != "" && token[0] == '"' }

// text returns the content of a string, or any other value as it is written.
func (s *scanner) text(token string) string {
	if len(token) < 2 || token[0] != '"' {
		return token
	}
	inner := token[1 : len(token)-1]
	if strings.IndexByte(inner, '\\') < 0 {
		return inner
	}
	spelt, err := jsonlite.AppendUnquote(s.spelt, token)
	if err != nil { // some producers escape nothing, such as a Windows path
		return inner
	}
	text := view(spelt[len(s.spelt):])
	s.spelt = spelt
	return text
}

// member moves to an object's next member, and returns its key and the first token of its value.
// At the end of the object the key is "".
func (s *scanner) member(isFirst bool) (key, value string, err error) {
	key = s.next()
	if key == "}" {
		return "", "", nil
	}
	if !isFirst {
		if key != "," {
			return "", "", unexpected(key, "a comma or }")
		}
		key = s.next()
		if key == "}" {
			return "", "", nil
		}
	}
	if !isString(key) {
		return "", "", unexpected(key, "a key")
	}
	if colon := s.next(); colon != ":" {
		return "", "", unexpected(colon, "a colon")
	}
	return key, s.next(), nil
}

// value takes the value that starts with a token. An array or an object comes as JSON without spaces.
func (s *scanner) value(first string) (string, error) {
	if first != "" && !isPunctuation[first[0]] {
		return first, nil
	}
	start := len(s.spelt)
	err := s.spell(first, 0)
	return view(s.spelt[start:]), err
}

var isPunctuation = [256]bool{'[': true, ']': true, '{': true, '}': true, ',': true, ':': true}

func (s *scanner) spell(first string, depth int) error {
	s.spelt = append(s.spelt, first...)
	switch {
	case depth > maxNesting:
		return errDeep
	case first == "[":
		return s.spellArray(depth)
	case first == "{":
		return s.spellObject(depth)
	case first == "" || isPunctuation[first[0]]:
		return unexpected(first, "a value")
	default:
		return nil
	}
}

func (s *scanner) spellArray(depth int) error {
	for token := s.next(); token != "]"; {
		if err := s.spell(token, depth+1); err != nil {
			return err
		}
		token = s.next()
		if token == "," {
			s.spelt = append(s.spelt, ',')
			token = s.next()
		} else if token != "]" {
			return unexpected(token, "a comma or ]")
		}
	}
	s.spelt = append(s.spelt, ']')
	return nil
}

func (s *scanner) spellObject(depth int) error {
	for isFirst := true; ; isFirst = false {
		key, value, err := s.member(isFirst)
		if key == "" {
			s.spelt = append(s.spelt, '}')
			return err
		}
		if !isFirst {
			s.spelt = append(s.spelt, ',')
		}
		s.spelt = append(append(s.spelt, key...), ':')
		if err := s.spell(value, depth+1); err != nil {
			return err
		}
	}
}
