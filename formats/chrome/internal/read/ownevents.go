package read

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// ownExtension has the members of an event that only we write, and that viewers pass over.
type ownExtension struct {
	// A sample that is drawn at another time or with a scale has its time and value as recorded.
	recordedTime, recordedValue string
	description                 string // of a counter, with its first sample
	isRepeat                    bool   // what only a viewer needs: a rate, the end of a curve, a transfer as a slice
	isPoint                     bool   // an instant that would be taken for a marker
}

func (x *ownExtension) set(key, value string) {
	switch key {
	case `"at"`:
		x.recordedTime = value
	case `"raw"`:
		x.recordedValue = value
	case `"counter"`:
		x.description = value
	case `"repeat"`:
		x.isRepeat = true
	case `"point"`:
		x.isPoint = true
	}
}

// ownState is what a run keeps between our own events.
type ownState struct {
	slices     []relate.Stack[openSlice] // by track
	operations map[string]model.CollectiveArgs
	// The latest end of an arrow. The flow that follows it says which end it is.
	arrow  *model.Event
	serial uint64
	// If that is of a message, the flow gives its number.
	channel kit.Channel
	isEarly bool
}

// openSlice says what the end of a slice becomes.
type openSlice struct {
	kind model.Kind // 0 for nothing
	link uint64
}

var ownHandlers = [256]handler{
	'B': (*parser).ownBegin, 'E': (*parser).ownEnd, 'i': (*parser).ownInstant,
	's': (*parser).ownFlow, 'f': (*parser).ownFlow, 'C': (*parser).ownSample,
}

func (p *parser) openSlices(t *track) *relate.Stack[openSlice] {
	for uint64(len(p.own.slices)) <= t.id {
		p.own.slices = append(p.own.slices, relate.Stack[openSlice]{})
	}
	return &p.own.slices[t.id]
}

// take removes an argument that is a field of the event, so that its attributes remain.
func (e *event) take(key string) arg {
	i := slices.IndexFunc(e.args, func(a arg) bool { return a.key == key })
	if i < 0 {
		return arg{}
	}
	taken := e.args[i]
	e.args = slices.Delete(e.args, i, i+1)
	return taken
}

func (p *parser) ownBegin(e *event, ns int64) error {
	t := p.track(e)
	open := p.openSlices(t)
	if open.Depth() >= relate.MaxDepth {
		return fmt.Errorf("%s: %w", p.f.Part.Path, relate.ErrTooDeep)
	}
	e.name = ownText(e.name)
	switch isCollective := e.name == "collective" && e.category == "collective"; {
	case isCollective && e.arg("duration_ns").text != "":
		p.ownCollective(e, p.ownLocation(t), p.at(ns))
		open.Enter(0, openSlice{})
	case e.isRepeat, isCollective && t.of != nil: // the latter is the rest of one that began on the thread's own track
		open.Enter(0, openSlice{})
	case t.isDetached:
		name := p.region(e.name, e.category)
		p.link(model.DetachedEnter, p.ownLocation(t), p.at(ns), p.ownLink(), name, e.args)
		open.Enter(name, openSlice{model.DetachedLeave, p.ownLink()})
	default:
		if p.isFirst && naming.IsMPI(e.name) {
			p.ours.hasMPI = true
		}
		open.Enter(p.call(model.Enter, e, p.ownLocation(t), p.at(ns)), openSlice{kind: model.Leave})
	}
	return nil
}

func (p *parser) ownEnd(e *event, ns int64) error {
	t := p.track(e)
	open := p.openSlices(t)
	if open.Depth() == 0 {
		return damageError("the end of a slice that has not begun")
	}
	switch slice := open.Pop(); slice.Value.kind {
	case model.Leave:
		added := p.f.Add(model.Leave, p.ownLocation(t), p.at(ns))
		added.Call().Region = slice.Region
		p.attach(added, e.args)
	case model.DetachedLeave:
		p.link(model.DetachedLeave, p.ownLocation(t), p.at(ns), slice.Value.link, slice.Region, e.args)
	}
	return nil
}

