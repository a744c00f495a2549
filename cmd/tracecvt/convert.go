package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
)

func newConvertCommand() *cobra.Command {
	var c conversion
	var shard string
	cmd := &cobra.Command{
		Use:   "convert IN... OUT",
		Short: "Convert a trace to another format",
		Long: `Convert a trace to another format, or copy a part of it.

IN is recognised by its content. It may be any file of a trace, the folder, tar file or zip file
that holds one trace, or the rank files of a run. The format of OUT comes from its ending or from
--to; a further .gz or .zst compresses it. "-" is standard input or output.

The output appears whole or not at all. A closing summary says what was dropped or changed.`,
		Example: `  tracecvt convert traces.otf2 out.vtf
  tracecvt convert run.otf out/traces.otf2 --strict
  tracecvt convert eztrace-run/ out.pftrace --time 1.5s..2s --ranks 0-3
  tracecvt convert killed/traces.otf2 saved.otf2 --salvage --report ledger.json
  tracecvt convert traces.otf2 - --to csv --table messages | head
  srun -N 16 tracecvt convert big/traces.otf2 out/traces.otf --shard auto`,
		Args: needs(2, math.MaxInt, "an input and an output"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("shard") {
				return runShard(cmd, &c, shard, args[:len(args)-1], args[len(args)-1])
			}
			return runConvert(cmd, &c, args[:len(args)-1], args[len(args)-1], tracecvt.Convert)
		},
	}
	c.register(cmd)
	cmd.Flags().StringVar(&shard, "shard", "", "convert share `I/N` of the locations, as one of N tasks of which the last completes OUT; auto asks Slurm or mpiexec")
	return cmd
}

// converter is a call of the library that makes one output.
type converter func(ctx context.Context, inputs []string, output string, options tracecvt.Options) (*tracecvt.Report, error)

func runConvert(cmd *cobra.Command, c *conversion, inputs []string, output string, convert converter) error {
	if err := checkReportPath(c.report, c.force, tracefiles.Of(inputs...), output); err != nil {
		return err
	}
	if err := outdateReport(c.report, unfinished(inputs, output)); err != nil {
		return err
	}
	bar := newProgress("converting", c.quiet)
	options := c.asOptions()
	options.Progress = bar.follow()
	r, err := convert(cmd.Context(), inputs, output, options)
	bar.clear()
	if err != nil {
		err = c.suggestSalvage(c.explainOrder(cmd, err, inputs, output))
		r.Error = err.Error()
	}
	if errors.Is(err, syscall.EPIPE) { // the reader has seen enough, but the trace is not whole
		err = &exitError{status: exitFailed}
	} else if r.Ledger != nil {
		c.summarise(r, 0)
	}
	return cmp.Or(err, writeReport(c.report, r))
}

func unfinished(inputs []string, output string) *tracecvt.Report {
	return &tracecvt.Report{Inputs: inputs, Output: output, Status: tracecvt.Failed, Error: "did not finish"}
}
