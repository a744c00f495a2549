package convert

import (
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/model"
)

// callPath is the stack of one location, as calling contexts have shown it.
type callPath struct {
	open []contextFrame
	next []model.Ref[model.Context] // scratch
}

type contextFrame struct {
	context  model.Ref[model.Context]
	inferred bool // no ContextEnter announced it, so no ContextLeave will end it
}

// lowerContexts turns the differences between successive call paths into Enter and Leave.
func lowerContexts(l *lowering) {
	if l.takes(model.ContextEnter) || !l.takes(model.Enter, model.Leave) {
		return
	}
	l.usesUp[model.DefContext] = "calling contexts became calls"
	paths := newPerLocation[callPath](l.defs)
	l.table.On[model.ContextSample] = func(r *Record) error {
		if args := r.Event.Context(); args.Unwind != 0 {
			paths.at(r.Event.Location).moveTo(r, args.Context, args.Unwind)
		}
		r.remove(model.Rewritten, "written as the calls that changed since the sample before")
		return nil
	}
	l.table.On[model.ContextEnter] = func(r *Record) error {
		path, args := paths.at(r.Event.Location), *r.Event.Context()
		if args.Unwind != math.MaxUint32 {
			args.Unwind = max(args.Unwind, 2) - 1 // seen from the parent
		}
		path.moveTo(r, r.Defs.Contexts.At(args.Context).Parent, args.Unwind)
		path.open = append(path.open, contextFrame{context: args.Context})
		becomeCall(r, model.Enter, args.Context)
		return nil
	}
	l.table.On[model.ContextLeave] = func(r *Record) error {
		path, left := paths.at(r.Event.Location), r.Event.Context().Context
		if n := len(path.open); n == 0 || path.open[n-1].context != left {
			path.moveTo(r, left, 1)
		}
		path.open = path.open[:max(len(path.open)-1, 0)]
		becomeCall(r, model.Leave, left)
		return nil
	}
	l.table.Finish = func(r *Record) error {
		for _, loc := range r.Locations() {
			for path := paths[loc]; path != nil && len(path.open) > 0 && path.open[len(path.open)-1].inferred; {
				path.leave(r, loc)
			}
		}
		return nil
	}
}

func becomeCall(r *Record, kind model.Kind, context model.Ref[model.Context]) {
	r.Event.Become(kind)
	r.Event.Call().Region = r.Defs.Contexts.At(context).Region
}

// moveTo makes the path that ends in context the open one. Its unwind-1 innermost frames are
// entered anew even if they were open.
func (p *callPath) moveTo(r *Record, context model.Ref[model.Context], unwind uint32) {
	p.next = p.next[:0]
	// The bound ends a cycle among the parents.
	for ; context != 0 && len(p.next) < r.Defs.Contexts.Len(); context = r.Defs.Contexts.At(context).Parent {
		p.next = append(p.next, context)
	}
	slices.Reverse(p.next)
	kept := 0
	for kept < min(len(p.open), len(p.next)) && p.open[kept].context == p.next[kept] {
		kept++
	}
	if unwind != math.MaxUint32 {
		kept = int(min(int64(kept), max(int64(len(p.next))-int64(unwind-1), 0)))
	}
	for len(p.open) > kept {
		p.leave(r, r.Event.Location)
	}
	for _, entered := range p.next[kept:] {
		p.open = append(p.open, contextFrame{entered, true})
		r.Insert(call(model.Enter, r.Event.Location, r.Event.Time, r.Defs.Contexts.At(entered).Region))
		r.note(model.Repaired, model.Enter, "added, with its Leave, for an outer frame of a calling context")
	}
}

func (p *callPath) leave(r *Record, at location) {
	top := len(p.open) - 1
	r.Insert(call(model.Leave, at, r.Event.Time, r.Defs.Contexts.At(p.open[top].context).Region))
	p.open = p.open[:top]
}
