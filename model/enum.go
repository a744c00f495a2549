package model

import "strings"

// Paradigm is the programming model or the tool that something belongs to.
type Paradigm uint8

// The paradigms. Values beyond these are kept as they were read.
const (
	ParadigmUnknown Paradigm = iota
	ParadigmUser
	ParadigmCompiler
	ParadigmOpenMP
	ParadigmMPI
	ParadigmCUDA
	ParadigmMeasurement
	ParadigmPthread
)

var paradigmNames = strings.Fields(`Unknown User Compiler OpenMP MPI CUDA Measurement Pthread HMPP OmpSs Hardware
	GASPI UPC SHMEM WinThread QtThread ACEThread TBBThread OpenACC OpenCL MTAPI Sampling None HIP Kokkos`)

func (p Paradigm) String() string { return enumName(paradigmNames, p) }

// Role says what a region does.
type Role uint8

// The roles of regions. Values beyond these are kept as they were read.
const (
	RoleUnknown Role = iota
	RoleFunction
	RoleWrapper
	RoleLoop
	RoleCode
	RoleParallel
	RoleSections
	RoleSection
	RoleWorkshare
	RoleSingle
	RoleSingleBlock
	RoleMaster
	RoleCritical
	RoleCriticalBlock
	RoleAtomic
	RoleBarrier
	RoleImplicitBarrier
	RoleFlush
	RoleOrdered
	RoleOrderedBlock
	RoleTask
	RoleTaskCreate
	RoleTaskWait
	RoleOneToAll
	RoleAllToOne
	RoleAllToAll
	RoleOtherCollective
	RoleFileIo
	RolePointToPoint
	RoleRma
	RoleDataTransfer
	RoleArtificial
	RoleThreadCreate
	RoleThreadWait
	RoleTaskUntied
	RoleAllocate
	RoleDeallocate
	RoleReallocate
	RoleFileMetadata
)

var roleNames = strings.Fields(`unknown function wrapper loop code parallel sections section workshare single
	single_block master critical critical_block atomic barrier implicit_barrier flush ordered ordered_block task
	task_create task_wait one_to_all all_to_one all_to_all other_collective file_io point_to_point rma data_transfer
	artificial thread_create thread_wait task_untied allocate deallocate reallocate file_metadata`)

func (r Role) String() string { return enumName(roleNames, r) }

// CollectiveOp is what a collective operation does.
type CollectiveOp uint8

// The collective operations.
const (
	OpBarrier CollectiveOp = iota
	OpBcast
	OpGather
	OpGatherv
	OpScatter
	OpScatterv
	OpAllgather
	OpAllgatherv
	OpAlltoall
	OpAlltoallv
	OpAlltoallw
	OpAllreduce
	OpReduce
	OpReduceScatter
	OpScan
	OpExscan
	OpReduceScatterBlock
	OpCreateHandle
	OpDestroyHandle
	OpAllocate
	OpDeallocate
	OpCreateHandleAndAllocate
	OpDestroyHandleAndDeallocate

	// OpOther is none of the above; the event's [Operation] may say more.
	OpOther CollectiveOp = 255
)

var collectiveOpNames = strings.Fields(`barrier bcast gather gatherv scatter scatterv allgather allgatherv alltoall
	alltoallv alltoallw allreduce reduce reduce_scatter scan exscan reduce_scatter_block create_handle destroy_handle
	allocate deallocate create_handle_and_allocate destroy_handle_and_deallocate`)

func (op CollectiveOp) String() string {
	if op == OpOther {
		return "other"
	}
	return enumName(collectiveOpNames, op)
}

// LocationType says what records events at a location.
type LocationType uint8

// The types of locations.
const (
	LocationThread LocationType = iota + 1
	LocationAccelerator
	LocationMetric
)

// ProcessType says what a process stands for.
type ProcessType uint8

// The types of processes.
const (
	ProcessHost ProcessType = iota + 1
	ProcessAccelerator
)

// GroupType says what a group lists.
type GroupType uint8

// The types of groups.
const (
	GroupLocations GroupType = iota + 1 // any set of locations
	GroupRegions
	GroupCounters
	GroupWorld // all ranks of a paradigm, in order, one location each
	GroupRanks // the ranks of a communicator, in order
	GroupSelf  // whichever location uses it; it has no members
)

// GlobalRanks is the flag of a [Group] whose communicators count ranks in the paradigm's world.
const GlobalRanks = 1

// CounterMode says how the values of a counter relate: a meaning, plus the time they describe.
type CounterMode uint8

// The meanings, in the low four bits, and the times, in the high four.
const (
	CounterAccumulated CounterMode = 0x00
	CounterAbsolute    CounterMode = 0x01
	CounterRelative    CounterMode = 0x02
	CounterSinceStart  CounterMode = 0x00
	CounterAtPoint     CounterMode = 0x10
	CounterSinceLast   CounterMode = 0x20
	CounterUntilNext   CounterMode = 0x30
)

func (m CounterMode) String() string {
	return enumName([]string{"accumulated", "absolute", "relative"}, m&0xf) + "_" +
		enumName([]string{"start", "point", "last", "next"}, m>>4)
}

// IoMode is the direction of an I/O operation.
type IoMode uint8

// The directions of I/O.
const (
	IoRead IoMode = iota
	IoWrite
	IoFlush
)

// FileOp is what a plain file operation does.
type FileOp uint8

// The plain file operations.
const (
	FileOpen FileOp = iota
	FileClose
	FileRead
	FileWrite
	FileSeek
	FileUnlink
	FileRename
	FileDup
	FileSync
	FileLock
	FileUnlock
	FileOther FileOp = 31
)

// Direction is the way a plain one-sided transfer moves data.
type Direction uint8

// The directions of transfers.
const (
	TransferPut          Direction = iota
	TransferPutRemoteEnd           // its TransferEnd is recorded at the target
	TransferGet
)
