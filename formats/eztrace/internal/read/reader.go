package read

import (
	"cmp"
	"errors"
	"io"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// How many bytes are read ahead for all threads together, and the bounds for one.
const (
	readBudget      = 24 << 20
	minThreadBuffer = 1 << 10
	maxThreadBuffer = 128 << 10
)

// turnsAtOnce is how many events are interpreted between two looks at the size of the batch.
const turnsAtOnce = 8

// reader merges all threads by time and interprets their events.
type reader struct {
	*source
	options model.ReadOptions
	// keepsEvents says that records carry the events that they were made from.
	keepsEvents bool
	merger      model.Reader // of the turns of all threads
	taken       model.Batch  // the turns that the merger gave last
	running     int          // how many threads have events left
	matcher     wildcardMatcher
	holdback
	out          *model.Batch
	consumed     int64 // bytes, roughly, that have not been reported
	reported     int64
	unknownCodes map[uint32]model.Cause
	record       wire.RecordParser
	err          error
}

func newReader(s *source, options model.ReadOptions) *reader {
	r := &reader{source: s, options: options, keepsEvents: !s.shallow && !s.isExtended, record: wire.RecordParser{Kinds: s.kinds}}
	r.backlog.folder = s.scratch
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
	threads := make([]model.Reader, 0, count)
	buffer := min(max(readBudget/busy, minThreadBuffer), maxThreadBuffer)
	for _, p := range s.processes {
		threads = r.appendThreads(threads, p, buffer)
	}
	r.running = len(threads)
	r.merger = scratch.Merge(threads, min(turnsAtOnce, options.Events))
	return r
}

// appendThreads starts those threads of a process that have events.
func (r *reader) appendThreads(threads []model.Reader, p *process, buffer int) []model.Reader {
	state := &running{process: p}
	for i := 0; p.data != nil && i < len(p.data.Threads); i++ {
		facts := &p.threads[i]
		t := &turns{thread: thread{
			running: state, reader: r, number: i, location: facts.location,
			events: p.data.Reader(i, buffer), comms: facts.comms, mastered: facts.mastered, cancelled: facts.cancelled,
		}}
		hasEvents := t.peek()
		if !hasEvents {
			continue
		}
		if r.keepsEvents {
			t.recorded = wire.Origin{
				Slot: uint64(i), ID: p.data.Threads[i].ID, Name: p.data.Name, System: p.system, Label: p.label,
				HasSystemRecord: p.extensions.hasSystem,
			}.Append(nil)
		}
		state.live++
		threads = append(threads, t)
	}
	r.matcher.hasEnded[p.index] = state.live == 0
	return threads
}

func (r *reader) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *reader) isDone() bool { return r.running == 0 || r.err != nil }

func (r *reader) Read(b *model.Batch) error {
	for {
		released, err := r.release(b)
		if released || err != nil {
			return err
		}
		if r.isDone() {
			fault.Warn(r.options.Ledger, sendWithoutReceive, r.matcher.waiting, "")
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
		r.taken.Reset()
		err := r.merger.Read(&r.taken)
		if !errors.Is(err, io.EOF) {
			r.fail(err)
		}
	}
	if r.isDone() {
		r.consumed = r.Streams()[0].Size - r.reported
	}
	r.options.Progress(r.consumed)
	r.reported += r.consumed
	r.consumed = 0
}

// turns is a thread as the merger sees it: a stream of events that have only a time. Threads
// cannot be decoded ahead, since what an event means depends on the earlier ones of all threads.
// So an event is interpreted when it has won its turn, which is when the merger asks for the next.
type turns struct {
	thread
	isQueued bool
}

func (t *turns) Read(b *model.Batch) error {
	r := t.reader
	if t.isQueued {
		hasMore := t.advance()
		if !hasMore {
			return cmp.Or(r.err, io.EOF)
		}
	}
	t.isQueued = true
	if r.err != nil {
		return r.err
	}
	b.Add(0, 0, t.aligned(t.next.Time))
	return nil
}

// Close is called when the thread has no more events.
func (t *turns) Close() error {
	t.reader.running--
	t.live--
	if t.live == 0 {
		t.reader.matcher.hasEnded[t.index] = true
	}
	t.thread = thread{}
	return nil
}

func (r *reader) Close() error { return r.backlog.closeFile() }
