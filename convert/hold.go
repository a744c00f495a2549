package convert

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// ticket names a held event by its place in the output of a stage.
type ticket uint64

// holding lets a handler complete an event from a later one, such as a collective's begin from
// its end. All that follows a held event waits with it, so that the stream stays in order.
type holding struct {
	tickets  []ticket     // ascending
	released []bool       // for each of the tickets
	events   *model.Batch // carried over from earlier batches
	first    ticket       // the place of the first event that has not been passed on
	carried  int          // how many of the batch's events were carried over
}

// hold keeps the event at hand within reach of release. The handler must not drop it, and must
// make its insertions first.
func (r *Record) hold() ticket {
	t, h := r.place(), &r.stage.waiting
	h.tickets, h.released = append(h.tickets, t), append(h.released, false)
	return t
}

func (r *Record) place() ticket {
	h := &r.stage.waiting
	return h.first + ticket(h.carried+len(r.out)+r.current-r.copied)
}

// release returns a held event, which may be changed until the handler inserts one or returns.
// It returns nil if the event lies beyond the run's lookahead and has gone on as it was.
func (r *Record) release(t ticket) *model.Event {
	h := &r.stage.waiting
	if i, found := slices.BinarySearch(h.tickets, t); found {
		h.released[i] = true
	}
	// The distance decides, not whether the event is still here: that depends on batch sizes.
	if r.place()-t > r.stage.run.lookahead {
		return nil
	}
	switch i := int(t-h.first) - h.carried; {
	case i < 0:
		return &r.Batch.Events[t-h.first]
	case i < len(r.out):
		return &r.out[i]
	default:
		return &r.in[r.copied+i-len(r.out)]
	}
}

// rewrite changes the kind of an event other than the one at hand.
func rewrite(e *model.Event, kind model.Kind) {
	if e.Origin == 0 {
		e.Origin = e.Kind
	}
	e.Kind = kind
}

// prepend puts the waiting events before those of b, and returns their number.
func (h *holding) prepend(b *model.Batch) int {
	if h.carried = 0; h.events != nil && len(h.events.Events) > 0 {
		h.carried = len(h.events.Events)
		appendAll(h.events, b, b.Events)
		*b, *h.events = *h.events, *b
		h.events.Reset()
	}
	return h.carried
}

// withhold takes the events that have to wait out of b.
func (h *holding) withhold(b *model.Batch, lookahead ticket, atEnd bool) {
	end := h.first + ticket(len(b.Events))
	done := 0
	for done < len(h.tickets) && (atEnd || h.released[done] || end-h.tickets[done] > lookahead) {
		done++
	}
	if done == len(h.tickets) {
		h.tickets, h.released, h.first = h.tickets[:0], h.released[:0], end
		return
	}
	h.tickets, h.released = h.tickets[done:], h.released[done:]
	if h.events == nil {
		h.events = new(model.Batch)
	}
	free := int(h.tickets[0] - h.first)
	if free < len(b.Events)/2 { // passing on so few is not worth copying the rest
		*b, *h.events = *h.events, *b
		return
	}
	appendAll(h.events, b, b.Events[free:])
	b.Events, h.first = b.Events[:free], h.tickets[0]
}

func appendAll(to, from *model.Batch, events []model.Event) {
	for i := range events {
		to.Append(from, &events[i])
	}
}
