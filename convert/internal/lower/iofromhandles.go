package lower

import (
	"cmp"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/model"
)

var (
	noIoBegin   = model.Cause{Code: "io-without-begin", Fields: "mode", Reason: "its begin is missing; written as an operation of unknown kind"}
	noRequested = model.Cause{Code: "io-bytes-requested", Fields: "bytes", Reason: "the output format has the bytes that were moved, but not those asked for"}
	noOffset    = model.Cause{Code: "io-seek-offset", Fields: "offset whence", Reason: "a seek has only its resulting position in the output format"}
	noAccess    = model.Cause{Code: "io-access-mode", Fields: "access creation status", Reason: "the output format has no access mode and few flags"}
	noOldHandle = model.Cause{Code: "io-old-handle", Fields: "handle", Reason: "the output format names only the new handle"}
)

// fileRule turns the records of handles into file operations.
type fileRule struct {
	*lowering
	matches counters
	unlinks []model.Ref[model.Handle] // by file: a file operation names a file only through a handle
}

func fromHandles(l *lowering) {
	rule := fileRule{l, l.newCounters(), make([]model.Ref[model.Handle], l.defs.Files.Len()+1)}
	for ref, handle := range l.defs.Handles.All() {
		rule.unlinks[handle.File] = cmp.Or(rule.unlinks[handle.File], ref)
	}
	for ref, file := range l.defs.Files.All() {
		if rule.unlinks[ref] == 0 {
			rule.unlinks[ref] = l.defs.Handles.Add(model.Handle{Name: file.Name, File: ref})
		}
	}
	l.Table.ByProcess = true
	l.on[model.IoOperationBegin], l.on[model.IoOperationComplete], l.on[model.IoOperationCancelled] = rule.start, rule.finish, rule.finish
	l.on[model.IoDuplicateHandle], l.on[model.IoTryLock] = rule.instant(model.FileDup), rule.instant(model.FileLock)
	for op, kind := range instantKinds {
		if kind != 0 {
			l.on[kind] = rule.instant(model.FileOp(op))
		}
	}
}

func (f fileRule) start(r *flow.Record) error {
	e, io := r.Event, r.Event.Io()
	file := model.FileArgs{Handle: io.Handle, Op: model.FileOther, Flags: transferFlags.toFile(io.Flags), Bytes: io.Bytes, Match: f.matches.next(e.Location)}
	if int(io.Mode) < len(ioModes) {
		file.Op = ioModes[io.Mode]
	}
	f.begin(r, begun{file: file})
	e.Become(model.FileBegin)
	e.File().Match = file.Match
	return nil
}

func (f fileRule) finish(r *flow.Record) error {
	e, io, kind := r.Event, *r.Event.Io(), model.FileEnd
	b, at := f.end(r)
	moveTo(r, at) // another thread may complete it, but a file operation ends where it began
	file := b.file
	if b.kind == 0 {
		r.Note(model.FieldLost, e.ReadAs(), noIoBegin)
		kind = model.FileOperation
		file = model.FileArgs{Handle: io.Handle, Op: model.FileOther, Bytes: model.UnknownBytes}
	}
	requested := file.Bytes
	// A tracer records the result of the call, which is all ones for a failure. A flush has no size.
	hasFailed := io.Bytes == model.UnknownBytes && file.Op != model.FileSync
	switch {
	case e.Kind == model.IoOperationCancelled || hasFailed:
		file.Flags |= model.FileIsFailed
		file.Bytes = 0
	case io.Bytes == model.UnknownBytes:
		file.Bytes = 0
	default:
		file.Bytes = io.Bytes
	}
	if requested != file.Bytes && requested != model.UnknownBytes && e.Kind != model.IoOperationCancelled {
		r.Note(model.FieldLost, e.ReadAs(), noRequested)
	}
	e.Become(kind)
	*e.File() = file
	return nil
}

// instant returns the handler of a handle's record that is a whole operation.
func (f fileRule) instant(op model.FileOp) flow.Handler {
	return func(r *flow.Record) error {
		e, args := r.Event, r.Event.Handle()
		file := model.FileArgs{Op: op, Handle: args.Handle}
		switch e.Kind {
		case model.IoSeek:
			file.Handle = e.Io().Handle
			if e.Io().Position != model.UnknownBytes {
				file.Bytes = e.Io().Position
			}
			r.Note(model.FieldLost, e.ReadAs(), noOffset)
		case model.IoDeleteFile:
			file.Handle = f.unlinks[args.File]
		case model.IoCreateHandle:
			file.Flags = statusFlags.toFile(args.Status)
			r.Note(model.FieldLost, e.ReadAs(), noAccess)
		case model.IoDuplicateHandle:
			file.Handle, file.Flags = args.NewHandle, statusFlags.toFile(args.Status)
			r.Note(model.FieldLost, e.ReadAs(), noOldHandle)
		case model.IoTryLock:
			file.Flags = model.FileIsFailed
		}
		if (op == model.FileLock || op == model.FileUnlock) && args.LockType == model.LockShared {
			file.Flags |= model.FileIsReadLock
		}
		e.Become(model.FileOperation)
		*e.File() = file
		return nil
	}
}