// ownOperation returns the arguments that follow from the name of an operation.
func (p *parser) ownOperation(name string) model.CollectiveArgs {
	c, known := p.own.operations[name]
	if known {
		return c
	}
	name, c.Op = strings.Clone(name), naming.CollectiveOp(name)
	if name != naming.CollectiveName(c.Op) {
		c.Name = p.f.Operations.Named(kit.Operation{Name: name, Role: naming.RoleOf(c.Op)})
	}
	if p.own.operations == nil {
		p.own.operations = map[string]model.CollectiveArgs{}
	}
	p.own.operations[name] = c
	return c
}

func (p *parser) ownCollective(e *event, at location, now uint64) {
	c := p.ownOperation(e.take("operation").text)
	c.Sent, c.Received = e.take("sent").countOr0(), e.take("received").countOr0()
	c.Duration = min(e.take("duration_ns").countOr0(), ^now)
	root, rank := p.ownPeer(e.take("root"))
	c.Root, c.Comm = root, p.ownComm(e, rank)
	e.take("communicator")
	added := p.f.Add(model.Collective, at, now)
	*added.Collective() = c
	p.attach(added, e.args)
}

func (p *parser) ownInstant(e *event, ns int64) error {
	at, name := p.ownLocation(p.track(e)), ownText(e.name)
	category := strings.TrimPrefix(e.category, "unmatched ")
	kind := kindNamed[name]
	switch {
	case e.isRepeat:
		return nil
	case e.isPoint:
	case category == "message" && (name == "send" || name == "recv"):
		p.ownMessage(e, at, ns)
		return nil
	case category == "arrow":
		// An end that no flow follows is a head without a tail.
		now := p.at(ns - early(e, ns))
		p.own.arrow = p.link(model.ArrowHead, at, now, ^p.ownLink(), p.region(name, ""), e.args)
		p.own.serial = p.serial
		return nil
	case fileKinds.Has(kind) && category == kind.Class():
		p.ownFileOperation(e, kind, at, p.at(ns))
		return nil
	case category == "marker" || kind != 0 && category == kind.Class():
		added := p.f.Add(model.Comment, at, p.at(ns))
		p.f.Batch.SetData(added, []byte(name))
		p.attach(added, e.args)
		return nil
	}
	e.name = name
	p.call(model.Point, e, at, p.at(ns))
	return nil
}

// early returns how much later than recorded the head of an arrow is drawn.
func early(e *event, ns int64) int64 {
	return int64(min(e.take("early_ns").countOr0(), uint64(max(ns, 0))))
}

func (p *parser) ownMessage(e *event, at location, ns int64) {
	peer, rank := p.ownPeer(e.take("peer"))
	message := model.MessageArgs{
		Peer: peer, Tag: uint32(e.take("tag").countOr0()), Bytes: e.take("bytes").countOr0(), Comm: p.ownComm(e, rank),
	}
	c := kit.Channel{From: uint64(p.process(e.pid).rank), To: uint64(rank), Tag: message.Tag}
	c.Comm = maphash.String(commSeed, e.take("communicator").text)
	kind := model.Send
	if e.name == "recv" {
		kind, c.From, c.To = model.Recv, c.To, c.From
	}
	ahead := early(e, ns)
	added := p.f.Add(kind, at, p.at(ns-ahead))
	*added.Message() = message
	p.attach(added, e.args)
	p.own.arrow, p.own.serial, p.own.channel, p.own.isEarly = added, p.serial, c, ahead > 0
}

var commSeed = maphash.MakeSeed()

