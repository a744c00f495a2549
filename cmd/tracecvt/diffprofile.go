package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/change"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// profileFlags are the flags of diff --profile.
type profileFlags struct {
	isChosen  bool
	failAbove string
	limit     float64 // in per cent
	cut       cutFlags
	own       []string // the flags that need --profile
}

func (c *diffCommand) registerProfile(cmd *cobra.Command) {
	flags, p := cmd.Flags(), &c.profile
	flags.BoolVar(&p.isChosen, "profile", false, "compare two runs: calls and time by region, messages and waits")
	var shared []string
	flags.VisitAll(func(flag *pflag.Flag) { shared = append(shared, flag.Name) })
	flags.StringVar(&p.failAbove, "fail-above", "", "exit with status 3 if B's duration or time in calls exceeds A's by more than this `percentage`: 10%")
	c.registerSalvage(cmd)
	p.cut.register(cmd)
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(shared, flag.Name) {
			p.own = append(p.own, flag.Name)
			cobra.CheckErr(flags.SetAnnotation(flag.Name, needsProfile, nil))
		}
	})
}

func (p *profileFlags) check(flags *pflag.FlagSet) (err error) {
	if i := slices.IndexFunc(p.own, flags.Changed); i >= 0 && !p.isChosen {
		return usagef("--%s needs --profile", p.own[i])
	}
	if p.isChosen && (flags.Changed("portable") || flags.Changed("ignore")) {
		return usagef("--portable and --ignore are for comparing records; --profile takes --drop")
	}
	p.limit = math.Inf(1)
	if !flags.Changed("fail-above") {
		return nil
	}
	number, isPercentage := strings.CutSuffix(p.failAbove, "%")
	p.limit, err = strconv.ParseFloat(number, 64)
	if !isPercentage || err != nil || p.limit < 0 || math.IsNaN(p.limit) {
		return usagef("--fail-above takes a percentage such as 10%%, not %q", p.failAbove)
	}
	return nil
}

func (c *diffCommand) runProfile(cmd *cobra.Command, a, b string) error {
	r, err := c.compareProfiles(cmd.Context(), a, b)
	if err != nil {
		return err
	}
	r.A.Path, r.B.Path = a, b // as they were typed, also for a folder
	if c.asJSON {
		if cmd.Flags().Changed("show") {
			r.Regions = firstRows(r.Regions, c.compare.Show)
		}
		err = printJSON(os.Stdout, r, "  ")
	} else if !c.quiet {
		err = printProfiles(os.Stdout, r, c.compare.Show, isTerminal(os.Stdout))
	}
	if !c.quiet {
		c.warnOn(a, r.A.Notes)
		c.warnOn(b, r.B.Notes)
	}
	if unlessClosedPipe(err) != nil {
		return err
	}
	return cmp.Or(c.profile.judge(&r.A, &r.B), err)
}

// judge applies --fail-above.
func (p *profileFlags) judge(a, b *change.Totals) error {
	hasAllRegions := len(p.cut.Regions)+len(p.cut.ExcludeRegions) == 0
	for _, run := range []*change.Totals{a, b} {
		// A guard must not pass because the function that it watches has been renamed.
		if p.failAbove != "" && !hasAllRegions && run.Calls == 0 {
			return fmt.Errorf("%s: has no call of the chosen regions, so --fail-above has nothing to compare", run.Path)
		}
	}
	what, most := "time in calls", growth(a.Time, b.Time)
	// A cut by regions leaves the duration that of the whole program, which the user has not asked about.
	if longer := growth(a.Duration, b.Duration); hasAllRegions && longer >= most {
		what, most = "duration", longer
	}
	switch {
	case most <= p.limit:
		return nil
	case math.IsInf(most, 1):
		return &exitError{status: exitNo, err: fmt.Errorf("the %s has grown from 0", what)}
	default:
		return &exitError{status: exitNo, err: fmt.Errorf("the %s has grown by %.1f%%, which is above %s", what, most, p.failAbove)}
	}
}

