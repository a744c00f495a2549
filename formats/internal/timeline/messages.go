package timeline

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Half is a send or a receive.
type Half struct {
	Time     int64
	Bytes    uint64
	Arrow    uint64 // numbers the sends from 1
	At, Peer Loc
	Comm     model.Ref[model.Comm]
	Tag      uint32
	IsSend   bool
	IsAlone  bool // it is already known that it will not be paired

	attributes []Arg
}

// mostWaiting bounds the halves that wait, apart from a few for each location. Some tracers
// record no end for a non-blocking receive, so that every such send would wait for good.
var mostWaiting = 1 << 18

// Messages pairs sends with receives.
type Messages struct {
	trace     *Trace
	unmatched func(*Half)
	matcher   *relate.Matcher[*Half]
	waiting   int
	// givenUp counts the sends (positive) or receives (negative) of a channel that no longer wait.
	// Their other halves must not be paired with later ones.
	givenUp map[relate.Channel]int
	sends   uint64
	spare   []*Half
}

// NewMessages returns a pairing for the events of t. It passes the halves that have waited in
// vain to unmatched, in time order.
func NewMessages(t *Trace, unmatched func(*Half)) *Messages {
	return &Messages{trace: t, unmatched: unmatched, matcher: relate.NewMatcher[*Half](t.Topology), givenUp: map[relate.Channel]int{}}
}

// Add takes a Send or a Recv and returns it as a half, and the other half if that came earlier.
// Both are valid until the next call.
func (m *Messages) Add(b *model.Batch, e *model.Event, now int64) (this, other *Half) {
	if m.waiting > mostWaiting+8*m.trace.Defs.Locations.Len() {
		m.giveUp(m.waiting / 2)
	}
	this = m.newHalf(b, e, now)
	if this.IsAlone = m.isAlone(e); this.IsAlone {
		m.spare = append(m.spare, this)
		return this, nil
	}
	if this.IsSend {
		m.sends++
		this.Arrow = m.sends
	}
	if other, _ = m.matcher.Pair(e, this); other == nil {
		m.waiting++
	} else {
		m.waiting, m.spare = m.waiting-1, append(m.spare, this, other)
	}
	return this, other
}

func (m *Messages) newHalf(b *model.Batch, e *model.Event, now int64) (h *Half) {
	if n := len(m.spare); n > 0 {
		h, m.spare = m.spare[n-1], m.spare[:n-1]
	} else {
		h = new(Half)
	}
	t, args := m.trace, e.Message()
	h.Time, h.Bytes, h.At, h.Peer, h.Comm, h.Tag = now, args.Bytes, e.Location, args.Peer, args.Comm, args.Tag
	h.IsSend, h.Arrow, h.attributes = e.Kind == model.Send, 0, h.attributes[:0]
	if e.HasPayload() && t.target.Attributes.Has(e.Kind) {
		fields := len(m.args(h))
		t.addAttributes(b, e)
		h.attributes = append(h.attributes, t.args[fields:]...)
	}
	return h
}

func (m *Messages) isAlone(e *model.Event) bool {
	if e.Message().Peer == 0 {
		m.warn(1)
		return true
	}
	if len(m.givenUp) == 0 {
		return false
	}
	channel, side := relate.ChannelOf(m.trace.Topology, e), sign(e.Kind == model.Send)
	if m.givenUp[channel]*side >= 0 {
		return false
	}
	if m.givenUp[channel] += side; m.givenUp[channel] == 0 {
		delete(m.givenUp, channel)
	}
	m.trace.Ledger.Lose(e.ReadAs(), "too many messages were under way: written without its other half")
	return true
}

func sign(isSend bool) int {
	if isSend {
		return 1
	}
	return -1
}

// giveUp ends the wait of the n oldest halves.
func (m *Messages) giveUp(n int) {
	m.warn(n)
	for _, half := range m.matcher.Unmatched()[:n] {
		// A made-up other half takes it out of the matcher, since it is the oldest of its channel.
		e := model.Event{Kind: model.Send, Location: half.Value.Peer}
		if half.IsSend {
			e.Kind = model.Recv
		}
		*e.Message() = model.MessageArgs{Peer: half.Value.At, Comm: half.Comm, Tag: half.Tag}
		m.matcher.Pair(&e, nil)
		m.givenUp[half.Channel] += sign(half.IsSend)
		m.unmatched(half.Value)
		m.trace.Spill()
		m.waiting, m.spare = m.waiting-1, append(m.spare, half.Value)
	}
}

// End gives up the halves that still wait.
func (m *Messages) End() { m.giveUp(m.waiting) }

func (m *Messages) warn(unmatched int) {
	m.trace.Ledger.Warn("sends and receives whose other half was not found", int64(unmatched), "")
}
