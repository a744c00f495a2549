package otf

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/model"
)

const blanks = " \t\r"

// cursor is what remains of a line.
type cursor []byte

func (c *cursor) take(n int) []byte {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *cursor) skipBlanks() {
	for len(*c) > 0 && ((*c)[0] == ' ' || (*c)[0] == '\t' || (*c)[0] == '\r') {
		*c = (*c)[1:]
	}
}

// skip consumes the next character that is not a blank, if it is the wanted one.
func (c *cursor) skip(wanted byte) bool {
	c.skipBlanks()
	if len(*c) == 0 || (*c)[0] != wanted {
		return false
	}
	*c = (*c)[1:]
	return true
}

func (c *cursor) atEnd() bool {
	c.skipBlanks()
	return len(*c) == 0
}

func (c *cursor) atDigit() bool { return !c.atEnd() && digitValues[(*c)[0]] != notDigit }

// keyword returns the keyword that comes next, without consuming it.
func (c *cursor) keyword() []byte {
	c.skipBlanks()
	text, n := *c, 0
	if len(text) > 0 && (text[0] == '#' || text[0] == '.') {
		n++
	}
	for n < len(text) && text[n]-'A' <= 'Z'-'A' {
		n++
	}
	return text[:n]
}

var errTooLarge = errors.New("number is too large")

// number reads a number up to limit. No digits at all mean 0.
func (c *cursor) number(limit uint64) (uint64, error) {
	c.skipBlanks()
	value, n := scanHex(*c, 0)
	if text := c.take(n); value > limit || n > 16 && len(bytes.TrimLeft(text, "0")) > 16 {
		return 0, errTooLarge
	}
	return value, nil
}

// list appends numbers that are separated by commas. A last comma is optional.
func (c *cursor) list(members []uint32) ([]uint32, error) {
	for more := true; more && c.atDigit(); more = c.skip(',') {
		n, err := c.number(math.MaxUint32)
		if err != nil {
			return members, err
		}
		members = append(members, uint32(n))
	}
	return members, nil
}

func (c *cursor) quoted() ([]byte, error) {
	if !c.skip('"') {
		return nil, errors.New("string has no opening quote")
	}
	text, rest, closed := bytes.Cut(*c, []byte{'"'})
	if *c = rest; !closed {
		return nil, errors.New("string has no closing quote")
	}
	return text, nil
}

// lead consumes the keyword of f, and reports whether the field is there.
func (c *cursor) lead(f *field) bool {
	if f.spellings == nil {
		return !f.optional || !c.atEnd()
	}
	keyword := c.keyword()
	for _, spelling := range f.spellings {
		if string(keyword) == spelling {
			c.take(len(spelling))
			return true
		}
	}
	// The keyword of an empty list runs into that of the next field.
	if f.typ == list && bytes.HasPrefix(keyword, []byte(f.spellings[0])) {
		c.take(len(f.spellings[0]))
		return true
	}
	return false
}

func (c *cursor) value(f *field, r *record) (err error) {
	switch f.typ {
	case number32:
		r.numbers[f.slot], err = c.number(math.MaxUint32)
	case number64, size32:
		r.numbers[f.slot], err = c.number(math.MaxUint64)
	case digits:
		c.skipBlanks()
		_, n := scanHex(*c, 0)
		r.texts[f.slot] = c.take(n)
	case quoted:
		r.texts[f.slot], err = c.quoted()
	case list:
		r.list, err = c.list(r.list)
	}
	return err
}

// parse reads a line that is neither blank nor a state line. The texts point into the line.
func (r *record) parse(line []byte, kind fileKind) error {
	c := cursor(line)
	*r = record{code: fileKinds[kind].keywords[string(c.take(len(c.keyword())))], list: r.list[:0]}
	if r.code == recUnknown {
		return r.keepUnknown(line)
	}
	s, mayGoOn := r.syntax(), false
	for i := range s.fields {
		f := &s.fields[i]
		switch mayGoOn = !c.lead(f); {
		case !mayGoOn:
			if err := c.value(f, r); err != nil {
				return fmt.Errorf("%s record: %s: %w", s.name, f.name, err)
			}
		case !f.optional:
			return fmt.Errorf("%s record lacks its %s", s.name, f.name)
		}
	}
	if r.hasExcess = !c.atEnd(); r.hasExcess && mayGoOn {
		return fmt.Errorf("%s record has unexpected text %.20q", s.name, string(c))
	}
	return nil
}

// read is parse for a line that is going to be used.
func (r *record) read(line []byte, kind fileKind, ledger *model.Ledger) error {
	err := r.parse(line, kind)
	if err == nil && r.hasExcess {
		ledger.Lose(0, "text after the last field of a record is ignored")
	}
	return err
}

func (r *record) keepUnknown(line []byte) error {
	if bytes.ContainsFunc(line, func(c rune) bool { return c < ' ' && c != '\t' && c != '\r' }) {
		return errors.New("binary data instead of a record")
	}
	r.texts[0] = bytes.Trim(line, blanks)
	return nil
}

// state reads the rest of a time line or a process line.
func (c *cursor) state(limit uint64) (uint64, error) {
	value, err := c.number(limit)
	if err == nil && !c.atEnd() {
		err = fmt.Errorf("unexpected text %.20q after a time or process", string(*c))
	}
	return value, err
}
