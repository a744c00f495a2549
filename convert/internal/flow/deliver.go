package flow

import (
	"cmp"

	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// RanBackwards is the cause for an event that is earlier than the one before it.
var RanBackwards = model.Cause{Code: "time-backwards", Fields: "time", Reason: "time ran backwards; moved to the time of the event before"}

// outlet is the sink together with what it takes.
type outlet struct {
	*Lowering
	sink   model.Sink
	needs  model.Needs
	ledger *model.Ledger
	// accepts is needs.Kinds, and keepsAttrs those of them that are in needs.Attributes.
	accepts, keepsAttrs [256]bool
}

func newOutlet(sink model.Sink, needs model.Needs, lowering *Lowering, ledger *model.Ledger) *outlet {
	out := &outlet{Lowering: lowering, sink: sink, needs: needs, ledger: ledger}
	for k := range model.Kinds() {
		out.accepts[k] = needs.Kinds.Has(k)
		out.keepsAttrs[k] = out.accepts[k] && needs.Attributes.Has(k)
	}
	return out
}

func (out *outlet) whyDropped(k model.Kind) model.Cause {
	return cmp.Or(out.WhyDropped[k], noEquivalent)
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
		out.pending.Append(b, e)
		if len(out.pending.Events) >= full {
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

func (d *delivery) open(out *output) error {
	if out.writer != nil {
		return nil
	}
	writer, err := d.sink.Open(out.stream, d.budget.buffer())
	if err == nil {
		out.writer = writer
	}
	return err
}

// slabWriter returns the writer of the only output if that orders the events itself, or else nil.
func (d *delivery) slabWriter() (*slab.Writer, error) {
	if len(d.outputs) != 1 {
		return nil, nil
	}
	err := d.open(&d.outputs[0])
	writer, _ := d.outputs[0].writer.(*slab.Writer)
	return writer, err
}

func (d *delivery) write(out *output, b *model.Batch) error {
	if err := d.open(out); err != nil || len(b.Events) == 0 {
		return err
	}
	if d.needs.Monotonic {
		out.lastTime = keepOrder(b.Events, out.lastTime, &d.tally)
	}
	return out.writer.Write(b)
}

// keepOrder moves late events forward, and returns the time of the last.
func keepOrder(events []model.Event, last uint64, moved *tally) uint64 {
	for i := range events {
		switch e := &events[i]; {
		case e.Kind.IsDerived():
		case e.Time >= last:
			last = e.Time
		default:
			e.Time = last
			moved.note(model.FieldLost, e.ReadAs(), &RanBackwards)
		}
	}
	return last
}

func (d *delivery) close() error {
	for i := range d.outputs {
		out := &d.outputs[i]
		if err := d.flush(out); err != nil {
			return err
		}
		writer := out.writer
		*out = output{}
		if err := writer.Close(); err != nil {
			return err
		}
	}
	d.tally.flush(d.ledger)
	return nil
}

// abandon closes the writers that an error has left open.
func (d *delivery) abandon() {
	for _, out := range d.outputs {
		if out.writer != nil {
			_ = out.writer.Close() // the first error says more
		}
	}
}
