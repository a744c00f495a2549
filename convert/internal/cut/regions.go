package cut

import (
	"cmp"
	"math"
	"sync"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// KeepRegions is convert.KeepRegions.
func KeepRegions(keep func(model.Ref[model.Region]) bool) *flow.Table {
	f := new(regionFilter)
	t := &flow.Table{Cause: regionFiltered, Concurrent: true, NeedsCalls: true}
	t.Start = func(defs *model.Definitions) error {
		f.start(defs, keep)
		return declareCut(defs)
	}
	t.On[model.Enter], t.On[model.Leave], t.On[model.Point] = f.call, f.call, f.call
	t.On[model.DetachedEnter], t.On[model.DetachedLeave] = f.detached, f.detached
	for _, k := range relate.TaskKinds {
		t.On[k] = f.task
	}
	for _, k := range []model.Kind{model.ParameterString, model.ParameterInt, model.ParameterUint} {
		t.On[k] = f.parameter
	}
	t.On[model.ContextEnter], t.On[model.ContextLeave], t.On[model.ContextSample] = f.context, f.context, f.context
	dropDerived(t)
	t.Skim = func(_ *flow.Record, events []model.Event) int {
		for i := range events {
			e := &events[i]
			isKeptCall := e.Kind <= model.Leave && f.open == nil && !f.gone[e.Call().Region]
			if !isKeptCall && t.On[e.Kind] != nil {
				return i
			}
		}
		return len(events)
	}
	return t
}

type (
	region      = model.Ref[model.Region]
	callContext = model.Ref[model.Context]
)

type regionFilter struct {
	layout  func() *topology.Topology
	gone    []bool        // by region
	parents []callContext // by context, as they were before the removed frames were bridged
	nearest []callContext // by context: itself or its nearest ancestor that stays
	// open says of each open call whether it goes. It is nil if the trace has no parameters, since
	// each leave names its call.
	open flow.PerLocation[relate.Tasks[bool]]
}

func (f *regionFilter) start(defs *model.Definitions, keep func(region) bool) {
	f.gone, f.open = make([]bool, defs.Regions.Len()+1), nil
	f.layout = sync.OnceValue(func() *topology.Topology { return topology.New(defs) })
	if defs.Parameters.Len() > 0 {
		f.open = flow.NewPerLocation[relate.Tasks[bool]](defs)
	}
	for ref := range defs.Regions.All() {
		f.gone[ref] = !keep(ref)
	}
	f.parents, f.nearest = make([]callContext, defs.Contexts.Len()+1), make([]callContext, defs.Contexts.Len()+1)
	known := make([]bool, len(f.nearest))
	for ref, c := range defs.Contexts.All() {
		f.parents[ref] = c.Parent
		if !f.gone[c.Region] {
			f.nearest[ref], known[ref] = ref, true
		}
	}
	var removed []callContext
	for ancestor := range defs.Contexts.All() {
		for removed = removed[:0]; !known[ancestor]; ancestor = f.parents[ancestor] {
			removed, known[ancestor] = append(removed, ancestor), true
		}
		for _, frame := range removed {
			f.nearest[frame] = f.nearest[ancestor]
		}
	}
	for _, c := range defs.Contexts.All() {
		c.Parent = f.nearest[c.Parent]
	}
}

func (f *regionFilter) call(r *flow.Record) error { return f.take(r, r.Event.Call().Region) }

// detached lets a leave follow its enter, whose name it need not repeat.
func (f *regionFilter) detached(r *flow.Record) error {
	open, called := flow.State[relate.Detached[struct{}]](r), r.Event.Link().Region
	if r.Event.Kind == model.DetachedEnter {
		open.Enter(f.layout(), r.Event, struct{}{})
		return f.take(r, called)
	}
	call, _ := open.Leave(f.layout(), r.Event)
	return f.take(r, cmp.Or(call.Region, called))
}

// take takes an event that enters or leaves a call of the region.
func (f *regionFilter) take(r *flow.Record, called region) error {
	if f.gone[called] {
		r.Drop()
	}
	if f.open == nil {
		return nil
	}
	switch e, open := r.Event, f.open.At(r.Event.Location); e.Kind {
	case model.Enter, model.ContextEnter:
		if open.Depth() == relate.MaxDepth {
			return relate.ErrTooDeep
		}
		open.Enter(relate.Subject(e), f.gone[called])
	case model.Leave, model.ContextLeave:
		open.Leave(relate.Subject(e))
	}
	return nil
}

func (f *regionFilter) task(r *flow.Record) error {
	if f.open != nil {
		f.open.At(r.Event.Location).Follow(r.Event)
	}
	return nil
}

func (f *regionFilter) parameter(r *flow.Record) error {
	if f.open == nil {
		return nil
	}
	if open := f.open.At(r.Event.Location); open.Depth() > 0 && open.Frames[open.Depth()-1].Value {
		r.Drop()
	}
	return nil
}

func (f *regionFilter) context(r *flow.Record) error {
	args := r.Event.Context()
	innermost := r.Defs.Contexts.At(args.Context).Region
	if r.Event.Kind == model.ContextLeave {
		return f.take(r, innermost)
	}
	if args.Unwind != math.MaxUint32 {
		// Removed frames are not new any more. The bound ends a cycle among the parents.
		fresh := min(int64(args.Unwind)-1, int64(len(f.parents)))
		for frame := args.Context; frame != 0 && fresh > 0; frame, fresh = f.parents[frame], fresh-1 {
			if f.nearest[frame] != frame {
				args.Unwind--
			}
		}
	}
	if r.Event.Kind == model.ContextEnter {
		return f.take(r, innermost)
	}
	if args.Context != 0 {
		args.Context = f.nearest[args.Context]
		if args.Context == 0 {
			r.Drop()
		}
	}
	return nil
}
