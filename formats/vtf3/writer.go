package vtf3

import (
	"io"
	"math"

	"github.com/tracecvt/tracecvt/model"
)

// blockSize is how much output is collected before it is handed on.
const blockSize = 256 << 10

// writer turns events into records.
type writer struct {
	*output
	header *header
	stream io.Writer

	isStarted bool
	origin    uint64
	// These are indexed by reference.
	lanes []lane
	parts []stateParts

	held   heldLeaves
	openIo map[ioKey]int32 // the direction of each operation that has begun, or 0 if it was dropped
}

type ioKey struct {
	at     model.Ref[model.Location]
	handle model.Ref[model.Handle]
	match  uint64
}

// details is what an event's payload adds to its record.
type details struct {
	note
	source place
}

func newWriter(out *output, h *header, stream io.Writer) *writer {
	w := &writer{output: out, header: h, stream: stream, openIo: map[ioKey]int32{}}
	w.prepareCalls()
	return w
}

func (w *writer) start(earliest uint64) {
	if w.isStarted = true; !w.isCopy {
		w.origin = w.defs.Clock.Origin(earliest)
	}
	w.header.insertTimeOffset(w.origin)
}

func (w *writer) Write(b *model.Batch) error {
	if !w.isStarted && len(b.Events) > 0 {
		w.start(b.Events[0].Time)
	}
	for i := range b.Events {
		e := &b.Events[i]
		if w.kind = e.Kind; e.HasPayload() || w.held.count > 0 || !w.plainCall(e) {
			w.write(b, e)
		}
		if len(w.bytes) >= blockSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) flush() error {
	_, err := w.stream.Write(w.bytes)
	w.bytes = w.bytes[:0]
	return err
}

func (w *writer) Close() error {
	if !w.isStarted {
		w.start(w.defs.Clock.Start)
	}
	w.releaseLeaves()
	return w.flush()
}

func (w *writer) write(b *model.Batch, e *model.Event) {
	d := w.detailsOf(b, e)
	if w.held.count > 0 && !w.held.isContinuedBy(e, &d) {
		w.releaseLeaves()
	}
	switch kind := e.Kind; {
	case kind == model.Comment:
		w.comment(b, e)
	case kind == model.Unrecognised:
		w.unrecognised(b, e)
	case w.header.cpus[e.Location] == noCPU:
		w.ledger.Drop(e, "a VTF3 event needs a CPU")
	case kind == model.Enter || kind == model.Leave:
		if d != (details{}) || !w.plainCall(e) {
			w.detailedCall(e, &d)
		}
	case kind == model.Send:
		w.message(codeSend, e, &d)
	case kind == model.Recv:
		w.message(codeRecv, e, &d)
	case kind == model.Collective:
		w.collective(e, &d)
	case kind == model.IoOperationBegin:
		w.ioBegin(e, &d)
	case kind == model.IoOperationComplete:
		w.ioEnd(e, &d)
	default:
		w.native(e, &d)
	}
}

func (w *writer) detailsOf(b *model.Batch, e *model.Event) (d details) {
	if !e.HasPayload() || e.Kind == model.Comment {
		return d
	}
	if w.isCopy {
		d.note = noteOf(b, e)
	}
	lost := false
	for _, attr := range b.Attrs(e) {
		if attr.Type == model.TypeRef && attr.Target == model.DefSourceLine && !d.source.isSet {
			d.source = w.header.places[attr.Bits]
		} else {
			lost = true
		}
	}
	if lost {
		w.ledger.Lose(e.ReadAs(), reasonAttributes)
	}
	return d
}

// event starts the record of an event.
func (w *writer) event(c code, at model.Ref[model.Location], time uint64) *record {
	r := w.record.reset(c)
	r.isEvent, r.time.whole, r.cpu = true, time-w.origin, w.header.cpus[at]
	return r
}

// putWithSource writes an event and its source line, for which only some records have a field.
func (w *writer) putWithSource(r *record, d *details) {
	isInline := r.code <= codeRecv && !d.has(sourceApart)
	if isInline {
		r.source = d.source
	}
	if w.put(r); !isInline && d.source.isSet {
		r.code, r.source = codeSource, d.source
		w.put(r)
	}
}

func (w *writer) size(bytes uint64, wasNegative bool) int64 {
	switch {
	case wasNegative && bytes <= math.MaxUint32:
		return int64(int32(bytes))
	case bytes == math.MaxUint64:
		w.lose("an unknown size is written as 0")
		return 0
	case bytes > w.maxSize:
		w.lose("a size is cut to 2,147,483,647 bytes")
		return math.MaxInt32
	default:
		return int64(bytes)
	}
}

func (w *writer) peer(loc model.Ref[model.Location], rank uint32, d *details) int32 {
	switch {
	case loc != 0:
		return w.header.cpus[loc]
	case d.has(hasStrayPeer):
		return d.number
	case rank < model.RootThisGroup:
		w.lose("a rank that belongs to no known location is written as no CPU")
	}
	return noCPU
}

func (w *writer) message(c code, e *model.Event, d *details) {
	m, r := e.Message(), w.event(c, e.Location, e.Time)
	r.peer, r.comm, r.tag = w.peer(m.Peer, m.Rank, d), w.header.comms[m.Comm], int32(m.Tag)
	r.size = w.size(m.Bytes, d.has(negativeSize))
	w.putWithSource(r, d)
}

func (w *writer) collective(e *model.Event, d *details) {
	c := e.Collective()
	token := w.header.operations[c.Name]
	if c.Name == 0 {
		token, w.kind = w.header.builtinOperation(c.Op), e.Kind
	}
	r := w.event(codeCollective, e.Location, e.Time)
	r.token, r.comm, r.peer, r.duration.whole = token, w.header.comms[c.Comm], w.peer(c.Root, c.Rank, d), c.Duration
	r.size, r.received = w.size(c.Sent, d.has(negativeSize)), w.size(c.Received, d.has(negativeReceived))
	w.putWithSource(r, d)
}

var directions = [256]int32{model.IoRead: reading, model.IoWrite: writing}

func (w *writer) ioBegin(e *model.Event, d *details) {
	args := e.Io()
	w.openIo[ioKey{e.Location, args.Handle, args.Match}] = directions[args.Mode]
	if args.Flags != 0 && directions[args.Mode] != 0 {
		w.lose("VTF3 does not mark I/O as collective or non-blocking")
	}
	w.io(codeIoBegin, directions[args.Mode], e, d)
}

func (w *writer) ioEnd(e *model.Event, d *details) {
	key := ioKey{e.Location, e.Io().Handle, e.Io().Match}
	switch direction, isOpen := w.openIo[key]; {
	case isOpen:
		delete(w.openIo, key)
		w.io(codeIoEnd, direction, e, d)
	case d.has(hasDirection):
		w.io(codeIoEnd, d.number, e, d)
	default:
		w.ledger.Drop(e, "the end of an I/O operation has no begin to give its direction")
	}
}

func (w *writer) io(c code, direction int32, e *model.Event, d *details) {
	if direction != reading && direction != writing {
		w.ledger.Drop(e, "VTF3 has no I/O other than reads and writes")
		return
	}
	r := w.event(c, e.Location, e.Time)
	r.direction, r.token, r.size = direction, w.header.handles[e.Io().Handle], w.size(e.Io().Bytes, d.has(negativeSize))
	w.putWithSource(r, d)
}

func (w *writer) comment(b *model.Batch, e *model.Event) {
	if e.Location != 0 {
		w.lose("a VTF3 comment belongs to no CPU")
	}
	r := w.event(codeComment, 0, e.Time)
	r.text = b.Data(e)
	w.put(r)
}

func (w *writer) unrecognised(b *model.Batch, e *model.Event) {
	if !w.isSameEncoding {
		w.ledger.Drop(e, reasonOtherEncoding)
		return
	}
	r := w.event(code(e.Native().Code), 0, e.Time)
	r.isUnread, r.text = true, b.Data(e)
	w.put(r)
}

func (w *writer) native(e *model.Event, d *details) {
	switch r := w.event(code(e.Native().Code), e.Location, e.Time); {
	case r.code == codeExchange:
		w.exchange(e, flatTo, w.lanes[e.Location].calls.at(0), d)
	case r.code == codeSource && d.source.isSet:
		r.source = d.source
		w.put(r)
	default:
		w.ledger.Drop(e, "VTF3 has no such record")
	}
}
