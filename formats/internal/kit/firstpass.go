package kit

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// lead is how many files for each job may be skimmed and wait for their turn to be gathered.
const lead = 8

// FirstPass skims files side by side, as in.Jobs allows, and gathers what each gave in the order
// of the files, on the caller's goroutine. Neither the result nor the error depends on timing.
//
// A skim that fails ends the pass, unless it met damage and in.Salvage is set: then the gap goes
// to findings, and what the skim found before it is gathered. A long skim watches its context.
func FirstPass[File, Found any](ctx context.Context, in model.Input, findings *model.Ledger, files []File,
	skim func(context.Context, File) (Found, error), gather func(File, Found) error,
) error {
	type result struct {
		found Found
		err   error
	}
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	jobs := min(max(in.Jobs, 1), len(files))
	results := make([]chan result, jobs*lead) // a ring
	for i := range results {
		results[i] = make(chan result, 1)
	}
	todo := make(chan int, len(results))
	defer close(todo)
	for range jobs {
		running.Go(func() {
			for i := range todo {
				var r result
				if ctx.Err() == nil {
					r.found, r.err = skim(ctx, files[i])
				}
				results[i%len(results)] <- r
			}
		})
	}
	started := 0
	for i, file := range files {
		for ; started < min(i+len(results), len(files)); started++ {
			todo <- started
		}
		r := <-results[i%len(results)]
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := fault.Tolerate(r.err, in.Salvage, findings); err != nil {
			return err
		}
		if err := gather(file, r.found); err != nil {
			return err
		}
	}
	return nil
}

// ReadStream shows visit each batch of a stream, for a first pass that needs decoded events.
// What the reader notes is discarded, since the reading that follows notes it again.
func ReadStream(ctx context.Context, source model.Source, stream int, visit func(*model.Batch) error) error {
	reader, err := source.Open(stream, passOptions(new(model.Ledger), 1))
	if err != nil {
		return err
	}
	return drain(ctx, reader, visit)
}

func passOptions(ledger *model.Ledger, workers int) model.ReadOptions {
	return model.ReadOptions{Events: 1024, Buffer: 256 << 10, Workers: max(workers, 1), Ledger: ledger, Progress: func(int64) {}}
}

// drain shows visit each batch of a reader, and closes it.
func drain(ctx context.Context, reader model.Reader, visit func(*model.Batch) error) error {
	defer reader.Close()
	var b model.Batch
	for ctx.Err() == nil {
		b.Reset()
		readErr := reader.Read(&b)
		if err := visit(&b); err != nil {
			return err
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
	return context.Cause(ctx)
}
