package formats_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// TestConformanceInPairs takes random traces through every two formats that are written and read.
func TestConformanceInPairs(t *testing.T) {
	encodings := formatsThat(isReadAndWritten)
	seeds := uint64(12)
	if testkit.Race {
		seeds = 2
	}
	for seed := range seeds {
		// The resolution follows the seed, and each is to meet both kinds of trace.
		options := testkit.RandomOptions{Steps: 300, Awkward: seed%3 == 1}
		original := testkit.Random(seed, options)
		for _, first := range encodings {
			t.Run(fmt.Sprintf("seed%d/%s", seed, first.Name), func(t *testing.T) {
				t.Parallel()
				in, _ := convertTo(t, first, original)
				for _, second := range encodings {
					t.Run(second.Name, func(t *testing.T) {
						out, ledger := convertTo(t, second, in)
						if second == first {
							wantNoLoss(t, ledger)
						}
						wantSound(t, out, options.Awkward)
						if !options.Awkward {
							wantSameMeaning(t, original, out, first.Holds)
						}
					})
				}
			})
		}
	}
}

func TestConformanceOnBundledTraces(t *testing.T) {
	testkit.Oracle(t)
	convertAll(t, testkit.Repo(t, "testdata"), formatsThat(isWritten))
}

func TestConformanceOnCorpus(t *testing.T) {
	testkit.Oracle(t)
	convertAll(t, filepath.Dir(testkit.Corpus(t, "otf2")[0]), formatsThat(isReadAndWritten))
}

func convertAll(t *testing.T, root string, targets []*model.Format) {
	traces := tracesBelow(t, root)
	if len(traces) == 0 {
		t.Fatalf("no trace in %s", root)
	}
	for _, found := range traces {
		t.Run(strings.TrimPrefix(found.Name, root+string(filepath.Separator)), func(t *testing.T) {
			t.Parallel()
			in := open(t, found.Paths...)
			for _, format := range targets {
				t.Run(format.Name, func(t *testing.T) {
					// VTF3's newer records are read and never written, and our extension is written only on request.
					name := filepath.Base(found.Name)
					isCopy := format == in.Format && !strings.HasPrefix(name, "newer") && !strings.HasPrefix(name, "extended")
					if _, ledger := convertTo(t, format, in); isCopy {
						wantNoLoss(t, ledger)
					}
				})
			}
		})
	}
}

func wantNoLoss(t *testing.T, ledger *model.Ledger) {
	t.Helper()
	for _, note := range ledger.Notes() {
		if note.Effect.IsLoss() {
			t.Errorf("a copy within one format has a loss: %+v", note)
		}
	}
}

func wantSound(t *testing.T, trace *formats.Trace, mayWarn bool) {
	t.Helper()
	report, err := analysis.Check(t.Context(), trace, convert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range report.Findings {
		if finding.Severity == result.Error || !mayWarn {
			t.Errorf("check: %+v", finding)
		}
	}
}

// wantSameMeaning asks for more than verification does: here no declared loss is an excuse,
// other than of a class of records that the format does not hold at all.
func wantSameMeaning(t *testing.T, original model.Source, out *formats.Trace, holds model.KindSet) {
	t.Helper()
	options := analysis.DiffOptions{Show: 3, Jobs: 1}
	isHeld := map[string]bool{}
	for kind := range model.Kinds() {
		isHeld[kind.Class()] = isHeld[kind.Class()] || holds.Has(kind)
	}
	for class, held := range isHeld {
		if !held && slices.Contains(diff.Classes(), class) {
			options.Ignore = append(options.Ignore, class)
		}
	}
	result, err := analysis.Diff(t.Context(), original, out, options)
	if err != nil {
		t.Fatal(err)
	}
	if !result.Equal {
		t.Errorf("%d differences from the original, such as %+v", result.Count, result.First)
	}
}
