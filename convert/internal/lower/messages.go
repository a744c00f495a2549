package lower

import (
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var (
	sendCancelled = model.Cause{Code: "send-cancelled", Reason: "it was cancelled, and so is no message"}
	overtaken     = model.Cause{
		Code: "posting-order-lost", Fields: "request",
		Reason: "completed after a receive that was posted later; the output has no postings, so their messages pair crosswise",
	}
)

// requests follows non-blocking messages from their start to their end.
type requests struct {
	*lowering
	sendsBlock, receivesBlock bool // the sink takes them only as Send and Recv
	describesPostings         bool
}

func messages(l *lowering) {
	q := requests{
		lowering:          l,
		sendsBlock:        !l.takes(model.Isend) && l.takes(model.Send),
		receivesBlock:     !l.takes(model.Irecv) && l.takes(model.Recv),
		describesPostings: l.needs.Matchable && l.takes(model.IrecvRequest, model.Irecv),
	}
	if q.sendsBlock || l.needs.Matchable && l.takes(model.Isend) {
		l.on[model.Isend], l.on[model.IsendComplete], l.on[model.RequestCancelled] = q.send, q.finish, q.finish
		l.Table.ByProcess = true
	}
	if q.receivesBlock || q.describesPostings {
		l.on[model.IrecvRequest], l.on[model.Irecv], l.on[model.RequestCancelled] = q.post, q.receive, q.finish
		l.Table.ByProcess = true
	}
	if q.receivesBlock && !l.needs.Matchable {
		l.on[model.Recv] = q.receiveBlocking
	}
}

// start begins a request. One that its location still has open under the same number is never going to end.
func (q requests) start(r *flow.Record, b begun) {
	open := &flow.State[stream](r).open
	if stale := open.Own(relate.OperationKey(q.topology, r.Event), r.Event.Location); stale != nil {
		q.forget(r, open.Remove(stale))
	}
	q.begin(r, b)
}

func (q requests) forget(r *flow.Record, b begun) {
	letGo(r, b)
	if b.kind == model.IrecvRequest && !b.isHeld {
		q.postingsOf(r).close()
	}
}

func (q requests) send(r *flow.Record) error {
	q.start(r, begun{isHeld: true, ticket: r.Hold()})
	if q.sendsBlock {
		r.Event.Kind, r.Event.Message().Request = model.Send, 0
	}
	return nil
}

// finish takes the end of a request at which no message arrives.
func (q requests) finish(r *flow.Record) error {
	b, _ := q.end(r)
	if b.kind != model.Isend || r.Event.Kind != model.RequestCancelled {
		q.forget(r, b)
		return nil
	}
	send := r.Release(b.ticket)
	send.Message().Cancelled = true
	if q.sendsBlock {
		r.Withdraw(send, model.Dropped, sendCancelled)
	}
	return nil
}

func (q requests) post(r *flow.Record) error {
	if q.describesPostings {
		*r.Event.Message() = model.MessageArgs{Request: r.Event.Message().Request}
		q.start(r, begun{isHeld: true, ticket: r.Hold()})
		return nil
	}
	p := q.postingsOf(r)
	p.open++
	p.count++
	q.start(r, begun{number: p.count})
	return nil
}

func (q requests) receive(r *flow.Record) error {
	switch b, _ := q.end(r); {
	case b.kind != model.IrecvRequest:
		letGo(r, b)
	case b.isHeld:
		posting := r.Release(b.ticket)
		*posting.Message() = *r.Event.Message()
	default:
		p := q.postingsOf(r)
		if p.complete(relate.ChannelOf(q.topology, r.Event), b.number) && !q.needs.Matchable {
			r.Note(model.FieldLost, r.Event.ReadAs(), overtaken)
		}
		p.close()
	}
	if q.receivesBlock {
		r.Event.Kind, r.Event.Message().Request = model.Recv, 0
	}
	return nil
}

func (q requests) receiveBlocking(r *flow.Record) error {
	if flow.State[stream](r).postings == nil {
		return nil
	}
	if p := q.postingsOf(r); p.open > 0 {
		p.count++
		p.complete(relate.ChannelOf(q.topology, r.Event), p.count)
	}
	return nil
}

// postings notices when the receives of a process complete in another order than they were posted in.
type postings struct {
	open   int
	count  uint64
	latest map[relate.Channel]uint64 // the latest posted that has completed while others were open
}

func (q requests) postingsOf(r *flow.Record) *postings {
	s, main := flow.State[stream](r), q.topology.Main(r.Event.Location)
	if s.postings[main] == nil {
		if s.postings == nil {
			s.postings = map[flow.Location]*postings{}
		}
		s.postings[main] = &postings{latest: map[relate.Channel]uint64{}}
	}
	return s.postings[main]
}

// complete reports whether a receive that was posted later has completed on the channel.
func (p *postings) complete(channel relate.Channel, number uint64) bool {
	// The bound is for a request that never ends, among ever new tags.
	const mostChannels = 1 << 16
	if len(p.latest) == mostChannels {
		clear(p.latest)
	}
	latest := p.latest[channel]
	p.latest[channel] = max(latest, number)
	return latest > number
}

func (p *postings) close() {
	p.open--
	if p.open == 0 {
		clear(p.latest)
	}
}
