package relate

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

var wildTime = model.Cause{Code: "time-wild", Fields: "time", Reason: "stamped later than the events after it; moved to the time of the next one"}

// mostWild is how many events may share one wild timestamp. More than that are a clock that was set back.
const mostWild = 4096

// Steady reads a stream with its wild timestamps mended: those that lie after the next two, and
// would otherwise drag all later events along, in a merge or wherever time has to ascend.
func Steady(reader model.Reader, ledger *model.Ledger) model.Reader {
	return &steady{Reader: reader, ledger: ledger, effect: model.FieldLost}
}

// Steadier is [Steady] for one location and a user who has asked for the repair. It holds more
// events back, and so also mends a short burst of different wild times.
func Steadier(reader model.Reader, ledger *model.Ledger) model.Reader {
	return &steady{Reader: reader, ledger: ledger, effect: model.Repaired, burst: 64}
}

type steady struct {
	model.Reader
	ledger *model.Ledger
	effect model.Effect
	burst  int // how many events in a row may have different wild times
	// queue holds the batches that have been read and not handed on, of which the first checked
	// have been searched for wild times.
	queue, spare []*model.Batch
	checked      int
	err          error  // what ended the stream
	latest       uint64 // the time of the last event that was checked
	handedOn     uint64 // and of the last one that was handed on
}

func (s *steady) Read(b *model.Batch) error {
	for !s.isFirstSettled() {
		if s.checked == len(s.queue) && !s.readMore() {
			break
		}
		s.check()
	}
	if len(s.queue) == 0 {
		return s.err
	}
	first := s.queue[0]
	s.handedOn = lastTime(first)
	*b, *first = *first, *b
	s.queue = append(s.queue[:0], s.queue[1:]...)
	s.spare = append(s.spare, first)
	s.checked--
	if len(s.queue) == 0 {
		return s.err
	}
	return nil
}

func (s *steady) Close() error {
	scratch.Recycle(s.spare...)
	s.spare = nil
	return s.Reader.Close()
}

func lastTime(b *model.Batch) uint64 { return b.Events[len(b.Events)-1].Time }

// isFirstSettled reports whether the last events of the first batch can no longer turn out wild.
func (s *steady) isFirstSettled() bool {
	followers := 0
	for i := 1; i < s.checked; i++ {
		followers += len(s.queue[i].Events)
		if lastTime(s.queue[i]) != lastTime(s.queue[0]) && followers > s.burst || followers > mostWild {
			return true
		}
	}
	return false
}

func (s *steady) readMore() bool {
	for s.err == nil {
		if len(s.spare) == 0 {
			s.spare = append(s.spare, scratch.NewBatch())
		}
		b := s.spare[len(s.spare)-1]
		b.Reset()
		s.err = s.Reader.Read(b)
		if len(b.Events) > 0 {
			s.spare = s.spare[:len(s.spare)-1]
			s.queue = append(s.queue, b)
			return true
		}
	}
	return false
}

// check searches the next batch for an event that is earlier than the one before it.
func (s *steady) check() {
	events, latest := s.queue[s.checked].Events, s.latest
	for i := range events {
		time := events[i].Time
		if time < latest && !events[i].Kind.IsDerived() {
			s.judge(position{s.checked, i}, latest)
			s.judgeBurst(position{s.checked, i})
		}
		latest = time
	}
	s.latest = latest
	s.checked++
}

// position is the place of an event in the queue.
type position struct{ batch, index int }

func (s *steady) before(p *position) *model.Event {
	if p.index == 0 && p.batch > 0 {
		*p = position{p.batch - 1, len(s.queue[p.batch-1].Events)}
	}
	if p.index == 0 {
		return nil
	}
	p.index--
	return &s.queue[p.batch].Events[p.index]
}

func (s *steady) after(p *position) *model.Event {
	p.index++
	if p.index == len(s.queue[p.batch].Events) {
		*p = position{p.batch + 1, 0}
		if p.batch == len(s.queue) && !s.readMore() {
			return nil
		}
	}
	return &s.queue[p.batch].Events[p.index]
}

// judge decides whether the events at the time suspect, which precede an earlier one, are wild.
// If not, it is the later event that is out of place.
func (s *steady) judge(at position, suspect uint64) {
	next, previous := s.queue[at.batch].Events[at.index].Time, s.handedOn
	var wild []*model.Event
	p := at
	for e := s.before(&p); e != nil; e = s.before(&p) {
		if e.Time != suspect {
			previous = e.Time
			break
		}
		if len(wild) == mostWild || e.Kind.IsDerived() {
			return
		}
		wild = append(wild, e)
	}
	if previous > next {
		return
	}
	later := s.after(&at)
	for n := 0; later != nil && later.Time == next && n < mostWild; n++ {
		later = s.after(&at)
	}
	// At the end of a stream, only the size of the jump tells.
	if later == nil && suspect-next <= next-previous || later != nil && later.Time >= suspect {
		return
	}
	s.move(wild, next)
}

// judgeBurst takes the events before a position for wild that are later than most of those from there
// on, if they are fewer than these.
func (s *steady) judgeBurst(at position) {
	if s.burst == 0 {
		return
	}
	next := s.queue[at.batch].Events[at.index].Time
	times, p := []uint64{next}, at
	for len(times) <= 2*s.burst {
		e := s.after(&p)
		if e == nil {
			break
		}
		times = append(times, e.Time)
	}
	slices.Sort(times)
	var wild []*model.Event
	middle := times[len(times)/2]
	for e := s.before(&at); e != nil; e = s.before(&at) {
		if e.Time <= middle {
			next = max(next, e.Time)
			break
		}
		if len(wild) == len(times)/2 {
			return
		}
		wild = append(wild, e)
	}
	s.move(wild, next)
}

func (s *steady) move(wild []*model.Event, time uint64) {
	for _, e := range wild {
		e.Time = time
		s.ledger.Add(s.effect, e.Kind, wildTime)
	}
}
