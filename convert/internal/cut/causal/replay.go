package causal

import (
	"container/heap"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// replay runs the processes once more, always the one whose corrected clock is furthest behind,
// and lets each wait for what it depends on.
type replay struct {
	*Survey
	*Delays
	queue    queue
	messages *relate.Matcher[waiter]
	entered  map[seat]int
	attended map[model.Ref[model.Comm]][]int // how many barriers each member enters in all, ascending
	meetings map[meetingKey]*meeting
	inside   []*meeting // by location
}

type process struct {
	rank    int
	reader  model.Reader
	batch   model.Batch
	next    int
	taken   uint64 // counts its events
	delay   uint64
	state   state
	until   uint64 // when it is released: the earliest time for its event
	time    uint64 // of its event, corrected
	inQueue int
}

type state uint8

const (
	running state = iota
	waiting
	released
)

// waiter is a process at one of its events, with the corrected time of that.
type waiter struct {
	process     *process
	taken, time uint64
}

type meetingKey struct {
	comm   model.Ref[model.Comm]
	number int
}

// meeting is one barrier.
type meeting struct {
	missing   int
	lastEntry uint64
	waiters   []waiter
}

// Solve returns the delays, once the trace has been copied to the survey's sink.
func (s *Survey) Solve(ctx context.Context) (*Delays, error) {
	r := &replay{
		Survey: s, messages: relate.NewMatcher[waiter](s.topology), inside: make([]*meeting, len(s.positions)),
		entered: map[seat]int{}, attended: map[model.Ref[model.Comm]][]int{}, meetings: map[meetingKey]*meeting{},
		Delays: &Delays{Topology: s.topology, byRank: make([][]shift, len(s.topology.Processes)), byLocation: make([][]ownShift, len(s.positions))},
	}
	for seat, count := range s.barriers {
		r.attended[seat.comm] = append(r.attended[seat.comm], count)
	}
	for _, counts := range r.attended {
		slices.Sort(counts)
	}
	if err := r.run(ctx); err != nil {
		return nil, err
	}
	return r.Delays, nil
}

func (r *replay) run(ctx context.Context) error {
	err := r.parked.Flush()
	for rank := 0; rank < len(r.byRank) && err == nil; rank++ {
		p := &process{rank: rank, reader: r.parked.Reader(rank)}
		heap.Push(&r.queue, p)
		err = r.advance(p)
	}
	for len(r.queue) > 0 && err == nil {
		p := r.queue[0]
		if r.step(p); p.state == waiting {
			heap.Fix(&r.queue, p.inQueue)
			continue
		}
		r.pin(p, &p.batch.Events[p.next])
		if err = r.advance(p); err == nil && p.next == 0 {
			err = context.Cause(ctx)
		}
	}
	return err
}

func (r *replay) advance(p *process) error {
	p.state, p.taken = running, p.taken+1
	if p.next++; p.next >= len(p.batch.Events) {
		p.batch.Reset()
		if err := p.reader.Read(&p.batch); errors.Is(err, io.EOF) {
			heap.Remove(&r.queue, p.inQueue)
			return nil
		} else if err != nil {
			return err
		}
		p.next = 0
	}
	p.time = plus(p.batch.Events[p.next].Time, p.delay)
	heap.Fix(&r.queue, p.inQueue)
	return nil
}

// step handles the event that a process has come to, or makes the process wait.
func (r *replay) step(p *process) {
	e, self := &p.batch.Events[p.next], waiter{p, p.taken, p.time}
	switch {
	case p.state == waiting: // so are all others
		p.state = running
		r.Cycles++
	case p.state == released:
		r.delayUntil(p, e, p.until)
	case e.Kind == model.CollectiveBegin:
		r.enter(e, p.time)
	case e.Kind == model.CollectiveEnd:
		r.leave(e, self)
	case relate.IsSend(e.Kind):
		if receiver, found := r.messages.Pair(e, self); found {
			r.release(receiver, p.time)
		}
	case !r.neverSent(e):
		if sender, found := r.messages.Pair(e, self); found {
			r.delayUntil(p, e, sender.time)
		} else {
			p.state = waiting
		}
	}
}

func (r *replay) release(w waiter, until uint64) {
	if p := w.process; p.taken == w.taken && p.state == waiting {
		p.state, p.until = released, until
		heap.Fix(&r.queue, p.inQueue)
	}
}

func (r *replay) enter(e *model.Event, time uint64) {
	seat := r.seatOf(e.Message().Comm, e.Location)
	key := meetingKey{seat.comm, r.entered[seat]}
	r.entered[seat]++
	m := r.meetings[key]
	if m == nil {
		// Nobody waits for a member whose record ends before this barrier.
		absent, _ := slices.BinarySearch(r.attended[seat.comm], key.number+1)
		m = &meeting{missing: len(r.attended[seat.comm]) - absent}
		r.meetings[key] = m
	}
	r.inside[e.Location], m.lastEntry = m, max(m.lastEntry, time)
	if m.missing--; m.missing == 0 {
		for _, w := range m.waiters {
			r.release(w, m.lastEntry)
		}
		delete(r.meetings, key)
	}
}

func (r *replay) leave(e *model.Event, self waiter) {
	m := r.inside[e.Location]
	switch r.inside[e.Location] = nil; {
	case m == nil:
	case m.missing == 0:
		r.delayUntil(self.process, e, m.lastEntry)
	default:
		m.waiters, self.process.state = append(m.waiters, self), waiting
	}
}

// delayUntil makes sure that e, which has to wait for something, is not earlier than that.
func (r *replay) delayUntil(p *process, e *model.Event, time uint64) {
	if time > p.time {
		p.delay += time - p.time
		r.byRank[p.rank] = append(r.byRank[p.rank], shift{e.Time, p.delay})
	}
}

// pin gives e the delay that its process has now, where the time of e alone would not.
func (r *replay) pin(p *process, e *model.Event) {
	shifts, own := r.byRank[p.rank], &r.byLocation[e.Location]
	if n := len(shifts); n > 0 && shifts[n-1].time >= e.Time && (len(*own) == 0 || (*own)[len(*own)-1].delay < p.delay) {
		*own = append(*own, ownShift{shift{e.Time, p.delay}, position(e.Message().Request)})
	}
}

// queue is a heap of processes: those that can go on first, and of these the earliest.
type queue []*process

func (q queue) Len() int { return len(q) }

func (q queue) Less(i, j int) bool {
	a, b := q[i], q[j]
	if (a.state == waiting) != (b.state == waiting) {
		return b.state == waiting
	}
	return a.time < b.time || a.time == b.time && a.rank < b.rank
}

func (q queue) Swap(i, j int) {
	q[i], q[j] = q[j], q[i]
	q[i].inQueue, q[j].inQueue = i, j
}

func (q *queue) Push(p any) {
	p.(*process).inQueue = len(*q)
	*q = append(*q, p.(*process))
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
