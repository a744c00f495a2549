package read

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

func mpiCall(name string) *call {
	paradigm, role := naming.Classify(name, "")
	return newCall(name, paradigm, role)
}

var (
	mpiWait     = mpiCall("MPI_Wait")
	mpiWaitsome = mpiCall("MPI_Waitsome")
)

func mpiRules() []rule {
	const m = wire.ModuleMPI
	table := slices.Concat(
		scanned((*firstPass).mpiInit, mpiCall("MPI_Init").at(wire.CodeInit, "iiiipi", nil)),
		scanned((*firstPass).spawn, mpiCall("MPI_Comm_spawn").at(m|0x4001, "ii", (*thread).spawn)),
		[]rule{
			{code: wire.CodeInitComms, layout: "pp", emit: (*thread).initComms},
			{code: wire.CodeNewComm, layout: "pi", emit: (*thread).newComm, scan: (*firstPass).newComm},
			{code: wire.CodeCommMember, layout: "i", scan: (*firstPass).commMember},
			{code: m | 0x0014, layout: "p", emit: (*thread).freeComm},
			{code: m | 0x4002, layout: "ii", scan: (*firstPass).spawned},
			{code: wire.CodeWait, layout: "p", emit: (*thread).enterWait, call: mpiWait, scan: (*firstPass).wait},
			{code: wire.CodeWaitDone, layout: "p", emit: (*thread).leaveWait},
			{code: wire.CodeWaitNotDone, layout: "p", emit: (*thread).leaveWait},
		},

		scanned((*firstPass).receive, mpiCall("MPI_Recv").
			between(half{wire.CodeRecv, "iiip", (*thread).enterRecv}, half{wire.CodeRecv + 1, "iiip", (*thread).leaveRecv})),
		scanned((*firstPass).receive, mpiCall("MPI_Sendrecv").
			between(half{wire.CodeSendrecv, "iiip", (*thread).enterSendrecv}, half{wire.CodeSendrecv + 1, "iiip", (*thread).leaveSendrecv})),
		scanned((*firstPass).receive, mpiCall("MPI_Sendrecv_replace").
			between(half{wire.CodeReplace, "iiip", (*thread).enterSendrecv}, half{wire.CodeReplace + 1, "iiip", (*thread).leaveSendrecv})),
		scanned((*firstPass).irecv, mpiCall("MPI_Irecv").
			between(half{wire.CodeIrecv, "iiipp", (*thread).irecv}, half{wire.CodeIrecv + 1, "p", nil})),
		mpiCall("MPI_Probe").between(half{m | 0x2004, "", nil}, half{m | 0x2005, "iii", nil}),
		mpiCall("MPI_Iprobe").at(m|0x2006, "iii", nil),

		mpiCall("MPI_Send_init").at(m|0x5001, "pii", persist(sending)),
		mpiCall("MPI_Bsend_init").at(m|0x5002, "pii", persist(sending)),
		mpiCall("MPI_Rsend_init").at(m|0x5003, "pii", persist(sending)),
		mpiCall("MPI_Ssend_init").at(m|0x5004, "pii", persist(sending)),
		scanned((*firstPass).anyReceive, mpiCall("MPI_Recv_init").at(m|0x5010, "pii", persist(receiving))),
		scanned((*firstPass).start, mpiCall("MPI_Start").at(m|0x5100, "p", (*thread).start)),

		mpiCall("MPI_Waitall").between(half{wire.CodeWaitall, "i", (*thread).skipRequests}, half{wire.CodeWaitall + 1, "i", (*thread).leaveWaitall}),
		mpiCall("MPI_Waitany").between(half{m | 0x2008, "i", (*thread).skipRequests}, half{m | 0x2009, "ii", (*thread).leaveWaitany}),
		mpiCall("MPI_Test").at(wire.CodeTest, "p", (*thread).test),
		scanned((*firstPass).cancel, mpiCall("MPI_Cancel").at(m|0x6001, "p", (*thread).cancel)),

		scanned((*firstPass).oneSided, mpiCall("MPI_Put").between(half{m | 0x0201, "iii", access(model.RmaPut)}, half{m | 0x0202, "", nil})),
		scanned((*firstPass).oneSided, mpiCall("MPI_Get").between(half{m | 0x0203, "", nil}, half{m | 0x0204, "iii", access(model.RmaGet)})),
		collectiveRules(),
	)
	for _, mode := range wire.SendModes {
		send, isend := wire.CodeSend+mode.Shift, wire.CodeIsend+mode.Shift
		table = slices.Concat(table,
			scanned((*firstPass).send, mpiCall(mode.Blocking).between(half{send, "iiip", (*thread).blockingSend}, half{send + 1, "iip", nil})),
			scanned((*firstPass).isend, mpiCall(mode.NonBlocking).between(half{isend, "iiipp", (*thread).isend}, half{isend + wire.IsendExit, "p", nil})))
	}
	return table
}

func (s *firstPass) oneSided(fields) { s.needs.window = true }

// access makes a put or a get. Windows are not recorded, so the target is taken as a world rank.
func access(kind model.Kind) action {
	return func(t *thread, f fields) {
		bytes, rank := f.Length(), f.Int()
		if t.world == nil || rank == t.init.procNull {
			return
		}
		args := model.RmaArgs{Window: t.world.window, Bytes: bytes, Rank: uint32(rank), Match: t.newID()}
		args.Peer = t.worldPort().peer(rank).mainLocation()
		*t.add(kind).Rma() = args
		*t.add(model.RmaOpCompleteBlocking).Rma() = model.RmaArgs{Window: args.Window, Match: args.Match}
	}
}
