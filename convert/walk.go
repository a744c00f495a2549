package convert

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/model"
)

// Walk calls visit for the events of the given locations, or of all if none are given, in time
// order and as they were recorded. The batch holds the event's attributes, values and text. An
// error from visit ends the walk.
func Walk(ctx context.Context, source model.Source, visit func(*model.Event, *model.Batch) error, locations ...model.Ref[model.Location]) error {
	wanted := make([]bool, source.Definitions().Locations.Len()+1)
	for _, loc := range locations {
		wanted[loc] = true
	}
	isWanted := func(loc location) bool { return wanted[loc] || len(locations) == 0 }
	sink := &consume.InOrder{Takes: consume.Everything(), Take: func(b *model.Batch) error {
		for i := range b.Events {
			if e := &b.Events[i]; isWanted(e.Location) {
				if err := visit(e, b); err != nil {
					return err
				}
			}
		}
		return nil
	}}
	_, err := Copy(ctx, sink, streamsWith(source, isWanted), Options{})
	return err
}

type someStreams struct {
	model.Source
	streams []model.Stream
	numbers []int
}

// streamsWith returns the source with only the streams that hold a wanted location.
func streamsWith(source model.Source, isWanted func(location) bool) model.Source {
	some := someStreams{Source: source}
	for i, stream := range source.Streams() {
		if slices.ContainsFunc(stream.Locations, isWanted) {
			some.streams, some.numbers = append(some.streams, stream), append(some.numbers, i)
		}
	}
	return some
}

func (s someStreams) Streams() []model.Stream { return s.streams }

func (s someStreams) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	return s.Source.Open(s.numbers[stream], options)
}
