package timeline

import "github.com/tracecvt/tracecvt/model"

// Describe fills item from a half.
func (m *Messages) Describe(item *Item, h *Half) {
	item.At, item.Time, item.Title, item.Category, item.Args = h.At, h.Time, Text{Name: nameRecv}, nameMessage, m.args(h)
	if h.IsSend {
		item.Title.Name = nameSend
	}
}

// DescribeUnmatched is Describe for a half that has waited in vain.
func (m *Messages) DescribeUnmatched(item *Item, h *Half) {
	m.Describe(item, h)
	item.Category = nameUnmatched
}

func (m *Messages) args(h *Half) []Arg {
	t := m.trace
	t.args = t.args[:0]
	t.addRank(namePeer, h.Peer)
	t.addNumber(nameTag, Uint(uint64(h.Tag)))
	t.addNumber(nameBytes, Uint(h.Bytes))
	t.addName(nameComm, t.Comm(h.Comm))
	return m.withAttributes(h)
}

func (m *Messages) withAttributes(h *Half) []Arg {
	m.trace.args = append(m.trace.args, h.attributes...)
	return m.trace.args
}

// Beyond fills item with what an arrow that is labelled with the tag and size of send does not
// show of one of its halves.
func (m *Messages) Beyond(item *Item, h, send *Half) {
	t := m.trace
	t.args = t.args[:0]
	if h.IsSend {
		t.addName(nameComm, t.Comm(h.Comm))
	} else if h.Bytes != send.Bytes {
		t.addNumber(nameBytes, Uint(h.Bytes))
	}
	item.At, item.Time, item.Args = h.At, h.Time, m.withAttributes(h)
}

// Forward moves a receive that is stamped before its send to the time of the send, because no
// viewer draws an arrow back in time. An argument says how much earlier it was recorded.
func (m *Messages) Forward(recv *Item, send *Half) {
	if t := m.trace; recv.Time < send.Time {
		t.addNumber(nameEarly, Int(send.Time-recv.Time))
		recv.Time, recv.Args = send.Time, t.args
		t.Ledger.Note(model.Note{
			Effect: model.Repaired, Kind: model.Recv, Count: 1,
			Reason: "stamped before its send: drawn at the time of the send, with the difference as early_ns",
		})
	}
}
