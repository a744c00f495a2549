package write

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// typeLabels names the types with a fixed number. Those of Extrae have its labels, by which some views select.
var typeLabels = map[uint64]string{
	wire.Application: "Application", wire.Flush: "Flushing Traces", wire.UserFunction: "User function",
	wire.MPIPointToPoint: "MPI Point-to-point", wire.MPICollective: "MPI Collective Comm", wire.MPIOther: "MPI Other",
	wire.MPIOneSided: "MPI One-sided", wire.MPIFile: "MPI I/O",
	wire.BytesSent: "Send Size in MPI Global OP", wire.BytesReceived: "Recv Size in MPI Global OP",
	wire.IsRoot: "Root in MPI Global OP", wire.Communicator: "Communicator in MPI Global OP",

	wire.CollectivePhase: "Collective operation", wire.CollectiveKind: "Kind of collective operation",
	wire.CollectiveRoot: "Root task of collective operation", wire.CollectiveRequest: "Request of collective operation",
	wire.MessageComm: "Communicator of next message",
}

// declare lists a type with a fixed number in the .pcf.
func (w *encoder) declare(number uint64) *wire.EventType {
	t := w.pcf.Type(number)
	t.Label = typeLabels[number]
	return t
}

func (w *encoder) nameValue(number, value uint64, name string) {
	t := w.declare(number)
	if t.Values == nil {
		t.Values = map[uint64]string{}
	}
	t.Values[value] = name
}

// regions gives each region a type and a value when it is first called, so that Paraver's legends
// list only what occurs.
type regions struct {
	list       []region // by reference
	categories []string
	activities []relate.Activity
	byKey      map[kit.Region]region
	isTaken    map[uint64]bool // the values of MPI calls
	functions  uint64
}

type region struct {
	eventType, value uint64
	state            wire.State
}

// firstOwnMPIValue leaves room for the calls that Extrae will add.
const firstOwnMPIValue = 1000

func (w *encoder) defineRegions() {
	w.regions = regions{
		list: make([]region, w.defs.Regions.Len()+1), categories: naming.Categories(w.defs), activities: relate.Activities(w.defs),
		byKey: map[kit.Region]region{}, isTaken: map[uint64]bool{0: true},
	}
	for ref, r := range w.defs.Regions.All() {
		paradigm, role := naming.Classify(w.defs.Text(r.Name), w.regions.categories[ref])
		isDerived := (r.Paradigm == paradigm || r.Paradigm == model.ParadigmUnknown) && (r.Role == role || r.Role == model.RoleUnknown)
		isRenamed := r.CanonicalName != 0 && w.defs.Text(r.CanonicalName) != w.defs.Text(r.Name)
		if !isDerived || isRenamed || w.defs.Text(r.Description) != "" || r.Flags != 0 || r.EndLine != 0 {
			w.ledger.Add(model.FieldLost, model.DefRegion, regionDetails)
		}
	}
}

func (w *encoder) regionOf(ref relate.Region) *region {
	r := &w.regions.list[ref]
	if r.eventType == 0 {
		def := w.defs.Regions.At(ref)
		key := kit.Region{Name: naming.Region(w.defs, ref), Group: w.regions.categories[ref], File: w.defs.Text(def.File), Line: def.BeginLine}
		if w.regions.byKey[key].eventType == 0 {
			w.regions.byKey[key] = w.addRegion(ref, key)
		}
		*r = w.regions.byKey[key]
	}
	return r
}

func (w *encoder) addRegion(ref relate.Region, key kit.Region) (r region) {
	all := &w.regions
	label, outside := key.Name, "End"
	if name, isMPI := naming.MPICall(key.Name); isMPI {
		call := wire.MPICallOf(name)
		r, outside = region{call.Type, call.Value, call.State}, "Outside MPI"
		if all.isTaken[r.value] { // or unknown to Extrae
			r.value = firstOwnMPIValue + uint64(len(all.isTaken))
		}
		all.isTaken[r.value] = true
		label = strings.TrimSuffix(label, "()")
	} else {
		all.functions++
		r = region{wire.UserFunction, all.functions, w.stateOf(ref, key)}
	}
	w.nameValue(r.eventType, 0, outside)
	w.nameValue(r.eventType, r.value, label)
	w.pcf.Type(r.eventType).AddRegion(r.value, key)
	return r
}

// stateOf returns the state in a call that is not MPI's.
func (w *encoder) stateOf(ref relate.Region, key kit.Region) wire.State {
	switch state := slices.Index(wire.StateNames, key.Name); {
	case key.Group == wire.StateGroup && state >= 0:
		return wire.State(state)
	case key.Group == wire.StateGroup:
		return wire.Others
	case w.regions.activities[ref] == relate.Waiting:
		return wire.Synchronization
	case w.defs.Regions.At(ref).Role == model.RoleFileIo:
		return wire.InputOutput
	default:
		return wire.Running
	}
}

// attribute is the type of events that holds one key of the calls' attributes.
type attribute struct {
	*wire.EventType
	number uint64
	texts  map[string]uint64
}

// appendAttributes appends those of an Enter.
func (w *encoder) appendAttributes(line []byte, attrs []model.Attr) []byte {
	isLost := false
	for _, attr := range attrs {
		valueType := attributeType(attr.Value)
		if attr.Key == 0 || valueType == model.TypeNone || w.attributeOf(attr.Key, valueType).Attribute.Type != valueType {
			isLost = true
			continue
		}
		a := w.attributes[attr.Key]
		if valueType == model.TypeRef {
			text := w.defs.Text(model.Ref[model.String](attr.Bits))
			attr.Bits = a.valueOf(text)
			isLost = isLost || a.Values[attr.Bits] != text
		}
		line = appendValue(line, a.number, attr.Bits, valueType)
	}
	if isLost {
		w.ledger.Add(model.FieldLost, model.Enter, otherAttribute)
	}
	return line
}

// attributeType returns the type as which a value is written, or TypeNone.
func attributeType(v model.Value) model.Type {
	switch {
	case v.Type == model.TypeRef && v.Target == model.DefString:
		return model.TypeRef
	case v.Type.IsSigned():
		return model.TypeInt64
	case v.Type >= model.TypeUint8 && v.Type <= model.TypeUint64:
		return model.TypeUint64
	default:
		return model.TypeNone
	}
}

// attributeOf gives a key the type of its first value.
func (w *encoder) attributeOf(key model.Ref[model.Attribute], valueType model.Type) *attribute {
	if w.attributes[key] != nil {
		return w.attributes[key]
	}
	name := w.defs.Text(w.defs.Attributes.At(key).Name)
	number := wire.OwnAttribute + uint64(key)
	for first, label := range map[uint64]string{wire.Caller: "Caller at level %d", wire.CallerLine: "Caller line at level %d"} {
		var level uint8
		if _, err := fmt.Sscanf(name, label, &level); err == nil && w.pcf.Types[first+uint64(level)] == nil {
			number = first + uint64(level)
		}
	}
	t := w.pcf.Type(number)
	t.Label, t.Attribute, t.Values = name, &kit.Attribute{Name: name, Type: valueType}, map[uint64]string{}
	w.attributes[key] = &attribute{t, number, map[string]uint64{}}
	return w.attributes[key]
}

func (a *attribute) valueOf(text string) uint64 {
	value := a.texts[text]
	if value == 0 {
		value = uint64(len(a.texts) + 1)
		a.texts[text], a.Values[value] = value, wire.Label(text)
	}
	return value
}
