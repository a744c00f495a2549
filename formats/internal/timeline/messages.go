package timeline

import (
	"slices"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Half is one end of an arrow: a send or a receive, or else the tail or head of a named arrow.
type Half struct {
	half
	Name       Name  // 0 for a message
	Attributes []Arg // if the target takes them
}

// half is what matching knows of a [Half].
type half struct {
	Time     int64
	Bytes    uint64
	Arrow    uint64 // numbers the tails from 1
	At, Peer Loc
	Comm     model.Ref[model.Comm]
	Tag      uint32
	IsSend   bool // or a tail
	IsAlone  bool // it is already known that it will not be paired
	isKnown  bool
	named    *named // nil for a message without attributes
}

// named is the rest of a half. It is filled when the half is shown, since Settle can make no names.
type named struct {
	isFilled   atomic.Bool
	name       Name
	attributes []Arg
}

// Pairs is an encoder's side of [Messages]. A half is valid only during the call.
type Pairs interface {
	// Pair takes each half, with the other half if that came earlier.
	Pair(this, other *Half)
	// Unmatched takes the halves that have waited in vain, in time order.
	Unmatched(half *Half)
}

// Messages pairs sends with receives, and tails with heads, for one speller.
type Messages struct {
	*matching
	trace       *Trace
	pairs       Pairs
	settled     [][2]half // this one and the other, for each event
	shown       int       // so many of those
	this, other Half
}

// matching is what the spellers share, for Settle.
type matching struct {
	matcher *relate.Matcher[half]
	backlog *backlog // nil until too many halves wait
	arrows  relate.Pending[arrowEnd, waitingEnd]
	ends    uint64 // counts the ends of arrows that have waited
	tails   uint64
}

var (
	postingLeftOut = model.Cause{Code: "posting-left-out", Reason: "a receive is shown where it completes, and not where it is posted"}
	cancelledSend  = model.Cause{Code: "cancelled-send", Reason: "a cancelled send is no message"}
	halfMessage    = model.Cause{Code: "unmatched-message", Reason: "sends and receives whose other half was not found"}
)

// NewMessages returns a pairing for the events of t.
func NewMessages(t *Trace, pairs Pairs) *Messages {
	return &Messages{matching: &matching{matcher: relate.NewMatcher[half](t.Topology)}, trace: t, pairs: pairs}
}

// Fork returns the same pairing for another speller.
func (m *Messages) Fork(t *Trace, pairs Pairs) *Messages {
	return &Messages{matching: m.matching, trace: t, pairs: pairs}
}

// Add is Settle and Show at once.
func (m *Messages) Add(b *model.Batch, e *model.Event, _ int64) {
	if m.Settle(b, e) {
		m.Show(b, e)
	}
}

// Settle matches a Send, a Recv, an Irecv, an IrecvRequest or the end of an arrow. It reports whether
// the event has to be given to Show.
func (m *Messages) Settle(b *model.Batch, e *model.Event) bool {
	switch {
	case e.Kind == model.ArrowTail || e.Kind == model.ArrowHead:
		m.matchArrow(e)
		return true
	case e.Kind == model.IrecvRequest:
		m.trace.Ledger.Refuse(e, postingLeftOut)
	case !relate.IsHalf(e):
		m.trace.Ledger.Refuse(e, cancelledSend)
		return false
	}
	if m.backlog == nil && m.matcher.Waiting() > mostWaiting {
		m.startBacklog()
	}
	if m.backlog != nil {
		m.postpone(b, e)
		return false
	}
	return m.match(e, e.Message().Peer == 0)
}

func (m *Messages) match(e *model.Event, isAlone bool) (isShown bool) {
	if e.Kind == model.IrecvRequest {
		if !isAlone {
			m.matcher.Post(e)
		}
		return false
	}
	this, other := m.addHalf(e, relate.IsSend(e.Kind), isAlone)
	args := e.Message()
	this.Bytes, this.Peer, this.Comm, this.Tag = args.Bytes, args.Peer, args.Comm, args.Tag
	if e.HasPayload() && m.trace.target.Attributes.Has(e.Kind) {
		this.named = new(named)
	}
	if isAlone {
		fault.Warn(m.trace.Ledger, halfMessage, 1, "")
	} else {
		*other, _ = m.matcher.Pair(e, *this)
	}
	return true
}

func (m *Messages) addHalf(e *model.Event, isSend, isAlone bool) (this, other *half) {
	if m.shown == len(m.settled) {
		m.settled, m.shown = m.settled[:0], 0
	}
	m.settled = append(m.settled, [2]half{})
	both := &m.settled[len(m.settled)-1]
	this = &both[0]
	this.Time, this.At, this.IsSend, this.IsAlone, this.isKnown = m.trace.Nanoseconds(e.Time), e.Location, isSend, isAlone, true
	if isSend && !isAlone {
		m.tails++
		this.Arrow = m.tails
	}
	return this, &both[1]
}

// Show gives the encoder the next half that Settle has asked to be shown.
func (m *Messages) Show(b *model.Batch, e *model.Event) {
	both := &m.settled[m.shown]
	m.shown++
	if both[0].named != nil {
		m.fill(both[0], b, e)
	}
	this := m.complete(&m.this, &both[0])
	if both[1].isKnown {
		m.pairs.Pair(this, m.complete(&m.other, &both[1]))
	} else {
		m.pairs.Pair(this, nil)
	}
}

// fill copies an event's attributes, since a half may wait longer than its batch lives.
func (m *Messages) fill(h half, b *model.Batch, e *model.Event) {
	t, n := m.trace, h.named
	switch {
	case e.Kind != model.ArrowTail && e.Kind != model.ArrowHead:
	case e.Link().Region != 0:
		n.name = t.Region(e.Link().Region).Name
	default:
		n.name = t.Intern(arrowCategory)
	}
	if e.HasPayload() && t.target.Attributes.Has(e.Kind) {
		fields := len(t.halfArgs(&Half{half: h, Name: n.name}))
		t.addAttributes(b, e)
		n.attributes = slices.Clone(t.args[fields:])
	}
	n.isFilled.Store(true)
}

func (m *Messages) complete(whole *Half, h *half) *Half {
	*whole = Half{half: *h}
	if h.named != nil {
		if !h.named.isFilled.Load() { // it is in an earlier slab
			m.trace.Turn()
		}
		whole.Name, whole.Attributes = h.named.name, h.named.attributes
	}
	return whole
}

// End matches what was postponed, and gives up the halves that still wait.
func (m *Messages) End() {
	if m.backlog != nil {
		m.replayBacklog()
	}
	fault.Warn(m.trace.Ledger, halfMessage, int64(m.matcher.Waiting()), "")
	for _, waiting := range m.matcher.Unmatched() {
		m.giveUp(waiting.Value)
	}
	m.endArrows()
}

func (m *Messages) giveUp(h half) {
	m.pairs.Unmatched(m.complete(&m.this, &h))
	m.trace.Spill()
}
