package read

import "github.com/tracecvt/tracecvt/model"

// A receive is recorded with what it asked for, which may be any source or tag, and not with what
// it got. relate.Matcher needs the channel of both halves, so this file finds it first.

// route says which messages are meant.
type route struct {
	to     int32 // the index of a process
	comm   model.Ref[model.Comm]
	source int32 // a rank in comm
	tag    int32
}

const wildcard = -1

// patterns is the number of ways to ask for a message: with or without its source and its tag.
const patterns = 4

func (r route) under(pattern int) route {
	if pattern&1 != 0 {
		r.source = wildcard
	}
	if pattern&2 != 0 {
		r.tag = wildcard
	}
	return r
}

func (r route) pattern() (pattern int) {
	if r.source == wildcard {
		pattern |= 1
	}
	if r.tag == wildcard {
		pattern |= 2
	}
	return pattern
}

// pendingMessage is a half of a message. While it waits for the other, it is in a ring of the like: a
// receive in that of its route, and a send in one for each pattern that the receiver uses.
type pendingMessage struct {
	route
	bytes     uint64
	serial    uint64 // counts all pending messages; 0 once this one is discarded
	port      *port  // of a receive
	isMatched bool
	rings     uint8 // a bit for each of the links that is in use
	links     [patterns]struct{ previous, next *pendingMessage }
}

// receive is a pendingMessage that takes the route and the length of its send once it is matched.
type receive = pendingMessage

// sendRef refers to a send for as long as it waits.
type sendRef struct {
	send   *pendingMessage
	serial uint64
}

// wildcardMatcher gives each receive its send, as MPI did. It holds only the messages in flight.
type wildcardMatcher struct {
	sends, receives rings
	hasEnded        []bool // by process
	waiting         int64  // sends
	serial          uint64
	spare           []*pendingMessage
}

// rings has the oldest pendingMessage of each route.
type rings map[route]*pendingMessage

func (rs rings) add(l *pendingMessage, pattern int, atFront bool) {
	key, link := l.under(pattern), &l.links[pattern]
	l.rings |= 1 << pattern
	first := rs[key]
	if first == nil {
		link.previous, link.next, rs[key] = l, l, l
		return
	}
	link.previous, link.next = first.links[pattern].previous, first
	link.previous.links[pattern].next, first.links[pattern].previous = l, l
	if atFront {
		rs[key] = l
	}
}

func (rs rings) remove(l *pendingMessage) {
	for pattern := 0; l.rings != 0; pattern, l.rings = pattern+1, l.rings>>1 {
		switch key, link := l.under(pattern), l.links[pattern]; {
		case l.rings&1 == 0:
		case link.next == l:
			delete(rs, key)
		default:
			link.previous.links[pattern].next, link.next.links[pattern].previous = link.next, link.previous
			if rs[key] == l {
				rs[key] = link.next
			}
		}
	}
}

func (m *wildcardMatcher) newPending(r route, bytes uint64) *pendingMessage {
	var l *pendingMessage
	if last := len(m.spare) - 1; last >= 0 {
		l, m.spare = m.spare[last], m.spare[:last]
	} else {
		l = new(pendingMessage)
	}
	m.serial++
	l.route, l.bytes = r, bytes
	l.serial = m.serial
	l.isMatched = false
	return l
}

func (m *wildcardMatcher) recycle(l *pendingMessage) {
	l.serial = 0
	m.spare = append(m.spare, l)
}

// offer gives a send to the oldest receive that it fits, or keeps it for a later one.
func (m *wildcardMatcher) offer(to *process, r route, bytes uint64) sendRef {
	return m.place(to, r, bytes, false)
}

func (m *wildcardMatcher) place(to *process, r route, bytes uint64, atFront bool) sendRef {
	inUse := 1
	if to.hasWildcards {
		inUse = patterns
	}
	var oldest *receive
	for pattern := range inUse {
		if l := m.receives[r.under(pattern)]; l != nil && (oldest == nil || l.serial < oldest.serial) {
			oldest = l
		}
	}
	if oldest != nil {
		m.receives.remove(oldest)
		oldest.route, oldest.bytes = r, bytes
		oldest.isMatched = true
		return sendRef{}
	}
	m.waiting++
	if m.hasEnded[to.index] || r.pattern() != 0 {
		return sendRef{} // nothing will ask for it
	}
	l := m.newPending(r, bytes)
	for pattern := range inUse {
		m.sends.add(l, pattern, atFront)
	}
	return sendRef{l, l.serial}
}

// post starts a receive, which gets the oldest send that fits it, now or later.
func (m *wildcardMatcher) post(r route, capacity uint64, p *port) *receive {
	l := m.sends[r]
	if l != nil {
		m.sends.remove(l)
		m.serial++
		l.isMatched = true
		l.serial = m.serial // which voids the sendRef
		m.waiting--
	} else {
		l = m.newPending(r, capacity)
		m.receives.add(l, r.pattern(), false)
	}
	l.port = p
	return l
}

// discard ends a receive.
func (m *wildcardMatcher) discard(r *receive) {
	m.receives.remove(r)
	m.recycle(r)
}

// cancel ends a receive of a process, and leaves its send to the next.
func (m *wildcardMatcher) cancel(p *process, r *receive) {
	if r.isMatched {
		m.place(p, r.route, r.bytes, true)
	}
	m.discard(r)
}

// withdraw takes a send back, unless a receive has it.
func (m *wildcardMatcher) withdraw(t sendRef) bool {
	if t.send == nil || t.send.serial != t.serial {
		return false
	}
	m.sends.remove(t.send)
	m.recycle(t.send)
	m.waiting--
	return true
}
