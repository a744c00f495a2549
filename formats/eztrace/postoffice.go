package eztrace

import "github.com/tracecvt/tracecvt/model"

// route says which messages are meant. Package match cannot serve here: receives have
// wildcards, and MPI serves them in the order in which they are posted.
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

// letter is a half of a message. While it waits for the other, it is in a ring of the like: a
// receive in that of its route, and a send in one for each pattern that the receiver uses.
type letter struct {
	route
	bytes     uint64
	serial    uint64 // counts all letters; 0 once this one is discarded
	port      *port  // of a receive
	isMatched bool
	rings     uint8 // a bit for each of the links that is in use
	links     [patterns]struct{ previous, next *letter }
}

// receive is a letter that takes the route and the length of its send once it is matched.
type receive = letter

// ticket refers to a send for as long as it waits.
type ticket struct {
	letter *letter
	serial uint64
}

// postOffice gives each receive its send, as MPI did. It holds only the messages in flight.
type postOffice struct {
	sends, receives rings
	hasEnded        []bool // by process
	waiting         int64  // sends
	serial          uint64
	spare           []*letter
}

// rings has the oldest letter of each route.
type rings map[route]*letter

func (rs rings) add(l *letter, pattern int, atFront bool) {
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

func (rs rings) remove(l *letter) {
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

func (o *postOffice) newLetter(r route, bytes uint64) *letter {
	var l *letter
	if last := len(o.spare) - 1; last >= 0 {
		l, o.spare = o.spare[last], o.spare[:last]
	} else {
		l = new(letter)
	}
	o.serial++
	l.route, l.bytes, l.serial, l.isMatched = r, bytes, o.serial, false
	return l
}

func (o *postOffice) recycle(l *letter) { l.serial, o.spare = 0, append(o.spare, l) }

// offer gives a send to the oldest receive that it fits, or keeps it for a later one.
func (o *postOffice) offer(to *process, r route, bytes uint64) ticket {
	return o.place(to, r, bytes, false)
}

func (o *postOffice) place(to *process, r route, bytes uint64, atFront bool) ticket {
	inUse := 1
	if to.hasWildcards {
		inUse = patterns
	}
	var oldest *receive
	for pattern := range inUse {
		if l := o.receives[r.under(pattern)]; l != nil && (oldest == nil || l.serial < oldest.serial) {
			oldest = l
		}
	}
	if oldest != nil {
		o.receives.remove(oldest)
		oldest.route, oldest.bytes, oldest.isMatched = r, bytes, true
		return ticket{}
	}
	if o.waiting++; o.hasEnded[to.index] || r.pattern() != 0 {
		return ticket{} // nothing will ask for it
	}
	l := o.newLetter(r, bytes)
	for pattern := range inUse {
		o.sends.add(l, pattern, atFront)
	}
	return ticket{l, l.serial}
}

// post starts a receive, which gets the oldest send that fits it, now or later.
func (o *postOffice) post(r route, capacity uint64, p *port) *receive {
	l := o.sends[r]
	if l != nil {
		o.sends.remove(l)
		o.serial++
		l.isMatched, l.serial = true, o.serial
		o.waiting--
	} else {
		l = o.newLetter(r, capacity)
		o.receives.add(l, r.pattern(), false)
	}
	l.port = p
	return l
}

// discard ends a receive.
func (o *postOffice) discard(r *receive) {
	o.receives.remove(r)
	o.recycle(r)
}

// cancel ends a receive of a process, and leaves its send to the next.
func (o *postOffice) cancel(p *process, r *receive) {
	if r.isMatched {
		o.place(p, r.route, r.bytes, true)
	}
	o.discard(r)
}

// withdraw takes a send back, unless a receive has it.
func (o *postOffice) withdraw(t ticket) bool {
	if t.letter == nil || t.letter.serial != t.serial {
		return false
	}
	o.sends.remove(t.letter)
	o.recycle(t.letter)
	o.waiting--
	return true
}
