package waiting

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var (
	unmatched = model.Cause{Code: "waits-unmatched", Reason: "sends or receives lack their other half, so no wait is counted for them"}
	crowded   = model.Cause{Code: "waits-crowded", Reason: "too many messages lack their other half, so no wait is counted for later ones"}
	outside   = model.Cause{Code: "waits-outside-calls", Reason: "receives lie in no MPI call, as those of threads do in VTF3, so no wait is counted for them"}
	guessed   = model.Cause{
		Code:   "waits-requests-guessed",
		Reason: "non-blocking sends or receives have no request, so the calls that post and complete them are inferred from their order",
	}
)

// mostInFlight bounds the messages, and the parts of collective operations, that are kept for their other sides.
var mostInFlight = 1 << 18

// The sides of a message.
const (
	sender = iota
	receiver
)

// messages is the state of the point-to-point patterns.
type messages struct {
	matcher   *relate.Matcher[*message]
	isCrowded bool
	spare     pool[message]
	spareCall pool[blocked]
	guesses   int64
	outsiders int64 // receives in no call that communicates
	skew      skew
}

// message is one of which a side has yet to begin or to complete.
type message struct {
	sides [2]side
	bytes uint64
}

type side struct {
	began, ended uint64       // when the call was entered that starts or posts it; when its completion was recorded
	blocked      *blocked     // the call that completes it, until that knows of the other side
	at           topology.Loc // 0 until it has begun
	isComplete   bool
}

// blocked is a call that completes messages. It waits once, for the latest of their other sides.
type blocked struct {
	Site
	enter, leave uint64
	// By the side that the call is on: how many other sides are yet to begin, and the latest that has.
	unknown             [2]int
	latest              [2]arrival
	hasLeft, isReported bool
}

type arrival struct {
	time uint64
	at   topology.Loc
}

// pool spares an allocation for each message.
type pool[T any] []*T

func (p *pool[T]) get() *T {
	n := len(*p)
	if n == 0 {
		return new(T)
	}
	item := (*p)[n-1]
	*p = (*p)[:n-1]
	return item
}

func (p *pool[T]) put(item *T) {
	*item = *new(T)
	*p = append(*p, item)
}

func (f *Finder) takeMessage(l *location, s *step, e *model.Event) {
	args, began := e.Message(), s.enter
	if e.Kind == model.IsendComplete || e.Kind == model.Irecv {
		if m, own := f.endRequest(e); m != nil {
			f.complete(m, own, s, e.Time)
			return
		}
	}
	if e.Kind == model.IsendComplete || args.Peer == 0 || args.Cancelled || f.isCrowded {
		return
	}
	switch kind := f.regions[s.Region].call; {
	case e.Kind == model.Isend:
		f.beginRequest(e, f.begin(e, sender, began), sender)
	case e.Kind == model.IrecvRequest:
		f.beginRequest(e, f.begin(e, receiver, began), receiver)
	case e.Kind == model.Send && kind.Starts():
		f.guessSend(l, f.begin(e, sender, began))
	case e.Kind == model.Send:
		f.complete(f.begin(e, sender, began), sender, s, e.Time)
	case kind.Completes():
		f.complete(f.guessReceive(l, e), receiver, s, e.Time)
	default:
		f.complete(f.begin(e, receiver, began), receiver, s, e.Time)
	}
	if f.matcher.Waiting() > mostInFlight+len(f.locations) {
		f.isCrowded = true
		fault.Warn(f.ledger, crowded, 1, "")
	}
}

// begin starts one side of a message.
func (f *Finder) begin(e *model.Event, own int, began uint64) *message {
	fresh := f.spare.get()
	m, isMatched := f.matcher.Pair(e, fresh)
	if isMatched {
		f.spare = append(f.spare, fresh)
	} else {
		m = fresh
	}
	m.sides[own].at, m.sides[own].began, m.bytes = e.Location, began, e.Message().Bytes
	if isMatched {
		f.Messages++
		f.tell(m, 1-own)
	}
	return m
}

// complete ends one side of a message in the call of a step.
func (f *Finder) complete(m *message, own int, s *step, time uint64) {
	side := &m.sides[own]
	side.isComplete, side.ended = true, time
	if own == receiver && !f.regions[s.Region].communicates {
		f.outsiders++
	}
	if f.regions[s.Region].waitsAs[own] {
		side.blocked = f.blockedIn(s)
		side.blocked.unknown[own]++
	}
	if m.sides[1-own].at == 0 {
		return
	}
	f.tell(m, own)
	if m.sides[1-own].isComplete {
		if send, recv := &m.sides[sender], &m.sides[receiver]; recv.ended < send.began {
			f.skew.add(recv.at, send.at, send.began-recv.ended)
		}
		f.spare.put(m)
	}
}

func (f *Finder) blockedIn(s *step) *blocked {
	l := &f.locations[s.At]
	if i := l.find(s.Call); i >= 0 {
		return l.blocked[i]
	}
	b := f.spareCall.get()
	b.Site, b.enter = s.Site, s.enter
	l.blocked = append(l.blocked, b)
	return b
}

// find returns the index of a call among those that are blocked, or -1.
func (l *location) find(call uint64) int {
	for i, b := range slices.Backward(l.blocked) {
		if b.Call == call {
			return i
		}
	}
	return -1
}

func (f *Finder) endCall(l *location, s *step, now uint64) {
	if f.regions[s.Region].isInit && f.blame != nil {
		f.blame.begin(now)
	}
	f.guessRequests(l, s, now)
	if i := l.find(s.Call); i >= 0 {
		b := l.blocked[i]
		l.blocked = slices.Delete(l.blocked, i, i+1)
		b.leave, b.hasLeft = now, true
		f.review(b)
	}
}

// tell lets the call that completes one side of a message know when the other side began.
func (f *Finder) tell(m *message, own int) {
	b, other := m.sides[own].blocked, &m.sides[1-own]
	if b == nil {
		return
	}
	m.sides[own].blocked = nil
	b.unknown[own]--
	// A send that has returned before its receive is posted was buffered.
	isBuffered := own == sender && b.hasLeft && other.began >= b.leave
	if !isBuffered && other.began > b.latest[own].time {
		b.latest[own] = arrival{other.began, other.at}
	}
	f.review(b)
}

// review reports the wait of a call as soon as nothing can change it, since later waits may inherit its blame.
func (f *Finder) review(b *blocked) {
	if !b.hasLeft || b.unknown[receiver] > 0 {
		return
	}
	send, recv := b.latest[receiver], b.latest[sender]
	switch {
	case b.isReported:
	case send.time > b.enter:
		b.isReported = true
		f.report(b.Site, LateSender, b.enter, min(send.time, b.leave), send.at)
	case b.unknown[sender] == 0 && recv.time > b.enter && recv.time < b.leave:
		f.report(b.Site, LateReceiver, b.enter, recv.time, recv.at)
	}
	if b.unknown[sender] == 0 {
		f.spareCall.put(b)
	}
}

func (f *Finder) finishMessages() {
	lone := f.matcher.Unmatched()
	for _, half := range lone {
		f.tell(half.Value, sender)
		f.tell(half.Value, receiver)
	}
	if len(lone) > 0 {
		first := lone[0]
		example := fmt.Sprintf("from rank %d to rank %d with tag %d", f.Topology.Number(first.From), f.Topology.Number(first.To), first.Tag)
		fault.Warn(f.ledger, unmatched, int64(len(lone)), example)
	}
	fault.Warn(f.ledger, outside, f.outsiders, "")
	fault.Warn(f.ledger, guessed, f.guesses, "")
}
