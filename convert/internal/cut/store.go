package cut

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"unsafe"

	"github.com/tracecvt/tracecvt/convert/internal/cut/halves"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Store holds a trace in a scratch file, from which many cuts each read only what they keep. Its
// calls are paired and its requests say how they end, so that no cut has to look further on.
type Store struct {
	// Defs pin the ranks and the origin, as after [KeepOrigin].
	Defs *model.Definitions
	// Ledger is that of the copy into the store.
	Ledger *model.Ledger

	spool   *scratch.Spool
	jobs    int
	block   int    // events
	lanes   []lane // by location
	events  extent
	outlook halves.Outlook
}

// lane is the stored events of one location, from some point on. A copy reads on by itself.
type lane struct {
	blocks    scratch.Queue
	taken     int    // of the first block
	next      uint64 // the time of the first event
	hasEvents bool
}

// NewStore reads the source through the tables. It shows every event to see, each location's in
// order and with the number of those before them.
func NewStore(ctx context.Context, source model.Source, options flow.Options, see func(events []model.Event, before int64)) (*Store, error) {
	spool, err := scratch.NewSpool(scratch.Folder(ctx), 0)
	if err != nil {
		return nil, err
	}
	s := &Store{spool: spool, jobs: options.Jobs}
	var extents []extent
	sink := &consume.ByLocation{Takes: consume.Everything(), Start: func(defs *model.Definitions, _ *model.Ledger) error {
		n := defs.Locations.Len() + 1
		s.Defs, s.lanes, s.outlook, extents = defs, make([]lane, n), halves.NewOutlook(defs), make([]extent, n)
		s.block = min(max(128<<10/n, 16), 512) // a block of each location has to fit into memory
		return nil
	}}
	sink.Takes.Matchable, sink.Takes.EarlyDetails = true, true
	sink.Writer = func(loc location) model.Writer {
		s.lanes[loc].blocks = *spool.NewQueue()
		return &laneWriter{store: s, lane: &s.lanes[loc], shown: &extents[loc], see: see, pending: scratch.NewBatch()}
	}
	asCut := &flow.Table{Concurrent: true, NeedsCalls: true, Start: declareCut}
	dropDerived(asCut)
	options.Tables = append(slices.Clip(options.Tables), asCut)
	s.Ledger, err = lower.Copy(ctx, sink, source, options)
	if err != nil {
		return nil, errors.Join(err, spool.Close())
	}
	for _, shown := range extents {
		s.events.add(shown)
	}
	pinOrigin(s.Defs, s.events)
	return s, nil
}

// Close removes the scratch file.
func (s *Store) Close() error { return s.spool.Close() }

// Span returns the origin, and the time at which the last event is over.
func (s *Store) Span() (origin, last uint64) { return s.Defs.Clock.Start, s.events.last }

// First returns the time of the first event that a viewer would show.
func (s *Store) First() uint64 { return s.events.first }

type laneWriter struct {
	store   *Store
	lane    *lane
	shown   *extent // of the events from which a viewer counts time
	see     func([]model.Event, int64)
	count   int64
	latest  uint64
	pending *model.Batch
}

func (w *laneWriter) Write(b *model.Batch) error {
	if !w.lane.hasEvents {
		w.lane.next, w.lane.hasEvents = b.Events[0].Time, true
	}
	w.see(b.Events, w.count)
	w.count += int64(len(b.Events))
	for i := range b.Events {
		e := &b.Events[i]
		w.latest = max(w.latest, e.Time)
		if !w.shown.isKnown && e.Kind.Class() != model.NativeEvent.Class() {
			*w.shown = extent{e.Time, e.Time, true}
		}
		if halves.IsShared(e.Kind) {
			w.store.outlook.Note(e, w.latest)
			w.shown.last = max(w.shown.last, relate.End(e))
		}
		w.pending.Append(b, e)
		if len(w.pending.Events) == w.store.block {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *laneWriter) flush() error {
	defer w.pending.Reset()
	return w.lane.blocks.Push(w.pending)
}

func (w *laneWriter) Close() error {
	defer scratch.Recycle(w.pending)
	w.shown.last = max(w.shown.last, w.latest)
	return w.flush()
}

// readUntil reads the next events into the empty batch b, and stops before the first one after a time.
func (l *lane) readUntil(b *model.Batch, time uint64) error {
	if !l.hasEvents || l.next > time {
		return io.EOF
	}
	atBlock := l.blocks
	if err := l.blocks.Pop(b); err != nil {
		l.hasEvents = false
		return err
	}
	first, end := l.taken, l.taken
	for end < len(b.Events) && b.Events[end].Time <= time {
		end++
	}
	l.taken = 0
	if end < len(b.Events) {
		l.blocks, l.taken, l.next = atBlock, end, b.Events[end].Time
	}
	b.Events = b.Events[:end]
	if first > 0 {
		b.Events = slices.Delete(b.Events, 0, first)
	}
	return nil
}

// Locations returns a source with all events of some locations.
func (s *Store) Locations(locations []location) model.Source {
	return s.source(locations, func(loc location, _ *model.Ledger) readFunc {
		rest := s.lanes[loc]
		return func(b *model.Batch) error { return rest.readUntil(b, math.MaxUint64) }
	})
}

// source has a stream for each of the locations that has events.
func (s *Store) source(locations []location, open func(location, *model.Ledger) readFunc) model.Source {
	streams := topology.StreamEach(slices.DeleteFunc(slices.Clone(locations), func(loc location) bool { return !s.lanes[loc].hasEvents }))
	for i := range streams {
		streams[i].Overhead = s.block * int(unsafe.Sizeof(model.Event{}))
	}
	return storedSource{s.Defs, streams, open}
}

type storedSource struct {
	defs    *model.Definitions
	streams []model.Stream
	open    func(location, *model.Ledger) readFunc
}

func (s storedSource) Definitions() *model.Definitions { return s.defs }
func (s storedSource) Findings() *model.Ledger         { return nil }
func (s storedSource) Streams() []model.Stream         { return s.streams }
func (s storedSource) Close() error                    { return nil }

func (s storedSource) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	return s.open(s.streams[stream].Locations[0], options.Ledger), nil
}

// readFunc is a model.Reader with nothing to close. It is called again if it gives no events.
type readFunc func(b *model.Batch) error

func (read readFunc) Read(b *model.Batch) (err error) {
	for err == nil && len(b.Events) == 0 {
		b.Reset()
		err = read(b)
	}
	return err
}

func (readFunc) Close() error { return nil }
