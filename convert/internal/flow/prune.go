package flow

import (
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

var attributesGone = model.Cause{Code: "attributes-filtered", Fields: "attributes", Reason: "attributes that refer to a removed definition"}

// essential lists the references without which a definition makes no sense. Any other
// reference to a removed definition is cleared.
var essential = map[model.Kind][]string{
	model.DefLocation: {"process"},
	model.DefContext:  {"region", "parent"},
	model.DefMetric:   {"counters", "class", "recorder", "scope"},
	model.DefComm:     {"group", "remote"},
	model.DefWindow:   {"comm"},
	model.DefProperty: {"owner", "value"},
	model.DefMarker:   {"class", "scope"},
	model.DefNative:   {"type", "owner", "values"},
}

// Removals says, by kind and index, which definitions have been removed.
type Removals [256][]bool

func (gone *Removals) has(v model.Value) bool {
	return v.Type == model.TypeRef && v.Bits < uint64(len(gone[v.Target])) && gone[v.Target][v.Bits]
}

// collect adds the removals that it did not know, and reports whether there were any.
func (gone *Removals) collect(defs *model.Definitions) (found bool) {
	for k := range model.Kinds() {
		if !k.IsDefinition() {
			continue
		}
		for i, n := 1, defs.Len(k); i <= n; i++ {
			if defs.At(k, uint32(i)).Identity().State != model.Removed {
				continue
			}
			if len(gone[k]) <= n {
				gone[k] = append(gone[k], make([]bool, n+1-len(gone[k]))...)
			}
			found = found || !gone[k][i]
			gone[k][i] = true
		}
	}
	return found
}

// Prune leaves no reference to a removed definition among the definitions. It reports whether
// anything has been removed since the last call.
func (gone *Removals) Prune(defs *model.Definitions) (pruned bool) {
	for gone.collect(defs) {
		pruned = true
		for _, def := range defs.All() {
			gone.pruneFields(def)
		}
	}
	return pruned
}

func (gone *Removals) pruneFields(def model.Definition) {
	for _, field := range def.Kind().Fields() {
		if field.Type != model.TypeNone && gone[field.Target] == nil {
			continue
		}
		switch values := field.Values(def); {
		case !slices.ContainsFunc(values, gone.has):
		case slices.Contains(essential[def.Kind()], field.Name):
			def.Identity().State = model.Removed
		case field.IsList && field.Type == model.TypeRef:
			field.SetValues(def, slices.DeleteFunc(values, gone.has))
		default:
			for i := range values {
				if gone.has(values[i]) {
					values[i].Bits = 0
				}
			}
			field.SetValues(def, values)
		}
	}
}

// table returns the handlers that leave no reference to a removed definition among the events.
func (gone Removals) table(cause model.Cause) *Table {
	t := &Table{Cause: cause, Concurrent: true}
	var isSafe [256]bool
	t.Skim = func(_ *Record, events []model.Event) int {
		locations := gone[model.DefLocation]
		for i := range events {
			if e := &events[i]; !isSafe[e.Kind] || e.HasPayload() || int(e.Location) < len(locations) && locations[e.Location] {
				return i
			}
		}
		return len(events)
	}
	for k := range model.Kinds() {
		if !k.IsDefinition() {
			atRisk := slices.DeleteFunc(slices.Clone(k.Fields()), func(f model.Field) bool { return gone[f.Target] == nil })
			isSafe[k] = len(atRisk) == 0
			t.On[k] = func(r *Record) error {
				gone.pruneEvent(r, atRisk)
				return nil
			}
		}
	}
	return t
}

func (gone *Removals) pruneEvent(r *Record, atRisk []model.Field) {
	e := r.Event
	if gone.has(model.Value{Type: model.TypeRef, Target: model.DefLocation, Bits: uint64(e.Location)}) {
		r.Drop()
		return
	}
	for i := range atRisk {
		if field := &atRisk[i]; gone.has(field.Get(e)) && !clearBystander(e, field) {
			r.Drop()
			return
		}
	}
	if !e.HasPayload() {
		return
	}
	isGone := func(a model.Attr) bool { return gone.has(a.Key.Value()) || gone.has(a.Value) }
	if slices.ContainsFunc(r.Batch.Values(e), gone.has) {
		r.Drop()
	} else if attrs := r.Batch.Attrs(e); slices.ContainsFunc(attrs, isGone) {
		r.Batch.SetAttrs(e, slices.DeleteFunc(slices.Clone(attrs), isGone))
		r.Note(model.Filtered, e.ReadAs(), attributesGone)
	}
}

// clearBystander clears a reference that the event can do without, and reports whether it was one.
func clearBystander(e *model.Event, field *model.Field) bool {
	switch {
	case field.Name == "root":
		e.Collective().Rank = model.NoRank
	case field.Name == "creator":
		e.Thread().Rank = model.NoRank
	case field.Name == "peer" && e.Kind == model.RmaCollectiveEnd:
		e.Rma().Rank = model.NoRank
	case field.Target != model.DefOperation && field.Target != model.DefString:
		return false
	}
	field.Set(e, 0)
	return true
}

// Spares reports whether pruning is going to leave the event, as far as its fields decide.
func (gone *Removals) Spares(e *model.Event) bool {
	fields := e.Kind.Fields()
	for i := range fields {
		if f := &fields[i]; gone[f.Target] != nil && gone.has(f.Get(e)) && !clearBystander(e, f) {
			return false
		}
	}
	return true
}
