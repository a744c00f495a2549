package read

import (
	"cmp"
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// maxUncarried is how many bytes of events that make no record may wait for one that does.
	maxUncarried = 1 << 20
	// eventOverhead is the least that an event takes beside its data.
	eventOverhead = 10
)

// running is a process while it is being read.
type running struct {
	*process
	live             int // threads
	lastID           uint64
	ports            map[uint64]*port
	lastHandle       uint64
	lastPort         *port
	requests         map[uint64]request
	unexplainedTests int64
	spawned          int
	locks            map[uint64]lock
	heap             uint64
}

// newID numbers a request or an operation within its process.
func (p *running) newID() uint64 {
	p.lastID++
	return p.lastID
}

// thread turns the events of one thread into records.
type thread struct {
	*running
	reader   *reader
	number   int // in its process's table
	location location

	events litl.Reader
	next   litl.Event
	// hasNext says that next holds an event that has been read, but not interpreted.
	hasNext bool
	code    uint32 // of the event being interpreted
	time    uint64
	// recorded has the events that go with the next record as its private data, for an exact copy.
	recorded  []byte
	uncarried int // their size, counted also where they are not kept

	stack           relate.Stack[frame]
	exiting         frame          // the call whose exit is being interpreted
	cancelled       map[int64]bool // see threadFacts
	consumed        int64          // events
	comms           []*commRecord  // still to come
	operation       operation      // the open blocking collective
	handshake       int64
	childPort       *port
	held            []lock
	mastered        []teamRun                          // still to come
	masteredSoFar   int64                              // of the first run
	totals          map[model.Ref[model.Metric]]uint64 // of the PAPI counters
	forks           int
	longBody        []byte
	hasBadExtension bool
}

// peek makes sure that t.next is the next event, and reports whether there is one.
func (t *thread) peek() bool {
	if !t.hasNext {
		err := t.events.Next(&t.next)
		t.hasNext = err == nil
		if err != nil && !errors.Is(err, io.EOF) {
			t.reader.fail(&model.DamageError{Path: t.part.Path, Err: err})
		}
	}
	return t.hasNext
}

// consume takes the next event. Its data lasts until the next peek.
func (t *thread) consume() {
	t.hasNext = false
	size := len(t.next.Data) + eventOverhead
	t.consumed++
	t.reader.consumed += int64(size)
	t.uncarried += size
	if t.reader.keepsEvents {
		t.recorded = litl.Append(t.recorded, &t.next)
	}
}

// continuation takes the next event if it has this code and length. A sequence is thereby
// interpreted as a whole, at the time of its first event.
func (t *thread) continuation(code uint32, size int) fields {
	hasNext := t.peek()
	if !hasNext || t.canonical(t.next.Code) != code || t.next.Type != litl.Packed || len(t.next.Data) != size {
		return nil
	}
	t.consume()
	return t.next.Data
}

// advance interprets the next event, and reports whether there is another.
func (t *thread) advance() bool {
	out := t.reader.out
	first := len(out.Events)
	t.time = t.aligned(t.next.Time)
	if t.time != t.next.Time+uint64(t.shift) {
		t.reader.options.Ledger.Add(model.FieldLost, 0, timeClamped)
	}
	t.code = t.canonical(t.next.Code)
	t.consume()
	switch {
	case t.reader.isExtended:
		t.restore(&t.next)
		return t.peek()
	case t.isBare:
		t.point(&t.next)
	default:
		t.interpret(&t.next)
	}
	hasMore := t.peek()
	if !hasMore {
		// Calls stay open: a recording that just stops does not say that they ended.
		t.settleRequests()
	}
	if len(out.Events) == first {
		if hasMore && t.uncarried <= maxUncarried {
			return true
		}
		// A record without meaning carries the events, so that a copy keeps them.
		t.add(model.NativeEvent).Native().Code = t.code
	}
	t.uncarried = 0
	if t.reader.keepsEvents {
		out.SetPrivate(&out.Events[first], t.recorded)
		t.recorded = t.recorded[:0]
		if cap(t.recorded) > maxThreadBuffer {
			t.recorded = nil
		}
	}
	return hasMore
}

func (t *thread) interpret(e *litl.Event) {
	r := ruleFor(t.code, e)
	if r == nil {
		t.carry(e)
		return
	}
	isHidden := t.handshake > 0 && t.hideHandshake(r, e.Data)
	if isHidden {
		return
	}
	switch r.step {
	case opens:
		t.enter(r.call, cmp.Or(r.endsAs, r.call))
	case instant:
		t.exiting = frame{region: t.reader.regions[r.call.index]}
		t.add(model.Enter).Call().Region = t.exiting.region
	case closes:
		isOpen := t.exit(r.call)
		if !isOpen {
			return
		}
	}
	if r.emit != nil {
		r.emit(t, e.Data)
	}
	if r.step == closes || r.step == instant {
		t.leave()
	}
}

func (t *thread) add(kind model.Kind) *model.Event { return t.reader.out.Add(kind, t.location, t.time) }

func (t *thread) warn(cause model.Cause) { t.reader.options.Ledger.Add(model.Warning, 0, cause) }
