package prefix

import (
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/cut/halves"
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// mostResidue bounds the events that stand for the prefix of one stream.
const mostResidue = 2048

// skipper passes over the prefix of one location. Its events are known by their numbers.
type skipper struct {
	*start
	topology *topology.Topology
	count    int64
	counts   [kinds.End]int64 // of those that are not in the residue
	speaks   bool             // it takes part in messages or collectives

	// The residue has the starts of the open calls, all operations since none was open, and what is not understood.
	calls   relate.Stack[call]
	open    relate.Pending[relate.Key, int] // with the index of the start in pending
	pending []pendingEvent
	stay    []int64
	numbers []int64 // of the residue's events
	spare   model.Batch

	balances map[relate.Channel]int
	joined   map[model.Ref[model.Comm]]int
}

type call struct {
	number int64
	end    model.Kind
}

type pendingEvent struct {
	model.Event
	number int64
}

func newSkipper(t *topology.Topology, at topology.Loc) *skipper {
	return &skipper{start: &start{at: at}, topology: t, balances: map[relate.Channel]int{}, joined: map[model.Ref[model.Comm]]int{}}
}

// skip takes whole batches, up to the one that reaches the time or ends the stream.
func (s *skipper) skip(r *reader, until uint64) error {
	var latest uint64
	for {
		goesOn, err := r.next()
		if err != nil {
			return err
		}
		if !goesOn || r.latest >= until {
			break
		}
		if s.count == 0 && len(r.Events) > 0 {
			s.first = r.Events[0].Time
		}
		mark, ok := r.Bookmark()
		if !ok || !s.take(r.Events) || !s.keep(&r.Batch) {
			return errGiveUp
		}
		s.mark, latest = mark, r.latest
	}
	s.speaks = s.speaks || slices.ContainsFunc(r.Events, func(e model.Event) bool { return isCounted[e.Kind] })
	s.finish(latest)
	return nil
}

// finish ends the residue with a placeholder, which shows how far the location has come, and whether a sample is missing.
func (s *skipper) finish(latest uint64) {
	s.calls, s.open, s.pending, s.spare = relate.Stack[call]{}, relate.Pending[relate.Key, int]{}, nil, model.Batch{}
	if s.count == 0 {
		return
	}
	for i := range s.residue.Events {
		s.counts[s.residue.Events[i].Kind]--
	}
	kind := model.Comment
	if s.counts[model.ContextSample] > 0 {
		kind = model.ContextSample
	}
	s.residue.Add(kind, s.at, latest).Origin = model.Added
}

// isCounted marks the kinds of which messages and collectives are made.
var isCounted = func() (is [256]bool) {
	for k := range model.Kinds() {
		is[k] = k.Class() == model.Send.Class() || k.Class() == model.Collective.Class()
	}
	return is
}()

// ends has, for the start of a call, a fork, a team or an operation, the kind that ends it in a sound trace.
var ends = [256]model.Kind{
	model.ThreadFork: model.ThreadJoin, model.ThreadTeamBegin: model.ThreadTeamEnd, model.OmpFork: model.OmpJoin,
	model.Isend: model.IsendComplete, model.IrecvRequest: model.Irecv,
	model.CollectiveBegin: model.CollectiveEnd, model.CollectiveRequest: model.CollectiveComplete,
	model.IoOperationBegin: model.IoOperationComplete,
}

// take reports whether the events are regular enough.
func (s *skipper) take(events []model.Event) bool {
	for i := range events {
		e, ok := &events[i], true
		switch e.Kind {
		case model.Enter:
			s.calls.Enter(e.Call().Region, call{s.count, model.Leave})
		case model.Leave:
			ok = s.leave(e.Kind, e.Call().Region)
		default:
			ok = s.takeRare(e)
		}
		if !ok {
			return false
		}
		s.counts[e.Kind]++
		s.count++
	}
	return true
}

func (s *skipper) leave(kind model.Kind, subject relate.Region) bool {
	return s.calls.IsInnermost(subject) && s.calls.Pop().Value.end == kind
}

// teamOf tells forks and teams apart, as a region does calls.
func teamOf(e *model.Event) relate.Region {
	return relate.Region(e.Thread().Comm) + relate.Region(e.Thread().Paradigm)
}

func (s *skipper) takeRare(e *model.Event) bool {
	switch k := e.Kind; {
	case isCounted[k]:
		s.speaks = true
		return s.takeOperation(e)
	case k == model.IoOperationBegin, k == model.IoOperationComplete:
		return s.takeOperation(e)
	case k == model.ContextEnter, k == model.ContextLeave, relate.IsSwitch(k):
		return false
	case k == model.ThreadFork, k == model.ThreadTeamBegin, k == model.OmpFork:
		s.calls.Enter(teamOf(e), call{s.count, ends[k]})
	case k == model.ThreadJoin, k == model.ThreadTeamEnd, k == model.OmpJoin:
		return s.leave(k, teamOf(e))
	case (k == model.ThreadEnd || k == model.ProgramEnd) && s.calls.Depth() > 0, k == model.IoOperationCancelled:
		return false
	case halves.IsShared(k) && !isProgress(k):
		s.stay = append(s.stay, s.count)
	}
	return true
}

// isProgress reports whether the kind only accompanies an operation.
func isProgress(k model.Kind) bool {
	part := relate.OperationPart(k)
	return part != nil && part.Step == relate.During
}

// takeOperation counts an operation only once none is open: until then, its order matters.
func (s *skipper) takeOperation(e *model.Event) bool {
	switch part := relate.OperationPart(e.Kind); {
	case part == nil && len(s.pending) == 0:
		s.tally(e)
		return true
	case part == nil:
	case part.Step == relate.During:
		return true
	case part.Step == relate.Starts:
		key := part.Key(s.topology, e)
		if s.open.Find(key, s.at) != nil {
			return false
		}
		s.open.Begin(key, s.at, len(s.pending))
	default:
		index, isOpen := s.open.End(part.Key(s.topology, e), s.at)
		if !isOpen || !s.pending[index].endWith(e) {
			return false
		}
	}
	s.pending = append(s.pending, pendingEvent{*e, s.count})
	if s.open.Len() == 0 {
		for i := range s.pending {
			s.tally(&s.pending[i].Event)
		}
		s.pending = s.pending[:0]
	}
	return true
}

func (p *pendingEvent) endWith(e *model.Event) (fits bool) {
	if e.Kind == model.RequestCancelled && p.Kind != model.CollectiveRequest {
		p.Message().Cancelled = true
		return true
	}
	return ends[p.Kind] == e.Kind
}

func (s *skipper) tally(e *model.Event) {
	switch {
	case e.Kind == model.Collective || e.Kind == model.CollectiveEnd || e.Kind == model.CollectiveComplete:
		if comm := e.Collective().Comm; comm != 0 {
			s.joined[comm]++
		}
	case !relate.IsHalf(e) || e.Message().Peer == 0:
	case relate.IsSend(e.Kind):
		s.balances[relate.ChannelOf(s.topology, e)]++
	default:
		s.balances[relate.ChannelOf(s.topology, e)]--
	}
}

// keep renews the residue after the events of a batch have been taken, and reports whether it is still small.
func (s *skipper) keep(b *model.Batch) bool {
	wanted := slices.Clone(s.stay)
	for _, frame := range s.calls.Frames {
		wanted = append(wanted, frame.Value.number)
	}
	for i := range s.pending {
		wanted = append(wanted, s.pending[i].number)
	}
	slices.Sort(wanted)
	s.spare.Reset()
	first, old := s.count-int64(len(b.Events)), 0
	for _, number := range wanted {
		if number >= first {
			s.spare.Append(b, &b.Events[number-first])
			continue
		}
		for s.numbers[old] < number {
			old++
		}
		s.spare.Append(&s.residue, &s.residue.Events[old])
	}
	s.residue, s.spare, s.numbers = s.spare, s.residue, wanted
	return len(wanted) <= mostResidue && len(s.balances) <= mostChannels
}
