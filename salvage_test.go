package tracecvt

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// copyWithout returns a copy of a folder of testdata that lacks the files which match the patterns.
func copyWithout(t *testing.T, name string, patterns ...string) string {
	t.Helper()
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(testkit.Repo(t, "testdata", name))); err != nil {
		t.Fatal(err)
	}
	for _, pattern := range patterns {
		for _, path := range testkit.Must(filepath.Glob(filepath.Join(folder, pattern))) {
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
		}
	}
	return folder
}

// salvaged returns the archive made of a damaged trace, and the number of events that were read.
func salvaged(t *testing.T, input string) (anchor string, events int64, err error) {
	anchor = filepath.Join(t.TempDir(), "t.otf2")
	report, err := Convert(t.Context(), []string{input}, anchor, Options{Salvage: true})
	if err != nil {
		return "", 0, err
	}
	return anchor, report.Ledger.EventsRead, nil
}

func TestSalvageOfACrashedRun(t *testing.T) {
	folder := testkit.Repo(t, "testdata", "cases", "no-anchor")
	for _, input := range []string{folder, filepath.Join(folder, "traces"), filepath.Join(folder, "traces.otf2")} {
		_, err := Convert(t.Context(), []string{input}, filepath.Join(t.TempDir(), "t.otf2"), Options{})
		if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage || !strings.Contains(err.Error(), "OTF2 archive") {
			t.Errorf("%s without Salvage: %v", input, err)
		}
		if _, events, err := salvaged(t, input); events != 204 {
			t.Errorf("%s: %d events, %v", input, events, err)
		}
	}
}

func TestSalvageNeedsNoAnchor(t *testing.T) {
	for name, losses := range map[string][][]string{
		"otf2/multi-chunk":       {{"*.otf2"}, {"*.otf2", "*.def", "*/*.def"}},
		"otf/every-record-short": {{"*.otf"}, {"*.otf", "*.def"}},
		"otf/every-record-z":     {{"*.otf"}},
	} {
		_, want, _ := salvaged(t, testkit.Repo(t, "testdata", name))
		for _, patterns := range losses {
			if _, events, err := salvaged(t, copyWithout(t, name, patterns...)); events != want || want == 0 {
				t.Errorf("%s without %s: %d of %d events, %v", name, patterns, events, want, err)
			}
		}
	}
}

func TestSalvageKeepsAwayFromItsInput(t *testing.T) {
	folder := copyWithout(t, "cases/no-anchor")
	_, err := Convert(t.Context(), []string{folder}, filepath.Join(folder, "traces.otf2"), Options{Salvage: true, Force: true})
	if err == nil || !strings.Contains(err.Error(), "belongs to the input") {
		t.Errorf("got %v", err)
	}
}

func TestSalvageOfNoEventIsAFailure(t *testing.T) {
	zeroed, renamed := copyWithout(t, "cases/no-anchor", "*/1.evt"), copyWithout(t, "cases/hung-rank")
	anchor := testkit.Must(filepath.Glob(filepath.Join(renamed, "*.otf2")))[0]
	err := errors.Join(
		os.WriteFile(filepath.Join(zeroed, "traces", "0.evt"), make([]byte, 1000), 0o666),
		os.Rename(anchor, filepath.Join(renamed, "other.otf2")),
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, input := range []string{zeroed, renamed} {
		if _, _, err := salvaged(t, input); err == nil || !strings.Contains(err.Error(), "not one event") {
			t.Errorf("%s: %v", input, err)
		}
	}
}

func TestArchivesCutAnywhereSalvageToValidOnes(t *testing.T) {
	testkit.Oracle(t)
	random := rand.New(rand.NewPCG(14, 1))
	for round := range 40 {
		folder := copyWithout(t, []string{"otf2/every-record", "cases/irecv-order", "cases/intercomm-root", "cases/counter-last"}[round%4])
		for _, pattern := range []string{"*.otf2", "*.def", "*/*.def", "*/*.evt"} {
			paths := testkit.Must(filepath.Glob(filepath.Join(folder, pattern)))
			path := paths[random.IntN(len(paths))]
			if size := testkit.Must(os.Stat(path)).Size(); random.IntN(3) > 0 {
				if err := os.Truncate(path, random.Int64N(size)); err != nil {
					t.Fatal(err)
				}
			}
		}
		anchor, events, err := salvaged(t, folder)
		if err != nil && strings.Contains(err.Error(), "not one event") {
			continue
		}
		if events == 0 {
			t.Fatalf("round %d: no events, %v", round, err)
		}
		if result := testkit.Try(t, "", "otf2-print", "-Werror", "-A", anchor); result.Err != nil || result.Stderr != "" {
			t.Errorf("round %d: %v: %.300s", round, result.Err, result.Stderr)
		}
	}
}
