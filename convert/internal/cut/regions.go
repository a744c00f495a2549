package cut

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// KeepRegions is convert.KeepRegions.
func KeepRegions(keep func(model.Ref[model.Region]) bool) *flow.Table {
	f := new(regionFilter)
	t := &flow.Table{Cause: model.Cause{Code: "region-filtered", Reason: "of a region that is not wanted"}, Concurrent: true}
	t.Start = func(defs *model.Definitions) error {
		f.start(defs, keep)
		return declareCut(defs)
	}
	t.On[model.Enter], t.On[model.Leave] = f.enter, f.leave
	t.On[model.Point] = func(r *flow.Record) error {
		if f.gone[r.Event.Call().Region] {
			r.Drop()
		}
		return nil
	}
	for _, k := range []model.Kind{model.ParameterString, model.ParameterInt, model.ParameterUint} {
		t.On[k] = f.parameter
	}
	t.On[model.ContextEnter], t.On[model.ContextLeave], t.On[model.ContextSample] = f.context, f.context, f.context
	dropDerived(t)
	return t
}

type (
	region      = model.Ref[model.Region]
	callContext = model.Ref[model.Context]
)

type regionFilter struct {
	gone    []bool        // by region
	parents []callContext // by context, as they were before the removed frames were bridged
	nearest []callContext // by context: itself or its nearest ancestor that stays
	open    flow.PerLocation[[]region]
}

func (f *regionFilter) start(defs *model.Definitions, keep func(region) bool) {
	f.gone, f.open = make([]bool, defs.Regions.Len()+1), flow.NewPerLocation[[]region](defs)
	for ref := range defs.Regions.All() {
		f.gone[ref] = !keep(ref)
	}
	f.parents, f.nearest = make([]callContext, defs.Contexts.Len()+1), make([]callContext, defs.Contexts.Len()+1)
	known := make([]bool, len(f.nearest))
	for ref, c := range defs.Contexts.All() {
		if f.parents[ref] = c.Parent; !f.gone[c.Region] {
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

func (f *regionFilter) enter(r *flow.Record) error { return f.push(r, r.Event.Call().Region) }

func (f *regionFilter) leave(r *flow.Record) error {
	f.pop(r, r.Event.Call().Region)
	return nil
}

func (f *regionFilter) push(r *flow.Record, entered region) error {
	open := f.open.At(r.Event.Location)
	if *open = append(*open, entered); len(*open) > relate.MaxDepth {
		return relate.ErrTooDeep
	}
	if f.gone[entered] {
		r.Drop()
	}
	return nil
}

func (f *regionFilter) pop(r *flow.Record, left region) {
	open := f.open.At(r.Event.Location)
	// Calls that overlap end close to the top. A Leave without a region ends the innermost.
	for i := len(*open) - 1; i >= max(len(*open)-64, 0); i-- {
		if (*open)[i] == left || left == 0 {
			left = (*open)[i]
			*open = slices.Delete(*open, i, i+1)
			break
		}
	}
	if f.gone[left] {
		r.Drop()
	}
}

func (f *regionFilter) parameter(r *flow.Record) error {
	if open := *f.open.At(r.Event.Location); len(open) > 0 && f.gone[open[len(open)-1]] {
		r.Drop()
	}
	return nil
}

func (f *regionFilter) context(r *flow.Record) error {
	args := r.Event.Context()
	innermost := r.Defs.Contexts.At(args.Context).Region
	if r.Event.Kind == model.ContextLeave {
		f.pop(r, innermost)
		return nil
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
		return f.push(r, innermost)
	}
	if args.Context != 0 {
		if args.Context = f.nearest[args.Context]; args.Context == 0 {
			r.Drop()
		}
	}
	return nil
}

// keptPath follows the call path that the kept events of a location have shown. An event's
// Unwind counts from the event before it, so it has to be renewed when that one was cut.
type keptPath struct {
	current callContext
	stale   bool
}

func isContextEvent(e *model.Event) bool {
	return e.Kind >= model.ContextEnter && e.Kind <= model.ContextSample
}

func (p *keptPath) skip(e *model.Event) { p.stale = p.stale || isContextEvent(e) }

func (p *keptPath) keep(defs *model.Definitions, e *model.Event) {
	if !isContextEvent(e) {
		return
	}
	args := e.Context()
	if e.Kind == model.ContextLeave {
		p.current = defs.Contexts.At(args.Context).Parent
		return
	}
	if p.stale && args.Unwind != math.MaxUint32 {
		shown, frames := framesOf(defs, p.current), framesOf(defs, args.Context)
		for len(shown) > 0 && len(frames) > 0 && shown[len(shown)-1] == frames[len(frames)-1] {
			shown, frames = shown[:len(shown)-1], frames[:len(frames)-1]
		}
		args.Unwind = uint32(1 + len(frames))
	}
	p.current, p.stale = args.Context, false
}

// framesOf returns a call path, innermost first.
func framesOf(defs *model.Definitions, c callContext) (frames []callContext) {
	for ; c != 0 && len(frames) < defs.Contexts.Len(); c = defs.Contexts.At(c).Parent {
		frames = append(frames, c)
	}
	return frames
}
