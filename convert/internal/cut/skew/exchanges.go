// Package skew estimates how the clocks of processes differ: by an offset, and perhaps a drift.
//
// A message cannot arrive before it is sent, which bounds the difference of two clocks on one side.
// Messages and collectives go to a scratch file. Each scan of it keeps, for a few partners of each
// process, the one that bounds their clocks most tightly, so memory grows only with the processes.
//
// Non-blocking collectives, one-sided operations and arrows are not used. If some exchanges stay out of
// order, channels that lack sends are left out of the estimate, since their messages may be mispaired,
// and offsets that would put more out of order are not applied.
package skew

import (
	"context"

	"github.com/tracecvt/tracecvt/convert/internal/cut/causal"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

const (
	batchEvents = 1024
	// mostTicks bounds how far a time may lie from its process's anchor, so that sums cannot overflow.
	// One beyond it is wild.
	mostTicks = 1 << 54
)

// Exchanges holds the messages and collectives of a trace. It has to be closed.
type Exchanges struct {
	// Ignored lists the communicators whose collectives say nothing.
	Ignored map[model.Ref[model.Comm]]bool

	spool *scratch.Spool
	batch model.Batch
	// anchors has, by rank, the time of its first exchange. All other times count from there.
	anchors     []uint64
	isTied      []bool
	hasDoubtful bool
}

// NewExchanges makes an empty scratch file in the folder.
func NewExchanges(folder string, ranks int) (*Exchanges, error) {
	spool, err := scratch.NewSpool(folder, 1)
	return &Exchanges{spool: spool, anchors: make([]uint64, ranks), isTied: make([]bool, ranks)}, err
}

// Close removes the scratch file.
func (x *Exchanges) Close() error { return x.spool.Close() }

// visit is a causal.Visit whose times count from its anchor.
type visit struct {
	rank       int32
	begin, end int64
	relate.Dependence
}

// A spool holds events. Each visit becomes one, with these bits in its Request.
const (
	needsOthers = 1 << iota
	isNeeded
	isLast
)

// Add takes what causal.Waits observes.
func (x *Exchanges) Add(comm model.Ref[model.Comm], visits []causal.Visit) error {
	start := len(x.batch.Events)
	x.hasDoubtful = x.hasDoubtful || comm == causal.Doubtful
	for _, v := range visits {
		if !x.isTied[v.Rank] && v.End < 1<<63 && (v.NeedsOthers || v.IsNeeded) {
			x.anchors[v.Rank], x.isTied[v.Rank] = v.Begin, true
		}
		begin := v.Begin - x.anchors[v.Rank]
		if !x.isTied[v.Rank] || begin+mostTicks > 2*mostTicks || v.End-v.Begin > mostTicks {
			continue
		}
		args := x.batch.Add(model.Collective, model.Ref[model.Location](v.Rank), begin).Collective()
		args.Comm, args.Duration = comm, v.End-v.Begin
		if v.NeedsOthers {
			args.Request |= needsOthers
		}
		if v.IsNeeded {
			args.Request |= isNeeded
		}
	}
	if end := len(x.batch.Events); end > start {
		x.batch.Events[end-1].Collective().Request |= isLast
	}
	if len(x.batch.Events) < batchEvents {
		return nil
	}
	return x.flush()
}

func (x *Exchanges) flush() error {
	defer x.batch.Reset()
	return x.spool.Write(0, &x.batch)
}

// edge says that one process got something at a time of its clock, which another sent at a time of its own.
type edge struct {
	from, to      int32
	sent, arrived int64
	// usual is how long it should take, if the sender was the last to join a collective; else negative.
	usual int64
}

// scan passes on the edges that matter with these clocks, and counts the exchanges that they put out of order.
func (x *Exchanges) scan(ctx context.Context, c clocks, take func(edge)) (early int64, err error) {
	var visits []visit
	err = x.spool.Replay(ctx, 0, func(b *model.Batch) error {
		for i := range b.Events {
			e := &b.Events[i]
			args := e.Collective()
			visits = append(visits, visit{
				int32(e.Location), int64(e.Time), int64(e.Time + args.Duration),
				relate.Dependence{NeedsOthers: args.Request&needsOthers != 0, IsNeeded: args.Request&isNeeded != 0},
			})
			if args.Request&isLast == 0 {
				continue
			}
			if args.Comm == 0 || !x.Ignored[args.Comm] {
				early += c.edgesOf(visits, take)
			}
			visits = visits[:0]
		}
		return nil
	})
	return early, err
}

// edgesOf passes on, of all the pairs in an exchange, those with the last to begin and the first to end. It
// returns 1 if these two are out of order.
func (c clocks) edgesOf(visits []visit, take func(edge)) int64 {
	// Whatever the clocks say, the member that spends the least time was about the last to come.
	var last, first, briefest *visit
	for i := range visits {
		v := &visits[i]
		if v.IsNeeded && (last == nil || c.at(v.rank, v.begin) > c.at(last.rank, last.begin)) {
			last = v
		}
		if v.NeedsOthers && (first == nil || c.at(v.rank, v.end) < c.at(first.rank, first.end)) {
			first = v
		}
		if v.IsNeeded && v.NeedsOthers && (briefest == nil || v.end-v.begin < briefest.end-briefest.begin) {
			briefest = v
		}
	}
	if last == nil || first == nil {
		return 0
	}
	tie := func(from, to *visit) {
		if from == nil || to == nil || !from.IsNeeded || !to.NeedsOthers || from.rank == to.rank {
			return
		}
		e := edge{from.rank, to.rank, from.begin, to.end, -1}
		if from == briefest {
			e.usual = from.end - from.begin
		}
		take(e)
	}
	for i := range visits {
		v := &visits[i]
		tie(briefest, v)
		tie(v, briefest)
		if last != briefest {
			tie(last, v)
		}
		if first != briefest && v != last {
			tie(v, first)
		}
	}
	if last.rank != first.rank && c.at(first.rank, first.end) < c.at(last.rank, last.begin) {
		return 1
	}
	return 0
}
