package testkit

import (
	"math"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// steps are what the program can do next, the common ones several times.
var steps = []func(*run){
	(*run).compute, (*run).compute, (*run).compute, (*run).compute,
	(*run).blockingMessage, (*run).nonBlockingMessage, (*run).collective, (*run).sample, (*run).fileOperation,
}

// add appends an event. One in four shares its timestamp with the event before.
func (r *run) add(kind model.Kind, at topology.Loc) *model.Event {
	if r.IntN(4) > 0 {
		r.now += 1 + r.Uint64N(5000)
	}
	return r.Add(kind, at, r.now)
}

func (r *run) enter(at topology.Loc, region model.Ref[model.Region]) {
	r.add(model.Enter, at).Call().Region = region
	r.stacks[at] = append(r.stacks[at], region)
}

func (r *run) leave(at topology.Loc) {
	top := len(r.stacks[at]) - 1
	r.add(model.Leave, at).Call().Region = r.stacks[at][top]
	r.stacks[at] = r.stacks[at][:top]
}

// inCall adds an event of a message inside a call of its own.
func (r *run) inCall(name string, kind model.Kind, at topology.Loc, args model.MessageArgs) {
	r.enter(at, r.library(name))
	*r.add(kind, at).Message() = args
	r.leave(at)
}

func (r *run) anyThread() topology.Loc { return pick(r, pick(r, r.threads)) }

func (r *run) anyComm() (model.Ref[model.Comm], []topology.Loc) {
	comm := model.Ref[model.Comm](1 + r.IntN(r.Defs.Comms.Len()))
	return comm, r.Defs.Groups.At(r.Defs.Comms.At(comm).Group).Locations
}

func (r *run) size() uint64 {
	if r.Awkward && r.IntN(8) == 0 {
		return 1<<32 + r.Uint64N(1000)
	}
	return 8 * r.Uint64N(1<<r.IntN(20))
}

func (r *run) compute() {
	if at := r.anyThread(); len(r.stacks[at]) > 1+r.IntN(4) {
		r.leave(at)
	} else {
		r.enter(at, pick(r, r.functions))
	}
}

// message chooses both ends of a message.
func (r *run) message() (from, to topology.Loc, send, recv model.MessageArgs) {
	comm, members := r.anyComm()
	ends := r.Perm(len(members))
	sender, receiver := members[ends[0]], members[ends[1]]
	send = model.MessageArgs{Peer: receiver, Rank: uint32(ends[1]), Comm: comm, Tag: r.Uint32N(4), Bytes: r.size()}
	recv = send
	recv.Peer, recv.Rank = sender, uint32(ends[0])
	if r.Awkward {
		sender, receiver = pick(r, r.threads[sender-1]), pick(r, r.threads[receiver-1])
	}
	return sender, receiver, send, recv
}

func (r *run) blockingMessage() {
	from, to, send, recv := r.message()
	r.enter(to, r.library("MPI_Recv"))
	r.inCall("MPI_Send", model.Send, from, send)
	*r.add(model.Recv, to).Message() = recv
	r.leave(to)
}

func (r *run) nonBlockingMessage() {
	from, to, send, recv := r.message()
	send.Request, recv.Request, r.requests = r.requests+1, r.requests+2, r.requests+2
	r.inCall("MPI_Irecv", model.IrecvRequest, to, model.MessageArgs{Request: recv.Request})
	r.inCall("MPI_Isend", model.Isend, from, send)
	r.compute()
	r.inCall("MPI_Wait", model.Irecv, to, recv)
	r.inCall("MPI_Wait", model.IsendComplete, from, model.MessageArgs{Request: send.Request})
}

var operations = []model.CollectiveOp{
	model.OpBarrier, model.OpBcast, model.OpGather, model.OpScatter, model.OpAllgather, model.OpAlltoall,
	model.OpAllreduce, model.OpReduce, model.OpScan, model.OpExscan,
}

func (r *run) collective() {
	comm, members := r.anyComm()
	args := model.CollectiveArgs{Op: pick(r, operations), Comm: comm, Rank: model.NoRank}
	role := naming.RoleOf(args.Op)
	if role == model.RoleOneToAll || role == model.RoleAllToOne {
		args.Rank = r.Uint32N(uint32(len(members)))
		args.Root = members[args.Rank]
	}
	for _, at := range members {
		r.enter(at, r.library(naming.CollectiveName(args.Op)))
		r.add(model.CollectiveBegin, at)
	}
	for _, at := range members {
		if role != model.RoleBarrier {
			args.Sent, args.Received = r.size(), r.size()
		}
		*r.add(model.CollectiveEnd, at).Collective() = args
		r.leave(at)
	}
}

func (r *run) sample() {
	r.cycles += r.Uint64N(1e6)
	length, power := r.Int64N(100), float64(r.IntN(400))
	if r.Awkward {
		length, power = length-50, power/3
	}
	which, e := r.IntN(2), r.add(model.MetricSample, r.anyThread())
	e.Metric().Metric = r.metrics[which]
	r.SetValues(e, [][]model.Value{
		{{Type: model.TypeUint64, Bits: r.cycles}, {Type: model.TypeInt64, Bits: uint64(length)}},
		{{Type: model.TypeFloat64, Bits: math.Float64bits(power)}},
	}[which])
}

func (r *run) fileOperation() {
	rank, mode := r.IntN(len(r.threads)), model.IoMode(r.IntN(2))
	at := pick(r, r.threads[rank])
	r.requests++
	args := model.IoArgs{Handle: r.handles[rank], Mode: mode, Bytes: r.size(), Match: r.requests}
	r.enter(at, r.library([]string{model.IoRead: "read", model.IoWrite: "write"}[mode]))
	*r.add(model.IoOperationBegin, at).Io() = args
	args.Mode = 0
	*r.add(model.IoOperationComplete, at).Io() = args
	r.leave(at)
}
