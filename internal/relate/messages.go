package relate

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

// IsSend reports whether a message leaves at an event of this kind, unless that is cancelled.
func IsSend(k model.Kind) bool { return k == model.Send || k == model.Isend }

// IsRecv reports whether a message arrives at an event of this kind.
func IsRecv(k model.Kind) bool { return k == model.Recv || k == model.Irecv }

// IsHalf reports whether an event is one half of a message. A cancelled send is none.
func IsHalf(e *model.Event) bool {
	return IsRecv(e.Kind) || IsSend(e.Kind) && !e.Message().Cancelled
}

// ChannelOf returns the channel of a send, a receive or a posting.
func ChannelOf(t *topology.Topology, e *model.Event) Channel {
	m := e.Message()
	if IsSend(e.Kind) {
		return Channel{t.Main(e.Location), t.Main(m.Peer), m.Comm, m.Tag}
	}
	return Channel{t.Main(m.Peer), t.Main(e.Location), m.Comm, m.Tag}
}

// Matcher pairs the halves of messages as MPI does: on each channel, sends meet receives in the
// order in which those were posted. Either half may come first. It keeps a value of the caller's
// for each half that waits, so that its memory grows with the messages in flight.
//
// It takes the events of a sink that asks for [model.Needs.Matchable], each process's in time order.
type Matcher[T any] struct {
	topology *topology.Topology
	queues   map[Channel]queue
	posted   Pending[posting, int32]
	slots    []slot[T] // slots[0] is unused, so that 0 ends a list
	free     int32
	arrivals uint64
	waiting  int
}

// queue lists the sends of a channel that no receive has claimed, or the receives that no send has.
type queue struct {
	first, last int32
	ofSends     bool
}

type posting struct {
	Channel
	request uint64
}

// slot is a message of which one half is known, or only the posting.
type slot[T any] struct {
	value   T
	arrival uint64 // 0 while there is no half
	channel Channel
	next    int32
	isSend  bool
}

// NewMatcher returns a matcher for the events of one trace.
func NewMatcher[T any](t *topology.Topology) *Matcher[T] {
	return &Matcher[T]{topology: t, queues: map[Channel]queue{}, slots: make([]slot[T], 1)}
}

// Post takes an IrecvRequest, and keeps its place on the channel for the Irecv that completes it.
// Without this, a receive counts from its completion.
func (m *Matcher[T]) Post(e *model.Event) {
	if e.Message().Peer == 0 { // it is cancelled, or never completes
		return
	}
	channel := ChannelOf(m.topology, e)
	m.posted.Begin(posting{channel, e.Message().Request}, e.Location, m.claim(channel, false))
}

// Pair takes an event for which [IsHalf] holds. If the other half is waiting, it returns that
// half's value. Otherwise it keeps the given value until the other half comes.
func (m *Matcher[T]) Pair(e *model.Event, value T) (other T, found bool) {
	channel, isSend := ChannelOf(m.topology, e), IsSend(e.Kind)
	var index int32
	if e.Kind == model.Irecv {
		index, _ = m.posted.End(posting{channel, e.Message().Request}, e.Location)
	}
	if index == 0 {
		index = m.claim(channel, isSend)
	}
	s := &m.slots[index]
	if s.arrival == 0 {
		m.arrivals++
		m.waiting++
		s.value, s.arrival, s.isSend = value, m.arrivals, isSend
		return other, false
	}
	other = s.value
	*s = slot[T]{next: m.free}
	m.free = index
	m.waiting--
	return other, true
}

// Prefer gives the next receive on the channel of e the first waiting send that fits, if one of the
// first few does. It is for a receive whose posting is not recorded, and so may have overtaken others.
func (m *Matcher[T]) Prefer(e *model.Event, fits func(send T) bool) {
	const searched = 16
	q := m.queues[ChannelOf(m.topology, e)]
	var passed []*slot[T]
	for index := q.first; q.ofSends && index != 0 && len(passed) < searched; index = m.slots[index].next {
		s := &m.slots[index]
		if fits(s.value) {
			for _, earlier := range slices.Backward(passed) {
				s.value, earlier.value = earlier.value, s.value
				s = earlier
			}
			return
		}
		passed = append(passed, s)
	}
}

// claim returns the slot of the next message of a channel, for its sender or its receiver.
func (m *Matcher[T]) claim(channel Channel, isSend bool) int32 {
	q, exists := m.queues[channel]
	if exists && q.ofSends != isSend {
		index := q.first
		q.first = m.slots[index].next
		if q.first == 0 {
			delete(m.queues, channel)
		} else {
			m.queues[channel] = q
		}
		return index
	}
	index := m.free
	if index == 0 {
		index = int32(len(m.slots))
		m.slots = append(m.slots, slot[T]{})
	}
	m.free = m.slots[index].next
	m.slots[index].next, m.slots[index].channel = 0, channel
	if exists {
		m.slots[q.last].next = index
	} else {
		q = queue{first: index, ofSends: isSend}
	}
	q.last = index
	m.queues[channel] = q
	return index
}

// Waiting returns how many halves wait for their other half.
func (m *Matcher[T]) Waiting() int { return m.waiting }

// Unmatched is a half whose other half has not come.
type Unmatched[T any] struct {
	Channel
	IsSend  bool
	Value   T
	arrival uint64
}

// Unmatched returns the halves that are still waiting, in the order in which they came.
func (m *Matcher[T]) Unmatched() []Unmatched[T] {
	all := make([]Unmatched[T], 0, m.waiting)
	for i := range m.slots {
		if s := &m.slots[i]; s.arrival != 0 {
			all = append(all, Unmatched[T]{s.channel, s.isSend, s.value, s.arrival})
		}
	}
	slices.SortFunc(all, func(a, b Unmatched[T]) int { return cmp.Compare(a.arrival, b.arrival) })
	return all
}
