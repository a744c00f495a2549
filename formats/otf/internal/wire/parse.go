package wire

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

const blanks = " \t\r"

// Cursor is what remains of a line.
type Cursor []byte

func (c *Cursor) take(n int) []byte {
	taken := (*c)[:n]
	*c = (*c)[n:]
	return taken
}

func (c *Cursor) skipBlanks() {
	for len(*c) > 0 && ((*c)[0] == ' ' || (*c)[0] == '\t' || (*c)[0] == '\r') {
		*c = (*c)[1:]
	}
}

// At reports whether the next character that is not a blank is the wanted one.
func (c *Cursor) At(wanted byte) bool {
	rest := *c
	rest.skipBlanks()
	return len(rest) > 0 && rest[0] == wanted
}

// Skip consumes the character that [Cursor.At] has found.
func (c *Cursor) Skip() {
	c.skipBlanks()
	c.take(1)
}

// AtEnd reports whether nothing but blanks remains.
func (c *Cursor) AtEnd() bool {
	rest := *c
	rest.skipBlanks()
	return len(rest) == 0
}

// AtDigit reports whether a number comes next, after any blanks.
func (c *Cursor) AtDigit() bool {
	rest := *c
	rest.skipBlanks()
	return len(rest) > 0 && DigitValues[rest[0]] != NotDigit
}

// keyword returns the keyword that comes next, without consuming it.
func (c *Cursor) keyword() []byte {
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

// Number reads a number up to limit. No digits at all mean 0.
func (c *Cursor) Number(limit uint64) (uint64, error) {
	c.skipBlanks()
	value, n := ScanHex(*c, 0)
	text := c.take(n)
	if value > limit || n > 16 && len(bytes.TrimLeft(text, "0")) > 16 {
		return 0, errTooLarge
	}
	return value, nil
}

// list appends numbers that are separated by commas. A last comma is optional.
func (c *Cursor) list(members []uint32) ([]uint32, error) {
	for c.AtDigit() {
		n, err := c.Number(math.MaxUint32)
		if err != nil {
			return members, err
		}
		members = append(members, uint32(n))
		if !c.At(',') {
			break
		}
		c.Skip()
	}
	return members, nil
}

func (c *Cursor) quoted() ([]byte, error) {
	if !c.At('"') {
		return nil, errors.New("string has no opening quote")
	}
	c.Skip()
	text, rest, closed := bytes.Cut(*c, []byte{'"'})
	*c = rest
	if !closed {
		return nil, errors.New("string has no closing quote")
	}
	return text, nil
}

// lead consumes the keyword of f, and reports whether the field is there.
func (c *Cursor) lead(f *Field) bool {
	if f.spellings == nil {
		return !f.optional || !c.AtEnd()
	}
	keyword := c.keyword()
	for _, spelling := range f.spellings {
		if string(keyword) == spelling {
			c.take(len(spelling))
			return true
		}
	}
	// The keyword of an empty list runs into that of the next field.
	if f.Typ == AsList && bytes.HasPrefix(keyword, []byte(f.spellings[0])) {
		c.take(len(f.spellings[0]))
		return true
	}
	return false
}

func (c *Cursor) value(f *Field, r *Record) (err error) {
	switch f.Typ {
	case AsNumber32:
		r.Numbers[f.Slot], err = c.Number(math.MaxUint32)
	case AsNumber64, AsSize32:
		r.Numbers[f.Slot], err = c.Number(math.MaxUint64)
	case AsDigits:
		c.skipBlanks()
		_, n := ScanHex(*c, 0)
		r.Texts[f.Slot] = c.take(n)
	case AsQuoted:
		r.Texts[f.Slot], err = c.quoted()
	case AsList:
		r.List, err = c.list(r.List)
	}
	return err
}

// Parse reads a line that is neither blank nor a state line. The texts point into the line.
func (r *Record) Parse(line []byte, kind FileKind) error {
	c := Cursor(line)
	keyword := c.keyword()
	c.take(len(keyword))
	*r = Record{Code: fileKinds[kind].keywords[string(keyword)], List: r.List[:0]}
	if r.Code == RecUnknown {
		return r.keepUnknown(line)
	}
	s, mayGoOn := r.Syntax(), false
	for i := range s.Fields {
		f := &s.Fields[i]
		mayGoOn = !c.lead(f)
		switch {
		case !mayGoOn:
			if err := c.value(f, r); err != nil {
				return fmt.Errorf("%s record: %s: %w", s.Name, f.Name, err)
			}
		case !f.optional:
			return fmt.Errorf("%s record lacks its %s", s.Name, f.Name)
		}
	}
	c.skipBlanks()
	r.hasExcess = len(c) > 0
	if r.hasExcess && mayGoOn {
		return fmt.Errorf("%s record has unexpected text %.20q", s.Name, string(c))
	}
	return nil
}

// Read is Parse for a line that is going to be used.
func (r *Record) Read(line []byte, kind FileKind, ledger *model.Ledger) error {
	err := r.Parse(line, kind)
	if err == nil && r.hasExcess {
		ledger.Add(model.FieldLost, 0, excessText)
	}
	return err
}

func (r *Record) keepUnknown(line []byte) error {
	if fileio.IsZeroed(line) {
		return fileio.ErrZeroed
	}
	if bytes.ContainsFunc(line, func(c rune) bool { return c < ' ' && c != '\t' && c != '\r' }) {
		return errors.New("binary data instead of a record")
	}
	r.Texts[0] = bytes.Trim(line, blanks)
	return nil
}

// State reads the rest of a time line or a process line.
func (c *Cursor) State(limit uint64) (uint64, error) {
	value, err := c.Number(limit)
	c.skipBlanks()
	if err == nil && len(*c) > 0 {
		err = fmt.Errorf("unexpected text %.20q after a time or process", string(*c))
	}
	return value, err
}
