package write

import (
	"sync/atomic"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// router turns the locations that events name into ranks. It may be shared between goroutines.
type router struct {
	completer *completer
	ranks     *topology.Ranks
	ledger    *model.Ledger

	// fallback is the communicator of all locations. It is defined only if an event needs it.
	fallback     model.Ref[model.Comm]
	fallbackRank []uint32 // by location
	usesFallback atomic.Bool
}

func newRouter(c *completer, n *numbering, ledger *model.Ledger) *router {
	r := &router{completer: c, ranks: topology.NewRanks(c.topology), ledger: ledger, fallback: c.everyoneComm}
	if r.fallback == 0 {
		r.fallback = model.Ref[model.Comm](n.promise(model.DefComm))
	}
	r.fallbackRank = make([]uint32, c.defs.Locations.Len()+1)
	for i := range r.fallbackRank {
		r.fallbackRank[i] = model.NoRank
	}
	for rank, location := range c.everyone {
		r.fallbackRank[location] = uint32(rank)
	}
	return r
}

func (r *router) defineFallback() {
	if r.usesFallback.Load() {
		r.completer.commOfEveryone()
	}
}

// route is a router for the events of one location.
type route struct {
	*router
	at     topology.Loc
	joined model.Ref[model.Comm] // the last communicator that at was found in
}

func (r *route) isIn(comm model.Ref[model.Comm]) bool {
	if comm != r.joined && r.ranks.IsMember(comm, r.at) {
		r.joined = comm
	}
	return comm == r.joined && comm != 0
}

// rankOf prefers the rank that the event states.
func (r *route) rankOf(e *model.Event, comm model.Ref[model.Comm], peer topology.Loc, stated uint32) uint32 {
	if r.ranks.Peer(comm, r.at, stated) == peer {
		return stated
	}
	rank := r.ranks.Rank(comm, r.at, peer)
	if rank != model.NoRank && r.ranks.Peer(comm, r.at, rank) != peer {
		r.ledger.Add(model.FieldLost, e.ReadAs(), threadAsRank)
	}
	return rank
}

// message sets the communicator and the rank of a message. Both of its ends decide alike.
func (r *route) message(e *model.Event) {
	m := e.Message()
	if m.Peer == 0 || r.completer.isCopy && r.ranks.Peer(m.Comm, r.at, m.Rank) == m.Peer {
		return
	}
	if r.isIn(m.Comm) {
		m.Rank = r.rankOf(e, m.Comm, m.Peer, m.Rank)
		if m.Rank != model.NoRank {
			return
		}
	}
	if m.Comm == 0 {
		r.noteGiven(e)
	} else {
		r.ledger.Add(model.FieldLost, e.ReadAs(), commChanged)
	}
	m.Comm, m.Rank = r.widest(e, m.Peer)
}

func (r *route) noteGiven(e *model.Event) {
	r.ledger.Add(model.Repaired, e.ReadAs(), commGiven)
}

// widest returns MPI's world, or else the communicator of all locations, and the rank of peer there.
func (r *route) widest(e *model.Event, peer topology.Loc) (model.Ref[model.Comm], uint32) {
	if world := r.completer.worldComm; r.isIn(world) {
		if peer == 0 {
			return world, model.NoRank
		}
		rank := r.rankOf(e, world, peer, r.fallbackRank[peer])
		if rank != model.NoRank {
			return world, rank
		}
	}
	if !r.usesFallback.Load() {
		r.usesFallback.Store(true)
	}
	return r.fallback, r.fallbackRank[peer]
}

// rank sets the rank of any event that has one.
func (r *route) rank(e *model.Event, l *schema.Layout) {
	comm, peer := l.CommOf(e, r.completer.defs), topology.Loc(l.Peer.Get(e).Bits)
	switch e.Kind {
	case model.Send, model.Recv, model.Isend, model.Irecv:
		r.message(e)
		return
	case model.CollectiveEnd, model.CollectiveComplete:
		if args := e.Collective(); comm == 0 && !r.completer.isOTF2 {
			r.noteGiven(e)
			args.Comm, args.Rank = r.widest(e, peer)
			return
		}
		// On an inter-communicator ranks count in the other group, so the root cannot name itself by one.
		if args := e.Collective(); peer == r.at && (args.Rank == model.RootSelf || r.completer.defs.Comms.At(comm).Remote != 0) {
			args.Rank = model.RootSelf
			return
		}
	}
	if peer != 0 {
		rank := r.rankOf(e, comm, peer, uint32(l.Rank.Get(e).Bits))
		l.Rank.Set(e, uint64(rank))
		if rank == model.NoRank {
			r.ledger.Add(model.FieldLost, e.ReadAs(), noRank)
		}
	}
}
