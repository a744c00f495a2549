package wire

import "github.com/tracecvt/tracecvt/model"

// A collective's number is added to these codes.
const (
	CodeCollectiveEntry  = ModuleMPI | 0x3000
	CodeCollectiveExit   = ModuleMPI | 0x3010
	CodeIcollectiveEntry = ModuleMPI | 0x3020
	CodeIcollectiveExit  = ModuleMPI | 0x3120
)

// Share says how many bytes a member sends or receives, given the one length that is recorded.
type Share uint8

const (
	unknown     Share = iota // the length does not tell
	once                     // the length
	perMember                // the length for each member
	rootOnce                 // as once, but only at the root
	rootEach                 // as perMember, but only at the root
	membersOnce              // as once, but not at the root
)

// Times returns the factor between the length and the bytes.
func (s Share) Times(size uint64, isRoot bool) uint64 {
	switch {
	case s == once, s == rootOnce && isRoot, s == membersOnce && !isRoot:
		return 1
	case s == perMember, s == rootEach && isRoot:
		return size
	default:
		return 0
	}
}

// RootOnly is the factor for the root of an inter-communicator, which has no share as a member.
func (s Share) RootOnly(size uint64) uint64 {
	if s != rootOnce && s != rootEach {
		return 0
	}
	return s.Times(size, true)
}

// Collective is how a collective call is recorded.
type Collective struct {
	Number         uint32
	Op             model.CollectiveOp
	HasRoot        bool
	Sent, Received Share
}

// Collectives lists those that have events.
var Collectives = []Collective{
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
