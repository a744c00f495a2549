package convert

import (
	"errors"
	"io"
	"math"
	"sync"

	"github.com/tracecvt/tracecvt/model"
)

// stage runs one table over one stream.
type stage struct {
	model.Reader
	run       *run
	table     *running
	locations []model.Ref[model.Location]
	lastTime  uint64
	skipping  bool
	later     schedule
	waiting   holding
}

// pass is the work on one batch. Events stay where they are until one is dropped or added; from
// then on the result is built in out, a run of untouched events at a time.
type pass struct {
	stage   *stage
	in, out []model.Event
	copied  int // in[:copied] has been moved to out, or dropped
	current int
	tally   tally
	end     model.Event
}

var records = sync.Pool{New: func() any { return &Record{pass: new(pass)} }}

func (p *pass) catchUp() {
	p.out, p.copied = append(p.out, p.in[p.copied:p.current]...), p.current
}

func (p *pass) emit(e *model.Event) {
	p.catchUp()
	p.out = append(p.out, *e)
}

func (s *stage) Read(b *model.Batch) error {
	err := s.Reader.Read(b)
	if err != nil && !errors.Is(err, io.EOF) {
		b.Reset() // these events have not passed the table
		return err
	}
	if !s.table.Concurrent {
		s.table.mutex.Lock()
		defer s.table.mutex.Unlock()
	}
	r := records.Get().(*Record)
	defer records.Put(r)
	r.Defs, r.Ledger, r.Batch, r.table, r.stage = s.run.defs, s.run.ledger, b, s.table.Table, s
	defer r.tally.flush(r.Ledger)

	start := s.waiting.prepend(b)
	r.in, r.out, r.copied = b.Events[start:], r.out[:0], 0
	failure := s.handle(r)
	if s.skipping {
		err = io.EOF
	}
	if failure == nil && err != nil {
		failure = s.finish(r)
	}
	if failure != nil {
		b.Reset()
		return failure
	}
	switch {
	case r.copied == 0 && len(r.out) == 0:
		b.Events = b.Events[:start+len(r.in)]
	case start == 0:
		r.catchUp()
		b.Events, r.out = r.out, b.Events
	default:
		r.catchUp()
		b.Events = append(b.Events[:start], r.out...)
	}
	s.waiting.withhold(b, s.run.lookahead, err != nil)
	return err
}

func (s *stage) handle(r *Record) error {
	handlers, in := &s.table.On, r.in
	for i := range in {
		e := &in[i]
		handler := handlers[e.Kind]
		if handler == nil && len(s.later.due) == 0 {
			continue
		}
		r.current = i
		if s.later.emitUntil(r, e.Time); handler == nil {
			continue
		}
		kind := e.Kind
		r.Event, r.dropped = e, false
		if err := handler(r); err != nil {
			return err
		}
		if r.dropped {
			r.catchUp()
			r.copied++
		} else if e.Kind != kind && e.Origin == 0 {
			e.Origin = kind
		}
		if s.skipping {
			s.skipAfter(r, i)
			break
		}
	}
	if r.current = len(r.in); r.current > 0 {
		s.lastTime = max(s.lastTime, r.in[r.current-1].Time)
	}
	return nil
}

// skipAfter drops the events that had already been read when a handler ended the stream.
func (s *stage) skipAfter(r *Record, last int) {
	for i := last + 1; i < len(r.in); i++ {
		r.Event, r.dropped = &r.in[i], false
		r.Drop()
	}
	r.in = r.in[:last+1]
}

func (s *stage) finish(r *Record) error {
	s.later.emitUntil(r, math.MaxUint64)
	if s.table.Finish == nil {
		return nil
	}
	r.end = model.Event{Time: s.lastTime}
	r.Event = &r.end
	err := s.table.Finish(r)
	s.later.emitUntil(r, math.MaxUint64)
	return err
}
