package kit

import "github.com/tracecvt/tracecvt/model"

// agenda holds events without payload until their time comes. The first is the earliest.
type agenda []appointment

type appointment struct {
	model.Event
	order int64 // decides between equal times
	depth int
}

func (a *agenda) isDue(time uint64) bool { return len(*a) > 0 && (*a)[0].Time <= time }

// add and take keep a binary heap. They move each event once, where container/heap would swap it.
func (a *agenda) add(next appointment) {
	*a = append(*a, next)
	heap, place := *a, len(*a)-1
	for ; place > 0 && next.isBefore(&heap[(place-1)/2]); place = (place - 1) / 2 {
		heap[place] = heap[(place-1)/2]
	}
	heap[place] = next
}

func (a *agenda) take() model.Event {
	heap, size := *a, len(*a)-1
	first, last, place := heap[0].Event, &heap[size], 0
	for child := 1; child < size; child = 2*place + 1 {
		if child+1 < size && heap[child+1].isBefore(&heap[child]) {
			child++
		}
		if last.isBefore(&heap[child]) {
			break
		}
		heap[place], place = heap[child], child
	}
	heap[place] = *last
	*a = heap[:size]
	return first
}

func (x *appointment) isBefore(y *appointment) bool {
	return x.Time < y.Time || x.Time == y.Time && x.order < y.order
}
