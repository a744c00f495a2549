package timeline

import (
	"github.com/tracecvt/tracecvt/internal/match"
	"github.com/tracecvt/tracecvt/model"
)

// Half is a send or a receive.
type Half struct {
	Item
	model.MessageArgs
	IsSend bool
	// Arrow numbers the sends from 1. A receive has the number of its send, or 0 without one.
	Arrow uint64
}

// Beyond returns the arguments that an arrow with the tag and size of send does not show.
func (h *Half) Beyond(send *Half) []Arg {
	shown := 0
	for _, arg := range h.Args {
		if arg.Key != namePeer && arg.Key != nameTag && (arg.Key != nameBytes || h.Bytes != send.Bytes) {
			break
		}
		shown++
	}
	return h.Args[shown:]
}

// Messages pairs sends with receives. Its memory grows with the messages in flight.
type Messages struct {
	trace   *Trace
	matcher *match.Matcher[*Half]
	sends   uint64
	spare   []*Half
}

// NewMessages returns a pairing for the events of t.
func NewMessages(t *Trace) *Messages {
	return &Messages{trace: t, matcher: match.New[*Half](t.Topology)}
}

// Add takes a Send or a Recv and returns it as a half, and the other half if that came earlier.
// A half without a peer will never be paired. Both are valid until the next call.
func (m *Messages) Add(b *model.Batch, e *model.Event, now int64) (this, other *Half) {
	if n := len(m.spare); n > 0 {
		this, m.spare = m.spare[n-1], m.spare[:n-1]
	} else {
		this = new(Half)
	}
	kept := this.Args[:0]
	m.trace.Describe(&this.Item, b, e, now)
	this.Args = append(kept, this.Args...)
	this.MessageArgs, this.IsSend, this.Arrow = *e.Message(), e.Kind == model.Send, 0
	if this.Peer == 0 {
		m.warn(1)
		m.spare = append(m.spare, this)
		return this, nil
	}
	if this.IsSend {
		m.sends++
		this.Arrow = m.sends
	}
	if other, _ = m.matcher.Pair(e, this); other != nil {
		this.Arrow = max(this.Arrow, other.Arrow)
		other.Arrow = this.Arrow
		m.spare = append(m.spare, this, other)
	}
	return this, other
}

// Unmatched ends the pairing. It passes on the halves that still wait, in time order.
func (m *Messages) Unmatched(take func(*Half)) {
	halves := m.matcher.Unmatched()
	m.warn(len(halves))
	for _, half := range halves {
		half.Value.Category = nameUnmatched
		take(half.Value)
		m.trace.Spill()
	}
}

func (m *Messages) warn(unmatched int) {
	m.trace.Ledger.Warn("sends and receives whose other half is not in the trace", int64(unmatched), "")
}

// Forward moves a receive that is stamped before its send to the time of the send, because no
// viewer draws an arrow back in time. An argument says how much earlier it was recorded.
func (m *Messages) Forward(send, recv *Half) {
	if recv.Time < send.Time {
		recv.Args = append(recv.Args, Arg{Key: nameEarly, Number: Int(send.Time - recv.Time)})
		recv.Time = send.Time
		m.trace.Ledger.Note(model.Note{
			Effect: model.Repaired, Kind: model.Recv, Count: 1,
			Reason: "stamped before its send: drawn at the time of the send, with the difference as early_ns",
		})
	}
}
