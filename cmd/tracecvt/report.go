package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// headline says in one line what was written.
func headline(r *tracecvt.Report) string {
	events := count(r.Ledger.EventsRead, "event")
	if r.Ledger.EventsWritten != r.Ledger.EventsRead {
		events = humanize.Comma(r.Ledger.EventsWritten) + " of " + events
	}
	line := fmt.Sprintf("%s: %s from %s to %s in %.2f s", text.Printable(r.Output), events, r.From, r.To, r.Seconds)
	if r.Ledger.Lossless {
		line += ", nothing lost"
	}
	return line
}

// printReport writes the closing summary.
func printReport(w io.Writer, r *tracecvt.Report) {
	if r.Status == tracecvt.Converted {
		fmt.Fprintln(w, headline(r))
	}
	printNotes(w, brief(withSplitCommand(r.Ledger.Notes, r, os.Args[1:])))
}

// brief keeps the summary to a few lines, by folding the reasons that matter least into one. That
// line lists their codes, under which the report has them all.
func brief(notes []model.Note) []model.Note {
	notes = slices.DeleteFunc(slices.Clone(notes), func(n model.Note) bool { return n.Effect == model.Rewritten && n.Kind.IsDefinition() })
	// A rewrite that names fields has altered them, which its own words explain.
	fold(notes, 0, "written in the form that the output has for them", func(n model.Note) bool {
		return n.Effect == model.Rewritten && n.Fields == ""
	})
	const mostDefinitionReasons = 2
	fold(notes, mostDefinitionReasons, "the output cannot hold them whole; --report says why", func(n model.Note) bool {
		return n.Kind.IsDefinition() && n.Effect.IsLoss()
	})
	var kept []model.Note
	for _, n := range notes {
		if last := len(kept) - 1; last >= 0 && kept[last].Effect == n.Effect && kept[last].Kind == n.Kind && kept[last].Reason == n.Reason {
			kept[last].Count += n.Count
		} else {
			kept = append(kept, n)
		}
	}
	return kept
}

// fold gives the chosen notes one reason, if they have more than most, and the codes of those with
// the same effect as their example.
func fold(notes []model.Note, most int, reason string, isChosen func(model.Note) bool) {
	reasons := map[string]bool{}
	codes := map[model.Effect][]string{}
	for _, n := range notes {
		if isChosen(n) {
			reasons[n.Reason] = true
			codes[n.Effect] = append(codes[n.Effect], n.Code)
		}
	}
	if len(reasons) <= most {
		return
	}
	for i, n := range notes {
		if isChosen(n) {
			slices.Sort(codes[n.Effect])
			codes[n.Effect] = slices.Compact(codes[n.Effect])
			notes[i].Reason, notes[i].Example = reason, strings.Join(codes[n.Effect], ", ")
		}
	}
}

// reportStart matches the beginning of a report. That of an empty shard has no entries.
var reportStart = regexp.MustCompile(`^([\[{\s]*"inputs": \[|(\[\]|null)\s*$)`)

// checkReportPath refuses a --report that would overwrite anything but an earlier report.
func checkReportPath(path string, force bool, inputs []string, output string) error {
	if err := checkReportApart(path, inputs, output); err != nil {
		return err
	}
	existing, err := fileio.Stat(path)
	if err != nil || force {
		return nil
	}
	// The size cannot tell whether it is empty, since another shard may be rewriting it.
	if head := fileio.Head(existing, 64); len(head) > 0 && !reportStart.Match(head) {
		return fmt.Errorf("%s: exists and is not an earlier report (--force replaces it)", path)
	}
	return nil
}

func checkReportApart(path string, inputs []string, output string) error {
	if path == "" {
		return nil
	}
	one, _ := filepath.Abs(path)
	other, _ := filepath.Abs(output)
	if one == other || fileio.Shared(slices.Concat(inputs, []string{output}), []string{path}) != "" {
		return usagef("--report %s would overwrite the input or the output", path)
	}
	return nil
}

// outdateReport replaces an earlier report before the work begins, so that not even a killed run
// leaves it standing as its own.
func outdateReport(path string, unfinished any) error {
	earlier, err := fileio.Stat(path)
	if err != nil || earlier.Size == 0 || path == "-" {
		return nil
	}
	return writeReport(path, unfinished)
}

func writeReport(path string, content any) error {
	switch path {
	case "":
		return nil
	case "-":
		return printJSON(os.Stdout, content, "  ")
	}
	var encoded bytes.Buffer
	if err := errors.Join(printJSON(&encoded, content, "  "), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}
