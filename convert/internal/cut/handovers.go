package cut

import (
	"errors"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var errOtherThread = errors.New("another thread may end a request")

// manyRequests is how many a thread may have open before others are suspected of ending them. It
// bounds the memory that is spent on finding out. A false suspicion costs only time.
const manyRequests = 512

// handovers watches a first pass for signs that threads end each other's requests. The zero value sees none.
type handovers struct {
	hasSiblings []bool // by location
	open        flow.PerLocation[int]
}

// attach makes a table fail with errOtherThread if the requests of a thread do not balance.
func (h *handovers) attach(t *flow.Table) {
	start := t.Start
	t.Start = func(defs *model.Definitions) error {
		h.hasSiblings, h.open = make([]bool, defs.Locations.Len()+1), flow.NewPerLocation[int](defs)
		for _, process := range topology.New(defs).Processes {
			for _, loc := range process.Locations {
				h.hasSiblings[loc] = len(process.Locations) > 1
			}
		}
		return start(defs)
	}
	requests := relate.OperationPart(model.Isend)
	for _, k := range requests.Starts {
		t.On[k] = h.counting(1, t.On[k])
	}
	for _, k := range requests.Ends {
		t.On[k] = h.counting(-1, t.On[k])
	}
}

func (h *handovers) counting(change int, next flow.Handler) flow.Handler {
	return func(r *flow.Record) error {
		if at := r.Event.Location; h.hasSiblings[at] {
			open := h.open.At(at)
			*open += change
			if *open < 0 || *open > manyRequests {
				return errOtherThread
			}
		}
		if next == nil {
			return nil
		}
		return next(r)
	}
}

// suspects reports whether an event is a request that no end in its stream has described, or may
// cancel one of another thread.
func (h *handovers) suspects(e *model.Event) bool {
	if h.hasSiblings == nil || !h.hasSiblings[e.Location] {
		return false
	}
	switch e.Kind {
	case model.IrecvRequest:
		return e.Message().Peer == 0
	case model.CollectiveRequest:
		return e.Collective().Comm == 0
	default:
		return e.Kind == model.RequestCancelled
	}
}
