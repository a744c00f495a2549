package write

import (
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// heldEnd is the end of a process. OTF lets no record follow it, and other formats do, so it
// waits until its stream ends or turns to another process.
type heldEnd struct {
	process *outProcess // nil if none waits
	event   model.Event
	lines   []byte
	time    uint64
	isMoved bool
}

func isEnd(kind model.Kind) bool { return kind == model.ProgramEnd || kind == model.ThreadEnd }

// holdEnd takes the end that is in w.record.
func (w *writer) holdEnd(b *model.Batch, e *model.Event, time uint64) {
	lines := w.Append(w.appendAttrs(w.end.lines[:0], b, e), &w.record, e.ReadAs())
	w.end = heldEnd{process: w.current, event: *e, lines: lines, time: time}
}

// passEnd settles what becomes of a waiting end, now that e is about to be written.
func (w *writer) passEnd(e *model.Event) {
	switch {
	case w.end.process != w.current:
		w.writeEnd()
	case isEnd(e.Kind):
		w.Ledger.Refuse(&w.end.event, endedAgain)
		w.end.process = nil
	default:
		w.end.isMoved = true
	}
}

func (w *writer) writeEnd() {
	end, events := &w.end, &w.tracks[wire.EventsFile]
	if end.process == nil {
		return
	}
	if end.isMoved {
		w.Ledger.Add(model.FieldLost, end.event.ReadAs(), endMoved)
	}
	events.Buffer = append(events.stamp(end.process, max(end.time, events.time)), end.lines...)
	end.process.last = end.event.Kind
	end.process = nil
}
