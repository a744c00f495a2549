package flow

import (
	"fmt"

	"github.com/tracecvt/tracecvt/internal/kinds"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/model"
)

var (
	noEquivalent = model.Cause{Code: "no-such-record", Reason: "the output format has no such record"}
	noPlace      = model.Cause{Code: "no-such-location", Reason: "the output has no place for its location"}
	noAttributes = model.Cause{Code: "no-attributes", Fields: "attributes", Reason: "the output format has no place for its attributes"}
)

// admission lets through the events of one part that the sink takes, and closes their accounts.
type admission struct {
	model.Reader
	*outlet
	routes  []route
	part    int32
	written [256]int64
	added   [256]int64
	tally   tally
	// ascends says that no delivery follows which could keep time from running backwards.
	ascends bool
	latest  uint64
}

func (a *admission) Read(b *model.Batch) error {
	err := a.Reader.Read(b)
	if failure := a.admit(b); failure != nil {
		b.Reset()
		return failure
	}
	if a.ascends {
		a.latest = keepOrder(b.Events, a.latest, &a.tally)
	}
	return err
}

// admit counts the events of b, and removes those that the sink does not take.
func (a *admission) admit(b *model.Batch) error {
	events := b.Events
	kept := a.admitUnchanged(events)
	for next := kept; next < len(events); {
		e := &events[next]
		next++
		if int(e.Location) >= len(a.routes) || a.routes[e.Location].part != a.part {
			if err := a.stray(e); err != nil {
				return err
			}
		} else if a.admitRare(b, e) {
			events[kept] = *e
			kept++
		}
		unchanged := a.admitUnchanged(events[next:])
		if kept != next {
			copy(events[kept:], events[next:next+unchanged])
		}
		kept += unchanged
		next += unchanged
	}
	b.Events = events[:kept]
	return nil
}

// admitUnchanged counts the leading events that go to the sink as they were read, and returns their number.
func (a *admission) admitUnchanged(events []model.Event) int {
	routes, part, accepts, keepsAttrs, written := a.routes, a.part, &a.accepts, &a.keepsAttrs, &a.written
	for i := range events {
		e := &events[i]
		kind, at := e.Kind, uint(e.Location)
		if at >= uint(len(routes)) || routes[at].part != part || e.Origin != 0 ||
			!keepsAttrs[kind] && (!accepts[kind] || e.HasPayload()) {
			return i
		}
		written[kind]++
	}
	return len(events)
}

func (a *admission) stray(e *model.Event) error {
	if int(e.Location) >= len(a.routes) || a.routes[e.Location] != nowhere {
		return fmt.Errorf("%s event was moved to location %d, outside its stream: such a table must set InTimeOrder", text.A(e.Kind.String()), e.Location)
	}
	if a.accepts[e.Kind] {
		a.drop(e, noPlace)
	} else {
		a.drop(e, noEquivalent)
	}
	return nil
}

func (a *admission) admitRare(b *model.Batch, e *model.Event) bool {
	switch {
	case !a.accepts[e.Kind]:
		a.drop(e, a.whyDropped(e.Kind))
		return false
	case e.Origin == model.Added:
		a.added[e.Kind]++
	case e.Origin != 0:
		a.tally.settle(model.Rewritten, e.Origin, &writtenAs[e.Kind])
	default:
		a.written[e.Kind]++
	}
	if !a.keepsAttrs[e.Kind] && len(b.Attrs(e)) > 0 {
		a.tally.note(model.FieldLost, e.ReadAs(), &noAttributes)
	}
	return true
}

var writtenAs = func() (causes [256]model.Cause) {
	for k := range model.Kinds() {
		causes[k] = WrittenAs(k)
	}
	return causes
}()

// WrittenAs is the cause for a record that was rewritten to another kind.
func WrittenAs(k model.Kind) model.Cause {
	return model.Cause{Code: "written-as", Reason: "written as " + k.String()}
}

func (a *admission) drop(e *model.Event, cause model.Cause) {
	if e.Origin != model.Added {
		a.tally.settle(model.Dropped, e.ReadAs(), &cause)
	}
}

func (a *admission) Close() error {
	a.tally.flush(a.ledger)
	for _, k := range kinds.Events {
		if a.written[k]|a.added[k] != 0 {
			a.ledger.Count(model.Balance{Kind: k, Written: a.written[k], Added: a.added[k]})
		}
	}
	return a.Reader.Close()
}
