package eztrace

import (
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// A collective's number is added to these codes.
const (
	codeCollectiveEntry  = moduleMPI | 0x3000
	codeCollectiveExit   = moduleMPI | 0x3010
	codeIcollectiveEntry = moduleMPI | 0x3020
	codeIcollectiveExit  = moduleMPI | 0x3120
)

// share says how many bytes a member sends or receives, given the one length that is recorded.
type share uint8

const (
	unknown     share = iota // the length does not tell
	once                     // the length
	perMember                // the length for each member
	rootOnce                 // as once, but only at the root
	rootEach                 // as perMember, but only at the root
	membersOnce              // as once, but not at the root
)

// times returns the factor between the length and the bytes.
func (s share) times(size uint64, isRoot bool) uint64 {
	switch {
	case s == once, s == rootOnce && isRoot, s == membersOnce && !isRoot:
		return 1
	case s == perMember, s == rootEach && isRoot:
		return size
	default:
		return 0
	}
}

type collective struct {
	number         uint32
	op             model.CollectiveOp
	hasRoot        bool
	sent, received share
}

var collectives = []collective{
	{0x1, model.OpBcast, true, rootOnce, membersOnce},
	{0x2, model.OpGather, true, once, rootEach},
	{0x3, model.OpGatherv, true, once, unknown},
	{0x4, model.OpScatter, true, rootEach, once},
	{0x5, model.OpScatterv, true, rootOnce, unknown},
	{0x6, model.OpAllgather, false, once, perMember},
	{0x7, model.OpAllgatherv, false, once, unknown},
	{0x8, model.OpAlltoall, false, perMember, perMember},
	{0x9, model.OpAlltoallv, false, once, unknown},
	{0xa, model.OpReduce, true, once, rootOnce},
	{0xb, model.OpAllreduce, false, once, once},
	{0xc, model.OpReduceScatter, false, unknown, once},
	{0xd, model.OpScan, false, once, once},
	{0xe, model.OpBarrier, false, unknown, unknown},
}

func collectiveRules() (table []rule) {
	for _, c := range collectives {
		extra, name := "i", naming.CollectiveName(c.op)
		if c.hasRoot {
			extra = "ii"
		} else if c.op == model.OpBarrier {
			extra = ""
		}
		table = append(table, mpiCall(name).between(
			half{codeCollectiveEntry + c.number, "pii" + extra, c.enter},
			half{codeCollectiveExit + c.number, "pii", (*thread).leaveCollective})...)
		table = append(table, mpiCall("MPI_I"+strings.ToLower(name[len("MPI_"):])).between(
			half{codeIcollectiveEntry + c.number, "piip" + extra, c.request},
			half{codeIcollectiveExit + c.number, "p", nil})...)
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
	o := operation{op: c.op, comm: p.comm, rank: model.NoRank}
	if c.op == model.OpBarrier {
		return o
	}
	length := f.length()
	if c.hasRoot {
		if o.rank = uint32(f.int()); rootFirst {
			length, o.rank = uint64(o.rank), uint32(length)
		}
		if o.root = p.peer(int32(o.rank)).mainLocation(); o.root == 0 {
			o.rank = model.NoRank
		}
	}
	size, isRoot := uint64(len(p.peers)), o.rank == uint32(p.rank)
	o.sent, o.received = length*c.sent.times(size, isRoot), length*c.received.times(size, isRoot)
	return o
}

func (c collective) enter(t *thread, f fields) {
	port := t.port(f.word())
	t.operation = c.read(port, f[8:], c.op == model.OpBcast)
	t.add(model.CollectiveBegin)
}

func (t *thread) leaveCollective(fields) { t.operation.describe(t.add(model.CollectiveEnd), 0) }

func (c collective) request(t *thread, f fields) {
	port, _, address := t.port(f.word()), f.word(), f.word()
	r := request{id: t.newID(), direction: collecting, collective: c.read(port, f, false)}
	t.add(model.CollectiveRequest).Collective().Request = r.id
	t.keep(address, r)
}
