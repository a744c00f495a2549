package read

import (
	"cmp"
	"fmt"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

func (p *parser) addCall(t *thread, items []item, place int) {
	it := &items[place]
	if p.IsFirstPass() {
		p.skimCall(t, items, place)
		return
	}
	if p.trace.usesStates {
		return
	}
	if it.value == 0 && !t.calls.IsInnermost(it.key) {
		innermostFirst(t, items[place:])
	}
	if it.value == 0 || it.replaces {
		p.leave(t, it)
	}
	if it.value == 0 {
		return
	}
	if t.calls.Depth() >= relate.MaxDepth {
		p.isTooDeep = true
		return
	}
	var details []item
	if len(items) > 1 {
		details = detailsOf(items, place)
	}
	call := openCall{region: p.regionOf(it.eventType, it.value)}
	if it.number == wire.MPICollective && !p.trace.pcf.IsOurs {
		var args model.CollectiveArgs
		args, call.isCollective = p.extraeCollective(t, it, details)
		if call.isCollective {
			t.operations.Begin(0, t.at, args)
		}
	}
	t.calls.Enter(it.key, call)
	e := p.Add(model.Enter, t.at, p.moment.time)
	e.Call().Region = call.region
	if details != nil {
		p.addAttributes(e, details)
	}
	if call.isCollective {
		p.Add(model.CollectiveBegin, t.at, p.moment.time)
	}
}

// skimCall is addCall for the first pass, which needs the names but no stack.
func (p *parser) skimCall(t *thread, items []item, place int) {
	it := &items[place]
	p.callEvents++
	if it.value == 0 {
		it.left++
	} else {
		it.entered++
		p.calls++
	}
	var details []item
	if it.value != 0 && len(items) > 1 {
		details = detailsOf(items, place)
	}
	if p.trace.usesStates {
		clearDetails(details)
		return
	}
	if it.value != 0 {
		p.regionOf(it.eventType, it.value)
	}
	if details == nil {
		p.Skim(t.at, p.moment.time)
		return
	}
	if it.number == wire.MPICollective && !p.trace.pcf.IsOurs {
		p.extraeCollective(t, it, details)
	}
	p.addAttributes(p.Add(model.Enter, t.at, p.moment.time), details)
}

// innermostFirst exchanges the first item with a later one that ends the innermost call. Calls that
// end together are often listed in the order in which they began.
func innermostFirst(t *thread, items []item) {
	for i := 1; i < len(items) && t.calls.Depth() > 0 && !items[i].takesDetails(); i++ {
		if items[i].role == isCall && t.calls.IsInnermost(items[i].key) {
			items[0], items[i] = items[i], items[0]
			return
		}
	}
}

func clearDetails(items []item) {
	for i := range items {
		if items[i].role == isDetail {
			items[i] = used
		}
	}
}

// leave ends the latest call of a type. A 0 outside any only restates that, as a cut does.
func (p *parser) leave(t *thread, it *item) {
	frame, found := t.calls.Leave(it.key)
	if frame.Value.isCollective {
		args, _ := t.operations.End(0, t.at)
		*p.Add(model.CollectiveEnd, t.at, p.moment.time).Collective() = args
	}
	if found {
		p.Add(model.Leave, t.at, p.moment.time).Call().Region = frame.Value.region
	}
}

func (p *parser) addAttributes(e *model.Event, items []item) {
	p.attrs = p.attrs[:0]
	for i := range items {
		it := &items[i]
		// No place in the program has the number 0.
		if it.Attribute == nil || it.value == 0 && isPlace(it.number) && !p.trace.pcf.IsOurs {
			continue
		}
		if it.attribute == 0 {
			it.attribute = p.Attributes.Named(*it.Attribute)
		}
		value := model.Value{Type: it.Attribute.Type, Bits: it.value}
		if value.Type == model.TypeRef {
			value = p.textOf(it).Value()
		}
		p.attrs = append(p.attrs, model.Attr{Key: it.attribute, Value: value})
		*it = used
	}
	if len(p.attrs) > 0 {
		p.Batch.SetAttrs(e, p.attrs)
	}
}

func (p *parser) textOf(it *item) model.Ref[model.String] {
	text := it.texts.Find(it.value)
	if text == 0 {
		label := it.Values[it.value]
		if !p.trace.pcf.IsOurs {
			label = fullName(label)
		}
		text = p.Texts.Named(cmp.Or(label, fmt.Sprint(int64(it.value))))
		it.texts.Put(it.value, text)
	}
	return text
}
