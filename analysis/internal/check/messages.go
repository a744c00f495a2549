package check

import (
	"fmt"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// mostWaiting bounds the memory of a trace whose messages or requests never find their other half.
const mostWaiting = 1 << 19

// messages is the state of the checks that pair records.
type messages struct {
	matcher *relate.Matcher[half]
	waiting int // how many halves the matcher holds
	stopped bool
	begun   int // how many operations all pending sets hold
}

type half struct {
	time, bytes uint64
	at          topology.Loc
}

func (c *checker) message(_ *location, e *model.Event) {
	m := e.Message()
	describe := func() string { return fmt.Sprintf("%v with tag %d", e.Kind, m.Tag) }
	if m.Peer == 0 {
		c.note(noPeer, e.Location, e.Time, describe)
		return
	}
	if c.stopped = c.stopped || c.waiting == mostWaiting; c.stopped {
		c.note(tooManyWaiting, e.Location, e.Time, describe)
		return
	}
	send := half{e.Time, m.Bytes, e.Location}
	recv, found := c.matcher.Pair(e, send)
	if !found {
		c.waiting++
		return
	}
	if c.waiting--; relate.IsRecv(e.Kind) {
		send, recv = recv, send
	}
	if recv.time < send.time {
		c.note(earlyRecv, recv.at, recv.time, func() string {
			return fmt.Sprintf("rank %d sends tag %d only %d ns later", c.topology.Rank(send.at), m.Tag, c.defs.Clock.Nanoseconds(send.time-recv.time))
		})
	}
	if recv.bytes != send.bytes {
		c.note(wrongSize, recv.at, recv.time, func() string {
			return fmt.Sprintf("rank %d sent %d bytes with tag %d, and %d arrive", c.topology.Rank(send.at), send.bytes, m.Tag, recv.bytes)
		})
	}
}

func (c *checker) finishMessages() {
	for _, lone := range c.matcher.Unmatched() {
		broken, direction, peer := unmatchedRecv, "from", lone.From
		if lone.IsSend {
			broken, direction, peer = unmatchedSend, "to", lone.To
		}
		c.note(broken, lone.Value.at, lone.Value.time, func() string {
			return fmt.Sprintf("%d bytes %s rank %d with tag %d", lone.Value.bytes, direction, c.topology.Rank(peer), lone.Tag)
		})
	}
}

// pending holds the operations that have begun and not ended, by their request numbers.
type pending map[uint64]begun

type begun struct {
	time  uint64 // of the first
	count int32  // producers reuse a number, also for an operation that is still open
	kind  model.Kind
}

func (c *checker) begin(p *pending, request uint64, e *model.Event) {
	if *p == nil {
		*p = pending{}
	}
	operation, known := (*p)[request]
	if !known {
		if c.begun == mostWaiting {
			return
		}
		operation, c.begun = begun{time: e.Time, kind: e.Kind}, c.begun+1
	}
	operation.count++
	(*p)[request] = operation
}

// end reports whether the operation had begun, as far as that is known.
func (c *checker) end(p pending, request uint64) bool {
	operation, known := p[request]
	switch operation.count--; {
	case !known:
		return c.begun == mostWaiting
	case operation.count > 0:
		p[request] = operation
	default:
		delete(p, request)
		c.begun--
	}
	return true
}

// request follows a non-blocking operation, which any thread of its process may complete.
func (c *checker) request(l *location, e *model.Event) {
	requests, number := &c.locations[c.topology.Main(e.Location)].requests, e.Message().Request
	if e.Kind == model.CollectiveRequest || e.Kind == model.CollectiveComplete {
		number = e.Collective().Request
	}
	if e.Kind == model.Isend || e.Kind == model.IrecvRequest || e.Kind == model.CollectiveRequest {
		c.begin(requests, number, e)
	} else {
		c.end(*requests, number)
	}
	if e.Kind == model.Isend || e.Kind == model.Irecv {
		c.message(l, e)
	}
}

func (c *checker) collective(l *location, e *model.Event) {
	if request := e.Collective().Request; e.Kind == model.CollectiveBegin {
		c.begin(&l.collectives, request, e)
	} else if !c.end(l.collectives, request) {
		c.note(halfCollective, e.Location, e.Time, func() string { return "CollectiveEnd has no begin" })
	}
}

func (c *checker) finishPending(broken rule, loc topology.Loc, p pending) {
	var first begun
	var count int64
	for _, operation := range p {
		if count == 0 || operation.time < first.time || operation.time == first.time && operation.kind < first.kind {
			first = operation
		}
		count += int64(operation.count)
	}
	if count > 0 {
		c.noteMany(broken, count, loc, first.time, func() string { return fmt.Sprintf("%v is never completed", first.kind) })
	}
}
