package replay

import (
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

var (
	postedEarlier = model.Cause{Code: "replay-receive-rebuilt", Reason: "made non-blocking, and posted in the earliest MPI_Irecv or MPI_Start that fits"}
	postedLate    = model.Cause{Code: "replay-posting-added", Reason: "non-blocking, but the trace does not show its posting; posted where it completes"}
	notBlocking   = model.Cause{Code: "replay-collective-rebuilt", Reason: "made non-blocking, as the call around it says"}
	beginAdded    = model.Cause{Code: "replay-begin-added", Reason: "its begin is missing; it begins where it ends"}
	pauseRestored = model.Cause{Code: "replay-pause", Reason: "it marks a pause of the measurement; written as Measurement"}
)

// mostUnused bounds the memory of a rank whose postings no receive uses.
const mostUnused = 1 << 16

// receives gives every receive a posting and every collective a begin.
type receives struct {
	*run
	threads flow.PerLocation[replaying.Open[openCall]]
	ranks   flow.PerLocation[postings]         // by main thread
	begun   relate.Pending[relate.Key, uint64] // with the request that was made for it, if any
}

type openCall struct {
	posting         uint64 // of a blocking receive
	sends, receives int
}

// postings are those of a rank that no receive has used yet. A format without requests does not
// say which call posted which receive, so they are used in their order.
type postings struct {
	unused []uint64
	// latest has the last posting used on each channel. No later receive may take an earlier one,
	// or it would get another message.
	latest map[relate.Channel]uint64
	// outstanding estimates the rank's open requests. Once there is none, what is still unused was
	// a receive without a record, as from MPI_PROC_NULL.
	outstanding int
	persistent  int // how many receives MPI_Startall may start
}

func (p *run) receivesTable() *flow.Table {
	s := new(receives)
	t := &flow.Table{Start: func(defs *model.Definitions) error {
		*s = receives{run: p, threads: flow.NewPerLocation[replaying.Open[openCall]](defs), ranks: flow.NewPerLocation[postings](defs)}
		return nil
	}}
	t.On[model.Enter], t.On[model.Leave] = s.enter, s.leave
	t.On[model.Comment] = func(r *flow.Record) error {
		s.restorePause(r)
		return nil
	}
	t.On[model.Send], t.On[model.Isend], t.On[model.Recv] = s.send, s.send, s.receive
	t.On[model.IrecvRequest], t.On[model.CollectiveRequest], t.On[model.CollectiveBegin] = s.begin, s.begin, s.begin
	t.On[model.Irecv], t.On[model.CollectiveComplete], t.On[model.CollectiveEnd] = s.end, s.end, s.end
	t.On[model.RequestCancelled] = func(r *flow.Record) error {
		s.begun.End(relate.OperationKey(s.topology, r.Event), r.Event.Location)
		return nil
	}
	return t
}

// restorePause reports whether the event stood for a Measurement record, which it then is.
func (s *receives) restorePause(r *flow.Record) bool {
	mode, at := replaying.PauseOf(r.Defs, s.uncutTopology, r.Batch, r.Event)
	if mode == 0 {
		return false
	}
	r.Note(model.Repaired, r.Event.ReadAs(), pauseRestored)
	if r.Event.Kind == model.Comment {
		r.Batch.SetData(r.Event, nil)
	}
	r.Event.Become(model.Measurement)
	r.Event.Location, r.Event.Control().Mode = at, mode
	return true
}

func (s *receives) rankOf(e *model.Event) *postings { return s.ranks.At(s.topology.Main(e.Location)) }

// blockingMark is the mark for a blocking receive. Threads that become one must not block each other.
func (s *receives) blockingMark(e *model.Event) uint64 {
	if s.isShared[s.topology.Main(e.Location)] {
		return 0
	}
	return blocking
}

func (s *receives) enter(r *flow.Record) error {
	isPause := s.restorePause(r)
	if isPause {
		return nil
	}
	open := s.threads.At(r.Event.Location)
	call := open.Enter(s.calls, r.Event)
	if call == replaying.Recv || call == replaying.Sendrecv {
		_, inside := open.Innermost(s.calls)
		inside.posting = s.newRequest(s.blockingMark(r.Event))
		r.Append(beside(r.Event, model.IrecvRequest, inside.posting))
	}
	return nil
}

func (s *receives) leave(r *flow.Record) error {
	isPause := s.restorePause(r)
	if isPause {
		return nil
	}
	call, inside := s.threads.At(r.Event.Location).Leave(s.calls, r.Event)
	if inside.posting != 0 {
		r.Insert(beside(r.Event, model.RequestCancelled, inside.posting))
	}
	if call == replaying.NotMPI || s.hasPostings {
		return nil
	}
	rank := s.rankOf(r.Event)
	switch call {
	case replaying.Isend, replaying.Icollective:
		s.start(r, 1, 0)
	case replaying.Irecv:
		s.start(r, 0, 1)
	case replaying.Start:
		s.start(r, inside.sends, max(1-inside.sends, 0))
	case replaying.Startall:
		s.start(r, inside.sends, max(rank.persistent, 1))
	case replaying.RecvInit:
		rank.persistent++
	case replaying.Free:
		rank.persistent = max(rank.persistent-1, 0)
	case replaying.WaitOne:
		rank.outstanding = max(rank.outstanding-1, 0)
	case replaying.TestOne, replaying.TestMany:
		rank.outstanding = max(rank.outstanding-inside.receives, 0)
	case replaying.WaitAll:
		if inside.receives > 0 { // or else it may have been for the sends alone
			rank.outstanding = 0
		}
	}
	return nil
}

// start takes a call that starts so many requests, and posts its receives.
func (s *receives) start(r *flow.Record, others, receives int) {
	rank := s.rankOf(r.Event)
	if rank.outstanding == 0 || len(rank.unused) >= mostUnused {
		rank.forget(r)
	}
	rank.outstanding += others + receives
	for range receives {
		posting := s.newRequest(guessed)
		rank.unused = append(rank.unused, posting)
		r.Insert(beside(r.Event, model.IrecvRequest, posting))
	}
}

func (p *postings) forget(r *flow.Record) {
	for _, posting := range p.unused {
		r.Insert(beside(r.Event, model.RequestCancelled, posting))
	}
	p.unused = p.unused[:0]
	clear(p.latest)
}

func serialOf(request uint64) uint64 { return request &^ (madeHere | blocking | guessed) }

// take returns the earliest posting that a receive on the channel may have, or 0.
func (p *postings) take(channel relate.Channel) uint64 {
	i, _ := slices.BinarySearch(p.unused, (p.latest[channel]+1)|madeHere|guessed)
	if i == len(p.unused) {
		return 0
	}
	posting := p.unused[i]
	copy(p.unused[1:], p.unused[:i])
	p.unused = p.unused[1:]
	return posting
}

func (p *postings) noteUse(r *flow.Record, channel relate.Channel, posting uint64) {
	if len(p.unused) == 0 || len(p.latest) >= mostUnused {
		p.forget(r)
		return
	}
	if p.latest == nil {
		p.latest = map[relate.Channel]uint64{}
	}
	p.latest[channel] = serialOf(posting)
}

func (s *receives) send(r *flow.Record) error {
	_, inside := s.threads.At(r.Event.Location).Innermost(s.calls)
	inside.sends++
	s.supplyComm(&r.Event.Message().Comm)
	return nil
}

func (s *receives) supplyComm(comm *model.Ref[model.Comm]) {
	if *comm == 0 {
		*comm = s.world
	}
}

func (s *receives) receive(r *flow.Record) error {
	e := r.Event
	s.supplyComm(&e.Message().Comm)
	call, inside := s.threads.At(e.Location).Innermost(s.calls)
	rank, channel := s.rankOf(e), relate.ChannelOf(s.topology, e)
	posting := inside.posting
	inside.posting = 0
	inside.receives++
	if call.Completes() || call == replaying.NotMPI {
		posting = rank.take(channel)
	}
	switch {
	case posting&guessed != 0:
		r.Note(model.Repaired, e.ReadAs(), postedEarlier)
	case posting != 0:
	case call.Completes():
		r.Note(model.Repaired, e.ReadAs(), postedLate)
		posting = s.postNow(r, guessed)
	case call == replaying.NotMPI && s.mayHideRequests:
		posting = s.postNow(r, guessed|s.blockingMark(e))
	default:
		posting = s.postNow(r, s.blockingMark(e))
	}
	rank.noteUse(r, channel, posting)
	e.Kind, e.Message().Request = model.Irecv, posting
	return nil
}

func (s *receives) postNow(r *flow.Record, marks uint64) uint64 {
	posting := s.newRequest(marks)
	r.Insert(beside(r.Event, model.IrecvRequest, posting))
	return posting
}

func (s *receives) begin(r *flow.Record) error {
	e := r.Event
	begun := s.begun.Begin(relate.OperationKey(s.topology, e), e.Location, 0)
	call, _ := s.threads.At(e.Location).Innermost(s.calls)
	if e.Kind == model.CollectiveBegin && call == replaying.Icollective {
		r.Note(model.Repaired, e.ReadAs(), notBlocking)
		begun.Value = s.newRequest(0)
		e.Kind, e.Collective().Request = model.CollectiveRequest, begun.Value
	}
	return nil
}

func (s *receives) end(r *flow.Record) error {
	e := r.Event
	if e.Kind == model.Irecv {
		s.supplyComm(&e.Message().Comm)
	} else {
		s.supplyComm(&e.Collective().Comm)
	}
	request, hasBegun := s.begun.End(relate.OperationKey(s.topology, e), e.Location)
	switch {
	case request != 0:
		e.Kind, e.Collective().Request = model.CollectiveComplete, request
	case hasBegun:
	case e.Kind == model.Irecv:
		r.Note(model.Repaired, e.ReadAs(), postedLate)
		e.Message().Request = s.postNow(r, guessed)
	case e.Kind == model.CollectiveEnd:
		r.Note(model.Repaired, e.ReadAs(), beginAdded)
		r.Insert(beside(e, model.CollectiveBegin, e.Collective().Request))
	default:
		r.Note(model.Repaired, e.ReadAs(), beginAdded)
		r.Insert(beside(e, model.CollectiveRequest, e.Collective().Request))
	}
	return nil
}
