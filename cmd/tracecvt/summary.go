package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/summary"
	"github.com/tracecvt/tracecvt/model"
)

func (f *inputFlags) registerVerbose(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.verbose, "verbose", false, "print all that was lost, changed, guessed or repaired, and not a summary of it")
}

// summarise writes the closing lines of a conversion. Only a split has pieces.
func (f *inputFlags) summarise(r *tracecvt.Report, pieces int) {
	fmt.Fprint(os.Stderr, f.spell(summaryOf(r, pieces)))
}

func summaryOf(r *tracecvt.Report, pieces int) *summary.Summary {
	s := &summary.Summary{From: r.From, To: r.To, Notes: r.Ledger.Notes, Split: splitFor(r, os.Args[1:])}
	if r.Status == tracecvt.Converted {
		s.Written = &summary.Written{
			Path: r.Output, Pieces: pieces, Events: r.Ledger.EventsWritten, Read: r.Ledger.EventsRead,
			Seconds: r.Seconds, Lossless: r.Ledger.Lossless,
		}
	}
	return s
}

// warn prints what a verb that only reads has to say about its input.
func (f *inputFlags) warn(notes []model.Note) {
	fmt.Fprint(os.Stderr, f.spell(&summary.Summary{Notes: notes}))
}

// warnOn is warn for one of several inputs.
func (f *inputFlags) warnOn(path string, notes []model.Note) {
	fmt.Fprint(os.Stderr, f.spell(&summary.Summary{Input: path, Notes: notes}))
}

func (f *inputFlags) spell(s *summary.Summary) string {
	s.Colour = isTerminal(os.Stderr) && allowsColour(os.Getenv)
	switch {
	case f.quiet:
		return ""
	case f.verbose:
		return s.Whole()
	default:
		return s.Brief()
	}
}

// allowsColour needs TERM, which a console that would print the escapes as text does not set.
func allowsColour(getenv func(string) string) bool {
	return getenv("NO_COLOR") == "" && getenv("TERM") != "" && getenv("TERM") != "dumb"
}

// splitFor returns the command that writes the same in pieces. commandLine is the one at hand,
// without the program.
func splitFor(r *tracecvt.Report, commandLine []string) summary.Split {
	split := summary.Split{Arguments: slices.Concat(r.Inputs, []string{r.Output, "--to", r.To})}
	switch {
	case r.Output == "-" || len(commandLine) == 0 || commandLine[0] == "merge" || commandLine[0] == "split":
		split.Arguments = nil
	case commandLine[0] == "convert": // keeps its cuts
		split.Arguments = commandLine[1:]
	}
	if _, compression := fileio.CutCompression(r.Output); compression != nil {
		split.Size = "50MB" // the viewer has to unpack it
	}
	return split
}
