package convert_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// openBundled opens one of the bundled traces.
func openBundled(path string) *formats.Trace {
	return must(formats.Open(context.Background(), formats.OpenOptions{}, "../testdata/"+path))
}

// printTable prints one of the tables of CSV output.
func printTable(name string, in model.Source, tables ...*convert.Table) {
	out := must(formats.Create("-", formats.CreateOptions{Format: "csv", Options: map[string]string{"table": name}}))
	defer out.Close()
	must(convert.Copy(context.Background(), out, in, convert.Options{Tables: tables}))
}

// printRepairs converts a trace to a file that is discarded, and prints the codes of what was mended.
func printRepairs(in model.Source, tables ...*convert.Table) {
	dir := must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	out := must(formats.Create(filepath.Join(dir, "out.otf2"), formats.CreateOptions{}))
	defer out.Close()
	for _, note := range must(convert.Copy(context.Background(), out, in, convert.Options{Tables: tables})).Notes() {
		if note.Effect == model.Repaired {
			fmt.Println(note.Code, note.Count)
		}
	}
}

func ExampleRepair() {
	in := openBundled("cases/time-backwards")
	defer in.Close()
	printRepairs(in, must(convert.Repair(context.Background(), in, convert.Options{})))
	// Output:
	// time-backwards 1
}

func ExampleAlignClocks() {
	in := openBundled("cases/clock-epoch")
	defer in.Close()
	printTable("messages", in, must(convert.AlignClocks(context.Background(), in, convert.Options{})))
	// Output:
	// send_rank,send_thread,recv_rank,recv_thread,send_ns,recv_ns,bytes,recv_bytes,tag,communicator
	// 0,0,1,0,1000,1100,8,8,0,MPI_COMM_WORLD
	// 1,0,0,0,2000,2100,8,8,0,MPI_COMM_WORLD
}

func ExampleSetResolution() {
	in := openBundled("cases/wrong-resolution")
	defer in.Close()
	printTable("calls", in, convert.SetResolution(1e9))
	// Output:
	// rank,thread,region,start_ns,end_ns,depth,exclusive_ns,paradigm
	// 0,0,main,0,2000000000,0,2000000000,None
}

// A location keeps its rank, although the ranks before it are cut away.
func ExampleKeepOrigin() {
	ctx, in := context.Background(), openBundled("scorep/before")
	defer in.Close()

	options := convert.Options{Tables: []*convert.Table{must(convert.KeepOrigin(ctx, in, convert.Options{}))}}
	last := in.Definitions().Locations.Find(3)
	only := must(convert.KeepLocations(ctx, in, options, func(loc model.Ref[model.Location]) bool { return loc == last }))
	printTable("locations", in, append(options.Tables, only)...)
	// Output:
	// rank,thread,location,location_type,process,node
	// 3,0,Master thread,thread,MPI Rank 3,localhost
}

func ExampleAnonymize() {
	in := openBundled("cases/open-calls")
	defer in.Close()
	printTable("calls", in, convert.Anonymize(nil))
	// Output:
	// rank,thread,region,start_ns,end_ns,depth,exclusive_ns,paradigm
	// 0,0,function_1,10,20,1,10,group_1
	// 1,0,main,0,1000,0,1000,group_1
	// 0,0,main,0,1000,0,990,group_1
}

func ExampleForReplay() {
	in := openBundled("otf2/eztrace2-mpi")
	defer in.Close()
	printRepairs(in, must(convert.ForReplay(context.Background(), in, convert.Options{}))...)
	// Output:
	// replay-init-added 8
	// call-ended-with-caller 3
	// replay-bytes 36
	// replay-renumbered 3
}

func ExampleMerge() {
	before, after := openBundled("scorep/before"), openBundled("scorep/after")
	defer before.Close()
	defer after.Close()

	inputs := []convert.MergeInput{{Source: before, Label: "before"}, {Source: after, Label: "after"}}
	both := must(convert.Merge(context.Background(), inputs, convert.AlignByStart, convert.Options{}))
	fmt.Println(both.Definitions().Processes.Len(), "processes")
	// Output: 8 processes
}

func ExampleSplit() {
	ctx, in := context.Background(), openBundled("scorep/before")
	defer in.Close()
	dir := must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()

	must(convert.Split(ctx, in, convert.Options{}, convert.Division{RanksPer: 2}, func(piece *convert.Piece) (*model.Ledger, int64, error) {
		fmt.Println("piece", piece.Number, "has the ranks", piece.Ranks)
		out := must(formats.Create(filepath.Join(dir, fmt.Sprint(piece.Number, ".otf2")), formats.CreateOptions{}))
		defer out.Close()
		ledger := must(convert.Copy(ctx, out, piece.Source, convert.Options{Tables: piece.Tables}))
		return ledger, 0, out.Commit() // only a division by size needs the bytes
	}))
	// Output:
	// piece 0 has the ranks [0 1]
	// piece 1 has the ranks [2 3]
}
