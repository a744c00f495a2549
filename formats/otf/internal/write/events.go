package write

import (
	"math"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// encoder puts an event into the writer's record, or returns why it cannot be written.
type encoder func(w *writer, b *model.Batch, e *model.Event) (refusal *model.Cause)

var encoders = [256]encoder{
	model.Enter: func(w *writer, _ *model.Batch, e *model.Event) *model.Cause {
		return w.set(wire.EvEnter, wire.Numbers{uint64(w.enter(e))})
	},
	model.Leave: func(w *writer, b *model.Batch, e *model.Event) *model.Cause {
		return w.set(wire.EvLeave, wire.Numbers{uint64(w.leave(e, len(b.Private(e)) > 0))})
	},
	model.MetricSample: func(w *writer, b *model.Batch, e *model.Event) *model.Cause {
		if len(b.Values(e)) > len(w.defs.Metrics.At(e.Metric().Metric).Counters) {
			w.Ledger.Add(model.FieldLost, e.ReadAs(), excessValues)
		}
		if w.valueCount(b, e) == 0 {
			return &noValues
		}
		w.countScoped(e)
		w.sample(b, e, 0)
		return nil
	},
	model.Comment: func(w *writer, b *model.Batch, e *model.Event) *model.Cause {
		w.record.Texts[0] = b.Data(e)
		return w.set(wire.EvComment, wire.Numbers{})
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

func (w *writer) set(c wire.Code, n wire.Numbers) (refusal *model.Cause) {
	w.record.Code, w.record.Numbers = c, n
	return nil
}

func (w *writer) process(location loc) uint64 { return uint64(w.tokens[model.DefLocation][location]) }

func (w *writer) group(comm commRef) uint64 { return uint64(w.commToken(comm, w.current.location)) }

// enter returns the function of an Enter.
func (w *writer) enter(e *model.Event) uint32 {
	region := e.Call().Region
	calls := &w.current.calls
	if w.isOwn {
		if calls.Depth() == relate.MaxDepth {
			*calls = relate.Regions{} // a Leave of a forgotten call names its function, which is never wrong
		}
		calls.Enter(region, struct{}{})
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
	calls := &w.current.calls
	if w.isOwn {
		isInnermost := calls.IsInnermost(region)
		calls.Leave(region)
		if isInnermost && w.leavesAreBare != isException {
			return 0
		}
	}
	return w.tokens[model.DefRegion][region]
}

func (w *writer) message(e *model.Event) (wire.Code, [4]uint64) {
	m, c := e.Message(), wire.EvSend
	if e.Kind == model.Recv {
		c = wire.EvReceive
	}
	if m.Peer == 0 && m.Rank != model.NoRank {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), unknownPeer)
	}
	return c, [4]uint64{w.process(m.Peer), m.Bytes, uint64(m.Tag), w.group(m.Comm)}
}

func (w *writer) anyMessage(_ *model.Batch, e *model.Event) *model.Cause {
	c, n := w.message(e)
	return w.set(c, wire.Numbers{n[0], n[1], n[2], n[3]})
}

// valueCount returns how many values of a sample have a counter.
func (w *writer) valueCount(b *model.Batch, e *model.Event) int {
	return min(len(w.defs.Metrics.At(e.Metric().Metric).Counters), len(b.Values(e)))
}

// sample sets the record of the i-th value of a sample.
func (w *writer) sample(b *model.Batch, e *model.Event, i int) {
	members, values := w.defs.Metrics.At(e.Metric().Metric).Counters, b.Values(e)
	w.set(wire.EvCounter, wire.Numbers{uint64(w.countersOf[e.Metric().Metric][i]), w.counterBits(members[i], values[i])})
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
	if !isSameNumber(converted, v) {
		w.Ledger.Add(model.FieldLost, model.MetricSample, valueChanged)
	}
	return converted.Bits
}

// isSameNumber compares without the rounding that a float64 brings to large integers.
func isSameNumber(a, b model.Value) bool {
	const exactBelow = 1 << 53
	x, y := a.Float(), b.Float()
	switch {
	case x != y:
		return math.IsNaN(x) && math.IsNaN(y)
	case a.Type.IsFloat() == b.Type.IsFloat() || math.Abs(x) < exactBelow:
		return true
	case a.Type.IsFloat():
		return isSameNumber(b, a)
	case a.Type.IsSigned():
		return y < math.MaxInt64 && int64(y) == int64(a.Bits)
	default:
		return y < math.MaxUint64 && uint64(y) == a.Bits
	}
}

// root returns the process of the root of a collective operation, or 0.
func (w *writer) root(e *model.Event) uint64 {
	c := e.Collective()
	if c.Root == 0 && c.Rank < model.RootThisGroup && naming.HasRoot(c.Op) {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), unknownRoot)
	}
	return w.process(c.Root)
}

func (w *writer) operation(args *model.CollectiveArgs) uint64 {
	if args.Name != 0 || w.isOwn && args.Op == model.OpOther {
		return uint64(w.tokens[model.DefOperation][args.Name])
	}
	return uint64(w.operations[args.Op].use())
}

