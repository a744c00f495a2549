package otf

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

// smallBuffer is for the files that are read while a trace is opened.
const smallBuffer = 128 << 10

var errCutShort = errors.New("file is cut short in the middle of a line")

// lineReader goes through the text of a file, plain or compressed, in blocks of whole lines.
type lineReader struct {
	path    string
	scanner *bufio.Scanner
	// allowOpenEnd accepts any last line without its newline. Otherwise it has to end in a
	// quote, since a number that is cut short is still a number.
	allowOpenEnd bool
	limit        int64 // of the length of the text; 0 for none

	block  []byte // ends with a newline
	next   int    // the offset in block of the first line not yet taken
	before int    // how many lines the earlier blocks had
	length int64

	skipped     int // how many lines were passed over
	firstDamage *model.DamageError
}

func newLineReader(part model.Part, buffer int, progress func(int64)) *lineReader {
	text, size := fileio.Reader(part, progress), part.Size
	if isZipped(part) {
		text, size = newInflater(part, text, buffer), 8*size
	}
	buffer = int(min(int64(buffer), size+1))
	return &lineReader{path: part.Path, scanner: fileio.LineBlocks(text, buffer)}
}

func (l *lineReader) rest() []byte { return l.block[l.next:] }

// fill makes sure that a line is waiting. Its error is io.EOF or a *model.DamageError.
func (l *lineReader) fill() error {
	for l.next == len(l.block) {
		l.before += bytes.Count(l.block, []byte{'\n'})
		l.block, l.next = nil, 0
		if !l.scanner.Scan() {
			return l.endOfText()
		}
		block := l.scanner.Bytes()
		if l.length += int64(len(block)); l.limit > 0 && l.length > l.limit {
			return l.damageAhead(errInflatesTooFar)
		}
		if !bytes.HasSuffix(block, []byte{'\n'}) {
			last := bytes.TrimRight(block, blanks)
			if l.scanner.Err() != nil {
				return l.endOfText()
			} else if len(last) > 0 && !l.allowOpenEnd && last[len(last)-1] != '"' {
				return l.damageAhead(errCutShort)
			}
			block = append(bytes.Clone(last), '\n')
		}
		l.block = block
	}
	return nil
}

func (l *lineReader) endOfText() error {
	switch err := l.scanner.Err(); {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return l.damageAhead(fileio.ErrLongLine)
	default:
		return l.damageAhead(fileio.Cause(err))
	}
}

// take returns the waiting line without its newline.
func (l *lineReader) take() []byte {
	line, _, _ := bytes.Cut(l.rest(), []byte{'\n'})
	l.next += len(line) + 1
	return line
}

// each calls visit for every line that is not blank.
func (l *lineReader) each(visit func(line []byte) error) error {
	for {
		if err := l.fill(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if line := cursor(l.take()); !line.atEnd() {
			if err := visit(line); err != nil {
				return err
			}
		}
	}
}

// number returns that of the line taken last. Lines are counted only on demand, and only once.
func (l *lineReader) number() int {
	l.before += bytes.Count(l.block[:l.next], []byte{'\n'})
	l.block, l.next = l.rest(), 0
	return l.before
}

// place describes the line taken last, as an example in a warning.
func (l *lineReader) place() string {
	return fmt.Sprintf("%s: line %d", filepath.Base(l.path), l.number())
}

func (l *lineReader) damageAt(line int, cause error) *model.DamageError {
	return &model.DamageError{Path: l.path, Place: fmt.Sprint("line ", line), Err: cause}
}

func (l *lineReader) damageAhead(cause error) error { return l.damageAt(l.number()+1, cause) }

// reject deals with a fault in the line taken last. To salvage, it is only remembered.
func (l *lineReader) reject(cause error, salvage bool) error {
	if !salvage {
		return l.damageAt(l.number(), cause)
	}
	if l.skipped++; l.firstDamage == nil {
		l.firstDamage = l.damageAt(l.number(), cause)
	}
	return nil
}

// reportSkipped records the lines that reject has let pass.
func (l *lineReader) reportSkipped(ledger *model.Ledger) {
	if damage := l.firstDamage; damage != nil {
		damage.Err = fmt.Errorf("%w (lines skipped in this file: %d)", damage.Err, l.skipped)
		ledger.Miss(damage)
		l.firstDamage = nil
	}
}
