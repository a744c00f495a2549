package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/analysis/check"
	"github.com/tracecvt/tracecvt/internal/text"
)

type checkCommand struct {
	inputFlags
	strict, asJSON, replay bool
}

func newCheckCommand() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check IN...",
		Short: "Find the faults of a trace",
		Long: `Read a whole trace and report its faults, each with a count and the first example.

Errors are damage: a file that is missing or cut short, time that runs backwards, a call that is
left but was never entered, or whose region is not defined. They give exit status 3.

Warnings are normal in real traces: calls that overlap or stay open, unmatched messages, receives
before their sends, undefined or duplicate definitions, wrong declared counts.`,
		Example: `  tracecvt check traces.otf2
  tracecvt check --strict run.otf
  tracecvt check --replay traces.otf2
  tracecvt check --json run.otf | jq '.findings[] | select(.severity == "error")'`,
		Args: oneTrace,
		RunE: func(cmd *cobra.Command, paths []string) error { return c.run(cmd.Context(), paths) },
	}
	c.register(cmd)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit 3 for warnings too")
	cmd.Flags().BoolVar(&c.replay, "replay", false, "also find what keeps a simulator from replaying the trace, such as a deadlock")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print JSON")
	return cmd
}

func (c *checkCommand) run(ctx context.Context, paths []string) error {
	bar := newProgress("checking", c.quiet)
	run := check.Files
	if c.replay {
		run = check.Replay
	}
	r, err := run(ctx, c.openOptions(), c.runOptions(bar), paths...)
	bar.clear()
	if err != nil {
		return err
	}
	if c.strict && r.Warnings > 0 {
		r.OK = false
	}
	if c.asJSON {
		err = printJSON(os.Stdout, r, "  ")
	} else {
		err = c.print(os.Stdout, r)
	}
	if !r.OK && unlessClosedPipe(err) == nil {
		return &exitError{status: exitNo}
	}
	return err
}

func (c *checkCommand) print(to io.Writer, r *result.Check) error {
	w := bufio.NewWriter(to)
	// Each damaged file is a finding, and a killed job can have thousands.
	const mostAlike = 20
	alike := map[string]int64{}
	for _, f := range r.Findings {
		alike[f.Code]++
		if alike[f.Code] > mostAlike || c.quiet && f.Severity == result.Warning && !c.strict {
			continue
		}
		if f.Code == result.UnreadableCode {
			fmt.Fprintf(w, "%-8s %s\n", f.Severity, text.Printable(f.Example))
			continue
		}
		fmt.Fprintf(w, "%-8s %s: %s\n", f.Severity, text.Printable(f.Message), humanize.Comma(f.Count))
		if example := describeExample(f); example != "" {
			fmt.Fprintf(w, "%-8s first: %s\n", "", text.Printable(example))
		}
	}
	if c.quiet {
		return w.Flush()
	}
	verdict := text.Count(r.Errors, "error") + ", " + text.Count(r.Warnings, "warning")
	if len(r.Findings) == 0 {
		verdict = "no faults"
	}
	fmt.Fprintf(w, "%s: %s in %s of %s\n", text.Printable(r.Path), verdict, text.Count(r.Events, "event"), text.Count(r.Locations, "location"))
	if damaged := alike[result.UnreadableCode]; damaged > mostAlike {
		fmt.Fprintf(w, "Only the first %d of %s are listed; --json has them all.\n", mostAlike, text.Count(damaged, "damaged file"))
	}
	if alike[result.UnreadableCode] > 0 && r.Events > 0 {
		fmt.Fprintln(w, "`tracecvt convert --salvage` keeps what can be read.")
	}
	for _, remedy := range remedies {
		if slices.ContainsFunc(remedy.codes, func(code string) bool { return alike[code] > 0 }) {
			fmt.Fprintln(w, remedy.advice)
		}
	}
	return w.Flush()
}

// remedies name the flags that help with findings.
var remedies = []struct {
	codes  []string
	advice string
}{
	{[]string{"time-backwards", "time-far", "call-not-entered", "undefined-region"}, "`tracecvt convert --repair` mends wrong timestamps and calls."},
	{[]string{"receive-before-send", "collective-ends-early"}, "`tracecvt convert --align-clocks` shifts the ranks' clocks until they agree."},
	{[]string{"no-clock"}, "`tracecvt convert --resolution TICKS` gives the clock its ticks a second."},
}

func describeExample(f result.Finding) string {
	if f.Place == nil {
		return f.Example
	}
	place := fmt.Sprintf("rank %d, thread %d (%s)", f.Place.Rank, f.Place.Thread, f.Place.Name)
	if f.Place.Tick != nil {
		place += fmt.Sprintf(" at %s, tick %d", exactSeconds(*f.Place.Nanoseconds), *f.Place.Tick)
	}
	return strings.TrimSuffix(place+": "+f.Example, ": ")
}

// exactSeconds spells a time so that it can be given to --time.
func exactSeconds(nanoseconds int64) string {
	return big.NewRat(nanoseconds, 1e9).FloatString(9) + "s"
}
