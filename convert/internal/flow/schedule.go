package flow

import (
	"container/heap"

	"github.com/tracecvt/tracecvt/model"
)

// schedule is a heap of the events that handlers have added for later. Equal times keep the
// order in which they were added.
type schedule struct {
	due   []scheduled
	added uint64
}

type scheduled struct {
	event       model.Event
	due, serial uint64
	payload     *model.Batch // holds the event instead, if it has a payload
}

func (s *schedule) Len() int      { return len(s.due) }
func (s *schedule) Swap(i, j int) { s.due[i], s.due[j] = s.due[j], s.due[i] }

func (s *schedule) Less(i, j int) bool {
	a, b := &s.due[i], &s.due[j]
	return a.due < b.due || a.due == b.due && a.serial < b.serial
}

// Push and Pop pass no entry, since an interface value would allocate. The caller appends it
// before, or reads it before.
func (*schedule) Push(any) {}

func (s *schedule) Pop() any {
	s.due = s.due[:len(s.due)-1]
	return nil
}

func (s *schedule) add(from *model.Batch, e *model.Event, due uint64) {
	s.added++
	entry := scheduled{event: e.Bare(), due: due, serial: s.added}
	if e.HasPayload() {
		entry.payload = new(model.Batch)
		entry.payload.Append(from, e)
	}
	s.due = append(s.due, entry)
	heap.Push(s, nil)
}

func (s *schedule) emitUntil(r *Record, time uint64) {
	for len(s.due) > 0 && s.due[0].due <= time {
		s.emitFirst(r)
	}
}

func (s *schedule) emitFirst(r *Record) {
	e := &s.due[0].event
	if payload := s.due[0].payload; payload != nil {
		// Appending moves the payload into the batch; the event itself goes elsewhere.
		events := r.Batch.Events
		r.Batch.Events = nil
		r.Batch.Append(payload, &payload.Events[0])
		e = &r.Batch.Events[0]
		r.Batch.Events = events
	}
	r.emit(e)
	r.stage.lastTime = max(r.stage.lastTime, e.Time)
	heap.Pop(s)
}
