package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/text"
)

type waitsCommand struct {
	inputFlags
	cut    cutFlags
	top    int
	asJSON bool
}

func newWaitsCommand() *cobra.Command {
	var c waitsCommand
	cmd := &cobra.Command{
		Use:   "waits IN...",
		Short: "Find who waits, where, and for whom",
		Long: `Find the time that ranks lose in waiting for messages and in collective operations: by pattern, by
call and by rank. It names the ranks that cause it, and their functions that ran long.

A rank that is late only because it was waiting itself passes the blame on. Times are summed over
all ranks.`,
		Example: `  tracecvt waits traces.otf2
  tracecvt waits traces.otf2 --time 40%..60% --top 5
  tracecvt waits --json run.otf | jq '.blame[0]'`,
		Args: oneTrace,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if c.asJSON && !cmd.Flags().Changed("top") {
				c.top = 0
			}
			return c.suggestSalvage(c.run(cmd.Context(), paths))
		},
	}
	c.register(cmd)
	c.registerVerbose(cmd)
	c.registerSalvage(cmd)
	c.cut.register(cmd)
	cmd.Flags().IntVar(&c.top, "top", 10, "show this `number` of rows in each table; 0 shows all, and is the default with --json")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print JSON, with times in nanoseconds")
	return cmd
}

func (c *waitsCommand) run(ctx context.Context, paths []string) error {
	if c.top < 0 {
		return usagef("--top must not be negative")
	}
	r, err := c.find(ctx, paths)
	if err != nil {
		return err
	}
	defer c.warn(r.Notes)
	if !c.asJSON {
		return c.print(os.Stdout, r, isTerminal(os.Stdout))
	}
	r.Calls, r.Blame = firstRows(r.Calls, c.top), firstRows(r.Blame, c.top)
	return printJSON(os.Stdout, r, "  ")
}

func (c *waitsCommand) find(ctx context.Context, paths []string) (*result.Waits, error) {
	in, err := c.open(ctx, paths...)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	bar := newProgress("matching", c.quiet)
	defer bar.clear()
	options := c.runOptions(bar)
	options.Tables, err = c.cut.Tables(ctx, in, options)
	if err != nil {
		return nil, err
	}
	return analysis.Waits(ctx, in, options)
}

func (c *waitsCommand) print(to io.Writer, r *result.Waits, bars bool) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "%s.\n", text.Printable(r.Summary))
	if r.Waiting > 0 {
		fmt.Fprintf(w, "That is %s of %s on %s.\n", duration(r.Waiting), duration(r.Time), text.Count(len(r.Ranks), "rank"))
		for _, t := range []*statsTable{c.blameTable(r), patternTable(r), c.callTable(r), c.rankTable(r)} {
			t.print(w, bars)
		}
	}
	if r.Idle > 0 {
		fmt.Fprintf(w, "\nThreads also spend %s in calls that wait for threads, locks or a device (see `tracecvt stats`).\n", duration(r.Idle))
	}
	return w.Flush()
}

func (c *waitsCommand) blameTable(r *result.Waits) *statsTable {
	t := newStatsTable("Who causes it", len(r.Blame), "rank", "caused", "share", "functions that ran long")
	for _, b := range firstRows(r.Blame, c.top) {
		var functions []string
		for i, f := range firstRows(b.Functions, 3) {
			if i == 0 || f.Caused >= b.Caused/20 {
				functions = append(functions, fmt.Sprintf("%s (%s)", cmp.Or(f.Name, "outside any call"), percent(f.Caused, b.Caused)))
			}
		}
		t.add(b.Caused, rankText(b.Rank), duration(b.Caused), percent(b.Caused, r.Waiting), strings.Join(functions, ", "))
	}
	return t
}

func patternText(key string) string { return strings.ReplaceAll(key, "_", " ") }

func patternTable(r *result.Waits) *statsTable {
	var patterns []result.WaitingCall
	for _, call := range r.Calls {
		if i := slices.IndexFunc(patterns, func(p result.WaitingCall) bool { return p.Pattern == call.Pattern }); i >= 0 {
			patterns[i].Waits += call.Waits
			patterns[i].Waiting += call.Waiting
		} else {
			patterns = append(patterns, call)
		}
	}
	slices.SortStableFunc(patterns, func(a, b result.WaitingCall) int { return cmp.Compare(b.Waiting, a.Waiting) })
	t := newStatsTable("Patterns", len(patterns), "waits", "waiting", "share", "pattern")
	for _, p := range patterns {
		t.add(p.Waiting, number(p.Waits), duration(p.Waiting), percent(p.Waiting, r.Waiting), patternText(p.Pattern))
	}
	return t
}

func (c *waitsCommand) callTable(r *result.Waits) *statsTable {
	t := newStatsTable("Calls that wait", len(r.Calls), "waits", "waiting", "share", "pattern", "call")
	for _, call := range firstRows(r.Calls, c.top) {
		name := cmp.Or(call.Name, "outside any call")
		if call.Caller != "" {
			name += " in " + call.Caller
		}
		t.add(call.Waiting, number(call.Waits), duration(call.Waiting), percent(call.Waiting, r.Waiting), patternText(call.Pattern), name)
	}
	return t
}

func (c *waitsCommand) rankTable(r *result.Waits) *statsTable {
	ranks := slices.SortedStableFunc(slices.Values(r.Ranks), func(a, b result.WaitingRank) int { return cmp.Compare(b.Waiting, a.Waiting) })
	t := newStatsTable("Ranks that wait", len(ranks), "rank", "waiting", "of its time", "name")
	for _, rank := range firstRows(ranks, c.top) {
		t.add(rank.Waiting, rankText(rank.Rank), duration(rank.Waiting), percent(rank.Waiting, rank.Time), rank.Name)
	}
	return t
}
