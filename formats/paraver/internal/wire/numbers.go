package wire

import (
	"regexp"
	"slices"
	"strings"
)

// Extrae's types of events. Paraver's ready-made views select by these.
const (
	Sampled         = 30000000 // plus the depth in the call stack; the lines follow from 100
	Application     = 40000001
	Flush           = 40000003
	HardwareCounter = 42000000 // plus the number of a PAPI preset; others follow, up to the types of MPI
	MPIPointToPoint = 50000001
	MPICollective   = 50000002
	MPIOther        = 50000003
	MPIOneSided     = 50000004
	MPIFile         = 50000005
	BytesSent       = 50100001
	BytesReceived   = 50100002
	IsRoot          = 50100003
	Communicator    = 50100004
	OpenMPParallel  = 60000001
	OpenMPBarrier   = 60000005
	OpenMPFunction  = 60000018
	UserFunction    = 60000019
	PthreadFunction = 60000020
	OpenMPTask      = 60000023
	PthreadCall     = 61000000
	CUDACall        = 63000000
	Caller          = 70000000 // plus the level
	CallerLine      = 80000000
)

// Our own types, for what Extrae leaves unsaid. They count only where the .pcf says that we wrote it.
const (
	CollectivePhase   = 97000001 // 1 at the begin of an operation and 0 at its end; its details follow
	CollectiveKind    = 97000002 // 1 + a model.CollectiveOp
	CollectiveRoot    = 97000003 // a task
	CollectiveRequest = 97000004
	MessageComm       = 97000005 // of the thread's next message, unless that is the world
	OwnCounter        = 100000000
	OwnAttribute      = 200000000
)

// IsMPI reports whether the values of a type are MPI calls.
func IsMPI(eventType uint64) bool { return eventType >= MPIPointToPoint && eventType <= MPIFile }

// State is what a thread does.
type State uint8

// The states that we write.
const (
	Idle               State = 0
	Running            State = 1
	WaitingMessage     State = 3
	BlockingSend       State = 4
	Synchronization    State = 5
	Probing            State = 6
	WaitingRequest     State = 8
	ImmediateSend      State = 10
	ImmediateReceive   State = 11
	InputOutput        State = 12
	GroupCommunication State = 13
	Others             State = 15
	SendReceive        State = 16
	MemoryTransfer     State = 17
)

// StateNames has Extrae's names of the states, by number.
var StateNames = []string{
	"Idle", "Running", "Not created", "Waiting a message", "Blocking Send", "Synchronization", "Test/Probe",
	"Scheduling and Fork/Join", "Wait/WaitAll", "Blocked", "Immediate Send", "Immediate Receive", "I/O",
	"Group Communication", "Tracing Disabled", "Others", "Send Receive", "Memory transfer",
}

// StateGroup is the group of the regions that are read from states.
const StateGroup = "State"

// mpiCalls has the calls in the order of Extrae's values, from 1.
var mpiCalls = strings.Fields(`
	Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather Gatherv Scatter
	Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup Comm_split Comm_group Comm_free
	Comm_remote_group Comm_remote_size Comm_test_inter Comm_compare Scan Init Finalize Bsend Ssend Rsend Ibsend Issend
	Irsend Test Cancel Sendrecv Sendrecv_replace Cart_create Cart_shift Cart_coords Cart_get Cart_map Cart_rank
	Cart_sub Cartdim_get Dims_create Graph_get Graph_map Graph_create Graph_neighbors Graphdims_get
	Graph_neighbors_count Topo_test Waitany Waitsome Probe Iprobe Win_create Win_free Put Get Accumulate Win_fence
	Win_complete Win_start Win_post Win_wait Win_test Win_lock Win_unlock Pack Unpack Op_create Op_free Reduce_scatter
	Attr_delete Attr_get Attr_put Group_difference Group_excl Group_free Group_incl Group_intersection Group_rank
	Group_range_excl Group_range_incl Group_size Group_translate_ranks Group_union Group_compare Intercomm_create
	Intercomm_merge Keyval_free Keyval_create Abort Error_class Errhandler_create Errhandler_free Errhandler_get
	Error_string Errhandler_set Get_processor_name Initialized Wtick Wtime Address Bsend_init Buffer_attach
	Buffer_detach Request_free Recv_init Send_init Get_count Get_elements Pack_size Rsend_init Ssend_init Start
	Startall Testall Testany Test_cancelled Testsome Type_commit Type_contiguous Type_extent Type_free Type_hindexed
	Type_hvector Type_indexed Type_lb Type_size Type_struct Type_ub Type_vector File_open File_close File_read
	File_read_all File_write File_write_all File_read_at File_read_at_all File_write_at File_write_at_all Comm_spawn
	Comm_spawn_multiple Request_get_status Ireduce Iallreduce Ibarrier Ibcast Ialltoall Ialltoallv Iallgather
	Iallgatherv Igather Igatherv Iscatter Iscatterv Ireduce_scatter Iscan Reduce_scatter_block Ireduce_scatter_block
	Alltoallw Ialltoallw Get_accumulate Dist_graph_create Neighbor_allgather Ineighbor_allgather Neighbor_allgatherv
	Ineighbor_allgatherv Neighbor_alltoall Ineighbor_alltoall Neighbor_alltoallv Ineighbor_alltoallv Neighbor_alltoallw
	Ineighbor_alltoallw Fetch_and_op Compare_and_swap Win_flush Win_flush_all Win_flush_local Win_flush_local_all
	Mprobe Improbe Mrecv Imrecv Comm_split_type File_write_all_begin File_write_all_end File_read_all_begin
	File_read_all_end File_write_at_all_begin File_write_at_all_end File_read_at_all_begin File_read_at_all_end
	File_read_ordered File_read_ordered_begin File_read_ordered_end File_read_shared File_write_ordered
	File_write_ordered_begin File_write_ordered_end File_write_shared Comm_dup_with_info Dist_graph_create_adjacent
	Comm_create_group Exscan Iexscan`)

