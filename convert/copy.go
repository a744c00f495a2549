// Package convert is the pipeline between a [model.Source] and a [model.Sink]:
//
//	Source -> batches -> handler tables -> (merge by time | split by location) -> Sink
//
// [Copy] runs it. A [Table] changes, drops, adds or observes records on the way, and the
// filters of this package are such tables. [Walk] only reads.
//
// The work is done in the folders of internal/: flow moves the events, lower rewrites them for
// the sink, cut has the filters, and replay, anonymize, merge and split serve the calls of those names.
package convert

import (
	"context"

	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/model"
)

// Options adjust a run. The zero value copies everything, on all processors.
type Options struct {
	// Tables are applied in order, before the rewrites that the sink needs.
	Tables []*Table
	// Jobs is the number of processors to keep busy; 0 means GOMAXPROCS. The output does not depend on it.
	Jobs int
	// Salvage keeps what comes before any damage in the input, and closes the calls left open.
	Salvage bool
	// Progress, if set, is called from any goroutine with each amount read and the total to read.
	Progress func(read, total int64)
}

// Copy sends every record of the source through the tables to the sink. It returns the ledger
// of the run, also with an error. It leaves the source as it was, and closes neither end. It
// does close every writer that it has opened.
func Copy(ctx context.Context, sink model.Sink, source model.Source, options Options) (*model.Ledger, error) {
	inner, err := options.forFlow(source)
	if err != nil {
		return new(model.Ledger), err
	}
	ledger, err := lower.Copy(ctx, sink, source, inner)
	_, isShare := sink.(*shard.Sink) // another share may have the records
	if err == nil && !isShare {
		options.warnOfIdleDrops(ledger)
	}
	return ledger, err
}