func (p *parser) ownFlow(e *event, _ int64) error {
	end := p.own.arrow
	if end == nil || p.own.serial != p.serial-1 {
		return nil
	}
	id, _ := digits(e.id)
	switch end.Kind {
	case model.Send:
		if peer := end.Message().Peer; peer != 0 && p.f.IsPosted(p.own.channel) {
			p.f.Post(peer, end.Time, id)
		}
	case model.Recv:
		p.f.Delivered(p.own.channel, id, p.own.isEarly) // arrows are numbered in the order of their sends
		if p.f.IsPosted(p.own.channel) {
			end.Kind, end.Message().Request = model.Irecv, id
		}
	default:
		end.Link().Link = uint64(p.f.Index)<<40 + id
		if e.phase == "s" {
			end.Kind = model.ArrowTail
		}
	}
	return nil
}

var kindNamed = func() map[string]model.Kind {
	kinds := map[string]model.Kind{}
	for kind := range model.Kinds() {
		if !kind.IsDefinition() {
			kinds[kind.String()] = kind
		}
	}
	return kinds
}()

// fileKinds are the kinds shown field by field that are read back as they were. The others refer to
// definitions that the file does not have, and become comments.
var fileKinds = model.KindSet{}.With(model.IoOperationBegin, model.IoOperationTest, model.IoOperationIssued,
	model.IoOperationComplete, model.IoOperationCancelled, model.FileOperation, model.FileBegin, model.FileEnd)

func (p *parser) ownFileOperation(e *event, kind model.Kind, at location, now uint64) {
	added, fields := p.f.Add(kind, at, now), kind.Fields()
	for i := range fields {
		field := &fields[i]
		a := e.take(field.Name)
		switch {
		case field.Use == model.UseDuration:
			field.Set(added, min(e.take("duration_ns").countOr0(), ^now))
		case a.text == "":
		case field.Target == model.DefHandle:
			handle := kit.Handle{Process: p.f.String([]byte(e.pid)), File: p.f.String([]byte(ownText(a.text)))}
			field.Set(added, uint64(p.f.Handles.Named(handle)))
		case field.Name == "bytes" && a.text == "unknown":
			field.Set(added, model.UnknownBytes)
		case field.Label(0) != "":
			field.Set(added, bitsOfLabel(field, a.text))
		default:
			field.Set(added, a.countOr0())
		}
	}
	p.attach(added, e.args)
}

func bitsOfLabel(field *model.Field, label string) uint64 {
	for bits := range uint64(256) {
		if field.Label(bits) == label {
			return bits
		}
	}
	return 0
}

func (p *parser) ownSample(e *event, ns int64) (err error) {
	if e.isRepeat || len(e.args) == 0 {
		return nil
	}
	if e.recordedTime != "" {
		ns, err = nanoseconds("at", e.recordedTime)
		if err != nil {
			return err
		}
	}
	t, value := p.track(e), number(cmp.Or(e.recordedValue, e.args[0].text))
	if value.Type == model.TypeNone {
		return unexpected(e.args[0].text+" ", "the value of a counter")
	}
	c := p.series(counterKey{name: e.name, id: e.tid}, func() kit.Counter { return describeOwnCounter(e, t) })
	p.sample(c, cmp.Or(t.of, t), ns, value)
	return nil
}

// describeOwnCounter falls back on what a viewer shows, which is all that the first release wrote.
func describeOwnCounter(e *event, t *track) kit.Counter {
	described := struct {
		Name, Unit, Scope string
		Mode              model.CounterMode
		IsDecimal         bool `json:"decimal"`
		IsFloat           bool `json:"float"`
		Exponent          int64
	}{Name: strings.TrimSuffix(e.name, " ("+t.name+")"), Mode: level}
	if unit := e.args[0].key; strings.HasPrefix(unit, "[") {
		described.Unit = strings.TrimSuffix(unit[1:], "]")
	}
	_ = json.Unmarshal([]byte(e.description), &described) // what is missing stays as shown
	counter := kit.Counter{Name: described.Name, Unit: described.Unit, Description: described.Scope, Mode: described.Mode, Exponent: described.Exponent}
	if described.IsDecimal {
		counter.Base = model.BaseDecimal
	}
	if described.IsFloat {
		counter.Type = model.TypeFloat64
	}
	return counter
}
