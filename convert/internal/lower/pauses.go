package lower

import (
	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

// pauses keeps the pauses of the measurement as comments, so that a replay does not take them for computation.
func pauses(l *lowering) {
	if l.takes(model.Measurement) || !l.takes(model.Comment) {
		return
	}
	l.on[model.Measurement] = func(r *flow.Record) error {
		if text := replaying.PauseComment(l.topology, r.Event); text != nil {
			r.Event.Become(model.Comment)
			r.Batch.SetData(r.Event, text)
		}
		return nil
	}
}
