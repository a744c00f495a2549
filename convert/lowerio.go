package convert

import (
	"cmp"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// The flags of model.FileArgs, model.IoArgs and model.HandleArgs, and the values of their enumerations.
const (
	fileFailed, fileAsync, fileCollective, fileDirect, fileSync, fileReadLock uint32 = 1, 2, 4, 8, 16, 32

	ioNonBlocking, ioCollective           uint32 = 1, 2
	statusAsync, statusSync, statusDirect uint32 = 8, 16, 64

	accessReadWrite, lockShared uint8  = 2, 1
	unknownBytes                uint64 = math.MaxUint64
)

// flagPairs relates the flags of a plain file operation to those of a rich record.
type flagPairs []struct{ plain, rich uint32 }

var (
	transferFlags = flagPairs{{fileAsync, ioNonBlocking}, {fileCollective, ioCollective}}
	statusFlags   = flagPairs{{fileAsync, statusAsync}, {fileSync, statusSync}, {fileDirect, statusDirect}}

	// ioModes are the operations that have a begin and a completion in the rich form.
	ioModes = []model.FileOp{model.IoRead: model.FileRead, model.IoWrite: model.FileWrite, model.IoFlush: model.FileSync}
	// instantKinds are the rich records of the other operations.
	instantKinds = [256]model.Kind{
		model.FileOpen: model.IoCreateHandle, model.FileClose: model.IoDestroyHandle, model.FileSeek: model.IoSeek,
		model.FileUnlink: model.IoDeleteFile, model.FileLock: model.IoAcquireLock, model.FileUnlock: model.IoReleaseLock,
	}
)

// toRich also returns the plain flags that have no counterpart.
func (pairs flagPairs) toRich(plain uint32) (rich, rest uint32) {
	for _, pair := range pairs {
		if plain&pair.plain != 0 {
			rich, plain = rich|pair.rich, plain&^pair.plain
		}
	}
	return rich, plain
}

func (pairs flagPairs) toPlain(rich uint32) (plain uint32) {
	for _, pair := range pairs {
		if rich&pair.rich != 0 {
			plain |= pair.plain
		}
	}
	return plain
}

// unfinished is what one location has begun and not yet ended.
type unfinished[K comparable, V any] struct {
	keys   []K
	values []V
	count  uint64 // of all that it has begun, which gives each a number
}

// mostUnfinished bounds the memory and the searches for a trace whose ends are missing.
const mostUnfinished = 4096

func (u *unfinished[K, V]) number() uint64 {
	u.count++
	return u.count
}

func (u *unfinished[K, V]) add(key K, value V) {
	if len(u.keys) == mostUnfinished {
		u.keys, u.values = slices.Delete(u.keys, 0, mostUnfinished/2), slices.Delete(u.values, 0, mostUnfinished/2)
	}
	u.keys, u.values = append(u.keys, key), append(u.values, value)
}

// take removes the latest entry with the key.
func (u *unfinished[K, V]) take(key K) (value V, found bool) {
	for i, other := range slices.Backward(u.keys) {
		if other == key {
			value = u.values[i]
			u.keys, u.values = slices.Delete(u.keys, i, i+1), slices.Delete(u.values, i, i+1)
			return value, true
		}
	}
	return value, false
}

// lowerIo converts between plain file operations and the records of handles, whichever the sink takes.
func lowerIo(l *lowering) {
	switch takesPlain := l.takes(model.FileOperation, model.FileBegin, model.FileEnd); {
	case takesPlain && !l.takes(model.IoOperationBegin):
		flattenIo(l)
	case !takesPlain && l.takes(model.IoOperationBegin, model.IoOperationComplete):
		enrichIo(l)
	}
}

// richIo turns plain file operations into the records of handles.
type richIo struct {
	*lowering
	begins perLocation[unfinished[uint64, ticket]]
}

const noSuchOperation = "the output format has no record for this file operation, or for its failure"

func enrichIo(l *lowering) {
	io := richIo{l, newPerLocation[unfinished[uint64, ticket]](l.defs)}
	l.table.On[model.FileBegin] = func(r *Record) error {
		io.begins.at(r.Event.Location).add(r.Event.File().Match, r.hold())
		return nil
	}
	l.table.On[model.FileEnd], l.table.On[model.FileOperation] = io.describe, io.describe
	l.whyDropped[model.FileBegin] = "only a read, write or sync that ends has a begin in the output format"
	l.whyDropped[model.FileEnd], l.whyDropped[model.FileOperation] = noSuchOperation, noSuchOperation

	var paradigm model.Ref[model.IoParadigm]
	for _, handle := range l.defs.Handles.All() {
		if handle.Paradigm == 0 && handle.State == model.Implied && l.takes(model.DefIoParadigm) {
			if paradigm == 0 {
				paradigm = l.defs.IoParadigms.Add(model.IoParadigm{Identification: l.defs.Intern("POSIX"), Name: l.defs.Intern("POSIX I/O")})
			}
			handle.Paradigm = paradigm
		}
	}
}

// describe handles the two records that say what was done.
func (io richIo) describe(r *Record) error {
	e, plain, begins := r.Event, *r.Event.File(), io.begins.at(r.Event.Location)
	var begin *model.Event
	if e.Kind == model.FileOperation {
		begin = e
	} else if held, ok := begins.take(plain.Match); ok {
		begin = r.release(held)
	}
	mode := slices.Index(ioModes, plain.Op)
	if mode < 0 {
		io.instant(r, plain)
		return nil
	}
	flags, rest := transferFlags.toRich(plain.Flags)
	noteFlags(r, e.ReadAs(), rest)
	started := model.IoArgs{Handle: plain.Handle, Mode: model.IoMode(mode), Flags: flags, Bytes: plain.Bytes, Match: begins.number()}
	completed := model.IoArgs{Handle: plain.Handle, Bytes: plain.Bytes, Match: started.Match}
	if begin == nil {
		r.note(model.Repaired, e.ReadAs(), "its begin is missing or too far away; one was added at its end")
		added := model.Event{Kind: model.IoOperationBegin, Location: e.Location, Time: e.Time}
		*added.Io() = started
		r.Insert(added)
	} else {
		rewrite(begin, model.IoOperationBegin)
		begin.Become(begin.Kind)
		*begin.Io() = started
	}
	if begin != e {
		e.Become(model.IoOperationComplete)
		*e.Io() = completed
		return nil
	}
	end := model.Event{Kind: model.IoOperationComplete, Location: e.Location, Time: e.Time + min(plain.Duration, math.MaxUint64-e.Time)}
	*end.Io() = completed
	r.Schedule(end)
	return nil
}

// instant rewrites an operation that takes no time in the rich form, if that has it.
func (io richIo) instant(r *Record, plain model.FileArgs) {
	e, was, kind, rest := r.Event, r.Event.ReadAs(), instantKinds[plain.Op], plain.Flags
	if rest&fileFailed != 0 && kind == model.IoAcquireLock {
		kind, rest = model.IoTryLock, rest&^fileFailed
	}
	if !io.takes(kind) || rest&fileFailed != 0 {
		return
	}
	if plain.Duration != 0 {
		r.note(model.FieldLost, was, "only a read, write or sync has a duration in the output format")
	}
	e.Become(kind)
	switch args := e.Handle(); kind {
	case model.IoSeek:
		*e.Io() = model.IoArgs{Handle: plain.Handle, Offset: int64(plain.Bytes), Position: plain.Bytes}
	case model.IoDeleteFile:
		handle := io.defs.Handles.At(plain.Handle)
		args.File, args.Paradigm = handle.File, handle.Paradigm
	case model.IoCreateHandle:
		args.Handle, args.Access = plain.Handle, accessReadWrite
		args.Status, rest = statusFlags.toRich(rest)
	case model.IoDestroyHandle:
		args.Handle = plain.Handle
	default:
		if args.Handle = plain.Handle; rest&fileReadLock != 0 {
			args.LockType, rest = lockShared, rest&^fileReadLock
		}
	}
	noteFlags(r, was, rest)
}

func noteFlags(r *Record, kind model.Kind, lost uint32) {
	if lost != 0 {
		r.note(model.FieldLost, kind, "the output format lacks a flag of the operation, such as its failure")
	}
}

// plainIo turns the records of handles into plain file operations.
type plainIo struct {
	begins  perLocation[unfinished[ioKey, model.FileArgs]]
	unlinks []model.Ref[model.Handle] // by file: a plain operation names a file only through a handle
}

type ioKey struct {
	handle model.Ref[model.Handle]
	match  uint64
}

func flattenIo(l *lowering) {
	io := plainIo{newPerLocation[unfinished[ioKey, model.FileArgs]](l.defs), make([]model.Ref[model.Handle], l.defs.Files.Len()+1)}
	for ref, handle := range l.defs.Handles.All() {
		io.unlinks[handle.File] = cmp.Or(io.unlinks[handle.File], ref)
	}
	for ref, file := range l.defs.Files.All() {
		if io.unlinks[ref] == 0 {
			io.unlinks[ref] = l.defs.Handles.Add(model.Handle{Name: file.Name, File: ref})
		}
	}
	on := &l.table.On
	on[model.IoOperationBegin], on[model.IoOperationComplete], on[model.IoOperationCancelled] = io.begin, io.end, io.end
	on[model.IoDuplicateHandle], on[model.IoTryLock] = io.instant(model.FileDup), io.instant(model.FileLock)
	for op, kind := range instantKinds {
		if kind != 0 {
			on[kind] = io.instant(model.FileOp(op))
		}
	}
}

func (io plainIo) begin(r *Record) error {
	e, rich, begins := r.Event, *r.Event.Io(), io.begins.at(r.Event.Location)
	plain := model.FileArgs{Handle: rich.Handle, Op: model.FileOther, Flags: transferFlags.toPlain(rich.Flags), Bytes: rich.Bytes, Match: begins.number()}
	if int(rich.Mode) < len(ioModes) {
		plain.Op = ioModes[rich.Mode]
	}
	begins.add(ioKey{rich.Handle, rich.Match}, plain)
	e.Become(model.FileBegin)
	e.File().Match = plain.Match
	return nil
}

func (io plainIo) end(r *Record) error {
	e, rich, kind := r.Event, *r.Event.Io(), model.FileEnd
	plain, found := io.begins.at(e.Location).take(ioKey{rich.Handle, rich.Match})
	if !found {
		r.note(model.FieldLost, e.ReadAs(), "its begin is missing or on another location; written as an operation of unknown kind")
		kind, plain = model.FileOperation, model.FileArgs{Handle: rich.Handle, Op: model.FileOther, Bytes: unknownBytes}
	}
	switch requested := plain.Bytes; {
	case e.Kind == model.IoOperationCancelled:
		plain.Flags, plain.Bytes = plain.Flags|fileFailed, 0
	case rich.Bytes == unknownBytes:
		r.note(model.FieldLost, e.ReadAs(), "the bytes that were moved are unknown; written as those asked for, or else as 0")
		if requested == unknownBytes {
			plain.Bytes = 0
		}
	default:
		if plain.Bytes = rich.Bytes; requested != rich.Bytes && requested != unknownBytes {
			r.note(model.FieldLost, e.ReadAs(), "the output format has the bytes that were moved, but not those asked for")
		}
	}
	e.Become(kind)
	*e.File() = plain
	return nil
}

// instant returns the handler of a rich record that is a whole operation.
func (io plainIo) instant(op model.FileOp) Handler {
	return func(r *Record) error {
		e, rich := r.Event, r.Event.Handle()
		plain, lost := model.FileArgs{Op: op, Handle: rich.Handle}, ""
		switch e.Kind {
		case model.IoSeek:
			if plain.Handle, lost = e.Io().Handle, "a seek has only its resulting position in the output format"; e.Io().Position != unknownBytes {
				plain.Bytes = e.Io().Position
			}
		case model.IoDeleteFile:
			plain.Handle = io.unlinks[rich.File]
		case model.IoCreateHandle:
			plain.Flags, lost = statusFlags.toPlain(rich.Status), "the output format has no access mode and few flags"
		case model.IoDuplicateHandle:
			plain.Handle, plain.Flags, lost = rich.NewHandle, statusFlags.toPlain(rich.Status), "the output format names only the new handle"
		case model.IoTryLock:
			plain.Flags = fileFailed
		}
		if (op == model.FileLock || op == model.FileUnlock) && rich.LockType == lockShared {
			plain.Flags |= fileReadLock
		}
		if lost != "" {
			r.note(model.FieldLost, e.ReadAs(), lost)
		}
		e.Become(model.FileOperation)
		*e.File() = plain
		return nil
	}
}
