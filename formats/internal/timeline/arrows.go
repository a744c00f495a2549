package timeline

import (
	"cmp"
	"slices"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

type arrowEnd struct {
	link   uint64
	isTail bool
}

type waitingEnd struct {
	half    half
	arrival uint64
}

var halfArrow = model.Cause{Code: "unmatched-arrow", Reason: "ends of arrows whose other end was not found"}

// matchArrow takes an ArrowTail or an ArrowHead. Either may come first.
func (m *Messages) matchArrow(e *model.Event) {
	this, other := m.addHalf(e, e.Kind == model.ArrowTail, false)
	this.named = new(named)
	earlier, found := m.arrows.End(arrowEnd{e.Link().Link, !this.IsSend}, 0)
	if !found {
		m.ends++
		m.arrows.Begin(arrowEnd{e.Link().Link, this.IsSend}, 0, waitingEnd{*this, m.ends})
	}
	*other = earlier.half
}

func (m *Messages) endArrows() {
	fault.Warn(m.trace.Ledger, halfArrow, int64(m.arrows.Len()), "")
	byArrival := func(a, b *relate.Begun[arrowEnd, waitingEnd]) int {
		return cmp.Compare(a.Value.arrival, b.Value.arrival)
	}
	for _, end := range slices.SortedFunc(m.arrows.All(), byArrival) {
		m.giveUp(end.Value.half)
	}
}
