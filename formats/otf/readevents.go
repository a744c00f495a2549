package otf

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// decoders add the event that the reader's record stands for.
var decoders = func() (table [codeCount]func(*reader, *model.Batch)) {
	table = [codeCount]func(*reader, *model.Batch){
		evEnter:   func(r *reader, b *model.Batch) { r.addEnter(b, r.record.numbers[0]) },
		evLeave:   func(r *reader, b *model.Batch) { r.addLeave(b, r.record.numbers[0]) },
		evCounter: func(r *reader, b *model.Batch) { r.addCounter(b, r.record.numbers[0], r.record.numbers[1]) },
		evComment: func(r *reader, b *model.Batch) { b.SetData(r.add(b, model.Comment), r.record.texts[0]) },
		evSend:    (*reader).message, evReceive: (*reader).message,
		evCollective:      (*reader).wholeCollective,
		evBeginCollective: (*reader).beginCollective,
		evEndCollective:   (*reader).endCollective,
		evBeginProcess:    (*reader).beginProcess,
		evEndProcess:      (*reader).endProcess,
		evFileOperation:   (*reader).fileOperation, evEndFile: (*reader).fileOperation, evOldEndFile: (*reader).fileOperation,
		evBeginFile: (*reader).beginFile, evOldBeginFile: (*reader).beginFile,
		evPut: (*reader).transfer, evPutRemoteEnd: (*reader).transfer, evGet: (*reader).transfer,
		evRmaEnd: (*reader).endTransfer,
	}
	for c := range codeCount {
		if nativeKind(c) != 0 {
			table[c] = (*reader).native
		}
	}
	return table
}()

// nativeKind returns the kind of event as which a record travels unchanged, or 0.
func nativeKind(c code) model.Kind {
	switch {
	case c == recUnknown:
		return model.Unrecognised
	case c == evNoOp:
		return model.NativeEvent
	case c >= sumComment:
		return model.Summary
	case c >= snapComment:
		return model.Snapshot
	default:
		return 0
	}
}

func (r *reader) add(b *model.Batch, kind model.Kind) *model.Event {
	return b.Add(kind, r.current.location, r.time)
}

func (r *reader) addEnter(b *model.Batch, function uint64) {
	region := regionRef(r.scope.find(functions, uint32(function)))
	r.current.calls.enter(region)
	b.Add(model.Enter, r.current.location, r.time).Call().Region = region
}

func (r *reader) addLeave(b *model.Batch, function uint64) {
	calls, isBare := &r.current.calls, function == 0
	region := calls.innermost()
	if !isBare || len(*calls) == 0 {
		region = regionRef(r.scope.find(functions, uint32(function)))
	}
	calls.leave(region)
	e := b.Add(model.Leave, r.current.location, r.time)
	if e.Call().Region = region; isBare != r.leavesAreBare && r.surveyed {
		b.SetPrivate(e, otherLeave)
	}
}

func (r *reader) addCounter(b *model.Batch, id, bits uint64) {
	counter := r.scope.find(counters, uint32(id))
	metric := model.Ref[model.Metric](counter)
	if len(r.instances) > 0 {
		if instance := r.instances[instanceKey{r.current.location, metric}]; instance != 0 {
			metric = instance
		}
	}
	e := r.add(b, model.MetricSample)
	e.Metric().Metric = metric
	b.SetValues(e, []model.Value{{Type: r.counterTypes[counter], Bits: bits}})
}

func (r *reader) location(process uint64) loc { return loc(r.scope.find(processes, uint32(process))) }

// otherLocation is for the fields in which 0 means the event's own process.
func (r *reader) otherLocation(process uint64) loc {
	if process == 0 {
		return 0
	}
	return r.location(process)
}

func (r *reader) comm(group uint64) commRef { return r.commOf[r.scope.find(groups, uint32(group))] }

func (r *reader) message(b *model.Batch) {
	kind, n := model.Send, &r.record.numbers
	if r.record.code == evReceive {
		kind = model.Recv
	}
	r.addMessage(b, kind, n[0], n[1], n[2], n[3])
}

func (r *reader) addMessage(b *model.Batch, kind model.Kind, peer, bytes, tag, group uint64) {
	m := r.add(b, kind).Message()
	m.Peer, m.Bytes, m.Tag, m.Comm = r.location(peer), bytes, uint32(tag), r.comm(group)
	m.Rank = r.ranks.Rank(m.Comm, r.current.location, m.Peer)
}

func (r *reader) collectiveArgs(collective, group, root, sent, received uint64) model.CollectiveArgs {
	name := model.Ref[model.Operation](r.scope.find(collectives, uint32(collective)))
	args := model.CollectiveArgs{Op: r.opOf[name], Name: name, Comm: r.comm(group), Sent: sent, Received: received, Rank: model.NoRank}
	// Root 0 is none, unless there is a process 0 and the operation needs a root.
	if role := r.defs.Operations.At(name).Role; root != 0 || role == model.RoleOneToAll || role == model.RoleAllToOne {
		args.Root = r.location(root)
		args.Rank = r.ranks.Rank(args.Comm, r.current.location, args.Root)
	}
	return args
}

