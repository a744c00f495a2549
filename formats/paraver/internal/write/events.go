package write

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

func (s stream) Write(b *model.Batch) error {
	for i := range b.Events {
		if e := &b.Events[i]; e.Location == 0 {
			s.ledger.Refuse(e, noLocation)
		} else {
			s.write(b, e)
		}
	}
	return s.draft.spill()
}

func (w *encoder) write(b *model.Batch, e *model.Event) {
	t, now := &w.threads[e.Location], w.timeOf(e)
	w.endFlushes(now)
	t.latest = now
	if !t.hasEvents && e.Kind != model.Enter {
		w.setState(t, now, t.outside)
	}
	t.hasEvents = true
	switch e.Kind {
	case model.Enter:
		w.writeEnter(b, e, t, now)
	case model.Leave:
		w.writeLeave(e, t, now)
	case model.Send, model.Recv, model.Irecv:
		w.writeHalf(e, t, now)
	case model.IrecvRequest:
		w.matcher.Post(e)
		w.ledger.Refuse(e, postingLeftOut)
	case model.CollectiveBegin, model.CollectiveEnd:
		w.writeCollective(e, t, now)
	case model.MetricSample:
		w.writeSample(b, e, t, now)
	case model.ProgramBegin, model.ProgramEnd:
		w.writeProgram(b, e, t, now)
	case model.BufferFlush:
		w.writeFlush(e, t, now)
	}
}

// startEvents returns the draft with the start of a line, for endEvents.
func (w *encoder) startEvents(t *thread, now uint64) []byte {
	return appendStart(w.draft.Buffer, "2:", t, now)
}

func (w *encoder) endEvents(line []byte) {
	line = append(line, '\n')
	w.draft.Buffer = line
}

func appendStart(line []byte, kind string, t *thread, now uint64) []byte {
	return decimal.AppendUint(append(append(line, kind...), t.place...), now)
}

// innermost returns the open call of a thread, or what holds outside all.
func (t *thread) innermost() openCall {
	if depth := t.calls.Depth(); depth > 0 {
		return t.calls.Frames[depth-1].Value
	}
	return openCall{state: t.outside}
}

func (w *encoder) writeEnter(b *model.Batch, e *model.Event, t *thread, now uint64) {
	r, call := *w.regionOf(e.Call().Region), t.innermost()
	// All that runs beneath an MPI call is in its state, unless it goes on afterwards.
	if !call.inMPI || e.Call().Outlasts {
		call = openCall{state: r.state, inMPI: wire.IsMPI(r.eventType), mpiSince: now}
	}
	if e.Call().Outlasts {
		r = w.outlasting(t, e.Call().Region)
	}
	call.eventType = r.eventType
	t.calls.Enter(e.Call().Region, call)
	w.setState(t, now, call.state)
	line := appendFields(w.startEvents(t, now), r.eventType, r.value)
	if e.HasPayload() {
		line = w.appendAttributes(line, b.Attrs(e))
	}
	w.endEvents(line)
}

func (w *encoder) writeLeave(e *model.Event, t *thread, now uint64) {
	frame, found := t.calls.LeaveCall(e.Call())
	if !found {
		w.ledger.Refuse(e, strayLeave)
		return
	}
	eventType := frame.Value.eventType
	if eventType >= firstTrack {
		t.isTrackTaken[eventType-firstTrack] = false
	}
	w.setState(t, now, t.innermost().state)
	w.endEvents(appendFields(w.startEvents(t, now), eventType, 0))
}

// half is a send with the hole for its record, or a receive.
type half struct {
	event model.Event
	// since is when the receiver began to wait, which Paraver calls the logical receive.
	time, since uint64
	hole        int64
}

func (w *encoder) writeHalf(e *model.Event, t *thread, now uint64) {
	m := e.Message()
	if m.Peer == 0 {
		w.ledger.Refuse(e, halfMessage)
		return
	}
	this := half{event: e.Bare(), time: now, since: now}
	if call := t.innermost(); e.Kind == model.Send {
		// Any thread of the peer may receive, so its place may be longer than that of the main one.
		size := len("3:") + len(t.place) + len(w.threads[m.Peer].place) + 8*numberSize
		if w.commNumber(m.Comm, t) != world {
			size += len("2:") + len(t.place) + 3*numberSize
		}
		this.hole = w.draft.reserve(size)
	} else if call.inMPI {
		this.since = call.mpiSince
	}
	switch other, found := w.matcher.Pair(e, this); {
	case !found:
	case e.Kind == model.Send:
		w.writeMessage(&this, &other)
	default:
		w.writeMessage(&other, &this)
	}
}

