package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/model"
)

var errNoRecord = errors.New("the line is not a VTF3 record")

// textScanner reads lines.
type textScanner struct {
	lineParser
	path    string
	blocks  *fileio.Blocks[[]fastLine]
	isEnded bool
	block   []byte
	at      int        // in the block
	fast    []fastLine // from there on
	line    int64
	header  string // the first line, if it is one of the headers
}

func newTextScanner(part model.Part, options ScanOptions) *textScanner {
	newParser := func() fileio.BlockParser[[]fastLine] { return (&fastParser{skims: options.Skims}).parseBlock }
	lines := fileio.LineBlocksExcusing(fileio.Reader(part, options.Progress), options.Buffer, nulInText.Match)
	return &textScanner{
		lineParser: lineParser{activities: map[string]int32{}},
		path:       part.Path,
		blocks:     fileio.ParseBlocks(lines, options.Workers, newParser),
	}
}

func (s *textScanner) Close() { s.blocks.Close() }

func (s *textScanner) Place() string { return fmt.Sprint("line ", s.line) }

func (s *textScanner) ActivityName(token int32) string {
	if i := FirstNamedActivity - int64(token); i >= 0 && i < int64(len(s.activityNames)) {
		return s.activityNames[i]
	}
	return ""
}

func (s *textScanner) damage(err error) error {
	return &model.DamageError{Path: s.path, Place: s.Place(), Err: err}
}

func (s *textScanner) Next(r *Record) error {
	for {
		if s.at == len(s.block) {
			if err := s.nextBlock(); err != nil {
				return err
			}
		}
		s.line++
		var unparsed *ending
		if len(s.fast) > 0 && int(s.fast[0].start) == s.at {
			l := &s.fast[0]
			s.fast = s.fast[1:]
			isRead := l.fill(r)
			if isRead {
				s.at = int(l.end)
				s.line += int64(l.skipped)
				return nil
			}
			unparsed = l.ending
		}
		line, rest, isEnded := bytes.Cut(s.block[s.at:], []byte{'\n'})
		s.at = len(s.block) - len(rest)
		if fileio.IsZeroed(line) {
			return s.damage(fileio.ErrZeroed)
		}
		s.rest = bytes.TrimRight(line, "\r")
		if s.line == 1 {
			s.header = headerOf(s.rest)
		}
		if s.line == 1 && s.header == fastHeader {
			return fmt.Errorf("%s: this is VTF3's fast ASCII encoding, whose spelling is not public; "+
				"write the trace as standard ASCII or binary, or convert it with vtf2otf", s.path)
		}
		s.skipBlanks()
		if s.line == 1 && s.header != "" || len(s.rest) == 0 {
			continue
		}
		if s.line == 1 && !isEnded && bytes.IndexByte(s.rest, '\r') >= 0 {
			return fmt.Errorf("%s: the lines end in CR alone; save the file with LF or CRLF", s.path)
		}
		if err := s.parseLine(r, isEnded); err != nil {
			return s.damage(err)
		}
		if unparsed != nil && r.Code == CodeExchange {
			unparsed.exchange = r.exchange
			unparsed.isParsed.Store(true)
		}
		return nil
	}
}

func (s *textScanner) nextBlock() error {
	if s.isEnded {
		return io.EOF
	}
	block, hasBlock := s.blocks.Next()
	s.block, s.fast, s.at = block.Text, block.Parsed, 0
	if hasBlock {
		return nil
	}
	s.isEnded = true
	err := block.Err
	if err == nil {
		return io.EOF
	}
	s.line++
	if errors.Is(err, bufio.ErrTooLong) {
		err = fileio.ErrLongLine
	}
	return s.damage(fmt.Errorf("%w; the rest of the file cannot be read", fileio.Cause(err)))
}

// headerOf returns the header that a first line is, or "".
func headerOf(line []byte) string {
	if header := string(bytes.TrimRight(line, " \t")); header == standardHeader || header == fastHeader {
		return header
	}
	return ""
}

// parseLine reads any line. One that lacks its newline may have been cut short.
func (p *lineParser) parseLine(r *Record, isEnded bool) error {
	var time Ticks
	isTimed := p.ticks(&time)
	p.skipBlanks()
	body := p.rest
	keyword := p.word()
	l := layouts.byKeyword[string(keyword)]
	start := func(c Code) *Record {
		r.Reset(c).IsEvent, r.Time = isTimed, time
		return r
	}
	fits := l != nil && (l.isEvent == isTimed || l.code == CodeComment) && p.match(l.text[1:], start(l.code))
	if fits {
		return r.check()
	}
	if l == nil && !isKeyword(keyword) {
		return errNoRecord
	}
	if !isEnded && (l != nil || len(body) == len(keyword) && startsKeyword(keyword)) {
		return fmt.Errorf("the file ends inside a record: %w", io.ErrUnexpectedEOF)
	}
	// CLUSTER marks the confirmed spelling of an exchange, which has just failed.
	if isTimed && (l == nil || !bytes.Contains(body, []byte("CLUSTER"))) {
		isCall, err := p.looseCall(body, start(0))
		if err != nil && l != nil {
			return l.mismatch()
		} else if isCall {
			return errors.Join(err, r.check())
		}
	}
	isMisspelt := l != nil && !l.code.IsNewer() && (l.code == CodeExchange || !p.hasForeignKeyword(body, l))
	if isMisspelt {
		return l.mismatch()
	}
	start(codeUnknownLine).IsUnread, r.Text = true, body
	return nil
}

func (l *layout) mismatch() error {
	if l.isEvent {
		return fmt.Errorf("the line is not of the form: time %s", l.pattern)
	}
	return fmt.Errorf("the line is not of the form: %s", l.pattern)
}

// hasForeignKeyword tells another writer's spelling of an event from a damaged line.
func (p *lineParser) hasForeignKeyword(body []byte, l *layout) bool {
	for p.rest = body; l.isEvent && !p.atEnd(); {
		word := p.word()
		if isKeyword(word) && !strings.Contains(l.pattern, string(word)) && !slices.Contains(directionWords, string(word)) {
			return true
		}
	}
	return false
}

func isKeyword(word []byte) bool {
	return len(word) > 1 && len(word) <= 32 && word[0] >= 'A' &&
		!slices.ContainsFunc(word, func(c byte) bool { return (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' })
}

// TypeName returns the name of a record's type, which for an unknown line is its keyword.
func (r *Record) TypeName(isBinary bool) string {
	if r.IsUnread && !isBinary {
		return string((&lineParser{rest: r.Text}).word())
	}
	return r.Code.String()
}

func startsKeyword(word []byte) bool {
	for keyword := range layouts.byKeyword {
		if strings.HasPrefix(keyword, string(word)) {
			return true
		}
	}
	return false
}

// nulInText matches a line whose NUL bytes are all within a name or a comment. The first release
// copied those from its input, and its files have to open.
var nulInText = regexp.MustCompile(`^(\d+ )?C |^[^\x00"]+".*"[^\x00]*$`)
