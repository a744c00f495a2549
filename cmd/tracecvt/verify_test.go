package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

// reports runs the command and returns the JSON values that it prints, and its exit status.
func reports(t *testing.T, args ...string) (all []corpusReport, status int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "tracecvt", args...)
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var r corpusReport
		if err := decoder.Decode(&r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all, cmd.ProcessState.ExitCode()
}

type corpusReport struct {
	Inputs []string
	Error  string
	Ledger struct {
		EventsRead    int64 `json:"events_read"`
		EventsWritten int64 `json:"events_written"`
		Notes         []struct{ Effect string }
	}
}

func TestOneBatchVerifiesTheWholeCorpus(t *testing.T) {
	testkit.Oracle(t)
	corpus := filepath.Dir(testkit.Corpus(t, "otf2")[0])
	all, status := reports(t, "batch", "--verify", "--json", "--to", "otf2", "--out-dir", t.TempDir(), corpus)
	var failed []string
	for _, r := range all {
		if r.Error != "" {
			failed = append(failed, filepath.Base(filepath.Dir(r.Inputs[0])))
		}
		if strings.Contains(r.Error, "--verify") {
			t.Error(r.Error)
		}
	}
	slices.Sort(failed)
	want := []string{"incomplete-scorep1.1-no-events", "incomplete-scorep1.4-bigendian", "litl-overrun"}
	if status != exitFailed || len(all) < 90 || !slices.Equal(failed, want) {
		t.Errorf("exit status %d for %d traces, of which these failed: %q", status, len(all), failed)
	}
}

func TestSalvageKeepsAllEventsOfAnIncompleteArchive(t *testing.T) {
	testkit.Oracle(t)
	in, out := testkit.Corpus(t, "otf2/incomplete-scorep1.4-bigendian")[0], filepath.Join(t.TempDir(), "saved.otf2")
	all, status := reports(t, "convert", "--salvage", "--report", "-", in, out)
	if status != 0 {
		t.Fatalf("exit status %d", status)
	}
	ledger := all[0].Ledger
	missing := slices.DeleteFunc(ledger.Notes, func(n struct{ Effect string }) bool { return n.Effect != "missing" })
	if ledger.EventsRead != 469_452 || ledger.EventsWritten != 469_452 || len(missing) != 30 {
		t.Errorf("%d of %d events are written, and %d files are missing", ledger.EventsWritten, ledger.EventsRead, len(missing))
	}
	if _, status := reports(t, "check", "--quiet", out); status != 0 {
		t.Errorf("check of the result exits %d", status)
	}
	testkit.Run(t, "otf2-print", "--silent", "-Werror", out)
}
