package lower

import (
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var (
	noFileBegin     = model.Cause{Code: "io-begin-unused", Reason: "only a read, write or sync that ends has a begin in the output format"}
	noSuchOperation = model.Cause{Code: "io-operation-unknown", Reason: "the output format has no record for this file operation, or for its failure"}
	beginAdded      = model.Cause{Code: "io-begin-added", Reason: "its begin is missing; one was added at its end"}
	noIoDuration    = model.Cause{Code: "io-duration", Fields: "duration", Reason: "only a read, write or sync has a duration in the output format"}
	noIoFlag        = model.Cause{Code: "io-flags", Fields: "flags", Reason: "the output format lacks a flag of the operation, such as its failure"}
)

// handleRule turns file operations into the records of handles.
type handleRule struct {
	*lowering
	matches counters
}

func toHandles(l *lowering) {
	rule := handleRule{l, l.newCounters()}
	l.on[model.FileBegin] = func(r *flow.Record) error {
		l.begin(r, begun{isHeld: true, ticket: r.Hold()})
		return nil
	}
	l.on[model.FileEnd], l.on[model.FileOperation] = rule.describe, rule.describe
	l.WhyDropped[model.FileBegin] = noFileBegin
	l.WhyDropped[model.FileEnd], l.WhyDropped[model.FileOperation] = noSuchOperation, noSuchOperation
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
func (h handleRule) describe(r *flow.Record) error {
	e, file, endTime := r.Event, *r.Event.File(), relate.End(r.Event)
	var begin *model.Event
	if e.Kind == model.FileOperation {
		begin = e
	} else if b, _ := h.end(r); b.isHeld {
		begin = r.Release(b.ticket)
	}
	mode := slices.Index(ioModes, file.Op)
	if mode < 0 {
		h.instant(r, file)
		return nil
	}
	if file.Flags&model.FileIsFailed != 0 { // its size is the error code, if anything
		file.Bytes = 0
	}
	flags, rest := transferFlags.toHandle(file.Flags)
	noteFlags(r, e.ReadAs(), rest)
	started := model.IoArgs{Handle: file.Handle, Mode: model.IoMode(mode), Flags: flags, Bytes: file.Bytes, Match: h.matches.next(e.Location)}
	completed := model.IoArgs{Handle: file.Handle, Bytes: file.Bytes, Match: started.Match}
	if begin == nil {
		r.Note(model.Repaired, e.ReadAs(), beginAdded)
		added := model.Event{Kind: model.IoOperationBegin, Location: e.Location, Time: e.Time}
		*added.Io() = started
		r.Insert(added)
	} else {
		flow.Rewrite(begin, model.IoOperationBegin)
		begin.Become(begin.Kind)
		*begin.Io() = started
	}
	if begin != e {
		e.Become(model.IoOperationComplete)
		*e.Io() = completed
		return nil
	}
	end := model.Event{Kind: model.IoOperationComplete, Location: e.Location, Time: endTime}
	*end.Io() = completed
	r.Schedule(end)
	return nil
}

// instant rewrites an operation that takes no time on a handle, if there is a record for it.
func (h handleRule) instant(r *flow.Record, file model.FileArgs) {
	e, was, kind, rest := r.Event, r.Event.ReadAs(), instantKinds[file.Op], file.Flags
	if rest&model.FileIsFailed != 0 && kind == model.IoAcquireLock {
		kind = model.IoTryLock
		rest &^= model.FileIsFailed
	}
	if !h.takes(kind) || rest&model.FileIsFailed != 0 {
		return
	}
	if file.Duration != 0 {
		r.Note(model.FieldLost, was, noIoDuration)
	}
	e.Become(kind)
	switch args := e.Handle(); kind {
	case model.IoSeek:
		*e.Io() = model.IoArgs{Handle: file.Handle, Offset: int64(file.Bytes), Position: file.Bytes}
	case model.IoDeleteFile:
		handle := h.defs.Handles.At(file.Handle)
		args.File, args.Paradigm = handle.File, handle.Paradigm
	case model.IoCreateHandle:
		args.Handle, args.Access = file.Handle, model.AccessReadWrite
		args.Status, rest = statusFlags.toHandle(rest)
	case model.IoDestroyHandle:
		args.Handle = file.Handle
	default:
		args.Handle = file.Handle
		if rest&model.FileIsReadLock != 0 {
			args.LockType = model.LockShared
			rest &^= model.FileIsReadLock
		}
	}
	noteFlags(r, was, rest)
}

func noteFlags(r *flow.Record, kind model.Kind, lost uint32) {
	if lost != 0 {
		r.Note(model.FieldLost, kind, noIoFlag)
	}
}
