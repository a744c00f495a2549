package tracecvt_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
)

// scratchFolder returns an empty folder, and the function that removes it.
func scratchFolder() (string, func()) {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	return folder, func() { _ = os.RemoveAll(folder) }
}

func ExampleConvert() {
	folder, remove := scratchFolder()
	defer remove()

	options := tracecvt.Options{Cut: tracecvt.Cut{Ranks: []string{"0-1"}}, Verify: true}
	report, err := tracecvt.Convert(context.Background(), []string{"testdata/otf2/eztrace2-mpi"}, filepath.Join(folder, "two.otf"), options)
	fmt.Println(report.Status, "from", report.From, "to", report.To, err)
	// Output: converted from otf2 to otf <nil>
}

// Under Strict, the report of a refused conversion says what it would have lost.
func ExampleConvert_strict() {
	options := tracecvt.Options{To: "vtf3", Strict: true}
	report, err := tracecvt.Convert(context.Background(), []string{"testdata/otf2/every-record"}, "-", options)
	if errors.Is(err, tracecvt.ErrLoss) {
		fmt.Println(report.Status, "with records", report.Ledger.Notes[0].Effect)
	}
	// Output: failed with records dropped
}

func ExampleBatch() {
	folder, remove := scratchFolder()
	defer remove()

	options := tracecvt.BatchOptions{Options: tracecvt.Options{To: "perfetto"}}
	reports, err := tracecvt.Batch(context.Background(), []string{"testdata/scorep"}, folder, options)
	for _, report := range reports {
		fmt.Println(filepath.ToSlash(report.Inputs[0]), report.Status)
	}
	fmt.Println("error:", err)
	// Output:
	// testdata/scorep/after/traces.otf2 converted
	// testdata/scorep/before/traces.otf2 converted
	// testdata/scorep/slow-rank/traces.otf2 converted
	// error: <nil>
}

func ExampleMerge() {
	folder, remove := scratchFolder()
	defer remove()

	runs := []string{"testdata/scorep/before", "testdata/scorep/after"}
	options := tracecvt.MergeOptions{Align: convert.AlignByStart}
	report, err := tracecvt.Merge(context.Background(), runs, filepath.Join(folder, "both.pftrace"), options)
	if err == nil {
		fmt.Println(report.Ledger.EventsRead, "events on one timeline")
	}
	// Output: 1856 events on one timeline
}

func ExampleSplit() {
	folder, remove := scratchFolder()
	defer remove()

	options := tracecvt.SplitOptions{RanksPer: 2}
	report, err := tracecvt.Split(context.Background(), []string{"testdata/scorep/before"}, filepath.Join(folder, "part.otf2"), options)
	for _, piece := range report.Pieces {
		fmt.Println(filepath.Base(piece.Output), "has the ranks", piece.Ranks)
	}
	fmt.Println("error:", err)
	// Output:
	// part-000.otf2 has the ranks [0 1]
	// part-001.otf2 has the ranks [2 3]
	// error: <nil>
}

// A cut also serves the analyses.
func ExampleCut_Tables() {
	ctx := context.Background()
	in, err := formats.Open(ctx, formats.OpenOptions{}, "testdata/otf2/eztrace2-mpi")
	if err != nil {
		log.Fatal(err)
	}
	defer in.Close()

	cut := tracecvt.Cut{Regions: []string{"*Barrier"}}
	tables, err := cut.Tables(ctx, in, convert.Options{})
	if err != nil {
		log.Panic(err)
	}
	if profile, err := analysis.Stats(ctx, in, convert.Options{Tables: tables}); err == nil {
		fmt.Println(profile.Calls, "calls")
	}
	// Output: 4 calls
}

// Validate finds mistakes before any file is touched.
func ExampleOptions_Validate() {
	options := tracecvt.Options{Cut: tracecvt.Cut{Time: "soon"}}
	fmt.Println(errors.Is(options.Validate(), formats.ErrUsage))
	// Output: true
}
