package read

import (
	"sync"
	"unsafe"

	"github.com/tracecvt/tracecvt/formats/otf2/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

const (
	maxWorkers = 4
	// workerMemory bounds the batches that one worker has decoded ahead. It holds a usual chunk,
	// without which the workers would take turns.
	workerMemory = 10 << 20
)

// workers decode the chunks of one file side by side: of n workers, the one with index i takes
// chunks i, i+n and so on.
type workers struct {
	lanes   []lane
	done    chan struct{}
	running sync.WaitGroup
}

// lane passes the batches of one worker back and forth.
type lane struct{ full, free chan *parcel }

type parcel struct {
	batch model.Batch
	piece piece
}

func startWorkers(scan wire.Scanner, shared *eventContext, options model.ReadOptions) *workers {
	count := min(int64(options.Workers), maxWorkers, scan.Chunks())
	w := &workers{lanes: make([]lane, count), done: make(chan struct{})}
	// The payloads of a batch may take as much as its events.
	batchSize := options.Events * int(unsafe.Sizeof(model.Event{}))
	scan.ReadAhead = min(scan.ReadAhead, max(batchSize, minReadAhead))
	depth := max(workerMemory/batchSize, 2)
	for i := range w.lanes {
		l := lane{make(chan *parcel, depth), make(chan *parcel, depth)}
		w.lanes[i] = l
		w.running.Go(func() { w.work(l, newDecoder(scan, shared), int64(i), options.Events) })
	}
	return w
}

func (w *workers) work(l lane, d *decoder, chunk int64, limit int) {
	for made, isFirst := 0, true; chunk < d.Chunks(); {
		var p *parcel
		if len(l.free) == 0 && made < cap(l.full) {
			p = new(parcel)
			made++
		} else {
			select {
			case p = <-l.free:
			case <-w.done:
				return
			}
		}
		p.piece = d.decodePiece(&p.batch, chunk, isFirst, limit)
		isFirst = p.piece.err != nil
		if isFirst {
			chunk += int64(len(w.lanes))
		}
		l.full <- p
	}
}

// take exchanges the empty batch b for the next one of a chunk.
func (w *workers) take(b *model.Batch, chunk int64) piece {
	l := w.lanes[chunk%int64(len(w.lanes))]
	p := <-l.full
	b.Reset()
	*b, p.batch = p.batch, *b
	taken := p.piece
	l.free <- p
	return taken
}

func (w *workers) stop() {
	close(w.done)
	w.running.Wait()
}
