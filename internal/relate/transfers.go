package relate

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// TransferClass says between what a transfer moves data.
type TransferClass uint8

// The classes of transfers.
const (
	FileIO TransferClass = iota
	OneSided
	DeviceCopy
)

// Transfer is a file operation, a one-sided access or a copy to or from a device, from its begin to its end.
type Transfer struct {
	Class      TransferClass
	Operation  string // such as "write", "put" or "host to device"
	At, Peer   topology.Loc
	Start, End uint64
	Bytes      uint64 // that were moved
	Requested  uint64 // of a read or write; model.UnknownBytes if it is not recorded
	Handle     model.Ref[model.Handle]
	File       model.Ref[model.File]
	Library    model.Ref[model.IoParadigm]
	Flags      uint32 // those of model.FileArgs
	// A transfer that lacks its begin or its end has no length.
	LacksBegin, LacksEnd bool
}

// HasFailed reports whether a file operation failed or was cancelled.
func (t *Transfer) HasFailed() bool { return t.Flags&model.FileIsFailed != 0 }

// FileName returns the name of the file, or else that of the handle. It may be empty.
func (t *Transfer) FileName(defs *model.Definitions) string {
	return cmp.Or(defs.Text(defs.Files.At(t.File).Name), defs.Text(defs.Handles.At(t.Handle).Name))
}

// handleOperations are the records of a handle that are whole operations.
var handleOperations = map[model.Kind]model.FileOp{
	model.IoCreateHandle: model.FileOpen, model.IoDestroyHandle: model.FileClose, model.IoDuplicateHandle: model.FileDup,
	model.IoSeek: model.FileSeek, model.IoDeleteFile: model.FileUnlink,
	model.IoAcquireLock: model.FileLock, model.IoTryLock: model.FileLock, model.IoReleaseLock: model.FileUnlock,
}

// The kinds that [Transfers.Add] takes.
var (
	// TimedFileKinds are the begins and ends of file operations, and those that have a duration.
	TimedFileKinds = model.KindSet{}.With(model.IoOperationBegin, model.IoOperationComplete, model.IoOperationCancelled,
		model.FileBegin, model.FileEnd, model.FileOperation)
	// FileKinds adds the operations that have no length.
	FileKinds = TimedFileKinds.With(slices.Collect(maps.Keys(handleOperations))...)
	// AccessKinds are the begins and ends of one-sided accesses, which copies of devices are recorded as.
	AccessKinds = model.KindSet{}.With(model.RmaPut, model.RmaGet, model.RmaAtomic, model.Transfer,
		model.RmaOpCompleteBlocking, model.RmaOpCompleteNonBlocking, model.TransferEnd)
)

// Transfers pairs the begins of transfers with their ends. It takes events in time order. T is what
// its user keeps about a begin.
type Transfers[T any] struct {
	defs     *model.Definitions
	topology *topology.Topology
	done     func(*Transfer, T)
	open     Pending[Key, begunTransfer[T]]
	begun    uint64
	devices  map[topology.Loc]bool
	ended    Transfer
}

type begunTransfer[T any] struct {
	Transfer
	value  T
	serial uint64
}

// NewTransfers returns a pairing that gives each transfer to done, for the length of that call.
func NewTransfers[T any](defs *model.Definitions, t *topology.Topology, done func(*Transfer, T)) *Transfers[T] {
	return &Transfers[T]{defs: defs, topology: t, done: done, devices: map[topology.Loc]bool{}}
}

// Open returns how many transfers have begun and not ended.
func (p *Transfers[T]) Open() int { return p.open.Len() }

// Add takes an event of the [FileKinds] or the [AccessKinds]. The value counts if the event is the
// first of its transfer. The result is false for the end of an access that has not begun.
func (p *Transfers[T]) Add(e *model.Event, value T) bool {
	part := OperationPart(e.Kind)
	switch {
	case part == nil:
		p.finishFile(p.describe(e), e, value)
	case part.Step == Starts:
		p.begun++
		p.open.Begin(part.Key(p.topology, e), e.Location, begunTransfer[T]{p.describe(e), value, p.begun})
	case AccessKinds.Has(e.Kind):
		return p.finishAccesses(part.Key(p.topology, e), e)
	default:
		begun, found := p.open.End(part.Key(p.topology, e), e.Location)
		if !found {
			begun.Transfer, begun.value = p.describe(e), value
			begun.LacksBegin = true
		}
		p.finishFile(begun.Transfer, e, begun.value)
	}
	return true
}

// Finish gives up the transfers that have not ended, in the order of their begins.
func (p *Transfers[T]) Finish() {
	inOrder := func(a, b *Begun[Key, begunTransfer[T]]) int { return cmp.Compare(a.Value.serial, b.Value.serial) }
	for _, begun := range slices.SortedFunc(p.open.All(), inOrder) {
		begun.Value.LacksEnd = true
		p.report(&begun.Value.Transfer, begun.Value.value)
	}
}

// IsOneSided reports whether an event begins an access in which no device takes part.
func (p *Transfers[T]) IsOneSided(e *model.Event) bool {
	return AccessKinds.Has(e.Kind) && p.describe(e).Class == OneSided
}

