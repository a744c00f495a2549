package table

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

type collectives struct {
	*encoder
	siteOf     func(timeline.Loc) site
	operations map[naming.Operation]timeline.Name
	instances  *relate.Instances[int64] // with their numbers
	numbered   int64

	// The row at hand.
	event model.Event
	site  site
	args  []timeline.Arg
	wait  wait
}

func (t *collectives) declare() []column {
	at, c := &t.event.Location, t.event.Collective()
	return slices.Concat(
		t.place(at),
		[]column{
			always("operation", textColumn, t.operation),
			always("start_ns", timeColumn, func() model.Value { return timeline.Int(t.Now) }),
			always("end_ns", timeColumn, func() model.Value { return timeline.Int(t.EndOf(&t.event)) }),
			orNull("communicator", textColumn, func() model.Value { return text(t.Comm(c.Comm)) }),
			orNull("root", smallColumn, func() model.Value { return t.peer(c.Root) }),
			always("sent_bytes", sizeColumn, func() model.Value { return timeline.Uint(c.Sent) }),
			always("received_bytes", sizeColumn, func() model.Value { return timeline.Uint(c.Received) }),
		},
		t.names("", at, at), t.siteColumns(&t.site),
		[]column{further("instance", "instance", intColumn, t.instance), t.attributes("", &t.args)},
		t.waitColumns(&t.wait),
	)
}

func (t *collectives) begin() {
	t.siteOf = t.followCalls()
	t.operations = map[naming.Operation]timeline.Name{}
	t.instances = relate.NewInstances[int64](t.Defs, t.Topology, nil)
}

func (t *collectives) take(b *model.Batch, e *model.Event, _ int64) {
	t.event, t.site, t.args = *e, t.siteOf(e.Location), t.withAttributes(t.args[:0], b, e)
	if t.waits != nil {
		t.wait = t.waits.ofCollective(e)
	}
	t.addRow()
}

func (t *collectives) end() {}

func (t *collectives) operation() model.Value {
	operation := naming.OperationOf(&t.event, t.site.region)
	name := t.operations[operation]
	if name == 0 {
		name = t.Intern(operation.Spell(t.Defs))
		t.operations[operation] = name
	}
	return text(name)
}

// instance counts through the whole trace, since communicators may share a name.
func (t *collectives) instance() model.Value {
	instance, _ := t.instances.Join(&t.event)
	if instance == nil {
		comm := t.Defs.Comms.At(t.event.Collective().Comm)
		if t.Defs.Groups.At(comm.Group).Type != model.GroupSelf {
			return null
		}
		instance = new(relate.Instance[int64])
	}
	if instance.Value == 0 {
		t.numbered++
		instance.Value = t.numbered
	}
	return timeline.Int(instance.Value - 1)
}
