// Package analysis answers questions about a trace in any format, as the verbs info, stats, waits,
// overview, check, diff and dump do. The answers are the types of package result.
//
// A source is usually what formats.Open returns, and the results then name its path. The
// convert.Options give the processors, the progress, and any handler tables, such as those of a cut.
package analysis

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/internal/check"
	"github.com/tracecvt/tracecvt/analysis/internal/dump"
	"github.com/tracecvt/tracecvt/analysis/internal/stats"
	"github.com/tracecvt/tracecvt/analysis/internal/summary"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/model"
)

// Info describes a trace. It counts the events, since the counts that traces declare are often wrong.
func Info(ctx context.Context, source model.Source, options convert.Options) (*result.Summary, error) {
	s, err := summary.Counted(ctx, source, options)
	if err != nil {
		return nil, err
	}
	return complete(s, source), nil
}

// DeclaredInfo describes a trace as it declares itself, without reading its events.
func DeclaredInfo(source model.Source) *result.Summary {
	return complete(summary.Declared(source), source)
}

func complete(s *result.Summary, source model.Source) *result.Summary {
	s.Warnings = news(s.Warnings, model.AllKinds())
	if trace, ok := source.(*formats.Trace); ok {
		files := trace.Files()
		s.Path = trace.Name
		s.Files, s.Bytes = len(files), fileio.TotalSize(files)
	}
	return s
}

// Stats sums a trace up into a profile. The tables of the options must be fit to run more than once.
func Stats(ctx context.Context, source model.Source, options convert.Options) (*result.Profile, error) {
	profile, err := stats.Run(ctx, source, options)
	if err != nil {
		return nil, err
	}
	profile.Notes = news(profile.Notes, profiled)
	return profile, nil
}

// Check reads a whole trace and reports its faults. It goes on past damage among the events;
// [CheckFiles] also takes a trace that is too damaged to open.
func Check(ctx context.Context, source model.Source, options convert.Options) (*result.Check, error) {
	return checkWith(ctx, check.Run, source, options)
}

type checkFunc func(context.Context, model.Source, convert.Options) (*result.Check, error)

func checkWith(ctx context.Context, run checkFunc, source model.Source, options convert.Options) (*result.Check, error) {
	r, err := run(ctx, source, options)
	if err != nil {
		return nil, err
	}
	r.OK = r.Errors == 0
	if trace, ok := source.(*formats.Trace); ok {
		r.Path, r.Format = trace.Name, trace.Format.Name
	}
	return r, nil
}

// CheckFiles opens the trace at paths and checks it. All damage is a finding. A path that does not
// exist, or is no trace, is an error.
func CheckFiles(ctx context.Context, open formats.OpenOptions, options convert.Options, paths ...string) (*result.Check, error) {
	return checkFiles(ctx, check.Run, open, options, paths)
}

// CheckReplay is [CheckFiles], and also finds what would keep a simulator from replaying the trace,
// such as a deadlock when large sends block.
func CheckReplay(ctx context.Context, open formats.OpenOptions, options convert.Options, paths ...string) (*result.Check, error) {
	return checkFiles(ctx, check.RunReplay, open, options, paths)
}

func checkFiles(ctx context.Context, run checkFunc, open formats.OpenOptions, options convert.Options, paths []string) (*result.Check, error) {
	open.Salvage = true
	trace, err := formats.Open(ctx, open, paths...)
	if err == nil {
		defer trace.Close()
		return checkWith(ctx, run, trace, options)
	}
	damage, isDamage := errors.AsType[*model.DamageError](err)
	if !isDamage || slices.ContainsFunc(paths, isMistyped) {
		return nil, err
	}
	r := check.Unreadable(damage)
	r.Path = paths[0]
	return r, nil
}

// isMistyped tells a wrong path from a trace with a missing file.
func isMistyped(path string) bool {
	_, err := os.Stat(path)
	return err != nil && path != "-" && packed.Around(path) == ""
}

// DumpStyle is how [Dump] spells a record.
type DumpStyle int

// The styles.
const (
	Text DumpStyle = iota
	JSONLines
)

// Dump prints the definitions, and then the events in time order, one on each line. It returns
// what was missing, mended or changed on the way.
func Dump(ctx context.Context, out io.Writer, source model.Source, style DumpStyle, options convert.Options) ([]model.Note, error) {
	ledger, err := convert.Copy(ctx, dump.New(out, style == JSONLines), source, options)
	if err != nil {
		return nil, err
	}
	return news(ledger.Notes(), model.AllKinds()), nil
}
