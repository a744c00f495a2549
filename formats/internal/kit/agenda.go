package kit

import (
	"container/heap"

	"github.com/tracecvt/tracecvt/model"
)

// agenda holds events without payload until their time comes. The first is the earliest.
type agenda []appointment

type appointment struct {
	model.Event
	order int64 // decides between equal times
	depth int
}

func (a *agenda) isDue(time uint64) bool { return len(*a) > 0 && (*a)[0].Time <= time }

// add and take avoid heap.Push and heap.Pop, which would allocate for each event.
func (a *agenda) add(next appointment) {
	*a = append(*a, next)
	heap.Fix(a, len(*a)-1)
}

func (a *agenda) take() model.Event {
	first, last := (*a)[0].Event, len(*a)-1
	(*a)[0] = (*a)[last]
	*a = (*a)[:last]
	if last > 0 {
		heap.Fix(a, 0)
	}
	return first
}

func (a *agenda) Len() int      { return len(*a) }
func (a *agenda) Swap(i, j int) { (*a)[i], (*a)[j] = (*a)[j], (*a)[i] }
func (*agenda) Push(any)        {}
func (*agenda) Pop() any        { return nil }

func (a *agenda) Less(i, j int) bool {
	x, y := &(*a)[i], &(*a)[j]
	return x.Time < y.Time || x.Time == y.Time && x.order < y.order
}
