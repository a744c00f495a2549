package formats

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/staging"
	"github.com/tracecvt/tracecvt/model"
)

// Output is a trace being written, and a model.Sink. It must be closed, which discards it
// unless it has been committed.
type Output struct {
	Format *model.Format
	Path   string // where the trace will appear

	sink   model.Sink
	area   *staging.Area // nil for a pipe
	stream *stream       // nil unless the format is one stream
	force  bool
	keep   []string
	ended  bool
}

// Needs implements model.Sink.
func (o *Output) Needs(defs *model.Definitions) model.Needs { return o.sink.Needs(defs) }

// Begin implements model.Sink.
func (o *Output) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	streams, err := o.sink.Begin(defs, ledger)
	return streams, o.explain(err)
}

// Open implements model.Sink.
func (o *Output) Open(stream, buffer int) (model.Writer, error) {
	w, err := o.sink.Open(stream, buffer)
	return outputWriter{w, o}, o.explain(err)
}

// End implements model.Sink.
func (o *Output) End(ctx context.Context) error {
	err := o.sink.End(ctx)
	if err == nil && o.stream != nil {
		err = o.stream.finish()
	}
	o.ended = err == nil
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

// Commit moves the finished trace into place.
func (o *Output) Commit() error {
	if !o.ended {
		return errors.New(o.Path + ": the trace is not complete")
	}
	if o.area == nil {
		return o.stream.release()
	}
	earlier, err := o.earlierFiles()
	if err != nil {
		return err
	}
	return o.explain(o.area.Commit(earlier))
}

// Close removes all temporary files.
func (o *Output) Close() error {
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
