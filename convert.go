package tracecvt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/formats/outputs"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// The reasons for which [Convert] withholds an output that it has finished. Test them with errors.Is.
var (
	// ErrLoss says that the ledger has a loss, and Options.Strict is set.
	ErrLoss = errors.New("not written: --strict forbids losing anything")
	// ErrVerify says that the output did not read back as it should, and Options.Verify is set.
	ErrVerify = errors.New("not written, because --verify failed")
)

// Convert converts the trace at inputs, which are as for [formats.Open], to output, which is as for
// [formats.Create]. The output appears whole or not at all, and never replaces a file of the input.
//
// The report is never nil. After an error it says how far the conversion came.
func Convert(ctx context.Context, inputs []string, output string, options Options) (*Report, error) {
	return options.convert(ctx, inputs, output, ends{open: options.open, commit: commitAlone})
}

// ends are what differs between a conversion, a merge and one trace of a batch.
type ends struct {
	// open also returns an input with an error, which has to be closed.
	open func(ctx context.Context, paths []string) (*input, error)
	// commit moves a finished output into place.
	commit func(*Report, *outputs.Output) error
	// names is the map of a batch. Any other conversion has its own.
	names *mapFile
}

func commitAlone(_ *Report, out *outputs.Output) error { return out.Commit() }

func (o *Options) convert(ctx context.Context, inputs []string, output string, ends ends) (*Report, error) {
	report := &Report{Inputs: inputs, Output: output, Status: Converted}
	start := time.Now()
	err := o.run(ctx, report, ends)
	report.Seconds = time.Since(start).Seconds()
	if err != nil {
		report.Status, report.Error = Failed, err.Error()
	}
	return report, err
}

func (o *Options) run(ctx context.Context, report *Report, ends ends) (err error) {
	if err := o.Validate(); err != nil {
		return err
	}
	keep := append(tracefiles.Of(report.Inputs...), o.Keep...)
	if ends.names == nil {
		ends.names, err = o.newMapFile(keep, false)
		if err != nil {
			return err
		}
	}
	// The output comes first, so that a wrong one is refused before a long first pass.
	out, err := outputs.Create(report.Output, outputs.Options{
		Format: o.To, Options: o.WriteOptions, Jobs: o.Jobs, Force: o.Force,
		Keep: keep, Hold: o.Strict || o.Verify,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	ctx = scratch.WithFolder(ctx, out.Scratch)
	report.To, report.Output = out.Format.Name, out.Path
	if err := cmp.Or(o.checkOutput(out.Format), ends.names.checkApart(out.Path)); err != nil {
		return err
	}
	in, err := ends.open(ctx, report.Inputs)
	defer in.close()
	if err != nil {
		return err
	}
	report.From = in.formats()

	last, replaced := o.anonymizing()
	ledger, err := o.copy(ctx, out, in.source, last)
	if errors.Is(err, convert.ErrNotReplayable) {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	if err != nil {
		return err
	}
	report.Ledger = newAccount(ledger)
	for _, trace := range in.traces {
		if err := tracefiles.CheckSalvaged(trace, ledger); err != nil {
			return err
		}
	}
	switch {
	case o.Strict && ledger.HasLoss():
		return fmt.Errorf("%s: %w", out.Path, ErrLoss)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		written := func() []string { return outputFiles(out.Format, out.Path) }
		return ends.names.commit(replaced.rows(out.Path), func() error { return ends.commit(report, out) }, written)
	}
}

// copy cuts, copies and verifies. The last tables come after all others.
func (o *Options) copy(ctx context.Context, out *outputs.Output, in model.Source, last []*convert.Table) (*model.Ledger, error) {
	run := convert.Options{Jobs: o.Jobs, Salvage: o.salvages(), Progress: o.Progress}
	cut, err := o.Cut.Tables(ctx, in, run)
	if err != nil {
		return nil, err
	}
	run.Tables = slices.Concat(cut, o.Tables)
	return o.write(ctx, out, in, run, last)
}

// write copies and verifies what the tables of a run leave.
func (o *Options) write(ctx context.Context, out *outputs.Output, in model.Source, run convert.Options, last []*convert.Table) (*model.Ledger, error) {
	if o.ForReplay {
		replay, err := convert.ForReplay(ctx, in, run)
		if err != nil {
			return nil, err
		}
		run.Tables = append(run.Tables, replay...)
	}
	run.Tables = append(run.Tables, last...)
	if !o.Verify {
		return convert.Copy(ctx, out, in, run)
	}
	verifier := diff.NewVerifier(ctx, out)
	defer verifier.Close()
	ledger, err := convert.Copy(ctx, verifier, in, run)
	if err != nil {
		return nil, err
	}
	return ledger, o.verify(ctx, verifier, out)
}

func (o *Options) verify(ctx context.Context, verifier *diff.Verifier, out *outputs.Output) error {
	written, err := formats.Open(ctx, formats.OpenOptions{Format: out.Format.Name, Jobs: o.Jobs}, out.Staged())
	if err == nil {
		defer written.Close()
		err = verifier.Verify(ctx, written, o.Jobs)
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		// The cause is not wrapped: damage in the output is nothing that Salvage could mend.
		return fmt.Errorf("%s: %w: %s", out.Path, ErrVerify, strings.ReplaceAll(err.Error(), out.Staged(), out.Path))
	}
}
