package timeline

import "github.com/tracecvt/tracecvt/model"

const arrowCategory = "arrow"

// DescribeHalf fills item from a half.
func (t *Trace) DescribeHalf(item *Item, h *Half) {
	item.At, item.Time = h.At, h.Time
	item.Args, item.IsPoint, item.IsRepeat = t.halfArgs(h), false, false
	switch {
	case h.Name != 0:
		item.Title, item.Category = Text{Name: h.Name}, t.Intern(arrowCategory)
	case h.IsSend:
		item.Title, item.Category = Text{Name: nameSend}, nameMessage
	default:
		item.Title, item.Category = Text{Name: nameRecv}, nameMessage
	}
}

// DescribeUnmatched is DescribeHalf for a half that has waited in vain.
func (t *Trace) DescribeUnmatched(item *Item, h *Half) {
	t.DescribeHalf(item, h)
	item.Category = nameUnmatched
	if h.Name != 0 {
		item.Category = t.Intern("unmatched " + arrowCategory)
	}
}

func (t *Trace) halfArgs(h *Half) []Arg {
	t.args = t.args[:0]
	if h.Name == 0 {
		t.addRank(namePeer, h.Peer)
		t.addNumber(nameTag, Uint(uint64(h.Tag)))
		t.addNumber(nameBytes, Uint(h.Bytes))
		t.addName(nameComm, t.shownComm(h.Comm))
	}
	return t.withHalf(h)
}

func (t *Trace) withHalf(h *Half) []Arg {
	t.args = append(t.args, h.Attributes...)
	return t.args
}

// Beyond fills item with what an arrow that is labelled with the tag and size of send does not
// show of one of its halves.
func (t *Trace) Beyond(item *Item, h, send *Half) {
	t.args = t.args[:0]
	if h.IsSend {
		t.addName(nameComm, t.shownComm(h.Comm))
	} else if h.Bytes != send.Bytes {
		t.addNumber(nameBytes, Uint(h.Bytes))
	}
	item.At, item.Time = h.At, h.Time
	item.Args = t.withHalf(h)
}

var (
	earlyReceive = model.Cause{
		Code: "receive-moved", Fields: "time",
		Reason: "stamped before its send: drawn at the time of the send, with the difference as early_ns",
	}
	earlyHead = model.Cause{
		Code: "arrow-head-moved", Fields: "time",
		Reason: "stamped before its tail: drawn at the time of the tail, with the difference as early_ns",
	}
)

// Forward moves a receive that is stamped before its send to the time of the send, because no
// viewer draws an arrow back in time. An argument says how much earlier it was recorded.
func (t *Trace) Forward(recv *Item, send *Half) {
	if recv.Time >= send.Time {
		return
	}
	t.addNumber(nameEarly, Int(send.Time-recv.Time))
	recv.Time, recv.Args = send.Time, t.args
	if send.Name == 0 {
		t.Ledger.Add(model.Repaired, model.Recv, earlyReceive)
	} else {
		t.Ledger.Add(model.Repaired, model.ArrowHead, earlyHead)
	}
}
