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
	half    *Half
	arrival uint64
}

var halfArrow = model.Cause{Code: "unmatched-arrow", Reason: "ends of arrows whose other end was not found"}

// AddArrow takes an ArrowTail or an ArrowHead. Either may come first.
func (m *Messages) AddArrow(b *model.Batch, e *model.Event, now int64) {
	this, args := m.newHalf(e.Location, now), e.Link()
	this.IsSend = e.Kind == model.ArrowTail
	if args.Region != 0 {
		this.Name = m.trace.Region(args.Region).Name
	} else {
		this.Name = m.trace.Intern(arrowCategory)
	}
	m.keepAttributes(this, b, e)
	other, found := m.arrows.End(arrowEnd{args.Link, !this.IsSend}, 0)
	if !found {
		m.ends++
		m.arrows.Begin(arrowEnd{args.Link, this.IsSend}, 0, waitingEnd{this, m.ends})
	}
	m.show(this, other.half)
}

func (m *Messages) endArrows() {
	fault.Warn(m.trace.Ledger, halfArrow, int64(m.arrows.Len()), "")
	byArrival := func(a, b *relate.Begun[arrowEnd, waitingEnd]) int {
		return cmp.Compare(a.Value.arrival, b.Value.arrival)
	}
	for _, end := range slices.SortedFunc(m.arrows.All(), byArrival) {
		m.pairs.Unmatched(end.Value.half)
		m.trace.Spill()
	}
}