// describe returns what the first event of a transfer tells.
func (p *Transfers[T]) describe(e *model.Event) Transfer {
	t := Transfer{At: e.Location, Start: e.Time, End: e.Time, Operation: "other", Requested: model.UnknownBytes}
	switch io, rma := e.Io(), e.Rma(); e.Kind {
	case model.RmaPut:
		p.access(&t, "put", rma.Peer, rma.Bytes)
	case model.RmaGet:
		p.access(&t, "get", rma.Peer, rma.Bytes)
	case model.RmaAtomic:
		p.access(&t, "atomic", rma.Peer, Plus(rma.Bytes, rma.Received))
	case model.Transfer:
		args, operation := e.Transfer(), "put"
		if args.Direction == model.TransferGet {
			operation = "get"
		}
		t.At = cmp.Or(args.Initiator, t.At)
		p.access(&t, operation, args.Peer, args.Bytes)
	case model.IoOperationBegin:
		t.Handle, t.Requested = io.Handle, io.Bytes
		t.Operation = fileOperation(fileOpOf(io.Mode))
		t.Flags = io.Flags & (model.IoNonBlocking | model.IoCollective) << 1 // a file has the same two, one bit up
	case model.IoOperationComplete, model.IoOperationCancelled, model.IoSeek:
		t.Handle = io.Handle
	case model.IoDeleteFile:
		t.File, t.Library = e.Handle().File, e.Handle().Paradigm
	case model.IoCreateHandle, model.IoDestroyHandle, model.IoDuplicateHandle, model.IoAcquireLock, model.IoTryLock, model.IoReleaseLock:
		t.Handle = e.Handle().Handle
	}
	return t
}

func (p *Transfers[T]) access(t *Transfer, operation string, peer topology.Loc, bytes uint64) {
	t.Class, t.Operation, t.Peer, t.Bytes = OneSided, operation, peer, bytes
	from, to := p.isDevice(t.At), p.isDevice(peer)
	if operation == "get" {
		from, to = to, from
	}
	switch {
	case from && to:
		t.Class, t.Operation = DeviceCopy, "device to device"
	case from:
		t.Class, t.Operation = DeviceCopy, "device to host"
	case to:
		t.Class, t.Operation = DeviceCopy, "host to device"
	}
}

func (p *Transfers[T]) isDevice(at topology.Loc) bool {
	is, known := p.devices[at]
	if !known {
		is = IsDevice(p.defs, at)
		p.devices[at] = is
	}
	return is
}

// finishAccesses ends all that one location has begun under the key. Two streams of a device may use the same.
func (p *Transfers[T]) finishAccesses(key Key, e *model.Event) bool {
	first := p.open.Find(key, e.Location)
	if first == nil {
		return false
	}
	at := first.At
	for b := first; b != nil; b = p.open.Own(key, at) {
		begun := p.open.Remove(b)
		p.ended = begun.Transfer
		p.ended.End = max(e.Time, begun.Start)
		p.done(&p.ended, begun.value)
	}
	return true
}

// finishFile adds what the last event of a file operation tells.
func (p *Transfers[T]) finishFile(begun Transfer, e *model.Event, value T) {
	t := &p.ended
	*t = begun
	t.End = max(End(e), t.Start)
	switch e.Kind {
	case model.FileEnd, model.FileOperation:
		file := e.File()
		t.Handle, t.Operation, t.Flags = file.Handle, fileOperation(file.Op), file.Flags
		if file.Op != model.FileSeek { // whose size is a position
			t.Bytes = file.Bytes
		}
	case model.IoOperationComplete:
		t.Bytes = e.Io().Bytes
		// A tracer records the result of the call, which is all ones for a failure. A flush has no size.
		if t.Bytes == model.UnknownBytes && t.Operation != fileOperation(model.FileSync) {
			t.Flags |= model.FileIsFailed
		}
	case model.IoOperationCancelled, model.IoTryLock:
		t.Flags |= model.FileIsFailed
	}
	if op, isWhole := handleOperations[e.Kind]; isWhole {
		t.Operation = fileOperation(op)
	}
	if t.HasFailed() || t.Bytes == model.UnknownBytes {
		t.Bytes = 0
	}
	p.report(t, value)
}

func (p *Transfers[T]) report(t *Transfer, value T) {
	handle := p.defs.Handles.At(t.Handle)
	t.File, t.Library = cmp.Or(t.File, handle.File), cmp.Or(t.Library, handle.Paradigm)
	p.done(t, value)
}

func fileOpOf(mode model.IoMode) model.FileOp {
	switch mode {
	case model.IoRead:
		return model.FileRead
	case model.IoWrite:
		return model.FileWrite
	case model.IoFlush:
		return model.FileSync
	default:
		return model.FileOther
	}
}

var fileOpField = Field(model.FileEnd, "op")

func fileOperation(op model.FileOp) string {
	if op > model.FileUnlock {
		return "other"
	}
	return fileOpField.Label(uint64(op))
}
