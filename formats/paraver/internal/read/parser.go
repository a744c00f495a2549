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
	known        [4096]knownThread // a cache, which spares most lines half of their fields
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

// mostBuffer keeps what has been read in the processor's cache.
const mostBuffer = 128 << 10

func (p *parser) readLines() error {
	blocks := fileio.LineBlocks(p, min(p.Buffer(), mostBuffer))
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
		_, rest, _ = bytes.Cut(text, []byte{'\n'})
		return rest, nil
	}
	if kind >= '1' && kind <= '3' {
		return p.takeRecord(kind, text[2:])
	}
	fields, rest, ok := wire.Fields(p.fields[:0], text[2:])
	if !ok {
		return rest, errNumber
	}
	switch kind {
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

// knownThread is a spelling of cpu:application:task:thread that has been read before.
type knownThread struct {
	spelling wire.Spelling
	thread   *thread
}

// takeRecord takes a state, events or a message, after the field that says which.
func (p *parser) takeRecord(kind byte, text []byte) (rest []byte, cause error) {
	spelling, size := wire.FourFields(text)
	known := &p.known[spelling.Hash()%uint64(len(p.known))]
	var t *thread
	if size > 0 && known.spelling == spelling {
		t, text = known.thread, text[size:]
	}
	fields, rest, ok := wire.Fields(p.fields[:0], text)
	if !ok {
		return rest, errNumber
	}
	if cap(fields) > cap(p.fields) {
		p.fields = fields
	}
	if t == nil && len(fields) > 4 {
		t = p.threadAt(fields)
		if t == nil {
			return rest, noSuchThread(fields)
		}
		if size > 0 {
			*known = knownThread{spelling, t}
		}
		fields = fields[4:]
	} else if t == nil {
		fields = nil
	}
	switch kind {
	case '1':
		return rest, p.takeState(t, fields)
	case '2':
		return rest, p.takeEvents(t, fields)
	default:
		return rest, p.takeMessage(t, fields)
	}
}

func (p *parser) takeState(t *thread, fields []uint64) error {
	if len(fields) != 3 {
		return errState
	}
	begin, end, state := fields[0], fields[1], fields[2]
	if end == math.MaxUint64 { // -1, for a state that lasts
		end = max(begin, p.trace.header.Duration)
	}
	if int64(begin|end) < 0 {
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

func (p *parser) takeEvents(t *thread, fields []uint64) error {
	if len(fields) < 3 || len(fields)%2 == 0 {
		return errEvent
	}
	time := fields[0]
	if int64(time) < 0 {
		return errTime
	}
	p.moveTo(t, time)
	for pairs := fields[1:]; len(pairs) >= 2; pairs = pairs[2:] {
		p.moment.items = append(p.moment.items, item{t, p.typeOf(pairs[0]), pairs[1]})
	}
	return nil
}

// takeMessage takes the logical send and the physical receive. The logical receive is only when
// the receiver began to wait.
func (p *parser) takeMessage(from *thread, fields []uint64) error {
	if len(fields) != 10 {
		return errMessage
	}
	to, sent, received := p.threadAt(fields[2:]), fields[0], fields[7]
	switch {
	case to == nil:
		return noSuchThread(fields[2:])
	case int64(sent|received) < 0:
		return errTime
	}
	p.moveTo(from, sent)
	m := &p.moment
	m.items = append(m.items, item{from, messageType, uint64(len(m.messages))})
	m.messages = append(m.messages, message{to, received, fields[8], uint32(fields[9])})
	return nil
}
