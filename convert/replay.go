package convert

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/replay"
	"github.com/tracecvt/tracecvt/model"
)

// ErrNotReplayable says that a trace has no MPI ranks, or a fault that [ForReplay] does not mend,
// such as a deadlock. Test it with errors.Is.
var ErrNotReplayable = replay.ErrFaulty

// ForReplay returns the tables that make an MPI trace fit for simulators such as TraceR, and for
// Scalasca, once it is written as OTF2. They leave one location for each rank, rebuild the requests
// of non-blocking calls, count the bytes of collectives as Score-P does, and remove what lacks its
// other half or its root. They end the run with [ErrNotReplayable] if a deadlock remains.
//
// ForReplay reads the whole source. The rules of [KeepTime] for options.Tables and for the use of
// the tables apply.
func ForReplay(ctx context.Context, source model.Source, options Options) ([]*Table, error) {
	inner, err := options.forFlow(source)
	if err != nil {
		return nil, err
	}
	steps, err := replay.Tables(ctx, source, inner)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	for _, step := range steps {
		t := wrap(step)
		t.madeFor = &madeFor{"ForReplay", shapeOf(source), slices.Concat(options.Tables, tables)}
		tables = append(tables, t)
	}
	return tables, nil
}
