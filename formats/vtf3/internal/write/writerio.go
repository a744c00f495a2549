package write

import (
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/convention"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var directions = [256]int32{model.IoRead: wire.Reading, model.IoWrite: wire.Writing}

func (w *writer) ioBegin(e *model.Event, d *details) {
	direction := directions[e.Io().Mode]
	key := relate.OperationKey(w.header.topology, e)
	// An operation that was cancelled has no end here, and its id may be used again.
	if stale := w.openIo.Own(key, e.Location); stale != nil {
		w.openIo.Remove(stale)
	}
	w.openIo.Begin(key, e.Location, direction)
	if e.Io().Flags != 0 && direction != 0 {
		w.lose(noIoFlags)
	}
	w.io(wire.CodeIoBegin, direction, e.Location, e, d)
}

// ioEnd writes an end on the CPU of its begin, since VTF3 pairs the two only there.
func (w *writer) ioEnd(e *model.Event, d *details) {
	begun := w.openIo.Find(relate.OperationKey(w.header.topology, e), e.Location)
	switch {
	case begun != nil:
		if begun.At != e.Location && begun.Value != 0 {
			w.lose(movedToBegin)
		}
		w.io(wire.CodeIoEnd, begun.Value, begun.At, e, d)
		w.openIo.Remove(begun)
	case d.Has(convention.HasDirection):
		w.io(wire.CodeIoEnd, d.Number, e.Location, e, d)
	default:
		w.ledger.Refuse(e, ioWithoutBegin)
	}
}

func (w *writer) io(c wire.Code, direction int32, at model.Ref[model.Location], e *model.Event, d *details) {
	if direction != wire.Reading && direction != wire.Writing {
		w.ledger.Refuse(e, otherIo)
		return
	}
	r := w.event(c, at, e.Time)
	r.Direction = direction
	r.Token = w.header.handles[e.Io().Handle]
	r.Size = w.size(e.Io().Bytes, d.Has(convention.NegativeSize))
	w.putWithSource(r, d)
}
