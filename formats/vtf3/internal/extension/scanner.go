package extension

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// The codes under which a Scanner gives extension records. No file has them.
const (
	CodeMarker     wire.Code = 32762 + iota
	CodeRange                // the record's Time and Duration
	CodeDefinition           // the scanner's Definition
	CodeSample               // the scanner's Values, of the metric Token on the record's CPU
)

// Scanner reads an extended file. It gives the other records as they are.
type Scanner struct {
	wire.Scanner
	// These belong to the latest record.
	Definition Definition
	Values     []model.Value

	path   string
	joined []byte // the record so far
	isOpen bool   // a further comment has to continue it
	held   wire.Record
	isHeld bool // that record came in its place, and is given next
}

// NewScanner reads the records of in, which is at the start of the file with this path.
func NewScanner(in wire.Scanner, path string) *Scanner { return &Scanner{Scanner: in, path: path} }

var (
	errUnfinished = errors.New("it lacks its end")
	errNoStart    = errors.New("it lacks its start")
)

func (s *Scanner) damage(err error) error {
	s.isOpen = false
	return &model.DamageError{Path: s.path, Place: s.Place(), Err: fmt.Errorf("an extension record is damaged: %w", err)}
}

// Next implements wire.Scanner.
func (s *Scanner) Next(r *wire.Record) error {
	for {
		err := s.nextPlain(r)
		if errors.Is(err, io.EOF) && s.isOpen {
			return s.damage(errUnfinished)
		}
		if err != nil {
			s.isOpen = false
			return err
		}
		isComment := r.Code == wire.CodeComment && !r.IsUnread
		if isComment && Resembles(r.Text) { // an editor may have added blanks, and none of ours end a record
			r.Text = bytes.TrimRight(r.Text, " \t")
		}
		continues := isComment && bytes.HasPrefix(r.Text, []byte(nextPrefix))
		switch {
		case continues && !s.isOpen:
			return s.damage(errNoStart)
		case continues:
			s.joined = append(s.joined, r.Text[len(nextPrefix):]...)
		case s.isOpen:
			s.held, s.isHeld = *r, true
			return s.damage(errUnfinished)
		case isComment && bytes.HasPrefix(r.Text, []byte(firstPrefix)):
			s.joined = append(s.joined[:0], r.Text[len(firstPrefix):]...)
		default:
			return nil
		}
		s.joined, s.isOpen = bytes.CutSuffix(s.joined, []byte(continued))
		if s.isOpen {
			continue
		}
		if err := s.parse(r); err != nil {
			return s.damage(err)
		}
		return nil
	}
}

func (s *Scanner) nextPlain(r *wire.Record) error {
	if !s.isHeld {
		return s.Scanner.Next(r)
	}
	*r, s.isHeld = s.held, false
	return nil
}

// parse turns r, the last comment of a record, into that record.
func (s *Scanner) parse(r *wire.Record) (err error) {
	word, rest := nextWord(s.joined)
	switch string(word) {
	case sampleWord:
		return s.parseSample(r, rest)
	case commentWord:
		text, err := unescape(rest)
		r.Text = []byte(text)
		return err
	case rangeWord:
		start, length := nextWord(rest)
		var errs [2]error
		r.Reset(CodeRange)
		r.Time.Whole, errs[0] = parseNumber(start, 64)
		r.Duration.Whole, errs[1] = parseNumber(length, 64)
		return cmp.Or(errs[:]...)
	case markerWord:
		r.Reset(CodeMarker)
		return nil
	default:
		r.Reset(CodeDefinition)
		s.Definition, err = parseDefinition(word, rest)
		return err
	}
}

func (s *Scanner) parseSample(r *wire.Record, rest []byte) error {
	word, rest := nextWord(rest)
	cpu, cpuErr := parseNumber(word, 31)
	word, rest = nextWord(rest)
	metric, err := parseNumber(word, 31)
	err = cmp.Or(cpuErr, err)
	if err == nil && cpu == 0 {
		return errors.New("CPUs count from 1")
	}
	s.Values = s.Values[:0]
	for err == nil && len(rest) > 0 {
		var v model.Value
		word, rest = nextWord(rest)
		v, err = parseValue(word)
		s.Values = append(s.Values, v)
	}
	// In binary, a comment at time 0 can have been taken for one on the whole trace.
	r.Code, r.IsEvent = CodeSample, true
	r.CPU = int32(cpu) - 1
	r.Token = int32(metric)
	return err
}
