package cut

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/provenance"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// KeepOrigin is convert.KeepOrigin.
func KeepOrigin(ctx context.Context, source model.Source, options flow.Options) (*flow.Table, error) {
	// No viewer or table counts time from a native record.
	options.Tables = append(slices.Clip(options.Tables), DropKinds(model.NativeEvent, model.Unrecognised))
	events, err := span(ctx, source, options, !source.Definitions().Clock.HasRange)
	if err != nil {
		return nil, err
	}
	return &flow.Table{Start: func(defs *model.Definitions) error {
		pinOrigin(defs, events)
		return nil
	}}, nil
}

// pinOrigin declares the ranks and the start of a trace with these events, so that they outlast cuts.
func pinOrigin(defs *model.Definitions, events extent) {
	layout, ranks := topology.New(defs), make([]int, defs.Locations.Len()+1)
	for loc := range ranks {
		ranks[loc] = layout.Number(location(loc))
	}
	provenance.Set(defs, func(f *provenance.Facts) { f.Ranks = ranks })
	switch clock := &defs.Clock; {
	case !events.isKnown:
	case clock.HasRange:
		declareRange(clock, clock.Origin(events.first), relate.Plus(clock.Start, clock.Length))
	default:
		declareRange(clock, events.first, events.last)
	}
}

func declareRange(clock *model.Clock, start, end uint64) {
	clock.Wall = clock.WallAt(start)
	clock.Start, clock.Length, clock.HasRange = start, max(end, start)-start, true
}
