package causal

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// replay runs the processes once more, always the one whose corrected clock is furthest behind,
// and lets each wait for what it depends on.
type replay struct {
	*Waits
	*Delays
	queue    queue
	messages *relate.Matcher[waiter]
	unsent   relate.Pending[relate.Key, struct{}] // the postings that no send answers
	barriers *relate.Instances[barrier]
	absent   map[barrierKey][2]int // the members on each side that never come
	inside   []entry               // by location
	halves   [2]Visit              // of the message being observed
	failure  error                 // of the observer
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
	recorded    uint64
}

type barrierKey struct {
	comm   model.Ref[model.Comm]
	number int
}

// barrier has the state of each side of a barrier. Only an inter-communicator has a second.
type barrier struct {
	sides [2]struct {
		isComplete bool // all of its members that ever come have entered
		lastEntry  uint64
		waiters    []waiter
	}
	observed
}

// entry is the barrier that a location is in, and the side that it waits for.
type entry struct {
	*barrier
	awaits int
	visit  int // its index among the observed
}

// Solve returns the delays, once all events have been taken.
func (w *Waits) Solve(ctx context.Context) (*Delays, error) {
	r := &replay{
		Waits: w, messages: relate.NewMatcher[waiter](w.topology), inside: make([]entry, len(w.positions)),
		barriers: relate.NewInstances[barrier](w.defs, w.topology, nil), absent: map[barrierKey][2]int{},
		Delays: &Delays{Topology: w.topology, byRank: make([][]shift, len(w.topology.Processes)), byLocation: make([][]ownShift, len(w.positions))},
	}
	for in := range w.entered.Incomplete() {
		r.absent[barrierKey{in.Comm, in.Number}] = in.Missing
	}
	if err := r.run(ctx); err != nil {
		return nil, err
	}
	return r.Delays, nil
}

func (r *replay) run(ctx context.Context) error {
	err := r.spill.Flush()
	for rank := 0; rank < len(r.byRank) && err == nil; rank++ {
		p := &process{rank: rank, reader: r.spill.Reader(rank)}
		heap.Push(&r.queue, p)
		err = r.advance(p)
	}
	if r.Observe != nil {
		r.startTogether()
	}
	for len(r.queue) > 0 && err == nil && r.failure == nil {
		p := r.queue[0]
		r.step(p)
		if p.state == waiting {
			heap.Fix(&r.queue, p.inQueue)
			continue
		}
		r.pin(p, &p.batch.Events[p.next])
		err = r.advance(p)
		if err == nil && p.next == 0 {
			err = context.Cause(ctx)
		}
	}
	return cmp.Or(err, r.failure)
}

func (r *replay) advance(p *process) error {
	p.state, p.taken = running, p.taken+1
	p.next++
	if p.next >= len(p.batch.Events) {
		p.batch.Reset()
		err := p.reader.Read(&p.batch)
		if errors.Is(err, io.EOF) {
			heap.Remove(&r.queue, p.inQueue)
			return nil
		}
		if err != nil {
			return err
		}
		p.next = 0
	}
	p.time = relate.Plus(p.batch.Events[p.next].Time, p.delay)
	heap.Fix(&r.queue, p.inQueue)
	return nil
}

// step handles the event that a process has come to, or makes the process wait.
func (r *replay) step(p *process) {
	e, self := &p.batch.Events[p.next], waiter{p, p.taken, p.time, p.batch.Events[p.next].Time}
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
		receiver, found := r.messages.Pair(e, self)
		if found {
			r.observeMessage(e, self, receiver)
			r.release(receiver, p.time)
		}
	case e.Kind == model.IrecvRequest:
		r.post(e, p)
	default:
		r.receive(e, self)
	}
}

func (r *replay) post(e *model.Event, p *process) {
	isSent := r.claimSend(e, p.taken)
	if isSent {
		r.messages.Post(e)
	} else {
		r.unsent.Begin(relate.OperationKey(r.topology, e), e.Location, struct{}{})
	}
}

func (r *replay) receive(e *model.Event, self waiter) {
	var isUnsent bool
	if e.Kind == model.Recv {
		isUnsent = !r.claimSend(e, self.taken)
	} else if r.unsent.Len() > 0 {
		_, isUnsent = r.unsent.End(relate.OperationKey(r.topology, e), e.Location)
	}
	if isUnsent {
		return
	}
	sender, found := r.messages.Pair(e, self)
	if found {
		r.observeMessage(e, sender, self)
		r.delayUntil(self.process, e, sender.time)
	} else {
		self.process.state = waiting
	}
}

func (r *replay) release(w waiter, until uint64) {
	if p := w.process; p.taken == w.taken && p.state == waiting {
		p.state, p.until = released, until
		heap.Fix(&r.queue, p.inQueue)
	}
}

func (r *replay) enter(e *model.Event, time uint64) {
	in, member := r.barriers.Join(e)
	if in == nil {
		r.inside[e.Location] = entry{}
		return
	}
	r.inside[e.Location] = entry{&in.Value, member.Awaits, r.observeBegin(&in.Value.observed, e, member)}
	in.Value.sides[member.Side].lastEntry = max(in.Value.sides[member.Side].lastEntry, time)
	absent := r.absent[barrierKey{in.Comm, in.Number}]
	for i := range in.Value.sides {
		side := &in.Value.sides[i]
		side.isComplete = in.Missing[i] == absent[i]
		if !side.isComplete {
			continue
		}
		for _, w := range side.waiters {
			r.release(w, side.lastEntry)
		}
		side.waiters = nil
	}
}

func (r *replay) leave(e *model.Event, self waiter) {
	in := r.inside[e.Location]
	if in.barrier == nil {
		return
	}
	r.inside[e.Location] = entry{}
	r.observeEnd(in, e)
	if side := &in.sides[in.awaits]; side.isComplete {
		r.delayUntil(self.process, e, side.lastEntry)
	} else {
		side.waiters, self.process.state = append(side.waiters, self), waiting
	}
}

// delayUntil makes sure that e, which has to wait for something, is not earlier than that.
func (r *replay) delayUntil(p *process, e *model.Event, time uint64) {
	if time > p.time {
		p.delay += time - p.time
		r.Longest = max(r.Longest, time-p.time)
		if r.Observe == nil {
			r.byRank[p.rank] = append(r.byRank[p.rank], shift{e.Time, p.delay})
		}
	}
}

// pin gives e the delay that its process has now, where the time of e alone would not.
func (r *replay) pin(p *process, e *model.Event) {
	if e.Kind == model.IrecvRequest { // nothing waits for it
		return
	}
	shifts, own := r.byRank[p.rank], &r.byLocation[e.Location]
	if n := len(shifts); n > 0 && shifts[n-1].time >= e.Time && (len(*own) == 0 || (*own)[len(*own)-1].delay < p.delay) {
		*own = append(*own, ownShift{shift{e.Time, p.delay}, position(*positionIn(e))})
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
