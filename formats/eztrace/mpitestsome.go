package eztrace

import (
	"cmp"
	"maps"
	"slices"
)

// Testsome names the first k slots of its array, and not the k that finished. Its events look
// like those of any other test, so the requests that are meant have to be inferred.
const (
	reasonInferred = "completions inferred, because EZTrace names the wrong slot for MPI_Testsome"
	slotSize       = 8
	slotsSearched  = 64
)

func (t *thread) test(f fields) {
	address := f.word()
	switch named := t.requests[address]; {
	case named.id == 0:
		t.unexplainedTests++
	case named.direction == receiving && !named.receive.isMatched:
		// Nothing has been sent for this one, so a later slot whose message is there is likelier.
		for slot := uint64(1); slot <= slotsSearched && len(t.requests) > 1; slot++ {
			if other := t.requests[address+slot*slotSize]; other.receive != nil && other.receive.isMatched {
				address += slot * slotSize
				t.unexplainedTests++
				t.warn(reasonInferred)
				break
			}
		}
	}
	t.complete(address)
}

// abandon deals with a pending request whose variable is reused or whose process ends. If a test
// has succeeded that names no pending request, it may have been for this one.
func (t *thread) abandon(address uint64) {
	r := t.requests[address]
	switch {
	case r.id == 0:
	case t.unexplainedTests > 0 && (r.receive == nil || r.receive.isMatched):
		t.unexplainedTests--
		t.warn(reasonInferred)
		t.complete(address)
	default:
		t.take(address)
		t.warn(reasonLostRequest)
	}
}

func (t *thread) abandonAll() {
	oldestFirst := func(a, b uint64) int { return cmp.Compare(t.requests[a].id, t.requests[b].id) }
	for _, address := range slices.SortedFunc(maps.Keys(t.requests), oldestFirst) {
		t.abandon(address)
	}
}
