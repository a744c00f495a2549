package scratch

import (
	"errors"
	"io"
	"sync"

	"github.com/tracecvt/tracecvt/model"
)

var batches = sync.Pool{New: func() any { return new(model.Batch) }}

// NewBatch returns an empty batch, which may have the room of a recycled one.
func NewBatch() *model.Batch { return batches.Get().(*model.Batch) }

// Recycle takes batches that are no longer used. Short streams would otherwise spend most of their time growing new ones.
func Recycle(used ...*model.Batch) {
	for _, b := range used {
		b.Reset()
		batches.Put(b)
	}
}

// Drain passes every batch of a reader to take, also the one that comes with an error.
func Drain(reader model.Reader, take func(*model.Batch) error) error {
	b := NewBatch()
	defer Recycle(b)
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
