package slab

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tracecvt/tracecvt/model"
)

const (
	// MostLanes bounds the work of cutting a slab, which is serial. More streams are merged into so many first.
	MostLanes = 128
	// mostWorkers is more than it takes to keep the write busy.
	mostWorkers = 16
	// runsAhead is how many runs all lanes together have ready, but at least one each.
	runsAhead = 16
)

// Copy writes the events of the readers in time order, the earlier reader winning a tie. It does
// not close them. With one job it starts no goroutine.
func (w *Writer) Copy(ctx context.Context, readers []model.Reader, jobs int) error {
	q := &queue{meter: meterOf(ctx)}
	q.reading.isOn = q.meter != nil
	w.start(q.open(readers, jobs))
	if err := w.Flush(); err != nil {
		return err
	}
	var lanes, workers sync.WaitGroup
	stop := make(chan struct{})
	for _, in := range q.intakes {
		in.decider = w.encoder.NewDecider()
		if jobs > 1 {
			in.ready = make(chan *Run, max(runsAhead/len(readers), 1))
			lanes.Go(func() { in.runAhead(stop) })
		}
	}
	own := newWorker(w, q)
	if jobs > 1 {
		// With own, that is one more than the jobs: a worker often waits for the disk, or for its turn.
		for range min(jobs, mostWorkers-1) {
			workers.Go(newWorker(w, q).work)
		}
	}
	own.work()
	workers.Wait()
	close(stop)
	lanes.Wait()
	for _, in := range q.intakes {
		w.Latest = max(w.Latest, in.last)
	}
	if w.err == nil && !errors.Is(q.end, io.EOF) {
		return q.end
	}
	return w.explain(w.err)
}

// queue hands out the slabs of one Copy, and takes them through the serial steps in their order.
type queue struct {
	mutex sync.Mutex // guards the cutter, count and end
	cutter
	count int
	end   error // io.EOF, or why a lane could not be read

	settled, spelled, written turnstile
	hasFailed                 atomic.Bool
	meter                     *Meter
}

// open reads the first run of each lane, and returns the earliest event, if there is one.
func (q *queue) open(readers []model.Reader, jobs int) (earliest *model.Event) {
	var group errgroup.Group
	group.SetLimit(jobs)
	for _, reader := range readers {
		l := &lane{reader: reader}
		q.intakes = append(q.intakes, intake{lane: l})
		group.Go(func() error {
			l.first = l.read()
			return nil
		})
	}
	_ = group.Wait() // a run has its error
	for _, in := range q.intakes {
		if events := in.first.Events; len(events) > 0 && (earliest == nil || events[0].Time < earliest.Time) {
			earliest = &events[0]
		}
	}
	return earliest
}

// worker takes one slab after the other through all steps, so that it stays in one processor's cache.
type worker struct {
	Slab
	queue           *queue
	speller         Speller
	number          int // of the slab
	pieces          []piece
	hasTurn         bool
	serial, writing stopwatch
}

func newWorker(writer *Writer, q *queue) *worker {
	w := &worker{queue: q}
	w.Slab = Slab{writer: writer, worker: w}
	w.serial.isOn, w.writing.isOn = q.meter != nil, q.meter != nil
	w.speller = writer.encoder.NewSpeller(&w.Slab)
	return w
}

func (w *worker) work() {
	q := w.queue
	for w.cut() {
		w.order(w.pieces)
		w.settle(w.speller)
		w.spell(w.speller)
		w.takeTurn()
		w.hasTurn = false
		w.serial.stop()
		q.spelled.pass()

		q.written.wait(w.number)
		w.writing.start()
		w.write()
		w.writing.stop()
		q.hasFailed.Store(w.err != nil)
		q.written.pass()
		for _, p := range w.pieces {
			if p.isLast {
				runs.Put(p.run)
			}
		}
	}
	if q.meter != nil {
		q.meter.add(w.serial.total, w.writing.total)
	}
}

// cut reports whether there is another slab, and takes it.
func (w *worker) cut() bool {
	q := w.queue
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.end != nil || q.hasFailed.Load() {
		return false
	}
	w.serial.start()
	w.pieces, q.end = q.cut(w.pieces[:0])
	w.serial.stop()
	w.serial.total -= q.reading.total
	q.reading.total = 0
	w.number = q.count
	q.count++
	return true
}

// settleAlone waits until all earlier slabs are settled, and returns the function that lets the next one go on.
func (w *worker) settleAlone() (done func()) {
	w.queue.settled.wait(w.number)
	w.serial.start()
	return func() {
		w.serial.stop()
		w.queue.settled.pass()
	}
}

func (w *worker) takeTurn() {
	if !w.hasTurn {
		w.queue.spelled.wait(w.number)
		w.hasTurn = true
		w.serial.start()
	}
}

// turnstile lets slabs through one at a time, by their numbers.
type turnstile struct {
	mutex  sync.Mutex
	passed sync.Cond
	next   int
}

func (t *turnstile) wait(number int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for t.next != number {
		if t.passed.L == nil {
			t.passed.L = &t.mutex
		}
		t.passed.Wait()
	}
}

func (t *turnstile) pass() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.next++
	t.passed.Broadcast()
}
