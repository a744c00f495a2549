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
func (c *collective) read(p *port, f fields, rootFirst bool) operation {
	o := operation{op: c.Op, comm: p.comm, rank: model.NoRank}
	if c.Op == model.OpBarrier {
		return o
	}
	length := f.Length()
	if c.HasRoot {
		o.rank = uint32(f.Int())
		if rootFirst {
			length, o.rank = uint64(o.rank), uint32(length)
		}
		o.root = p.peer(int32(o.rank)).mainLocation()
		if o.root == 0 {
			o.rank = model.NoRank
		}
	}
	size, isRoot := uint64(len(p.peers)), o.rank == uint32(p.rank)
	o.sent, o.received = length*c.Sent.Times(size, isRoot), length*c.Received.Times(size, isRoot)
	return o
}

func (c collective) enter(t *thread, f fields) {
	port := t.port(f.Word())
	t.operation = c.read(port, f[8:], c.Op == model.OpBcast)
	t.add(model.CollectiveBegin)
}

func (t *thread) leaveCollective(fields) { t.operation.describe(t.add(model.CollectiveEnd), 0) }

func (c collective) request(t *thread, f fields) {
	port, _, address := t.port(f.Word()), f.Word(), f.Word()
	r := request{id: t.newID(), direction: collecting, collective: c.read(port, f, false)}
	t.add(model.CollectiveRequest).Collective().Request = r.id
	t.keep(address, r)
}
