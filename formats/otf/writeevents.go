package otf

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// encoder puts an event into the writer's record, or returns why it cannot be written.
type encoder func(w *writer, b *model.Batch, e *model.Event) (refusal string)

var encoders = [256]encoder{
	model.Enter: func(w *writer, _ *model.Batch, e *model.Event) string {
		return w.set(evEnter, numbers{uint64(w.enter(e))})
	},
	model.Leave: func(w *writer, b *model.Batch, e *model.Event) string {
		return w.set(evLeave, numbers{uint64(w.leave(e, len(b.Private(e)) > 0))})
	},
	model.MetricSample: func(w *writer, b *model.Batch, e *model.Event) string {
		if len(b.Values(e)) > len(w.defs.Metrics.At(e.Metric().Metric).Counters) {
			w.ledger.Lose(e.ReadAs(), "it has more values than its metric has counters")
		}
		return when(!w.sample(b, e, 0), "it has no value of a defined counter")
	},
	model.Comment: func(w *writer, b *model.Batch, e *model.Event) string {
		w.record.texts[0] = b.Data(e)
		return w.set(evComment, numbers{})
	},
	model.Send: (*writer).anyMessage, model.Recv: (*writer).anyMessage,
	model.Collective:      (*writer).wholeCollective,
	model.CollectiveBegin: (*writer).beginCollective,
	model.CollectiveEnd:   (*writer).endCollective,
	model.ProgramBegin:    (*writer).beginProcess, model.ThreadBegin: (*writer).beginProcess,
	model.ProgramEnd: (*writer).endProcess, model.ThreadEnd: (*writer).endProcess,
	model.FileOperation: (*writer).fileOperation, model.FileBegin: (*writer).fileOperation, model.FileEnd: (*writer).fileOperation,
	model.Transfer: (*writer).transfer, model.TransferEnd: (*writer).transfer,
	model.NativeEvent: (*writer).native, model.Unrecognised: (*writer).native,
	model.Snapshot: (*writer).native, model.Summary: (*writer).native,
}

func (w *writer) set(c code, n numbers) (refusal string) {
	w.record.code, w.record.numbers = c, n
	return ""
}

func (w *writer) process(location loc) uint64 { return uint64(w.tokens[model.DefLocation][location]) }

func (w *writer) group(comm commRef) uint64 { return uint64(w.commToken(comm, w.current.location)) }

// enter returns the function of an Enter.
func (w *writer) enter(e *model.Event) uint32 {
	region := e.Call().Region
	if w.isOwn {
		w.current.calls.enter(region)
	}
	if region == 0 {
		return w.noFunction.use()
	}
	return w.tokens[model.DefRegion][region]
}

// leave returns the function of a Leave. That is 0 where the source had it so, as long as this
// still means the same call.
func (w *writer) leave(e *model.Event, isException bool) uint32 {
	region := e.Call().Region
	if calls := &w.current.calls; w.isOwn {
		isInnermost := calls.innermost() == region
		if calls.leave(region); isInnermost && w.leavesAreBare != isException {
			return 0
		}
	}
	return w.tokens[model.DefRegion][region]
}

func (w *writer) message(e *model.Event) (code, [4]uint64) {
	m, c := e.Message(), evSend
	if e.Kind == model.Recv {
		c = evReceive
	}
	if m.Peer == 0 && m.Rank != model.NoRank {
		w.ledger.Lose(e.ReadAs(), "its peer is a rank without a location; written as process 0")
	}
	return c, [4]uint64{w.process(m.Peer), m.Bytes, uint64(m.Tag), w.group(m.Comm)}
}

func (w *writer) anyMessage(_ *model.Batch, e *model.Event) string {
	c, n := w.message(e)
	return w.set(c, numbers{n[0], n[1], n[2], n[3]})
}

// sample sets the record of the i-th value of a sample, and reports whether there is one.
func (w *writer) sample(b *model.Batch, e *model.Event, i int) bool {
	members, values := w.defs.Metrics.At(e.Metric().Metric).Counters, b.Values(e)
	if i >= min(len(members), len(values)) {
		return false
	}
	w.set(evCounter, numbers{uint64(w.tokens[model.DefCounter][members[i]]), w.counterBits(members[i], values[i])})
	return true
}

// counterBits returns a value in the type of its counter, since the record has none of its own.
func (w *writer) counterBits(counter model.Ref[model.Counter], v model.Value) uint64 {
	wanted := w.defs.Counters.At(counter).Type
	if v.Type == wanted {
		return v.Bits
	}
	converted := model.Value{Type: wanted, Bits: v.Bits}
	switch {
	case wanted == model.TypeFloat64:
		converted.Bits = math.Float64bits(v.Float())
	case wanted == model.TypeFloat32:
		converted.Bits = uint64(math.Float32bits(float32(v.Float())))
	case v.Type.IsFloat() && math.Abs(v.Float()) < math.MaxInt64:
		converted.Bits = uint64(int64(v.Float()))
	case v.Type.IsFloat():
		converted.Bits = 0
	}
	if converted.Float() != v.Float() {
		w.ledger.Lose(model.MetricSample, "a value does not fit the type of its counter")
	}
	return converted.Bits
}

