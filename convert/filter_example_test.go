package convert_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// A filter that makes a first pass takes the options with the tables that run before it.
func ExampleKeepTime() {
	ctx := context.Background()
	in := must(formats.Open(ctx, formats.OpenOptions{}, "../testdata/otf2/eztrace2-mpi"))
	defer in.Close()

	var options convert.Options
	options.Tables = append(options.Tables, must(convert.CorrectClocks(ctx, in, options)))
	from, end := convert.Moment{Fraction: 0.9}, convert.Moment{Fraction: 1}
	options.Tables = append(options.Tables, must(convert.KeepTime(ctx, in, options, from, end)))
	writeCut(in, options)
	// Output: 19 calls written, 81 filtered
}

func ExampleKeepLocations() {
	ctx := context.Background()
	in := must(formats.Open(ctx, formats.OpenOptions{}, "../testdata/otf2/eztrace2-mpi"))
	defer in.Close()

	first := in.Definitions().Locations.Find(0)
	table := must(convert.KeepLocations(ctx, in, convert.Options{}, func(loc model.Ref[model.Location]) bool { return loc == first }))
	// The other locations are not even read.
	writeCut(in, convert.Options{Tables: []*convert.Table{table}})
	// Output: 25 calls written, 0 filtered
}

func ExampleKeepRegions() {
	in := must(formats.Open(context.Background(), formats.OpenOptions{}, "../testdata/otf2/eztrace2-mpi"))
	defer in.Close()

	defs := in.Definitions()
	barriers := convert.KeepRegions(func(region model.Ref[model.Region]) bool {
		return strings.HasSuffix(defs.Text(defs.Regions.At(region).Name), "Barrier")
	})
	writeCut(in, convert.Options{Tables: []*convert.Table{barriers, convert.DropKinds(model.Send)}})
	// Output: 4 calls written, 96 filtered
}

// writeCut converts a trace to a temporary file, and says what became of its calls.
func writeCut(in model.Source, options convert.Options) {
	dir := must(os.MkdirTemp("", "cut"))
	defer func() { _ = os.RemoveAll(dir) }()
	out := must(formats.Create(filepath.Join(dir, "cut.otf2"), formats.CreateOptions{}))
	defer out.Close()
	ledger := must(convert.Copy(context.Background(), out, in, options))
	if err := out.Commit(); err != nil {
		log.Panic(err)
	}
	for _, balance := range ledger.Balances() {
		if balance.Kind == model.Enter {
			fmt.Println(balance.Written, "calls written,", balance.Filtered, "filtered")
		}
	}
}
