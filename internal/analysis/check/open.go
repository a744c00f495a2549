package check

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/packed"
	"github.com/tracecvt/tracecvt/model"
)

// Run reads the whole trace. It goes on past damage, which the source should have been opened to do too.
func Run(ctx context.Context, source model.Source, options convert.Options) (*result.Check, error) {
	return runNamed(ctx, source, options, false)
}

// Files is analysis.CheckFiles.
func Files(ctx context.Context, open formats.OpenOptions, options convert.Options, paths ...string) (*result.Check, error) {
	return runFiles(ctx, open, options, paths, false)
}

// Replay is [Files], and also finds what would keep a simulator from replaying the trace, such as
// a deadlock when large sends block.
func Replay(ctx context.Context, open formats.OpenOptions, options convert.Options, paths ...string) (*result.Check, error) {
	return runFiles(ctx, open, options, paths, true)
}

func runNamed(ctx context.Context, source model.Source, options convert.Options, replays bool) (*result.Check, error) {
	r, err := run(ctx, source, options, replays)
	if err != nil {
		return nil, err
	}
	r.OK = r.Errors == 0
	if trace, ok := source.(*formats.Trace); ok {
		r.Path, r.Format = trace.Name, trace.Format.Name
	}
	return r, nil
}

func runFiles(ctx context.Context, open formats.OpenOptions, options convert.Options, paths []string, replays bool) (*result.Check, error) {
	open.Salvage = true
	trace, err := formats.Open(ctx, open, paths...)
	if err == nil {
		defer trace.Close()
		return runNamed(ctx, trace, options, replays)
	}
	damage, isDamage := errors.AsType[*model.DamageError](err)
	if !isDamage || slices.ContainsFunc(paths, isMistyped) {
		return nil, err
	}
	ledger := new(model.Ledger)
	ledger.Miss(damage)
	r := new(checker).report(ledger)
	r.Path = paths[0]
	return r, nil
}

// isMistyped tells a wrong path from a trace with a missing file.
func isMistyped(path string) bool {
	_, err := os.Stat(path)
	return err != nil && path != "-" && packed.Around(path) == ""
}
