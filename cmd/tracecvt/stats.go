package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/text"
)

type statsCommand struct {
	inputFlags
	cut    cutFlags
	top    int
	sort   string
	asJSON bool
}

// regionMeasures are the values of --sort.
var regionMeasures = map[string]func(result.Region) uint64{
	"exclusive": func(r result.Region) uint64 { return r.Exclusive },
	"inclusive": func(r result.Region) uint64 { return r.Inclusive },
	"calls":     func(r result.Region) uint64 { return r.Calls },
}

func newStatsCommand() *cobra.Command {
	var c statsCommand
	cmd := &cobra.Command{
		Use:   "stats IN...",
		Short: "Profile a trace: time by region, paradigm and rank, and messages by peer",
		Long: `Sum up a trace: calls and time by region and by paradigm, the balance of the ranks, messages by
peer, collective operations, one-sided and device transfers, I/O and counters.
It shows what is worth cutting.

Times are summed over all locations. A recursive call adds to the inclusive time at each level.`,
		Example: `  tracecvt stats traces.otf2
  tracecvt stats traces.otf2 --sort calls --top 5
  tracecvt stats traces.otf2 --time 40%..60% --ranks 0-3
  tracecvt stats --json run.otf | jq '.regions[0]'`,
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
	flags := cmd.Flags()
	flags.IntVar(&c.top, "top", 20, "show this `number` of rows in each table; 0 shows all, and is the default with --json")
	flags.StringVar(&c.sort, "sort", "exclusive", "order the regions by this `measure`: exclusive, inclusive or calls")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON, with times in nanoseconds")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("sort", cobra.FixedCompletions([]string{"exclusive", "inclusive", "calls"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (c *statsCommand) run(ctx context.Context, paths []string) error {
	measure := regionMeasures[c.sort]
	switch {
	case measure == nil:
		return usagef("--sort takes exclusive, inclusive or calls%s", text.DidYouMean(text.Likeliest(c.sort, slices.Sorted(maps.Keys(regionMeasures)))))
	case c.top < 0:
		return usagef("--top must not be negative")
	}
	in, err := c.open(ctx, paths...)
	if err != nil {
		return err
	}
	defer in.Close()
	p, err := c.profile(ctx, in)
	if err != nil {
		return err
	}
	defer c.warn(p.Notes)
	slices.SortStableFunc(p.Regions, func(a, b result.Region) int { return cmp.Compare(measure(b), measure(a)) })
	if !c.asJSON {
		return c.print(os.Stdout, in.Name, p, isTerminal(os.Stdout))
	}
	p.Regions, p.Peers, p.Files = firstRows(p.Regions, c.top), firstRows(p.Peers, c.top), firstRows(p.Files, c.top)
	return printProfileJSON(os.Stdout, p)
}

// printProfileJSON encodes the regions one at a time, since the text of a million would not fit into memory.
func printProfileJSON(to io.Writer, p *result.Profile) error {
	rest := *p
	rest.Regions = []result.Region{}
	var encoded bytes.Buffer
	if err := printJSON(&encoded, &rest, "  "); err != nil {
		return err
	}
	const opening = `"regions": [`
	head, tail, _ := strings.Cut(encoded.String(), opening)
	w := bufio.NewWriter(to)
	fmt.Fprint(w, head, opening)
	encoder := newJSONEncoder(&encoded, "    ", "  ")
	for i := range p.Regions {
		encoded.Reset()
		if err := encoder.Encode(&p.Regions[i]); err != nil {
			return err
		}
		after := ","
		if i == len(p.Regions)-1 {
			after = "\n  "
		}
		fmt.Fprintf(w, "\n    %s%s", bytes.TrimSpace(encoded.Bytes()), after)
	}
	fmt.Fprint(w, tail)
	return w.Flush()
}

func (c *statsCommand) profile(ctx context.Context, in *formats.Trace) (_ *result.Profile, err error) {
	bar := newProgress("summing", c.quiet)
	defer bar.clear()
	options := c.runOptions(bar)
	options.Tables, err = c.cut.Tables(ctx, in, options)
	if err != nil {
		return nil, err
	}
	return analysis.Stats(ctx, in, options)
}

func firstRows[T any](rows []T, top int) []T {
	if top == 0 {
		return rows
	}
	return rows[:min(len(rows), top)]
}

func (c *statsCommand) print(to io.Writer, name string, p *result.Profile, bars bool) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "%s: %s, %s, %s of %s\n", text.Printable(name), duration(p.Duration),
		text.Count(p.Calls, "call"), text.Count(p.Messages, "message"), humanize.IBytes(p.Bytes))
	for _, t := range []*statsTable{
		c.regionTable(p), c.paradigmTable(p), c.rankTable(p), c.peerTable(p), c.collectiveTable(p),
		c.transferTable("One-sided transfers", p.OneSided), c.transferTable("Device transfers", p.Copies),
		c.transferTable("I/O", p.IO), c.fileTable(p), c.counterTable(p),
	} {
		t.print(w, bars)
	}
	return w.Flush()
}

