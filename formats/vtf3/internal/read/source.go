// Package read turns VTF3's records into the model. Definitions may be anywhere in a file, so a
// first pass collects them, and a reader then translates the events.
package read

import (
	"context"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// scanBuffer is what the first pass reads at a time.
const scanBuffer = 128 << 10

// Open reads the definitions of a file in either encoding.
func Open(ctx context.Context, in model.Input) (model.Source, error) {
	var s *firstPass
	findings := new(model.Ledger)
	skim := func(ctx context.Context, part model.Part) (*firstPass, error) {
		s := newFirstPass(part, in, findings)
		return s, s.run(ctx)
	}
	finish := func(_ model.Part, skimmed *firstPass) error {
		s = skimmed
		return s.finish()
	}
	if err := kit.FirstPass(ctx, in, findings, in.Parts[:1], skim, finish); err != nil {
		return nil, err
	}
	return kit.NewSource(ctx, in, s.defs, findings, []kit.Stream{s.stream()})
}

func (c *decoder) stream() kit.Stream {
	stream := kit.Stream{
		Stream:     topology.OneStream(c.defs)[0],
		Open:       func(options model.ReadOptions) model.Reader { return newReader(c, options) },
		IsUnsorted: c.timeline.isUnsorted,
	}
	stream.Size = c.part.Size
	// The reader pairs a CPU's calls in the order of the file, so that order holds. Only a
	// collective operation is out of place there: it is written at its end, with the time of its start.
	latest := make([]uint64, len(stream.Locations))
	stream.KeepsPlace = func(e *model.Event) bool {
		if e.Location == 0 || e.Kind == model.Collective && e.Time < latest[e.Location] {
			return false
		}
		latest[e.Location] = e.Time
		return true
	}
	return stream
}
