package read

import (
	"cmp"
	"maps"
	"slices"
)

// Testsome names the first k slots of its array, and not the k that finished. Its events look
// like those of any other test, so the requests that are meant have to be inferred.
const (
	slotSize = 8
	// slotsSearched bounds the guess that a request belongs to the same array as another.
	slotsSearched = 64
)

func (t *thread) test(f fields) {
	address := f.Word()
	switch named := t.requests[address]; {
	case named.id == 0 && named.passedOver == 0:
		t.unexplainedTests++
	case named.receive != nil && !named.receive.isMatched:
		isOther := t.completeLaterSlot(address)
		if isOther {
			return
		}
	}
	t.complete(address)
}

// completeLaterSlot is for a test that names a receive for which nothing has been sent. A later
// slot whose message is there is likelier. But clocks may differ and the test be right, so the
// named receive completes with that slot at the latest.
func (t *thread) completeLaterSlot(named uint64) bool {
	for slot := uint64(1); slot <= slotsSearched && len(t.requests) > 1; slot++ {
		address := named + slot*slotSize
		if other := t.requests[address]; other.receive != nil && other.receive.isMatched {
			t.complete(address)
			t.warn(completionInferred)
			tested, finished := t.requests[named], t.requests[address]
			tested.wasPassedOver, finished.passedOver = true, named
			t.requests[named], t.requests[address] = tested, finished
			return true
		}
	}
	return false
}

// abandon deals with a pending request whose variable is reused or whose process ends. If a test
// has succeeded that names no pending request, it may have been for this one.
func (t *thread) abandon(address uint64) {
	r := t.requests[address]
	switch {
	case r.id == 0:
	case r.wasPassedOver:
		t.complete(address)
	case t.unexplainedTests > 0 && (r.receive == nil || r.receive.isMatched):
		t.unexplainedTests--
		t.warn(completionInferred)
		t.complete(address)
	default:
		t.take(address)
		t.warn(lostRequest)
	}
}

// settleRequests abandons what is pending when the last thread of a process ends.
func (t *thread) settleRequests() {
	if t.live > 1 {
		return
	}
	oldestFirst := func(a, b uint64) int { return cmp.Compare(t.requests[a].id, t.requests[b].id) }
	for _, address := range slices.SortedFunc(maps.Keys(t.requests), oldestFirst) {
		t.abandon(address)
	}
}
