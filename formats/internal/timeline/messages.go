package timeline

import (
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Half is one end of an arrow: a send or a receive, or else the tail or head of a named arrow.
type Half struct {
	Time     int64
	Bytes    uint64
	Arrow    uint64 // numbers the tails from 1
	At, Peer Loc
	Comm     model.Ref[model.Comm]
	Tag      uint32
	Name     Name // 0 for a message
	IsSend   bool // or a tail
	IsAlone  bool // it is already known that it will not be paired

	Attributes []Arg // if the target takes them
}

// Pairs is an encoder's side of [Messages]. A half is valid only during the call.
type Pairs interface {
	// Pair takes each half, with the other half if that came earlier.
	Pair(this, other *Half)
	// Unmatched takes the halves that have waited in vain, in time order.
	Unmatched(half *Half)
}

// Messages pairs sends with receives, and tails with heads.
type Messages struct {
	trace   *Trace
	pairs   Pairs
	matcher *relate.Matcher[*Half]
	backlog *backlog // nil until too many halves wait
	arrows  relate.Pending[arrowEnd, waitingEnd]
	ends    uint64 // counts the ends of arrows that have waited
	tails   uint64
	spare   []*Half
}

var (
	postingLeftOut = model.Cause{Code: "posting-left-out", Reason: "a receive is shown where it completes, and not where it is posted"}
	cancelledSend  = model.Cause{Code: "cancelled-send", Reason: "a cancelled send is no message"}
	halfMessage    = model.Cause{Code: "unmatched-message", Reason: "sends and receives whose other half was not found"}
)

// NewMessages returns a pairing for the events of t.
func NewMessages(t *Trace, pairs Pairs) *Messages {
	return &Messages{trace: t, pairs: pairs, matcher: relate.NewMatcher[*Half](t.Topology)}
}

// Add takes a Send, a Recv, an Irecv or an IrecvRequest.
func (m *Messages) Add(b *model.Batch, e *model.Event, now int64) {
	switch {
	case e.Kind == model.IrecvRequest:
		m.trace.Ledger.Refuse(e, postingLeftOut)
	case !relate.IsHalf(e):
		m.trace.Ledger.Refuse(e, cancelledSend)
		return
	}
	if m.backlog == nil && m.matcher.Waiting() > mostWaiting {
		m.startBacklog()
	}
	if m.backlog != nil {
		m.postpone(b, e)
	} else {
		m.match(b, e, now, e.Message().Peer == 0)
	}
}

func (m *Messages) match(b *model.Batch, e *model.Event, now int64, isAlone bool) {
	if e.Kind == model.IrecvRequest {
		if !isAlone {
			m.matcher.Post(e)
		}
		return
	}
	this, args := m.newHalf(e.Location, now), e.Message()
	this.Bytes, this.Peer, this.Comm, this.Tag = args.Bytes, args.Peer, args.Comm, args.Tag
	this.IsSend, this.IsAlone = relate.IsSend(e.Kind), isAlone
	m.keepAttributes(this, b, e)
	if isAlone {
		fault.Warn(m.trace.Ledger, halfMessage, 1, "")
		m.pairs.Pair(this, nil)
		m.spare = append(m.spare, this)
		return
	}
	other, _ := m.matcher.Pair(e, this)
	m.show(this, other)
}

func (m *Messages) show(this, other *Half) {
	if this.IsSend {
		m.tails++
		this.Arrow = m.tails
	}
	m.pairs.Pair(this, other)
	if other != nil {
		m.spare = append(m.spare, this, other)
	}
}

func (m *Messages) newHalf(at Loc, now int64) *Half {
	if len(m.spare) == 0 {
		return &Half{At: at, Time: now}
	}
	h := m.spare[len(m.spare)-1]
	m.spare = m.spare[:len(m.spare)-1]
	*h = Half{At: at, Time: now, Attributes: h.Attributes[:0]}
	return h
}

// keepAttributes copies an event's attributes, since a half may wait longer than its batch lives.
func (m *Messages) keepAttributes(h *Half, b *model.Batch, e *model.Event) {
	if t := m.trace; e.HasPayload() && t.target.Attributes.Has(e.Kind) {
		fields := len(m.args(h))
		t.addAttributes(b, e)
		h.Attributes = append(h.Attributes, t.args[fields:]...)
	}
}

// End matches what was postponed, and gives up the halves that still wait.
func (m *Messages) End() {
	if m.backlog != nil {
		m.replayBacklog()
	}
	fault.Warn(m.trace.Ledger, halfMessage, int64(m.matcher.Waiting()), "")
	for _, half := range m.matcher.Unmatched() {
		m.pairs.Unmatched(half.Value)
		m.trace.Spill()
	}
	m.endArrows()
}
