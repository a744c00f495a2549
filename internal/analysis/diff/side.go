package diff

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// side is a reduced trace with what stands for its references in a comparison.
type side struct {
	*reduced
	names     [256][]string // by kind and reference
	processes []int         // by location; see numberProcesses
	members   []uint64      // by communicator: a hash of its processes, or 0 if it lists none
}

func newSide(t *reduced, processes []int) *side {
	s := &side{reduced: t, processes: processes}
	for k := range model.Kinds() {
		if k.IsDefinition() {
			s.names[k] = make([]string, t.defs.Len(k)+1)
			for i := range s.names[k] {
				s.names[k][i] = nameOf(t.defs, k, uint32(i))
			}
		}
	}
	s.names[model.DefLocation] = t.topology.UniqueNames()
	groups := make([]uint64, t.defs.Groups.Len()+1)
	for ref, group := range t.defs.Groups.All() {
		groups[ref] = s.hashProcesses(group.Locations)
	}
	s.members = make([]uint64, t.defs.Comms.Len()+1)
	for ref, comm := range t.defs.Comms.All() {
		s.members[ref] = groups[comm.Group] + groups[comm.Remote]
	}
	return s
}

var seed = maphash.MakeSeed()

// hashProcesses is a sum, so that neither order nor the split of an inter-communicator matters.
func (s *side) hashProcesses(members []topology.Loc) (sum uint64) {
	numbers := make([]int, 0, len(members))
	for _, loc := range members {
		if loc != 0 {
			numbers = append(numbers, s.processes[loc])
		}
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		sum += maphash.Comparable(seed, number)
	}
	return sum
}

// nameOf says what a definition is without its id.
func nameOf(defs *model.Definitions, k model.Kind, index uint32) string {
	if k == model.DefRegion {
		return naming.Region(defs, model.Ref[model.Region](index))
	}
	switch def := defs.At(k, index).(type) {
	case *model.String:
		return def.Text
	case *model.Context:
		return naming.Region(defs, def.Region)
	case *model.SourceLine:
		return fmt.Sprintf("%s:%d", defs.Text(def.File), def.Line)
	case *model.RecordType:
		return def.Name
	case *model.Metric:
		if len(def.Counters) == 0 {
			return ""
		}
		return nameOf(defs, model.DefCounter, uint32(def.Counters[0]))
	case *model.Handle:
		return naming.Handle(defs, def)
	}
	for _, field := range k.Fields() {
		if field.Name == "name" && field.Target == model.DefString {
			return defs.Text(model.Ref[model.String](field.Values(defs.At(k, index))[0].Bits))
		}
	}
	return ""
}

func (s *side) name(v model.Value) string {
	if names := s.names[v.Target]; v.Bits < uint64(len(names)) {
		return names[v.Bits]
	}
	return ""
}

// describe spells a record for people, with its timestamp as recorded.
func (s *side) describe(r record) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%d %v", r.Time, r.Kind)
	for i := range meaningful[r.Kind] {
		field := &meaningful[r.Kind][i]
		value := field.Label(field.Get(r.Event).Bits)
		if value == "" {
			value = s.spell(r.batch, field.Get(r.Event))
		}
		fmt.Fprintf(&text, " %s=%s", field.Name, value)
	}
	for _, value := range r.batch.Values(r.Event) {
		fmt.Fprintf(&text, " %s", s.spell(r.batch, value))
	}
	if data := r.batch.Data(r.Event); len(data) > 0 {
		fmt.Fprintf(&text, " %.200q", data)
	}
	for _, attr := range r.batch.Attrs(r.Event) {
		fmt.Fprintf(&text, " %q=%s", s.name(attr.Key.Value()), s.spell(r.batch, attr.Value))
	}
	return text.String()
}

func (s *side) spell(b *model.Batch, v model.Value) string {
	switch {
	case v.Type == model.TypeRef && v.Bits == 0:
		return "none"
	case v.Type == model.TypeRef:
		return strconv.Quote(s.name(v))
	case v.Type == model.TypeBytes:
		return fmt.Sprintf("%.200q", b.Bytes(v))
	case v.Type.IsFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case v.Type.IsSigned():
		return strconv.FormatInt(int64(v.Bits), 10)
	default:
		return strconv.FormatUint(v.Bits, 10)
	}
}
