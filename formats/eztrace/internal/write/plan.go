package write

import (
	"cmp"
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// plan says which records can be written as MPI events without making the converter abort, and
// what each process has to declare first. Events are known by their serial: their place in the
// spool, counted from 1. A receive is known by the serial of its posting, if it has one.
type plan struct {
	topology *topology.Topology
	comms    *nativeComms
	shapes   []*shape // by region
	hasMPI   bool
	strings  ids.UsedStrings

	declared [][]*nativeComm // by rank
	// counters are the same in all processes, since the converter has one list of them.
	counters []model.Ref[model.Counter]
	indexes  map[model.Ref[model.Counter]]int32 // into counters
	refused  map[uint64]bool                    // receives that cannot be written
	late     map[uint64]bool                    // blocking receives that cannot be posted at their call's entry
	broken   map[instanceKey]bool               // collectives that cannot be written
}

// maxShownCounters bounds the list that every process repeats.
const maxShownCounters = 256

// instanceKey identifies a collective instance of a native communicator.
type instanceKey struct {
	comm   model.Ref[model.Comm]
	number int
}

type membership struct {
	rank int
	comm *nativeComm
}

type requestKey struct {
	rank int
	id   uint64
}

// planner is the first pass, which makes a plan.
type planner struct {
	*plan
	defs      *model.Definitions
	serial    uint64
	matcher   *relate.Matcher[uint64]
	instances *relate.Instances[model.CollectiveOp]
	postings  relate.Pending[requestKey, uint64]
	entered   []uint64              // by location: the serial of the entry of the open call, if that may receive
	began     []uint64              // by location: the time from which a collective would be written
	lastEnds  map[membership]moment // of the collectives that are written; it lists all that are declared
	order     postOrder
	// steps gets the events that the converter may wait at or for, as it sees them. In place of a
	// time, a message has its serial and a collective the number of its instance.
	steps *scratch.Spool
	batch model.Batch
}

type moment struct {
	at   location
	time uint64
}

func newPlanner(defs *model.Definitions, t *topology.Topology, folder string) (*planner, error) {
	steps, err := scratch.NewSpool(folder, 1)
	if err != nil {
		return nil, err
	}
	locations := defs.Locations.Len() + 1
	p := &plan{
		topology: t, comms: newNativeComms(defs, t), shapes: shapesOf(defs), hasMPI: len(t.Processes) > 1,
		declared: make([][]*nativeComm, len(t.Processes)), indexes: map[model.Ref[model.Counter]]int32{},
		refused: map[uint64]bool{}, late: map[uint64]bool{}, broken: map[instanceKey]bool{}, strings: ids.NewUsedStrings(defs),
	}
	return &planner{
		plan: p, defs: defs, steps: steps, matcher: relate.NewMatcher[uint64](t),
		instances: relate.NewInstances[model.CollectiveOp](p.comms.defs, t, nil),
		entered:   make([]uint64, locations), began: make([]uint64, locations), lastEnds: map[membership]moment{},
		order: postOrder{newest: map[relate.Channel]uint64{}},
	}, nil
}

func (p *planner) take(b *model.Batch) error {
	p.batch.Reset()
	for i := range b.Events {
		p.serial++
		p.strings.MarkEvent(b, &b.Events[i])
		if e := &b.Events[i]; e.Location != 0 {
			p.look(e)
		}
	}
	return p.steps.Write(0, &p.batch)
}

func (p *planner) look(e *model.Event) {
	switch e.Kind {
	case model.Enter, model.Leave:
		p.entered[e.Location] = 0
		if e.Kind == model.Enter && p.shapes[e.Call().Region] != nil {
			p.entered[e.Location] = p.serial
			p.began[e.Location] = e.Time
		}
	case model.Send, model.Isend, model.Recv, model.IrecvRequest, model.Irecv:
		p.message(e)
	case model.CollectiveBegin:
		if p.entered[e.Location] == 0 {
			p.began[e.Location] = e.Time
		}
	case model.CollectiveEnd:
		p.collective(e)
	case model.MetricSample:
		for _, counter := range p.defs.Metrics.At(e.Metric().Metric).Counters {
			if _, known := p.indexes[counter]; !known && len(p.counters) < maxShownCounters {
				p.indexes[counter] = int32(len(p.counters))
				p.counters = append(p.counters, counter)
			}
		}
	}
}

func (p *planner) addStep(step model.Event, id uint64) {
	p.hasMPI = true
	step.Time = id
	p.batch.Events = append(p.batch.Events, step)
}

func (p *planner) declare(m membership) {
	if _, known := p.lastEnds[m]; !known && m.comm != p.comms.world {
		p.lastEnds[m] = moment{}
		p.declared[m.rank] = append(p.declared[m.rank], m.comm)
	}
}

func (p *planner) collective(e *model.Event) {
	rank := p.topology.Rank(e.Location)
	member := membership{rank, p.comms.ofCollective(rank, e.Collective())}
	if member.comm == nil {
		return
	}
	p.declare(member)
	step := seenOn(member.comm, e)
	instance, _ := p.instances.Join(&step)
	key := instanceKey{instance.Comm, instance.Number}
	p.addStep(step, uint64(key.number))
	if isFirst := instance.Missing[0] == len(member.comm.members)-1; isFirst {
		instance.Value = e.Collective().Op
	} else if instance.Value != e.Collective().Op {
		p.broken[key] = true
	}
	if instance.IsComplete() {
		p.instances.Recycle(instance)
	}
	// Threads may work on duplicates of a communicator at once, but the converter sees only one.
	last, clock := p.lastEnds[member], &p.defs.Clock
	if last.at != 0 && last.at != e.Location && clock.Nanoseconds(p.began[e.Location]) <= clock.Nanoseconds(last.time) {
		p.broken[key] = true
	} else {
		p.lastEnds[member] = moment{e.Location, e.Time}
	}
}

// isMessage leaves out what is cancelled, or has no peer to name.
func isMessage(e *model.Event) bool { return e.Message().Peer != 0 && !e.Message().Cancelled }

func (p *planner) message(e *model.Event) {
	if !isMessage(e) {
		return
	}
	rank := p.topology.Rank(e.Location)
	request := requestKey{rank, e.Message().Request}
	p.declare(membership{rank, p.comms.byHandle(p.comms.address(rank, e.Message()).comm)})
	// The converter ignores communicators when it matches.
	step := e.Bare()
	step.Message().Comm = 0
	step.Message().Tag = uint32(nativeTag(e.Message().Tag))
	id := p.serial
	if e.Kind == model.Irecv {
		posting, isPosted := p.postings.End(request, e.Location)
		if isPosted {
			id = posting
		}
	}
	if e.Kind == model.IrecvRequest {
		p.postings.Begin(request, e.Location, id)
		p.matcher.Post(e)
	} else {
		p.matcher.Pair(e, id)
	}
	p.addStep(step, id)
	if relate.IsSend(e.Kind) || id != p.serial {
		return
	}
	posted := p.serial
	if e.Kind == model.Recv {
		posted = cmp.Or(p.entered[e.Location], posted)
	}
	isInOrder := p.order.post(relate.ChannelOf(p.topology, &step), posted, p.serial)
	if !isInOrder {
		p.late[p.serial] = true
	}
}

// finish completes the plan once all events have been taken.
func (p *planner) finish(ctx context.Context) error {
	for _, half := range p.matcher.Unmatched() {
		if !half.IsSend {
			p.refused[half.Value] = true
		}
	}
	for instance := range p.instances.Incomplete() {
		p.broken[instanceKey{instance.Comm, instance.Number}] = true
	}
	p.matcher, p.instances, p.order = nil, nil, postOrder{}
	for _, comms := range p.declared {
		slices.SortFunc(comms, func(a, b *nativeComm) int { return cmp.Compare(a.handle, b.handle) })
	}
	return p.avoidDeadlocks(ctx)
}

// postOrder makes sure that the converter sees the receives of a channel posted in the trace's order.
// A blocking one is written at its call's entry, unless another has been posted since.
type postOrder struct {
	newest map[relate.Channel]uint64
	floor  uint64 // stands in for the channels that have been forgotten
}

const maxOrderedChannels = 1 << 17

// post posts a receive at an earlier serial if that keeps the order, and otherwise at its own.
func (o *postOrder) post(c relate.Channel, posted, own uint64) bool {
	if len(o.newest) == maxOrderedChannels {
		clear(o.newest)
		o.floor = own - 1
	}
	isInOrder := posted > max(o.newest[c], o.floor)
	if !isInOrder {
		posted = own
	}
	o.newest[c] = posted
	return isInOrder
}
