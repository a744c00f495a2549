package flow

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// Ticket names a held event by its place in the output of a stage.
type Ticket uint64

// holding lets a handler complete an event from a later one, such as a collective's begin from
// its end. All that follows a held event waits with it, so that the stream stays in order: in
// memory up to the run's budget, and beyond that in a scratch file. The distance changes no result.
type holding struct {
	next      Ticket // the place of the first event of the batch at hand
	near      holds  // in that batch or in memory
	far       holds  // in the scratch file
	inMemory  []waitingBatch
	spare     []*model.Batch
	spill     *scratch.Queue
	spilled   []int  // the size of each batch there
	firstOut  Ticket // the place of the first event that has not been passed on
	withdrawn int    // how many events have lost their kind, and are yet to be taken out
}

type waitingBatch struct {
	*model.Batch
	first Ticket
}

// holds lists tickets in ascending order.
type holds struct {
	list     []hold
	released int // so many at the start of the list are known to be released
}

type hold struct {
	ticket     Ticket
	isReleased bool
	// A far one has a copy of its event, which replaces the one in the file. Without a payload
	// that waits bare, in a third of the memory.
	bare   *[1]model.Event
	copied *model.Batch
}

func (h *hold) keep(from *model.Batch, e *model.Event) {
	if e.HasPayload() {
		h.copied = new(model.Batch)
		h.copied.Append(from, e)
	} else {
		h.bare = &[1]model.Event{*e}
	}
}

// batch returns the copy of a far event.
func (h *hold) batch() *model.Batch {
	if h.copied == nil {
		h.copied = &model.Batch{Events: h.bare[:]}
	}
	return h.copied
}

func (h *holds) find(t Ticket) *hold {
	i, found := slices.BinarySearchFunc(h.list, t, func(h hold, t Ticket) int { return cmp.Compare(h.ticket, t) })
	if !found {
		return nil
	}
	return &h.list[i]
}

// blocks reports whether an event before end is still held.
func (h *holds) blocks(end Ticket) bool {
	for h.released < len(h.list) && h.list[h.released].isReleased {
		h.released++
	}
	return h.released < len(h.list) && h.list[h.released].ticket < end
}

// cut removes the tickets before end, and passes each to visit.
func (h *holds) cut(end Ticket, visit func(hold)) {
	n := 0
	for ; n < len(h.list) && h.list[n].ticket < end; n++ {
		visit(h.list[n])
	}
	h.released = max(h.released-n, 0)
	if n >= len(h.list)/2 { // moving the rest keeps the memory, and costs no more than the visits
		h.list = slices.Delete(h.list, 0, n)
	} else {
		h.list = h.list[n:]
	}
}

// Hold keeps the event at hand within reach of Release. The handler must not drop it, and must
// make its insertions first. At the end of the stream, what is still held goes on as it is.
func (r *Record) Hold() Ticket {
	h := &r.stage.waiting
	t := h.next + Ticket(len(r.out)+r.current-r.copied)
	h.near.list = append(h.near.list, hold{ticket: t})
	return t
}

// Release returns a held event. It may be changed until the handler inserts one or returns.
func (r *Record) Release(t Ticket) *model.Event {
	if far := r.stage.waiting.far.find(t); far != nil && far.copied == nil {
		far.isReleased = true
		return &far.bare[0]
	}
	e, _ := r.ReleaseInBatch(t)
	return e
}

// ReleaseInBatch is Release for a handler that changes the payload too.
func (r *Record) ReleaseInBatch(t Ticket) (*model.Event, *model.Batch) {
	h := &r.stage.waiting
	near := h.near.find(t)
	if near == nil {
		far := h.far.find(t)
		far.isReleased = true
		copied := far.batch()
		return &copied.Events[0], copied
	}
	near.isReleased = true
	if t < h.next {
		after, _ := slices.BinarySearchFunc(h.inMemory, t+1, func(b waitingBatch, t Ticket) int { return cmp.Compare(b.first, t) })
		b := h.inMemory[after-1]
		return &b.Events[t-b.first], b.Batch
	}
	if i := int(t - h.next); i >= len(r.out) {
		return &r.in[r.copied+i-len(r.out)], r.Batch
	}
	return &r.out[t-h.next], r.Batch
}

