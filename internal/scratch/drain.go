package scratch

import (
	"errors"
	"io"
	"sync"

	"github.com/tracecvt/tracecvt/model"
)

var batches = sync.Pool{New: func() any { return new(model.Batch) }}

// Drain passes every batch of a reader to take, also the one that comes with an error.
func Drain(reader model.Reader, take func(*model.Batch) error) error {
	b := batches.Get().(*model.Batch)
	defer batches.Put(b)
	for {
		b.Reset()
		readErr := reader.Read(b)
		if len(b.Events) > 0 {
			if err := take(b); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			return readErr
		}
	}
}
