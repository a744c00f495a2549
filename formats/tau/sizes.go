package tau

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Where a program ignores the status of a receive, TAU records the size of its buffer. Only the
// send then knows the size of the message.

var bufferSize = model.Cause{Code: "receive-size-from-send", Fields: "bytes", Reason: "TAU recorded the size of its buffer, so it gets the size of its send"}

// correction is the right size of a location's receive, which count from 0.
type correction struct{ receive, size uint64 }

// correctedSource gives the receives of a source their right sizes.
type correctedSource struct {
	model.Source
	corrections [][]correction // by location, in order
}

// withSentSizes matches the messages of a source, and corrects the receives that exceed their sends.
func withSentSizes(ctx context.Context, source model.Source) (model.Source, error) {
	type half struct {
		at topology.Loc
		correction
	}
	defs := source.Definitions()
	s := &correctedSource{source, make([][]correction, defs.Locations.Len()+1)}
	receives := make([]uint64, len(s.corrections))
	matcher := relate.NewMatcher[half](topology.New(defs))
	var count int64
	all := mergeStreams(source)
	err := scratch.Drain(all, func(b *model.Batch) error {
		for i := range b.Events {
			e := &b.Events[i]
			if !relate.IsHalf(e) {
				continue
			}
			received := half{e.Location, correction{receives[e.Location], e.Message().Bytes}}
			if e.Kind == model.Recv {
				receives[e.Location]++
			}
			// A half without a peer can never match.
			if e.Message().Peer == 0 || matcher.Waiting() >= mostWaiting {
				continue
			}
			sent, found := matcher.Pair(e, received)
			if e.Kind == model.Send {
				sent, received = received, sent
			}
			if found && received.size > sent.size {
				s.corrections[received.at] = append(s.corrections[received.at], correction{received.receive, sent.size})
				count++
			}
		}
		return context.Cause(ctx)
	})
	if err := errors.Join(err, all.Close()); err != nil {
		return nil, err
	}
	if matcher.Waiting() >= mostWaiting {
		fault.Warn(source.Findings(), matchingStopped, 1, "")
	}
	if count == 0 {
		return source, nil
	}
	for _, list := range s.corrections {
		slices.SortFunc(list, func(a, b correction) int { return cmp.Compare(a.receive, b.receive) })
	}
	source.Findings().Note(bufferSize.Note(model.Repaired, model.Recv, count, ""))
	return s, nil
}

const mostWaiting = 1 << 19

var matchingStopped = model.Cause{Code: "matching-stopped", Reason: "too many messages lack their other half, so later receives keep the size that TAU recorded"}

// mergeStreams reads all events in time order. Damage is left to the reading that follows.
func mergeStreams(source model.Source) model.Reader {
	const budget = 32 << 20
	readers := make([]model.Reader, len(source.Streams()))
	share := min(max(budget/max(len(readers), 1), 2<<10), 128<<10)
	options := model.ReadOptions{Events: share / 256, Buffer: share / 2, Workers: 1, Ledger: new(model.Ledger), Progress: func(int64) {}}
	for i := range readers {
		readers[i] = fault.OpenSalvaged(source, i, options)
	}
	return scratch.Merge(readers, 1024)
}

func (s *correctedSource) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	reader, err := s.Source.Open(stream, options)
	if err != nil {
		return nil, err
	}
	return &correctedReader{reader, s.corrections, map[topology.Loc]*progress{}}, nil
}

type correctedReader struct {
	model.Reader
	corrections [][]correction
	locations   map[topology.Loc]*progress
}

type progress struct {
	receives uint64
	rest     []correction
}

func (r *correctedReader) Read(b *model.Batch) error {
	err := r.Reader.Read(b)
	for i := range b.Events {
		e := &b.Events[i]
		if e.Kind != model.Recv || r.corrections[e.Location] == nil {
			continue
		}
		p := r.locations[e.Location]
		if p == nil {
			p = &progress{rest: r.corrections[e.Location]}
			r.locations[e.Location] = p
		}
		if len(p.rest) > 0 && p.rest[0].receive == p.receives {
			e.Message().Bytes = p.rest[0].size
			p.rest = p.rest[1:]
		}
		p.receives++
	}
	return err
}
