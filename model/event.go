package model

import "unsafe"

const argsSize = 56

// Event is something that happened at one location and time. It holds no pointers. Its
// arguments are reached through the method that its [Kind] names, and [Kind.Fields] lists
// the ones in use. Attributes, values and text live in the event's [Batch].
type Event struct {
	Time     uint64        // in ticks of the trace's [Clock]
	Location Ref[Location] // 0 for a record about the whole trace
	extra    uint32        // 1 + index into Batch.extras, or 0
	Kind     Kind
	// Origin is kept by the pipeline for the ledger: 0 while the event has the kind it was
	// read with, that kind once it has been rewritten, or [Added].
	Origin Kind
	args   [argsSize / 8]uint64
}

// Values of a Rank field that name no location. Any other rank counts in the event's
// communicator. The location beside a rank is what binds: an encoder uses the rank only if it
// agrees with that location, or if the location is unknown.
const (
	NoRank        uint32 = 1<<32 - 1
	RootSelf      uint32 = 1<<32 - 2 // the root's own record, on an inter-communicator
	RootThisGroup uint32 = 1<<32 - 3 // the other ranks on the root's side
)

// NoExitStatus is the ExitStatus of a program whose status is unknown.
const NoExitStatus int64 = -1 << 63

// CallArgs are the arguments of Enter, Leave and Point.
type CallArgs struct {
	Region Ref[Region]
	// Outlasts is set on the Enter of a call that is still open when an earlier one ends, for a
	// sink that asks for [CallsMarked].
	Outlasts bool
	// Passes is set on a Leave that the pipeline adds: so many later calls of its region stay open.
	Passes uint32
}

// LinkArgs are the arguments of arrows and of detached calls, whose two ends may lie on any locations.
type LinkArgs struct {
	Link   uint64      // ties the two ends together: an arrow's within the trace, a call's within its process
	Region Ref[Region] // the name
}

// ContextArgs are the arguments of events that carry a whole call path.
type ContextArgs struct {
	Context Ref[Context]
	Sampler Ref[Sampler]
	Unwind  uint32 // 1 + the number of innermost frames that are new; 0 if unchanged; all ones if unknown
}

// MessageArgs are the arguments of point-to-point events.
type MessageArgs struct {
	Bytes   uint64
	Request uint64        // ties the events of a non-blocking call together, within one process
	Peer    Ref[Location] `use:"peer"`
	Rank    uint32        `use:"rank"` // of Peer
	Comm    Ref[Comm]
	Tag     uint32
	// Cancelled is set on an Isend that is cancelled later, for a sink that asks for [Needs.Matchable].
	Cancelled bool
}

// CollectiveArgs are the arguments of collective operations. The end of an operation
// describes it; its begin does so only for a sink that asks for [Needs.EarlyDetails].
type CollectiveArgs struct {
	Sent, Received uint64
	Request        uint64 // ties an end to the latest open begin with the same number
	Duration       uint64 `use:"duration"`
	Comm           Ref[Comm]
	Root           Ref[Location] `use:"peer"`
	Rank           uint32        `use:"rank"` // of Root
	Name           Ref[Operation]
	Op             CollectiveOp
}

// MetricArgs are the arguments of a MetricSample, whose values follow the metric's counters.
type MetricArgs struct{ Metric Ref[Metric] }

// ParameterArgs give a parameter of the open call its value.
type ParameterArgs struct {
	Int       int64
	Uint      uint64
	Parameter Ref[Parameter]
	Text      Ref[String]
}

// ThreadArgs are the arguments of the events of threads, locks and tasks.
type ThreadArgs struct {
	Sequence   uint64 // pairs Create with Begin, and End with Wait
	Task       uint64
	Comm       Ref[Comm]     // the team or contingent
	Creator    Ref[Location] `use:"peer"`
	Rank       uint32        `use:"rank"` // of Creator
	Generation uint32
	Threads    uint32
	Lock       uint32
	Order      uint32 // counts the acquisitions of Lock
	Paradigm   Paradigm
}

// RmaArgs are the arguments of one-sided communication.
type RmaArgs struct {
	Bytes     uint64 // moved; where Received is in use, sent
	Received  uint64
	Match     uint64 // ties an operation to its completion, within one window
	Lock      uint64
	Window    Ref[Window]
	Group     Ref[Group]
	Peer      Ref[Location] `use:"peer"` // the remote side, or a collective's root
	Rank      uint32        `use:"rank"` // of Peer, in the window's communicator
	SyncLevel uint32        `flags:"process memory"`
	Op        CollectiveOp
	LockType  uint8 `enum:"exclusive shared"`
	SyncType  uint8 `enum:"memory notify_in notify_out"`
	Atomic    uint8 `enum:"accumulate increment test_and_set compare_and_swap swap fetch_and_add fetch_and_increment fetch_and_accumulate"`
}

// TransferArgs are the arguments of plain one-sided transfers. A TransferEnd completes all
// earlier transfers with its window and tag: those of Peer, or its own if Peer is 0.
type TransferArgs struct {
	Bytes     uint64
	Window    Ref[Window]
	Initiator Ref[Location] // 0 for the event's own location
	Peer      Ref[Location] `use:"peer"`
	Tag       uint32
	Direction Direction `enum:"put put_remote_end get"`
}

