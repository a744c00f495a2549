package replay

import (
	"strings"
	"sync"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var (
	notARank  = model.Cause{Code: "replay-not-a-rank", Reason: "of threads, devices or unrecorded ranks, which a replay has no place for"}
	moved     = model.Cause{Code: "replay-moved-to-rank", Fields: "location", Reason: "another thread recorded it; moved to the rank, in a call of its own"}
	callAdded = model.Cause{Code: "replay-call-added", Reason: "it lay outside any MPI call; one was added around it"}
	backwards = model.Cause{Code: "time-backwards", Fields: "time", Reason: "time ran backwards; moved to the time of the event before"}
)

// threads moves all communication to the main threads, and inside MPI calls.
type threads struct {
	*run
	mains flow.PerLocation[mainThread]
	peers func() *topology.Ranks
}

type mainThread struct {
	open     replaying.Open[struct{}]
	lastTime uint64
	// inAddedCall says that a call was added for the blocking collective that is under way.
	inAddedCall bool
}

func (p *run) threadsTable() *flow.Table {
	s := new(threads)
	t := &flow.Table{Cause: notARank, Start: func(defs *model.Definitions) error {
		*s = threads{run: p, mains: flow.NewPerLocation[mainThread](defs)}
		// The groups lose their members only after Start.
		s.peers = sync.OnceValue(func() *topology.Ranks { return topology.NewRanks(topology.New(defs)) })
		return nil
	}}
	t.OnEvents(s.other)
	for _, k := range communication {
		t.On[k] = s.communicate
	}
	return t
}

func (s *threads) other(r *flow.Record) error {
	e := r.Event
	if e.Location == 0 || e.Kind.IsDerived() {
		return nil
	}
	if !s.isRank[e.Location] || s.topology.Thread(e.Location) > 0 {
		r.Drop()
		return nil
	}
	main := s.mains.At(e.Location)
	main.keepOrder(r)
	switch e.Kind {
	case model.Enter:
		main.open.Enter(s.calls, e)
	case model.Leave:
		main.open.Leave(s.calls, e)
	}
	return nil
}

func (m *mainThread) keepOrder(r *flow.Record) {
	if r.Event.Time < m.lastTime {
		r.Note(model.FieldLost, r.Event.ReadAs(), backwards)
		r.Event.Time = m.lastTime
	}
	m.lastTime = r.Event.Time
}

func (s *threads) communicate(r *flow.Record) error {
	e := r.Event
	isMoved := s.topology.Thread(e.Location) > 0
	// The calls of two threads need not nest, so a moved collective takes no time.
	if isMoved && e.Kind == model.CollectiveBegin {
		r.Remove(model.Rewritten, moved)
		return nil
	}
	e.Location = s.topology.Main(e.Location)
	main := s.mains.At(e.Location)
	main.keepOrder(r)
	s.readdress(e)

	switch {
	case isMoved:
		r.Note(model.Repaired, e.ReadAs(), moved)
		r.Insert(s.callFor(e, model.Enter))
		if e.Kind == model.CollectiveEnd {
			r.Insert(beside(e, model.CollectiveBegin, e.Collective().Request))
		}
		r.Append(s.callFor(e, model.Leave))
	case e.Kind == model.CollectiveEnd:
		if main.inAddedCall {
			r.Append(s.callFor(e, model.Leave))
		}
		main.inAddedCall = false
	case main.open.Depth() == 0:
		r.Note(model.Repaired, e.ReadAs(), callAdded)
		r.Insert(s.callFor(e, model.Enter))
		if e.Kind == model.CollectiveBegin {
			main.inAddedCall = true
		} else {
			r.Append(s.callFor(e, model.Leave))
		}
	}
	return nil
}

// readdress names the main thread of the peer or the root, and the rank that it has now.
func (s *threads) readdress(e *model.Event) {
	peer, rank, comm := &e.Message().Peer, &e.Message().Rank, e.Message().Comm
	if isCollective(e.Kind) {
		peer, rank, comm = &e.Collective().Root, &e.Collective().Rank, e.Collective().Comm
	}
	if *peer == 0 {
		return
	}
	*peer = s.topology.Main(*peer)
	if *rank != model.RootSelf && *rank != model.RootThisGroup {
		*rank = s.peers().Rank(comm, e.Location, *peer)
	}
}

var callNames = [256]string{
	model.Send: "MPI_Send", model.Recv: "MPI_Recv", model.Isend: "MPI_Isend", model.IrecvRequest: "MPI_Irecv",
	model.IsendComplete: "MPI_Wait", model.Irecv: "MPI_Wait", model.CollectiveComplete: "MPI_Wait", model.RequestTest: "MPI_Test",
}

func collectiveCall(op model.CollectiveOp, isRequest bool) string {
	name := naming.CollectiveName(op)
	if !naming.IsMPI(name) { // such as the creation of a communicator
		name = "MPI_Collective"
	}
	if isRequest {
		return "MPI_I" + strings.ToLower(name[len("MPI_"):])
	}
	return name
}

// callFor returns one end of the call that a record belongs in.
func (s *threads) callFor(e *model.Event, end model.Kind) model.Event {
	name := callNames[e.Kind]
	if name == "" {
		name = collectiveCall(e.Collective().Op, e.Kind == model.CollectiveRequest)
	}
	call := model.Event{Kind: end, Location: e.Location, Time: e.Time}
	call.Call().Region = s.regions[name]
	return call
}
