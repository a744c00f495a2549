// Package shard has the terms on which several processes write one trace.
//
// Every task reads all definitions and begins the output as a plain conversion does, so all number
// things alike. It copies only its share of the streams, and saves what the encoder has learnt from
// them. The last task begins once more, copies nothing, loads what all have saved, and ends the output.
//
// Locations stay in one task if they share a file of the input or an OTF stream, and so do the threads of
// a process for Parquet, and those of an MPI rank for OTF. A task reads more than its share in these cases:
//
//   - Each unpacks a packed trace, and skims all events of an input whose events reveal definitions.
//   - A call that ends only with the trace makes it read all locations to find that end. OTF2 output needs
//     this only when salvaging or cutting by regions.
//   - For Parquet it reads the first events of every location, to share the others' origin of time. The
//     last task refuses the table if the earliest event lies before the declared start and is cut away, or
//     if an asynchronous call of a Chrome trace never ends.
package shard

import (
	"context"
	"encoding/gob"

	"github.com/tracecvt/tracecvt/model"
)

// Encoder is a sink whose streams can be written by different processes.
type Encoder interface {
	// Save takes the place of End, after only these streams have been written.
	Save(ctx context.Context, streams []int, to *gob.Encoder) error
	// Load comes between Begin and End, once for each task.
	Load(from *gob.Decoder) error
}

// Sink makes the pipeline copy one share. The ledger then has only what its events have brought.
// The share with the index Count is empty, and its ledger has all that does not come from events.
type Sink struct {
	model.Sink
	Index, Count int
	// IsDivisible says that each task writes a piece of every stream, with whole processes.
	IsDivisible bool
	// Finish is called instead of End, with the streams that were written.
	Finish func(ctx context.Context, streams []int) error
}

// Task is one process's part in a conversion.
type Task struct {
	Index, Count int
	// Identity stands for all that decides the output. Tasks that differ in it do not see each other.
	Identity string

	// Check comes first, once it is known where the trace will appear.
	Check func(path string, format *model.Format) error
	// Open is called at most once, and only if there is work to do.
	Open func(ctx context.Context) (model.Source, error)
	Copy func(ctx context.Context, sink *Sink) (*model.Ledger, error)
	// Conclude is called in the one task that ends the conversion, with the whole ledger. It
	// calls commit unless it rejects the trace, whose shards are then removed.
	Conclude func(ledger *model.Ledger, commit func() error) error
}

// Standing is how far a conversion has come when a task leaves it to the others.
type Standing struct {
	Missing      []int // the shards that are not done; if there are none, another task concludes
	IsComplete   bool  // the trace is in place
	HasStrangers bool  // there are shards of another identity
}
