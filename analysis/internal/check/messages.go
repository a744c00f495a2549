package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// mostWaiting bounds the memory of a trace whose messages or requests never find their other half.
const mostWaiting = 1 << 19

// messages is the state of the checks that pair records.
type messages struct {
	matcher    *relate.Matcher[half]
	hasStopped bool
	operations relate.Pending[relate.Key, begun]
}

type half struct {
	time, bytes uint64
	at          topology.Loc
}

func (c *checker) message(_ *location, e *model.Event) {
	if !relate.IsHalf(e) {
		return
	}
	m := e.Message()
	describe := func() string { return fmt.Sprintf("%v with tag %d", e.Kind, m.Tag) }
	if m.Peer == 0 {
		c.note(noPeer, e.Location, e.Time, describe)
		return
	}
	c.hasStopped = c.hasStopped || c.matcher.Waiting() == mostWaiting
	if c.hasStopped {
		c.note(tooManyWaiting, e.Location, e.Time, describe)
		return
	}
	send := half{e.Time, m.Bytes, e.Location}
	recv, found := c.matcher.Pair(e, send)
	if !found {
		return
	}
	if relate.IsRecv(e.Kind) {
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

// begun is an operation that has not ended.
type begun struct {
	time  uint64 // of the first
	count int32  // producers reuse a number, also for an operation that is still open
	kind  model.Kind
}

func (c *checker) begin(e *model.Event) {
	key := relate.OperationKey(c.topology, e)
	switch same := c.operations.Own(key, e.Location); {
	case same != nil:
		same.Value.count++
	case c.operations.Len() < mostWaiting:
		c.operations.Begin(key, e.Location, begun{e.Time, 1, e.Kind})
	default:
		c.note(tooManyWaiting, e.Location, e.Time, e.Kind.String)
	}
}

// end reports whether the operation had begun, as far as that is known.
func (c *checker) end(e *model.Event) bool {
	operation := c.operations.Find(relate.OperationKey(c.topology, e), e.Location)
	if operation == nil {
		return c.found[tooManyWaiting].count > 0
	}
	operation.Value.count--
	if operation.Value.count == 0 {
		c.operations.Remove(operation)
	}
	return true
}

// request follows a non-blocking operation.
func (c *checker) request(l *location, e *model.Event) {
	if relate.OperationPart(e.Kind).Step == relate.Starts {
		c.begin(e)
	} else {
		c.end(e)
	}
	if e.Kind == model.IrecvRequest && !c.hasStopped {
		c.matcher.Post(e)
	}
	c.message(l, e)
}

func (c *checker) collective(_ *location, e *model.Event) {
	if e.Kind == model.CollectiveBegin {
		c.begin(e)
		return
	}
	hadBegun := c.end(e)
	if !hadBegun {
		c.note(halfCollective, e.Location, e.Time, func() string { return "CollectiveEnd has no begin" })
	}
}

func (c *checker) finishOperations() {
	// Sorted, so that every run has the same example among those of one time.
	open := slices.SortedFunc(c.operations.All(), func(a, b *relate.Begun[relate.Key, begun]) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Value.kind, b.Value.kind))
	})
	for _, operation := range open {
		broken, first := openRequest, operation.Value
		if first.kind == model.CollectiveBegin {
			broken = halfCollective
		}
		c.noteMany(broken, int64(first.count), operation.At, first.time, func() string { return fmt.Sprintf("%v is never completed", first.kind) })
	}
}
