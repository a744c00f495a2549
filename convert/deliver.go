package convert

import "github.com/tracecvt/tracecvt/model"

// outlet is the sink together with what it takes.
type outlet struct {
	sink model.Sink
	*lowering
	ledger *model.Ledger
}

// delivery hands the events of one part to the sink's writers.
type delivery struct {
	*outlet
	routes  []route
	outputs []output
	budget  budget
	tally   tally
}

type output struct {
	stream   int
	writer   model.Writer
	pending  model.Batch // while the part splits
	lastTime uint64
}

func newDelivery(out *outlet, p *plan, index int, each budget) *delivery {
	d := &delivery{outlet: out, routes: p.routes, budget: each}
	d.outputs = make([]output, len(p.parts[index].outputs))
	for i, stream := range p.parts[index].outputs {
		d.outputs[i].stream = stream
	}
	return d
}

func (d *delivery) take(b *model.Batch) error {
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
	return nil
}
