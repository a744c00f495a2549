package main

import (
	"context"
	"math"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/convert"
)

func newMergeCommand() *cobra.Command {
	var c conversion
	var align string
	cmd := &cobra.Command{
		Use:   "merge IN... OUT",
		Short: "Put several traces on one timeline",
		Long: `Put traces of any formats and clock rates on one timeline: two runs side by side, a Score-P
trace with a PyTorch trace of the same job, or the parts of a coupled code.

Each IN is one trace; name a trace of rank files by its folder. Equal regions and counters become
one. Each trace keeps its own MPI world, and its name goes before those of its processes. Ranks
are numbered through all traces, and cuts apply to the merged trace.`,
		Example: `  tracecvt merge before/traces.otf2 after/traces.otf2 both.pftrace --align start
  tracecvt merge scorep-run/ pytorch-run/ job.pftrace --align date
  tracecvt merge ocean.otf atmosphere.otf2 coupled/traces.otf2`,
		Args: needs(3, math.MaxInt, "two or more inputs and an output"),
		RunE: func(cmd *cobra.Command, args []string) error {
			merge := func(ctx context.Context, inputs []string, output string, options tracecvt.Options) (*tracecvt.Report, error) {
				return tracecvt.Merge(ctx, inputs, output, tracecvt.MergeOptions{Options: options, Align: convert.Alignment(align)})
			}
			return runConvert(cmd, &c, args[:len(args)-1], args[len(args)-1], merge)
		},
	}
	c.register(cmd)
	cmd.Flags().StringVar(&align, "align", "", "align the traces by `start|date` (default: by date if they overlap)")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("align", cobra.FixedCompletions([]string{"start", "date"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}
