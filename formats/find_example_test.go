package formats_test

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/tracecvt/tracecvt/formats"
)

func ExampleFindPacked() {
	traces, err := formats.FindPacked(context.Background(), "testdata/run.zip")
	for _, found := range traces {
		fmt.Println(found.Format.Name, filepath.ToSlash(found.Name))
	}
	fmt.Println("error:", err)
	// Output:
	// vtf3 testdata/run.zip/run/ring.vtf
	// error: <nil>
}

// A run that crashed has left its events, but no anchor.
func ExampleFindUnfinished() {
	for _, found := range formats.FindUnfinished("../testdata/cases/no-anchor") {
		fmt.Println(found.Format.Name, filepath.Base(found.Name))
	}
	// Output: otf2 traces.otf2
}
