package convert

import (
	"context"
	"time"

	"github.com/tracecvt/tracecvt/convert/internal/cut"
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// Moment is a point in a trace: its start, plus a fraction of its length, plus an offset. The
// zero Moment is the start, and Moment{Fraction: 1} the end. Negative values count as zero.
//
// Start and length are those of all events as they were recorded, or as [SetResolution], [Repair]
// and [AlignClocks] leave them, so that a moment is the same whatever else is cut. The start is earlier if the trace's clock declares so, but not for a
// fraction if that would more than double the length.
type Moment struct {
	Offset   time.Duration
	Fraction float64
}

// KeepTime returns a table that keeps the events from one moment to another, both included. Calls
// and other states that are open at the window's start are opened there, and closed at its end. A
// message or a collective operation stays only if all who take part do so within the window. A
// request counts from its posting to its completion, which are moved to the window's edges if they
// lie beyond them. It is an error if the window holds nothing.
//
// KeepTime reads the source through options.Tables, up to the window's end and that of the requests
// which are open there. The table must follow just those tables, in runs over the same source, one
// at a time. Tables that keep state have to reset it in Start, as those of this package do.
func KeepTime(ctx context.Context, source model.Source, options Options, from, to Moment) (*Table, error) {
	return afterFirstPass("KeepTime", source, options, func(options flow.Options) (*flow.Table, error) {
		return cut.KeepTime(ctx, source, options, cut.Moment(from), cut.Moment(to))
	})
}

// KeepLocations returns a table that removes the locations that keep refuses, with the messages
// to and from them, and the processes, groups and communicators that are then empty. The ranks
// that remain close up. If a process loses its main thread, the next thread takes its rank. It is
// an error if no location remains.
//
// KeepLocations reads the processes that remain, and no others. The rules of [KeepTime] for
// options.Tables and for the use of the table apply.
func KeepLocations(ctx context.Context, source model.Source, options Options, keep func(model.Ref[model.Location]) bool) (*Table, error) {
	return afterFirstPass("KeepLocations", source, options, func(options flow.Options) (*flow.Table, error) {
		return cut.KeepLocations(ctx, source, options, keep)
	})
}

// KeepOrigin returns a table after which cuts keep the time origin, and in tables, viewers and
// analyses the numbers of the ranks. It reads the first event of each stream through options.Tables,
// or all of a trace that declares no range of times. The rules of [KeepTime] for its use apply.
func KeepOrigin(ctx context.Context, source model.Source, options Options) (*Table, error) {
	return afterFirstPass("KeepOrigin", source, options, func(options flow.Options) (*flow.Table, error) {
		return cut.KeepOrigin(ctx, source, options)
	})
}

// CorrectClocks returns a table that delays each process until no message arrives before it was
// sent, and no barrier is left before all have entered. A delay applies to all later events of its
// process and never shrinks. The ledger notes for each process how often and how far it was shifted.
//
// CorrectClocks reads the whole source. The rules of [KeepTime] for options.Tables and for the use
// of the table apply.
func CorrectClocks(ctx context.Context, source model.Source, options Options) (*Table, error) {
	return afterFirstPass("CorrectClocks", source, options, func(options flow.Options) (*flow.Table, error) {
		return cut.CorrectClocks(ctx, source, options)
	})
}

// SetResolution returns a table that takes the source's clock to count so many ticks a second, which
// must not be 0. No timestamp changes.
//
// It and the tables of [Repair] and [AlignClocks] change the times before any handler sees them,
// wherever they stand among other tables.
func SetResolution(ticksPerSecond uint64) *Table {
	return wrap(cut.SetResolution(max(ticksPerSecond, 1)))
}

// Repair returns a table that mends what a check calls an error, and times that are far from all
// others. Damaged files also take Options.Salvage.
//
// Repair reads the whole source. The rules of [KeepTime] for the use of the table apply.
func Repair(ctx context.Context, source model.Source, options Options) (*Table, error) {
	return afterFirstPass("Repair", source, options, func(options flow.Options) (*flow.Table, error) {
		return cut.Repair(ctx, source, options)
	})
}

// AlignClocks returns a table that shifts each process as a whole, by the offset and the drift that
// its messages and collectives show. Clocks that agree with those stay as they are. The ledger notes
// the largest shifts, and what could not be aligned.
//
// AlignClocks reads the whole source. The rules of [KeepTime] for the use of the table apply.
func AlignClocks(ctx context.Context, source model.Source, options Options) (*Table, error) {
	return afterFirstPass("AlignClocks", source, options, func(options flow.Options) (*flow.Table, error) {
		return cut.AlignClocks(ctx, source, options)
	})
}

// KeepRegions returns a table that removes the calls of every region that keep refuses, with their
// parameters. Whatever else happened inside such a call stays, and now belongs to its caller. The
// regions' definitions stay too. keep is asked once for each region.
func KeepRegions(keep func(model.Ref[model.Region]) bool) *Table { return wrap(cut.KeepRegions(keep)) }

// DropKinds returns a table that removes the records of these kinds, together with the kinds that
// make no sense without them: Leave goes with Enter, and all messages go with Send. Without
// IsendComplete or IrecvRequest, non-blocking messages become blocking ones. A run that meets no
// record to remove warns of that.
func DropKinds(kinds ...model.Kind) *Table {
	t := wrap(cut.DropKinds(kinds...))
	t.drops = kinds
	return t
}

func (o *Options) warnOfIdleDrops(ledger *model.Ledger) {
	for _, t := range o.Tables {
		fault.WarnOfIdleDrops(ledger, t.drops)
	}
}
