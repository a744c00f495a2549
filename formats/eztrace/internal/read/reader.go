package read

import (
	"cmp"
	"io"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// How many bytes are read ahead for all threads together, and the bounds for one.
const (
	readBudget      = 24 << 20
	minThreadBuffer = 1 << 10
	maxThreadBuffer = 128 << 10
)

// reader merges all threads by time and interprets their events.
type reader struct {
	*source
	options model.ReadOptions
	// keepsEvents says that records carry the events that they were made from.
	keepsEvents bool
	threads     []thread
	queue       []turn // a heap of the threads that have events left
	matcher     wildcardMatcher
	holdback
	out          *model.Batch
	consumed     int64 // bytes, roughly, that have not been reported
	reported     int64
	unknownCodes map[uint32]string
	record       wire.RecordParser
	err          error
}

// turn is the time of a thread's next event.
type turn struct {
	time   uint64
	thread int
}

func (a turn) before(b turn) bool { return a.time < b.time || a.time == b.time && a.thread < b.thread }

func newReader(s *source, options model.ReadOptions) *reader {
	r := &reader{source: s, options: options, keepsEvents: !s.shallow && !s.isExtended, record: wire.RecordParser{Kinds: s.kinds}}
	r.matcher = wildcardMatcher{sends: rings{}, receives: rings{}, hasEnded: make([]bool, len(s.processes))}
	count, busy := 0, 1
	for _, p := range s.processes {
		for i := 0; p.data != nil && i < len(p.data.Threads); i++ {
			count++
			if p.data.Threads[i].Size > minThreadBuffer {
				busy++
			}
		}
	}
	r.threads = make([]thread, 0, count)
	for _, p := range s.processes {
		r.startProcess(p, min(max(readBudget/busy, minThreadBuffer), maxThreadBuffer))
	}
	slices.SortStableFunc(r.queue, func(a, b turn) int { return cmp.Compare(a.time, b.time) })
	return r
}

func (r *reader) startProcess(p *process, buffer int) {
	state := &running{process: p}
	for i := 0; p.data != nil && i < len(p.data.Threads); i++ {
		facts := &p.threads[i]
		r.threads = append(r.threads, thread{
			running: state, reader: r, number: i, location: facts.location,
			events: p.data.Reader(i, buffer), comms: facts.comms, mastered: facts.mastered,
		})
		t := &r.threads[len(r.threads)-1]
		if !t.peek() {
			continue
		}
		if r.keepsEvents {
			t.recorded = wire.Origin{
				Slot: uint64(i), ID: p.data.Threads[i].ID, Name: p.data.Name, System: p.system, Label: p.label, HasSystemRecord: p.extensions.hasSystem,
			}.Append(nil)
		}
		state.live++
		r.queue = append(r.queue, turn{p.aligned(t.next.Time), len(r.threads) - 1})
	}
	r.matcher.hasEnded[p.index] = state.live == 0
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) isDone() bool { return len(r.queue) == 0 || r.err != nil }

func (r *reader) Read(b *model.Batch) error {
	for {
		released, err := r.release(b)
		if released || err != nil {
			return err
		}
		if r.isDone() {
			r.options.Ledger.Warn(reasonNoReceive, r.matcher.waiting, "")
			r.matcher.waiting = 0
			return cmp.Or(r.err, io.EOF)
		}
		r.fill(b)
		passed, err := r.pass(b)
		if passed || err != nil {
			return err
		}
	}
}

// fill interprets events until b is full.
func (r *reader) fill(b *model.Batch) {
	r.out = b
	limit := max(r.options.Buffer, 64*r.options.Events)
	for !r.isDone() && len(b.Events) < r.options.Events && b.PayloadSize() < limit {
		t := &r.threads[r.queue[0].thread]
		if t.advance() {
			r.queue[0].time = t.aligned(t.next.Time)
		} else {
			r.retire(t)
		}
		r.siftDown()
	}
	if r.isDone() {
		r.consumed = r.Streams()[0].Size - r.reported
	}
	r.options.Progress(r.consumed)
	r.reported, r.consumed = r.reported+r.consumed, 0
}

// retire removes the thread at the top of the heap.
func (r *reader) retire(t *thread) {
	t.live--
	if t.live == 0 {
		r.matcher.hasEnded[t.index] = true
	}
	*t = thread{}
	last := len(r.queue) - 1
	r.queue[0], r.queue = r.queue[last], r.queue[:last]
}

func (r *reader) siftDown() {
	queue := r.queue
	for at, child := 0, 1; child < len(queue); at, child = child, 2*child+1 {
		if child+1 < len(queue) && queue[child+1].before(queue[child]) {
			child++
		}
		if !queue[child].before(queue[at]) {
			return
		}
		queue[at], queue[child] = queue[child], queue[at]
	}
}

func (r *reader) Close() error { return r.backlog.closeFiles() }
