package waiting

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var (
	clocksDisagree = model.Cause{
		Code:   "waits-clocks-disagree",
		Reason: "the clocks disagree, so the waits are not to be trusted; --align-clocks shifts them to agree",
	}
	lacksMembers = model.Cause{Code: "waits-members-missing", Reason: "collective operations lack members, so only the waits among the others are counted"}
	outOfStep    = model.Cause{Code: "waits-out-of-step", Reason: "the members of a communicator record different operations, so no wait is counted for those"}
	notRecorded  = model.Cause{Code: "waits-not-recorded", Reason: "collective calls have no record of their communicator, so no wait is counted for them"}
)

// collectives is the state of the collective patterns.
type collectives struct {
	instances *relate.Instances[instance]
	visiting  int // visits of instances that are not settled
}

type instance struct {
	visits    []visit
	isSettled bool
}

// visit is one member's part in an instance.
type visit struct {
	Site
	member          *relate.Member
	begin, end      uint64
	op              model.CollectiveOp
	isRoot, isDone  bool // done: it has no wait to report, or no further one
	sends, receives bool
}

// skew counts the operations that end before one that they need begins, and keeps the worst.
type skew struct {
	count       int64
	ticks       uint64
	early, late topology.Loc
}

func (s *skew) add(early, late topology.Loc, ticks uint64) {
	s.count++
	if ticks > s.ticks {
		s.ticks, s.early, s.late = ticks, early, late
	}
}

func (f *Finder) join(s *step, e *model.Event) {
	in, member := f.instances.Join(e)
	if in == nil || in.Value.isSettled {
		return
	}
	args, kind, op := e.Collective(), f.regions[s.Region].call, &in.Value
	lacksSizes := kind == replaying.NotMPI && args.Sent == 0 && args.Received == 0 // as NCCL's often do
	op.visits = append(op.visits, visit{
		Site: s.Site, member: member, begin: e.Time, end: relate.End(e), op: args.Op,
		isRoot: args.Rank == model.RootSelf || f.Topology.Main(args.Root) == member.At,
		isDone: kind == replaying.Icollective || e.ReadAs() == model.CollectiveRequest,
		sends:  args.Sent > 0 || lacksSizes, receives: args.Received > 0 || lacksSizes,
	})
	f.visiting++
	if pattern, _ := patternOf(args.Op); pattern == LateBroadcast && op.visits[len(op.visits)-1].isRoot {
		f.awaitRoot(op.visits)
	}
	if in.IsComplete() {
		f.settle(in)
		*op = instance{visits: op.visits[:0]}
		f.instances.Recycle(in)
	} else if f.visiting > mostInFlight+len(f.locations) {
		f.settleIncomplete()
	}
}

// awaitRoot takes a broadcast whose root has just joined. Those who have waited may go on before the rest join.
func (f *Finder) awaitRoot(visits []visit) {
	root := &visits[len(visits)-1]
	for i := range visits {
		if v := &visits[i]; v.receives && v.op == root.op && v.member.Awaits == root.member.Side {
			f.await(v, LateBroadcast, root)
		}
	}
}

func (f *Finder) await(v *visit, pattern Pattern, awaited *visit) {
	if v.isDone || awaited == nil {
		return
	}
	v.isDone = true
	if v.end < awaited.begin {
		f.skew.add(v.At, awaited.At, awaited.begin-v.end)
	}
	f.report(v.Site, pattern, v.begin, min(awaited.begin, v.end), awaited.At)
}

func (f *Finder) settle(in *relate.Instance[instance]) {
	visits := in.Value.visits
	f.visiting -= len(visits)
	f.Instances++
	firstEnd, last := uint64(math.MaxUint64), &visits[len(visits)-1]
	lastBegin, hasData := last.begin, false
	for i := range visits {
		v := &visits[i]
		if v.op != last.op {
			fault.Warn(f.ledger, outOfStep, 1, naming.CollectiveName(v.op)+" meets "+naming.CollectiveName(last.op))
			return
		}
		firstEnd, hasData = min(firstEnd, v.end), hasData || v.sends || v.receives
	}
	synchronises, isBlocking := firstEnd >= lastBegin, !last.isDone
	switch pattern, counts := patternOf(last.op); {
	case !counts:
	case pattern == EarlyScan:
		f.awaitLower(visits)
	case pattern == Barrier, pattern == AllToAll && hasData && synchronises:
		f.awaitLast(visits, pattern, func(*visit) (waits, isNeeded bool) { return true, true })
	case pattern == AllToAll:
		f.awaitLast(visits, pattern, func(v *visit) (waits, isNeeded bool) { return v.receives, v.sends })
	case pattern == EarlyReduce:
		f.awaitLast(visits, pattern, func(v *visit) (waits, isNeeded bool) { return v.isRoot, v.sends })
	}
	if f.blame != nil && synchronises && isBlocking && in.IsComplete() {
		f.blame.meet(visits, lastBegin)
	}
}

// awaitLast lets members wait for the last to begin of those that are needed.
func (f *Finder) awaitLast(visits []visit, pattern Pattern, role func(*visit) (waits, isNeeded bool)) {
	var last [2]*visit // on each side of the communicator
	for i := range visits {
		if _, isNeeded := role(&visits[i]); isNeeded {
			last[visits[i].member.Side] = &visits[i]
		}
	}
	for i := range visits {
		if waits, _ := role(&visits[i]); waits {
			f.await(&visits[i], pattern, last[visits[i].member.Awaits])
		}
	}
}

func (f *Finder) awaitLower(visits []visit) {
	slices.SortFunc(visits, func(a, b visit) int { return a.member.Index - b.member.Index })
	var last *visit
	for i := range visits {
		v := &visits[i]
		f.await(v, EarlyScan, last)
		if last == nil || v.begin > last.begin {
			last = v
		}
	}
}

// settleIncomplete gives up waiting for the members that have not come.
func (f *Finder) settleIncomplete() {
	open := slices.DeleteFunc(slices.Collect(f.instances.Incomplete()), func(in *relate.Instance[instance]) bool { return in.Value.isSettled })
	slices.SortFunc(open, func(a, b *relate.Instance[instance]) int {
		return cmp.Or(cmp.Compare(a.Value.visits[0].begin, b.Value.visits[0].begin), cmp.Compare(a.Comm, b.Comm), a.Number-b.Number)
	})
	for _, in := range open {
		f.settle(in)
		in.Value = instance{isSettled: true}
	}
	if len(open) == 0 {
		return
	}
	for member := range open[0].Absent() {
		fault.Warn(f.ledger, lacksMembers, int64(len(open)), fmt.Sprint("such as rank ", f.Topology.Number(member.At)))
		break
	}
}

func (f *Finder) finishCollectives() {
	f.settleIncomplete()
	for i := range f.threads {
		fault.Warn(f.ledger, notRecorded, f.threads[i].unrecorded, "")
	}
	s := &f.skew
	fault.Warn(f.ledger, clocksDisagree, s.count, fmt.Sprintf("rank %d completes an operation %v before rank %d begins it",
		f.Topology.Number(s.early), time.Duration(f.defs.Clock.Nanoseconds(s.ticks)), f.Topology.Number(s.late)))
}
