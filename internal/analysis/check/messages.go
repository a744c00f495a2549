package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// messages is the state of the checks that pair records.
type messages struct {
	matcher    *relate.Matcher[half]
	operations relate.Pending[relate.Key, begun]
	isCrowded  bool // more than mostWaiting have waited, and the pairing has stopped
}

var (
	messageKinds    = model.KindSet{}.With(model.Send, model.Recv, model.Isend, model.Irecv, model.IrecvRequest)
	collectiveKinds = model.KindSet{}.With(model.CollectiveBegin, model.CollectiveEnd, model.CollectiveRequest, model.CollectiveComplete)
	operationKinds  = collectiveKinds.With(model.Isend, model.IsendComplete, model.IrecvRequest, model.Irecv, model.RequestCancelled)
	pairRules       = []rule{noPeer, unmatchedSend, unmatchedRecv, earlyRecv, wrongSize, openRequest, halfCollective}
)

func (c *checker) resetPairs() { c.messages = messages{matcher: relate.NewMatcher[half](c.topology)} }

func (c *checker) pair(_ *location, e *model.Event) {
	if c.isCrowded {
		return
	}
	if operationKinds.Has(e.Kind) {
		c.operation(e)
	}
	if messageKinds.Has(e.Kind) {
		c.message(e)
	}
	if c.matcher.Waiting()+c.operations.Len() > mostWaiting {
		c.messages = messages{isCrowded: true}
	}
}

func (c *checker) collective(l *location, e *model.Event) {
	c.meet(e)
	c.pair(l, e)
}

// finishPairs reports what still waits, and forgets it.
func (c *checker) finishPairs() {
	c.finishMessages()
	c.finishOperations()
	c.resetPairs()
}

type half struct {
	time, bytes uint64
	at          topology.Loc
}

func (c *checker) message(e *model.Event) {
	if e.Kind == model.IrecvRequest {
		c.matcher.Post(e)
	}
	if !relate.IsHalf(e) {
		return
	}
	m := e.Message()
	describe := func() string { return fmt.Sprintf("%v with tag %d", e.Kind, m.Tag) }
	if m.Peer == 0 {
		c.note(noPeer, e.Location, e.Time, describe)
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

// operation follows a request or a collective operation.
func (c *checker) operation(e *model.Event) {
	key := relate.OperationKey(c.topology, e)
	if relate.OperationPart(e.Kind).Step == relate.Starts {
		if same := c.operations.Own(key, e.Location); same != nil {
			same.Value.count++
		} else {
			c.operations.Begin(key, e.Location, begun{e.Time, 1, e.Kind})
		}
		return
	}
	switch open := c.operations.Find(key, e.Location); {
	case open == nil && e.Kind == model.CollectiveEnd:
		c.note(halfCollective, e.Location, e.Time, func() string { return "CollectiveEnd has no begin" })
	case open == nil:
	case open.Value.count == 1:
		c.operations.Remove(open)
	default:
		open.Value.count--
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
