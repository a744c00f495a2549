package read

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
)

// An inter-communicator is recorded as two ordinary ones, each with its local group. It shows
// only in that the messages sent on each are those received on the other.

// traffic sums up messages, so that like sets have like sums.
type traffic struct{ count, from, to, tags int64 }

// exchange is the traffic of a communicator, or of one of its members.
type exchange struct{ sent, received traffic }

func (s *firstPass) send(f fields) {
	if record, e := s.commOf(f); record != nil {
		sent := &record.sent
		sent.count, sent.to, sent.tags = sent.count+1, sent.to+int64(e.rank), sent.tags+int64(e.tag)
	}
}

func (s *firstPass) receive(f fields) {
	record, e := s.commOf(f)
	s.hasWildcards = s.hasWildcards || e.rank < 0 || e.tag < 0
	if record != nil {
		got := &record.received
		got.count, got.from, got.tags = got.count+1, got.from+int64(e.rank), got.tags+int64(e.tag)
	}
}

// commOf reads a payload that starts with an envelope and ends with a handle.
func (s *firstPass) commOf(f fields) (*commRecord, envelope) {
	e := readEnvelope(&f)
	if len(s.handles) == 0 || e.rank == s.init.procNull {
		return nil, e
	}
	return s.handles[f.LastWord()], e
}

// add counts in the member with the given rank.
func (x *exchange) add(member exchange, rank int64) {
	member.sent.from, member.received.to = rank*member.sent.count, rank*member.received.count
	for _, pair := range [][2]*traffic{{&x.sent, &member.sent}, {&x.received, &member.received}} {
		sum, part := pair[0], pair[1]
		*sum = traffic{sum.count + part.count, sum.from + part.from, sum.to + part.to, sum.tags + part.tags}
	}
}

// pairSides joins the communicators whose traffic only adds up with each other's.
func (s *source) pairSides(comms []*communicator) {
	waiting := map[exchange]*communicator{}
	for _, c := range comms {
		if c.sent == c.received {
			continue
		}
		mirror := exchange{c.received, c.sent}
		if other := waiting[mirror]; other != nil && !overlap(c.family.peers, other.family.peers) {
			c.remote, other.remote = other, c
			delete(waiting, mirror)
			fault.Warn(&s.findings, intercommInferred, 1, "")
		} else {
			waiting[c.exchange] = c
		}
	}
}

func overlap(a, b []*process) bool {
	inA := make(map[*process]bool, len(a))
	for _, p := range a {
		inA[p] = true
	}
	return slices.ContainsFunc(b, func(p *process) bool { return inA[p] })
}
