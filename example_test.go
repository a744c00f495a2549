package tracecvt_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt"
)

func ExampleConvert() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // a scratch folder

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
