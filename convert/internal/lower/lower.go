// Package lower rewrites the records that a sink does not take into those that it does.
package lower

import (
	"context"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Copy is flow.Copy with the rules of this package.
func Copy(ctx context.Context, sink model.Sink, source model.Source, options flow.Options) (*model.Ledger, error) {
	return flow.Copy(ctx, sink, source, options, For)
}

// rules are the rewrites between the rich and the lowered forms of records. Each sets handlers
// only for what the sink does not take as it is, and only if it takes the result. No two handle
// the same kind, so that they share one table.
var rules = []func(*lowering){messages, points, contexts, collectives, fileOperations, oneSided, markers, pauses}

type lowering struct {
	*flow.Lowering
	on       *[256]flow.Handler
	defs     *model.Definitions
	topology *topology.Topology
	needs    model.Needs
	ledger   *model.Ledger
}

// stream is what the rules keep for one stream.
type stream struct {
	// open has the operations that have begun, of all rules, since a request may be a message's or a collective's.
	open     relate.Pending[relate.Key, begun]
	postings map[flow.Location]*postings // by main thread
}

// begun is what a rule needs of a begin when it meets the end.
type begun struct {
	kind   model.Kind
	isHeld bool
	ticket flow.Ticket
	number uint64
	file   model.FileArgs
}

// For returns the lowering for a sink.
func For(defs *model.Definitions, needs model.Needs, ledger *model.Ledger) *flow.Lowering {
	l := &lowering{Lowering: new(flow.Lowering), defs: defs, topology: topology.New(defs), needs: needs, ledger: ledger}
	l.Table.Concurrent = true
	l.on = &l.Table.On
	for _, rule := range rules {
		rule(l)
	}
	return l.Lowering
}

// takes reports whether the sink takes all of the kinds.
func (l *lowering) takes(kinds ...model.Kind) bool {
	for _, k := range kinds {
		if !l.needs.Kinds.Has(k) {
			return false
		}
	}
	return true
}

// begin notes that the event at hand begins an operation.
func (l *lowering) begin(r *flow.Record, b begun) {
	b.kind = r.Event.Kind
	flow.State[stream](r).open.Begin(relate.OperationKey(l.topology, r.Event), r.Event.Location, b)
}

// end returns the begin that the event at hand answers, and where that was recorded. Its kind is 0 if there is none.
func (l *lowering) end(r *flow.Record) (begun, flow.Location) {
	open := &flow.State[stream](r).open
	found := open.Find(relate.OperationKey(l.topology, r.Event), r.Event.Location)
	if found == nil {
		return begun{}, r.Event.Location
	}
	at := found.At
	return open.Remove(found), at
}

// letGo releases a begin that stays as it is.
func letGo(r *flow.Record, b begun) {
	if b.isHeld {
		r.Release(b.ticket)
	}
}

var otherThread = model.Cause{Code: "ended-by-other-thread", Fields: "location", Reason: "another thread ended the operation; written for the one that began it"}

// moveTo puts an end beside its begin, for an output that pairs them within a location.
func moveTo(r *flow.Record, at flow.Location) {
	if r.Event.Location != at {
		r.Note(model.FieldLost, r.Event.ReadAs(), otherThread)
		r.Event.Location = at
	}
}

// counters number the operations of each location from 1.
type counters struct{ flow.PerLocation[uint64] }

func (l *lowering) newCounters() counters { return counters{flow.NewPerLocation[uint64](l.defs)} }

func (c counters) next(at flow.Location) uint64 {
	count := c.At(at)
	*count++
	return *count
}

func points(l *lowering) {
	if l.takes(model.Point) || !l.takes(model.Enter, model.Leave) {
		return
	}
	l.on[model.Point] = func(r *flow.Record) error {
		r.Event.Kind = model.Enter
		r.Append(call(model.Leave, r.Event.Location, r.Event.Time, r.Event.Call().Region))
		return nil
	}
}

func call(kind model.Kind, at flow.Location, time uint64, region relate.Region) model.Event {
	e := model.Event{Kind: kind, Location: at, Time: time}
	e.Call().Region = region
	return e
}
