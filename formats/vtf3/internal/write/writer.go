package write

import (
	"math"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// writer turns the events of slabs into records.
type writer struct {
	output
	*encoder
	hasCalls, hasEvents bool
	builtin             [256]int32 // the tokens that it has asked the header for
}

// details is what an event's payload adds to its record.
type details struct {
	convention.Private
	source wire.Place
}

func (w *writer) Spell(keys []slab.Key) {
	for i := range keys {
		k := &keys[i]
		if k.Mark <= plainUp {
			time, at, state := w.Call(k)
			w.hasCalls, w.kind = true, model.Enter+model.Kind(k.Mark)
			w.Out = w.speller.Call(w.Out, time-w.origin, &w.cpuParts[at], &w.parts[state][k.Mark&1])
		} else {
			b, e := w.Event(k)
			w.kind = e.Kind
			w.write(b, e, k.Mark)
		}
		w.Spill()
	}
}

func (w *writer) write(b *model.Batch, e *model.Event, mark slab.Mark) {
	if mark == detailedExchange {
		w.exchange(e, slab.Decision[exchange](e))
		return
	}
	if isBegin(e.Kind) {
		w.ledger.Refuse(e, noSuchRecord)
		return
	}
	d := w.header.detailsOf(b, e)
	kind := e.Kind
	switch {
	case kind == model.Comment:
		w.comment(b, e)
	case kind == model.Unrecognised:
		w.unrecognised(b, e)
	case w.header.cpus[e.Location] == wire.NoCPU:
		w.ledger.Refuse(e, noLocation)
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
		w.ioEnd(e, mark, &d)
	default:
		w.native(e, &d)
	}
}

func (h *header) detailsOf(b *model.Batch, e *model.Event) (d details) {
	if !e.HasPayload() || e.Kind == model.Comment || e.Kind == model.MetricSample {
		return d
	}
	if h.isCopy {
		d.Private = convention.PrivateOf(b, e)
	}
	lost := false
	for _, attr := range b.Attrs(e) {
		if attr.Type == model.TypeRef && attr.Target == model.DefSourceLine && !d.source.IsSet {
			d.source = h.places[attr.Bits]
		} else {
			lost = true
		}
	}
	if lost {
		h.ledger.Add(model.FieldLost, e.ReadAs(), noAttributes)
	}
	return d
}

// event starts the record of an event.
func (w *writer) event(c wire.Code, at model.Ref[model.Location], time uint64) *wire.Record {
	r := w.record.Reset(c)
	r.IsEvent = true
	r.Time.Whole = time - w.origin
	r.CPU = w.header.cpus[at]
	w.hasEvents = w.hasEvents || at != 0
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
	w.Turn()
	w.substance.AddUnread(r.TypeName(w.isBinary), w.isBinary)
}

func (w *writer) native(e *model.Event, d *details) {
	r := w.event(wire.Code(e.Native().Code), e.Location, e.Time)
	if r.Code != wire.CodeSource || !d.source.IsSet {
		w.ledger.Refuse(e, noSuchRecord)
		return
	}
	r.Source = d.source
	w.put(r)
}

// exchange writes what the decider has made of a call.
func (w *writer) exchange(e *model.Event, x *exchange) {
	r := w.event(wire.CodeExchange, e.Location, e.Time)
	w.hasCalls = true
	r.Kind = x.kind
	r.To = w.header.states[x.to]
	if x.Has(convention.NamesCurrent | convention.NamesFrom) {
		r.From = w.header.states[x.From]
	}
	if x.Has(convention.HasJob) {
		r.Job = x.Number
	}
	w.putWithSource(r, &x.details)
}
