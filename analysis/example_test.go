package analysis_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
)

// open opens one of the bundled traces.
func open(path string) *formats.Trace {
	trace, err := formats.Open(context.Background(), formats.OpenOptions{}, "../testdata/"+path)
	if err != nil {
		log.Fatal(err)
	}
	return trace
}

func ExampleInfo() {
	trace := open("release/v1/t.otf2")
	defer trace.Close()
	if info, err := analysis.Info(context.Background(), trace, convert.Options{}); err == nil {
		fmt.Println(info.Format, "with", info.Processes, "processes and", info.Threads, "threads")
	}
	// Output: otf2 with 4 processes and 12 threads
}

func ExampleStats() {
	trace := open("release/v1/t.otf2")
	defer trace.Close()
	if profile, err := analysis.Stats(context.Background(), trace, convert.Options{}); err == nil {
		fmt.Println(profile.Messages, "messages of", profile.Bytes, "bytes")
	}
	// Output: 24 messages of 7568 bytes
}

func ExampleCheckFiles() {
	if check, err := analysis.CheckFiles(context.Background(), formats.OpenOptions{}, convert.Options{}, "../testdata/release/v1/t.otf"); err == nil {
		fmt.Println(check.Format, "is sound:", check.OK)
	}
	// Output: otf is sound: true
}

func ExampleDiff() {
	a, b := open("release/v1/t.otf2"), open("release/v1/t.otf")
	defer a.Close()
	defer b.Close()
	if comparison, err := analysis.Diff(context.Background(), a, b, analysis.DiffOptions{Show: 10}); err == nil {
		fmt.Println(comparison.Count, "differences")
	}
	// Output: 0 differences
}

func ExampleCheck() {
	trace := open("cases/time-backwards")
	defer trace.Close()
	if check, err := analysis.Check(context.Background(), trace, convert.Options{}); err == nil {
		for _, finding := range check.Findings {
			fmt.Println(finding.Severity, finding.Code, finding.Count)
		}
	}
	// Output: error time-backwards 1
}

func ExampleWaits() {
	trace := open("scorep/slow-rank")
	defer trace.Close()
	if waits, err := analysis.Waits(context.Background(), trace, convert.Options{}); err == nil {
		fmt.Println("rank", waits.Blame[0].Rank, "causes most of the waiting")
	}
	// Output: rank 2 causes most of the waiting
}
