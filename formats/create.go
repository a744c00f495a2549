package formats

import (
	"context"

	"github.com/tracecvt/tracecvt/internal/formats/outputs"
	"github.com/tracecvt/tracecvt/model"
)

// CreateOptions adjust [Create]. The zero value takes the format from the path's ending.
type CreateOptions struct {
	Format  string            // the name of a format, instead of the ending
	Options map[string]string // of the encoder, by the names in its model.Format; any other is an error
	Jobs    int               // 0 means GOMAXPROCS
	// Force replaces the files of a trace that is already at the path, once the new ones are complete.
	Force bool
	// Keep lists files that must not be replaced even with Force, such as those of the input.
	Keep []string
	// Hold keeps the output to a pipe or a device back until Commit, as for any file.
	Hold bool
}

// Create starts a trace at path, or on standard output for "-". A further ending .gz or .zst
// compresses a format that is one stream. The trace appears only when it is committed. If one
// is there already, the error matches fs.ErrExist.
func Create(path string, options CreateOptions) (*Output, error) {
	inner, err := outputs.Create(path, outputs.Options(options))
	if err != nil {
		return nil, err
	}
	return &Output{Format: inner.Format, Path: inner.Path, inner: inner}, nil
}

// Output is a trace being written, and a model.Sink. It must be closed, which discards it
// unless it has been committed.
type Output struct {
	Format *model.Format
	Path   string // where the trace will appear

	inner *outputs.Output
}

// Needs implements model.Sink.
func (o *Output) Needs(defs *model.Definitions) model.Needs { return o.inner.Needs(defs) }

// Begin implements model.Sink.
func (o *Output) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	return o.inner.Begin(defs, ledger)
}

// Open implements model.Sink.
func (o *Output) Open(stream, buffer int) (model.Writer, error) { return o.inner.Open(stream, buffer) }

// End implements model.Sink.
func (o *Output) End(ctx context.Context) error { return o.inner.End(ctx) }

// Staged returns a path at which the finished trace can be opened before it is committed, or ""
// if it has gone to a pipe.
func (o *Output) Staged() string { return o.inner.Staged() }

// Commit moves the finished trace into place. Before End has succeeded, or a second time, it
// gives an error that matches [ErrUsage].
func (o *Output) Commit() error { return o.inner.Commit() }

// Close removes all temporary files. A second call does nothing.
func (o *Output) Close() error { return o.inner.Close() }
