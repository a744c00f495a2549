package write

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/vtf3/internal/extension"
	"github.com/tracecvt/tracecvt/formats/vtf3/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/model"
)

// OptionExtend is the switch that adds extension records.
const OptionExtend = "vtf3-extend"

// wasExtended reports whether a VTF3 source had extension records.
func wasExtended(defs *model.Definitions) bool {
	return slices.ContainsFunc(defs.Header.Storage, func(s model.Setting) bool { return s.Name == extension.Setting })
}

// putExtension writes an extension record as comments like r.
func (o *output) putExtension(r *wire.Record, record []byte) {
	o.spelled = record
	o.splitter.Split(record, func(text []byte) {
		r.Text = text
		o.put(r)
	})
}

// putComment writes a comment of the source.
func (o *output) putComment(r *wire.Record) {
	if o.isExtended && extension.Resembles(r.Text) {
		o.putExtension(r, extension.AppendComment(o.spelled[:0], r.Text))
	} else {
		o.put(r)
	}
}

// suggestExtension names the option if it would keep something.
func (h *header) suggestExtension() {
	var lost []string
	for range h.defs.Counters.All() {
		lost = append(lost, "counters")
		break
	}
	if h.losesThreads {
		lost = append(lost, "threads")
	}
	for _, what := range lost {
		cause := notExtended
		cause.Reason += what
		fault.Warn(h.ledger, cause, 1, "")
	}
}

// writeExtension writes the definitions that only extension records hold.
func (h *header) writeExtension() {
	for _, ref := range h.numberExtension() {
		def := h.defs.At(ref.Target, uint32(ref.Bits))
		switch d := def.(type) {
		case *model.Group:
			h.keptGroups[model.Ref[model.Group](ref.Bits)] = true
			if d.Type != model.GroupCounters { // a scope, which is not to become a second world
				def = &model.Group{Name: d.Name, Type: model.GroupLocations, Locations: d.Locations}
			}
		case *model.Metric:
			if d.Scope.Bits != 0 && h.numbers[d.Scope] == 0 {
				h.ledger.Add(model.FieldLost, model.DefMetric, otherScope)
			}
		}
		record := h.numbers.AppendDefinition(h.spelled[:0], h.defs, ref, def)
		if loc := model.Ref[model.Location](ref.Bits); ref.Target == model.DefLocation && h.topology.Thread(loc) > 0 {
			record = h.numbers.AppendThreadOf(record, h.topology.Main(loc))
		}
		h.putExtension(h.define(ref.Target, wire.CodeComment, ""), record)
	}
}

// numberExtension numbers the definitions that get extension records, and lists them.
func (h *header) numberExtension() (refs []model.Value) {
	h.numbers = extension.Numbers{}
	isScope := map[model.Value]bool{}
	for _, metric := range h.defs.Metrics.All() {
		isScope[metric.Scope] = true
	}
	var counts [256]uint32
	for index, def := range h.defs.All() {
		ref := model.Value{Type: model.TypeRef, Target: def.Kind(), Bits: uint64(index)}
		switch d := def.(type) {
		case *model.Node, *model.Counter, *model.Metric:
		case *model.Process:
			if d.State == model.Undefined { // its locations do not belong together
				continue
			}
		case *model.Group:
			if d.Type != model.GroupCounters && !isScope[ref] {
				continue
			}
		default:
			continue
		}
		counts[ref.Target]++
		h.numbers[ref] = counts[ref.Target]
		refs = append(refs, ref)
	}
	for _, loc := range h.topology.MainsFirst() {
		h.numbers[loc.Value()] = uint32(h.cpus[loc]) + 1
		refs = append(refs, loc.Value())
	}
	slices.SortStableFunc(refs, func(a, b model.Value) int { return int(a.Target) - int(b.Target) })
	return refs
}

// writeRange keeps the start from which the trace's times count, which may lie before its first record.
func (h *header) writeRange(origin uint64) {
	if clock := &h.defs.Clock; clock.HasRange {
		h.putExtension(h.define(0, wire.CodeComment, ""), extension.AppendRange(h.spelled[:0], clock.Start-origin, clock.Length))
	}
}

func isBegin(kind model.Kind) bool { return kind == model.ProgramBegin || kind == model.ThreadBegin }

func (w *writer) sample(b *model.Batch, e *model.Event) {
	values := b.Values(e)
	for i, v := range values {
		if !extension.IsNumber(v) {
			values[i] = model.Value{}
			w.lose(noNumber)
		}
	}
	r := w.event(wire.CodeComment, e.Location, e.Time)
	w.putExtension(r, extension.AppendSample(w.spelled[:0], r.CPU, w.header.numbers[e.Metric().Metric.Value()], values))
}
