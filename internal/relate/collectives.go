package relate

import (
	"iter"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Instances finds who meets in a collective: the kth operation of each member of a communicator
// is one instance. Those on a window count apart. T is what its user keeps about an instance.
type Instances[T any] struct {
	defs      *model.Definitions
	topology  *topology.Topology
	takesPart func(topology.Loc) bool
	sequences map[sequenceKey]*sequence[T]
	spare     []*Instance[T]
}

// Instance is one collective operation across its members.
type Instance[T any] struct {
	Comm   model.Ref[model.Comm]
	Number int // counts the instances of the communicator from 0
	// Missing counts the members that have not joined, in the communicator's group and in its
	// remote group.
	Missing [2]int
	Value   T

	sequence *sequence[T]
}

// Member is a process that takes part, or in a team of threads a location.
type Member struct {
	At    topology.Loc // the main thread, for a process
	Index int          // its place among the members, which are in the order of their ranks
	Side  int          // 1 in the remote group of an inter-communicator, and otherwise 0
	// Awaits is the side that the member depends on: on an inter-communicator only the other one.
	Awaits int
	joined int
}

type sequenceKey struct {
	comm   model.Ref[model.Comm]
	window model.Ref[model.Window]
}

// sequence is the instances of one communicator.
type sequence[T any] struct {
	members    []*Member
	byLocation map[topology.Loc]*Member
	sizes      [2]int
	isTeam     bool
	complete   int            // how many instances all members have joined
	open       []*Instance[T] // the later ones
}

// NewInstances returns an empty set. Nobody waits for a member that takesPart refuses; nil refuses none.
func NewInstances[T any](defs *model.Definitions, t *topology.Topology, takesPart func(topology.Loc) bool) *Instances[T] {
	return &Instances[T]{defs: defs, topology: t, takesPart: takesPart, sequences: map[sequenceKey]*sequence[T]{}}
}

// Join adds a location's next collective to its instance. The event has to describe the
// operation. Non-blocking ones count from their start, so join at the begin or request of a sink
// that asks for [model.Needs.EarlyDetails]. The results are nil if the location is no member.
func (s *Instances[T]) Join(e *model.Event) (*Instance[T], *Member) {
	key := sequenceKey{comm: e.Collective().Comm}
	if e.Kind == model.RmaCollectiveEnd {
		key = sequenceKey{s.defs.Windows.At(e.Rma().Window).Comm, e.Rma().Window}
	}
	q := s.sequenceOf(key)
	member := q.byLocation[s.memberAt(q, e.Location)]
	if member == nil {
		return nil, nil
	}
	index := member.joined - q.complete
	if index == len(q.open) {
		in := s.newInstance()
		in.Comm, in.Number, in.Missing, in.sequence = key.comm, member.joined, q.sizes, q
		q.open = append(q.open, in)
	}
	member.joined++
	in := q.open[index]
	in.Missing[member.Side]--
	if in.IsComplete() { // then so are all before it, and it is the first
		q.complete++
		if len(q.open) == 1 {
			q.open = q.open[:0]
		} else {
			q.open = q.open[1:]
		}
	}
	return in, member
}

func (s *Instances[T]) newInstance() *Instance[T] {
	n := len(s.spare)
	if n == 0 {
		return new(Instance[T])
	}
	in := s.spare[n-1]
	s.spare = s.spare[:n-1]
	return in
}

// Recycle lets a later Join use a complete instance again, with the Value that it has now.
func (s *Instances[T]) Recycle(in *Instance[T]) { s.spare = append(s.spare, in) }

func (s *Instances[T]) memberAt(q *sequence[T], at topology.Loc) topology.Loc {
	if q.isTeam {
		return at
	}
	return s.topology.Main(at)
}

func (s *Instances[T]) sequenceOf(key sequenceKey) *sequence[T] {
	if q := s.sequences[key]; q != nil {
		return q
	}
	comm := s.defs.Comms.At(key.comm)
	paradigm := s.defs.Groups.At(comm.Group).Paradigm
	q := &sequence[T]{byLocation: map[topology.Loc]*Member{}, isTeam: paradigm == model.ParadigmOpenMP || paradigm == model.ParadigmPthread}
	for side, group := range []model.Ref[model.Group]{comm.Group, comm.Remote} {
		for _, loc := range s.defs.Groups.At(group).Locations {
			member := &Member{At: s.memberAt(q, loc), Index: len(q.members), Side: side}
			if loc == 0 || q.byLocation[member.At] != nil || s.takesPart != nil && !s.takesPart(loc) {
				continue
			}
			if comm.Remote != 0 {
				member.Awaits = 1 - side
			}
			q.members = append(q.members, member)
			q.byLocation[member.At] = member
			q.sizes[side]++
		}
	}
	s.sequences[key] = q
	return q
}

// Incomplete yields the instances that a member has not joined, in no particular order.
func (s *Instances[T]) Incomplete() iter.Seq[*Instance[T]] {
	return func(yield func(*Instance[T]) bool) {
		for _, q := range s.sequences {
			for _, in := range q.open {
				if !yield(in) {
					return
				}
			}
		}
	}
}

// IsComplete reports whether all members have joined.
func (in *Instance[T]) IsComplete() bool { return in.Missing == [2]int{} }

// Absent yields the members that have not joined, in the communicator's order.
func (in *Instance[T]) Absent() iter.Seq[*Member] {
	return func(yield func(*Member) bool) {
		for _, member := range in.sequence.members {
			if member.joined <= in.Number && !yield(member) {
				return
			}
		}
	}
}
