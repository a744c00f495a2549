package read

import (
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// envelope is what a call says about a message. For a receive it is only what the call asks for.
type envelope struct {
	bytes     uint64
	rank, tag int32
	port      *port
}

func readEnvelope(f *fields) envelope {
	return envelope{bytes: f.Length(), rank: f.Int(), tag: f.Int()}
}

func (s *firstPass) anyReceive(fields) { s.hasWildcards = true }

// send makes a Send or an Isend and offers it to the receiver. It returns false for PROC_NULL.
func (t *thread) send(kind model.Kind, e envelope, request uint64) (offered sendRef, sent bool) {
	if e.rank == t.init.procNull {
		return sendRef{}, false
	}
	peer := e.port.peer(e.rank)
	*t.add(kind).Message() = model.MessageArgs{
		Peer: peer.mainLocation(), Rank: uint32(e.rank), Comm: e.port.comm, Tag: uint32(e.tag), Bytes: e.bytes, Request: request,
	}
	if peer == nil {
		t.warn(sendWithoutReceive)
		return sendRef{}, true
	}
	return t.reader.matcher.offer(peer, route{peer.index, e.port.comm, e.port.rank, e.tag}, e.bytes), true
}

// post starts a receive. It returns nil for PROC_NULL.
func (t *thread) post(e envelope) *receive {
	if e.rank == t.init.procNull {
		return nil
	}
	r := route{t.index, e.port.comm, e.rank, e.tag}
	if e.rank == t.init.anySource {
		r.source = wildcard
		t.warn(senderInferred)
	}
	if e.tag == t.init.anyTag {
		r.tag = wildcard
	}
	return t.reader.matcher.post(r, e.bytes, e.port)
}

// deliver makes a Recv or an Irecv. If its send is stamped later, the event is held back for it.
func (t *thread) deliver(kind model.Kind, r *receive, request uint64) {
	args := t.add(kind).Message()
	args.Request = request
	if t.reader.isSettled(r) {
		t.reader.describe(args, r)
	} else {
		t.reader.holdLast(r)
	}
}

// isSettled reports whether a receive has its send, or can no longer get one.
func (r *reader) isSettled(receive *receive) bool {
	if receive.isMatched || r.isDone() || receive.port.comm == 0 {
		return true
	}
	sender := receive.port.peer(receive.source)
	return receive.source != wildcard && (sender == nil || r.matcher.hasEnded[sender.index])
}

// describe fills in the event of a settled receive, which is then used up.
func (r *reader) describe(args *model.MessageArgs, receive *receive) {
	args.Peer, args.Comm = receive.port.peer(receive.source).mainLocation(), receive.port.comm
	args.Rank, args.Tag, args.Bytes = uint32(receive.source), uint32(receive.tag), receive.bytes
	if !receive.isMatched {
		fault.Warn(r.options.Ledger, receiveWithoutSend, 1, "")
	}
	r.matcher.discard(receive)
}

func (t *thread) blockingSend(f fields) {
	e := readEnvelope(&f)
	e.port = t.port(f.Word())
	t.send(model.Send, e, 0)
}

func (t *thread) enterRecv(f fields) {
	e := readEnvelope(&f)
	e.port = t.port(f.Word())
	t.top().receive = t.post(e)
}

func (t *thread) leaveRecv(fields) {
	if r := t.exiting.receive; r != nil {
		t.deliver(model.Recv, r, 0)
	}
}

// enterSendrecv reads the receiving half, which comes first.
func (t *thread) enterSendrecv(f fields) {
	in := readEnvelope(&f)
	in.port = t.port(f.Word())
	t.top().receive = t.post(in)
	f = t.continuation(wire.CodeInfo, 12)
	if f != nil {
		out := readEnvelope(&f)
		out.port = in.port
		t.send(model.Send, out, 0)
	}
}

func (t *thread) leaveSendrecv(f fields) {
	t.continuation(wire.CodeInfo, 12)
	t.leaveRecv(f)
}
