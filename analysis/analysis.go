// Package analysis answers questions about a trace in any format, as the verbs info, stats, waits,
// check and diff do. The answers are the types of package result.
//
// A source is usually what formats.Open returns, and the results then name its path. The
// convert.Options give the processors, the progress, and any handler tables, such as those of a cut.
package analysis

import (
	"context"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/check"
	"github.com/tracecvt/tracecvt/internal/analysis/info"
	"github.com/tracecvt/tracecvt/internal/analysis/news"
	"github.com/tracecvt/tracecvt/internal/analysis/stats"
	"github.com/tracecvt/tracecvt/internal/analysis/waits"
	"github.com/tracecvt/tracecvt/model"
)

// Info describes a trace. It counts the events, since the counts that traces declare are often wrong.
func Info(ctx context.Context, source model.Source, options convert.Options) (*result.Summary, error) {
	return info.Counted(ctx, source, options)
}

// Stats sums a trace up into a profile. The tables of the options must be fit to run more than once.
func Stats(ctx context.Context, source model.Source, options convert.Options) (*result.Profile, error) {
	profile, err := stats.Run(ctx, source, options)
	if err != nil {
		return nil, err
	}
	profile.Notes = news.Of(profile.Notes, news.Profiled)
	return profile, nil
}

// Check reads a whole trace and reports its faults. It goes on past damage among the events;
// [CheckFiles] also takes a trace that is too damaged to open.
func Check(ctx context.Context, source model.Source, options convert.Options) (*result.Check, error) {
	return check.Run(ctx, source, options)
}

// CheckFiles opens the trace at paths and checks it. All damage is a finding. A path that does not
// exist, or is no trace, is an error.
func CheckFiles(ctx context.Context, open formats.OpenOptions, options convert.Options, paths ...string) (*result.Check, error) {
	return check.Files(ctx, open, options, paths...)
}

// Waits finds the time that ranks lose in waiting for each other, and the ranks and functions that cause it.
func Waits(ctx context.Context, source model.Source, options convert.Options) (*result.Waits, error) {
	r, err := waits.Run(ctx, source, options)
	if err != nil {
		return nil, err
	}
	r.Notes = news.Of(r.Notes, news.Profiled)
	return r, nil
}