func (w *encoder) writeMessage(send, receive *half) {
	from, m := &w.threads[send.event.Location], send.event.Message()
	line := w.line[:0]
	if comm := w.commNumber(m.Comm, from); comm != world {
		w.declare(wire.MessageComm)
		line = append(appendFields(appendStart(line, "2:", from, send.time), wire.MessageComm, comm), '\n')
	}
	line = decimal.AppendUint(append(appendStart(line, "3:", from, send.time), ':'), send.time)
	line = decimal.AppendUint(append(appendStart(line, ":", &w.threads[receive.event.Location], receive.since), ':'), receive.time)
	// Paraver's tags are signed.
	line = appendValue(line, m.Bytes, uint64(int32(m.Tag)), model.TypeInt64)
	w.draft.fill(send.hole, line)
	w.line = line
	if receive.event.Message().Bytes != m.Bytes {
		w.ledger.Add(model.FieldLost, receive.event.Kind, oneSize)
	}
	if receive.event.Kind == model.Irecv {
		w.ledger.Add(model.Rewritten, model.Irecv, asBlocking)
	}
}

// writeCollective gives the details at the begin, as Extrae does, and again at an end that differs.
func (w *encoder) writeCollective(e *model.Event, t *thread, now uint64) {
	args := *e.Collective()
	if w.pcf.Types[wire.CollectivePhase] == nil {
		w.declareCollectives()
	}
	line, isDescribed := w.startEvents(t, now), false
	if e.Kind == model.CollectiveBegin {
		t.operations.Begin(args.Request, e.Location, args)
		line = appendFields(line, wire.CollectivePhase, 1)
	} else {
		begun, found := t.operations.End(args.Request, e.Location)
		isDescribed = found && begun == args
		line = appendFields(line, wire.CollectivePhase, 0)
		if args.Op == model.OpOther && args.Name != 0 {
			w.ledger.Add(model.FieldLost, e.Kind, operationName)
		}
	}
	if args.Request != 0 {
		line = appendFields(line, wire.CollectiveRequest, args.Request)
	}
	if !isDescribed {
		line = appendFields(line, wire.CollectiveKind, uint64(args.Op)+1)
		line = appendFields(appendFields(line, wire.BytesSent, args.Sent), wire.BytesReceived, args.Received)
		line = appendFields(line, wire.Communicator, w.commNumber(args.Comm, t))
		if root := w.threads[args.Root].task; root != 0 {
			line = appendFields(line, wire.CollectiveRoot, root)
			if root == t.task {
				line = appendFields(line, wire.IsRoot, 1)
			}
		}
	}
	w.endEvents(line)
}

func (w *encoder) declareCollectives() {
	w.declareBeginAndEnd(wire.CollectivePhase)
	for _, number := range []uint64{wire.BytesSent, wire.BytesReceived, wire.IsRoot, wire.CollectiveRoot, wire.CollectiveRequest} {
		w.declare(number)
	}
	for op := range model.OpDestroyHandleAndDeallocate + 1 {
		w.nameValue(wire.CollectiveKind, uint64(op)+1, naming.CollectiveName(op))
	}
}

func (w *encoder) declareBeginAndEnd(number uint64) {
	w.nameValue(number, 0, "End")
	w.nameValue(number, 1, "Begin")
}

func (w *encoder) writeProgram(b *model.Batch, e *model.Event, t *thread, now uint64) {
	w.declareBeginAndEnd(wire.Application)
	value, hasDetails := uint64(0), e.Control().ExitStatus != model.NoExitStatus
	if e.Kind == model.ProgramBegin {
		value, hasDetails = 1, e.Control().Name != 0 || len(b.Values(e)) > 0
	}
	if hasDetails {
		w.ledger.Add(model.FieldLost, e.Kind, programDetails)
	}
	w.endEvents(appendFields(w.startEvents(t, now), wire.Application, value))
}

// flushEnd waits for its time.
type flushEnd struct {
	thread *thread
	time   uint64
}

func (w *encoder) writeFlush(e *model.Event, t *thread, now uint64) {
	w.declareBeginAndEnd(wire.Flush)
	w.endEvents(appendFields(w.startEvents(t, now), wire.Flush, 1))
	end := flushEnd{t, max(now, w.clock.at(e.Control().Stop))}
	place, _ := slices.BinarySearchFunc(w.flushes, end, func(a, b flushEnd) int { return cmp.Compare(a.time, b.time) })
	w.flushes = slices.Insert(w.flushes, place, end)
}

func (w *encoder) endFlushes(now uint64) {
	for len(w.flushes) > 0 && w.flushes[0].time <= now {
		w.endEvents(appendFields(w.startEvents(w.flushes[0].thread, w.flushes[0].time), wire.Flush, 0))
		w.flushes = w.flushes[1:]
	}
}
