package model

import (
	"context"
	"fmt"
)

// Source is an open trace. It gives its definitions first, and its events as streams.
type Source interface {
	// Definitions returns the trace's definitions, which the caller must not change.
	Definitions() *Definitions
	// Findings returns what the decoder noticed while it opened the trace, or nil.
	Findings() *Ledger
	// Streams lists the trace's streams. Of two events with the same time, the one in the
	// earlier stream comes first.
	Streams() []Stream
	// Open starts to read a stream from its beginning. Any stream may be read many times, and
	// several at once. A reader keeps no file open between two calls of Read.
	Open(stream int, options ReadOptions) (Reader, error)
	Close() error
}

// Stream is a part of a trace that is read or written by itself, in time order. All events of
// a location are in the first stream that lists it; its snapshots and summaries may be in later ones.
type Stream struct {
	// Locations lists the locations of the stream's records, with 0 among them if it has
	// records about the whole trace.
	Locations []Ref[Location]
	Size      int64 // of a source's stream: the total that its reader reports as progress
	Overhead  int   // of a source's stream: the bytes that a reader needs beyond its buffer
}

// ReadOptions tell a reader what it may spend and where to report. No field is zero or nil.
type ReadOptions struct {
	Events   int // how many events make a batch; a few more do no harm
	Buffer   int // how many bytes to read ahead, unless one record needs more
	Workers  int // how many goroutines may decode this stream
	Ledger   *Ledger
	Progress func(bytes int64) // called with each amount consumed
}

// Reader reads one stream.
type Reader interface {
	// Read appends the next events to the empty batch b. It returns io.EOF at the end of the
	// stream. The events in b are valid whatever the error is.
	Read(b *Batch) error
	Close() error
}

// Sink takes a trace: an encoder, or anything else that consumes records.
type Sink interface {
	// Needs says what the sink can take from a trace with these definitions.
	Needs(defs *Definitions) Needs
	// Begin starts the output and divides the locations into streams: one each, one for all,
	// or anything between. Events of a location that is in no stream are dropped and counted.
	// The sink may add to defs during this call. It reports what it cannot keep to the ledger.
	Begin(defs *Definitions, ledger *Ledger) ([]Stream, error)
	// Open starts a stream, and is called once for each, also for one without events.
	// Different streams are written at the same time, possibly all of them. A writer should
	// hold no more than buffer bytes, and no open file between two calls of Write.
	Open(stream, buffer int) (Writer, error)
	// End completes the output after every stream has been closed. It is not called after an
	// error. A sink that holds resources also implements io.Closer, which its owner calls.
	End(ctx context.Context) error
}

// Writer writes one stream.
type Writer interface {
	// Write takes the next events. It may change b but must not keep it.
	Write(b *Batch) error
	Close() error
}

// Needs is what a sink asks of the pipeline.
type Needs struct {
	// Kinds are the events and definitions that the sink takes. Other events are rewritten to
	// these where a rule exists. What remains is dropped and counted.
	Kinds KindSet
	// Attributes are the kinds whose attributes the sink writes or accounts for itself.
	// Attributes on other kinds are counted as lost.
	Attributes KindSet
	// Monotonic asks that time never decreases within a stream; late events are moved forward.
	Monotonic bool
	// Calls is the form in which the sink takes calls that need not nest.
	Calls CallForm
	// Nested asks for [CallsOneStack], and that each Leave names the innermost open call. A call
	// that outlasts its caller is ended with it, and counted as a loss.
	Nested bool
	// EarlyDetails asks that a CollectiveBegin or CollectiveRequest carries the arguments of its end.
	EarlyDetails bool
	// Matchable asks for what matching messages takes: an IrecvRequest carries the arguments of
	// its Irecv, or no peer if it has none, and an Isend says whether it is cancelled.
	Matchable bool
}

// CallForm says how far the pipeline interprets calls for a sink. Each form includes those before it.
type CallForm uint8

// The forms of calls.
const (
	CallsAsRecorded CallForm = iota
	// CallsPaired gives each Enter one Leave of the same region, in the same task. That Leave ends
	// the latest open call of its region, which need not be the innermost; but see [CallArgs.Passes].
	CallsPaired
	// CallsOneStack leaves the calls of a task when it is suspended, and enters them when it resumes.
	CallsOneStack
	// CallsMarked sets [CallArgs.Outlasts], which takes a first pass.
	CallsMarked
)

// DamageError says that a file of a trace is missing, cut short or corrupt. What comes before
// the damage can be salvaged.
type DamageError struct {
	Path  string
	Place string // such as "offset 400" or "line 7"; empty for the file as a whole
	Err   error
}

func (e *DamageError) Error() string {
	if e.Place == "" {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s: %s: %v", e.Path, e.Place, e.Err)
}

func (e *DamageError) Unwrap() error { return e.Err }
