package write

import (
	"cmp"
	"io"
	"math"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// blockSize is how much output is collected before it is handed on.
const blockSize = 256 << 10

// writer turns events into records.
type writer struct {
	*output
	header *header
	stream io.Writer

	// movesToRanks says that a rank has become several CPUs. A copy leaves its records where they are.
	movesToRanks bool
	written      int64 // how many bytes have been handed on
	isStarted    bool
	origin       uint64
	latest       uint64
	owesRange    bool // the first event is not written, so only a range keeps the origin
	// These are indexed by reference.
	cpus  []cpuState
	parts []stateParts

	held   heldLeaves
	openIo relate.Pending[relate.Key, int32] // the direction of each operation, or 0 if it was dropped
}

// details is what an event's payload adds to its record.
type details struct {
	convention.Private
	source wire.Place
}

func newWriter(out *output, h *header, stream io.Writer) *writer {
	w := &writer{output: out, header: h, stream: stream}
	w.movesToRanks = !w.isCopy && len(h.topology.Processes) < h.cpuCount
	w.prepareCalls()
	return w
}

func (w *writer) start(earliest uint64) {
	w.isStarted = true
	if !w.isCopy {
		w.origin = w.defs.Clock.Origin(earliest)
	}
	w.header.insertTimeOffset(w.origin)
	if w.isExtended {
		w.header.writeRange(w.origin)
	}
}

func (w *writer) Write(b *model.Batch) error {
	if !w.isStarted && len(b.Events) > 0 {
		w.start(b.Events[0].Time)
		w.owesRange = isBegin(b.Events[0].Kind)
	}
	if len(b.Events) > 0 {
		w.latest = b.Events[len(b.Events)-1].Time
	}
	for i := range b.Events {
		e := &b.Events[i]
		w.kind = e.Kind
		isWritten := !e.HasPayload() && w.held.count == 0 && w.fastCall(e)
		if !isWritten {
			w.write(b, e)
		}
		if len(w.bytes) >= blockSize {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return w.err
}

func (w *writer) flush() error {
	if w.err != nil {
		return w.err
	}
	w.written += int64(len(w.bytes))
	_, err := w.stream.Write(w.bytes)
	w.bytes = w.bytes[:0]
	return err
}

func (w *writer) Close() error {
	if !w.isStarted {
		w.start(w.defs.Clock.Start)
	}
	w.releaseLeaves()
	if w.owesRange {
		w.putExtension(w.event(wire.CodeComment, 0, w.latest), extension.AppendRange(nil, 0, w.latest-w.origin))
	}
	w.checkWhole(w.written + int64(len(w.bytes)))
	return w.flush()
}

// checkWhole applies the decoder's rules for a whole file of this size.
func (w *writer) checkWhole(size int64) {
	if err := cmp.Or(convention.CheckCPUs(int64(w.header.cpuCount), size), w.substance.Check()); err != nil {
		w.refuse(err)
	}
	if w.header.members > convention.MaxMembers(size) {
		w.refuse(convention.TooManyMembers(size))
	}
}

func (w *writer) write(b *model.Batch, e *model.Event) {
	if isBegin(e.Kind) {
		w.ledger.Refuse(e, noSuchRecord)
		return
	}
	d := w.detailsOf(b, e)
	if w.held.count > 0 && !w.held.isContinuedBy(e, &d) {
		w.releaseLeaves()
	}
	kind := e.Kind
	switch {
	case kind == model.Comment:
		w.comment(b, e)
	case kind == model.Unrecognised:
		w.unrecognised(b, e)
	case w.header.cpus[e.Location] == wire.NoCPU:
		w.ledger.Refuse(e, noLocation)
	case kind == model.Enter || kind == model.Leave:
		isWritten := d == details{} && w.fastCall(e)
		if !isWritten {
			w.detailedCall(e, &d)
		}
	case kind == model.MetricSample:
		w.sample(b, e)
	case kind == model.Send:
		w.message(wire.CodeSend, e, &d)
	case kind == model.Recv:
		w.message(wire.CodeRecv, e, &d)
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
	if !e.HasPayload() || e.Kind == model.Comment || e.Kind == model.MetricSample {
		return d
	}
	if w.isCopy {
		d.Private = convention.PrivateOf(b, e)
	}
	lost := false
	for _, attr := range b.Attrs(e) {
		if attr.Type == model.TypeRef && attr.Target == model.DefSourceLine && !d.source.IsSet {
			d.source = w.header.places[attr.Bits]
		} else {
			lost = true
		}
	}
	if lost {
		w.ledger.Add(model.FieldLost, e.ReadAs(), noAttributes)
	}
	return d
}

// event starts the record of an event.
func (w *writer) event(c wire.Code, at model.Ref[model.Location], time uint64) *wire.Record {
	r := w.record.Reset(c)
	r.IsEvent = true
	r.Time.Whole = time - w.origin
	r.CPU = w.header.cpus[at]
	w.substance.HasEvents = w.substance.HasEvents || at != 0
	return r
}

// putWithSource writes an event and its source line, for which only some records have a field.
func (w *writer) putWithSource(r *wire.Record, d *details) {
	isInline := r.Code <= wire.CodeRecv && !d.Has(convention.SourceApart)
	if isInline {
		r.Source = d.source
	}
	w.put(r)
	if !isInline && d.source.IsSet {
		r.Code, r.Source = wire.CodeSource, d.source
		w.put(r)
	}
}

func (w *writer) size(bytes uint64, wasNegative bool) int64 {
	switch {
	case wasNegative && bytes <= math.MaxUint32:
		return int64(int32(bytes))
	case bytes == math.MaxUint64:
		w.lose(unknownSize)
		return 0
	case bytes > w.maxSize:
		w.lose(sizeClamped)
		return math.MaxInt32
	default:
		return int64(bytes)
	}
}

func (w *writer) comment(b *model.Batch, e *model.Event) {
	if e.Location != 0 {
		w.lose(commentWithoutCPU)
	}
	r := w.event(wire.CodeComment, 0, e.Time)
	r.Text = b.Data(e)
	w.putComment(r)
}

func (w *writer) unrecognised(b *model.Batch, e *model.Event) {
	if !w.isSameEncoding {
		w.ledger.Refuse(e, otherEncoding)
		return
	}
	r := w.event(wire.Code(e.Native().Code), 0, e.Time)
	r.IsUnread = true
	r.Text = b.Data(e)
	w.put(r)
	w.substance.AddUnread(r.TypeName(w.isBinary), w.isBinary)
}

func (w *writer) native(e *model.Event, d *details) {
	r := w.event(wire.Code(e.Native().Code), e.Location, e.Time)
	switch {
	case r.Code == wire.CodeExchange:
		w.exchange(e, wire.FlatTo, w.cpus[e.Location].calls.Region(0), d)
	case r.Code == wire.CodeSource && d.source.IsSet:
		r.Source = d.source
		w.put(r)
	default:
		w.ledger.Refuse(e, noSuchRecord)
	}
}
