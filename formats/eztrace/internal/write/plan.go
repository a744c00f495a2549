package write

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// plan says which records can be written as MPI events without making the converter abort, and
// what each process has to declare first. Events are known by their serial: their place in the
// spool, counted from 1.
type plan struct {
	topology *topology.Topology
	comms    *nativeComms
	shapes   []*shape // by region
	hasMPI   bool

	declared [][]*nativeComm // by rank
	// counters are the same in all processes, since the converter has one list of them.
	counters []model.Ref[model.Counter]
	indexes  map[model.Ref[model.Counter]]int32 // into counters
	refused  map[uint64]bool                    // receives that cannot be written
	late     map[uint64]bool                    // blocking receives that cannot be posted at their call's entry
	posts    postings                           // what each IrecvRequest will receive
	joined   map[membership]int64               // counts collectives
	broken   map[instanceKey]bool
}

// maxShownCounters bounds the list that every process repeats.
const maxShownCounters = 256

type membership struct {
	rank int
	comm *nativeComm
}

type requestKey struct {
	rank int
	id   uint64
}

// channel is the way of a message as the converter sees it: it ignores communicators.
type channel struct{ from, to, tag int32 }

// nativeTag keeps a tag from being taken for the wildcard.
func nativeTag(tag uint32) int32 { return int32(tag & math.MaxInt32) }

func nativeLength(bytes uint64) int32 { return int32(min(bytes, math.MaxInt32)) }

func (p *plan) channelOf(e *model.Event) channel {
	c := channel{int32(p.topology.Rank(e.Location)), int32(p.topology.Rank(e.Message().Peer)), nativeTag(e.Message().Tag)}
	if relate.IsRecv(e.Kind) {
		c.from, c.to = c.to, c.from
	}
	return c
}

// planner is the pass that makes a plan.
type planner struct {
	*plan
	defs     *model.Definitions
	serial   uint64
	matcher  *relate.Matcher[uint64]
	entered  []uint64              // by location: the serial of the entry of the open call, if that may receive
	began    []uint64              // by location: the time from which a collective would be written
	lastEnds map[membership]moment // of the collectives that are written
	pending  map[requestKey]pendingPost
	order    postOrder
	// steps gets the events that the converter may wait at or for, with their serials as times.
	steps *scratch.Spool
	batch model.Batch
}

type moment struct {
	at   location
	time uint64
}

type pendingPost struct {
	serial uint64
	index  int64
}

func newPlanner(defs *model.Definitions, t *topology.Topology) (*planner, error) {
	steps, err := scratch.NewSpool(1)
	if err != nil {
		return nil, err
	}
	p := &plan{
		topology: t, comms: newNativeComms(defs, t), shapes: shapesOf(defs), hasMPI: len(t.Processes) > 1,
		declared: make([][]*nativeComm, len(t.Processes)), indexes: map[model.Ref[model.Counter]]int32{},
		refused: map[uint64]bool{}, late: map[uint64]bool{}, joined: map[membership]int64{}, broken: map[instanceKey]bool{},
	}
	return &planner{
		plan: p, defs: defs, steps: steps, matcher: relate.NewMatcher[uint64](t), entered: make([]uint64, defs.Locations.Len()+1),
		began: make([]uint64, defs.Locations.Len()+1), lastEnds: map[membership]moment{},
		pending: map[requestKey]pendingPost{}, order: postOrder{newest: map[channel]uint64{}},
	}, nil
}

// finish completes the plan once all events have been taken.
func (p *planner) finish(ctx context.Context) error {
	for _, half := range p.matcher.Unmatched() {
		if !half.IsSend {
			p.refused[half.Value] = true
		}
	}
	p.matcher, p.pending, p.order = nil, nil, postOrder{}
	for _, comms := range p.declared {
		slices.SortFunc(comms, func(a, b *nativeComm) int { return cmp.Compare(a.handle, b.handle) })
	}
	p.comms.countComplete(p.joined)
	return rehearse(ctx, p.plan, p.steps)
}

// Close removes the scratch files, also those of the plan.
func (p *planner) Close() error { return errors.Join(p.steps.Close(), p.posts.Close()) }

