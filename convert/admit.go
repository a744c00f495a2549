package convert

import (
	"cmp"
	"fmt"

	"github.com/tracecvt/tracecvt/model"
)

const noEquivalent = "the output format has no such record"

// admission lets through the events of one part that the sink takes, and closes their accounts.
type admission struct {
	model.Reader
	*outlet
	routes  []route
	part    int32
	written [256]int64
	added   [256]int64
	tally   tally
}

func (a *admission) Read(b *model.Batch) error {
	err := a.Reader.Read(b)
	if failure := a.admit(b); failure != nil {
		b.Reset()
		return failure
	}
	return err
}

// admit counts the events of b, and removes those that the sink does not take.
func (a *admission) admit(b *model.Batch) error {
	events := b.Events
	kept := a.admitPlain(events)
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
		plain := a.admitPlain(events[next:])
		if kept != next {
			copy(events[kept:], events[next:next+plain])
		}
		kept, next = kept+plain, next+plain
	}
	b.Events = events[:kept]
	return nil
}

// admitPlain counts the leading events that go to the sink as they were read, and returns their number.
func (a *admission) admitPlain(events []model.Event) int {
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
		return fmt.Errorf("a %v event was moved to location %d, outside its stream: such a table must set InTimeOrder", e.Kind, e.Location)
	}
	if a.accepts[e.Kind] {
		a.drop(e, "the output has no place for its location")
	} else {
		a.drop(e, noEquivalent)
	}
	return nil
}

func (a *admission) admitRare(b *model.Batch, e *model.Event) bool {
	switch {
	case !a.accepts[e.Kind]:
		a.drop(e, cmp.Or(a.whyDropped[e.Kind], noEquivalent))
		return false
	case e.Origin == model.Added:
		a.added[e.Kind]++
	case e.Origin != 0:
		a.tally.settle(model.Rewritten, e.Origin, writtenAs[e.Kind])
	default:
		a.written[e.Kind]++
	}
	if !a.keepsAttrs[e.Kind] && len(b.Attrs(e)) > 0 {
		a.tally.note(model.FieldLost, e.ReadAs(), "the output format has no place for its attributes")
	}
	return true
}

var writtenAs = func() (reasons [256]string) {
	for k := range model.Kinds() {
		reasons[k] = "written as " + k.String()
	}
	return reasons
}()

func (a *admission) drop(e *model.Event, reason string) {
	if e.Origin != model.Added {
		a.tally.settle(model.Dropped, e.ReadAs(), reason)
	}
}

func (a *admission) Close() error {
	a.tally.flush(a.ledger)
	for k := range model.DefString {
		if a.written[k]|a.added[k] != 0 {
			a.ledger.Count(model.Balance{Kind: k, Written: a.written[k], Added: a.added[k]})
		}
	}
	return a.Reader.Close()
}
