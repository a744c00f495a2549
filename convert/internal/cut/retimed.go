package cut

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// resortedEvents is how many events the locations of a stream share in memory while it is sorted again.
	resortedEvents = 1 << 13
	// resortedCost keeps the streams few that are open at once with a scratch file each.
	resortedCost = 1 << 20
)

// retiming gives a trace other times before anything interprets them. A handler would be too late:
// by then the end of the trace has closed the open calls.
type retiming struct {
	clock model.Clock
	notes []model.Note
	// moves and move are nil if no event moves. move wraps the reader of a location for which moves holds.
	moves func(location) bool
	move  func(at location, reader model.Reader, ledger *model.Ledger) model.Reader
}

type retimed struct {
	model.Source
	*retiming
	ctx     context.Context
	defs    model.Definitions
	streams []model.Stream
}

// over returns the function for flow.Table.Source.
func (r *retiming) over(ctx context.Context) func(model.Source) model.Source {
	return func(source model.Source) model.Source {
		s := &retimed{Source: source, retiming: r, ctx: ctx, defs: *source.Definitions(), streams: slices.Clone(source.Streams())}
		s.defs.Clock = r.clock
		for i, stream := range s.streams {
			if len(stream.Locations) > 1 && r.changes(stream) {
				s.streams[i].Overhead += resortedCost
			}
		}
		return s
	}
}

func (r *retiming) changes(stream model.Stream) bool {
	return r.moves != nil && slices.ContainsFunc(stream.Locations, r.moves)
}

func (s *retimed) Definitions() *model.Definitions { return &s.defs }
func (s *retimed) Streams() []model.Stream         { return s.streams }

func (s *retimed) Findings() *model.Ledger {
	all := new(model.Ledger)
	if found := s.Source.Findings(); found != nil {
		all.Merge(found)
	}
	for _, note := range s.notes {
		all.Note(note)
	}
	return all
}

func (s *retimed) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	reader, err := s.Source.Open(stream, options)
	if err != nil || !s.changes(s.streams[stream]) {
		return reader, err
	}
	each := func(at location, reader model.Reader) model.Reader {
		if !s.moves(at) {
			return reader
		}
		return s.move(at, reader, options.Ledger)
	}
	locations := s.streams[stream].Locations
	if len(locations) == 1 {
		return each(locations[0], reader), nil
	}
	interruptible := changed{reader, func(*model.Batch) error { return context.Cause(s.ctx) }}
	laneEvents := min(max(resortedEvents/len(locations), 16), 1024)
	return scratch.Resort(scratch.Folder(s.ctx), interruptible, locations, laneEvents, options.Events, each)
}

// changed is a reader whose batches pass through a function.
type changed struct {
	model.Reader
	change func(b *model.Batch) error
}

func (c changed) Read(b *model.Batch) error {
	readErr := c.Reader.Read(b)
	if err := c.change(b); err != nil {
		return err
	}
	return readErr
}

// eachEvent returns a reader whose events pass through a function. Snapshots and summaries do not.
func eachEvent(reader model.Reader, change func(e *model.Event)) model.Reader {
	return changed{reader, func(b *model.Batch) error {
		for i := range b.Events {
			if e := &b.Events[i]; !e.Kind.IsDerived() {
				change(e)
			}
		}
		return nil
	}}
}
