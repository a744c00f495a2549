package write

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/internal/deadlock"
	"github.com/tracecvt/tracecvt/model"
)

// avoidDeadlocks takes out what the converter would get stuck at. It stops reading a process at a
// receive until the send has begun, and at any collective until all members have entered. It aborts
// if all processes wait.
func (p *planner) avoidDeadlocks(ctx context.Context) error {
	// Instances are left out for all members or for none, or the later ones would not line up. So
	// what the check finds counts only afterwards.
	var stuck []deadlock.Wait
	check := deadlock.New(p.comms.defs, p.topology, func(chain []deadlock.Wait) int {
		// A collective is given up rather than a message.
		i := slices.IndexFunc(chain, func(w deadlock.Wait) bool { return w.IsCollective() })
		if i < 0 {
			i = len(chain) - 1
		}
		stuck = append(stuck, chain[i])
		return i
	})
	err := p.steps.Replay(ctx, 0, func(b *model.Batch) error {
		for i := range b.Events {
			if step := &b.Events[i]; !p.isLeftOut(step) {
				check.Add(step, step.Time)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	check.End()
	for _, wait := range stuck {
		if wait.IsCollective() {
			p.broken[instanceKey{wait.Event.Collective().Comm, int(wait.ID)}] = true
		} else {
			p.refused[wait.ID] = true
		}
	}
	return nil
}

func (p *plan) isLeftOut(step *model.Event) bool {
	if step.Kind == model.CollectiveEnd {
		return p.broken[instanceKey{step.Collective().Comm, int(step.Time)}]
	}
	return p.refused[step.Time]
}
