package write

import (
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func (w *writer) peer(loc model.Ref[model.Location], rank uint32, d *details) int32 {
	switch {
	case loc != 0:
		return w.header.cpus[loc]
	case d.Has(convention.HasStrayPeer):
		return d.Number
	case rank < model.RootThisGroup:
		w.lose(unknownPeer)
	}
	return wire.NoCPU
}

func (w *writer) message(c wire.Code, e *model.Event, d *details) {
	m := e.Message()
	at, peer := e.Location, m.Peer
	if w.movesToRanks {
		at, peer = w.endsAsRanks(at, peer)
	}
	r := w.event(c, at, e.Time)
	r.Peer = w.peer(peer, m.Rank, d)
	r.Comm = w.header.comms[m.Comm]
	r.Tag = int32(m.Tag) // negative from 2^31 on, which reads back the same
	r.Size = w.size(m.Bytes, d.Has(convention.NegativeSize))
	w.putWithSource(r, d)
}

// endsAsRanks returns the CPUs between which a message is written. Any thread of a rank may send or
// receive, but in VTF3 the two halves match only if they name each other's CPU. So both go to the
// main threads, where they also keep their order. A copy to a rank's own device names its two ends already.
func (w *writer) endsAsRanks(at, peer topology.Loc) (topology.Loc, topology.Loc) {
	own := w.header.topology.Main(at)
	other := w.header.topology.Main(peer)
	isDevice := func(loc topology.Loc) bool { return w.defs.Locations.At(loc).Type == model.LocationAccelerator }
	if own == other && (isDevice(at) || isDevice(peer)) {
		return at, peer
	}
	if own != at {
		w.lose(movedToRank)
	}
	if other != peer {
		w.lose(peerAsRank)
	}
	return own, other
}

// participant returns the CPU on which a collective operation is written, since only the CPU of a
// rank is a member of its communicators.
func (w *writer) participant(e *model.Event) topology.Loc {
	group := w.defs.Groups.At(w.defs.Comms.At(e.Collective().Comm).Group)
	if !w.movesToRanks || group.Paradigm != model.ParadigmMPI {
		return e.Location
	}
	at, _ := w.endsAsRanks(e.Location, 0)
	return at
}

func (w *writer) collective(e *model.Event, d *details) {
	c := e.Collective()
	token := w.header.operations[c.Name]
	if c.Name == 0 {
		if w.builtin[c.Op] == 0 {
			w.Turn()
			w.builtin[c.Op] = w.header.builtinOperation(c.Op, &w.output)
			w.kind = e.Kind
		}
		token = w.builtin[c.Op]
	}
	r := w.event(wire.CodeCollective, w.participant(e), e.Time)
	r.Token = token
	r.Comm = w.header.comms[c.Comm]
	r.Peer = w.peer(c.Root, c.Rank, d)
	r.Duration.Whole = c.Duration
	r.Size = w.size(c.Sent, d.Has(convention.NegativeSize))
	r.Received = w.size(c.Received, d.Has(convention.NegativeReceived))
	w.putWithSource(r, d)
}
