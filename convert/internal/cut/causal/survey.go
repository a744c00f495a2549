package causal

import (
	"github.com/tracecvt/tracecvt/convert/internal/cut/pairs"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// bufferedEvents is how many events the lanes of all processes together hold in memory.
const bufferedEvents = 1 << 16

// Survey is the first pass. It parks the messages and barriers of each process in a scratch file,
// since clocks may be hours apart and the halves of a message as far from each other.
type Survey struct {
	Folder string // for the scratch file

	defs      *model.Definitions
	topology  *topology.Topology
	parked    *scratch.Lanes
	positions []position // by location
	surpluses map[relate.Channel]surplus
	barriers  map[seat]int // how many each has entered
	scratch   model.Event
}

// surplus counts the messages on a channel since it last had as many receives as sends.
type surplus struct {
	sends, receives int
	// first is the earliest of those receives.
	first struct {
		at       topology.Loc
		position position
	}
}

// seat is one member's place in the barriers of a communicator.
type seat struct {
	comm   model.Ref[model.Comm]
	member topology.Loc
}

// Sink returns the sink to copy the trace to. After that, the survey has to be closed.
func (s *Survey) Sink() model.Sink {
	needs := consume.Everything()
	needs.Kinds, needs.EarlyDetails = needs.Kinds.Without(model.Collective), true
	return &consume.InOrder{Takes: needs, Start: s.start, Take: func(b *model.Batch) error {
		for i := range b.Events {
			if err := s.take(&b.Events[i]); err != nil {
				return err
			}
		}
		return nil
	}}
}

// Close removes the scratch file.
func (s *Survey) Close() error {
	if s.parked == nil {
		return nil
	}
	return s.parked.Close()
}

func (s *Survey) start(defs *model.Definitions, _ *model.Ledger) (err error) {
	s.defs, s.topology = defs, topology.New(defs)
	s.positions = make([]position, defs.Locations.Len()+1)
	s.surpluses, s.barriers = map[relate.Channel]surplus{}, map[seat]int{}
	lanes := len(s.topology.Processes)
	s.parked, err = scratch.NewLanes(s.Folder, lanes, min(max(bufferedEvents/max(lanes, 1), 8), 1024))
	return err
}

func (s *Survey) take(e *model.Event) error {
	p := s.positions[e.Location].advance(e.Kind)
	switch {
	case e.Location == 0:
		return nil
	case relate.IsSend(e.Kind) || relate.IsRecv(e.Kind):
		channel := relate.ChannelOf(s.topology, e)
		if e.Message().Peer == 0 || channel.From == channel.To { // no delay parts the threads of one process
			return nil
		}
		s.count(channel, e, p)
		*s.scratch.Message() = *e.Message()
	case s.isBarrier(e):
		if e.Kind == model.CollectiveBegin {
			s.barriers[s.seatOf(e.Collective().Comm, e.Location)]++
		}
		s.scratch.Message().Comm = e.Collective().Comm
	default:
		return nil
	}
	// Every parked event has the arguments of a message, with its position as the request.
	s.scratch.Kind, s.scratch.Location, s.scratch.Time, s.scratch.Message().Request = e.Kind, e.Location, e.Time, uint64(p)
	return s.parked.Add(s.topology.Rank(e.Location), nil, &s.scratch)
}

func (s *Survey) isBarrier(e *model.Event) bool {
	args := e.Collective()
	return (e.Kind == model.CollectiveBegin || e.Kind == model.CollectiveEnd) && args.Op == model.OpBarrier &&
		args.Comm != 0 && s.defs.Groups.At(s.defs.Comms.At(args.Comm).Group).Type != model.GroupSelf
}

func (s *Survey) seatOf(comm model.Ref[model.Comm], at topology.Loc) seat {
	return seat{comm, pairs.Member(s.defs, s.topology, comm, at)}
}

func (s *Survey) count(channel relate.Channel, e *model.Event, p position) {
	c := s.surpluses[channel]
	if relate.IsSend(e.Kind) {
		c.sends++
	} else if c.receives++; c.receives == 1 {
		c.first.at, c.first.position = e.Location, p
	}
	if c.sends == c.receives {
		delete(s.surpluses, channel)
	} else {
		s.surpluses[channel] = c
	}
}

// neverSent reports whether a parked receive has no send. It must see each receive once, in order.
func (s *Survey) neverSent(e *model.Event) bool {
	channel := relate.ChannelOf(s.topology, e)
	c, unbalanced := s.surpluses[channel]
	isFirst := c.first.at == e.Location && c.first.position == position(e.Message().Request)
	if !unbalanced || c.sends > c.receives || c.first.at != 0 && !isFirst {
		return false
	}
	c.first.at = 0 // from here on, every receive counts
	c.sends--
	s.surpluses[channel] = c
	return c.sends < 0
}
