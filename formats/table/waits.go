package table

import (
	"context"
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/waiting"
	"github.com/tracecvt/tracecvt/model"
)

// wait is the time that one row has lost.
type wait struct {
	nanoseconds int64
	pattern     waiting.Pattern
	awaited     timeline.Loc
}

func (w *encoder) waitColumns(row *wait) []column {
	return []column{
		further(waitGroup, "wait_ns", intColumn, func() model.Value { return timeline.Int(row.nanoseconds) }),
		further(waitGroup, "wait_pattern", textColumn, func() model.Value {
			if row.awaited == 0 {
				return null
			}
			return w.word(row.pattern.String())
		}),
		further(waitGroup, "wait_for_rank", smallColumn, func() model.Value { return w.peer(row.awaited) }),
	}
}

// waits stands in front of a table's sink. A wait may be found long after its call has ended, so the
// events go to a scratch file first, and the waits to another that sorts them. Then the table reads both.
type waits struct {
	sink
	encoder *encoder
	folder  string
	events  *scratch.Spool
	sorter  *scratch.Sorter
	finder  *waiting.Finder
	found   model.Batch // waits, as events that the sorter takes

	sorted model.Reader // nil at its end
	next   int          // in found
	// begun has the waits that have started and whose rows are still to come.
	begun map[callID]wait
}

func (s *waits) Begin(defs *model.Definitions, ledger *model.Ledger) (streams []model.Stream, err error) {
	s.finder, s.begun = waiting.New(defs, ledger, false, s.note), map[callID]wait{}
	s.events, err = scratch.NewSpool(s.folder, 1)
	if err != nil {
		return nil, err
	}
	s.sorter, err = scratch.NewSorter(s.folder, 1)
	if err != nil {
		return nil, err
	}
	return s.sink.Begin(defs, ledger)
}

// note keeps a wait under the number by which its row will ask: that of its call, or the time of its collective.
func (s *waits) note(w *waiting.Wait) {
	number, ofCollectives := w.Call, s.encoder.kinds.Has(model.Collective)
	if ofCollectives {
		number = w.Start
	}
	if ofCollectives && w.Pattern >= waiting.Barrier || !ofCollectives && w.Call != 0 {
		*s.found.Add(model.Collective, w.At, w.Start).Collective() = model.CollectiveArgs{
			Duration: w.Ticks, Request: number, Root: w.For, Op: model.CollectiveOp(w.Pattern),
		}
	}
}

func (s *waits) sortFound(ctx context.Context) error {
	defer s.found.Reset()
	for i := range s.found.Events {
		if err := s.sorter.Add(ctx, 0, &s.found, &s.found.Events[i]); err != nil {
			return err
		}
	}
	return nil
}

func (s *waits) Open(int, int) (model.Writer, error) {
	return consume.Writer(func(b *model.Batch) error {
		s.finder.Take(b.Events)
		return errors.Join(s.sortFound(context.Background()), s.events.Write(0, b))
	}), nil
}

func (s *waits) End(ctx context.Context) error {
	const batchEvents = 4096
	s.finder.Finish()
	if err := errors.Join(s.sortFound(ctx), s.sorter.Finish(ctx)); err != nil {
		return err
	}
	s.sorted = s.sorter.Reader(0, batchEvents)
	table, err := s.sink.Open(0, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(s.events.Replay(ctx, 0, table.Write), table.Close()); err != nil {
		return err
	}
	return s.sink.End(ctx)
}

// Close removes the scratch files.
func (s *waits) Close() (err error) {
	if s.events != nil {
		err = s.events.Close()
	}
	if s.sorter != nil {
		err = errors.Join(err, s.sorter.Close())
	}
	s.events, s.sorter = nil, nil
	return errors.Join(err, s.sink.Close())
}

// readUntil takes the waits that start no later than a time.
func (s *waits) readUntil(time uint64) {
	for {
		for ; s.next < len(s.found.Events); s.next++ {
			e := &s.found.Events[s.next]
			if e.Time > time {
				return
			}
			c := e.Collective()
			id := callID{e.Location, c.Request}
			length := s.encoder.EndOf(e) - s.encoder.Nanoseconds(e.Time)
			s.begun[id] = wait{s.begun[id].nanoseconds + length, waiting.Pattern(c.Op), c.Root}
		}
		if s.sorted == nil {
			return
		}
		s.found.Reset()
		s.next = 0
		err := s.sorted.Read(&s.found)
		if err != nil {
			s.sorted = nil
		}
		if !errors.Is(err, io.EOF) {
			s.encoder.Fail(err)
		}
	}
}

// ofCall takes a Leave, and the number of its call.
func (s *waits) ofCall(e *model.Event, number uint64) wait {
	s.readUntil(e.Time)
	id := callID{e.Location, number}
	found := s.begun[id]
	delete(s.begun, id)
	return found
}

func (s *waits) ofCollective(e *model.Event) wait {
	if e.Collective().Duration == 0 { // the next one may start at the same time
		return wait{}
	}
	return s.ofCall(e, e.Time)
}
