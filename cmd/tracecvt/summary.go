package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/summary"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

func (f *inputFlags) registerVerbose(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.verbose, "verbose", false, "print all that was lost, changed, guessed or repaired, and not a summary of it")
}

// summarise writes the closing lines of a conversion. Only a split has pieces.
func (f *inputFlags) summarise(r *tracecvt.Report, pieces int) {
	s := &summary.Summary{From: r.From, To: r.To, Notes: r.Ledger.Notes, SplitCommand: splitCommandFor(r, os.Args[1:])}
	if r.Status == tracecvt.Converted {
		s.Written = &summary.Written{
			Path: r.Output, Pieces: pieces, Events: r.Ledger.EventsWritten, Read: r.Ledger.EventsRead,
			Seconds: r.Seconds, Lossless: r.Ledger.Lossless,
		}
	}
	fmt.Fprint(os.Stderr, f.spell(s))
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

// splitCommandFor returns the command that writes an output in pieces that a viewer can load, if
// there is one. commandLine is the one at hand, without the program.
func splitCommandFor(r *tracecvt.Report, commandLine []string) string {
	words := slices.Concat(r.Inputs, []string{r.Output, "--to", r.To})
	switch {
	case r.Output == "-" || len(commandLine) == 0 || commandLine[0] == "merge" || commandLine[0] == "split":
		return ""
	case commandLine[0] == "convert": // keeps its cuts
		words = slices.Clone(commandLine[1:])
	}
	for i := range words {
		words[i] = text.Shell(words[i])
	}
	size := "500MB"
	if _, compression := fileio.CutCompression(r.Output); compression != nil {
		size = "50MB" // the viewer has to unpack it
	}
	return "tracecvt split " + strings.Join(words, " ") + " --size " + size
}
