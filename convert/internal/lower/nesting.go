package lower

import (
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// nesting is for a sink whose begins and ends of collectives have no numbers, and so pair innermost
// first. An operation that outlasts the one in which it began becomes a request and its completion.
type nesting struct {
	collectiveRule
	threads flow.PerLocation[nestedThread]
}

// nestedThread is what is open on one location, the outermost first.
type nestedThread struct {
	ends  []uint64 // of the operations that were one record
	pairs []openPair
}

// openPair is a begin with a number. It is held while it may yet have to become a request.
type openPair struct {
	number  uint64
	request uint64 // 0 unless it has become one
	isHeld  bool
	ticket  flow.Ticket
}

// newRequest lies beyond the requests of messages, and apart from those of the process's other threads.
func (n nesting) newRequest(at flow.Location) uint64 {
	return 1<<62 | uint64(n.topology.Thread(at))<<40 | n.made.next(at)
}

func (n nesting) whole(r *flow.Record) error {
	e, t := r.Event, n.threads.At(r.Event.Location)
	for len(t.ends) > 0 && t.ends[len(t.ends)-1] <= e.Time {
		t.ends = t.ends[:len(t.ends)-1]
	}
	end := relate.End(e)
	// Of two that end together, the outer one's end would come first.
	if len(t.ends) == 0 || end < t.ends[len(t.ends)-1] {
		t.ends = append(t.ends, end)
		return n.split(r)
	}
	splitInto(r, model.CollectiveRequest, model.CollectiveComplete, n.newRequest(e.Location))
	return nil
}

func (n nesting) open(r *flow.Record) error {
	number := r.Event.Collective().Request
	if number == 0 {
		return nil
	}
	t := n.threads.At(r.Event.Location)
	if len(t.pairs) == mostOpenPairs {
		t.forgetOldest(r)
	}
	pair := openPair{number: number, isHeld: len(t.pairs) > 0}
	if pair.isHeld {
		pair.ticket = r.Hold()
	}
	t.pairs = append(t.pairs, pair)
	return nil
}

// mostOpenPairs bounds the search in a trace whose begins have no ends.
const mostOpenPairs = 1 << 12

func (t *nestedThread) forgetOldest(r *flow.Record) {
	if t.pairs[0].isHeld {
		r.Release(t.pairs[0].ticket)
	}
	t.pairs = t.pairs[1:]
}

func (n nesting) close(r *flow.Record) error {
	e := r.Event
	if e.Collective().Request == 0 {
		return nil
	}
	t := n.threads.At(e.Location)
	i := len(t.pairs) - 1
	for i >= 0 && t.pairs[i].number != e.Collective().Request {
		i--
	}
	if i < 0 {
		return nil
	}
	pair := t.pairs[i]
	t.pairs = slices.Delete(t.pairs, i, i+1)
	switch {
	case pair.request != 0:
		e.Kind, e.Collective().Request = model.CollectiveComplete, pair.request
		return nil
	case pair.isHeld:
		r.Release(pair.ticket)
	}
	for later := i; later < len(t.pairs); later++ {
		if inner := &t.pairs[later]; inner.isHeld {
			inner.isHeld, inner.request = false, n.newRequest(e.Location)
			begin := r.Release(inner.ticket)
			flow.Rewrite(begin, model.CollectiveRequest)
			begin.Collective().Request = inner.request
		}
	}
	return nil
}