func (c *statsCommand) regionTable(p *result.Profile) *statsTable {
	t := newStatsTable("Regions", len(p.Regions), "calls", "inclusive", "exclusive", "share", "max/mean", "slowest rank", "region")
	measure := regionMeasures[c.sort]
	whole := p.Time
	if c.sort == "calls" {
		whole = p.Calls
	}
	for _, r := range firstRows(p.Regions, c.top) {
		t.add(measure(r), number(r.Calls), duration(r.Inclusive), duration(r.Exclusive), percent(measure(r), whole),
			fmt.Sprintf("%.2f", r.Imbalance), rankText(r.MostRank), r.Name)
	}
	return t
}

func (c *statsCommand) paradigmTable(p *result.Profile) *statsTable {
	t := newStatsTable("Paradigms", len(p.Paradigms), "calls", "exclusive", "share", "paradigm")
	for _, r := range firstRows(p.Paradigms, c.top) {
		t.add(r.Exclusive, number(r.Calls), duration(r.Exclusive), percent(r.Exclusive, p.Time), r.Name)
	}
	return t
}

func (c *statsCommand) rankTable(p *result.Profile) *statsTable {
	title := fmt.Sprintf("Ranks: imbalance %.2f (the most compute time over the mean)", p.Imbalance)
	// Most traces have neither, and their table is wide enough.
	hasWaiting := slices.ContainsFunc(p.Ranks, func(r result.Rank) bool { return r.Waiting > 0 })
	hasDevice := slices.ContainsFunc(p.Ranks, func(r result.Rank) bool { return r.Device > 0 })
	shown := func(cells ...string) []string {
		const waiting, device = 4, 5
		if !hasDevice {
			cells = slices.Delete(cells, device, device+1)
		}
		if !hasWaiting {
			cells = slices.Delete(cells, waiting, waiting+1)
		}
		return cells
	}
	t := newStatsTable(title, len(p.Ranks), shown("rank", "calls", "compute", "MPI", "waiting", "device", "sent", "bytes", "received", "bytes", "name")...)
	ranks := p.Ranks
	if c.top > 0 && len(ranks) > c.top {
		// The two ends say more about balance than the first few ranks would.
		ranks = slices.SortedStableFunc(slices.Values(ranks), func(a, b result.Rank) int { return cmp.Compare(b.Compute, a.Compute) })
		ranks = slices.Delete(ranks, (c.top+1)/2, len(ranks)-c.top/2)
		t.title += "; the busiest and the idlest"
	}
	for _, r := range ranks {
		t.add(r.Compute, shown(rankText(r.Rank), number(r.Calls), duration(r.Compute), duration(r.MPI), duration(r.Waiting), duration(r.Device),
			number(r.Sent), humanize.IBytes(r.SentBytes), number(r.Received), humanize.IBytes(r.ReceivedBytes), r.Name)...)
	}
	return t
}

func (c *statsCommand) peerTable(p *result.Profile) *statsTable {
	t := newStatsTable("Messages", int(p.PeerCount), "messages", "bytes", "share", "ranks")
	for _, r := range firstRows(p.Peers, c.top) {
		t.add(r.Bytes, number(r.Messages), humanize.IBytes(r.Bytes), percent(r.Bytes, p.Bytes), rankText(r.From)+" -> "+rankText(r.To))
	}
	return t
}

func (c *statsCommand) collectiveTable(p *result.Profile) *statsTable {
	t := newStatsTable("Collectives", len(p.Collectives), "calls", "time", "sent", "received", "operation")
	for _, r := range firstRows(p.Collectives, c.top) {
		t.add(r.Time, number(r.Calls), duration(r.Time), humanize.IBytes(r.Sent), humanize.IBytes(r.Received), r.Name)
	}
	return t
}

// statsTable has columns of numbers, then a bar, and last a name, which may be of any width.
type statsTable struct {
	title   string
	entries int // of which the rows show some
	rows    [][]string
	weights []uint64 // what the bars show
}

func newStatsTable(title string, entries int, headings ...string) *statsTable {
	return &statsTable{title, entries, [][]string{headings}, []uint64{0}}
}

func (t *statsTable) add(weight uint64, cells ...string) {
	t.rows = append(t.rows, cells)
	t.weights = append(t.weights, weight)
}

func (t *statsTable) print(w io.Writer, bars bool) {
	if t.entries == 0 {
		return
	}
	widths := make([]int, len(t.rows[0])-1)
	heaviest := slices.Max(t.weights)
	for _, row := range t.rows {
		for i := range widths {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	fmt.Fprintf(w, "\n%s\n", t.title)
	for r, row := range t.rows {
		for i, width := range widths {
			fmt.Fprintf(w, "  %*s", width, row[i])
		}
		if bars {
			fmt.Fprintf(w, "  %-*s", barWidth, smallBar(t.weights[r], heaviest))
		}
		fmt.Fprintf(w, "  %s\n", text.Printable(row[len(widths)]))
	}
	if hidden := t.entries - (len(t.rows) - 1); hidden > 0 {
		fmt.Fprintf(w, "  and %s more (see --top)\n", humanize.Comma(int64(hidden)))
	}
}

const barWidth = 10

func smallBar(part, whole uint64) string {
	eighths := int(float64(part) / float64(max(whole, 1)) * barWidth * 8)
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func number(n uint64) string { return humanize.Comma(int64(min(n, 1<<63-1))) }

func percent(part, whole uint64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

func rankText(rank int) string {
	if rank < 0 {
		return "?"
	}
	return strconv.Itoa(rank)
}

var duration = text.Duration
