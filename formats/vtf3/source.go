package vtf3

import (
	"context"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// scanBuffer is what a pass over the whole file reads at a time.
const scanBuffer = 256 << 10

// open reads either encoding. Definitions may be anywhere in a file, so it takes a first pass.
func open(ctx context.Context, in model.Input) (model.Source, error) {
	c, err := takeSurvey(ctx, in.Parts[0], in.Salvage)
	if err != nil {
		return nil, err
	}
	if c.timeline.isUnsorted {
		return openUnmerged(ctx, c)
	}
	return sortedSource{c}, nil
}

// sortedSource is a file whose events are in time order.
type sortedSource struct{ *catalog }

func (c *catalog) Definitions() *model.Definitions { return c.defs }

func (c *catalog) Findings() *model.Ledger { return c.findings }

func (s sortedSource) Streams() []model.Stream {
	streams := topology.OneStream(s.defs)
	streams[0].Size = s.part.Size
	return streams
}

func (s sortedSource) Open(_ int, options model.ReadOptions) (model.Reader, error) {
	return newReader(s.catalog, options), nil
}

func (sortedSource) Close() error { return nil }
