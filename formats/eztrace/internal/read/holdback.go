package read

import (
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// holdback delays the output while it has a receive whose send is stamped later, as happens
// whenever clocks differ, for however long that takes. Events are counted from the start of the stream.
type holdback struct {
	early    []earlyReceive
	settled  int // how many of the first are known to be
	backlog  backlog
	ends     []int64 // the count after each batch in the backlog
	made     int64   // before the batch that is being filled
	released int64
}

type earlyReceive struct {
	event   int64
	receive *receive
}

// holdLast makes the newest event wait for the send of its receive.
func (r *reader) holdLast(receive *receive) {
	r.early = append(r.early, earlyReceive{r.made + int64(len(r.out.Events)) - 1, receive})
}

// countSettled brings settled up to date.
func (r *reader) countSettled() {
	for r.settled < len(r.early) && r.isSettled(r.early[r.settled].receive) {
		r.settled++
	}
}

// isReady reports whether no event before end is still waiting.
func (r *reader) isReady(end int64) bool {
	return r.settled == len(r.early) || r.early[r.settled].event >= end
}

// pass lets a batch that has just been filled through, or else takes its events.
func (r *reader) pass(b *model.Batch) (passed bool, err error) {
	if len(b.Events) == 0 {
		return false, nil
	}
	r.made += int64(len(b.Events))
	r.countSettled()
	if len(r.ends) == 0 && r.isReady(r.made) {
		r.complete(b)
		return true, nil
	}
	r.ends = append(r.ends, r.made)
	return false, r.backlog.push(b)
}

// release puts the oldest held batch into b, if it is ready.
func (r *reader) release(b *model.Batch) (released bool, err error) {
	r.countSettled()
	if len(r.ends) == 0 || !r.isReady(r.ends[0]) {
		return false, nil
	}
	if err := r.backlog.pop(b); err != nil {
		return false, err
	}
	r.complete(b)
	r.ends = r.ends[1:]
	if len(r.ends) == 0 {
		err = r.backlog.closeFile()
	}
	return true, err
}

// complete fills in the early receives of the batch that goes out next.
func (r *reader) complete(b *model.Batch) {
	done := 0
	for ; done < r.settled && r.early[done].event-r.released < int64(len(b.Events)); done++ {
		early := r.early[done]
		r.describe(b.Events[early.event-r.released].Message(), early.receive)
	}
	if done > len(r.early)/2 {
		r.early = r.early[:copy(r.early, r.early[done:])]
	} else {
		r.early = r.early[done:]
	}
	r.settled -= done
	r.released += int64(len(b.Events))
}

// backlogInMemory is how many bytes of batches are held before the rest goes to a scratch file.
const backlogInMemory = 16 << 20

// backlog is a queue of batches. Those in memory are the oldest.
type backlog struct {
	memory, spare []*model.Batch
	size          int
	spool         *scratch.Spool // nil until memory is full
	spilled       *scratch.Queue
	folder        string // for the spool
}

func sizeOf(b *model.Batch) int { return 112*len(b.Events) + b.PayloadSize() }

// push takes the events of b and leaves it empty.
func (q *backlog) push(b *model.Batch) (err error) {
	defer b.Reset()
	if q.size < backlogInMemory && q.spool == nil {
		var held *model.Batch
		if last := len(q.spare) - 1; last >= 0 {
			held, q.spare = q.spare[last], q.spare[:last]
		} else {
			held = new(model.Batch)
		}
		*held, *b = *b, *held
		q.memory = append(q.memory, held)
		q.size += sizeOf(held)
		return nil
	}
	if q.spool == nil {
		q.spool, err = scratch.NewSpool(q.folder, 0)
		if err != nil {
			return err
		}
		q.spilled = q.spool.NewQueue()
	}
	return q.spilled.Push(b)
}

// pop moves the oldest batch, which must exist, into the empty b.
func (q *backlog) pop(b *model.Batch) error {
	if len(q.memory) > 0 {
		held := q.memory[0]
		*held, *b = *b, *held
		q.memory = q.memory[1:]
		q.spare = append(q.spare, held)
		q.size -= sizeOf(b)
		return nil
	}
	return q.spilled.Pop(b)
}

func (q *backlog) closeFile() (err error) {
	if q.spool != nil {
		err = q.spool.Close()
	}
	q.spool, q.spilled = nil, nil
	return err
}
