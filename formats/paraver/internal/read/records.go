package read

import (
	"bytes"
	"errors"
	"math"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
)

// records is what a block of lines after the header holds.
type records struct {
	list   []record
	fields []uint64 // of all records, one after the other
	faults []error  // of the records of the kind isFault
	lines  int32
	// These are of the states, which have no record unless they are the calls.
	states int32
	latest uint64
}

// record is a line of the right form, or one that is a fault.
type record struct {
	thread *thread
	// These are the counts of its block up to here.
	fields, lines, states int32
	kind                  byte
}

const isFault = 0

// recordScanner makes records of blocks, on any goroutine. It takes from the parser only what the header has set.
type recordScanner struct {
	applications applications
	duration     uint64
	// The first pass checks the states, which are half of a file.
	checksStates, keepsStates bool
	known                     [4096]knownThread // a cache, which spares most lines half of their fields
}

// knownThread is a spelling of cpu:application:task:thread that has been read before.
type knownThread struct {
	spelling wire.Spelling
	thread   *thread
}

var (
	errRecord  = errors.New("the line is no record: it does not start with 1:, 2:, 3:, c: or #")
	errNumber  = errors.New("a field is not a number of 64 bits")
	errState   = errors.New("the line is not of the form: 1:cpu:application:task:thread:begin:end:state")
	errEvent   = errors.New("the line is not of the form: 2:cpu:application:task:thread:time, then pairs of type:value")
	errMessage = errors.New("the line is not of the form: 3:sender (4 fields):2 times:receiver (4 fields):2 times:size:tag")
	errTime    = errors.New("a time is negative")
)

func (s *recordScanner) scanBlock(out *records, text []byte) {
	*out = records{list: out.list[:0], fields: out.fields[:0]}
	for len(text) > 0 {
		var fault error
		out.lines++
		text, fault = s.scanLine(out, text)
		if fault != nil {
			out.faults = append(out.faults, fault)
			out.add(isFault, nil, out.fields)
		}
	}
}

// add takes all fields so far, of which the new ones are the record's.
func (r *records) add(kind byte, t *thread, all []uint64) {
	r.fields = all
	// It is filled in place: a copy would wait for the narrow stores that made it.
	r.list = append(r.list, record{})
	added := &r.list[len(r.list)-1]
	added.thread, added.kind = t, kind
	added.fields, added.lines, added.states = int32(len(all)), r.lines, r.states
}

// scanLine takes the first line of text. Its error is what is wrong with that line.
func (s *recordScanner) scanLine(out *records, text []byte) (rest []byte, fault error) {
	kind := text[0]
	if len(text) < 2 || text[1] != ':' || kind == '#' {
		line, rest := wire.Line(text)
		switch {
		case len(line) == 0 || line[0] == '#':
			return rest, nil
		case kind == ' ' || kind == '\t':
			return s.scanLine(out, bytes.TrimLeft(text, " \t"))
		default:
			return rest, errRecord
		}
	}
	if kind == '1' && !s.checksStates {
		_, rest, _ = bytes.Cut(text, []byte{'\n'})
		return rest, nil
	}
	if kind >= '1' && kind <= '3' {
		return s.scanRecord(out, kind, text[2:])
	}
	all, rest, ok := wire.Fields(out.fields, text[2:])
	if !ok {
		return rest, errNumber
	}
	switch kind {
	case '4', 'c', 'C':
		out.add(kind, nil, all)
		return rest, nil
	case 'i', 'I': // an inter-communicator, whose collective operations stay calls
		return rest, nil
	default:
		return rest, errRecord
	}
}

// scanRecord takes a state, events or a message, after the field that says which.
func (s *recordScanner) scanRecord(out *records, kind byte, text []byte) (rest []byte, fault error) {
	spelling, size := wire.FourFields(text)
	known := &s.known[spelling.Hash()%uint64(len(s.known))]
	var t *thread
	if size > 0 && known.spelling == spelling {
		t, text = known.thread, text[size:]
	}
	before := len(out.fields)
	all, rest, ok := wire.Fields(out.fields, text)
	if !ok {
		return rest, errNumber
	}
	out.fields = all[:before] // which may have grown
	fields := all[before:]
	if t == nil && len(fields) > 4 {
		t = s.applications.threadAt(fields)
		if t == nil {
			return rest, noSuchThread(fields)
		}
		if size > 0 {
			*known = knownThread{spelling, t}
		}
		fields = append(fields[:0], fields[4:]...)
	} else if t == nil {
		fields = nil
	}
	switch {
	case kind == '1':
		return rest, s.scanState(out, t, fields)
	case kind == '2' && (len(fields) < 3 || len(fields)%2 == 0):
		return rest, errEvent
	case kind == '2' && int64(fields[0]) < 0:
		return rest, errTime
	case kind == '3' && len(fields) != 10:
		return rest, errMessage
	}
	out.add(kind, t, all[:before+len(fields)])
	return rest, nil
}

// scanState is given the fields that follow those of out.
func (s *recordScanner) scanState(out *records, t *thread, fields []uint64) error {
	if len(fields) != 3 {
		return errState
	}
	begin, end, state := fields[0], &fields[1], fields[2]
	if *end == math.MaxUint64 { // -1, for a state that lasts
		*end = max(begin, s.duration)
	}
	if int64(begin|*end) < 0 {
		return errTime
	}
	out.latest = max(out.latest, *end)
	if state == uint64(wire.Idle) {
		return nil
	}
	out.states++
	if s.keepsStates {
		out.add('1', t, out.fields[:len(out.fields)+len(fields)])
	}
	return nil
}
