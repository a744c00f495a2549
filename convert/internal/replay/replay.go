// Package replay makes a trace fit for simulators such as TraceR, and for Scalasca.
//
// Its tables see all events in time order. The first ones give every receive a posting, so that
// those after them know at once which send it answers; the last ones take out again the postings
// of the receives that block.
package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/convert/internal/lower"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/deadlock"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

type location = flow.Location

// ErrFaulty is convert.ErrNotReplayable.
var ErrFaulty = errors.New("cannot be made fit for replay")

func refusef(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrFaulty, fmt.Sprintf(format, args...))
}

// The high bits of a request's number say how it came about, until all are numbered anew.
const (
	madeHere = 1 << (63 - iota)
	// blocking marks the posting of a receive that is to stay a blocking one.
	blocking
	// guessed marks a posting that may lie later than the real one did.
	guessed
)

// run is what the tables share.
type run struct {
	*findings
	// Of the run at hand:
	calls    replaying.Calls
	world    model.Ref[model.Comm]
	regions  map[string]relate.Region // for the calls that are added
	requests uint64
}

// Tables is convert.ForReplay.
func Tables(ctx context.Context, source model.Source, options flow.Options) ([]*flow.Table, error) {
	found, err := firstPass(ctx, source, options)
	if err != nil {
		return nil, err
	}
	r := &run{findings: found}

	plain := consume.Everything()
	plain.Kinds = plain.Kinds.Without(model.Point, model.ContextEnter, model.ContextLeave, model.ContextSample, model.Collective)
	first := lowering(plain)
	first.InTimeOrder, first.NeedsCalls, first.Adopts = true, true, r.helpers()

	described := plain
	described.Matchable, described.EarlyDetails = true, true
	return []*flow.Table{
		first, {Start: r.start}, r.receivesTable(), lowering(described), r.halvesTable(), r.sendsTable(),
		r.requestsTable(), r.threadsTable(), r.bookendsTable(), flow.OneStack(!r.hasTimers), r.ranksTable(), r.deadlockTable(),
	}, nil
}

// lowering returns the table that the pipeline would put in front of a sink with these needs.
func lowering(needs model.Needs) *flow.Table {
	var rules *flow.Table
	t := &flow.Table{Start: func(defs *model.Definitions) error {
		rules = &lower.For(defs, needs, new(model.Ledger)).Table
		return nil
	}}
	t.OnEvents(func(r *flow.Record) error {
		if handler := rules.On[r.Event.Kind]; handler != nil {
			return handler(r)
		}
		return nil
	})
	return t
}

func (p *run) start(defs *model.Definitions) error {
	p.requests = 0
	p.defineCalls(defs)
	p.calls = replaying.CallsOf(defs)
	p.world = 0
	if p.lacksComm {
		mpi := topology.MPI(defs)
		p.world = mpi.FindComm(p.ranks)
		if p.world == 0 {
			p.world = mpi.AddComm(topology.WorldName, slices.Clone(p.ranks))
		}
	}
	return nil
}

func (p *run) newRequest(marks uint64) uint64 {
	p.requests++
	return p.requests | madeHere | marks
}

func isCollective(k model.Kind) bool { return k.Class() == model.Collective.Class() }

// communication lists the kinds of messages and collectives.
var communication = slices.DeleteFunc(slices.Collect(model.Kinds()), func(k model.Kind) bool {
	return k.Class() != model.Send.Class() && !isCollective(k)
})

func requestOf(e *model.Event) *uint64 {
	if isCollective(e.Kind) {
		return &e.Collective().Request
	}
	return &e.Message().Request
}

// beside returns a record of a request, at the place and time of another event.
func beside(e *model.Event, kind model.Kind, request uint64) model.Event {
	made := model.Event{Kind: kind, Location: e.Location, Time: e.Time}
	*requestOf(&made) = request
	return made
}

// deadlockTable refuses the result if a replay of it would not end.
func (p *run) deadlockTable() *flow.Table {
	var check *deadlock.Check
	var stuck error
	t := new(flow.Table)
	t.Open = func(r *flow.Record) error {
		defs := r.Defs
		stuck = nil
		check = deadlock.New(defs, topology.New(defs), func(chain []deadlock.Wait) int {
			if stuck == nil {
				stuck = refusef("it has a deadlock: %s", deadlock.Describe(defs, chain))
			}
			return 0
		})
		check.BlockSendsAbove(replaying.EagerLimit)
		return nil
	}
	for _, k := range communication {
		t.On[k] = func(r *flow.Record) error {
			if r.Event.Origin == r.Event.Kind { // a blocking receive is what it was again
				r.Event.Origin = 0
			}
			check.Add(r.Event, 0)
			return stuck
		}
	}
	t.Finish = func(*flow.Record) error {
		check.End()
		return stuck
	}
	return t
}
