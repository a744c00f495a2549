package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/formats/tracefiles"
	"github.com/tracecvt/tracecvt/internal/text"
)

type splitCommand struct {
	conversion
	options tracecvt.SplitOptions
	size    string
}

func newSplitCommand() *cobra.Command {
	var s splitCommand
	cmd := &cobra.Command{
		Use:   "split IN... OUT",
		Short: "Divide a trace into pieces that a viewer can load",
		Long: `Divide a trace into pieces by size, by time or by ranks. OUT part.pftrace gives part-000.pftrace,
part-001.pftrace and so on. IN, the formats and the cuts are as for convert.

Each piece is a valid trace that keeps the source's time origin, and in viewers and tables its rank
numbers. A message that crosses an edge is in no piece, and is counted. All pieces appear or none.`,
		Example: `  tracecvt split traces.otf2 part.pftrace --size 200MB
  tracecvt split traces.otf2 phases/t.otf2 --every 2s
  tracecvt split run.otf node.json.gz --ranks-per 64 --time 40%..60%`,
		Args: needs(2, math.MaxInt, "an input and an output"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return s.run(cmd, args[:len(args)-1], args[len(args)-1])
		},
	}
	s.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.size, "size", "", "make each piece at most so many `bytes`: 200MB, 1GiB")
	flags.DurationVar(&s.options.Every, "every", 0, "make a piece for each such `time`: 2s, 500ms")
	flags.IntVar(&s.options.RanksPer, "ranks-per", 0, "put this `number` of ranks into each piece")
	return cmd
}

func (s *splitCommand) run(cmd *cobra.Command, inputs []string, output string) error {
	if s.size != "" {
		size, err := humanize.ParseBytes(s.size)
		if err != nil {
			return usagef("--size %q: expected a size such as 200MB", s.size)
		}
		s.options.Size = int64(min(size, math.MaxInt64))
	}
	s.options.Options = s.asOptions()
	if err := cmp.Or(s.options.Validate(), checkReportPath(s.report, s.force, tracefiles.Of(inputs...), output)); err != nil {
		return err
	}
	unfinished := &tracecvt.Report{Inputs: inputs, Output: output, Status: tracecvt.Failed, Error: "did not finish"}
	if err := outdateReport(s.report, unfinished); err != nil {
		return err
	}
	bar := newProgress("splitting", s.quiet)
	s.options.Progress = bar.follow()
	r, err := tracecvt.Split(cmd.Context(), inputs, output, s.options)
	bar.clear()
	if err != nil {
		err = s.suggestSalvage(s.explainOrder(cmd, err, inputs, output))
		if r.From != "" && s.size == fmt.Sprint(s.options.Size) && s.options.Size < 10_000 {
			err = fmt.Errorf("%w; a size without a unit counts bytes%s", err, text.DidYouMean(s.size+"MB"))
		}
		r.Error = err.Error()
	}
	if !s.quiet && s.report != "-" { // the report lists them too
		printPieces(os.Stdout, r)
	}
	if r.Ledger != nil {
		s.summarise(&r.Report, len(r.Pieces))
	}
	return cmp.Or(err, writeReport(s.report, r))
}

func printPieces(to io.Writer, r *tracecvt.SplitReport) {
	if r.Ledger == nil || len(r.Pieces) == 0 {
		return
	}
	w := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	for _, p := range r.Pieces {
		holds := fmt.Sprintf("%v..%v", p.From, p.To)
		if p.Ranks != nil {
			holds = rankRanges(p.Ranks)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", text.Printable(p.Output), holds, text.Count(p.Events, "event"), humanize.Bytes(uint64(p.Bytes)))
	}
	_ = w.Flush() // the pieces are written, and a failure to list them changes nothing
	fmt.Fprintf(to, "%s; crossing an edge: %s, %s\n", text.Count(len(r.Pieces), "piece"),
		text.Count(r.CrossingMessages, "message"), text.Count(r.CrossingCollectives, "collective call"))
}

// rankRanges spells ascending ranks as --ranks takes them.
func rankRanges(ranks []int) string {
	var ranges []string
	for first, i := 0, 1; i <= len(ranks); i++ {
		switch {
		case i < len(ranks) && ranks[i] == ranks[i-1]+1:
			continue
		case i == first+1:
			ranges = append(ranges, fmt.Sprint(ranks[first]))
		default:
			ranges = append(ranges, fmt.Sprint(ranks[first], "-", ranks[i-1]))
		}
		first = i
	}
	return "ranks " + strings.Join(ranges, ",")
}
