package read

import (
	"io"
	"strings"
)

// visitor takes the parts of a document. An error of its own ends the walk.
type visitor interface {
	// field takes a member beside the events. Its value is "" if it has been skipped.
	field(key, value string) error
	event(e *event) error
	// damaged returns nil if the walk is to go on with the next event.
	damaged(place string, cause error) error
}

// document is a file in any of its forms: an object with traceEvents, an array that need not be
// closed, or bare events. The commas between events are optional.
type document struct {
	scanner
	visitor
	current event
}

const eventsKey = "traceEvents"

const errNoEvents damageError = `not a Chrome trace: the file has no "traceEvents"`

// wantedSections are the members other than numbers and strings that a visitor is given whole.
var wantedSections = map[string]bool{"distributedInfo": true, "otherData": true, "communicators": true}

func newDocument(in io.Reader, buffer int, v visitor) *document {
	return &document{scanner: scanner{in: in, buffer: make([]byte, max(buffer, 4096))}, visitor: v}
}

// where returns the place of the damage that walk has returned.
func (d *document) where() string { return d.place(d.position()) }

func (d *document) walk() error {
	if err := d.fill(); err != nil {
		return err
	}
	d.end = len(d.window) - len(strings.TrimPrefix(d.window, "\ufeff"))
	first, err := d.token()
	switch {
	case err != nil:
		return err
	case first == "[":
		return d.events(false)
	case first != "{":
		return unexpected(first, "the [ or { that starts a Chrome trace")
	case isEventLine(d.window[d.start:]):
		d.end = d.start
		return d.events(false)
	default:
		return d.object()
	}
}

func isEventLine(text string) bool {
	line, _, _ := strings.Cut(text, "\n")
	s := scanner{window: line, isLast: true}
	var e event
	err := s.piece(func(first string) error { return e.parse(&s, first) })
	return err == nil && e.looksReal()
}

func (d *document) object() error {
	hasEvents := false
	for {
		token, err := d.token()
		switch {
		case err != nil:
			return err
		case token == "}":
			return d.finish(hasEvents)
		case token == ",":
			continue
		case !isString(token):
			return unexpected(token, "a key")
		}
		key := strings.Clone(d.text(token))
		hasEvents = hasEvents || key == eventsKey
		if err := d.section(key); err != nil {
			return err
		}
	}
}

func (d *document) finish(hasEvents bool) error {
	if !hasEvents {
		return errNoEvents
	}
	token, err := d.token()
	if err == nil && token != "" {
		return unexpected(token, "the end of the file")
	}
	return err
}

func (d *document) expect(wanted string) error {
	token, err := d.token()
	if err == nil && token != wanted {
		return unexpected(token, wanted)
	}
	return err
}

func (d *document) section(key string) error {
	if err := d.expect(":"); err != nil {
		return err
	}
	if key == eventsKey {
		if err := d.expect("["); err != nil {
			return err
		}
		if err := d.field(key, ""); err != nil {
			return err
		}
		return d.events(true)
	}
	var value string
	err := d.piece(func(first string) (err error) {
		value = ""
		if wantedSections[key] || first != "[" && first != "{" {
			value, err = d.value(first)
		}
		return err
	})
	if err == nil && value == "" {
		err = d.skipSection()
	}
	if err != nil {
		return err
	}
	return d.field(key, d.text(value))
}

// skipSection passes the rest of an array or an object of any size.
func (d *document) skipSection() error {
	for depth := 1; depth > 0; {
		token, err := d.token()
		if err != nil {
			return err
		}
		switch token {
		case "":
			return errCutShort
		case "[", "{":
			depth++
		case "]", "}":
			depth--
		}
	}
	return nil
}

// events reads to the end of the array if it is enclosed in an object. Otherwise it reads to the
// end of the file, which may be several files put together.
func (d *document) events(isEnclosed bool) error {
	var first string
	parse := func(token string) error {
		if token == "," {
			token = d.next()
			d.start = d.position()
		}
		first = token
		if token == "," || token == "]" || !isEnclosed && token == "[" || token == "" {
			return nil
		}
		return d.current.parse(&d.scanner, token)
	}
	for {
		err := d.piece(parse)
		switch {
		case isDamage(err) && !d.isAtEnd():
			err = d.skipDamage(err)
		case err != nil:
		case first == "" && isEnclosed:
			return errCutShort
		case first == "" || first == "]" && isEnclosed:
			return nil
		case first == "{":
			err = d.event(&d.current)
			if err != nil && isDamage(err) {
				err = d.damaged(d.place(d.start), err)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (d *document) isAtEnd() bool { return d.isLast && d.position()+len(d.latest) == len(d.window) }

// skipDamage moves to the next brace that starts an event.
func (d *document) skipDamage(cause error) error {
	if err := d.damaged(d.where(), cause); err != nil {
		return err
	}
	// The search starts over within the event, since a stray quote swallows the start of the next.
	for {
		if err := d.findBrace(min(d.start+1, len(d.window))); err != nil || d.end == len(d.window) {
			return err
		}
		err := d.piece(func(first string) error { return d.current.parse(&d.scanner, first) })
		switch {
		case err == nil && d.current.looksReal():
			d.end = d.start
			return nil
		case err == errLong: //nolint:errorlint // never wrapped; trying each brace in it would take too long
			d.start = len(d.window)
		case err != nil && !isDamage(err):
			return err
		}
	}
}

func (d *document) findBrace(from int) error {
	for {
		if i := strings.IndexByte(d.window[from:], '{'); i >= 0 {
			d.end = from + i
			return nil
		}
		d.end, from = len(d.window), 0
		if d.isLast {
			return nil
		}
		if err := d.fill(); err != nil {
			return err
		}
	}
}
