package testkit

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// Messages matches sends with receives in the plainest way, as a second opinion: it keeps them
// all, and pairs them at the end. The zero value is empty.
type Messages struct {
	halves []half
}

type half struct {
	model.MessageArgs
	kind     model.Kind
	at       Place
	peerRank int
	time     int64
	isGone   bool // it is cancelled, or its request is used up
}

// Add takes the next event of a message, in time order.
func (m *Messages) Add(e *model.Event, at Place, peerRank int, now int64) {
	this := half{MessageArgs: *e.Message(), kind: e.Kind, at: at, peerRank: peerRank, time: now}
	if e.Kind == model.Irecv || e.Kind == model.RequestCancelled || e.Kind == model.IsendComplete {
		for i := range slices.Backward(m.halves) {
			begun := &m.halves[i]
			isOpen := !begun.isGone && (begun.kind == model.IrecvRequest || begun.kind == model.Isend && e.Kind != model.Irecv)
			if !isOpen || begun.at.Rank != at.Rank || begun.Request != this.Request {
				continue
			}
			switch e.Kind {
			case model.Irecv: // it takes the place of its posting
				*begun = this
			case model.IsendComplete:
				begun.kind = model.Send
			default:
				begun.isGone = true
			}
			return
		}
	}
	m.halves = append(m.halves, this)
}

// Halves returns the sends and the receives that are not cancelled. Each is an arrow with one end,
// and the rank of the other.
func (m *Messages) Halves() (sends, recvs []Arrow) {
	sends, recvs, _ = m.match()
	return sends, recvs
}

// Arrows returns the messages that have both halves.
func (m *Messages) Arrows() []Arrow {
	_, _, arrows := m.match()
	return arrows
}

func (m *Messages) match() (sends, recvs, arrows []Arrow) {
	type channel struct {
		from, to int
		comm     model.Ref[model.Comm]
		tag      uint32
	}
	sent, received := map[channel][]Arrow{}, map[channel][]Arrow{}
	for _, h := range m.halves {
		switch {
		case h.isGone:
		case h.kind == model.Send || h.kind == model.Isend:
			c := channel{h.at.Rank, h.peerRank, h.Comm, h.Tag}
			sends = append(sends, Arrow{From: h.at, To: Place{Rank: h.peerRank}, Sent: h.time, Tag: uint64(h.Tag), Bytes: h.Bytes})
			sent[c] = append(sent[c], sends[len(sends)-1])
		case h.kind == model.Recv || h.kind == model.Irecv:
			c := channel{h.peerRank, h.at.Rank, h.Comm, h.Tag}
			recvs = append(recvs, Arrow{From: Place{Rank: h.peerRank}, To: h.at, Arrived: h.time, Tag: uint64(h.Tag), Bytes: h.Bytes})
			received[c] = append(received[c], recvs[len(recvs)-1])
		}
	}
	for c, halves := range sent {
		for i, arrow := range halves[:min(len(halves), len(received[c]))] {
			arrow.To, arrow.Arrived = received[c][i].To, received[c][i].Arrived
			arrows = append(arrows, arrow)
		}
	}
	return sends, recvs, arrows
}
