package read

import (
	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// decoders add the event that the reader's record stands for.
var decoders = func() (table [wire.CodeCount]func(*reader, *model.Batch)) {
	table = [wire.CodeCount]func(*reader, *model.Batch){
		wire.EvEnter:   func(r *reader, b *model.Batch) { r.addEnter(b, r.record.Numbers[0]) },
		wire.EvLeave:   func(r *reader, b *model.Batch) { r.addLeave(b, r.record.Numbers[0]) },
		wire.EvCounter: func(r *reader, b *model.Batch) { r.addCounter(b, r.record.Numbers[0], r.record.Numbers[1]) },
		wire.EvComment: func(r *reader, b *model.Batch) { b.SetData(r.add(b, model.Comment), r.record.Texts[0]) },
		wire.EvSend:    (*reader).message, wire.EvReceive: (*reader).message,
		wire.EvCollective:      (*reader).wholeCollective,
		wire.EvBeginCollective: (*reader).beginCollective,
		wire.EvEndCollective:   (*reader).endCollective,
		wire.EvBeginProcess:    (*reader).beginProcess,
		wire.EvEndProcess:      (*reader).endProcess,
		wire.EvFileOperation:   (*reader).fileOperation, wire.EvEndFile: (*reader).fileOperation, wire.EvOldEndFile: (*reader).fileOperation,
		wire.EvBeginFile: (*reader).beginFile, wire.EvOldBeginFile: (*reader).beginFile,
		wire.EvPut: (*reader).transfer, wire.EvPutRemoteEnd: (*reader).transfer, wire.EvGet: (*reader).transfer,
		wire.EvRmaEnd: (*reader).endTransfer,
	}
	for c := range wire.CodeCount {
		if schema.NativeKind(c) != 0 {
			table[c] = (*reader).native
		}
	}
	return table
}()

func (r *reader) add(b *model.Batch, kind model.Kind) *model.Event {
	return b.Add(kind, r.current.location, r.time)
}

func (r *reader) addEnter(b *model.Batch, function uint64) {
	region := regionRef(r.scope.find(wire.Functions, uint32(function)))
	if r.hasBareLeaves {
		r.current.calls.Enter(region, struct{}{})
	}
	b.Add(model.Enter, r.current.location, r.time).Call().Region = region
}

// addLeave names the call that a Leave of function 0 stands for: the innermost, if one is open.
func (r *reader) addLeave(b *model.Batch, function uint64) {
	calls, isBare := &r.current.calls, function == 0
	var region regionRef
	if isBare && calls.Depth() > 0 {
		region = calls.Pop().Region
	} else {
		region = regionRef(r.scope.find(wire.Functions, uint32(function)))
		if r.hasBareLeaves {
			calls.Leave(region)
		}
	}
	e := b.Add(model.Leave, r.current.location, r.time)
	e.Call().Region = region
	if isBare != r.leavesAreBare && r.hadFirstPass {
		b.SetPrivate(e, schema.OtherLeave)
	}
}

func (r *reader) addCounter(b *model.Batch, id, bits uint64) {
	counter := r.scope.find(wire.Counters, uint32(id))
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

func (r *reader) location(process uint64) loc {
	return loc(r.scope.find(wire.Processes, uint32(process)))
}

// otherLocation is for the fields in which 0 means the event's own process.
func (r *reader) otherLocation(process uint64) loc {
	if process == 0 {
		return 0
	}
	return r.location(process)
}

func (r *reader) comm(group uint64) commRef {
	return r.commOf[r.scope.find(wire.Groups, uint32(group))]
}

func (r *reader) message(b *model.Batch) {
	kind, n := model.Send, &r.record.Numbers
	if r.record.Code == wire.EvReceive {
		kind = model.Recv
	}
	r.addMessage(b, kind, n[0], n[1], n[2], n[3])
}

func (r *reader) addMessage(b *model.Batch, kind model.Kind, peer, bytes, tag, group uint64) {
	m := r.add(b, kind).Message()
	m.Peer = r.location(peer)
	m.Bytes = bytes
	m.Tag = uint32(tag)
	m.Comm = r.comm(group)
	m.Rank = r.ranks.Rank(m.Comm, r.current.location, m.Peer)
}

func (r *reader) collectiveArgs(collective, group, root, sent, received uint64) model.CollectiveArgs {
	name := model.Ref[model.Operation](r.scope.find(wire.Collectives, uint32(collective)))
	args := model.CollectiveArgs{Op: r.opOf[name], Name: name, Comm: r.comm(group), Sent: sent, Received: received, Rank: model.NoRank}
	// Root 0 is none, unless there is a process 0 and the operation needs a root.
	if role := r.defs.Operations.At(name).Role; root != 0 || role == model.RoleOneToAll || role == model.RoleAllToOne {
		args.Root = r.location(root)
		args.Rank = r.ranks.Rank(args.Comm, r.current.location, args.Root)
	}
	return args
}

func (r *reader) wholeCollective(b *model.Batch) {
	n, args := &r.record.Numbers, r.add(b, model.Collective).Collective()
	*args = r.collectiveArgs(n[0], n[1], n[2], n[3], n[4])
	args.Duration = n[5]
}

// beginCollective leaves the details in the begin too, so that a copy has them if the end never comes.
func (r *reader) beginCollective(b *model.Batch) {
	n, args := &r.record.Numbers, r.add(b, model.CollectiveBegin).Collective()
	*args = r.collectiveArgs(n[0], n[2], n[3], n[4], n[5])
	args.Request = n[1]
	r.current.collectives.Begin(args.Request, r.current.location, *args)
}

// endCollective repeats the details of the begin, since the record has only the matching id.
func (r *reader) endCollective(b *model.Batch) {
	match := r.record.Numbers[0]
	args, hasBegun := r.current.collectives.End(match, r.current.location)
	if !hasBegun {
		args = model.CollectiveArgs{Op: model.OpOther, Rank: model.NoRank, Request: match}
	}
	*r.add(b, model.CollectiveEnd).Collective() = args
}

// beginProcess takes a process without a parent for a program, and any other for a thread.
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
	r.add(b, model.FileBegin).File().Match = r.record.Numbers[0]
}

// fileOperation takes the three records that say what was done, each with some of the fields.
func (r *reader) fileOperation(b *model.Batch) {
	kind, record := model.FileEnd, &r.record
	if record.Code == wire.EvFileOperation {
		kind = model.FileOperation
	}
	file, operation := model.Ref[model.File](r.scope.find(wire.Files, uint32(record.Numbers[0]))), record.Number("operation")
	*r.add(b, kind).File() = model.FileArgs{
		Handle: r.handles[handleKey{file, record.Number("handle")}],
		Op:     model.FileOp(operation & (1<<schema.FileOpBits - 1)), Flags: uint32(operation >> schema.FileOpBits),
		Bytes: record.Number("bytes"), Match: record.Number("match"), Duration: record.Number("duration"),
	}
}

func (r *reader) window(group uint64) model.Ref[model.Window] {
	return r.windowOf[r.scope.find(wire.Groups, uint32(group))]
}

func (r *reader) transfer(b *model.Batch) {
	n := &r.record.Numbers
	*r.add(b, model.Transfer).Transfer() = model.TransferArgs{
		Direction: model.Direction(r.record.Code - wire.EvPut),
		Initiator: r.otherLocation(n[0]), Peer: r.location(n[1]), Window: r.window(n[2]), Tag: uint32(n[3]), Bytes: n[4],
	}
}

func (r *reader) endTransfer(b *model.Batch) {
	n := &r.record.Numbers
	*r.add(b, model.TransferEnd).Transfer() = model.TransferArgs{Peer: r.otherLocation(n[0]), Window: r.window(n[1]), Tag: uint32(n[2])}
}

// native keeps a record as it is. An unknown one outside the events is derived, like its neighbours.
func (r *reader) native(b *model.Batch) {
	record := &r.record
	kind, nativeCode := schema.NativeKind(record.Code), uint32(record.Code)
	switch {
	case record.Code == wire.RecUnknown:
		kind = [...]model.Kind{wire.EventsFile: kind, wire.SnapsFile: model.Snapshot, wire.StatsFile: model.Summary}[r.file.Kind]
		r.warnOfUnknown()
	case kind == model.Snapshot && r.file.Kind == wire.EventsFile:
		nativeCode |= schema.InlineFlag
	}
	e := r.add(b, kind)
	*e.Native() = model.NativeArgs{Type: r.recordTypes[record.Code], Code: nativeCode}
	var room [len(record.Numbers)]model.Value
	values, fields := room[:0], record.Syntax().Fields
	for i := range fields {
		if f := &fields[i]; f.IsNumber() {
			values = append(values, r.scope.value(f.Space, record.Numbers[f.Slot]))
		}
	}
	if len(values) > 0 {
		b.SetValues(e, values)
	}
	if len(record.Texts[0]) > 0 {
		b.SetData(e, record.Texts[0])
	}
}

func (r *reader) warnOfUnknown() {
	example := ""
	if !r.hadUnknown {
		example = r.lines.Place()
		r.hadUnknown = true
	}
	fault.Warn(r.options.Ledger, unknownRecords, 1, example)
}
