package tracecvt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

const oneCall = `NCPUS 1
CLKPERIOD 1e-06
SYMBOL "A" 1 "f"
0 EXCHANGE ON CPUID 1 DOWNTO "A" 1 CLUSTER 0
1 EXCHANGE ON CPUID 1 UPTO "NOACT" CLUSTER 0
`

// batchCost runs a batch in place, and returns its reports and how many objects it allocated.
// Every entry of a folder that is listed, and every file that is opened or asked about, is one or more.
func batchCost(t *testing.T, dir string, options tracecvt.BatchOptions, want tracecvt.Status) ([]*tracecvt.Report, int64) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	reports, err := tracecvt.Batch(t.Context(), []string{dir}, dir, options)
	runtime.ReadMemStats(&after)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range reports {
		if r.Status != want || r.Ledger == nil {
			t.Fatalf("%+v, want %s with a ledger", r, want)
		}
	}
	return reports, int64(after.Mallocs - before.Mallocs)
}

// costPerTrace converts a folder of count traces in place, resumes, and replaces the outputs.
func costPerTrace(t *testing.T, from, to *model.Format, count int) (costs [3]int64) {
	t.Helper()
	dir, seed := t.TempDir(), filepath.Join(t.TempDir(), "seed.vtf")
	if err := os.WriteFile(seed, []byte(oneCall), 0o666); err != nil {
		t.Fatal(err)
	}
	for i := range count {
		path := filepath.Join(dir, fmt.Sprint("t", i, from.Endings[0]))
		testkit.Must(tracecvt.Convert(t.Context(), []string{seed}, path, tracecvt.Options{}))
		if from.SetOf != nil { // the name of a lone rank file makes its decoder look for others
			if err := os.Rename(path, filepath.Join(dir, fmt.Sprint("t", i, "_rank_0"))); err != nil {
				t.Fatal(err)
			}
		}
	}
	options := tracecvt.BatchOptions{Options: tracecvt.Options{To: to.Name, Jobs: 2}, SkipExisting: true}
	var first, second []*tracecvt.Report
	first, costs[0] = batchCost(t, dir, options, tracecvt.Converted)
	second, costs[1] = batchCost(t, dir, options, tracecvt.Skipped)
	if len(first) != count || len(second) != count {
		t.Fatalf("%d and %d reports for %d traces", len(first), len(second), count)
	}
	if difference := cmp.Diff(first[0].Ledger, second[0].Ledger); difference != "" {
		t.Errorf("the ledger has changed in resuming:\n%s", difference)
	}
	options.SkipExisting, options.Force = false, true
	_, costs[2] = batchCost(t, dir, options, tracecvt.Converted)
	for i := range costs {
		costs[i] /= int64(count)
	}
	return costs
}

// It is not parallel, since it counts the allocations of the whole process.
func TestABatchInOneFolderIsLinear(t *testing.T) {
	text, csv := testkit.Must(formats.Named("vtf3")), testkit.Must(formats.Named("csv"))
	var pairs [][2]*model.Format
	for _, format := range formats.All() {
		if format.Create == nil {
			continue
		}
		if format.Probe != nil {
			pairs = append(pairs, [2]*model.Format{format, csv})
		}
		if format != text && format != csv {
			pairs = append(pairs, [2]*model.Format{text, format})
		}
	}
	const few, many = 5, 25
	for _, pair := range pairs {
		t.Run(pair[0].Name+" to "+pair[1].Name, func(t *testing.T) {
			small, large := costPerTrace(t, pair[0], pair[1], few), costPerTrace(t, pair[0], pair[1], many)
			for i, run := range []string{"converting", "resuming", "replacing"} {
				// One more listing for each trace costs two objects for each of at least two files of every other.
				if large[i]-small[i] > 2*(many-few) {
					t.Errorf("%s costs %d for each of %d traces, and %d for each of %d", run, small[i], few, large[i], many)
				}
			}
		})
	}
}