func (c *diffCommand) compareProfiles(ctx context.Context, paths ...string) (*change.Comparison, error) {
	bar := newProgress("summing", c.quiet)
	defer bar.clear()
	var traces [2]model.Source
	var options [2]convert.Options
	for i, path := range paths {
		in, err := formats.Open(ctx, c.openOptions(), path)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		traces[i], options[i] = in, c.runOptions(bar)
		options[i].Tables, err = c.profile.cut.Tables(ctx, in, options[i])
		if err != nil {
			return nil, err
		}
	}
	return change.Compare(ctx, traces[0], traces[1], options[0], options[1])
}

// growth returns by how many per cent b exceeds a.
func growth(a, b uint64) float64 {
	if a == b {
		return 0
	}
	return 100 * (float64(b) - float64(a)) / float64(a)
}

// changeCells spells a figure of A, that of B, and their difference as such and in per cent.
func changeCells(a, b uint64, spell func(uint64) string) []string {
	difference, relative := "+"+spell(b-a), fmt.Sprintf("%+.1f%%", growth(a, b))
	if b < a {
		difference = "-" + spell(a-b)
	}
	if a == 0 {
		relative = "-"
	}
	return []string{spell(a), spell(b), difference, relative}
}

func printProfiles(to io.Writer, r *change.Comparison, top int, bars bool) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "A is %s: %s.\nB is %s: %s.\n",
		text.Printable(r.A.Path), text.Printable(r.A.Summary), text.Printable(r.B.Path), text.Printable(r.B.Summary))
	totalsTable(&r.A, &r.B).print(w, false)
	shown := firstRows(r.Regions, top)
	t := newStatsTable("Regions, by the change of their exclusive time", len(shown),
		"calls A", "calls B", "time A", "time B", "difference", "", "change", "region")
	for _, region := range shown {
		a, b := region.ExclusiveA, region.ExclusiveB
		t.add(max(a, b)-min(a, b), slices.Concat(
			[]string{number(region.CallsA), number(region.CallsB)}, changeCells(a, b, duration), []string{region.Change, region.Name})...)
	}
	t.print(w, bars)
	if hidden := len(r.Regions) - len(shown); hidden > 0 {
		fmt.Fprintf(w, "  and %s more (see --show)\n", humanize.Comma(int64(hidden)))
	}
	return w.Flush()
}

func totalsTable(a, b *change.Totals) *statsTable {
	t := newStatsTable("Totals", 0, "A", "B", "difference", "", "figure")
	add := func(name string, a, b uint64, spell func(uint64) string) {
		if a > 0 || b > 0 {
			t.entries++
			t.add(0, append(changeCells(a, b, spell), name)...)
		}
	}
	add("duration", a.Duration, b.Duration, duration)
	add("ranks", uint64(a.Ranks), uint64(b.Ranks), number)
	add("time in calls", a.Time, b.Time, duration)
	add("calls", a.Calls, b.Calls, number)
	add("messages", a.Messages, b.Messages, number)
	add("bytes in messages", a.Bytes, b.Bytes, humanize.IBytes)
	add("waiting", a.Waiting, b.Waiting, duration)
	add("  late sender", a.Patterns.LateSender, b.Patterns.LateSender, duration)
	add("  late receiver", a.Patterns.LateReceiver, b.Patterns.LateReceiver, duration)
	add("  barrier", a.Patterns.Barrier, b.Patterns.Barrier, duration)
	add("  all to all", a.Patterns.AllToAll, b.Patterns.AllToAll, duration)
	add("  late broadcast", a.Patterns.LateBroadcast, b.Patterns.LateBroadcast, duration)
	add("  early reduce", a.Patterns.EarlyReduce, b.Patterns.EarlyReduce, duration)
	add("  early scan", a.Patterns.EarlyScan, b.Patterns.EarlyScan, duration)
	return t
}
