package replay

import (
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

var (
	sendRebuilt  = model.Cause{Code: "replay-send-rebuilt", Reason: "made non-blocking, and completed in the first MPI_Wait or MPI_Test that fits"}
	sendBeside   = model.Cause{Code: "replay-send-alongside", Reason: "made non-blocking, since its rank receives or goes on meanwhile: MPI_Sendrecv, MPI_Bsend or threads"}
	sendReturned = model.Cause{Code: "replay-send-unblocked", Reason: "made non-blocking, since the trace does not show its receive posted in time"}
)

// sends makes the sends non-blocking that were so, and completes them. A large one completes only
// after its receive has been posted, so that a wrong guess of the call cannot cause a deadlock.
type sends struct {
	*run
	postings *relate.Matcher[*waitingSend] // nil stands for a posting, or a send that needs nothing
	threads  flow.PerLocation[replaying.Open[*waitingSend]]
	ranks    flow.PerLocation[completable] // by main thread
}

// waitingSend is a large send whose receive has not been posted.
type waitingSend struct {
	at          location
	request     uint64 // 0 while it is a blocking one, which is held
	ticket      flow.Ticket
	inWait      bool // it completes in a call that waits or tests
	hasReturned bool // its call has returned
}

// completable lists the requests of a rank that may complete now.
type completable struct{ inWait, anywhere []uint64 }

func (p *run) sendsTable() *flow.Table {
	s := new(sends)
	t := &flow.Table{Start: func(defs *model.Definitions) error {
		*s = sends{
			run: p, postings: relate.NewMatcher[*waitingSend](p.topology),
			threads: flow.NewPerLocation[replaying.Open[*waitingSend]](defs), ranks: flow.NewPerLocation[completable](defs),
		}
		return nil
	}}
	t.On[model.Enter] = func(r *flow.Record) error {
		s.threads.At(r.Event.Location).Enter(s.calls, r.Event)
		return nil
	}
	t.On[model.Isend] = func(r *flow.Record) error {
		s.postings.Pair(r.Event, nil)
		return nil
	}
	t.On[model.Irecv] = func(r *flow.Record) error {
		if s.threads.At(r.Event.Location).Depth() == 0 {
			s.completeAnywhere(r, r.Append)
		}
		s.noteReceive(r)
		return nil
	}
	t.On[model.Leave], t.On[model.Send], t.On[model.IrecvRequest] = s.leave, s.send, s.post
	return t
}

// usedUp stands for a call that has completed a receive.
var usedUp = new(waitingSend)

func (s *sends) noteReceive(r *flow.Record) {
	call, inside := s.threads.At(r.Event.Location).Innermost(s.calls)
	if call.Completes() {
		*inside = usedUp
	}
}

func (s *sends) send(r *flow.Record) error {
	e := r.Event
	call, inside := s.threads.At(e.Location).Innermost(s.calls)
	isLarge := e.Message().Bytes > replaying.EagerLimit
	send := &waitingSend{at: e.Location, inWait: call.Starts()}
	waiting := send
	if !isLarge {
		waiting = nil
	}
	if call == replaying.NotMPI {
		s.completeAnywhere(r, r.Insert)
	}
	_, isPosted := s.postings.Pair(e, waiting)
	mayWait := isLarge && !isPosted

	switch {
	case call.Starts():
		r.Note(model.Repaired, e.ReadAs(), sendRebuilt)
	case call == replaying.Sendrecv, isLarge && (call == replaying.Bsend || s.isShared[s.topology.Main(e.Location)]):
		r.Note(model.Repaired, e.ReadAs(), sendBeside)
	case mayWait && call == replaying.NotMPI && s.mayHideRequests:
		r.Note(model.Repaired, e.ReadAs(), sendReturned)
	case mayWait:
		send.ticket, send.hasReturned, *inside = r.Hold(), call == replaying.NotMPI, send
		return nil
	default:
		return nil
	}
	send.request = s.newRequest(0)
	e.Kind, e.Message().Request = model.Isend, send.request
	if !mayWait {
		s.allow(send)
	}
	return nil
}

// allow lets a send complete.
func (s *sends) allow(send *waitingSend) {
	rank := s.ranks.At(s.topology.Main(send.at))
	if send.inWait {
		rank.inWait = append(rank.inWait, send.request)
	} else {
		rank.anywhere = append(rank.anywhere, send.request)
	}
}

func (s *sends) post(r *flow.Record) error {
	receive := r.Event.Bare()
	receive.Kind = model.Recv // which the matcher pairs at once
	send, _ := s.postings.Pair(&receive, nil)
	if send == nil {
		return nil
	}
	if send.request == 0 {
		e := r.Release(send.ticket)
		isGuessed := receive.Message().Request&(madeHere|guessed) == madeHere|guessed
		if !send.hasReturned || !isGuessed {
			return nil
		}
		r.Note(model.Repaired, e.ReadAs(), sendReturned)
		send.request = s.newRequest(0)
		flow.Rewrite(e, model.Isend)
		e.Message().Request = send.request
	}
	s.allow(send)
	return nil
}

func (s *sends) leave(r *flow.Record) error {
	call, inside := s.threads.At(r.Event.Location).Leave(s.calls, r.Event)
	if call == replaying.NotMPI {
		return nil
	}
	if inside != nil && inside != usedUp {
		inside.hasReturned = true
	}
	rank := s.ranks.At(s.topology.Main(r.Event.Location))
	count := 0
	switch {
	case call == replaying.WaitAll, call == replaying.TestMany:
		count = len(rank.inWait)
	case (call.Completes() || call == replaying.Free) && inside != usedUp:
		count = min(len(rank.inWait), 1)
	}
	for _, request := range rank.inWait[:count] {
		r.Insert(beside(r.Event, model.IsendComplete, request))
	}
	rank.inWait = rank.inWait[count:]

	if call.Completes() || call == replaying.Send || call == replaying.Sendrecv {
		s.completeAnywhere(r, r.Insert)
	} else {
		s.completeAnywhere(r, r.Append)
	}
	return nil
}

func (s *sends) completeAnywhere(r *flow.Record, add func(model.Event)) {
	rank := s.ranks.At(s.topology.Main(r.Event.Location))
	for _, request := range rank.anywhere {
		add(beside(r.Event, model.IsendComplete, request))
	}
	rank.anywhere = rank.anywhere[:0]
}
