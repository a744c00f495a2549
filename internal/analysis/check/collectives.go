package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// mostAhead is how many collectives the members of a communicator may have begun, in all, that
// another has not ended. With more they are out of step, as when one has no events.
const mostAhead = 1 << 20

// collectives is the state of the check that no collective ends before a member that it needs begins.
type collectives struct {
	instances *relate.Instances[instanceParts]
	inside    relate.Pending[relate.Key, membership]
	comms     []*commCollectives // by reference
}

// commCollectives is what is known of one communicator. Its cases count only if its members have
// recorded the same operations, since otherwise nothing tells which of them belong together.
type commCollectives struct {
	early       cases
	ahead       int
	isOutOfStep bool
}

// instanceParts is one collective operation across its members.
type instanceParts struct {
	visits []visit
	ended  int
}

// visit is one member's part in an instance.
type visit struct {
	member     *relate.Member
	begin, end uint64
	at         topology.Loc
	op         model.CollectiveOp
	relate.Dependence
}

// membership refers to a visit.
type membership struct {
	instance *relate.Instance[instanceParts]
	index    int
}

func (c *checker) startCollectives() {
	c.instances = relate.NewInstances[instanceParts](c.defs, c.topology, nil)
	c.comms = make([]*commCollectives, c.defs.Comms.Len()+1)
}

// meet takes any record of a collective operation.
func (c *checker) meet(e *model.Event) {
	switch e.Kind {
	case model.Collective:
		c.leaveInstance(c.joinInstance(e, e.Time), relate.End(e))
	case model.CollectiveBegin, model.CollectiveRequest:
		if e.Collective().Comm != 0 {
			c.inside.Begin(relate.OperationKey(c.topology, e), e.Location, c.joinInstance(e, e.Time))
		}
	default:
		s, hasBegun := c.inside.End(relate.OperationKey(c.topology, e), e.Location)
		if !hasBegun {
			s = c.joinInstance(e, 0)
		}
		c.leaveInstance(s, e.Time)
	}
}

func (c *checker) joinInstance(e *model.Event, begin uint64) membership {
	args := e.Collective()
	if c.comms[args.Comm] == nil {
		c.comms[args.Comm] = new(commCollectives)
	}
	comm := c.comms[args.Comm]
	if comm.isOutOfStep {
		return membership{}
	}
	instance, member := c.instances.Join(e)
	if instance == nil {
		return membership{}
	}
	m := &instance.Value
	m.visits = append(m.visits, visit{member: member, begin: begin, at: e.Location, op: args.Op, Dependence: relate.DependenceOf(e, member.At)})
	comm.ahead++
	comm.isOutOfStep = args.Op != m.visits[0].op || comm.ahead > mostAhead+len(c.locations)
	return membership{instance, len(m.visits) - 1}
}

func (c *checker) leaveInstance(s membership, end uint64) {
	if s.instance == nil {
		return
	}
	m, comm := &s.instance.Value, c.comms[s.instance.Comm]
	m.visits[s.index].end = end
	m.ended++
	if !s.instance.IsComplete() || m.ended < len(m.visits) {
		return
	}
	if early, late := m.earliestBreach(); early != nil {
		comm.early.add(1, early.at, early.end, func() string {
			return fmt.Sprintf("%s ends here, and rank %d begins it only %d ns later",
				naming.CollectiveName(early.op), c.topology.Rank(late.at), c.defs.Clock.Nanoseconds(late.begin-early.end))
		})
	}
	comm.ahead -= len(m.visits)
	*m = instanceParts{visits: m.visits[:0]}
	c.instances.Recycle(s.instance)
}

// earliestBreach returns the first visit to end before one that it needs has begun, and that one.
func (m *instanceParts) earliestBreach() (early, late *visit) {
	var lastNeeded [2]*visit // on each side of the communicator
	include := func(v *visit) {
		if last := &lastNeeded[v.member.Side]; v.IsNeeded && (*last == nil || v.begin > (*last).begin) {
			*last = v
		}
	}
	isScan := m.visits[0].op == model.OpScan || m.visits[0].op == model.OpExscan
	if isScan { // each needs only the ranks below it
		slices.SortFunc(m.visits, func(a, b visit) int { return a.member.Index - b.member.Index })
	} else {
		for i := range m.visits {
			include(&m.visits[i])
		}
	}
	firstEnd := uint64(math.MaxUint64)
	for i := range m.visits {
		v := &m.visits[i]
		needed := lastNeeded[v.member.Awaits]
		if needed != nil && needed != v && v.end < needed.begin && v.end < firstEnd && v.NeedsOthers {
			early, late, firstEnd = v, needed, v.end
		}
		if isScan {
			include(v)
		}
	}
	return early, late
}

func (c *checker) finishCollectives() {
	for instance := range c.instances.Incomplete() {
		c.comms[instance.Comm].isOutOfStep = true
	}
	for _, comm := range c.comms {
		if comm != nil && comm.early.count > 0 && !comm.isOutOfStep {
			early := &comm.early
			c.noteMany(earlyCollective, early.count, early.at, early.time, func() string { return early.example })
		}
	}
}
