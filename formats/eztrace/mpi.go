package eztrace

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// The codes of MPI events that the encoder writes too, or that follow another event.
const (
	codeSend        = moduleMPI | 0x0001 // and the exit after it, as for Recv and Irecv
	codeSendrecv    = moduleMPI | 0x000a
	codeReplace     = moduleMPI | 0x000c
	codeInit        = moduleMPI | 0x0010
	codeInitComms   = moduleMPI | 0x0011
	codeNewComm     = moduleMPI | 0x0012
	codeCommMember  = moduleMPI | 0x0013
	codeIsend       = moduleMPI | 0x0101
	codeRecv        = moduleMPI | 0x1003
	codeIrecv       = moduleMPI | 0x1005
	codeWait        = moduleMPI | 0x2001
	codeWaitDone    = moduleMPI | 0x2002
	codeTest        = moduleMPI | 0x2003
	codeWaitall     = moduleMPI | 0x200a
	codeWaitNotDone = moduleMPI | 0x200c
	codeInfo        = moduleMPI | 0x9999 // continues the event before it

	isendExit = 0x10 // from the entry of an Isend to its exit
)

// sendModes has the calls of each mode, and what the mode adds to the codes of Send and Isend.
var sendModes = []struct {
	blocking, nonBlocking string
	shift                 uint32
}{{"MPI_Send", "MPI_Isend", 0}, {"MPI_Bsend", "MPI_Ibsend", 2}, {"MPI_Ssend", "MPI_Issend", 4}, {"MPI_Rsend", "MPI_Irsend", 6}}

func mpiCall(name string) *call {
	paradigm, role := naming.Classify(name, "")
	return newCall(name, paradigm, role)
}

var (
	mpiWait     = mpiCall("MPI_Wait")
	mpiWaitsome = mpiCall("MPI_Waitsome")
)

func mpiRules() []rule {
	const m = moduleMPI
	table := slices.Concat(
		surveyed((*survey).mpiInit, mpiCall("MPI_Init").at(codeInit, "iiiipi", nil)),
		surveyed((*survey).spawn, mpiCall("MPI_Comm_spawn").at(m|0x4001, "ii", (*thread).spawn)),
		[]rule{
			{code: codeInitComms, layout: "pp", emit: (*thread).initComms},
			{code: codeNewComm, layout: "pi", emit: (*thread).newComm, survey: (*survey).newComm},
			{code: codeCommMember, layout: "i", survey: (*survey).commMember},
			{code: m | 0x0014, layout: "p", emit: (*thread).freeComm},
			{code: m | 0x4002, layout: "ii", survey: (*survey).spawned},
			{code: codeWait, layout: "p", emit: (*thread).enterWait, call: mpiWait, survey: (*survey).wait},
			{code: codeWaitDone, layout: "p", emit: (*thread).leaveWait},
			{code: codeWaitNotDone, layout: "p", emit: (*thread).leaveWait},
		},

		surveyed((*survey).receive, mpiCall("MPI_Recv").
			between(half{codeRecv, "iiip", (*thread).enterRecv}, half{codeRecv + 1, "iiip", (*thread).leaveRecv})),
		surveyed((*survey).receive, mpiCall("MPI_Sendrecv").
			between(half{codeSendrecv, "iiip", (*thread).enterSendrecv}, half{codeSendrecv + 1, "iiip", (*thread).leaveSendrecv})),
		surveyed((*survey).receive, mpiCall("MPI_Sendrecv_replace").
			between(half{codeReplace, "iiip", (*thread).enterSendrecv}, half{codeReplace + 1, "iiip", (*thread).leaveSendrecv})),
		surveyed((*survey).receive, mpiCall("MPI_Irecv").
			between(half{codeIrecv, "iiipp", (*thread).irecv}, half{codeIrecv + 1, "p", nil})),
		mpiCall("MPI_Probe").between(half{m | 0x2004, "", nil}, half{m | 0x2005, "iii", nil}),
		mpiCall("MPI_Iprobe").at(m|0x2006, "iii", nil),

		mpiCall("MPI_Send_init").at(m|0x5001, "pii", persist(sending)),
		mpiCall("MPI_Bsend_init").at(m|0x5002, "pii", persist(sending)),
		mpiCall("MPI_Rsend_init").at(m|0x5003, "pii", persist(sending)),
		mpiCall("MPI_Ssend_init").at(m|0x5004, "pii", persist(sending)),
		surveyed((*survey).anyReceive, mpiCall("MPI_Recv_init").at(m|0x5010, "pii", persist(receiving))),
		mpiCall("MPI_Start").at(m|0x5100, "p", (*thread).start),

		mpiCall("MPI_Waitall").between(half{codeWaitall, "i", (*thread).skipRequests}, half{codeWaitall + 1, "i", (*thread).leaveWaitall}),
		mpiCall("MPI_Waitany").between(half{m | 0x2008, "i", (*thread).skipRequests}, half{m | 0x2009, "ii", (*thread).leaveWaitany}),
		mpiCall("MPI_Test").at(codeTest, "p", (*thread).test),
		mpiCall("MPI_Cancel").at(m|0x6001, "p", (*thread).cancel),

		surveyed((*survey).oneSided, mpiCall("MPI_Put").between(half{m | 0x0201, "iii", access(model.RmaPut)}, half{m | 0x0202, "", nil})),
		surveyed((*survey).oneSided, mpiCall("MPI_Get").between(half{m | 0x0203, "", nil}, half{m | 0x0204, "iii", access(model.RmaGet)})),
		collectiveRules(),
	)
	for _, mode := range sendModes {
		send, isend := codeSend+mode.shift, codeIsend+mode.shift
		table = slices.Concat(table,
			surveyed((*survey).send, mpiCall(mode.blocking).between(half{send, "iiip", (*thread).blockingSend}, half{send + 1, "iip", nil})),
			surveyed((*survey).send, mpiCall(mode.nonBlocking).between(half{isend, "iiipp", (*thread).isend}, half{isend + isendExit, "p", nil})))
	}
	return table
}

func (s *survey) oneSided(fields) { s.needs.window = true }

// access makes a put or a get. Windows are not recorded, so the target is taken as a world rank.
func access(kind model.Kind) action {
	return func(t *thread, f fields) {
		bytes, rank := f.length(), f.int()
		if t.world == nil || rank == t.init.procNull {
			return
		}
		args := model.RmaArgs{Window: t.world.window, Bytes: bytes, Rank: uint32(rank), Match: t.newID()}
		args.Peer = t.worldPort().peer(rank).mainLocation()
		*t.add(kind).Rma() = args
		*t.add(model.RmaOpCompleteBlocking).Rma() = model.RmaArgs{Window: args.Window, Match: args.Match}
	}
}
