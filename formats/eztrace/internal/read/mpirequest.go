package read

import (
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

type direction uint8

const (
	sending direction = iota + 1
	receiving
	collecting
)

// request is what the user's request variable at one address stands for.
type request struct {
	id           uint64 // in the model; 0 unless it is pending
	direction    direction
	isPersistent bool
	envelope     envelope
	send         sendRef
	receive      *receive // nil if it is going to be cancelled
	collective   operation
	// A test may have been taken for that of another request: see completeLaterSlot.
	wasPassedOver bool
	passedOver    uint64 // the address of the one in whose place this one was completed
}

// idle returns a persistent request as it is between two uses.
func (r *request) idle() request {
	return request{direction: r.direction, isPersistent: true, envelope: r.envelope}
}

// keep stores a request in place of any earlier one at its address.
func (t *thread) keep(address uint64, r request) {
	t.abandon(address)
	put(&t.requests, address, r)
}

// begin starts the message of a request. One with PROC_NULL does not become pending.
func (t *thread) begin(address uint64, r request) {
	id := t.newID()
	if r.direction == sending {
		var sent bool
		r.send, sent = t.send(model.Isend, r.envelope, id)
		if sent {
			r.id = id
		}
	} else {
		if !t.cancelled[t.consumed] {
			r.receive = t.post(r.envelope)
		}
		if r.envelope.rank != t.init.procNull {
			r.id = id
			t.add(model.IrecvRequest).Message().Request = id
		}
	}
	t.keep(address, r)
}

func (t *thread) isend(f fields) { t.beginCall(sending, f) }

func (t *thread) irecv(f fields) { t.beginCall(receiving, f) }

func (t *thread) beginCall(d direction, f fields) {
	e, address := readEnvelope(&f), f.Word()
	e.port = t.port(f.Word())
	t.begin(address, request{direction: d, envelope: e})
}

func persist(d direction) action {
	return func(t *thread, f fields) {
		f.Word()
		e := envelope{bytes: f.Length(), rank: f.Int()}
		f = t.continuation(wire.CodeInfo, 20)
		if f != nil {
			e.tag, e.port = f.Int(), t.port(f.Word())
			t.keep(f.Word(), request{direction: d, isPersistent: true, envelope: e})
		}
	}
}

func (t *thread) start(f fields) {
	address := f.Word()
	if r := t.requests[address]; r.isPersistent {
		t.begin(address, r.idle())
	}
}

// take ends the request at an address. Its id is 0 if none was pending, which is normal: waits
// list every slot.
func (t *thread) take(address uint64) request {
	r, known := t.requests[address]
	if r.isPersistent {
		t.requests[address] = r.idle()
	} else if known {
		delete(t.requests, address)
	}
	return r
}

func (t *thread) complete(address uint64) {
	r := t.take(address)
	switch {
	case r.passedOver != 0 && t.requests[r.passedOver].wasPassedOver:
		t.complete(r.passedOver)
	case r.id == 0:
	case r.direction == sending:
		t.add(model.IsendComplete).Message().Request = r.id
	case r.direction == receiving:
		if r.receive == nil { // what is cancelled later is another request in the same variable
			r.receive = t.post(r.envelope)
		}
		t.deliver(model.Irecv, r.receive, r.id)
	default:
		r.collective.describe(t.add(model.CollectiveComplete), r.id)
	}
}

// The first pass finds the receives that are cancelled. Otherwise one could claim a send in the
// meantime, and the receives posted after it would each get the wrong one.

func (s *firstPass) irecv(f fields) {
	s.receive(f)
	readEnvelope(&f)
	s.start(f)
}

func (s *firstPass) isend(f fields) {
	s.send(f)
	readEnvelope(&f)
	delete(s.thread.starts, f.Word())
}

func (s *firstPass) start(f fields) {
	put(&s.thread.starts, f.Word(), s.data.Threads[s.index].Events+1)
}

func (s *firstPass) cancel(f fields) {
	event, known := s.thread.starts[f.Word()]
	if known {
		put(&s.thread.cancelled, event, true)
	}
}

// cancel assumes success, which is not recorded, unless a send has already been received.
func (t *thread) cancel(f fields) {
	address := f.Word()
	switch r := t.requests[address]; {
	case r.id == 0, r.direction == collecting:
		return
	case r.direction == receiving:
		if r.receive != nil { // another thread posted it
			t.reader.matcher.cancel(t.process, r.receive)
		}
	default:
		isWithdrawn := t.reader.matcher.withdraw(r.send)
		if !isWithdrawn {
			return
		}
	}
	t.add(model.RequestCancelled).Message().Request = t.take(address).id
}

// wait finds Waitsome, which has no code of its own: it enters Wait once for each slot.
func (s *firstPass) wait(fields) {
	if s.thread.previous == wire.CodeWait {
		s.needs.calls[mpiWaitsome.index] = true
	}
}

func (t *thread) enterWait(fields) {
	c, slots := mpiWait, uint64(1)
	for t.continuation(wire.CodeWait, 8) != nil {
		c, slots = mpiWaitsome, slots+1
	}
	t.enter(c, mpiWait).id = slots
}

func (t *thread) leaveWait(f fields) {
	isOpen := t.exit(mpiWait)
	if !isOpen {
		return
	}
	if t.code == wire.CodeWaitDone {
		t.complete(f.Word())
	}
	for slots := t.exiting.id; slots > 1; slots-- {
		f = t.continuation(wire.CodeWaitDone, 8)
		if f != nil {
			t.complete(f.Word())
		} else {
			t.continuation(wire.CodeWaitNotDone, 8)
		}
	}
	t.leave()
}

// listRequests reads the addresses that follow an event of Waitall or Waitany, and completes
// those whose slots are in the given range.
func (t *thread) listRequests(count, first, last int32) {
	for slot := range count {
		f := t.continuation(wire.CodeInfo, 8)
		if f == nil {
			return
		}
		if first <= slot && slot <= last {
			t.complete(f.Word())
		}
	}
}

func (t *thread) skipRequests(f fields) { t.listRequests(f.Int(), 0, -1) }

func (t *thread) leaveWaitall(f fields) {
	count := f.Int()
	t.listRequests(count, 0, count)
}

func (t *thread) leaveWaitany(f fields) {
	count, slot := f.Int(), f.Int()
	t.listRequests(count, slot, slot)
}
