package ids

import (
	"sync/atomic"

	"github.com/tracecvt/tracecvt/model"
)

// UsedStrings finds the strings that an output refers to, for an encoder that writes the whole
// table. Any other may be a name that a handler has replaced or a cut has left behind. The nil
// value takes all for used. Marking may be shared between goroutines.
type UsedStrings []atomic.Bool

// NewUsedStrings covers the strings that there are now. Later ones count as used.
func NewUsedStrings(defs *model.Definitions) UsedStrings {
	return make(UsedStrings, defs.Strings.Len()+1)
}

// Mark notes a value that is written.
func (u UsedStrings) Mark(v model.Value) {
	if v.Target == model.DefString && v.Bits < uint64(len(u)) && !u[v.Bits].Load() {
		u[v.Bits].Store(true)
	}
}

// MarkEvent notes all values of an event.
func (u UsedStrings) MarkEvent(b *model.Batch, e *model.Event) {
	fields := e.Kind.Fields()
	for i := range fields {
		if fields[i].Target == model.DefString {
			u.Mark(fields[i].Get(e))
		}
	}
	if !e.HasPayload() {
		return
	}
	for _, v := range b.Values(e) {
		u.Mark(v)
	}
	for _, attr := range b.Attrs(e) {
		u.Mark(attr.Value)
	}
}

// EmptyTheRest empties the strings that are neither marked nor used by a definition of the kinds
// written. They keep their places, since events have been written with the ids of the others.
func (u UsedStrings) EmptyTheRest(defs *model.Definitions, written model.KindSet) {
	if u == nil {
		return
	}
	for _, def := range defs.All() {
		for _, field := range def.Kind().Fields() {
			if written.Has(def.Kind()) && (field.Target == model.DefString || field.Type == model.TypeNone) {
				for _, v := range field.Values(def) {
					u.Mark(v)
				}
			}
		}
	}
	for ref, s := range defs.Strings.All() {
		if int(ref) < len(u) && !u[ref].Load() {
			s.Text = ""
		}
	}
}
