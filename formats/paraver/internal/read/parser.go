package read

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"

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
	latest uint64 // of all times

	applications
	ranks    int
	comms    map[commID]*comm
	commKeys map[kit.Comm]bool

	types        map[uint64]*eventType
	recent       [256]*eventType // a cache in front of types
	stateRegions ids.Map[relate.Region]
	moment       moment
	attrs        []model.Attr
	postings     uint64
	// isTooDeep ends the run after the line.
	isTooDeep bool
}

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
	lines := fileio.LineBlocks(p.Shared(), min(p.Buffer(), mostBuffer))
	isEnded := true
	for p.applications == nil {
		hasText := lines.Scan()
		if hasText {
			isEnded = endsLine(lines.Bytes())
		}
		if !hasText || !isEnded && lines.Err() != nil {
			return p.endLines(lines.Err(), isEnded)
		}
		if err := cmp.Or(p.takeFirstLines(lines.Bytes()), p.Check()); err != nil {
			return err
		}
	}
	blocks := fileio.ParseBlocks(lines, p.Workers(), p.newScanner)
	defer blocks.Close()
	for {
		block, hasText := blocks.Next()
		if hasText {
			isEnded = endsLine(block.Text)
		}
		if !hasText || !isEnded && block.Err != nil {
			return p.endLines(block.Err, isEnded)
		}
		if err := cmp.Or(p.take(&block.Parsed), p.Check()); err != nil {
			return err
		}
	}
}

func endsLine(text []byte) bool { return len(text) == 0 || text[len(text)-1] == '\n' }

// endLines is given the scanner's error, and whether the last line has its newline.
func (p *parser) endLines(err error, isEnded bool) error {
	switch {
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

func (p *parser) newScanner() fileio.BlockParser[records] {
	s := &recordScanner{
		applications: p.applications, duration: p.trace.header.Duration,
		checksStates: p.trace.usesStates || p.IsFirstPass(), keepsStates: p.trace.usesStates,
	}
	return s.scanBlock
}

// takeFirstLines takes a block up to which there has been no header.
func (p *parser) takeFirstLines(text []byte) error {
	for len(text) > 0 && p.applications == nil {
		var line []byte
		line, text = wire.Line(text)
		p.line++
		if err := p.takeHeader(string(line)); err != nil {
			return p.Damage(p.place(), err)
		}
	}
	var rest records
	p.newScanner()(&rest, text)
	return p.take(&rest)
}

func (p *parser) take(block *records) error {
	lines, states := p.line, p.states
	used, faults := int32(0), block.faults
	for i := range block.list {
		r := &block.list[i]
		p.line, p.states = lines+int(r.lines), states+int64(r.states)
		fields := block.fields[used:r.fields]
		used = r.fields
		var cause error
		switch r.kind {
		case '1':
			p.Call(r.thread.at, fields[0], fields[1], p.stateRegion(fields[2]))
		case '2':
			p.takeEvents(r.thread, fields)
		case '3':
			cause = p.takeMessage(r.thread, fields)
		case '4':
			p.unknown++
		case isFault:
			cause, faults = faults[0], faults[1:]
		default:
			cause = p.takeComm(fields)
		}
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
	p.line, p.states = lines+int(block.lines), states+int64(block.states)
	p.latest = max(p.latest, block.latest)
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

func (p *parser) takeEvents(t *thread, fields []uint64) {
	p.moveTo(t, fields[0])
	for pairs := fields[1:]; len(pairs) >= 2; pairs = pairs[2:] {
		p.moment.items = append(p.moment.items, item{t, p.typeOf(pairs[0]), pairs[1]})
	}
}

// takeMessage takes the logical send and the physical receive. The logical receive is only when
// the receiver began to wait.
func (p *parser) takeMessage(from *thread, fields []uint64) error {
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