func (r *reader) wholeCollective(b *model.Batch) {
	n, args := &r.record.numbers, r.add(b, model.Collective).Collective()
	*args = r.collectiveArgs(n[0], n[1], n[2], n[3], n[4])
	args.Duration = n[5]
}

// beginCollective leaves the details in the begin too, so that a copy has them if the end never comes.
func (r *reader) beginCollective(b *model.Batch) {
	n, args := &r.record.numbers, r.add(b, model.CollectiveBegin).Collective()
	*args = r.collectiveArgs(n[0], n[2], n[3], n[4], n[5])
	args.Request = n[1]
	r.current.collectives = push(r.current.collectives, *args, maxOpen)
}

func (r *reader) endCollective(b *model.Batch) {
	args, open := r.add(b, model.CollectiveEnd).Collective(), r.current.collectives
	*args = model.CollectiveArgs{Op: model.OpOther, Rank: model.NoRank, Request: r.record.numbers[0]}
	for i := len(open) - 1; i >= 0; i-- {
		if open[i].Request == args.Request {
			*args = open[i]
			r.current.collectives = slices.Delete(open, i, i+1)
			return
		}
	}
}

func (r *reader) beginProcess(b *model.Batch) {
	if r.topology.Thread(r.current.location) == 0 {
		r.add(b, model.ProgramBegin)
	} else {
		r.add(b, model.ThreadBegin)
	}
}

func (r *reader) endProcess(b *model.Batch) {
	if r.topology.Thread(r.current.location) == 0 {
		r.add(b, model.ProgramEnd).Control().ExitStatus = model.NoExitStatus
	} else {
		r.add(b, model.ThreadEnd)
	}
}

func (r *reader) beginFile(b *model.Batch) {
	r.add(b, model.FileBegin).File().Match = r.record.numbers[0]
}

// fileOperation takes the three records that say what was done, each with some of the fields.
func (r *reader) fileOperation(b *model.Batch) {
	kind, record := model.FileEnd, &r.record
	if record.code == evFileOperation {
		kind = model.FileOperation
	}
	file, operation := model.Ref[model.File](r.scope.find(files, uint32(record.numbers[0]))), record.number("operation")
	*r.add(b, kind).File() = model.FileArgs{
		Handle: r.handles[handleKey{file, record.number("handle")}],
		Op:     model.FileOp(operation & (1<<fileOpBits - 1)), Flags: uint32(operation >> fileOpBits),
		Bytes: record.number("bytes"), Match: record.number("match"), Duration: record.number("duration"),
	}
}

func (r *reader) window(group uint64) model.Ref[model.Window] {
	return r.windowOf[r.scope.find(groups, uint32(group))]
}

func (r *reader) transfer(b *model.Batch) {
	n := &r.record.numbers
	*r.add(b, model.Transfer).Transfer() = model.TransferArgs{
		Direction: model.Direction(r.record.code - evPut),
		Initiator: r.otherLocation(n[0]), Peer: r.location(n[1]), Window: r.window(n[2]), Tag: uint32(n[3]), Bytes: n[4],
	}
}

func (r *reader) endTransfer(b *model.Batch) {
	n := &r.record.numbers
	*r.add(b, model.TransferEnd).Transfer() = model.TransferArgs{Peer: r.otherLocation(n[0]), Window: r.window(n[1]), Tag: uint32(n[2])}
}

// native keeps a record as it is. An unknown one outside the events is derived, like its neighbours.
func (r *reader) native(b *model.Batch) {
	record := &r.record
	kind, nativeCode := nativeKind(record.code), uint32(record.code)
	switch {
	case record.code == recUnknown:
		kind = [...]model.Kind{eventsFile: kind, snapsFile: model.Snapshot, statsFile: model.Summary}[r.file.kind]
		r.warnOfUnknown()
	case kind == model.Snapshot && r.file.kind == eventsFile:
		nativeCode |= inlineFlag
	}
	e := r.add(b, kind)
	*e.Native() = model.NativeArgs{Type: r.recordTypes[record.code], Code: nativeCode}
	var room [len(record.numbers)]model.Value
	values, fields := room[:0], record.syntax().fields
	for i := range fields {
		if f := &fields[i]; f.isNumber() {
			values = append(values, r.scope.value(f.space, record.numbers[f.slot]))
		}
	}
	if len(values) > 0 {
		b.SetValues(e, values)
	}
	if len(record.texts[0]) > 0 {
		b.SetData(e, record.texts[0])
	}
}

func (r *reader) warnOfUnknown() {
	example := ""
	if !r.hadUnknown {
		example, r.hadUnknown = r.lines.place(), true
	}
	r.options.Ledger.Warn(unknownRecords, 1, example)
}
