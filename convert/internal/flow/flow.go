package flow

import (
	"context"
	"io"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Location refers to a location.
type Location = model.Ref[model.Location]

// flow is a stream somewhere along the pipeline, not yet opened.
type flow struct {
	locations []Location
	owned     []Location // those whose events it has; of the others it has only derived records
	size      int64
	overhead  int
	isJoint   bool // it is a stream of the source with several locations
	open      func(budget) (model.Reader, error)
}

// budget is what a part of the pipeline may spend.
type budget struct {
	bytes, workers int
	cached         int // how many events fit into the part of a processor's cache that is the stream's
	batch          int // events in a batch; if 0, that follows from the rest
}

const (
	bufferBudget = 32 << 20
	eventSize    = 80
	// About so many events fit into a processor's first and second cache. The first serves a stream
	// that goes straight through, and the second is shared by the batches of a merge or a split.
	firstCache, secondCache = 256, 8 << 10
	// slabCache is for the batches of all lanes of a slab writer, which pass from one processor to another anyway.
	slabCache = 16 << 10
	// heldBudget is how many events all streams together may hold in memory while they wait for a later one.
	heldBudget = 256 << 10
)

func (b budget) split(n int) budget {
	n = max(n, 1)
	return budget{b.bytes / n, max(b.workers/n, 1), b.cached / n, b.batch}
}

// fixed returns the budget for one of so many streams that a table may end early. What has been
// decoded by then is in the ledger, so it must not depend on the number of processors.
func (b budget) fixed(streams int) budget {
	b.workers = 1
	b.batch = budget{bytes: bufferBudget / 2, cached: secondCache}.split(streams).events()
	return b
}

func (b budget) events() int {
	if b.batch > 0 {
		return b.batch
	}
	return min(max(b.bytes/4/eventSize, 8), max(b.cached, 64), 1024)
}
func (b budget) buffer() int { return min(max(b.bytes/2, 1<<10), 128<<10) }

// heldEventsFor returns how many events each stream may hold back in memory. In a wide trace, every
// location records a few between the begin of a collective and its end.
func heldEventsFor(defs *model.Definitions, streams int) int {
	return max(max(heldBudget, 8*defs.Locations.Len())/max(streams, 1), 256)
}

// sourceFlow returns the source's streams, without those whose locations have all been removed.
// If isSteady is set, their wild times are mended.
func (r *run) sourceFlow(isSteady bool) []flow {
	source := r.source
	if r.Salvage {
		source = fault.Salvaged(source)
	}
	streams := source.Streams()
	r.streams = len(streams)
	r.heldEvents = heldEventsFor(r.defs, len(streams))
	isAdopted := make([]bool, r.defs.Locations.Len()+1)
	for _, table := range r.Tables {
		for _, loc := range table.Adopts {
			isAdopted[loc] = true
		}
	}
	isRemoved := func(loc Location) bool { return r.defs.Locations.At(loc).State == model.Removed && !isAdopted[loc] }
	seen := make([]bool, r.defs.Locations.Len()+1)
	var total int64
	progress := func(bytes int64) {
		if r.Progress != nil {
			r.Progress(bytes, total)
		}
	}
	var flows []flow
	for i, stream := range streams {
		f := flow{locations: slices.DeleteFunc(slices.Clone(stream.Locations), isRemoved), size: stream.Size, overhead: stream.Overhead}
		if len(f.locations) == 0 && len(stream.Locations) > 0 || r.isElsewhere != nil && r.isElsewhere(stream.Locations...) {
			continue
		}
		f.isJoint = len(stream.Locations) > 1
		for _, loc := range stream.Locations {
			if !seen[loc] {
				f.owned = append(f.owned, loc)
				seen[loc] = true
			}
		}
		f.open = func(b budget) (model.Reader, error) {
			options := model.ReadOptions{Events: b.events(), Buffer: b.buffer(), Workers: b.workers, Ledger: r.ledger, Progress: progress}
			reader, err := source.Open(i, options)
			if err != nil {
				return nil, err
			}
			if isSteady { // what it reads ahead does not count as read, since a table may end the stream
				reader = relate.Steady(reader, r.ledger)
			}
			return &intake{Reader: reader, run: r}, nil
		}
		flows = append(flows, f)
		total += stream.Size
	}
	return flows
}

// intake is where events enter the pipeline and the ledger.
type intake struct {
	model.Reader
	run    *run
	counts [kinds.End]int64
}

func (in *intake) Read(b *model.Batch) error {
	if in.run.ctx.Err() != nil {
		return context.Cause(in.run.ctx)
	}
	err := in.Reader.Read(b)
	events, counts := b.Events, &in.counts
	for i := range events {
		counts[events[i].Kind]++
	}
	return err
}

func (in *intake) Close() error {
	for k, n := range in.counts {
		if n != 0 {
			in.run.read[k].Add(n)
		}
	}
	return in.Reader.Close()
}

// through returns the flows as they are after a table.
func (r *run) through(table *Table, flows []flow) (_ []flow, err error) {
	if table.InTimeOrder && len(flows) > 1 {
		flows = []flow{r.merged(flows)}
		r.heldEvents = heldEventsFor(r.defs, 1)
	}
	if !table.handlesEvents() {
		return flows, nil
	}
	if table.ByProcess {
		flows, err = r.byProcess(flows)
		if err != nil {
			return nil, err
		}
	}
	shared := &running{Table: table}
	after := slices.Clone(flows)
	for i := range after {
		before := &flows[i]
		if table.InTimeOrder {
			// The handlers may move events anywhere.
			after[i].locations = topology.OneStream(r.defs)[0].Locations
		}
		after[i].open = func(b budget) (model.Reader, error) {
			if table.EndsEarly {
				b = b.fixed(r.streams)
			}
			reader, err := before.open(b)
			if err != nil {
				return nil, err
			}
			return &stage{Reader: reader, run: r, table: shared, locations: before.owned}, nil
		}
		if table.Reorders && len(after[i].locations) > 1 {
			after[i] = r.resorted(after[i])
		}
	}
	return after, nil
}

func (r *run) merged(flows []flow) flow {
	all := flow{open: func(b budget) (model.Reader, error) { return r.openMerged(flows, b) }}
	for _, f := range flows {
		all.locations = append(all.locations, f.locations...)
		all.owned = append(all.owned, f.owned...)
		all.size += f.size
		all.overhead += f.overhead
	}
	return all
}

// addedFlow returns a stream of these events, if there are any.
func addedFlow(events *model.Batch) []flow {
	if len(events.Events) == 0 {
		return nil
	}
	f := flow{open: func(budget) (model.Reader, error) { return oneBatch{batch: events}, nil }}
	for i := range events.Events {
		f.locations = append(f.locations, events.Events[i].Location)
	}
	return []flow{f}
}

type oneBatch struct {
	scratch.Empty
	batch *model.Batch
}

func (o oneBatch) Read(b *model.Batch) error {
	for i := range o.batch.Events {
		b.Append(o.batch, &o.batch.Events[i])
	}
	return io.EOF
}
