package read

import (
	"errors"
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/model"
)

const (
	maxDepth = 1 << 20
	// maxUnwind is how far below the top of the stack an exit looks for its entry.
	maxUnwind = 64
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

	stack           []frame
	comms           []*commRecord // still to come
	operation       operation     // the open blocking collective
	handshake       int64
	childPort       *port
	held            []lock
	mastered        []teamRun // still to come
	masteredSoFar   int64     // of the first run
	forks           int
	longBody        []byte
	hasBadExtension bool
}

// frame is an open call, with what its exit needs to know.
type frame struct {
	call    *call
	region  model.Ref[model.Region]
	comm    model.Ref[model.Comm]
	file    model.Ref[model.Handle]
	id      uint64
	receive *receive
}

// peek makes sure that t.next is the next event, and reports whether there is one.
func (t *thread) peek() bool {
	if !t.hasNext {
		err := t.events.Next(&t.next)
		t.hasNext = err == nil
		if err != nil && !errors.Is(err, io.EOF) {
			t.reader.fail(&model.DamageError{Path: t.path, Err: err})
		}
	}
	return t.hasNext
}

// consume takes the next event. Its data lasts until the next peek.
func (t *thread) consume() {
	t.hasNext = false
	size := len(t.next.Data) + eventOverhead
	t.reader.consumed, t.uncarried = t.reader.consumed+int64(size), t.uncarried+size
	if t.reader.keepsEvents {
		t.recorded = litl.Append(t.recorded, &t.next)
	}
}

// continuation takes the next event if it has this code and length. A sequence is thereby
// interpreted as a whole, at the time of its first event.
func (t *thread) continuation(code uint32, size int) fields {
	if !t.peek() || t.canonical(t.next.Code) != code || t.next.Type != litl.Packed || len(t.next.Data) != size {
		return nil
	}
	t.consume()
	return t.next.Data
}

// advance interprets the next event, and reports whether there is another.
func (t *thread) advance() bool {
	out := t.reader.out
	first := len(out.Events)
	t.time, t.code = t.aligned(t.next.Time), t.canonical(t.next.Code)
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
		t.end()
	}
	if len(out.Events) == first {
		if hasMore && t.uncarried <= maxUncarried {
			return true
		}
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
	switch {
	case r == nil:
		t.carry(e)
		return
	case t.handshake > 0 && t.isHandshake(r, e.Data):
		return
	case r.step == opens, r.step == instant:
		t.enter(r.call)
	case r.step == closes && !t.unwindTo(r.call):
		return
	}
	if r.emit != nil {
		r.emit(t, e.Data)
	}
	if r.step >= closes {
		t.leave()
	}
}

func (t *thread) add(kind model.Kind) *model.Event { return t.reader.out.Add(kind, t.location, t.time) }

func (t *thread) warn(reason string) { t.reader.options.Ledger.Warn(reason, 1, "") }

func (t *thread) top() *frame { return &t.stack[len(t.stack)-1] }

func (t *thread) isIn(c *call) bool { return len(t.stack) > 0 && t.top().call == c }

func (t *thread) enter(c *call) *frame { return t.enterRegion(c, t.reader.regions[c.index]) }

func (t *thread) enterRegion(c *call, region model.Ref[model.Region]) *frame {
	t.add(model.Enter).Call().Region = region
	return t.push(c, region)
}

func (t *thread) push(c *call, region model.Ref[model.Region]) *frame {
	if len(t.stack) == maxDepth {
		t.reader.fail(&model.DamageError{Path: t.path, Err: fmt.Errorf("thread %d: calls nest deeper than the limit of %d", t.number, maxDepth)})
	}
	t.stack = append(t.stack, frame{call: c, region: region})
	return t.top()
}

func (t *thread) leave() {
	t.add(model.Leave).Call().Region = t.top().region
	t.stack = t.stack[:len(t.stack)-1]
}

// unwindTo leaves the calls within the innermost c. It reports whether c is open.
func (t *thread) unwindTo(c *call) bool {
	for i := len(t.stack) - 1; i >= max(len(t.stack)-maxUnwind, 0); i-- {
		if t.stack[i].call == c {
			t.leaveDownTo(i+1, "calls without an exit were closed with the call around them")
			return true
		}
	}
	t.warn("exits of calls whose entry is not recorded")
	return false
}

// end closes what is open when a thread's recording stops.
func (t *thread) end() {
	if t.live == 1 && len(t.requests) > 0 {
		t.abandonAll()
	}
	t.leaveDownTo(0, "calls still open where a thread's recording ends were closed there")
}

func (t *thread) leaveDownTo(depth int, reason string) {
	if len(t.stack) > depth {
		t.reader.options.Ledger.Note(model.Note{Effect: model.Repaired, Kind: model.Leave, Reason: reason, Count: int64(len(t.stack) - depth)})
	}
	for len(t.stack) > depth {
		t.leave()
	}
}