// Withdraw is Remove for an event that has just been released.
func (r *Record) Withdraw(e *model.Event, effect model.Effect, cause model.Cause) {
	if e.Origin != model.Added {
		r.tally.settle(effect, e.ReadAs(), &cause)
	}
	e.Kind = 0
	r.stage.waiting.withdrawn++
}

// Rewrite changes the kind of an event other than the one at hand.
func Rewrite(e *model.Event, kind model.Kind) {
	if e.Origin == 0 {
		e.Origin = e.Kind
	}
	e.Kind = kind
}

func (h *holding) isEmpty() bool { return len(h.inMemory)+len(h.spilled) == 0 }

// offer takes the batch that has passed the table. It reports whether that may go on at once,
// and otherwise leaves b empty.
func (h *holding) offer(b *model.Batch, run *run) (goesOn bool, err error) {
	first := h.next
	h.next += Ticket(len(b.Events))
	if h.isEmpty() && !h.near.blocks(h.next) {
		h.passOn(b)
		return true, nil
	}
	if len(b.Events) == 0 {
		return false, nil
	}
	if len(h.spare) == 0 {
		h.spare = append(h.spare, new(model.Batch))
	}
	kept := h.spare[len(h.spare)-1]
	h.spare = h.spare[:len(h.spare)-1]
	*kept, *b = *b, *kept
	b.Reset()
	h.inMemory = append(h.inMemory, waitingBatch{kept, first})
	for err == nil && len(h.inMemory) > 2 && int(h.next-h.inMemory[0].first) > run.heldEvents {
		err = h.spillOldest(run)
	}
	return false, err
}

func (h *holding) takeOldest() waitingBatch {
	oldest := h.inMemory[0]
	h.inMemory = slices.Delete(h.inMemory, 0, 1)
	h.spare = append(h.spare, oldest.Batch)
	return oldest
}

func (h *holding) spillOldest(run *run) error {
	if h.spill == nil {
		file, err := run.spillFile()
		if err != nil {
			return err
		}
		h.spill = file.NewQueue()
	}
	oldest := h.takeOldest()
	h.near.cut(oldest.first+Ticket(len(oldest.Events)), func(held hold) {
		if !held.isReleased {
			held.keep(oldest.Batch, &oldest.Events[held.ticket-oldest.first])
			h.far.list = append(h.far.list, held)
		}
	})
	h.spilled = append(h.spilled, len(oldest.Events))
	return h.spill.Push(oldest.Batch)
}

// take moves the oldest waiting batch into b, if none of its events is held or the stream has ended.
func (h *holding) take(b *model.Batch, atEnd bool) (found bool, err error) {
	switch {
	case len(h.spilled) > 0:
		end := h.firstOut + Ticket(h.spilled[0])
		if !atEnd && h.far.blocks(end) {
			return false, nil
		}
		h.spilled = h.spilled[1:]
		if err := h.spill.Pop(b); err != nil {
			return false, err
		}
		h.far.cut(end, func(held hold) {
			if held.copied == nil {
				b.Events[held.ticket-h.firstOut] = held.bare[0]
				return
			}
			b.Append(held.copied, &held.copied.Events[0]) // for the payload
			last := len(b.Events) - 1
			b.Events[held.ticket-h.firstOut] = b.Events[last]
			b.Events = b.Events[:last]
		})
	case len(h.inMemory) > 0 && (atEnd || !h.near.blocks(h.firstOut+Ticket(len(h.inMemory[0].Events)))):
		oldest := h.takeOldest()
		*b, *oldest.Batch = *oldest.Batch, *b
	default:
		return false, nil
	}
	h.passOn(b)
	return true, nil
}

func (h *holding) passOn(b *model.Batch) {
	h.firstOut += Ticket(len(b.Events))
	h.near.cut(h.firstOut, func(hold) {})
	if h.withdrawn > 0 {
		before := len(b.Events)
		b.Events = slices.DeleteFunc(b.Events, func(e model.Event) bool { return e.Kind == 0 })
		h.withdrawn -= before - len(b.Events)
	}
}
