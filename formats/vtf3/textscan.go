package vtf3

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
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
	blocks  *bufio.Scanner // nil once it has ended
	block   []byte
	line    int64
	header  string // the first line, if it is one of the headers
	endings endingTable
}

func newTextScanner(part model.Part, buffer int, progress func(int64)) *textScanner {
	return &textScanner{
		lineParser: lineParser{activities: map[string]int32{}},
		path:       part.Path,
		blocks:     fileio.LineBlocks(fileio.Reader(part, progress), buffer),
	}
}

func (s *textScanner) place() string { return fmt.Sprint("line ", s.line) }

func (s *textScanner) damage(err error) error {
	return &model.DamageError{Path: s.path, Place: s.place(), Err: err}
}

func (s *textScanner) next(r *record) error {
	for {
		if len(s.block) == 0 {
			if err := s.nextBlock(); err != nil {
				return err
			}
		}
		line, isEnded := s.block, false
		if end := bytes.IndexByte(line, '\n'); end >= 0 {
			line, s.block, isEnded = line[:end], line[end+1:], true
		} else {
			s.block = nil
		}
		s.line++
		if s.quickLine(line, r) {
			return nil
		}
		s.rest = bytes.TrimRight(line, "\r")
		if s.line == 1 && s.takeHeader() || s.atEnd() {
			continue
		}
		if s.line == 1 && !isEnded && bytes.IndexByte(s.rest, '\r') >= 0 {
			return fmt.Errorf("%s: the lines end in CR alone; save the file with LF or CRLF", s.path)
		}
		if err := s.parseLine(r, isEnded); err != nil {
			return s.damage(err)
		}
		s.remember(line, r)
		return nil
	}
}

func (s *textScanner) nextBlock() error {
	if s.blocks == nil {
		return io.EOF
	}
	if s.blocks.Scan() {
		s.block = s.blocks.Bytes()
		return nil
	}
	err := s.blocks.Err()
	if s.blocks = nil; err == nil {
		return io.EOF
	}
	if s.line++; errors.Is(err, bufio.ErrTooLong) {
		err = fileio.ErrLongLine
	}
	return s.damage(fmt.Errorf("%w; the rest of the file cannot be read", fileio.Cause(err)))
}

func (s *textScanner) takeHeader() bool {
	if line := string(bytes.TrimRight(s.rest, " \t")); line == standardHeader || line == fastHeader {
		s.header = line
	}
	return s.header != ""
}

// parseLine reads any line. One that lacks its newline may have been cut short.
func (p *lineParser) parseLine(r *record, isEnded bool) error {
	var time ticks
	isTimed := p.ticks(&time)
	p.skipBlanks()
	body := p.rest
	keyword := p.word()
	l, start := layouts.byKeyword[string(keyword)], func(c code) *record {
		r.reset(c).isEvent, r.time = isTimed, time
		return r
	}
	if l != nil && (l.isEvent == isTimed || l.code == codeComment) && p.match(l.text[1:], start(l.code)) {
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
		if isCall, err := p.looseCall(body, start(0)); err != nil && l != nil {
			return l.mismatch()
		} else if isCall {
			return errors.Join(err, r.check())
		}
	}
	if l != nil && !l.code.isNewer() && (l.code == codeExchange || !p.hasForeignKeyword(body, l)) {
		return l.mismatch()
	}
	start(codeUnknownLine).isUnread, r.text = true, body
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

func startsKeyword(word []byte) bool {
	for keyword := range layouts.byKeyword {
		if strings.HasPrefix(keyword, string(word)) {
			return true
		}
	}
	return false
}
