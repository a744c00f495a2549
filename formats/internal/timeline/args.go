package timeline

import (
	"slices"
	"strconv"

	"github.com/tracecvt/tracecvt/model"
)

// The names that every trace has.
const (
	nameSend Name = iota + 1
	nameRecv
	nameMessage
	nameUnmatched
	nameCollective
	nameMarker
	namePeer
	nameTag
	nameBytes
	nameComm
	nameEarly
	nameOperation
	nameRoot
	nameSent
	nameReceived
	nameDuration
	nameFile
	nameRequested
	nameFlags
)

var words = []string{
	"send", "recv", "message", "unmatched message", "collective", "marker", "peer", "tag", "bytes",
	"communicator", "early_ns", "operation", "root", "sent", "received", "duration_ns", "file", "requested_bytes", "flags",
}

// Text is a name, or else a text that is not worth one. It is UTF-8.
type Text struct {
	Name    Name
	Literal string
}

// Arg is a field or an attribute of an event.
type Arg struct {
	Key    Name
	Number model.Value // of TypeNone if the value is Text
	Text   Text
}

// Item is an event as a viewer shows it.
type Item struct {
	At       Loc
	Time     int64
	Title    Text
	Category Name
	IsPoint  bool  // it is a call without a length
	IsRepeat bool  // it shows what [Hidden] records say
	Args     []Arg // valid until the next item is made
	fields   int   // how many of Args precede the attributes
}

// kindNames are the names of a kind that is shown field by field.
type kindNames struct {
	Label
	fields []Name
}

// Describe fills item from any event but the end of an arrow or a MetricSample.
func (t *Trace) Describe(item *Item, b *model.Batch, e *model.Event, now int64) {
	var label Label
	t.args = t.args[:0]
	item.Title.Literal = ""
	switch e.Kind {
	case model.Enter, model.Leave, model.Point:
		label = t.Region(e.Call().Region)
	case model.DetachedEnter, model.DetachedLeave:
		label = t.Region(e.Link().Region)
	case model.Collective:
		label = t.describeCollective(e, now)
	case model.Comment:
		label.Category = nameMarker
		item.Title.Literal = t.Clean(e.Kind, string(b.Data(e)))
	default:
		label = t.describeFields(b, e)
	}
	item.fields, item.IsRepeat = len(t.args), false
	if e.HasPayload() {
		t.addAttributes(b, e)
	}
	item.At, item.Time = e.Location, now
	item.Title.Name, item.Category = label.Name, label.Category
	item.Args, item.IsPoint = t.args, e.Kind == model.Point
}

// addArg returns the argument for filling in place, which is much faster than copying a literal.
func (t *Trace) addArg(key Name) *Arg {
	t.args = append(t.args, Arg{})
	arg := &t.args[len(t.args)-1]
	arg.Key = key
	return arg
}

func (t *Trace) addNumber(key Name, v model.Value) { t.addArg(key).Number = v }

func (t *Trace) addLiteral(key Name, literal string) { t.addArg(key).Text.Literal = literal }

func (t *Trace) addName(key, name Name) {
	if name != 0 {
		t.addArg(key).Text.Name = name
	}
}

func (t *Trace) addRank(key Name, of Loc) {
	if of != 0 {
		t.addNumber(key, Int(int64(t.Topology.Number(of))))
	}
}

// shownComm names a communicator such that no other one has that name.
func (t *Trace) shownComm(comm model.Ref[model.Comm]) Name {
	if comm == 0 {
		return 0
	}
	return t.ShownComms.At(t.Slab, comm, func() Name { return t.Intern(t.commNames.take(struct{}{}, t.Text(t.Comm(comm)))) })
}

// describeCollective leaves the operation's full name to an argument: as a title it would
// double the time of the call around it in every sum by name.
func (t *Trace) describeCollective(e *model.Event, now int64) Label {
	c := e.Collective()
	t.addName(nameOperation, t.Operation(c))
	t.addName(nameComm, t.shownComm(c.Comm))
	t.addRank(nameRoot, c.Root)
	t.addNumber(nameSent, Uint(c.Sent))
	t.addNumber(nameReceived, Uint(c.Received))
	t.addNumber(nameDuration, Int(t.EndOf(e)-now))
	return Label{nameCollective, nameCollective}
}

func (t *Trace) describeFields(b *model.Batch, e *model.Event) Label {
	fields := e.Kind.Fields()
	names := t.kinds.At(t.Slab, uint32(e.Kind), func() *kindNames {
		made := &kindNames{Label: Label{t.Intern(e.Kind.String()), t.Intern(e.Kind.Class())}}
		for _, field := range fields {
			made.fields = append(made.fields, t.Intern(field.Name))
		}
		return made
	})
	for i, key := range names.fields {
		v := fields[i].Get(e)
		switch label := fields[i].Label(v.Bits); {
		case label != "":
			t.addLiteral(key, label)
		case key == nameBytes && hasFailed(e):
			t.addNumber(key, Uint(0))
			if v.Bits != 0 {
				t.Ledger.Add(model.FieldLost, e.ReadAs(), failedSize)
			}
		case key == nameBytes && v.Bits == model.UnknownBytes:
			t.addLiteral(key, "unknown")
		default:
			t.addValue(b, e, key, v)
		}
	}
	if e.Kind == model.FileOperation || e.Kind == model.BufferFlush {
		// The last field is in ticks, which mean nothing in a viewer.
		t.args[len(t.args)-1] = Arg{Key: nameDuration, Number: Int(t.EndOf(e) - t.Nanoseconds(e.Time))}
	}
	for i, v := range b.Values(e) {
		t.addValue(b, e, t.Intern("argument "+strconv.Itoa(i+1)), v)
	}
	return names.Label
}

var failedSize = model.Cause{Code: "failed-io-size", Fields: "bytes", Reason: "a failed operation moves no bytes, and is shown with a size of 0"}

func hasFailed(e *model.Event) bool {
	return (e.Kind == model.FileEnd || e.Kind == model.FileOperation) && e.File().Flags&model.FileIsFailed != 0
}

// WithAttributes appends the attributes of an event to args, under keys that those do not have.
func (t *Trace) WithAttributes(args []Arg, b *model.Batch, e *model.Event) []Arg {
	own := t.args
	t.args = args
	t.addAttributes(b, e)
	args, t.args = t.args, own
	return args
}

func (t *Trace) addAttributes(b *model.Batch, e *model.Event) {
	fields := t.args
	for _, attr := range b.Attrs(e) {
		t.addValue(b, e, t.keyBeside(fields, t.Of(model.DefAttribute, uint32(attr.Key))), attr.Value)
	}
}

// keyBeside returns the key for an attribute, which must not hide one of the fields.
func (t *Trace) keyBeside(fields []Arg, key Name) Name {
	switch {
	case key == 0:
		return t.Intern("attribute")
	case slices.ContainsFunc(fields, func(field Arg) bool { return field.Key == key }):
		return t.Intern("attribute " + t.Text(key))
	default:
		return key
	}
}

func (t *Trace) addValue(b *model.Batch, e *model.Event, key Name, v model.Value) {
	switch v.Type {
	case model.TypeNone:
	case model.TypeRef:
		t.addName(key, t.Of(v.Target, uint32(v.Bits)))
	case model.TypeChar:
		t.addName(key, t.Intern(string([]byte{byte(v.Bits)})))
	case model.TypeBytes:
		t.addLiteral(key, t.Clean(e.Kind, string(b.Bytes(v))))
	default:
		t.addNumber(key, v)
	}
}