// MPIName returns the call that a value of an MPI type stands for, or "".
func MPIName(value uint64) string {
	if value-1 >= uint64(len(mpiCalls)) {
		return ""
	}
	return "MPI_" + mpiCalls[value-1]
}

// MPICall is how Extrae records a call.
type MPICall struct {
	Type, Value uint64 // Value is 0 for a call to which Extrae gives none
	State       State
}

// mpiClasses gives the type and the state of the calls, in lower case. The first that matches holds.
var mpiClasses = []struct {
	calls     *regexp.Regexp
	eventType uint64
	state     State
}{
	{whole(`[bsr]?send`), MPIPointToPoint, BlockingSend},
	{whole(`i[bsr]?send`), MPIPointToPoint, ImmediateSend},
	{whole(`m?recv`), MPIPointToPoint, WaitingMessage},
	{whole(`im?recv`), MPIPointToPoint, ImmediateReceive},
	{whole(`sendrecv(_replace)?`), MPIPointToPoint, SendReceive},
	{whole(`i?m?probe`), MPIPointToPoint, Probing},
	{whole(`wait(all|any|some)?`), MPIPointToPoint, WaitingRequest},
	{whole(`cancel|([bsr]?send|recv)_init`), MPIPointToPoint, Others},
	{whole(`test(all|any|some)?`), MPIOther, WaitingRequest},
	{whole(`i?(neighbor_)?(barrier|bcast|(all)?(reduce|gather)v?|scatterv?|alltoall[vw]?|(ex)?scan|reduce_scatter(_block)?)`), MPICollective, GroupCommunication},
	{whole(`r?(put|get|(get_)?accumulate)|fetch_and_op|compare_and_swap|win_fence`), MPIOneSided, MemoryTransfer},
	{whole(`win_wait`), MPIOneSided, WaitingRequest},
	{whole(`win_.*`), MPIOneSided, Others},
	{whole(`file_.*`), MPIFile, InputOutput},
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }

// MPICallOf takes the name of a call without its prefix and in lower case, such as "send".
func MPICallOf(call string) MPICall {
	if call == "init_thread" { // which Extrae does not tell apart
		call = "init"
	}
	value := uint64(1 + slices.IndexFunc(mpiCalls, func(name string) bool { return strings.EqualFold(name, call) }))
	for _, class := range mpiClasses {
		if class.calls.MatchString(call) {
			return MPICall{class.eventType, value, class.state}
		}
	}
	return MPICall{MPIOther, value, Others}
}

// papiPresets has PAPI's preset counters in the order of their numbers.
var papiPresets = strings.Fields(`
	L1_DCM L1_ICM L2_DCM L2_ICM L3_DCM L3_ICM L1_TCM L2_TCM L3_TCM CA_SNP CA_SHR CA_CLN CA_INV CA_ITV L3_LDM L3_STM
	BRU_IDL FXU_IDL FPU_IDL LSU_IDL TLB_DM TLB_IM TLB_TL L1_LDM L1_STM L2_LDM L2_STM BTAC_M PRF_DM L3_DCH TLB_SD
	CSR_FAL CSR_SUC CSR_TOT MEM_SCY MEM_RCY MEM_WCY STL_ICY FUL_ICY STL_CCY FUL_CCY HW_INT BR_UCN BR_CN BR_TKN BR_NTK
	BR_MSP BR_PRC FMA_INS TOT_IIS TOT_INS INT_INS FP_INS LD_INS SR_INS BR_INS VEC_INS RES_STL FP_STAL TOT_CYC LST_INS
	SYC_INS L1_DCH L2_DCH L1_DCA L2_DCA L3_DCA L1_DCR L2_DCR L3_DCR L1_DCW L2_DCW L3_DCW L1_ICH L2_ICH L3_ICH L1_ICA
	L2_ICA L3_ICA L1_ICR L2_ICR L3_ICR L1_ICW L2_ICW L3_ICW L1_TCH L2_TCH L3_TCH L1_TCA L2_TCA L3_TCA L1_TCR L2_TCR
	L3_TCR L1_TCW L2_TCW L3_TCW FML_INS FAD_INS FDV_INS FSQ_INS FNV_INS FP_OPS SP_OPS DP_OPS VEC_SP VEC_DP REF_CYC`)

// PresetType returns the type of a counter such as PAPI_TOT_CYC, and 0 for any that is no preset.
func PresetType(name string) uint64 {
	preset, isPAPI := strings.CutPrefix(name, "PAPI_")
	if i := slices.Index(papiPresets, preset); isPAPI && i >= 0 {
		return HardwareCounter + uint64(i)
	}
	return 0
}
