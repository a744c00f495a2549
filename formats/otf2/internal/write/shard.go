package write

import (
	"context"
	"encoding/gob"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// learnt is what the events of one shard mean for the definitions. Its comments follow it.
type learnt struct {
	Results      map[int]streamResult
	Created      []int // handles
	Strings      []int // that events use
	UsesFallback bool
}

// savedComments are some comments of one stream. An empty list is the last.
type savedComments struct {
	Stream int
	List   []savedComment
}

type savedComment struct {
	Location topology.Loc
	Time     uint64
	Origin   model.Kind
	Text     []byte
}

// Save implements shard.Encoder.
func (s *sink) Save(ctx context.Context, streams []int, to *gob.Encoder) error {
	l := learnt{Results: map[int]streamResult{}, UsesFallback: s.router.usesFallback.Load()}
	for _, stream := range streams {
		l.Results[stream] = s.results[stream]
	}
	for handle := range s.isCreated {
		if s.isCreated[handle].Load() {
			l.Created = append(l.Created, handle)
		}
	}
	for ref := range s.strings {
		if s.strings[ref].Load() {
			l.Strings = append(l.Strings, ref)
		}
	}
	err := to.Encode(l)
	for i := 0; i < len(streams) && s.comments.spool != nil && err == nil; i++ {
		err = s.comments.spool.Replay(ctx, streams[i], func(b *model.Batch) error {
			saved := savedComments{Stream: streams[i]}
			for i, e := range b.Events {
				saved.List = append(saved.List, savedComment{e.Location, e.Time, e.Origin, b.Data(&b.Events[i])})
			}
			return to.Encode(saved)
		})
	}
	if err != nil {
		return err
	}
	return to.Encode(savedComments{})
}

// Load implements shard.Encoder.
func (s *sink) Load(from *gob.Decoder) error {
	var l learnt
	if err := from.Decode(&l); err != nil {
		return err
	}
	for stream, result := range l.Results {
		s.results[stream] = result
	}
	for _, handle := range l.Created {
		s.isCreated[handle].Store(true)
	}
	for _, ref := range l.Strings {
		s.strings[ref].Store(true)
	}
	if l.UsesFallback {
		s.router.usesFallback.Store(true)
	}
	var b model.Batch
	for {
		var saved savedComments
		if err := from.Decode(&saved); err != nil || len(saved.List) == 0 {
			return err
		}
		for _, comment := range saved.List {
			e := b.Add(model.Comment, comment.Location, comment.Time)
			e.Origin = comment.Origin
			b.SetData(e, comment.Text)
		}
		if err := s.comments.spill(saved.Stream, &b); err != nil {
			return err
		}
	}
}