// HandleArgs are the arguments of events that open, close, change or lock a handle.
type HandleArgs struct {
	Handle, NewHandle Ref[Handle]
	File              Ref[File]
	Paradigm          Ref[IoParadigm]
	Creation          uint32 `flags:"create truncate directory exclusive no_controlling_terminal no_follow path temporary_file largefile no_seek unique"`
	Status            uint32 `flags:"close_on_exec append non_blocking async sync data_sync avoid_caching no_access_time delete_on_close"`
	Access            uint8  `enum:"read_only write_only read_write execute_only search_only"`
	LockType          uint8  `enum:"exclusive shared"`
}

// IoArgs are the arguments of reads, writes and seeks.
type IoArgs struct {
	Bytes    uint64 // asked for at the begin, moved at the completion; all ones if unknown
	Match    uint64 // ties the events of an operation together, within one handle
	Offset   int64
	Position uint64 // after a seek; all ones if unknown
	Handle   Ref[Handle]
	Flags    uint32 `flags:"non_blocking collective"`
	Mode     IoMode `enum:"read write flush"`
	Whence   uint8  `enum:"start current end data hole"`
}

// FileArgs are the arguments of plain file operations.
type FileArgs struct {
	Bytes    uint64 // moved, or the position after a seek
	Match    uint64 // ties a begin to its end, within one location
	Duration uint64 `use:"duration"`
	Handle   Ref[Handle]
	Flags    uint32 `flags:"failed async collective direct sync read_lock"`
	Op       FileOp `enum:"open close read write seek unlink rename dup sync lock unlock"`
}

// ControlArgs are the arguments of events about the run and its measurement.
type ControlArgs struct {
	Stop       uint64 `use:"time"` // the time at which a flush ended
	ExitStatus int64
	Name       Ref[String]
	Comm       Ref[Comm]
	Mode       uint8 `enum:"_ on off"`
}

// NativeArgs identify a record of the source's own format.
type NativeArgs struct {
	Type Ref[RecordType] // 0 if the record has no known name
	Code uint32          // the record's number in its format
}

// Call views the event's arguments as [CallArgs].
func (e *Event) Call() *CallArgs { return (*CallArgs)(unsafe.Pointer(&e.args)) }

// Link views the event's arguments as [LinkArgs].
func (e *Event) Link() *LinkArgs { return (*LinkArgs)(unsafe.Pointer(&e.args)) }

// Context views the event's arguments as [ContextArgs].
func (e *Event) Context() *ContextArgs { return (*ContextArgs)(unsafe.Pointer(&e.args)) }

// Message views the event's arguments as [MessageArgs].
func (e *Event) Message() *MessageArgs { return (*MessageArgs)(unsafe.Pointer(&e.args)) }

// Collective views the event's arguments as [CollectiveArgs].
func (e *Event) Collective() *CollectiveArgs { return (*CollectiveArgs)(unsafe.Pointer(&e.args)) }

// Metric views the event's arguments as [MetricArgs].
func (e *Event) Metric() *MetricArgs { return (*MetricArgs)(unsafe.Pointer(&e.args)) }

// Parameter views the event's arguments as [ParameterArgs].
func (e *Event) Parameter() *ParameterArgs { return (*ParameterArgs)(unsafe.Pointer(&e.args)) }

// Thread views the event's arguments as [ThreadArgs].
func (e *Event) Thread() *ThreadArgs { return (*ThreadArgs)(unsafe.Pointer(&e.args)) }

// Rma views the event's arguments as [RmaArgs].
func (e *Event) Rma() *RmaArgs { return (*RmaArgs)(unsafe.Pointer(&e.args)) }

// Transfer views the event's arguments as [TransferArgs].
func (e *Event) Transfer() *TransferArgs { return (*TransferArgs)(unsafe.Pointer(&e.args)) }

// Handle views the event's arguments as [HandleArgs].
func (e *Event) Handle() *HandleArgs { return (*HandleArgs)(unsafe.Pointer(&e.args)) }

// Io views the event's arguments as [IoArgs].
func (e *Event) Io() *IoArgs { return (*IoArgs)(unsafe.Pointer(&e.args)) }

// File views the event's arguments as [FileArgs].
func (e *Event) File() *FileArgs { return (*FileArgs)(unsafe.Pointer(&e.args)) }

// Control views the event's arguments as [ControlArgs].
func (e *Event) Control() *ControlArgs { return (*ControlArgs)(unsafe.Pointer(&e.args)) }

// Native views the event's arguments as [NativeArgs].
func (e *Event) Native() *NativeArgs { return (*NativeArgs)(unsafe.Pointer(&e.args)) }

// Become gives the event another kind and clears its arguments. Its attributes stay.
func (e *Event) Become(kind Kind) { e.Kind, e.args = kind, [argsSize / 8]uint64{} }

// HasPayload reports whether the event has attributes, values or bytes in its batch.
func (e *Event) HasPayload() bool { return e.extra != 0 }

// Bare returns a copy of the event without its payload, which stays valid outside the batch.
func (e *Event) Bare() Event {
	bare := *e
	bare.extra = 0
	return bare
}

// ReadAs returns the kind under which the ledger accounts for the event.
func (e *Event) ReadAs() Kind {
	if e.Origin == 0 || e.Origin == Added {
		return e.Kind
	}
	return e.Origin
}