func (w *writer) operation(args *model.CollectiveArgs) uint64 {
	if args.Name != 0 || w.isOwn && args.Op == model.OpOther {
		return uint64(w.tokens[model.DefOperation][args.Name])
	}
	return uint64(w.operations[args.Op].use())
}

func (w *writer) wholeCollective(_ *model.Batch, e *model.Event) string {
	c := e.Collective()
	return w.set(evCollective, numbers{w.operation(c), w.group(c.Comm), w.process(c.Root), c.Sent, c.Received, c.Duration})
}

// beginCollective numbers the operations of another format, where many may have the same request.
func (w *writer) beginCollective(_ *model.Batch, e *model.Event) string {
	c, p := e.Collective(), w.current
	match := c.Request
	if !w.isOwn {
		p.matches++
		match, p.collectives = p.matches, push(p.collectives, openCollective{c.Request, p.matches}, maxOpen)
	}
	return w.set(evBeginCollective, numbers{w.operation(c), match, w.group(c.Comm), w.process(c.Root), c.Sent, c.Received})
}

func (w *writer) endCollective(b *model.Batch, e *model.Event) string {
	request, p := e.Collective().Request, w.current
	if w.isOwn {
		return w.set(evEndCollective, numbers{request})
	}
	for i, open := range slices.Backward(p.collectives) {
		if open.request == request {
			p.collectives = slices.Delete(p.collectives, i, i+1)
			return w.set(evEndCollective, numbers{open.match})
		}
	}
	w.ledger.Lose(e.ReadAs(), "its begin is missing; written as a whole operation without a duration")
	return w.wholeCollective(b, e)
}

const onlyBoundary = "OTF keeps only the time at which a process or thread begins or ends"

func (w *writer) beginProcess(b *model.Batch, e *model.Event) string {
	if w.current.begunBy != 0 && !w.isOwn {
		return "its process has already begun"
	}
	w.current.begunBy = e.Kind
	if e.Kind == model.ProgramBegin && (w.defs.Text(e.Control().Name) != "" || len(b.Values(e)) > 0) ||
		e.Kind == model.ThreadBegin && e.Thread().Comm != 0 {
		w.ledger.Lose(e.ReadAs(), onlyBoundary)
	}
	return w.set(evBeginProcess, numbers{})
}

func (w *writer) endProcess(_ *model.Batch, e *model.Event) string {
	if e.Kind == model.ThreadEnd && w.current.begunBy == model.ProgramBegin && !w.isOwn {
		return "its process goes on until the program ends"
	}
	if e.Kind == model.ProgramEnd && e.Control().ExitStatus != model.NoExitStatus || e.Kind == model.ThreadEnd && e.Thread().Comm != 0 {
		w.ledger.Lose(e.ReadAs(), onlyBoundary)
	}
	return w.set(evEndProcess, numbers{})
}

func (w *writer) fileOperation(_ *model.Batch, e *model.Event) string {
	f := e.File()
	handle := w.defs.Handles.At(f.Handle)
	file, id := uint64(w.tokens[model.DefFile][handle.File]), uint64(f.Handle)
	if w.isOwn {
		id = handle.ID
	}
	switch operation := uint64(min(f.Op, model.FileOther)) | uint64(f.Flags<<fileOpBits); e.Kind {
	case model.FileBegin:
		return w.set(evBeginFile, numbers{f.Match})
	case model.FileEnd:
		return w.set(evEndFile, numbers{file, f.Match, id, operation, f.Bytes})
	default:
		return w.set(evFileOperation, numbers{file, id, operation, f.Bytes, f.Duration})
	}
}

func (w *writer) transfer(_ *model.Batch, e *model.Event) string {
	t := e.Transfer()
	group := w.group(w.defs.Windows.At(t.Window).Comm)
	if e.Kind == model.TransferEnd {
		return w.set(evRmaEnd, numbers{w.process(t.Peer), group, uint64(t.Tag)})
	}
	c := evPut + code(min(t.Direction, model.TransferGet))
	return w.set(c, numbers{w.process(t.Initiator), w.process(t.Peer), group, uint64(t.Tag), t.Bytes})
}

func (w *writer) native(b *model.Batch, e *model.Event) string {
	c := e.Native().Code &^ inlineFlag
	switch isUnknown := c == uint32(recUnknown); {
	case isUnknown && len(b.Data(e)) == 0, !isUnknown && (c >= uint32(codeCount) || nativeKind(code(c)) != e.Kind):
		return "it is not a record of OTF"
	}
	w.record = w.nativeRecord(code(c), b.Values(e), b.Data(e))
	return ""
}

// nativeRecord is the record that has these values in its numeric fields and then in its list.
func (c *catalog) nativeRecord(recordCode code, values []model.Value, text []byte) record {
	r, count := record{code: recordCode, texts: [2][]byte{text}}, 0
	for i := range r.syntax().fields {
		if r.syntax().fields[i].isNumber() {
			count++
		}
	}
	for i, v := range values {
		if v.Type == model.TypeRef {
			v.Bits = uint64(c.token(v))
		}
		if i < count {
			r.numbers[i] = v.Bits
		} else {
			r.list = append(r.list, uint32(v.Bits))
		}
	}
	return r
}
