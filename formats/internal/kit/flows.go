package kit

import (
	"cmp"
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// Step is the part that an event plays in a flow: a chain of arrows under one key.
type Step model.Kind

// The steps. On its way to the sort, a step is an ArrowTail with one of these as its Origin.
const (
	FlowStarts Step = 1 + iota
	FlowPasses
	FlowEnds
)

// maxFlow is how many steps with one key are put in time order among themselves.
const maxFlow = 1 << 16

var (
	loneStep    = model.Cause{Code: "flow-end-alone", Reason: "ends of flows that have no other end, and so give no arrow"}
	repeatedEnd = model.Cause{Code: "flow-end-repeated", Reason: "further ends of a flow, whose arrow leads to its first end only"}
)

// Flow adds a step of a flow, in any order. Each two steps that follow one another in time become
// an arrow. The key holds in all files, and is free again after the flow's end. The result takes
// attributes, and must not be changed otherwise.
func (f *File) Flow(step Step, at location, time, key uint64, name model.Ref[model.Region]) *model.Event {
	if f.facts != nil {
		f.facts.isUnsorted = true
	}
	e := f.Add(model.ArrowTail, at, time)
	e.Origin = model.Kind(step)
	*e.Link() = model.LinkArgs{Link: key, Region: name}
	return e
}

func isStep(e *model.Event) bool { return e.Kind == model.ArrowTail && e.Origin != 0 }

// flows makes arrows of steps. It sorts them by key, so that memory does not grow with their number.
type flows struct {
	sorter   *scratch.Sorter // nil until the first step
	findings *model.Ledger
	steps    model.Batch // of one key
	arrows   model.Batch
	links    uint64
}

// exchange puts a step's key where the sort looks for its time, or back.
func exchange(e *model.Event) { e.Time, e.Link().Link = e.Link().Link, e.Time }

func (w *flows) add(ctx context.Context, b *model.Batch, e *model.Event) (err error) {
	if w.sorter == nil {
		w.sorter, err = scratch.NewSorter(scratch.Folder(ctx), 1)
		if err != nil {
			return err
		}
	}
	exchange(e)
	return w.sorter.Add(ctx, 0, b, e)
}

// finish gives the ends of all arrows to take.
func (w *flows) finish(ctx context.Context, take func(*model.Batch) error) error {
	if w.sorter == nil {
		return nil
	}
	if err := w.sorter.Finish(ctx); err != nil {
		return err
	}
	err := drain(ctx, w.sorter.Reader(0, 1024), func(b *model.Batch) error {
		defer w.arrows.Reset()
		for i := range b.Events {
			e, held := &b.Events[i], w.steps.Events
			exchange(e)
			if len(held) == maxFlow || len(held) > 0 && held[0].Link().Link != e.Link().Link {
				w.connect()
			}
			w.steps.Append(b, e)
		}
		return take(&w.arrows)
	})
	if err != nil {
		return err
	}
	w.connect()
	return take(&w.arrows)
}

func (w *flows) close() {
	if w.sorter != nil {
		_ = w.sorter.Close() // scratch space only
	}
}

// connect makes the arrows of one key.
func (w *flows) connect() {
	defer w.steps.Reset()
	steps := w.steps.Events
	isStart := func(e model.Event) bool { return Step(e.Origin) == FlowStarts }
	slices.SortStableFunc(steps, func(a, b model.Event) int { return cmp.Compare(a.Time, b.Time) })
	// A start that is the only one comes first, whatever the clocks of its ends say.
	if first := slices.IndexFunc(steps, isStart); first > 0 && !slices.ContainsFunc(steps[first+1:], isStart) {
		start := steps[first]
		copy(steps[1:], steps[:first])
		steps[0] = start
	}
	var tail *model.Event
	var alone, repeated int64
	before := w.links
	for i := range steps {
		e := &steps[i]
		switch {
		case isStart(*e):
			alone++ // until an arrow starts there
		case tail != nil:
			if isStart(*tail) {
				alone--
			}
			w.links++
			w.addEnd(model.ArrowTail, tail)
			w.addEnd(model.ArrowHead, e)
		case w.links > before:
			repeated++
			continue
		default:
			alone++
			continue
		}
		tail = e
		if Step(e.Origin) == FlowEnds {
			tail = nil
		}
	}
	fault.Warn(w.findings, loneStep, alone, "")
	fault.Warn(w.findings, repeatedEnd, repeated, "")
}

func (w *flows) addEnd(kind model.Kind, step *model.Event) {
	w.arrows.Append(&w.steps, step)
	e := &w.arrows.Events[len(w.arrows.Events)-1]
	e.Kind, e.Origin, e.Link().Link = kind, 0, w.links
}
