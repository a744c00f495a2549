// Package project_test_test converts among all encodings that can be read.
package project_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// encodings are the formats that are both written and read.
var encodings = slices.DeleteFunc(formats.All(), func(f *model.Format) bool { return f.Open == nil || f.Create == nil })

func TestRandomTraces(t *testing.T) {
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
							wantSameMeaning(t, original, out, first.Holds.Has(model.MetricSample))
						}
					})
				}
			})
		}
	}
}

func TestBundledTraces(t *testing.T) {
	testkit.Oracle(t)
	convertAll(t, testkit.Repo(t, "testdata"))
}

func TestCorpus(t *testing.T) {
	testkit.Oracle(t)
	convertAll(t, filepath.Dir(testkit.Corpus(t, "otf2")[0]))
}

// tracesBelow finds the traces in a tree, other than the damaged ones and those that reference tools made of them.
func tracesBelow(t *testing.T, root string) (all []formats.Found) {
	t.Helper()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name := entry.Name(); name == "expected" || name == "litl-overrun" || strings.HasPrefix(name, "incomplete-") {
			return fs.SkipDir
		}
		found, err := formats.Find(path)
		all = append(all, found...)
		return err
	})
	if err != nil || len(all) == 0 {
		t.Fatalf("%d traces in %s: %v", len(all), root, err)
	}
	return all
}

func convertAll(t *testing.T, root string) {
	for _, found := range tracesBelow(t, root) {
		t.Run(strings.TrimPrefix(found.Name, root+string(filepath.Separator)), func(t *testing.T) {
			t.Parallel()
			in := open(t, found.Paths...)
			for _, format := range encodings {
				t.Run(format.Name, func(t *testing.T) {
					// VTF3's newer records are read and never written.
					isCopy := format == in.Format && !strings.HasPrefix(filepath.Base(found.Name), "newer")
					if _, ledger := convertTo(t, format, in); isCopy {
						wantNoLoss(t, ledger)
					}
				})
			}
		})
	}
}

func open(t *testing.T, paths ...string) *formats.Trace {
	t.Helper()
	trace, err := formats.Open(t.Context(), formats.OpenOptions{}, paths...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = trace.Close() })
	return trace
}

// convertTo converts a trace with one job and with four. The ledgers must balance, the results be
// the same, and the output read back as the ledger says.
func convertTo(t *testing.T, format *model.Format, in model.Source) (*formats.Trace, *model.Ledger) {
	t.Helper()
	alone, together := t.TempDir(), t.TempDir()
	path, ledger := write(t, format, in, alone, 1, nil)
	var out *formats.Trace
	_, other := write(t, format, in, together, 4, func(verifier *analysis.Verifier) {
		out = open(t, path)
		if err := verifier.Verify(t.Context(), out, 2); err != nil {
			t.Errorf("verification: %v", err)
		}
	})
	if d := cmp.Diff(checksums(t, alone), checksums(t, together)); d != "" {
		t.Errorf("the files depend on the number of jobs (-1 +4):\n%s", d)
	}
	if d := cmp.Diff(ledger.Balances(), other.Balances()) + cmp.Diff(ledger.Notes(), other.Notes()); d != "" {
		t.Errorf("the ledger depends on the number of jobs or on verifying (-1 +4):\n%s", d)
	}
	for _, b := range ledger.Balances() {
		if b.Read != b.Written+b.Rewritten+b.Filtered+b.Dropped || min(b.Written, b.Rewritten, b.Filtered, b.Dropped, b.Added) < 0 {
			t.Errorf("the ledger does not balance: %+v", b)
		}
	}
	return out, ledger
}

// write converts into a folder. If verify is set, the encoder stands behind a verifier.
func write(t *testing.T, format *model.Format, in model.Source, folder string, jobs int, verify func(*analysis.Verifier)) (string, *model.Ledger) {
	t.Helper()
	name := "trace" + format.Endings[0]
	if format.SetOf != nil {
		name = "trace" // a file for each rank
	}
	out, err := formats.Create(filepath.Join(folder, name), formats.CreateOptions{Format: format.Name, Jobs: jobs})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	var sink model.Sink = out
	if verify != nil {
		verifier := analysis.NewVerifier(out)
		defer verifier.Close()
		sink = verifier
	}
	ledger, err := convert.Copy(t.Context(), sink, in, convert.Options{Jobs: jobs})
	if err == nil {
		err = out.Commit()
	}
	if err != nil {
		t.Fatal(err)
	}
	if verify != nil {
		verify(sink.(*analysis.Verifier))
	}
	return out.Path, ledger
}

func checksums(t *testing.T, folder string) map[string]string {
	t.Helper()
	sums := map[string]string{}
	files := os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, path)
		sums[path] = fmt.Sprintf("%x", sha256.Sum256(content))
		return err
	})
	if err != nil || len(sums) == 0 {
		t.Fatalf("%d files in %s: %v", len(sums), folder, err)
	}
	return sums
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

// wantSameMeaning asks for more than verification does: here no declared loss is an excuse.
func wantSameMeaning(t *testing.T, original model.Source, out *formats.Trace, hasMetrics bool) {
	t.Helper()
	options := analysis.DiffOptions{Show: 3, Jobs: 1}
	if !hasMetrics {
		options.Ignore = []string{"metrics"}
	}
	result, err := analysis.Diff(t.Context(), original, out, options)
	if err != nil {
		t.Fatal(err)
	}
	if !result.Equal {
		t.Errorf("%d differences from the original, such as %+v", result.Count, result.First)
	}
}
