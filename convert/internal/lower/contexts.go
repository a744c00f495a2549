package lower

import (
	"slices"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var (
	becameCalls = model.Cause{Code: "contexts-as-calls", Reason: "calling contexts became calls"}
	sampleSpent = model.Cause{Code: "sample-as-calls", Reason: "written as the calls that changed since the sample before"}
	outerFrame  = model.Cause{Code: "outer-frame", Reason: "added, with its Leave, for an outer frame of a calling context"}
)

type contextRef = model.Ref[model.Context]

// callPath is the stack of one location, as calling contexts have shown it.
type callPath struct {
	relate.Stack[contextFrame]
	next []contextRef // scratch
}

type contextFrame struct {
	context    contextRef
	isInferred bool // no ContextEnter announced it, so no ContextLeave will end it
}

// contexts turns the differences between successive call paths into Enter and Leave.
func contexts(l *lowering) {
	if l.takes(model.ContextEnter) || !l.takes(model.Enter, model.Leave) {
		return
	}
	l.UsesUp[model.DefContext] = becameCalls
	paths := flow.NewPerLocation[callPath](l.defs)
	l.on[model.ContextSample] = func(r *flow.Record) error {
		if args := r.Event.Context(); args.Unwind != 0 {
			paths.At(r.Event.Location).moveTo(r, args.Context, args.Unwind)
		}
		r.Remove(model.Rewritten, sampleSpent)
		return nil
	}
	l.on[model.ContextEnter] = func(r *flow.Record) error {
		path, args := paths.At(r.Event.Location), *r.Event.Context()
		if args.Unwind != model.UnknownUnwind {
			args.Unwind = max(args.Unwind, 2) - 1 // seen from the parent
		}
		entered := r.Defs.Contexts.At(args.Context)
		path.moveTo(r, entered.Parent, args.Unwind)
		path.Enter(entered.Region, contextFrame{context: args.Context})
		becomeCall(r, model.Enter, args.Context)
		return nil
	}
	l.on[model.ContextLeave] = func(r *flow.Record) error {
		path, left := paths.At(r.Event.Location), r.Event.Context().Context
		if path.Depth() == 0 || path.innermost().context != left {
			path.moveTo(r, left, 1)
		}
		if path.Depth() > 0 {
			path.Pop()
		}
		becomeCall(r, model.Leave, left)
		return nil
	}
	// Nothing may follow the end of a thread.
	l.on[model.ThreadEnd] = func(r *flow.Record) error {
		paths[r.Event.Location].leaveInferred(r, r.Event.Location)
		return nil
	}
	l.on[model.ProgramEnd] = l.on[model.ThreadEnd]
	l.Table.Finish = func(r *flow.Record) error {
		for _, loc := range r.Locations() {
			paths[loc].leaveInferred(r, loc)
		}
		return nil
	}
}

func becomeCall(r *flow.Record, kind model.Kind, context contextRef) {
	r.Event.Become(kind)
	r.Event.Call().Region = r.Defs.Contexts.At(context).Region
}

func (p *callPath) innermost() contextFrame { return p.Frames[p.Depth()-1].Value }

// moveTo makes the path that ends in context the open one. Its unwind-1 innermost frames are
// entered anew even if they were open.
func (p *callPath) moveTo(r *flow.Record, context contextRef, unwind uint32) {
	isOpen := p.Depth() > 0 && p.innermost().context == context
	if isOpen && (unwind == 1 || unwind == model.UnknownUnwind) { // spares each call of a deep recursion the walk
		return
	}
	p.next = p.next[:0]
	// The bound ends a cycle among the parents.
	for ; context != 0 && len(p.next) < r.Defs.Contexts.Len(); context = r.Defs.Contexts.At(context).Parent {
		p.next = append(p.next, context)
	}
	slices.Reverse(p.next)
	keepable := min(p.Depth(), len(p.next))
	if unwind != model.UnknownUnwind {
		old := int64(len(p.next)) - int64(unwind-1)
		keepable = min(keepable, int(max(old, 0)))
	}
	kept := 0
	for kept < keepable && p.Frames[kept].Value.context == p.next[kept] {
		kept++
	}
	for p.Depth() > kept {
		p.leave(r, r.Event.Location)
	}
	for _, entered := range p.next[kept:] {
		region := r.Defs.Contexts.At(entered).Region
		p.Enter(region, contextFrame{entered, true})
		r.Insert(call(model.Enter, r.Event.Location, r.Event.Time, region))
		r.Note(model.Repaired, model.Enter, outerFrame)
	}
}

func (p *callPath) leave(r *flow.Record, at flow.Location) {
	r.Insert(call(model.Leave, at, r.Event.Time, p.Pop().Region))
}

// leaveInferred does nothing for a location without a path.
func (p *callPath) leaveInferred(r *flow.Record, at flow.Location) {
	for p != nil && p.Depth() > 0 && p.innermost().isInferred {
		p.leave(r, at)
	}
}
