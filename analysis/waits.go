package analysis

import (
	"context"

	"github.com/tracecvt/tracecvt/analysis/internal/change"
	"github.com/tracecvt/tracecvt/analysis/internal/waits"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/model"
)

// Waits finds the time that ranks lose in waiting for each other, and the ranks and functions that cause it.
func Waits(ctx context.Context, source model.Source, options convert.Options) (*result.Waits, error) {
	r, err := waits.Run(ctx, source, options)
	if err != nil {
		return nil, err
	}
	r.Notes = news(r.Notes, profiled)
	return r, nil
}

// DiffProfile compares two runs by their [Stats] and [Waits]. Each has options of its own, since a
// cut is made for one trace. Their tables must be fit to run more than once.
func DiffProfile(ctx context.Context, a, b model.Source, optionsA, optionsB convert.Options) (*result.ProfileComparison, error) {
	runA, err := measure(ctx, a, optionsA)
	if err != nil {
		return nil, err
	}
	runB, err := measure(ctx, b, optionsB)
	if err != nil {
		return nil, err
	}
	r := change.Compare(runA, runB)
	_, r.A.Path = diffSide(a)
	_, r.B.Path = diffSide(b)
	return r, nil
}

func measure(ctx context.Context, source model.Source, options convert.Options) (run change.Run, err error) {
	if progress := options.Progress; progress != nil { // the trace is read twice
		options.Progress = func(read, total int64) { progress(read, 2*total) }
	}
	run.Profile, err = Stats(ctx, source, options)
	if err == nil {
		run.Waits, err = Waits(ctx, source, options)
	}
	return run, err
}
