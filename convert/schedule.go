package convert

import (
	"slices"
	"sort"

	"github.com/tracecvt/tracecvt/model"
)

// schedule holds the events that handlers have added for later, the earliest first.
type schedule []scheduled

type scheduled struct {
	event   model.Event
	payload *model.Batch // holds the event instead, if it has a payload
}

func (s *schedule) add(from *model.Batch, e *model.Event) {
	entry := scheduled{event: e.Bare()}
	if e.HasPayload() {
		entry.payload = new(model.Batch)
		entry.payload.Append(from, e)
	}
	place := sort.Search(len(*s), func(i int) bool { return (*s)[i].event.Time > entry.event.Time })
	*s = slices.Insert(*s, place, entry)
}

func (s *schedule) emitUntil(r *Record, time uint64) {
	if len(*s) > 0 && (*s)[0].event.Time <= time {
		s.emitDue(r, time)
	}
}

func (s *schedule) emitDue(r *Record, time uint64) {
	all, due := *s, 0
	for ; due < len(all) && all[due].event.Time <= time; due++ {
		e := &all[due].event
		if payload := all[due].payload; payload != nil {
			// Appending moves the payload into the batch; the event itself goes elsewhere.
			events := r.Batch.Events
			r.Batch.Events = nil
			r.Batch.Append(payload, &payload.Events[0])
			e, r.Batch.Events = &r.Batch.Events[0], events
		}
		r.emit(e)
		r.stage.lastTime = max(r.stage.lastTime, e.Time)
	}
	if *s = all[due:]; due == len(all) {
		*s = all[:0]
	}
}
