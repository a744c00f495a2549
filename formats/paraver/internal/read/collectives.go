package read

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// blockingOps has the operation of each of Extrae's values, or OpOther. A non-blocking one stays a
// call, since no record says where it completes.
var blockingOps = func() (ops [256]model.CollectiveOp) {
	for value := range ops {
		name := wire.MPIName(uint64(value))
		ops[value] = naming.CollectiveOp(name)
		if naming.IsNonBlockingCollective(name) {
			ops[value] = model.OpOther
		}
	}
	return ops
}()

// extraeCollective returns the operation that an MPI call and its details make, if they make one.
func (p *parser) extraeCollective(t *thread, call *item, details []item) (args model.CollectiveArgs, found bool) {
	place := slices.IndexFunc(details, func(it item) bool { return it.number == wire.Communicator })
	if place < 0 || call.value >= uint64(len(blockingOps)) || blockingOps[call.value] == model.OpOther {
		return args, false
	}
	c := p.comms[commID{t.application, details[place].value}]
	if c == nil {
		return args, false
	}
	args.Op = blockingOps[call.value]
	isRoot := p.takeDetails(t, &args, details)
	if naming.HasRoot(args.Op) {
		if root := p.processOf(t.application, p.rootOfNext(t, c, isRoot)); root != nil {
			args.Root = root.main()
		}
	}
	return args, true
}

// rootOfNext returns the task that is the root of a process's next operation with one, or 0. Only
// the root's own record says so, and it may come last.
func (p *parser) rootOfNext(t *thread, c *comm, isRoot bool) uint64 {
	if c.rooted == nil {
		c.rooted = map[int]int{}
	}
	number, roots := c.rooted[t.rank], p.trace.roots[c.id]
	c.rooted[t.rank]++
	if p.IsFirstPass() {
		if number == len(roots) {
			roots = append(roots, 0)
			p.trace.roots[c.id] = roots
		}
		if isRoot {
			roots[number] = int32(t.task)
		}
	}
	switch {
	case isRoot:
		return t.task
	case number < len(roots):
		return uint64(roots[number])
	default:
		return 0
	}
}

func (p *parser) warnOfRoots() {
	for id, roots := range p.trace.roots {
		var missing int64
		for _, root := range roots {
			if root == 0 {
				missing++
			}
		}
		if missing > 0 {
			fault.Warn(&p.trace.findings, noRoot, missing, fmt.Sprint("communicator ", id.number))
		}
	}
}

// takeDetails fills in the arguments of an operation, and uses up the items that give them.
func (p *parser) takeDetails(t *thread, args *model.CollectiveArgs, details []item) (isRoot bool) {
	for i := range details {
		it := &details[i]
		if it.role != isDetail {
			continue
		}
		switch it.number {
		case wire.BytesSent:
			args.Sent = it.value
		case wire.BytesReceived:
			args.Received = it.value
		case wire.IsRoot:
			isRoot = it.value != 0
		case wire.Communicator:
			if c := p.comms[commID{t.application, it.value}]; c != nil {
				args.Comm = c.ref
			}
		case wire.CollectiveKind:
			args.Op = model.CollectiveOp(it.value - 1)
		case wire.CollectiveRequest:
			args.Request = it.value
		case wire.CollectiveRoot:
			if root := p.processOf(t.application, it.value); root != nil {
				args.Root = root.main()
			}
		default:
			continue
		}
		*it = used
	}
	return isRoot
}

// addOwnCollective adds the begin or the end of an operation as we write them. An end has the
// details only if its begin does not.
func (p *parser) addOwnCollective(t *thread, isBegin bool, details []item) {
	isDescribed := slices.ContainsFunc(details, func(it item) bool { return it.number == wire.CollectiveKind && it.value != 0 })
	var args model.CollectiveArgs
	p.takeDetails(t, &args, details)
	if isBegin {
		t.operations.Begin(args.Request, t.at, args)
		p.Add(model.CollectiveBegin, t.at, p.moment.time).Collective().Request = args.Request
		return
	}
	begun, found := t.operations.End(args.Request, t.at)
	if !isDescribed {
		args = begun
	}
	if found || isDescribed {
		*p.Add(model.CollectiveEnd, t.at, p.moment.time).Collective() = args
	}
}
