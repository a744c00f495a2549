package table

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

type calls struct {
	*encoder
	row      callRow
	threads  []thread // by location
	detached relate.Detached[detachedCall]
	// kept has the attributes of the open calls that have any. It is nil if no column shows them.
	kept     map[callID][]timeline.Arg
	counters *counters // nil if no column shows them
}

type callRow struct {
	relate.Call
	entry
	at         timeline.Loc
	on         timeline.Loc // the same, or 0 for a call that belongs to no thread
	attributes []timeline.Arg
	wait       wait
	counters   *sampledCall
}

type thread struct {
	timer   relate.Timer[entry]
	entered uint64
}

// entry is what is known of a call when it begins.
type entry struct {
	number uint64 // counts the calls of its location from 1
	caller relate.Region
}

type callID struct {
	at     timeline.Loc
	number uint64
}

type detachedCall struct {
	start      int64
	attributes []timeline.Arg
}

func (t *calls) declare() []column {
	r := &t.row
	return slices.Concat(
		[]column{
			always("rank", smallColumn, func() model.Value { return t.rank(r.at) }),
			always("thread", smallColumn, t.threadOfRow),
			always("region", textColumn, func() model.Value { return text(t.Region(r.Region).Name) }),
			always("start_ns", timeColumn, func() model.Value { return timeline.Uint(r.Start) }),
			always("end_ns", timeColumn, func() model.Value { return timeline.Uint(r.End) }),
			always("depth", smallColumn, func() model.Value { return timeline.Int(int64(r.Depth)) }),
			always("exclusive_ns", intColumn, func() model.Value { return timeline.Uint(r.Exclusive) }),
			always("paradigm", textColumn, func() model.Value { return text(t.Region(r.Region).Category) }),
		},
		t.names("", &r.on, &r.at),
		[]column{
			further("caller", "caller", textColumn, func() model.Value { return t.region(r.caller) }),
			further(sourceGroup, "source_file", textColumn, func() model.Value { return t.word(t.Defs.Text(t.Defs.Regions.At(r.Region).File)) }),
			further(sourceGroup, "source_line", intColumn, t.sourceLine),
			t.attributes("", &r.attributes),
		},
		t.waitColumns(&r.wait),
		[]column{{name: countersGroup, group: countersGroup}}, // stands for one column for each counter
	)
}

// threadOfRow gives a call that belongs to no thread the thread -1.
func (t *calls) threadOfRow() model.Value {
	if t.row.on != t.row.at {
		return timeline.Int(-1)
	}
	return t.thread(t.row.at)
}

func (t *calls) sourceLine() model.Value {
	if line := t.Defs.Regions.At(t.row.Region).BeginLine; line != 0 && line != math.MaxUint32 {
		return timeline.Int(int64(line))
	}
	return null
}

func (t *calls) begin() {
	t.threads = make([]thread, t.Defs.Locations.Len()+1)
	t.follow = t.followOther
	if t.has(attributesGroup) {
		t.kept = map[callID][]timeline.Arg{}
	}
	if t.has(countersGroup) {
		t.counters = newCounters(t)
		t.columns = append(t.columns[:len(t.columns)-1], t.counters.columns...)
	}
}

func (t *calls) followOther(b *model.Batch, e *model.Event, now int64) bool {
	switch {
	case slices.Contains(relate.TaskKinds, e.Kind):
		t.threads[e.Location].timer.Follow(e, uint64(now))
	case e.Kind == model.MetricSample && t.counters != nil:
		t.counters.sample(b, e)
	}
	return false
}

func (t *calls) take(b *model.Batch, e *model.Event, now int64) {
	switch e.Kind {
	case model.Enter:
		t.enter(b, e, now)
	case model.Leave:
		t.leave(b, e, now)
	default:
		call, hasEnded := t.pairDetached(b, e, now)
		if hasEnded {
			t.addDetached(call, now)
		}
	}
}

func (t *calls) pairDetached(b *model.Batch, e *model.Event, now int64) (call relate.DetachedCall[detachedCall], hasEnded bool) {
	if e.Kind == model.DetachedEnter {
		t.detached.Enter(t.Topology, e, detachedCall{now, t.withAttributes(nil, b, e)})
		return call, false
	}
	call, hasEnded = t.detached.Leave(t.Topology, e)
	if !hasEnded {
		t.Ledger.Refuse(e, relate.DetachedStray)
		return call, false
	}
	call.Value.attributes = t.withAttributes(call.Value.attributes, b, e)
	return call, true
}

func (t *calls) enter(b *model.Batch, e *model.Event, now int64) {
	thread := &t.threads[e.Location]
	thread.entered++
	entry := entry{number: thread.entered}
	if open := thread.timer.Open(); len(open) > 0 {
		entry.caller = open[len(open)-1].Region
	}
	thread.timer.Enter(e.Call().Region, uint64(now), entry)
	if t.kept != nil && e.HasPayload() {
		t.kept[callID{e.Location, entry.number}] = t.WithAttributes(nil, b, e)
	}
	if t.counters != nil {
		t.counters.enter(e, entry.number)
	}
}

func (t *calls) leave(b *model.Batch, e *model.Event, now int64) {
	call, entry := t.threads[e.Location].timer.Leave(e.Call(), uint64(now))
	if call == nil {
		return
	}
	r, id := &t.row, callID{e.Location, entry.number}
	r.Call, r.entry, r.at, r.on = *call, entry, e.Location, e.Location
	if t.kept != nil {
		r.attributes = t.WithAttributes(t.kept[id], b, e)
		delete(t.kept, id)
	}
	if t.waits != nil {
		r.wait = t.waits.ofCall(e, entry.number)
	}
	if t.counters != nil {
		t.counters.leave(e, *r)
	} else {
		t.addRow()
	}
}

// addDetached gives a call that belongs to no thread no exclusive time.
func (t *calls) addDetached(call relate.DetachedCall[detachedCall], end int64) {
	if t.counters != nil {
		t.counters.release()
	}
	t.row = callRow{
		Call: relate.Call{Region: call.Region, Start: uint64(call.Value.start), End: uint64(end)},
		at:   call.At, attributes: call.Value.attributes,
	}
	t.addRow()
}

func (t *calls) end() { t.endAt(t.Now) }

// endAt ends the detached calls that are still open.
func (t *calls) endAt(now int64) {
	if t.counters != nil {
		t.counters.release()
	}
	for _, call := range t.detached.Open() {
		t.Ledger.Add(model.Repaired, model.DetachedLeave, relate.DetachedOpen)
		t.addDetached(call, now)
	}
	t.detached = relate.Detached[detachedCall]{}
}
