package relate

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// The causes of the notes on detached calls that lack an end.
var (
	DetachedStray = model.Cause{Code: "detached-stray-leave", Reason: "it ends no open call"}
	DetachedOpen  = model.Cause{Code: "detached-open-call", Reason: "added for a call that was still open at the end of the trace"}
)

// DetachedCall is an open call that belongs to a process, but to none of its threads.
type DetachedCall[T any] struct {
	At     topology.Loc // where it was entered
	Region Region
	Value  T
	serial uint64
}

// Detached pairs each DetachedEnter with its DetachedLeave, which any location of the process may
// record. It takes each process's events in time order. The zero value is empty.
type Detached[T any] struct {
	open    Pending[detachedKey, DetachedCall[T]]
	entered uint64
}

type detachedKey struct {
	process topology.Loc
	link    uint64
}

// Enter takes a DetachedEnter.
func (d *Detached[T]) Enter(t *topology.Topology, e *model.Event, value T) {
	d.entered++
	d.open.Begin(detachedKey{t.Main(e.Location), e.Link().Link}, 0, DetachedCall[T]{e.Location, e.Link().Region, value, d.entered})
}

// Leave takes a DetachedLeave, and returns the latest open call with its link, if there is one.
func (d *Detached[T]) Leave(t *topology.Topology, e *model.Event) (call DetachedCall[T], found bool) {
	return d.open.End(detachedKey{t.Main(e.Location), e.Link().Link}, 0)
}

// Open returns the calls that have not been left, the latest first.
func (d *Detached[T]) Open() []DetachedCall[T] {
	var calls []DetachedCall[T]
	for begun := range d.open.All() {
		calls = append(calls, begun.Value)
	}
	slices.SortFunc(calls, func(a, b DetachedCall[T]) int { return cmp.Compare(b.serial, a.serial) })
	return calls
}