func (p *planner) take(b *model.Batch) error {
	p.batch.Reset()
	for i := range b.Events {
		p.serial++
		if b.Events[i].Location != 0 {
			p.look(&b.Events[i])
		}
	}
	if p.posts.err != nil {
		return p.posts.err
	}
	return p.steps.Write(0, &p.batch)
}

func (p *planner) look(e *model.Event) {
	rank := p.topology.Rank(e.Location)
	switch e.Kind {
	case model.Enter, model.Leave:
		p.entered[e.Location] = 0
		if e.Kind == model.Enter && p.shapes[e.Call().Region] != nil {
			p.entered[e.Location], p.began[e.Location] = p.serial, e.Time
		}
	case model.Send, model.Isend, model.Recv, model.Irecv:
		p.message(rank, e)
	case model.IrecvRequest:
		p.pending[requestKey{rank, e.Message().Request}] = pendingPost{p.serial, p.posts.reserve()}
	case model.RequestCancelled:
		delete(p.pending, requestKey{rank, e.Message().Request})
	case model.CollectiveBegin:
		if p.entered[e.Location] == 0 {
			p.began[e.Location] = e.Time
		}
	case model.CollectiveEnd:
		p.collective(rank, e)
	case model.MetricSample:
		for _, counter := range p.defs.Metrics.At(e.Metric().Metric).Counters {
			if _, known := p.indexes[counter]; !known && len(p.counters) < maxShownCounters {
				p.indexes[counter] = int32(len(p.counters))
				p.counters = append(p.counters, counter)
			}
		}
	}
}

func (p *planner) step(e *model.Event) {
	step := e.Bare()
	step.Time, p.hasMPI = p.serial, true
	p.batch.Events = append(p.batch.Events, step)
}

func (p *planner) declare(rank int, comm *nativeComm) {
	if _, known := p.joined[membership{rank, comm}]; !known && comm != p.comms.world {
		p.joined[membership{rank, comm}], p.declared[rank] = 0, append(p.declared[rank], comm)
	}
}

func (p *planner) collective(rank int, e *model.Event) {
	comm := p.comms.ofCollective(rank, e.Collective())
	if comm == nil {
		return
	}
	p.declare(rank, comm)
	p.step(e)
	// Threads may work on duplicates of a communicator at once, but the converter sees only one.
	key, last, clock := p.join(rank, comm), p.lastEnds[membership{rank, comm}], &p.defs.Clock
	if last.at != 0 && last.at != e.Location && clock.Nanoseconds(p.began[e.Location]) <= clock.Nanoseconds(last.time) {
		p.broken[key] = true
	} else {
		p.lastEnds[membership{rank, comm}] = moment{e.Location, e.Time}
	}
}

func (p *planner) message(rank int, e *model.Event) {
	m := e.Message()
	post, isPosted := pendingPost{}, false
	if e.Kind == model.Irecv {
		post, isPosted = p.pending[requestKey{rank, m.Request}]
		delete(p.pending, requestKey{rank, m.Request})
	}
	if m.Peer == 0 {
		return
	}
	address := p.comms.address(rank, m)
	p.declare(rank, p.comms.byHandle(address.comm))
	p.matcher.Pair(e, p.serial)
	p.step(e)
	switch entry := p.entered[e.Location]; {
	case isPosted:
		if p.order.admits(p.channelOf(e), post.serial, p.serial) {
			p.posts.set(post.index, posting{p.serial, address})
		}
	case e.Kind == model.Recv && entry != 0:
		if !p.order.admits(p.channelOf(e), entry, p.serial) {
			p.late[p.serial] = true
		}
	case relate.IsRecv(e.Kind):
		p.order.admits(p.channelOf(e), p.serial, p.serial)
	}
}

// postOrder makes sure that the receives of a channel are posted in the order in which they
// complete. The converter goes by the first, and a trace's messages pair up by the second.
type postOrder struct {
	newest map[channel]uint64
	floor  uint64 // stands in for the channels that have been forgotten
}

const maxOrderedChannels = 1 << 17

// admits reports whether a receive can be posted where it was. If not, it is posted at its completion.
func (o *postOrder) admits(c channel, posted, completed uint64) bool {
	if len(o.newest) == maxOrderedChannels {
		clear(o.newest)
		o.floor = completed
	}
	isInOrder := posted > max(o.newest[c], o.floor)
	if !isInOrder {
		posted = completed
	}
	o.newest[c] = posted
	return isInOrder
}
