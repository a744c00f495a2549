// Package match pairs sends with their receives.
package match

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Channel is the way that a message takes. Messages do not overtake each other within one.
// Its ends are processes, named by their main threads, since any thread may send or receive.
type Channel struct {
	From, To topology.Loc
	Comm     model.Ref[model.Comm]
	Tag      uint32
}

// IsSend reports whether a message leaves at an event of this kind.
func IsSend(k model.Kind) bool { return k == model.Send || k == model.Isend }

// IsRecv reports whether a message arrives at an event of this kind.
func IsRecv(k model.Kind) bool { return k == model.Recv || k == model.Irecv }

// ChannelOf returns the channel of a send or a receive.
func ChannelOf(t *topology.Topology, e *model.Event) Channel {
	m := e.Message()
	c := Channel{t.Main(e.Location), t.Main(m.Peer), m.Comm, m.Tag}
	if IsRecv(e.Kind) {
		c.From, c.To = c.To, c.From
	}
	return c
}

// Matcher pairs the halves of messages, first in and first out on each channel, whichever half
// comes first. It keeps a value of the caller's for each half that waits, so that its memory
// grows with the messages in flight. Receives count in the order in which they complete.
type Matcher[T any] struct {
	topology *topology.Topology
	queues   map[Channel]queue
	halves   []half[T] // halves[0] is unused, so that 0 ends a list
	free     int32
	arrivals uint64
}

type queue struct {
	first, last int32
	ofSends     bool
}

type half[T any] struct {
	value   T
	next    int32
	arrival uint64
}

// New returns a matcher for the events of one trace, given in time order.
func New[T any](t *topology.Topology) *Matcher[T] {
	return &Matcher[T]{topology: t, queues: map[Channel]queue{}, halves: make([]half[T], 1)}
}

// Pair takes a send or a receive. If the other half is waiting, it returns that half's value.
// Otherwise it keeps the given value until the other half comes.
func (m *Matcher[T]) Pair(e *model.Event, value T) (other T, found bool) {
	channel, isSend := ChannelOf(m.topology, e), IsSend(e.Kind)
	q, waiting := m.queues[channel]
	if waiting && q.ofSends != isSend {
		taken := q.first
		other, q.first = m.halves[taken].value, m.halves[taken].next
		m.halves[taken], m.free = half[T]{next: m.free}, taken
		if q.first == 0 {
			delete(m.queues, channel)
		} else {
			m.queues[channel] = q
		}
		return other, true
	}
	slot := m.free
	if slot == 0 {
		slot, m.halves = int32(len(m.halves)), append(m.halves, half[T]{})
	}
	m.arrivals++
	m.free, m.halves[slot] = m.halves[slot].next, half[T]{value: value, arrival: m.arrivals}
	if waiting {
		m.halves[q.last].next = slot
	} else {
		q = queue{first: slot, ofSends: isSend}
	}
	q.last = slot
	m.queues[channel] = q
	return other, false
}

// Unmatched is a half whose other half has not come.
type Unmatched[T any] struct {
	Channel
	IsSend  bool
	Value   T
	arrival uint64
}

// Unmatched returns the halves that are still waiting, in the order in which they came.
func (m *Matcher[T]) Unmatched() []Unmatched[T] {
	var all []Unmatched[T]
	for channel, q := range m.queues {
		for i := q.first; i != 0; i = m.halves[i].next {
			all = append(all, Unmatched[T]{channel, q.ofSends, m.halves[i].value, m.halves[i].arrival})
		}
	}
	slices.SortFunc(all, func(a, b Unmatched[T]) int { return cmp.Compare(a.arrival, b.arrival) })
	return all
}
