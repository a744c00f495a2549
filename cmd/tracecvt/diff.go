package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

type diffCommand struct {
	inputFlags
	compare diff.Options
	asJSON  bool
	profile profileFlags
}

func newDiffCommand() *cobra.Command {
	var c diffCommand
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Compare the meaning of two traces, or the profiles of two runs",
		Long: `Compare two traces whatever their formats, ids, clock units and origins, and show the first
differences. The exit status is 3 if there are any.

Between different formats, calls, messages, collectives, metrics, reads and writes are compared.
Within one format, all events are, with their attributes. The output says what was left out.

--profile compares two runs instead: calls and time by region, messages and waits, the largest
change first. The exit status is then 3 only if B is slower than --fail-above allows.`,
		Example: `  tracecvt diff traces.otf2 converted.vtf
  tracecvt diff before/traces.otf2 after/traces.otf2 --ignore metrics,attributes
  tracecvt diff --json a.otf b.otf | jq .differences
  tracecvt diff --profile before/traces.otf2 after/traces.otf2 --fail-above 10%`,
		Args: needs(2, 2, "two traces"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if err := c.checkFlags(cmd.Flags(), paths[0], paths[1]); err != nil {
				return err
			}
			if c.profile.isChosen {
				return c.suggestSalvage(c.runProfile(cmd, paths[0], paths[1]))
			}
			return c.run(cmd.Context(), paths[0], paths[1])
		},
	}
	c.register(cmd)
	c.registerVerbose(cmd)
	c.registerProfile(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&c.compare.Portable, "portable", false, "compare only what is compared between different formats")
	flags.StringSliceVar(&c.compare.Ignore, "ignore", nil, "leave out these `classes`: "+strings.Join(diff.Classes(), ", "))
	flags.IntVarP(&c.compare.Show, "show", "n", 10, "show this `number` of differences")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("ignore", cobra.FixedCompletions(diff.Classes(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (c *diffCommand) checkFlags(flags *pflag.FlagSet, a, b string) error {
	if err := c.compare.Validate(); err != nil {
		return usagef("%w", err)
	}
	if a == "-" && b == "-" {
		return usagef("only one trace can come from standard input")
	}
	return c.profile.check(flags)
}

func (c *diffCommand) run(ctx context.Context, a, b string) error {
	r, err := c.compareTraces(ctx, a, b)
	if _, damaged := errors.AsType[*model.DamageError](err); damaged {
		return fmt.Errorf("%w (`tracecvt convert --salvage` makes a copy that can be compared)", err)
	} else if err != nil {
		return err
	}
	r.A, r.B = a, b // as they were typed, also for a folder
	if c.asJSON {
		err = printJSON(os.Stdout, r, "  ")
	} else if !c.quiet {
		err = printComparison(os.Stdout, r)
		c.warnOn(a, r.NotesA)
		c.warnOn(b, r.NotesB)
	}
	if !r.Equal && unlessClosedPipe(err) == nil {
		return &exitError{status: exitNo}
	}
	return err
}

func (c *diffCommand) compareTraces(ctx context.Context, paths ...string) (*result.Comparison, error) {
	var traces []model.Source
	for _, path := range paths {
		in, err := c.open(ctx, path)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		traces = append(traces, in)
	}
	bar := newProgress("comparing", c.quiet)
	defer bar.clear()
	c.compare.Jobs = c.jobs
	c.compare.Progress = bar.follow()
	return analysis.Diff(ctx, traces[0], traces[1], analysis.DiffOptions(c.compare))
}

func printComparison(to io.Writer, r *result.Comparison) error {
	w := bufio.NewWriter(to)
	line := func(format string, args ...any) { fmt.Fprintln(w, text.Printable(fmt.Sprintf(format, args...))) }
	for _, d := range r.First {
		what := d.What
		if d.A != "" && d.B != "" {
			what = "different " + what
		}
		line("%s at %s: %s", d.Location, exactSeconds(d.Nanoseconds), what)
		if d.A != "" {
			line("  A: %s", d.A)
		}
		if d.B != "" {
			line("  B: %s", d.B)
		}
	}
	verdict := "no differences"
	if !r.Equal {
		verdict = text.Count(r.Count, "difference") + remark(r.Count > int64(len(r.First)), "--show lists more")
	}
	line("%s and %s: %s", r.A, r.B, verdict)
	if r.Tolerance > 0 {
		line("  times:        to within one tick of the coarser clock, %s", humanize.SIWithDigits(r.Tolerance, 3, "s"))
	}
	if len(r.Compared) > 0 {
		line("  compared:     %s", listRecords(r.Compared))
	}
	if len(r.Skipped) > 0 {
		line("  not compared: %s", listRecords(r.Skipped))
	}
	return w.Flush()
}

func listRecords(list []result.Records) string {
	var items []string
	for _, r := range list {
		number := humanize.Comma(r.A)
		if r.A != r.B {
			number = fmt.Sprintf("%s in A, %s in B", number, humanize.Comma(r.B))
		}
		items = append(items, fmt.Sprintf("%s (%s)", r.What, number))
	}
	return strings.Join(items, ", ")
}
