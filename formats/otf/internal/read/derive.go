package read

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/formats/otf/internal/schema"
	"github.com/tracecvt/tracecvt/formats/otf/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/model"
)

// adopt defines what the first pass has found, in an order that does not depend on timing.
func (b *builder) adopt(found *skimmed) {
	for _, t := range slices.SortedFunc(maps.Keys(found.undefined), compareTokens) {
		b.need(0, t)
	}
	for c, seen := range found.codes {
		if c := wire.Code(c); seen && schema.NativeKind(c) != 0 {
			b.recordType(c)
		}
	}
	for u := range found.usages {
		group := groupRef(b.need(u.stream, u.group).Bits)
		if group != 0 {
			b.isComm[group] = true
		}
	}
	b.addHandles(found)
	if found.hasScl {
		b.sclKey = b.defs.Attributes.Add(model.Attribute{Name: b.defs.Intern(schema.PlaceInCode), Type: model.TypeRef, Target: model.DefSourceLine})
	}
	b.hasBareLeaves = found.bareLeaves > 0
	b.leavesAreBare = found.bareLeaves > found.namedLeaves
	if b.leavesAreBare {
		b.defs.Header.Storage = append(b.defs.Header.Storage, schema.BareLeaves)
	}
}

// addHandles defines each opening of a file. Processes that use the same number for the same
// file share the definition, which keeps that number as its ID.
func (b *builder) addHandles(found *skimmed) {
	byFile := func(x, y opening) int {
		return cmp.Or(compareTokens(x.file, y.file), cmp.Compare(x.stream, y.stream), cmp.Compare(x.handle, y.handle))
	}
	for _, o := range slices.SortedFunc(maps.Keys(found.openings), byFile) {
		file := model.Ref[model.File](b.need(o.stream, o.file).Bits)
		b.handles[handleKey{file, o.handle}] = b.defs.Handles.Add(model.Handle{
			Def: model.Def{ID: o.handle}, Name: b.defs.Files.At(file).Name, File: file,
		})
	}
}

// addWindows gives a window to each communicator that has one-sided transfers, and to
// the transfers without one.
func (b *builder) addWindows(found *skimmed) {
	used := map[groupRef]bool{}
	for u := range found.usages {
		group := groupRef(b.need(u.stream, u.group).Bits)
		if u.asWindow {
			used[group] = true
		}
	}
	b.windowOf = make([]model.Ref[model.Window], b.defs.Groups.Len()+1)
	for _, group := range slices.Sorted(maps.Keys(used)) {
		b.windowOf[group] = b.defs.Windows.Add(model.Window{Name: b.defs.Groups.At(group).Name, Comm: b.commOf[group]})
	}
}

// addMetrics gives each counter a metric with the same index. What a group records about
// itself is an instance of that metric.
func (b *builder) addMetrics() {
	b.counterTypes = make([]model.Type, b.defs.Counters.Len()+1)
	for ref, counter := range b.defs.Counters.All() {
		b.defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{ref}, Occurrence: model.OccursAnyTime})
		b.counterTypes[ref] = counter.Type
	}
	recorders := map[model.Value]loc{}
	for location, group := range b.groupOf {
		recorders[group.Value()] = location
	}
	for _, native := range b.defs.Natives.All() {
		if native.Code != uint32(wire.DefCounterAssignments) {
			continue
		}
		class := model.Ref[model.Metric](native.Values[0].Bits)
		for _, owner := range native.Values[1:] {
			if key := (instanceKey{recorders[owner], class}); key.recorder != 0 && b.instances[key] == 0 {
				instance := *b.defs.Metrics.At(class)
				instance.Class = class
				instance.Recorder = key.recorder
				instance.Scope = owner
				b.instances[key] = b.defs.Metrics.Add(instance)
			}
		}
	}
}

func (b *builder) nameCollectives() {
	b.opOf = []model.CollectiveOp{model.OpOther}
	for _, operation := range b.defs.Operations.All() {
		b.opOf = append(b.opOf, naming.CollectiveOp(b.defs.Text(operation.Name)))
	}
}
