package convert_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// Copy a trace of any format to another, through a table of handlers.
func Example_copyHandlers() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer func() { _ = os.RemoveAll(dir) }()
	in := must(formats.Open(ctx, formats.OpenOptions{}, "testdata/ring.vtf"))
	defer in.Close()
	out := must(formats.Create(filepath.Join(dir, "copy.otf2"), formats.CreateOptions{}))
	defer out.Close()

	var table convert.Table // every entry starts as "copy"
	table.On[model.Comment] = func(r *convert.Record) error {
		r.Drop()
		return nil
	}
	var largest uint64 // needs no lock: the handlers of a table run one at a time
	twelve, fourteen := in.Definitions().Locations.Find(12), in.Definitions().Locations.Find(14)
	onSend := func(r *convert.Record) error {
		message := r.Event.Message()
		largest = max(largest, message.Bytes)
		if message.Peer == twelve {
			message.Peer = fourteen
		}
		return nil
	}
	table.On[model.Send], table.On[model.Isend] = onSend, onSend
	table.On[model.RmaPut] = func(*convert.Record) error { return errors.New("one-sided transfers are forbidden") }
	table.On[model.Unrecognised] = func(r *convert.Record) error {
		fmt.Printf("not understood: %s\n", r.Batch.Data(r.Event))
		return nil
	}

	ledger := must(convert.Copy(ctx, out, in, convert.Options{Tables: []*convert.Table{&table}}))
	fmt.Println("committed:", out.Commit() == nil, "largest message:", largest)
	for _, note := range ledger.Notes() {
		if note.Effect == model.Filtered {
			fmt.Println(note.Count, note.Kind, note.Reason)
		}
	}
	// Output:
	// not understood: MUTEX ON CPUID 1
	// committed: true largest message: 4096
	// 1 Comment removed by a handler
}

// Read the definitions of a trace, and then the events of one location.
func Example_readOneLocation() {
	ctx := context.Background()
	in := must(formats.Open(ctx, formats.OpenOptions{}, "testdata/ring.vtf"))
	defer in.Close()

	defs := in.Definitions()
	for _, region := range defs.Regions.All() {
		fmt.Println("region", defs.Text(region.Name), region.Paradigm)
	}
	err := convert.Walk(ctx, in, func(e *model.Event, _ *model.Batch) error {
		switch e.Kind {
		case model.Enter, model.Leave:
			fmt.Println(e.Time, e.Kind, defs.Text(defs.Regions.At(e.Call().Region).Name))
		case model.Recv:
			fmt.Println(e.Time, e.Kind, e.Message().Bytes, "bytes from", defs.Locations.At(e.Message().Peer).ID)
		}
		return nil
	}, defs.Locations.Find(12))
	fmt.Println("error:", err)
	// Output:
	// region MPI_Send MPI
	// region MPI_Recv MPI
	// 5 Enter MPI_Recv
	// 30 Recv 4096 bytes from 0
	// 31 Leave MPI_Recv
	// error: <nil>
}
