package write

import (
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

var directions = [256]int32{model.IoRead: wire.Reading, model.IoWrite: wire.Writing}

// Settle pairs the ends of an I/O operation, which may be on two threads. An end moves to the CPU of
// its begin, since VTF3 pairs the two only there, and gets the direction as its mark.
func (w *writer) Settle(k *slab.Key) {
	_, e := w.Event(k)
	key := relate.OperationKey(w.header.topology, e)
	if e.Kind == model.IoOperationBegin {
		// An operation that was cancelled has no end here, and its id may be used again.
		if stale := w.openIo.Own(key, e.Location); stale != nil {
			w.openIo.Remove(stale)
		}
		w.openIo.Begin(key, e.Location, directions[e.Io().Mode])
	} else if begun := w.openIo.Find(key, e.Location); begun != nil {
		if begun.At != e.Location && begun.Value != 0 {
			w.ledger.Add(model.FieldLost, e.Kind, movedToBegin)
		}
		e.Location = begun.At
		k.Mark = pairedIo + slab.Mark(w.openIo.Remove(begun))
	}
}

func (w *writer) ioBegin(e *model.Event, d *details) {
	direction := directions[e.Io().Mode]
	if e.Io().Flags != 0 && direction != 0 {
		w.lose(noIoFlags)
	}
	w.io(wire.CodeIoBegin, direction, e, d)
}

func (w *writer) ioEnd(e *model.Event, mark slab.Mark, d *details) {
	switch {
	case mark != slab.InOrder:
		w.io(wire.CodeIoEnd, int32(mark-pairedIo), e, d)
	case d.Has(convention.HasDirection):
		w.io(wire.CodeIoEnd, d.Number, e, d)
	default:
		w.ledger.Refuse(e, ioWithoutBegin)
	}
}

func (w *writer) io(c wire.Code, direction int32, e *model.Event, d *details) {
	if direction != wire.Reading && direction != wire.Writing {
		w.ledger.Refuse(e, otherIo)
		return
	}
	r := w.event(c, e.Location, e.Time)
	r.Direction = direction
	r.Token = w.header.handles[e.Io().Handle]
	r.Size = w.size(e.Io().Bytes, d.Has(convention.NegativeSize))
	w.putWithSource(r, d)
}
