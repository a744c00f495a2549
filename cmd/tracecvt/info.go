package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/analysis/info"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

type infoCommand struct {
	inputFlags
	quick, asJSON bool
}

func newInfoCommand() *cobra.Command {
	c := infoCommand{inputFlags: inputFlags{shallow: true}}
	cmd := &cobra.Command{
		Use:   "info IN...",
		Short: "Describe a trace on one screen",
		Long: `Describe a trace: its format, producer, size, clock, locations and records.

The events are read and counted, since the counts that traces declare are often wrong.`,
		Example: `  tracecvt info traces.otf2
  tracecvt info --quick huge/traces.otf2
  tracecvt info --json run.otf | jq .events`,
		Args: oneTrace,
		RunE: func(cmd *cobra.Command, paths []string) error { return c.suggestSalvage(c.run(cmd.Context(), paths)) },
	}
	c.register(cmd)
	c.registerVerbose(cmd)
	c.registerSalvage(cmd)
	cmd.Flags().BoolVar(&c.quick, "quick", false, "read the metadata only, and show what it declares")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print JSON")
	return cmd
}

func (c *infoCommand) run(ctx context.Context, paths []string) error {
	in, err := c.open(ctx, paths...)
	if err != nil {
		return err
	}
	defer in.Close()
	var s *result.Summary
	if c.quick {
		s = info.Declared(in)
	} else {
		bar := newProgress("counting", c.quiet)
		s, err = analysis.Info(ctx, in, c.runOptions(bar))
		bar.clear()
		if err != nil {
			return err
		}
	}
	if c.asJSON {
		return printJSON(os.Stdout, s, "  ")
	}
	defer c.warn(s.Warnings)
	return printSummary(os.Stdout, s, in.Format.Title)
}

func printSummary(w io.Writer, s *result.Summary, title string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(table, "%s\t%s\n", label, text.Printable(line))
				label = ""
			}
		}
	}
	row("Trace", s.Path)
	row("Format", strings.TrimSuffix(fmt.Sprintf("%s (%s), version %s", s.Format, title, s.Version), ", version "))
	row("Creator", s.Creator)
	row("Description", s.Description)
	row("Machine", s.Machine)
	row("Trace id", s.TraceID)
	row("Properties", wrap(listSettings(s.Properties))...)
	row("Storage", wrap(listSettings(s.Storage))...)
	row("Size", fmt.Sprintf("%s in %s", humanize.IBytes(uint64(s.Bytes)), text.Count(s.Files, "file")))
	row("Clock", humanize.Comma(int64(min(s.TicksPerSecond, 1<<63-1)))+" ticks per second"+remark(s.ClockAssumed, "assumed"))
	if !s.Date.IsZero() {
		row("Date", s.Date.Format(time.RFC3339))
	}
	row("Duration", fmt.Sprintf("%.9g s%s", s.Duration, remark(!s.Counted, "as declared")))
	row("Locations", fmt.Sprintf("%s (nodes %d, processes %d, threads %d)", humanize.Comma(int64(s.Locations)), s.Nodes, s.Processes, s.Threads))
	row("Counters", wrap(listCounters(s.Counters))...)
	row("Definitions", wrap(listKinds(s.Definitions))...)
	row("Events", append([]string{humanize.Comma(int64(min(s.Events, 1<<63-1))) + remark(!s.Counted, "as declared")}, wrap(listKinds(s.EventKinds))...)...)
	row("Derived", wrap(listKinds(s.Derived))...)
	return table.Flush()
}

func remark(applies bool, words string) string {
	if applies {
		return " (" + words + ")"
	}
	return ""
}

func listSettings(settings map[string]string) []string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		items = append(items, name+"="+settings[name])
	}
	return items
}

// listCounters keeps to one screen, since a trace may have thousands.
func listCounters(counters []result.Counter) []string {
	const most = 24
	var items []string
	for _, c := range firstRows(counters, most) {
		items = append(items, counterTitle(c))
	}
	if len(counters) > most {
		items = append(items, fmt.Sprintf("and %d more (see --json)", len(counters)-most))
	}
	return items
}

func counterTitle(c result.Counter) string {
	return c.Name + remark(c.Unit != "" && c.Unit != "#", c.Unit)
}

func listKinds(counts map[model.Kind]int64) []string {
	var items []string
	for _, k := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, strings.TrimPrefix(k.String(), "Def")+" "+humanize.Comma(counts[k]))
	}
	return items
}

// wrap joins items into lines that fit beside a label.
func wrap(items []string) []string { return fill(items, ", ", 85) }
