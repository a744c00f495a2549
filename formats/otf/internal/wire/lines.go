package wire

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

// SmallBuffer is for the files that are read while a trace is opened.
const SmallBuffer = 128 << 10

var errCutShort = errors.New("file is cut short in the middle of a line")

// LineReader goes through the text of a file, compressed or not, in blocks of whole lines.
type LineReader struct {
	path    string
	scanner *bufio.Scanner
	// allowOpenEnd accepts any last line without its newline. Otherwise it has to end in a
	// quote, since a number that is cut short is still a number.
	allowOpenEnd bool
	Limit        int64 // of the length of the text; 0 for none

	Block  []byte // ends with a newline
	Next   int    // the offset in block of the first line not yet taken
	before int    // how many lines the earlier blocks had
	length int64

	skipped     int // how many lines were passed over
	firstDamage *model.DamageError
}

// NewLineReader reads about buffer bytes at a time. The progress function may be nil.
func NewLineReader(part model.Part, buffer int, progress func(int64)) *LineReader {
	text, size := fileio.Reader(part, progress), part.Size
	if IsZipped(part) {
		text = newInflater(part, text, buffer)
		size = 8 * size
	}
	buffer = int(min(int64(buffer), size+1))
	return &LineReader{path: part.Path, scanner: fileio.LineBlocks(text, buffer)}
}

// Rest returns the lines of the block that are not yet taken.
func (l *LineReader) Rest() []byte { return l.Block[l.Next:] }

// Fill makes sure that a line is waiting. Its error is io.EOF or a *model.DamageError.
func (l *LineReader) Fill() error {
	for l.Next == len(l.Block) {
		l.before += bytes.Count(l.Block, []byte{'\n'})
		l.Block, l.Next = nil, 0
		hasBlock := l.scanner.Scan()
		if !hasBlock {
			return l.endOfText()
		}
		block := l.scanner.Bytes()
		l.length += int64(len(block))
		if l.Limit > 0 && l.length > l.Limit {
			return l.DamageAhead(errInflatesTooFar)
		}
		if !bytes.HasSuffix(block, []byte{'\n'}) {
			last := bytes.TrimRight(block, blanks)
			if l.scanner.Err() != nil {
				return l.endOfText()
			} else if len(last) > 0 && !l.allowOpenEnd && last[len(last)-1] != '"' {
				return l.DamageAhead(errCutShort)
			}
			block = append(bytes.Clone(last), '\n')
		}
		l.Block = block
	}
	return nil
}

func (l *LineReader) endOfText() error {
	switch err := l.scanner.Err(); {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return l.DamageAhead(fileio.ErrLongLine)
	default:
		return l.DamageAhead(fileio.Cause(err))
	}
}

// Take returns the waiting line without its newline.
func (l *LineReader) Take() []byte {
	line, _, _ := bytes.Cut(l.Rest(), []byte{'\n'})
	l.Next += len(line) + 1
	return line
}

// Each calls visit for every line that is not blank.
func (l *LineReader) Each(visit func(line []byte) error) error {
	for {
		err := l.Fill()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		line := Cursor(l.Take())
		line.skipBlanks()
		if len(line) == 0 {
			continue
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}

// number returns that of the line taken last. Lines are counted only on demand, and only once.
func (l *LineReader) number() int {
	l.before += bytes.Count(l.Block[:l.Next], []byte{'\n'})
	l.Block = l.Rest()
	l.Next = 0
	return l.before
}

// Place describes the line taken last, as an example in a warning.
func (l *LineReader) Place() string {
	return fmt.Sprintf("%s: line %d", filepath.Base(l.path), l.number())
}

func (l *LineReader) damageAt(line int, cause error) *model.DamageError {
	return &model.DamageError{Path: l.path, Place: fmt.Sprint("line ", line), Err: cause}
}

// DamageAhead says that the file is damaged at the line after the one taken last.
func (l *LineReader) DamageAhead(cause error) error { return l.damageAt(l.number()+1, cause) }

// Reject deals with a fault in the line taken last. To salvage, it is only remembered.
func (l *LineReader) Reject(cause error, salvage bool) error {
	if !salvage {
		return l.damageAt(l.number(), cause)
	}
	l.skipped++
	if l.firstDamage == nil {
		l.firstDamage = l.damageAt(l.number(), cause)
	}
	return nil
}

// ReportSkipped records the lines that reject has let pass.
func (l *LineReader) ReportSkipped(ledger *model.Ledger) {
	if damage := l.firstDamage; damage != nil {
		damage.Err = fmt.Errorf("%w (lines skipped in this file: %d)", damage.Err, l.skipped)
		ledger.Miss(damage)
		l.firstDamage = nil
	}
}
