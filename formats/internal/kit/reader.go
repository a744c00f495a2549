package kit

import (
	"errors"
	"io"
	"iter"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var errClosed = errors.New("the stream has been closed")

// fileReader is the second run. The parser is a coroutine, which pauses whenever a batch is full.
type fileReader struct {
	file   *File
	ranks  *topology.Ranks
	world  model.Ref[model.Comm]
	resume func() (error, bool)
	stop   func()
}

func newFileReader(f *File, ranks *topology.Ranks, world model.Ref[model.Comm]) *fileReader {
	r := &fileReader{file: f, ranks: ranks, world: world}
	r.resume, r.stop = iter.Pull(func(yield func(error) bool) {
		f.handOn = func() {
			if !yield(nil) {
				f.err = errClosed
				f.Batch.Reset()
			}
		}
		if err := f.run(); err != nil {
			yield(err)
		}
	})
	return r
}

func (r *fileReader) Read(b *model.Batch) error {
	// The batch changes hands by value, so that the parser may keep the pointer.
	own := r.file.Batch
	*own, *b = *b, *own
	err, isRunning := r.resume()
	*own, *b = *b, *own
	for i := range b.Events {
		r.addRank(&b.Events[i])
	}
	if !isRunning {
		return io.EOF
	}
	return err
}

func (r *fileReader) addRank(e *model.Event) {
	switch e.Kind {
	case model.Send, model.Recv, model.Isend, model.Irecv:
		m := e.Message()
		m.Comm, m.Rank = r.rankIn(m.Comm, e.Location, m.Peer)
	case model.Collective, model.CollectiveEnd, model.CollectiveComplete:
		c := e.Collective()
		c.Comm, c.Rank = r.rankIn(c.Comm, e.Location, c.Root)
	}
}

func (r *fileReader) rankIn(comm model.Ref[model.Comm], at, peer location) (model.Ref[model.Comm], uint32) {
	if comm == 0 {
		comm = r.world
	}
	return comm, r.ranks.Rank(comm, at, peer)
}

func (r *fileReader) Close() error {
	r.stop()
	return nil
}
