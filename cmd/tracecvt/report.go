package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

// status is how the conversion of one trace ended.
type status string

const (
	statusConverted status = "converted"
	statusFailed    status = "failed"
	statusSkipped   status = "skipped"
	statusPlanned   status = "planned"
)

// report describes the conversion of one trace. Its JSON keys are a promise to scripts.
type report struct {
	Inputs  []string      `json:"inputs"`
	Output  string        `json:"output"`
	From    string        `json:"from,omitempty"`
	To      string        `json:"to,omitempty"`
	Status  status        `json:"status"`
	Error   string        `json:"error,omitempty"`
	Seconds float64       `json:"seconds"`
	Ledger  *ledgerReport `json:"ledger,omitempty"`
}

type ledgerReport struct {
	EventsRead    int64           `json:"events_read"`
	EventsWritten int64           `json:"events_written"`
	Lossless      bool            `json:"lossless"`
	Kinds         []model.Balance `json:"kinds"`
	Notes         []model.Note    `json:"notes"`
}

func (r *report) account(ledger *model.Ledger) {
	r.Ledger = &ledgerReport{Lossless: !ledger.HasLoss(), Kinds: ledger.Balances(), Notes: ledger.Notes()}
	for _, b := range r.Ledger.Kinds {
		if !b.Kind.IsDefinition() && !b.Kind.IsDerived() {
			r.Ledger.EventsRead += b.Read
			r.Ledger.EventsWritten += b.Written + b.Rewritten
		}
	}
}

// headline says in one line what was written.
func (r *report) headline() string {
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

// print writes the closing summary.
func (r *report) print(w io.Writer) {
	if r.Status == statusConverted {
		fmt.Fprintln(w, r.headline())
	}
	printNotes(w, brief(r.Ledger.Notes))
}

// brief keeps the summary to a few lines, by folding the reasons that matter least. The report has them all.
func brief(notes []model.Note) []model.Note {
	const mostDefinitionReasons = 2
	isDefinitionLoss := func(n model.Note) bool { return n.Kind.IsDefinition() && n.Effect.IsLoss() }
	reasons := map[string]bool{}
	for _, n := range notes {
		if isDefinitionLoss(n) {
			reasons[n.Reason] = true
		}
	}
	var kept []model.Note
	for _, n := range notes {
		switch {
		case n.Effect == model.Rewritten && n.Kind.IsDefinition():
			continue
		case n.Effect == model.Rewritten:
			n.Reason = "written in the form that the output has for them"
		case isDefinitionLoss(n) && len(reasons) > mostDefinitionReasons:
			n.Reason = "the output cannot hold them whole (--report says why)"
		}
		if last := len(kept) - 1; last >= 0 && kept[last].Effect == n.Effect && kept[last].Kind == n.Kind && kept[last].Reason == n.Reason {
			kept[last].Count += n.Count
		} else {
			kept = append(kept, n)
		}
	}
	return kept
}

// checkReportPath refuses a --report that would overwrite anything but an earlier report.
func checkReportPath(path string, force bool, inputs []string, output string) error {
	if path == "" {
		return nil
	}
	one, _ := filepath.Abs(path)
	if other, _ := filepath.Abs(output); one == other || fileio.Shared(slices.Concat(inputs, []string{output}), []string{path}) != "" {
		return usagef("--report %s would overwrite the input or the output", path)
	}
	if existing, err := fileio.Stat(path); err == nil && existing.Size > 0 && !force {
		if !bytes.HasPrefix(bytes.TrimLeft(fileio.Head(existing, 64), "[{ \n"), []byte(`"inputs": [`)) {
			return fmt.Errorf("%s: exists and is not an earlier report (--force replaces it)", path)
		}
	}
	return nil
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
