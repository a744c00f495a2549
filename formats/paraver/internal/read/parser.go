package read

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// parser is one run over a .prv file.
type parser struct {
	*kit.File
	totals
	trace  *decoder
	line   int
	fields []uint64
	latest uint64 // of all times

	applications [][]process
	ranks        int
	comms        map[commID]*comm
	commKeys     map[kit.Comm]bool

	types        map[uint64]*eventType
	recent       [256]*eventType // a cache in front of types
	stateRegions ids.Map[relate.Region]
	moment       moment
	attrs        []model.Attr
	// isTooDeep ends the run after the line.
	isTooDeep bool
}

var (
	errRecord  = errors.New("the line is no record: it does not start with 1:, 2:, 3:, c: or #")
	errNumber  = errors.New("a field is not a number of 64 bits")
	errState   = errors.New("the line is not of the form: 1:cpu:application:task:thread:begin:end:state")
	errEvent   = errors.New("the line is not of the form: 2:cpu:application:task:thread:time, then pairs of type:value")
	errMessage = errors.New("the line is not of the form: 3:sender (4 fields):2 times:receiver (4 fields):2 times:size:tag")
	errTime    = errors.New("a time is negative")
)

func (d *decoder) parse(f *kit.File) error {
	p := &parser{File: f, trace: d, comms: map[commID]*comm{}, commKeys: map[kit.Comm]bool{}, types: map[uint64]*eventType{}}
	err := p.readLines()
	p.endMoment()
	if f.IsFirstPass() {
		d.totals = p.totals
		p.judgeTypes()
		p.warnOfRoots()
	}
	return err
}

func (p *parser) place() string { return fmt.Sprint("line ", p.line) }

func (p *parser) readLines() error {
	blocks := fileio.LineBlocks(p, p.Buffer())
	isEnded := true
	for blocks.Scan() {
		text := blocks.Bytes()
		isEnded = len(text) == 0 || text[len(text)-1] == '\n'
		if !isEnded && blocks.Err() != nil {
			break
		}
		if err := p.readBlock(text); err != nil {
			return err
		}
	}
	switch err := blocks.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return p.Damage(fmt.Sprint("line ", p.line+1), fileio.ErrLongLine)
	case err != nil:
		return p.Damage(fmt.Sprint("line ", p.line+1), fileio.Cause(err))
	case p.applications == nil:
		return p.Damage("line 1", wire.ErrHeader)
	case !isEnded && p.IsFirstPass() && p.latest < p.trace.header.Duration:
		p.Warn(mayBeCut, p.Part.Path+": "+p.place())
	}
	return nil
}

func (p *parser) readBlock(text []byte) error {
	for len(text) > 0 && p.applications == nil {
		var line []byte
		line, text = wire.Line(text)
		p.line++
		if err := p.takeHeader(string(line)); err != nil {
			return p.Damage(p.place(), err)
		}
	}
	for len(text) > 0 {
		var cause error
		p.line++
		text, cause = p.takeLine(text)
		if p.isTooDeep {
			return p.Damage(p.place(), relate.ErrTooDeep)
		}
		if cause == nil {
			continue
		}
		if err := p.Skip(p.place(), cause); err != nil {
			return err
		}
	}
	return nil
}

// takeLine takes the first line of text. Its error is what is wrong with that line.
func (p *parser) takeLine(text []byte) (rest []byte, cause error) {
	kind := text[0]
	if len(text) < 2 || text[1] != ':' || kind == '#' {
		line, rest := wire.Line(text)
		switch {
		case len(line) == 0 || line[0] == '#':
			return rest, nil
		case kind == ' ' || kind == '\t':
			return p.takeLine(bytes.TrimLeft(text, " \t"))
		default:
			return rest, errRecord
		}
	}
	// The first pass has checked the states, which are half of a file.
	if kind == '1' && !p.trace.usesStates && !p.IsFirstPass() {
		_, rest = wire.Line(text)
		return rest, nil
	}
	fields, rest, ok := wire.Fields(p.fields[:0], text[2:])
	if !ok {
		return rest, errNumber
	}
	p.fields = fields
	switch kind {
	case '1':
		return rest, p.takeState(fields)
	case '2':
		return rest, p.takeEvents(fields)
	case '3':
		return rest, p.takeMessage(fields)
	case '4':
		p.unknown++
		return rest, nil
	case 'c', 'C':
		return rest, p.takeComm(fields)
	case 'i', 'I': // an inter-communicator, whose collective operations stay calls
		return rest, nil
	default:
		return rest, errRecord
	}
}

func (p *parser) takeState(fields []uint64) error {
	if len(fields) != 7 {
		return errState
	}
	t, begin, end, state := p.threadAt(fields), fields[4], fields[5], fields[6]
	if end == math.MaxUint64 { // -1, for a state that lasts
		end = max(begin, p.trace.header.Duration)
	}
	switch {
	case t == nil:
		return noSuchThread(fields)
	case int64(begin|end) < 0:
		return errTime
	}
	p.latest = max(p.latest, end)
	if state == uint64(wire.Idle) {
		return nil
	}
	p.states++
	if p.trace.usesStates {
		p.Call(t.at, begin, end, p.stateRegion(state))
	}
	return nil
}

func (p *parser) stateRegion(state uint64) relate.Region {
	region := p.stateRegions.Find(state)
	if region == 0 {
		name := p.trace.pcf.States[state]
		if name == "" && state < uint64(len(wire.StateNames)) {
			name = wire.StateNames[state]
		}
		region = p.Regions.Named(kit.Region{Name: cmp.Or(name, fmt.Sprint("State ", state)), Group: wire.StateGroup})
		p.stateRegions.Put(state, region)
	}
	return region
}

func (p *parser) takeEvents(fields []uint64) error {
	if len(fields) < 7 || len(fields)%2 == 0 {
		return errEvent
	}
	t, time := p.threadAt(fields), fields[4]
	switch {
	case t == nil:
		return noSuchThread(fields)
	case int64(time) < 0:
		return errTime
	}
	p.moveTo(t, time)
	for pairs := fields[5:]; len(pairs) >= 2; pairs = pairs[2:] {
		p.moment.items = append(p.moment.items, item{t, p.typeOf(pairs[0]), pairs[1]})
	}
	return nil
}

// takeMessage takes the logical send and the physical receive. The logical receive is only when
// the receiver began to wait.
func (p *parser) takeMessage(fields []uint64) error {
	if len(fields) != 14 {
		return errMessage
	}
	from, to := p.threadAt(fields), p.threadAt(fields[6:])
	sent, received := fields[4], fields[11]
	switch {
	case from == nil:
		return noSuchThread(fields)
	case to == nil:
		return noSuchThread(fields[6:])
	case int64(sent|received) < 0:
		return errTime
	}
	p.moveTo(from, sent)
	m := &p.moment
	m.items = append(m.items, item{from, messageType, uint64(len(m.messages))})
	m.messages = append(m.messages, message{to, received, fields[12], uint32(fields[13])})
	return nil
}
