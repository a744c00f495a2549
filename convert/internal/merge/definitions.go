package merge

import (
	"cmp"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// belongsToRun has the kinds whose definitions stay apart even if they are equal.
var belongsToRun = model.KindSet{}.With(
	model.DefProcess, model.DefLocation, model.DefComm, model.DefWindow, model.DefHandle, model.DefMarker,
)

// isShared reports whether a definition becomes one with its equal in another trace.
func isShared(def model.Definition) bool {
	switch def := def.(type) {
	case *model.Group:
		return def.Type == model.GroupWorld || def.Type == model.GroupSelf || def.Type == model.GroupRegions || def.Type == model.GroupCounters
	case *model.Region:
		return true
	default:
		return !belongsToRun.Has(def.Kind()) && def.Identity().State != model.Undefined
	}
}

// definer adds the definitions of one trace to those of the merge.
type definer struct {
	*input
	all *model.Definitions
	// equals lists the shared definitions of the merge by their content, and taken says how many
	// of each this trace has used: what differs within a trace stays different.
	equals     map[string][]uint32
	taken      map[string]int
	isVisited  [256][]bool
	categories []string
	orders     uint32 // of the traces before
}

func (s *source) define(inputs []*input) {
	equals, orders := map[string][]uint32{}, uint32(0)
	for _, in := range inputs {
		d := &definer{input: in, all: &s.defs, equals: equals, taken: map[string]int{}, categories: naming.Categories(in.defs), orders: orders}
		d.run()
		for _, def := range in.defs.All() {
			orders = max(orders, d.orders+def.Identity().Order)
		}
	}
	s.dropOpaque()
	s.keepApart(inputs)
}

func (d *definer) run() {
	for k := model.DefString; k.IsDefinition(); k++ {
		d.refs[k], d.isVisited[k] = make([]uint32, d.defs.Len(k)+1), make([]bool, d.defs.Len(k)+1)
	}
	// What is not shared gets its place first, and so keeps its order whatever refers to it.
	for index, def := range d.defs.All() {
		if !isShared(def) {
			d.refs[def.Kind()][index] = d.all.New(def.Kind())
		}
	}
	for index, def := range d.defs.All() {
		if isShared(def) {
			d.share(def.Kind(), index)
		} else {
			d.place(d.translated(def), d.refs[def.Kind()][index])
		}
	}
}

// translated returns a copy of a definition that has the references and times of the merge.
func (d *definer) translated(def model.Definition) model.Definition {
	copied := reflect.New(reflect.TypeOf(def).Elem()).Interface().(model.Definition)
	assign(copied, def)
	for _, field := range def.Kind().Fields() {
		if field.Type != model.TypeRef && field.Type != model.TypeNone {
			continue
		}
		values := field.Values(def)
		for i, v := range values {
			if v.Type == model.TypeRef && v.Bits != 0 {
				d.share(v.Target, uint32(v.Bits))
				values[i] = d.translate(v)
			}
		}
		field.SetValues(copied, values)
	}
	relate.RetimeDefinition(copied, d.moved)
	return copied
}

func assign(to, from model.Definition) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }

func (d *definer) place(def model.Definition, index uint32) {
	identity := def.Identity()
	identity.ID = uint64(index - 1)
	if identity.Order != 0 {
		identity.Order += d.orders
	}
	if group, isGroup := def.(*model.Group); isGroup {
		group.Flags &^= model.GlobalRanks // the world is no longer the one that they count in
	}
	assign(d.all.At(def.Kind(), index), def)
}

// share finds a definition its equal, or adds it. A reference that closes a cycle becomes none.
func (d *definer) share(kind model.Kind, index uint32) {
	def := d.defs.At(kind, index)
	if d.refs[kind][index] != 0 || d.isVisited[kind][index] || def.Identity().State == model.Removed {
		return
	}
	d.isVisited[kind][index] = true
	def = d.translated(def)
	if region, isRegion := def.(*model.Region); isRegion {
		d.name(region, naming.Region(d.defs, model.Ref[model.Region](index)))
	}
	key := d.keyOf(def, index)
	nth := d.taken[key]
	d.taken[key]++
	if nth == len(d.equals[key]) {
		d.equals[key] = append(d.equals[key], d.all.New(kind))
		d.place(def, d.equals[key][nth])
	} else if group, isGroup := def.(*model.Group); isGroup {
		unite(d.all.Groups.At(model.Ref[model.Group](d.equals[key][nth])), group)
	}
	d.refs[kind][index] = d.equals[key][nth]
}

// name keeps what a region without a name is called, which follows from an id that the merge changes.
func (d *definer) name(region *model.Region, name string) {
	if name != d.all.Text(region.Name) {
		region.Name, region.State = d.all.Intern(name), model.Implied
	}
}

// keyOf returns what decides whether two shared definitions are equal.
func (d *definer) keyOf(def model.Definition, index uint32) string {
	key := []byte{byte(def.Kind())}
	addText := func(text string) { key = append(binary.AppendUvarint(key, uint64(len(text))), text...) }
	switch original := def.(type) {
	case *model.Group:
		bare := &model.Group{Type: original.Type, Paradigm: original.Paradigm}
		if original.Type < model.GroupWorld {
			bare.Name = original.Name
		}
		def = bare
	case *model.Region:
		spelled := *original
		spelled.CanonicalName = cmp.Or(spelled.CanonicalName, spelled.Name)
		def = &spelled
		addText(d.categories[index])
	}
	for _, field := range def.Kind().Fields() {
		values := field.Values(def)
		key = binary.AppendUvarint(key, uint64(len(values)))
		if field.IsText {
			addText(field.Text(def))
		}
		for _, v := range values {
			if field.Target == model.DefString && d.all.Text(model.Ref[model.String](v.Bits)) == "" {
				v.Bits = 0 // formats differ in which of the two they have
			}
			key = binary.AppendUvarint(append(key, byte(v.Type), byte(v.Target)), v.Bits)
		}
	}
	return string(key)
}

// unite gives a group the members of another. So a paradigm has one list of all ranks, as OTF2 demands.
func unite(group, other *model.Group) {
	group.Locations = append(group.Locations, other.Locations...)
	group.Regions, group.Counters = union(group.Regions, other.Regions), union(group.Counters, other.Counters)
}

func union[T comparable](list, more []T) []T {
	isListed := map[T]bool{}
	for _, item := range list {
		isListed[item] = true
	}
	return append(list, slices.DeleteFunc(more, func(item T) bool { return isListed[item] })...)
}

// dropOpaque removes the native definitions whose ids cannot be translated, and those that rest on them.
func (s *source) dropOpaque() {
	var declared []*model.Native
	for _, native := range s.defs.Natives.All() {
		if native.State == model.Declared {
			declared = append(declared, native)
		}
		if relate.IsOpaque(native) {
			native.State = model.Removed
		}
	}
	new(flow.Removals).Prune(&s.defs)
	for _, native := range declared {
		if native.State == model.Removed {
			drop(&s.findings, model.DefNative)
		}
	}
}
