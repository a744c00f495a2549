package flow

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
	locations []Location
	state     any
	lastTime  uint64
	isOpen    bool
	skipping  bool
	later     schedule
	waiting   holding
	// rest is the part of a batch that was put off because the handlers added so much, and restErr
	// is what came with it.
	rest     *model.Batch
	restErr  error
	hasEnded bool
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
	p.out = append(p.out, p.in[p.copied:p.current]...)
	p.copied = p.current
}

func (p *pass) emit(e *model.Event) {
	p.catchUp()
	p.out = append(p.out, *e)
}

func (s *stage) Read(b *model.Batch) error {
	for {
		goesOn, err := s.waiting.take(b, s.hasEnded)
		if err == nil && !goesOn && !s.hasEnded {
			goesOn, err = s.advance(b)
		}
		switch {
		case err != nil:
			b.Reset() // these events have not passed the table
			return err
		case s.hasEnded && s.waiting.isEmpty():
			return io.EOF
		case goesOn:
			return nil
		}
	}
}

// advance runs the next batch through the table, and reports whether it may go on.
func (s *stage) advance(b *model.Batch) (goesOn bool, err error) {
	if s.rest != nil && len(s.rest.Events) > 0 {
		*b, *s.rest = *s.rest, *b
		err = s.restErr
	} else {
		err = s.Reader.Read(b)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	s.restErr = err
	if err := s.handleBatch(b); err != nil {
		return false, err
	}
	return s.waiting.offer(b, s.run)
}

func (s *stage) handleBatch(b *model.Batch) error {
	if !s.table.Concurrent {
		s.table.mutex.Lock()
		defer s.table.mutex.Unlock()
	}
	if s.table.Sift != nil {
		if err := s.table.Sift(b); err != nil {
			return err
		}
	}
	r := records.Get().(*Record)
	defer records.Put(r)
	r.Defs, r.Ledger, r.Batch, r.table, r.stage = s.run.defs, s.run.ledger, b, s.table.Table, s
	r.in, r.out, r.copied = b.Events, r.out[:0], 0
	defer r.tally.flush(r.Ledger)
	if !s.isOpen && s.table.Open != nil {
		s.isOpen = true
		if err := s.table.Open(r); err != nil {
			return err
		}
	}
	if err := s.handleEvents(r); err != nil {
		return err
	}
	r.current = len(r.in)
	if r.current > 0 {
		s.lastTime = max(s.lastTime, r.in[r.current-1].Time)
	}
	s.hasEnded = s.skipping || s.restErr != nil && (s.rest == nil || len(s.rest.Events) == 0)
	if s.hasEnded {
		if err := s.finish(r); err != nil {
			return err
		}
	}
	if r.copied == 0 && len(r.out) == 0 {
		b.Events = r.in
		return nil
	}
	r.catchUp()
	b.Events, r.out = r.out, b.Events
	return nil
}

func (s *stage) handleEvents(r *Record) error {
	handlers, skim, in := &s.table.On, s.table.Skim, r.in
	// One sample can stand for thousands of calls, so a batch is not allowed to grow at will.
	most := 4*len(in) + 256
	for i := 0; i < len(in); i++ {
		if skim != nil && len(s.later.due) == 0 {
			i += skim(r, in[i:])
			if i == len(in) {
				break
			}
		}
		e := &in[i]
		handler := handlers[e.Kind]
		if handler == nil && len(s.later.due) == 0 {
			continue
		}
		r.current = i
		s.later.emitUntil(r, e.Time)
		if handler == nil {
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
		if s.skipping || len(r.out) > most {
			s.stopAfter(r, i)
			break
		}
	}
	return nil
}

// stopAfter drops the events that had already been read when a handler ended the stream, or else
// puts them off.
func (s *stage) stopAfter(r *Record, last int) {
	if s.rest == nil {
		s.rest = new(model.Batch)
	}
	for i := last + 1; i < len(r.in); i++ {
		r.Event, r.dropped = &r.in[i], false
		if s.skipping {
			r.Drop()
		} else {
			s.rest.Append(r.Batch, r.Event)
		}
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
