package cut

import (
	"context"
	"errors"
	"io"
	"math"
	"sync/atomic"

	"github.com/tracecvt/tracecvt/convert/internal/cut/halves"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Rest is a stored trace from some time on. Of what came before, it has only the events of what is
// still open or in flight, so that a window at its start costs what it keeps.
type Rest struct {
	From uint64
	Next uint64 // the time of the first event

	store  *Store
	lanes  []restLane // by location
	sequel *halves.Sequel
}

type restLane struct {
	lane
	carried model.Batch
	// path is the call path that calling contexts have shown last, and sampler what took the last sample.
	path    callContext
	sampler model.Ref[model.Sampler]
}

// Whole returns the rest that is all of the trace.
func (s *Store) Whole() *Rest {
	r := &Rest{Next: math.MaxUint64, store: s, lanes: make([]restLane, len(s.lanes)), sequel: new(halves.Sequel)}
	for loc, l := range s.lanes {
		r.lanes[loc].lane = l
		if l.hasEvents {
			r.Next = min(r.Next, l.next)
		}
	}
	return r
}

// Piece is the window at the start of a [Rest], as a valid trace.
type Piece struct {
	// Source and Table make the trace.
	Source model.Source
	Table  *flow.Table
	// End is where open calls are closed and the next piece starts. It may be moved up to Next,
	// the time of the first event after the piece.
	End, Next uint64
	IsLast    bool
	// Events counts those of the window, and Carried those from before it.
	Events, Carried int64

	rest   *Rest
	window *window
	sequel *halves.Sequel
	after  []atomic.Pointer[restLane] // by location, once it has been read to the end
}

// Until returns the piece with the events up to and including a time.
func (r *Rest) Until(ctx context.Context, to uint64) (*Piece, error) {
	s := r.store
	if to >= s.events.last {
		to = math.MaxUint64
	}
	p := &Piece{rest: r, window: &window{from: r.From, to: to}, after: make([]atomic.Pointer[restLane], len(r.lanes))}
	all := topology.OneStream(s.Defs)[0].Locations
	p.Source = s.source(all, p.open)
	if err := p.makeFirstPass(ctx, all); err != nil {
		return nil, err
	}
	p.End = to + 1
	if p.IsLast {
		p.End = s.events.last
	}
	p.Table = &flow.Table{Cause: outsideWindow, Start: p.declare}
	p.Table.On[model.DefMarker] = func(r *flow.Record) error {
		shown := window{from: p.window.from, to: p.End - 1}
		if p.IsLast {
			shown.to = math.MaxUint64
		}
		return shown.clipMarker(r)
	}
	return p, nil
}

func (p *Piece) declare(defs *model.Definitions) error {
	if !p.IsLast {
		declareRange(&defs.Clock, defs.Clock.Start, p.End)
	}
	return nil
}

func (p *Piece) makeFirstPass(ctx context.Context, all []location) error {
	s, w := p.rest.store, p.window
	pass := &windowPass{window: w, streams: p.Source.Streams()}
	if err := pass.start(s.Defs); err != nil {
		return err
	}
	p.sequel = pass.operations.Continue(p.rest.sequel, s.outlook, w.to)
	var events atomic.Int64
	lanes := make([]lane, len(all))
	sifted := s.source(all, func(loc location, _ *model.Ledger) readFunc {
		lanes[loc] = p.rest.lanes[loc].lane
		read := p.rest.lanes[loc].reader(&lanes[loc], w.to)
		return func(b *model.Batch) error {
			err := read(b)
			events.Add(int64(len(b.Events)))
			if errors.Is(err, io.EOF) && lanes[loc].hasEvents {
				b.Add(model.Comment, loc, lanes[loc].next) // shows that the location goes on
			}
			if failure := pass.sift(b); failure != nil {
				return failure
			}
			return err
		}
	})
	sink := &consume.InOrder{Takes: consume.Everything(), Take: func(b *model.Batch) error {
		for i := range b.Events {
			if e := &b.Events[i]; e.Time <= w.to {
				pass.take(e)
			}
		}
		return nil
	}}
	if _, err := lower.Copy(ctx, sink, sifted, flow.Options{Jobs: s.jobs}); err != nil {
		return err
	}
	pass.states.Carry(p.sequel)
	pass.finish()
	p.IsLast, p.Next = true, math.MaxUint64
	for loc, l := range lanes {
		p.Carried += int64(len(p.rest.lanes[loc].carried.Events))
		if l.hasEvents {
			p.IsLast, p.Next = false, min(p.Next, l.next)
		}
	}
	p.Events = events.Load() - p.Carried
	return nil
}

// reader reads the carried events as one batch, and then from a copy of the lane up to a time.
func (r *restLane) reader(from *lane, to uint64) readFunc {
	isBegun := false
	return func(b *model.Batch) error {
		if isBegun {
			return from.readUntil(b, to)
		}
		isBegun = true
		for i := range r.carried.Events {
			b.Append(&r.carried, &r.carried.Events[i])
		}
		return nil
	}
}

// Rest returns what follows the piece.
func (p *Piece) Rest() (*Rest, error) {
	r := &Rest{From: p.End, Next: p.Next, store: p.rest.store, lanes: make([]restLane, len(p.after)), sequel: p.sequel}
	for _, stream := range p.Source.Streams() {
		loc := stream.Locations[0]
		if p.after[loc].Load() == nil { // nobody has read it
			err := scratch.Drain(p.open(loc, new(model.Ledger)), func(*model.Batch) error { return nil })
			if err != nil {
				return nil, err
			}
		}
		r.lanes[loc] = *p.after[loc].Load()
	}
	return r, nil
}

// pieceReader reads one location of a piece, and gathers what the next one needs of it.
type pieceReader struct {
	*Piece
	at            location
	ledger        *model.Ledger
	cursor        windowCursor
	carriedCursor halves.Cursor
	left          restLane
}

func (p *Piece) open(loc location, ledger *model.Ledger) readFunc {
	before := &p.rest.lanes[loc]
	r := &pieceReader{Piece: p, at: loc, ledger: ledger, left: restLane{lane: before.lane, sampler: before.sampler}}
	read, isBegun := before.reader(&r.left.lane, p.window.to), false
	return func(b *model.Batch) error {
		err := read(b)
		r.filter(b)
		if !isBegun {
			isBegun, r.cursor.phase = true, halves.Inside
			r.resumePath(b, before.path)
		}
		if errors.Is(err, io.EOF) {
			r.close(b)
		}
		return err
	}
}

func (r *pieceReader) filter(b *model.Batch) {
	kept := 0
	for i := range b.Events {
		e := &b.Events[i]
		if e.Kind != model.Leave && r.carriedCursor.Next(&r.sequel.Carried, e) == halves.Restate {
			r.left.carried.Append(b, e)
		}
		isPlainCall := e.Kind <= model.Leave && e.Time >= r.window.from // and so has no verdict
		if !isPlainCall && !r.keeps(e) {
			continue
		}
		if kept != i {
			b.Events[kept] = *e
		}
		kept++
	}
	b.Events = b.Events[:kept]
}

func (r *pieceReader) keeps(e *model.Event) bool {
	if e.Kind == model.ContextSample {
		r.left.sampler = e.Context().Sampler
	}
	fate := r.window.judge(r.rest.store.Defs, e, &r.cursor)
	if fate == isRestated {
		r.added(e, restated)
		r.cursor.path.stale = true
	}
	return fate == isKept || fate == isRestated
}

// added accounts for an event at an edge. A request is in one piece only, so its two ends stand for those that were read.
func (r *pieceReader) added(e *model.Event, cause model.Cause) {
	r.ledger.Add(model.Repaired, e.Kind, cause)
	if part := relate.OperationPart(e.Kind); part == nil || part.Family != relate.OperationPart(model.Isend).Family {
		e.Origin = model.Added
	}
}

// resumePath restates the frames that only samples have shown.
func (r *pieceReader) resumePath(b *model.Batch, path callContext) {
	r.cursor.path.stale = r.window.from > 0
	if path != r.cursor.path.current && r.left.hasEvents {
		r.sample(b, r.window.from, path, restated)
	}
}

func (r *pieceReader) sample(b *model.Batch, time uint64, path callContext, cause model.Cause) {
	if path == 0 || r.left.sampler == 0 {
		return
	}
	e := b.Add(model.ContextSample, r.at, time)
	*e.Context() = model.ContextArgs{Context: path, Sampler: r.left.sampler, Unwind: 1}
	r.cursor.path.keep(r.rest.store.Defs, e)
	r.added(e, cause)
}

func (r *pieceReader) close(b *model.Batch) {
	endings := r.window.endings[r.at]
	if len(endings) == 0 && r.left.hasEvents { // sampled frames last until the location's last event
		r.sample(b, r.End, r.cursor.path.current, closedAtEnd)
	}
	for _, e := range endings {
		e.Time = r.End
		r.added(&e, closedAtEnd)
		b.Events = append(b.Events, e)
	}
	r.left.path = r.cursor.path.current
	r.after[r.at].Store(&r.left)
}
