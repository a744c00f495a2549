// Package outputs makes what is written appear whole or not at all: one trace, a numbered series,
// the shards of several tasks, or a file that is no trace.
package outputs

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/formats/staging"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// Output is a trace being written, and a model.Sink. It must be closed, which discards it
// unless it has been committed.
type Output struct {
	Format *model.Format
	Path   string // where the trace will appear
	// Scratch is a folder beside the output for scratch files, until Close.
	// It is empty for a pipe, and if TMPDIR is set.
	Scratch string

	sink     model.Sink
	settings model.Output  // that the sink was made with
	area     *staging.Area // nil for a pipe
	stream   *stream       // nil unless the format is one stream
	force    bool
	keep     []string
	stage    stage
	streams  int // that Begin has asked for
}

// stage is how far an output has come. It only ever advances.
type stage uint8

const (
	created stage = iota
	begun
	ended
	committed
	closed
)

// expect refuses a call that is out of order.
func (o *Output) expect(want stage, call string) error {
	if o.stage == want {
		return nil
	}
	state := [...]string{
		created: "has not been begun", begun: "is begun and not complete", ended: "is already complete",
		committed: "is already committed", closed: "is closed",
	}[o.stage]
	return fault.Usagef("%s: %s of a trace that %s", o.Path, call, state)
}

// Needs implements model.Sink.
func (o *Output) Needs(defs *model.Definitions) model.Needs { return o.sink.Needs(defs) }

// Begin implements model.Sink.
func (o *Output) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	if err := o.expect(created, "Begin"); err != nil {
		return nil, err
	}
	o.stage = begun
	o.warnOfCapitals(ledger)
	o.warnOfRanks(defs, ledger)
	streams, err := o.sink.Begin(defs, ledger)
	o.streams = len(streams)
	return streams, o.explain(err)
}

// Open implements model.Sink.
func (o *Output) Open(stream, buffer int) (model.Writer, error) {
	if err := o.expect(begun, "Open"); err != nil {
		return nil, err
	}
	if stream < 0 || stream >= o.streams {
		return nil, fault.Usagef("%s: there is no stream %d among %d", o.Path, stream, o.streams)
	}
	w, err := o.sink.Open(stream, buffer)
	if err != nil {
		return nil, o.explain(err)
	}
	if w == nil {
		return nil, fault.Usagef("%s: the format %s returned neither a writer nor an error", o.Path, o.Format.Name)
	}
	if slabs, ok := w.(*slab.Writer); ok { // a wrapper would hide it from the pipeline
		slabs.Explain = o.explain
		return slabs, nil
	}
	return outputWriter{w, o}, nil
}

// End implements model.Sink.
func (o *Output) End(ctx context.Context) error {
	if err := o.expect(begun, "End"); err != nil {
		return err
	}
	err := o.sink.End(ctx)
	if err == nil && o.stream != nil {
		err = o.stream.finish()
	}
	if err == nil {
		o.stage = ended
	}
	return o.explain(err)
}

// Staged returns a path at which the finished trace can be opened before it is committed, or ""
// if it has gone to a pipe.
func (o *Output) Staged() string {
	if o.area != nil {
		return o.area.Path()
	}
	return o.stream.heldAt
}

// Commit moves the finished trace into place. Before End has succeeded, or a second time, it
// gives an error that matches [fault.ErrUsage].
func (o *Output) Commit() error {
	if err := o.expect(ended, "Commit"); err != nil {
		return err
	}
	if err := o.moveIntoPlace(); err != nil {
		return err
	}
	o.stage = committed
	return nil
}

func (o *Output) moveIntoPlace() error {
	if o.area == nil {
		return o.stream.release()
	}
	return o.explain(o.area.Commit(o.earlierFiles))
}

// Close removes all temporary files. A second call does nothing.
func (o *Output) Close() error {
	if o.stage == closed {
		return nil
	}
	o.stage = closed
	var failures []error
	if closer, ok := o.sink.(io.Closer); ok {
		failures = append(failures, closer.Close())
	}
	if o.stream != nil {
		failures = append(failures, o.stream.close())
	}
	if o.area != nil {
		failures = append(failures, o.area.Close())
	}
	return errors.Join(failures...)
}

// explain makes an error name the file that the user asked for, and not its temporary twin.
func (o *Output) explain(err error) error {
	if err == nil || o.area == nil {
		return err
	}
	return renamedError{err, strings.ReplaceAll(err.Error(), o.area.Infix(), "")}
}

type renamedError struct {
	cause error
	text  string
}

func (e renamedError) Error() string { return e.text }
func (e renamedError) Unwrap() error { return e.cause }

type outputWriter struct {
	writer model.Writer
	output *Output
}

func (w outputWriter) Write(b *model.Batch) error { return w.output.explain(w.writer.Write(b)) }
func (w outputWriter) Close() error               { return w.output.explain(w.writer.Close()) }
