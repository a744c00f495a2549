package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/text"
)

type batchCommand struct {
	conversion
	outDir, ending, shard        string
	asJSON, dryRun, skipExisting bool

	bar      *progress
	follow   func(read, total int64) // of the bar
	printErr error                   // the first failure to write to standard output
}

func newBatchCommand() *cobra.Command {
	var b batchCommand
	cmd := &cobra.Command{
		Use:   "batch --to FORMAT --out-dir DIR PATH...",
		Short: "Convert every trace under some folders",
		Long: `Find the traces under each PATH by their content, and convert them into the same folder
structure under --out-dir. A failure does not stop the others; the exit status is then 1.`,
		Example: `  tracecvt batch --to otf2 --out-dir converted runs/
  tracecvt batch --to parquet --out-dir tables --skip-existing --json runs/
  tracecvt batch --to vtf3 --ending .vpt.gz --out-dir out --shard "$SLURM_ARRAY_TASK_ID/8" runs/`,
		Args: needs(1, math.MaxInt, "the folders or traces to convert"),
		RunE: func(cmd *cobra.Command, paths []string) error { return b.run(cmd.Context(), paths) },
	}
	b.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&b.outDir, "out-dir", "", "write the outputs under this `folder`")
	flags.StringVar(&b.ending, "ending", "", "give the outputs this `ending`, such as .vpt.gz or .litl (default: the format's first)")
	flags.StringVar(&b.shard, "shard", "", "convert only part `I/N` of the traces; I counts from 0 or from 1, and auto asks Slurm or mpiexec")
	flags.BoolVar(&b.asJSON, "json", false, "print one line of JSON for each trace")
	flags.BoolVarP(&b.dryRun, "dry-run", "n", false, "list the inputs and outputs, and write nothing")
	flags.BoolVar(&b.skipExisting, "skip-existing", false, "leave out the traces whose output exists, to resume")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("to"), cmd.MarkFlagRequired("out-dir"), cmd.MarkFlagDirname("out-dir")))
	return cmd
}

func (b *batchCommand) run(ctx context.Context, paths []string) error {
	options := tracecvt.BatchOptions{
		Options: b.asOptions(), Ending: b.ending, SkipExisting: b.skipExisting, DryRun: b.dryRun,
		Begin: b.begin, Done: func(r *tracecvt.Report, failure error) { b.announce(ctx, r, failure) },
	}
	options.Progress = func(read, total int64) {
		if b.follow != nil {
			b.follow(read, total)
		}
	}
	if b.shard != "" {
		var err error
		options.Shard, options.Shards, err = parseShard(b.shard, os.Getenv)
		if err != nil {
			return err
		}
	}
	reports, err := tracecvt.Batch(ctx, paths, b.outDir, options)
	b.bar.clear()
	if reports == nil {
		return err
	}
	totals := tally(reports)
	var reportErr error
	if !b.dryRun {
		reportErr = writeReport(b.report, reports)
	}
	if !b.dryRun && !b.quiet && (err == nil || ctx.Err() != nil) {
		fmt.Fprintln(os.Stderr, totals)
	}
	err = cmp.Or(err, unlessClosedPipe(reportErr), unlessClosedPipe(b.printErr))
	if err == nil && totals.byStatus[tracecvt.Failed] > 0 {
		return &exitError{status: exitFailed}
	}
	return err
}

func (b *batchCommand) begin(reports []*tracecvt.Report, inputFiles []string) error {
	for _, r := range reports {
		if err := checkReportApart(b.report, nil, r.Output); err != nil {
			return err
		}
	}
	if err := checkReportPath(b.report, b.force, inputFiles, b.outDir); err != nil || b.dryRun {
		return err
	}
	b.bar = newProgress(text.Count(len(reports), "trace"), b.quiet)
	b.follow = b.bar.follow()
	return outdateReport(b.report, reports)
}

// announce prints the outcome of one trace. An output that cannot be written fails the batch in
// the end, and is no reason to stop converting.
func (b *batchCommand) announce(ctx context.Context, r *tracecvt.Report, failure error) {
	if errors.Is(failure, fs.ErrExist) {
		failure = fmt.Errorf("%w; --skip-existing passes over it", spareOriginal(ctx, failure, r.Inputs, false, "check --out-dir"))
	}
	if failure != nil {
		r.Error = b.suggestSalvage(failure).Error()
	}
	resume := b.bar.interrupt()
	defer resume()
	var err error
	if b.asJSON {
		err = printJSON(os.Stdout, r, "")
	}
	switch {
	case r.Status == tracecvt.Failed && strings.Contains(r.Error, r.Inputs[0]):
		printError(errors.New(r.Error))
	case r.Status == tracecvt.Failed:
		printError(fmt.Errorf("%s: %s", r.Inputs[0], r.Error))
	case b.asJSON:
	case r.Status == tracecvt.Planned:
		_, err = fmt.Printf("%s -> %s\n", text.Printable(r.Inputs[0]), text.Printable(r.Output))
	case b.quiet:
	case r.Status == tracecvt.Ignored:
		fmt.Fprintf(os.Stderr, "%s: ignored: %s\n", text.Printable(r.Inputs[0]), r.Error)
	case r.Status == tracecvt.Skipped && r.Error != "":
		fmt.Fprintf(os.Stderr, "%s: skipped, but %s\n", text.Printable(r.Output), r.Error)
	case r.Status == tracecvt.Converted:
		b.summarise(r, 0)
	}
	b.printErr = cmp.Or(b.printErr, err)
}

// batchTotals are the numbers of the closing line.
type batchTotals struct {
	byStatus map[tracecvt.Status]int
	lossy    int // among the converted and the skipped
	unknown  int // skipped without a ledger
}

func tally(reports []*tracecvt.Report) batchTotals {
	t := batchTotals{byStatus: map[tracecvt.Status]int{}}
	for _, r := range reports {
		t.byStatus[r.Status]++
		switch {
		case r.Status == tracecvt.Skipped && r.Ledger == nil:
			t.unknown++
		case r.Status != tracecvt.Failed && r.Ledger != nil && !r.Ledger.Lossless:
			t.lossy++
		}
	}
	return t
}

func (t batchTotals) String() string {
	line := fmt.Sprintf("%d converted, %d skipped, %d failed", t.byStatus[tracecvt.Converted], t.byStatus[tracecvt.Skipped], t.byStatus[tracecvt.Failed])
	add := func(format string, n int) {
		if n > 0 {
			line += fmt.Sprintf(format, n)
		}
	}
	add(", %d ignored", t.byStatus[tracecvt.Ignored])
	add(", %d still to do", t.byStatus[tracecvt.Planned])
	add("; %d lost something", t.lossy)
	add("; what %d skipped lost is unknown", t.unknown)
	return line
}
