package tracecvt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/formats/outputs"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// SplitOptions adjust [Split], as the flags of the same names adjust the command. Exactly one of
// Size, Every and RanksPer has to be set.
type SplitOptions struct {
	// Options apply to the whole, except ForReplay and Verify, which apply to each piece.
	Options
	Size     int64 // in bytes
	Every    time.Duration
	RanksPer int
}

// SplitReport describes a split. Its ledger is that of all pieces together, and its output is the
// path that they are named after.
type SplitReport struct {
	Report
	Pieces []Piece `json:"pieces"`
	// These cross an edge, and are in no piece. A collective operation counts once for each member.
	CrossingMessages    int64 `json:"crossing_messages"`
	CrossingCollectives int64 `json:"crossing_collectives"`
}

// Piece describes one output of a split.
type Piece struct {
	Output string `json:"output"`
	// From and To count from the start of the whole trace.
	From   time.Duration `json:"from_ns"`
	To     time.Duration `json:"to_ns"`
	Ranks  []int         `json:"ranks,omitempty"` // only in a split by ranks
	Events int64         `json:"events"`          // without those that reopen and close calls at the edges
	Bytes  int64         `json:"bytes"`
}

// Split divides the trace at inputs into pieces, such as part-000.otf2 for the output part.otf2. Each
// is a valid cut that keeps the origin. They all appear or none does.
//
// The report is never nil. After an error it lists no pieces.
func Split(ctx context.Context, inputs []string, output string, options SplitOptions) (*SplitReport, error) {
	report := &SplitReport{Report: Report{Inputs: inputs, Output: output, Status: Converted}}
	start := time.Now()
	err := options.run(ctx, report)
	report.Seconds = time.Since(start).Seconds()
	if err != nil {
		report.Status, report.Error, report.Pieces = Failed, err.Error(), []Piece{}
	}
	return report, err
}

// Validate checks all that depends on no file. Its errors match formats.ErrUsage.
func (o *SplitOptions) Validate() error {
	given := slices.DeleteFunc([]int64{o.Size, int64(o.Every), int64(o.RanksPer)}, func(n int64) bool { return n == 0 })
	if len(given) != 1 || given[0] < 0 {
		return fault.Usagef("split takes one of --size, --every and --ranks-per, with a value above 0")
	}
	return o.Options.Validate()
}

func (o *SplitOptions) run(ctx context.Context, report *SplitReport) (err error) {
	if err := o.Validate(); err != nil {
		return err
	}
	keep := append(tracefiles.Of(report.Inputs...), o.Keep...)
	names, err := o.newMapFile(keep, false)
	if err != nil {
		return err
	}
	series, err := outputs.CreateSeries(report.Output, outputs.Options{
		Format: o.To, Options: o.WriteOptions, Jobs: o.Jobs, Force: o.Force, Keep: keep,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, series.Close()) }()
	ctx = scratch.WithFolder(ctx, series.Scratch)
	report.To = series.Format.Name
	if err := o.checkOutput(series.Format); err != nil {
		return err
	}
	in, err := formats.Open(ctx, o.openOptions(), report.Inputs...)
	if err != nil {
		return err
	}
	defer in.Close()
	report.From = in.Format.Name

	last, replaced := o.anonymizing()
	ledger, err := o.divide(ctx, series, in, last, report)
	if errors.Is(err, convert.ErrNotReplayable) {
		return fmt.Errorf("%s: %w", in.Name, err)
	}
	if err != nil {
		return err
	}
	report.account(ledger)
	if err := tracefiles.CheckSalvaged(in, ledger); err != nil {
		return err
	}
	for _, piece := range report.Pieces {
		if err := names.checkApart(piece.Output); err != nil {
			return err
		}
	}
	written := func() (files []string) {
		for _, piece := range report.Pieces {
			files = append(files, outputFiles(series.Format, piece.Output)...)
		}
		return files
	}
	switch {
	case o.Strict && ledger.HasLoss():
		return fmt.Errorf("%s: %w", report.Output, ErrLoss)
	case ctx.Err() != nil:
		return context.Cause(ctx)
	default:
		return names.commit(replaced.rows(report.Output), series.Commit, written)
	}
}

// divide applies the last tables to the whole, so that all pieces have the same pseudonyms.
func (o *SplitOptions) divide(ctx context.Context, series *outputs.Series, in model.Source, last []*convert.Table, report *SplitReport) (*model.Ledger, error) {
	run := convert.Options{Jobs: o.Jobs, Salvage: o.salvages(), Progress: o.Progress}
	spec := o.Cut
	// Finding the origin may take a pass, which only a cut that could lose it needs.
	spec.KeepOrigin = spec.Time != "" || len(slices.Concat(spec.Ranks, spec.Locations, spec.Regions, spec.ExcludeRegions, spec.Drop)) > 0
	cut, err := spec.Tables(ctx, in, run)
	if err != nil {
		return nil, err
	}
	run.Tables = slices.Concat(cut, o.Tables, last)
	by := convert.Division{Size: o.Size, Every: o.Every, RanksPer: o.RanksPer}
	return convert.Split(ctx, in, run, by, func(p *convert.Piece) (ledger *model.Ledger, size int64, err error) {
		size, err = series.Write(p.Number, func(out *outputs.Output) (err error) {
			ledger, err = o.write(ctx, out, p.Source, convert.Options{Jobs: o.Jobs, Tables: p.Tables}, nil)
			return err
		})
		if err != nil {
			return nil, 0, err
		}
		piece := Piece{series.Path(p.Number), p.From, p.To, p.Ranks, newAccount(ledger).EventsWritten, size}
		report.Pieces = append(report.Pieces[:p.Number], piece)
		return ledger, size, nil
	})
}

func (r *SplitReport) account(ledger *model.Ledger) {
	r.Ledger = newAccount(ledger)
	for _, note := range r.Ledger.Notes {
		switch {
		case note.Code != "crosses-edge":
		case note.Kind == model.Send, note.Kind == model.Isend:
			r.CrossingMessages += note.Count
		case note.Kind == model.Collective, note.Kind == model.CollectiveEnd, note.Kind == model.CollectiveComplete:
			r.CrossingCollectives += note.Count
		}
	}
}
