package testkit

import (
	"fmt"
	"io"

	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Trace is a model.Source with a stream for each location. Events are added to its Batch, each
// location's in order.
type Trace struct {
	Defs *model.Definitions
	model.Batch
	// Merged makes all events one stream, in the order in which they were added.
	Merged bool
}

// NewTrace returns a trace of an MPI run without events: rank r is location r+1, communicator 1 is
// the world, and a tick is a nanosecond.
func NewTrace(ranks int) *Trace {
	defs := &model.Definitions{Clock: model.Clock{Resolution: 1e9}}
	var all []topology.Loc
	for rank := range ranks {
		process := defs.Processes.Add(model.Process{Name: defs.Intern(fmt.Sprint("rank ", rank)), Type: model.ProcessHost})
		all = append(all, defs.Locations.Add(model.Location{Name: defs.Intern("main"), Type: model.LocationThread, Process: process}))
	}
	defs.Groups.Add(model.Group{Type: model.GroupWorld, Paradigm: model.ParadigmMPI, Locations: all})
	world := defs.Groups.Add(model.Group{Type: model.GroupRanks, Paradigm: model.ParadigmMPI, Locations: all})
	defs.Comms.Add(model.Comm{Name: defs.Intern("MPI_COMM_WORLD"), Group: world})
	return &Trace{Defs: defs}
}

// Region returns the region with this name, and defines it if need be.
func (t *Trace) Region(name string) model.Ref[model.Region] {
	text := t.Defs.Intern(name)
	for ref, region := range t.Defs.Regions.All() {
		if region.Name == text {
			return ref
		}
	}
	return t.Defs.Regions.Add(model.Region{Name: text, Role: model.RoleFunction})
}

// Call adds an Enter, a Leave or a Point.
func (t *Trace) Call(kind model.Kind, at topology.Loc, time uint64, region string) *model.Event {
	e := t.Add(kind, at, time)
	e.Call().Region = t.Region(region)
	return e
}

// Message adds a send or a receive in the world communicator.
func (t *Trace) Message(kind model.Kind, at topology.Loc, time uint64, peer topology.Loc, tag uint32, bytes uint64) *model.Event {
	e := t.Add(kind, at, time)
	*e.Message() = model.MessageArgs{Peer: peer, Rank: uint32(peer) - 1, Comm: 1, Tag: tag, Bytes: bytes}
	return e
}

// Sink returns a sink that replaces t by what it is given, in time order.
func (t *Trace) Sink(needs model.Needs) model.Sink {
	return &consume.InOrder{
		Takes: needs,
		Start: func(defs *model.Definitions, _ *model.Ledger) error {
			t.Defs = defs
			t.Reset()
			return nil
		},
		Take: func(b *model.Batch) error {
			for i := range b.Events {
				t.Append(b, &b.Events[i])
			}
			return nil
		},
	}
}

// Definitions implements model.Source.
func (t *Trace) Definitions() *model.Definitions { return t.Defs }

// Findings implements model.Source.
func (*Trace) Findings() *model.Ledger { return nil }

// Close implements model.Source.
func (*Trace) Close() error { return nil }

// Streams implements model.Source. Unless the trace is Merged, stream i is location i.
func (t *Trace) Streams() []model.Stream {
	all := make([]topology.Loc, t.Defs.Locations.Len()+1)
	for i := range all {
		all[i] = topology.Loc(i)
	}
	if t.Merged {
		return []model.Stream{{Locations: all}}
	}
	return topology.StreamEach(all)
}

// Open implements model.Source.
func (t *Trace) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	return &reader{t, topology.Loc(stream), options.Events, 0}, nil
}

type reader struct {
	*Trace
	location    topology.Loc
	batch, next int
}

func (r *reader) Read(b *model.Batch) error {
	for ; r.next < len(r.Events); r.next++ {
		if len(b.Events) == r.batch {
			return nil
		}
		if e := &r.Events[r.next]; r.Merged || e.Location == r.location {
			b.Append(&r.Batch, e)
		}
	}
	return io.EOF
}
