package replay

import (
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

var (
	unmatched   = model.Cause{Code: "replay-unmatched", Reason: "the message lacks its other half"}
	noMessage   = model.Cause{Code: "replay-no-message", Reason: "the request is cancelled, or never completes"}
	rootless    = model.Cause{Code: "replay-no-root", Reason: "the root of the collective is not in the trace"}
	incomplete  = model.Cause{Code: "replay-incomplete-collective", Reason: "not all members record the collective"}
	notOfRanks  = model.Cause{Code: "replay-not-mpi", Reason: "the collective is not one of MPI ranks"}
	rootAdded   = model.Cause{Code: "replay-root-added", Fields: "root rank", Reason: "it names no root; taken from the other members"}
	recounted   = model.Cause{Code: "replay-bytes", Fields: "sent received", Reason: "bytes counted as Score-P does"}
	interRemain = model.Cause{Code: "replay-inter-communicator", Reason: "it is on an inter-communicator, which TraceR cannot replay"}
)

// halves holds each half of a message and each begin of a collective until the rest is seen, and
// takes out what stays alone. The table of requests then takes out their ends.
type halves struct {
	*run
	messages  *relate.Matcher[heldHalf]
	postings  relate.Pending[relate.Key, flow.Ticket]
	instances *relate.Instances[[]part]
}

type heldHalf struct {
	half, posting flow.Ticket
	isPosted      bool
}

// part is one member's record of a collective.
type part struct {
	model.CollectiveArgs
	at     location // the main thread
	ticket flow.Ticket
}

func (p *run) halvesTable() *flow.Table {
	s := new(halves)
	t := &flow.Table{Finish: s.finish}
	t.Open = func(r *flow.Record) error {
		*s = halves{run: p, messages: relate.NewMatcher[heldHalf](p.topology), instances: relate.NewInstances[[]part](r.Defs, p.topology, nil)}
		return nil
	}
	t.On[model.Send], t.On[model.Isend], t.On[model.Irecv] = s.message, s.message, s.message
	t.On[model.IrecvRequest] = s.post
	t.On[model.CollectiveBegin], t.On[model.CollectiveRequest] = s.collective, s.collective
	return t
}

// isAmongRanks reports whether both ends of a message stay.
func (s *halves) isAmongRanks(e *model.Event) bool {
	return s.isRank[e.Location] && s.isRank[e.Message().Peer] && s.isOfMPI(e.Message().Comm)
}

func (s *halves) post(r *flow.Record) error {
	switch e := r.Event; {
	case e.Message().Peer == 0:
		r.Remove(model.Filtered, noMessage)
	case !s.isAmongRanks(e):
		r.Remove(model.Filtered, unmatched)
	default:
		s.messages.Post(e)
		s.postings.Begin(relate.OperationKey(s.topology, e), e.Location, r.Hold())
	}
	return nil
}

func (s *halves) message(r *flow.Record) error {
	e := r.Event
	if !relate.IsHalf(e) {
		r.Remove(model.Filtered, noMessage)
		return nil
	}
	if !s.isAmongRanks(e) {
		r.Remove(model.Filtered, unmatched)
		return nil
	}
	noteInter(r, e.Message().Comm)
	own := heldHalf{half: r.Hold()}
	if e.Kind == model.Irecv {
		own.posting, own.isPosted = s.postings.End(relate.OperationKey(s.topology, e), e.Location)
	}
	other, found := s.messages.Pair(e, own)
	if found {
		own.release(r, false)
		other.release(r, false)
	}
	return nil
}

func noteInter(r *flow.Record, comm model.Ref[model.Comm]) {
	if r.Defs.Comms.At(comm).Remote != 0 {
		r.Note(model.Warning, r.Event.ReadAs(), interRemain)
	}
}

func (h heldHalf) release(r *flow.Record, isAlone bool) {
	release := func(ticket flow.Ticket) {
		e := r.Release(ticket)
		if isAlone {
			r.Withdraw(e, model.Filtered, unmatched)
		}
	}
	release(h.half)
	if h.isPosted {
		release(h.posting)
	}
}

func (s *halves) collective(r *flow.Record) error {
	e := r.Event
	c := e.Collective()
	comm := r.Defs.Comms.At(c.Comm)
	switch {
	case c.Comm == 0: // no end has described it
		r.Remove(model.Filtered, incomplete)
		return nil
	case !s.isRank[e.Location] || !s.isOfMPI(c.Comm):
		r.Remove(model.Filtered, notOfRanks)
		return nil
	case r.Defs.Groups.At(comm.Group).Type == model.GroupSelf && comm.Remote == 0:
		if naming.HasRoot(c.Op) {
			c.Root = e.Location
		}
		return nil
	}
	instance, _ := s.instances.Join(e)
	if instance == nil {
		r.Remove(model.Filtered, notOfRanks)
		return nil
	}
	noteInter(r, c.Comm)
	own := part{*c, s.topology.Main(e.Location), r.Hold()}
	instance.Value = append(instance.Value, own)
	if first := &instance.Value[0]; first.Op != own.Op {
		return refusef("its ranks disagree on collective %d of %q: rank %d is in %s, and rank %d in %s",
			instance.Number+1, r.Defs.Text(comm.Name), s.topology.Rank(first.at), naming.Collective(r.Defs, &first.CollectiveArgs),
			s.topology.Rank(own.at), naming.Collective(r.Defs, c))
	}
	if instance.IsComplete() {
		s.settle(r, instance.Value)
		instance.Value = instance.Value[:0]
		s.instances.Recycle(instance)
	}
	return nil
}

// settle gives the parts of a complete instance their root and their bytes.
func (s *halves) settle(r *flow.Record, parts []part) {
	comm := parts[0].Comm
	isInter := r.Defs.Comms.At(comm).Remote != 0
	root := s.rootOf(parts)
	if naming.HasRoot(parts[0].Op) && root == 0 {
		withdraw(r, parts, rootless)
		return
	}
	if !isInter {
		s.recount(r.Defs, parts, root)
	}
	for i := range parts {
		e := r.Release(parts[i].ticket)
		c := e.Collective()
		if c.Sent != parts[i].Sent || c.Received != parts[i].Received {
			r.Note(model.Repaired, e.ReadAs(), recounted)
			c.Sent, c.Received = parts[i].Sent, parts[i].Received
		}
		if replaying.LacksRoot(c) {
			r.Note(model.Repaired, e.ReadAs(), rootAdded)
			c.Root = root
		}
	}
}

// rootOf returns the root that any part names, or 0 if that does not stay.
func (s *halves) rootOf(parts []part) location {
	for i := range parts {
		if parts[i].Rank == model.RootSelf {
			return parts[i].at
		}
		if s.isRank[parts[i].Root] {
			return s.topology.Main(parts[i].Root)
		}
	}
	return 0
}

func withdraw(r *flow.Record, parts []part, cause model.Cause) {
	for i := range parts {
		e := r.Release(parts[i].ticket)
		r.Withdraw(e, model.Filtered, cause)
	}
}

func (s *halves) finish(r *flow.Record) error {
	for _, alone := range s.messages.Unmatched() {
		alone.Value.release(r, true)
	}
	for instance := range s.instances.Incomplete() {
		withdraw(r, instance.Value, incomplete)
	}
	return nil
}
