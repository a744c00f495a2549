package replay

import (
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

var (
	startGone      = model.Cause{Code: "replay-no-start", Reason: "what it ends or tests is not in the output"}
	completedAtEnd = model.Cause{Code: "replay-completed-at-end", Reason: "added for a send that was still open when its rank ended"}
)

// requests leaves each operation with one start and one end, and numbers a rank's requests from 1,
// since its threads may use the same number and TraceR keeps one in an int.
type requests struct {
	*run
	open  relate.Pending[relate.Key, model.Event] // the starts, with their new numbers
	ranks flow.PerLocation[rankRequests]          // by main thread
}

type rankRequests struct {
	count    uint64
	lastTime uint64
	sends    map[uint64]struct{} // that are open
}

func (p *run) requestsTable() *flow.Table {
	s := new(requests)
	t := &flow.Table{Finish: s.finish, Start: func(defs *model.Definitions) error {
		*s = requests{run: p, ranks: flow.NewPerLocation[rankRequests](defs)}
		return nil
	}}
	t.OnEvents(s.take)
	return t
}

func (s *requests) take(r *flow.Record) error {
	e := r.Event
	rank := s.ranks.At(s.topology.Main(e.Location))
	if !e.Kind.IsDerived() {
		rank.lastTime = max(rank.lastTime, e.Time)
	}
	switch e.Kind {
	case model.Enter:
		if s.calls[e.Call().Region] == replaying.Finalize {
			rank.completeSends(r, e)
		}
	case model.ProgramEnd:
		rank.completeSends(r, e)
	case model.Isend, model.IrecvRequest, model.CollectiveRequest, model.CollectiveBegin:
		s.start(r, rank)
	case model.IsendComplete, model.Irecv, model.CollectiveComplete, model.CollectiveEnd:
		s.end(r, rank)
	case model.RequestCancelled:
		r.Remove(model.Filtered, noMessage)
	case model.RequestTest:
		start := s.open.Find(relate.OperationKey(s.topology, e), e.Location)
		if start == nil {
			r.Remove(model.Filtered, startGone)
		} else {
			e.Message().Request = *requestOf(&start.Value)
		}
	}
	return nil
}

func isBlocking(e *model.Event) bool {
	return e.Message().Request&(madeHere|blocking) == madeHere|blocking
}

func (s *requests) start(r *flow.Record, rank *rankRequests) {
	e := r.Event
	if e.Kind == model.IrecvRequest && isBlocking(e) {
		r.Drop()
		return
	}
	key := relate.OperationKey(s.topology, e)
	if e.Kind != model.CollectiveBegin {
		rank.count++
		*requestOf(e) = rank.count
	}
	s.open.Begin(key, e.Location, e.Bare())
	if e.Kind == model.Isend {
		if rank.sends == nil {
			rank.sends = map[uint64]struct{}{}
		}
		rank.sends[rank.count] = struct{}{}
	}
}

var startKinds = [256]model.Kind{
	model.IsendComplete: model.Isend, model.Irecv: model.IrecvRequest,
	model.CollectiveComplete: model.CollectiveRequest, model.CollectiveEnd: model.CollectiveBegin,
}

func (s *requests) end(r *flow.Record, rank *rankRequests) {
	e := r.Event
	if e.Kind == model.Irecv && isBlocking(e) {
		e.Kind, e.Message().Request = model.Recv, 0
		return
	}
	found := s.open.Find(relate.OperationKey(s.topology, e), e.Location)
	if found == nil || found.Value.Kind != startKinds[e.Kind] {
		r.Remove(model.Filtered, startGone)
		return
	}
	start := s.open.Remove(found)
	if isCollective(e.Kind) {
		*e.Collective() = *start.Collective()
		return
	}
	request := start.Message().Request
	e.Message().Request = request
	_, isOpen := rank.sends[request]
	if e.Kind == model.IsendComplete && !isOpen {
		r.Remove(model.Filtered, startGone)
	}
	delete(rank.sends, request)
}

func (rank *rankRequests) completeSends(r *flow.Record, at *model.Event) {
	for _, request := range slices.Sorted(maps.Keys(rank.sends)) {
		r.Note(model.Repaired, model.IsendComplete, completedAtEnd)
		r.Insert(beside(at, model.IsendComplete, request))
	}
	clear(rank.sends)
}

func (s *requests) finish(r *flow.Record) error {
	for _, main := range s.run.ranks {
		rank := s.ranks.At(main)
		rank.completeSends(r, &model.Event{Location: main, Time: rank.lastTime})
	}
	return nil
}
