// Package analysis answers questions about a trace in any format.
package analysis

import (
	"context"
	"io"

	"github.com/tracecvt/tracecvt/analysis/internal/check"
	"github.com/tracecvt/tracecvt/analysis/internal/diff"
	"github.com/tracecvt/tracecvt/analysis/internal/dump"
	"github.com/tracecvt/tracecvt/analysis/internal/stats"
	"github.com/tracecvt/tracecvt/analysis/internal/summary"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// Info describes a trace from its events.
func Info(ctx context.Context, source model.Source, options convert.Options) (*result.Summary, error) {
	return summary.Counted(ctx, source, options)
}

// DeclaredInfo describes a trace without reading its events.
func DeclaredInfo(source model.Source) *result.Summary { return summary.Declared(source) }

// Stats sums a trace up into a profile.
func Stats(ctx context.Context, source model.Source, options convert.Options) (*result.Profile, error) {
	return stats.Run(ctx, source, options)
}

// Check finds the faults of a trace.
func Check(ctx context.Context, source model.Source, options convert.Options) (*result.Check, error) {
	return check.Run(ctx, source, options)
}

// Unreadable is the result of checking a trace that is too damaged to be opened.
func Unreadable(damage *model.DamageError) *result.Check { return check.Unreadable(damage) }

// NewDump returns a sink that prints every record on one line.
func NewDump(out io.Writer, asJSON bool) model.Sink { return dump.New(out, asJSON) }

// The types of a comparison.
type (
	DiffOptions = diff.Options
	Comparison  = diff.Result
	Records     = diff.Records
	Verifier    = diff.Verifier
)

// NewVerifier returns the sink to use in the encoder's place.
func NewVerifier(encoder model.Sink) *Verifier { return diff.NewVerifier(encoder) }

// DiffClasses lists what DiffOptions.Ignore may name.
func DiffClasses() []string { return diff.Classes() }

// Diff compares the meaning of two traces.
func Diff(ctx context.Context, a, b model.Source, options DiffOptions) (*Comparison, error) {
	return diff.Compare(ctx, diffSide(a), diffSide(b), options)
}

func diffSide(source model.Source) diff.Trace {
	if trace, ok := source.(*formats.Trace); ok {
		return diff.Trace{Source: source, Holds: trace.Format.Holds}
	}
	return diff.Trace{Source: source, Holds: model.AllKinds()}
}
