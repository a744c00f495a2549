//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

// copyInput makes so many traces in the folder runs.
func (w workshop) copyInput(count int) {
	w.check(os.Mkdir(w.path("runs"), 0o777))
	for i := range count {
		w.check(os.Link(w.path("in.vtf"), w.path(fmt.Sprintf("runs/%02d.vtf", i))))
	}
}

func (w workshop) reports() (reports []tracecvt.Report) {
	w.Helper()
	w.check(json.Unmarshal(testkit.Must(os.ReadFile(w.path("r.json"))), &reports))
	return reports
}

// interruptAfterOne sends a signal when the command has printed its first line. It returns false
// if the command got through before that.
func (w workshop) interruptAfterOne(script string, signal syscall.Signal) bool {
	cmd, _ := w.command(script)
	lines := bufio.NewScanner(testkit.Must(cmd.StdoutPipe()))
	w.check(cmd.Start())
	lines.Scan()
	_ = cmd.Process.Signal(signal) // it may just have ended
	return cmd.Wait() != nil
}

func TestTheReportOfAResumedBatchHasEveryLedger(t *testing.T) {
	const traces, batch = 6, "tracecvt batch -q -j1 --to otf runs "
	w := newWorkshop(t, 2, 10_000)
	w.copyInput(traces)
	w.expect(0, "", batch+"--out-dir whole --report r.json")
	want := w.reports()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		resume := batch + "--out-dir out --skip-existing --report r.json"
		for tries, isHit := 0, false; !isHit; tries++ {
			if tries == 20 {
				t.Fatalf("no %v arrived during the batch", signal)
			}
			w.check(os.RemoveAll(w.path("out")))
			isHit = w.interruptAfterOne("exec "+resume+" --json", signal) && w.reports()[traces-1].Status == tracecvt.Planned
		}
		if first := w.reports()[0]; (first.Status == tracecvt.Converted) == (signal == syscall.SIGKILL) {
			t.Errorf("after %v the first trace is %s", signal, first.Status)
		}
		w.expect(0, "", resume)
		got := w.reports()
		if len(got) != traces || got[0].Status != tracecvt.Skipped {
			t.Fatalf("after %v: %+v", signal, got)
		}
		for i := range got {
			if difference := cmp.Diff(want[i].Ledger, got[i].Ledger); difference != "" {
				t.Errorf("after %v, %s has another ledger:\n%s", signal, got[i].Output, difference)
			}
		}
	}
}

func TestAKilledConversionLeavesNoEarlierReport(t *testing.T) {
	w := newWorkshop(t, 1, 20_000)
	w.expect(0, "", "tracecvt convert -q in.vtf out.csv --report r.json")
	// The output fills the pipe, so the conversion cannot end first.
	w.interruptAfterOne("exec tracecvt convert in.vtf - --to vtf3 --report r.json", syscall.SIGKILL)
	w.expect(0, "", `grep -q '"status": "failed"' r.json`)
}

func TestEveryVerbFailsIfItCannotPrint(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("there is no /dev/full")
	}
	w := newWorkshop(t, 2, 4)
	w.expect(0, "", "tracecvt convert -q --ranks 0 in.vtf part.vtf && head -c -9 in.vtf >cut.vtf")
	for _, arguments := range []string{
		"batch --json --to csv --out-dir a in.vtf -q", "batch -n --to csv --out-dir b in.vtf",
		"batch --report - --to csv --out-dir c in.vtf -q", "convert in.vtf out.csv --report - -q",
		"check in.vtf", "check --strict cut.vtf", "check --strict --json cut.vtf", "diff in.vtf part.vtf", "diff --json in.vtf part.vtf",
		"info in.vtf", "stats in.vtf", "formats", "completion bash", "--help", "help info", "--version",
	} {
		w.expect(exitFailed, "no space left", "tracecvt "+arguments+" >/dev/full")
	}
}

func TestTheSlurmRecipeRerunsSingleShards(t *testing.T) {
	w := newWorkshop(t, 1, 1)
	w.copyInput(40)
	page := testkit.Must(os.ReadFile(testkit.Repo(t, "docs", "recipes.md")))
	w.check(os.WriteFile(w.path("job.sh"), regexp.MustCompile("(?s)```sh\n(#!/bin/sh.*?)```").FindSubmatch(page)[1], 0o666))
	runArray := func(ids string, count int) {
		w.expect(0, "", fmt.Sprintf(`for id in %s; do
			SCRATCH=. SLURM_ARRAY_TASK_ID=$id SLURM_ARRAY_TASK_COUNT=%d sh job.sh 2>/dev/null || exit
		done`, ids, count))
	}
	runArray("0 1 2 4 5 6 8 9 10 11 12 13 14 15", 16)
	before := len(testkit.Must(filepath.Glob(w.path("converted/*.otf2"))))
	runArray("3 7", 2)
	if after := len(testkit.Must(filepath.Glob(w.path("converted/*.otf2")))); before == 40 || after != 40 {
		t.Errorf("%d outputs without the two shards, and %d with them", before, after)
	}
}
