package causal

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// bufferedEvents is how many events the lanes of all processes together hold in memory.
const bufferedEvents = 1 << 16

// Waits gathers the messages and barriers of each process. It spills them to a scratch file, since
// clocks may be hours apart and the halves of a message as far from each other.
type Waits struct {
	// Observe, if set, makes Solve pass on each message and blocking collective operation, and return
	// no shifts. All collectives then hold their members up, so that none runs far ahead.
	Observe func(comm model.Ref[model.Comm], visits []Visit) error
	// OutOfStep lists, after that, the communicators whose members have not recorded the same operations.
	OutOfStep map[model.Ref[model.Comm]]bool

	defs      *model.Definitions
	topology  *topology.Topology
	spill     *scratch.Lanes
	spilled   []uint64   // by rank: how many events its lane has
	positions []position // by location
	posted    relate.Pending[relate.Key, struct{}]
	surpluses map[relate.Channel]surplus
	entered   *relate.Instances[struct{}]
	event     model.Event // the one being spilled
}

// surplus counts the messages on a channel since it last had as many receives as sends. That tells
// the receives that are never sent without keeping any message in memory.
type surplus struct {
	sends, receives int
	first           uint64 // the number of the earliest of those receives in its lane
}

// Start begins anew, with a scratch file in the folder. After that, the waits have to be closed.
func (w *Waits) Start(defs *model.Definitions, folder string) error {
	if err := w.Close(); err != nil {
		return err
	}
	layout := topology.New(defs)
	lanes := len(layout.Processes)
	*w = Waits{
		Observe: w.Observe, OutOfStep: map[model.Ref[model.Comm]]bool{},
		defs: defs, topology: layout, spilled: make([]uint64, lanes), positions: make([]position, defs.Locations.Len()+1),
		surpluses: map[relate.Channel]surplus{}, entered: relate.NewInstances[struct{}](defs, layout, nil),
	}
	eventsEach := bufferedEvents / max(lanes, 1)
	var err error
	w.spill, err = scratch.NewLanes(folder, lanes, min(max(eventsEach, 8), 1024))
	return err
}

// Close removes the scratch file.
func (w *Waits) Close() error {
	if w.spill == nil {
		return nil
	}
	return w.spill.Close()
}

// Take takes the next event in time order, as a sink gets it that asks for [model.Needs.Matchable]
// and [model.Needs.EarlyDetails] and takes no Collective.
func (w *Waits) Take(e *model.Event) error {
	p := w.positions[e.Location].advance(e.Kind)
	if e.Location == 0 {
		return nil
	}
	rank := w.topology.Rank(e.Location)
	w.event = e.Bare()
	switch {
	case e.Kind == model.IrecvRequest || relate.IsHalf(e):
		channel := relate.ChannelOf(w.topology, e)
		if e.Message().Peer == 0 || channel.From == channel.To { // no delay parts the threads of one process
			return nil
		}
		w.takeMessage(&w.event, channel, w.spilled[rank]+1)
	case !w.isBarrier(e):
		return nil
	case e.Kind == model.CollectiveBegin:
		in, _ := w.entered.Join(e)
		if in != nil && in.IsComplete() {
			w.entered.Recycle(in)
		}
	}
	*positionIn(&w.event) = uint64(p)
	w.spilled[rank]++
	return w.spill.Add(rank, nil, &w.event)
}

// positionIn returns where a spilled event has its position: in a field that nothing else needs.
func positionIn(e *model.Event) *uint64 {
	if e.Kind == model.CollectiveBegin || e.Kind == model.CollectiveEnd {
		return &e.Collective().Duration
	}
	return &e.Message().Bytes
}

func (w *Waits) isBarrier(e *model.Event) bool {
	args := e.Collective()
	return (e.Kind == model.CollectiveBegin || e.Kind == model.CollectiveEnd) && (args.Op == model.OpBarrier || w.Observe != nil) &&
		args.Comm != 0 && w.defs.Groups.At(w.defs.Comms.At(args.Comm).Group).Type != model.GroupSelf
}

// takeMessage counts a receive where it is posted. One without a posting becomes a Recv.
func (w *Waits) takeMessage(e *model.Event, channel relate.Channel, number uint64) {
	switch e.Kind {
	case model.IrecvRequest:
		w.posted.Begin(relate.OperationKey(w.topology, e), e.Location, struct{}{})
	case model.Irecv:
		_, isPosted := w.posted.End(relate.OperationKey(w.topology, e), e.Location)
		if isPosted {
			return
		}
		e.Kind = model.Recv
	}
	s := w.surpluses[channel]
	switch {
	case relate.IsSend(e.Kind):
		s.sends++
	case s.receives == 0:
		s.receives, s.first = 1, number
	default:
		s.receives++
	}
	if s.sends == s.receives {
		delete(w.surpluses, channel)
	} else {
		w.surpluses[channel] = s
	}
}

// claimSend reports whether there is a send for a posting or a Recv with this number in its lane.
// It must see each of them once, in order.
func (w *Waits) claimSend(e *model.Event, number uint64) bool {
	channel := relate.ChannelOf(w.topology, e)
	s, isUneven := w.surpluses[channel]
	if !isUneven || s.sends > s.receives || number < s.first {
		return true
	}
	s.sends--
	w.surpluses[channel] = s
	return s.sends >= 0
}
