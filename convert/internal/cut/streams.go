package cut

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

type someStreams struct {
	model.Source
	streams []model.Stream
	numbers []int
}

// StreamsWith returns the source with only the streams that hold a wanted location.
func StreamsWith(source model.Source, isWanted func(location) bool) model.Source {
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
