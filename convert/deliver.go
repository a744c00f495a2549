package convert

import (
	"cmp"
	"fmt"

	"github.com/tracecvt/tracecvt/model"
)

const noEquivalent = "the output format has no such record"

// outlet is the sink together with what it takes.
type outlet struct {
	sink model.Sink
	*lowering
	ledger *model.Ledger
}

// delivery hands the events of one part to the sink's writers, and closes their accounts.
type delivery struct {
	*outlet
	routes  []route
	part    int32
	outputs []output
	budget  budget
	written [256]int64
	added   [256]int64
	tally   tally
}

type output struct {
	stream   int
	writer   model.Writer
	pending  model.Batch // while the part splits
	lastTime uint64
}

func newDelivery(out *outlet, p *plan, index int, each budget) *delivery {
	d := &delivery{outlet: out, routes: p.routes, part: int32(index), budget: each}
	d.outputs = make([]output, len(p.parts[index].outputs))
	for i, stream := range p.parts[index].outputs {
		d.outputs[i].stream = stream
	}
	return d
}

func (d *delivery) take(b *model.Batch) error {
	if err := d.admit(b); err != nil || len(b.Events) == 0 {
		return err
	}
	if len(d.outputs) == 1 {
		return d.write(&d.outputs[0], b)
	}
	full := d.budget.events()
	for i := range b.Events {
		e := &b.Events[i]
		out := &d.outputs[d.routes[e.Location].output]
		if out.pending.Append(b, e); len(out.pending.Events) >= full {
			if err := d.flush(out); err != nil {
				return err
			}
		}
	}
	return nil
}

// admit counts the events of b, and removes those that the sink does not take.
func (d *delivery) admit(b *model.Batch) error {
	events, routes, kept := b.Events, d.routes, 0
	for i := range events {
		e := &events[i]
		if int(e.Location) >= len(routes) || routes[e.Location].part != d.part {
			if err := d.stray(e); err != nil {
				return err
			}
			continue
		}
		if d.accepts[e.Kind] && e.Origin == 0 && !e.HasPayload() {
			d.written[e.Kind]++
		} else if !d.admitRare(b, e) {
			continue
		}
		if kept != i {
			events[kept] = *e
		}
		kept++
	}
	b.Events = events[:kept]
	return nil
}

func (d *delivery) stray(e *model.Event) error {
	if int(e.Location) >= len(d.routes) || d.routes[e.Location] != nowhere {
		return fmt.Errorf("a %v event was moved to location %d, outside its stream: such a table must set InTimeOrder", e.Kind, e.Location)
	}
	if d.accepts[e.Kind] {
		d.drop(e, "the output has no place for its location")
	} else {
		d.drop(e, noEquivalent)
	}
	return nil
}

func (d *delivery) admitRare(b *model.Batch, e *model.Event) bool {
	switch {
	case !d.accepts[e.Kind]:
		d.drop(e, cmp.Or(d.whyDropped[e.Kind], noEquivalent))
		return false
	case e.Origin == model.Added:
		d.added[e.Kind]++
	case e.Origin != 0:
		d.tally.settle(model.Rewritten, e.Origin, writtenAs[e.Kind])
	default:
		d.written[e.Kind]++
	}
	if len(b.Attrs(e)) > 0 && !d.needs.Attributes.Has(e.Kind) {
		d.tally.note(model.FieldLost, e.ReadAs(), "the output format has no place for its attributes")
	}
	return true
}

var writtenAs = func() (reasons [256]string) {
	for k := range model.Kinds() {
		reasons[k] = "written as " + k.String()
	}
	return reasons
}()

func (d *delivery) drop(e *model.Event, reason string) {
	if e.Origin != model.Added {
		d.tally.settle(model.Dropped, e.ReadAs(), reason)
	}
}

func (d *delivery) flush(out *output) error {
	err := d.write(out, &out.pending)
	out.pending.Reset()
	return err
}

func (d *delivery) write(out *output, b *model.Batch) (err error) {
	if out.writer == nil {
		if out.writer, err = d.sink.Open(out.stream, d.budget.buffer()); err != nil {
			return err
		}
	}
	if len(b.Events) == 0 {
		return nil
	}
	if d.needs.Monotonic {
		d.keepOrder(out, b.Events)
	}
	return out.writer.Write(b)
}

func (d *delivery) keepOrder(out *output, events []model.Event) {
	last := out.lastTime
	for i := range events {
		switch e := &events[i]; {
		case e.Kind.IsDerived():
		case e.Time >= last:
			last = e.Time
		default:
			e.Time = last
			d.tally.note(model.FieldLost, e.ReadAs(), "time ran backwards; moved to the time of the event before")
		}
	}
	out.lastTime = last
}

func (d *delivery) close() error {
	for i := range d.outputs {
		out := &d.outputs[i]
		if err := d.flush(out); err != nil {
			return err
		}
		if err := out.writer.Close(); err != nil {
			return err
		}
		*out = output{}
	}
	d.tally.flush(d.ledger)
	for k := range model.DefString {
		if d.written[k]|d.added[k] != 0 {
			d.ledger.Count(model.Balance{Kind: k, Written: d.written[k], Added: d.added[k]})
		}
	}
	return nil
}
