package read

import (
	"strings"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// collective gives the entry of a collective call its actions.
type collective wire.Collective

func collectiveRules() (table []rule) {
	for _, row := range wire.Collectives {
		c := collective(row)
		extra, name := "i", naming.CollectiveName(c.Op)
		if c.HasRoot {
			extra = "ii"
		} else if c.Op == model.OpBarrier {
			extra = ""
		}
		table = append(table, mpiCall(name).between(
			half{wire.CodeCollectiveEntry + c.Number, "pii" + extra, c.enter},
			half{wire.CodeCollectiveExit + c.Number, "pii", (*thread).leaveCollective})...)
		table = append(table, mpiCall("MPI_I"+strings.ToLower(name[len("MPI_"):])).between(
			half{wire.CodeIcollectiveEntry + c.Number, "piip" + extra, c.request},
			half{wire.CodeIcollectiveExit + c.Number, "p", nil})...)
	}
	return table
}

// operation is a collective call that has begun.
type operation struct {
	sent, received uint64
	comm           model.Ref[model.Comm]
	root           location
	rank           uint32
	op             model.CollectiveOp
}

func (o *operation) describe(e *model.Event, request uint64) {
	*e.Collective() = model.CollectiveArgs{
		Op: o.op, Comm: o.comm, Root: o.root, Rank: o.rank, Sent: o.sent, Received: o.received, Request: request,
	}
}

// read takes the fields that follow the communicator, the size, the rank and any request.
func (c *collective) read(t *thread, p *port, f fields, rootFirst bool) operation {
	o := operation{op: c.Op, comm: p.comm, rank: model.NoRank}
	if c.Op == model.OpBarrier {
		return o
	}
	length, size := f.Length(), uint64(len(p.peers))
	isRoot := false
	if c.HasRoot {
		root := f.Int()
		if rootFirst {
			length, root = uint64(uint32(root)), int32(length)
		}
		// On an inter-communicator the root's own group passes MPI_ROOT or MPI_PROC_NULL, and the
		// other group a rank of the root's.
		isInter := t.reader.defs.Comms.At(p.comm).Remote != 0
		switch {
		case isInter && root == t.init.procNull:
			o.rank = model.RootThisGroup
			return o
		case isInter && root < 0:
			o.root, o.rank = t.mainLocation(), model.RootSelf
			o.sent, o.received = length*c.Sent.RootOnly(size), length*c.Received.RootOnly(size)
			return o
		case p.peer(root) != nil:
			o.root, o.rank = p.peer(root).mainLocation(), uint32(root)
			isRoot = !isInter && root == p.rank
		}
	}
	o.sent, o.received = length*c.Sent.Times(size, isRoot), length*c.Received.Times(size, isRoot)
	return o
}

func (c collective) enter(t *thread, f fields) {
	port := t.port(f.Word())
	t.operation = c.read(t, port, f[8:], c.Op == model.OpBcast)
	t.add(model.CollectiveBegin)
}

func (t *thread) leaveCollective(fields) { t.operation.describe(t.add(model.CollectiveEnd), 0) }

func (c collective) request(t *thread, f fields) {
	port, _, address := t.port(f.Word()), f.Word(), f.Word()
	r := request{id: t.newID(), direction: collecting, collective: c.read(t, port, f, false)}
	t.add(model.CollectiveRequest).Collective().Request = r.id
	t.keep(address, r)
}
