package flow

import (
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// ahead reads on a goroutine of its own while the caller works on the batch before.
type ahead struct {
	source model.Reader
	free   chan *model.Batch
	filled chan filledBatch
}

type filledBatch struct {
	*model.Batch
	err error
}

// readAhead keeps up to depth batches ready.
func readAhead(source model.Reader, depth int) model.Reader {
	a := &ahead{source, make(chan *model.Batch, depth), make(chan filledBatch, depth)}
	for range depth {
		a.free <- scratch.NewBatch()
	}
	go func() {
		defer close(a.filled)
		for b := range a.free {
			err := source.Read(b)
			a.filled <- filledBatch{b, err}
			if err != nil {
				return
			}
		}
	}()
	return a
}

// Read must not be called again after an error.
func (a *ahead) Read(b *model.Batch) error {
	next := <-a.filled
	*b, *next.Batch = *next.Batch, *b
	a.free <- next.Batch
	return next.err
}

func (a *ahead) Close() error {
	close(a.free)
	for open := true; open; {
		_, open = <-a.filled
	}
	for b := range a.free {
		scratch.Recycle(b)
	}
	return a.source.Close()
}
