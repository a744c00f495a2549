package formats

import (
	"cmp"
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/model"
)

// unchangedReader fails once a file of the trace has changed. A decoder would take the failed
// read for damage, which can be salvaged.
type unchangedReader struct {
	model.Reader
	trace *Trace
}

// Unwrap is for seek.Of.
func (r unchangedReader) Unwrap() model.Reader { return r.Reader }

func (r unchangedReader) Read(b *model.Batch) error {
	err := r.Reader.Read(b)
	parts := r.trace.parts
	// Each read checks its own file. The others are checked once for each pass over the streams.
	if errors.Is(err, io.EOF) && r.trace.ended.Add(1)%int64(r.trace.streams) == 0 {
		return cmp.Or(parts.check(), err)
	}
	return cmp.Or(parts.failure(), err)
}