func (w *writer) wholeCollective(_ *model.Batch, e *model.Event) *model.Cause {
	c := e.Collective()
	return w.set(wire.EvCollective, wire.Numbers{w.operation(c), w.group(c.Comm), w.root(e), c.Sent, c.Received, c.Duration})
}

// beginCollective numbers the operations of another format, where many may have the same request.
func (w *writer) beginCollective(_ *model.Batch, e *model.Event) *model.Cause {
	c, p := e.Collective(), w.current
	match := c.Request
	if !w.isOwn {
		p.matches++
		match = p.matches
		p.collectives.Begin(c.Request, p.location, match)
	}
	return w.set(wire.EvBeginCollective, wire.Numbers{w.operation(c), match, w.group(c.Comm), w.root(e), c.Sent, c.Received})
}

func (w *writer) endCollective(b *model.Batch, e *model.Event) *model.Cause {
	request, p := e.Collective().Request, w.current
	if w.isOwn {
		return w.set(wire.EvEndCollective, wire.Numbers{request})
	}
	match, hasBegun := p.collectives.End(request, p.location)
	if hasBegun {
		return w.set(wire.EvEndCollective, wire.Numbers{match})
	}
	w.Ledger.Add(model.FieldLost, e.ReadAs(), noBegin)
	return w.wholeCollective(b, e)
}

func (w *writer) beginProcess(b *model.Batch, e *model.Event) *model.Cause {
	if w.current.begunBy != 0 && !w.isOwn {
		return &alreadyBegun
	}
	w.current.begunBy = e.Kind
	if e.Kind == model.ProgramBegin && (w.defs.Text(e.Control().Name) != "" || len(b.Values(e)) > 0) ||
		e.Kind == model.ThreadBegin && e.Thread().Comm != 0 {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), onlyBoundary)
	}
	return w.set(wire.EvBeginProcess, wire.Numbers{})
}

func (w *writer) endProcess(_ *model.Batch, e *model.Event) *model.Cause {
	if e.Kind == model.ThreadEnd && w.current.begunBy == model.ProgramBegin && !w.isOwn {
		return &notYetEnded
	}
	if e.Kind == model.ProgramEnd && e.Control().ExitStatus != model.NoExitStatus || e.Kind == model.ThreadEnd && e.Thread().Comm != 0 {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), onlyBoundary)
	}
	return w.set(wire.EvEndProcess, wire.Numbers{})
}

func (w *writer) fileOperation(_ *model.Batch, e *model.Event) *model.Cause {
	f := e.File()
	handle := w.defs.Handles.At(f.Handle)
	file, id := uint64(w.tokens[model.DefFile][handle.File]), uint64(f.Handle)
	if w.isOwn {
		id = handle.ID
	}
	operation := uint64(min(f.Op, model.FileOther)) | uint64(f.Flags<<schema.FileOpBits)
	if f.Op > model.FileOther || operation>>schema.FileOpBits != uint64(f.Flags) {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), otherFileOp)
	}
	switch e.Kind {
	case model.FileBegin:
		return w.set(wire.EvBeginFile, wire.Numbers{f.Match})
	case model.FileEnd:
		return w.set(wire.EvEndFile, wire.Numbers{file, f.Match, id, operation, f.Bytes})
	default:
		return w.set(wire.EvFileOperation, wire.Numbers{file, id, operation, f.Bytes, f.Duration})
	}
}

func (w *writer) transfer(_ *model.Batch, e *model.Event) *model.Cause {
	t := e.Transfer()
	group := w.group(w.defs.Windows.At(t.Window).Comm)
	if e.Kind == model.TransferEnd {
		return w.set(wire.EvRmaEnd, wire.Numbers{w.process(t.Peer), group, uint64(t.Tag)})
	}
	if t.Direction > model.TransferGet {
		w.Ledger.Add(model.FieldLost, e.ReadAs(), otherDirection)
	}
	c := wire.EvPut + wire.Code(min(t.Direction, model.TransferGet))
	return w.set(c, wire.Numbers{w.process(t.Initiator), w.process(t.Peer), group, uint64(t.Tag), t.Bytes})
}

func (w *writer) native(b *model.Batch, e *model.Event) *model.Cause {
	c := e.Native().Code &^ schema.InlineFlag
	switch isUnknown := c == uint32(wire.RecUnknown); {
	case isUnknown && len(b.Data(e)) == 0, !isUnknown && (c >= uint32(wire.CodeCount) || schema.NativeKind(wire.Code(c)) != e.Kind):
		return &notNative
	}
	w.record = w.nativeRecord(wire.Code(c), b.Values(e), b.Data(e))
	return nil
}

// nativeRecord is the record that has these values in its numeric fields and then in its list.
func (c *outputDefs) nativeRecord(recordCode wire.Code, values []model.Value, text []byte) wire.Record {
	r, count := wire.Record{Code: recordCode, Texts: [2][]byte{text}}, 0
	for i := range r.Syntax().Fields {
		if r.Syntax().Fields[i].IsNumber() {
			count++
		}
	}
	for i, v := range values {
		if v.Type == model.TypeRef {
			v.Bits = uint64(c.token(v))
		}
		if i < count {
			r.Numbers[i] = v.Bits
		} else {
			r.List = append(r.List, uint32(v.Bits))
		}
	}
	return r
}
