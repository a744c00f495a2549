package read

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/ids"
	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// role is what the events of a type become. Nothing in a trace says so: it follows from Extrae's
// numbers, and for other types from their names.
type role uint8

const (
	isDetail role = iota // of the call, the sample or the collective operation before it
	isCounter
	isCall
	isSample
	isProgram
	isFlush
	isCollective
	isMessageComm
	isMessage
)

type eventType struct {
	wire.EventType
	number uint64
	role   role

	// Calls and samples have these.
	key     relate.Region // tells the type's calls from others on a stack
	regions ids.Map[relate.Region]
	// isGuessed says that only its names make it a type of calls. Then the first pass counts its
	// values, to tell whether they nest.
	isGuessed, replaces bool
	entered, left       int64

	metric    model.Ref[model.Metric]
	attribute model.Ref[model.Attribute]
	texts     ids.Map[model.Ref[model.String]] // by value
}

// messageType stands for a message among the events of a moment.
var messageType = &eventType{role: isMessage}

// extraeCalls has the group of each of Extrae's types of calls other than MPI's, and the name of
// the calls where the values only say that one begins.
var extraeCalls = map[uint64]kit.Region{
	wire.OpenMPParallel: {Group: "OpenMP", Name: "omp parallel"}, wire.OpenMPBarrier: {Group: "OpenMP", Name: "omp barrier"},
	wire.OpenMPFunction: {Group: "OpenMP"}, wire.OpenMPTask: {Group: "OpenMP"}, wire.UserFunction: {Group: "Application"},
	wire.PthreadFunction: {Group: "Application"}, wire.PthreadCall: {Group: "Pthread"}, wire.CUDACall: {Group: "CUDA"},
}

var ownRoles = map[uint64]role{
	wire.CollectivePhase: isCollective, wire.CollectiveKind: isDetail, wire.CollectiveRoot: isDetail,
	wire.CollectiveRequest: isDetail, wire.MessageComm: isMessageComm,
}

func (p *parser) typeOf(number uint64) *eventType {
	cached := &p.recent[number*0x9e3779b97f4a7c15>>56]
	if *cached == nil || (*cached).number != number {
		if p.types[number] == nil {
			p.types[number] = p.newType(number)
		}
		*cached = p.types[number]
	}
	return *cached
}

func (p *parser) newType(number uint64) *eventType {
	t := &eventType{number: number, key: relate.Region(len(p.types) + 1)}
	if described := p.trace.pcf.Types[number]; described != nil {
		t.EventType = *described
	}
	t.Label = cmp.Or(t.Label, fmt.Sprint("Event type ", number))
	ownRole, isOwn := ownRoles[number]
	_, isExtraeCall := extraeCalls[number]
	_, namesZero := t.Values[0]
	switch {
	case t.Counter != nil:
		t.role = isCounter
	case t.Attribute != nil:
	case isOwn && p.trace.pcf.IsOurs:
		t.role = ownRole
	case isExtraeCall || wire.IsMPI(number):
		t.role = isCall
	case number == wire.Application:
		t.role = isProgram
	case number == wire.Flush:
		t.role = isFlush
	case number == wire.Sampled:
		t.role = isSample
	case isPlace(number) || number >= wire.BytesSent && number <= wire.Communicator:
		t.Attribute = &kit.Attribute{Name: t.Label, Type: model.TypeInt64}
		if len(t.Values) > 0 {
			t.Attribute.Type = model.TypeRef
		}
	case namesZero && len(t.Values) > 1:
		t.role, t.isGuessed = isCall, true
		t.replaces = p.trace.replaces[number]
	default:
		t.role, t.Counter = isCounter, t.describeCounter()
	}
	return t
}

// isPlace reports whether a type gives a place in the program: a caller, or the line of a function.
func isPlace(number uint64) bool {
	const levels, toLine = 100, 100
	switch number - toLine {
	case wire.OpenMPFunction, wire.UserFunction, wire.PthreadFunction, wire.OpenMPTask, wire.OpenMPTask + 1:
		return true
	}
	return number-wire.Caller <= levels || number-wire.CallerLine <= levels || number-wire.Sampled <= toLine+levels
}

// judgeTypes finds the types that mark phases, such as 1, 2, 3, 0, and not calls that each end in a 0.
func (p *parser) judgeTypes() {
	for number, t := range p.types {
		if t.isGuessed && 10*t.left < 9*t.entered {
			p.trace.replaces[number] = true
		}
	}
}

func (t *eventType) describeCounter() *wire.Counter {
	c := kit.Counter{Name: t.Label, Mode: model.CounterAbsolute | model.CounterAtPoint, Type: model.TypeInt64}
	if t.Precision > 0 && t.Precision <= wire.MostDigits {
		c.Base, c.Exponent = model.BaseDecimal, -int64(t.Precision)
	}
	if t.number >= wire.HardwareCounter && t.number < wire.MPIPointToPoint {
		c.Mode = model.CounterRelative | model.CounterSinceLast
		// As in "PAPI_TOT_INS [Instr completed]".
		if name, rest, _ := strings.Cut(t.Label, " "); strings.HasPrefix(rest, "[") || strings.HasPrefix(rest, "(") {
			c.Name, c.Description = name, strings.Trim(rest, "[()]")
		}
	}
	return &wire.Counter{Counter: c}
}

func (p *parser) regionOf(t *eventType, value uint64) relate.Region {
	region := t.regions.Find(value)
	if region == 0 {
		region = p.Regions.Named(t.describeRegion(value))
		t.regions.Put(value, region)
	}
	return region
}

func (t *eventType) describeRegion(value uint64) kit.Region {
	if region, isOurs := t.Regions[value]; isOurs {
		return region
	}
	region, name := extraeCalls[t.number], fullName(t.Values[value])
	switch {
	case wire.IsMPI(t.number):
		region.Group, name = "MPI", cmp.Or(name, wire.MPIName(value))
	case strings.EqualFold(name, "Begin"):
		name = t.Label
	}
	region.Name = cmp.Or(region.Name, name, fmt.Sprint(t.Label, " ", int64(value)))
	region.Group = cmp.Or(region.Group, t.Label)
	return region
}

// fullName takes "do_the_work" from "do_..ork [do_the_work]", as Extrae shortens a name.
func fullName(label string) string {
	short, full, _ := strings.Cut(label, " [")
	if strings.Contains(short, "..") && strings.HasSuffix(full, "]") {
		return strings.TrimSuffix(full, "]")
	}
	return label
}
