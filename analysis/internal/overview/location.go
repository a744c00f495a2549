package overview

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// location adds the events of one location to the timeline, the matrix and the curves.
type location struct {
	*Overview
	lanes    []lane // the innermost call, and then any depths
	calls    relate.Stack[class]
	inMPI    int // how many of the open calls
	counters recorder
}

func (o *Overview) newLocation(loc topology.Loc) model.Writer {
	l := &location{Overview: o, counters: recorder{curves: o.curves}}
	for _, r := range o.rowsOf[loc] {
		l.lanes = append(l.lanes, newLane(r, o.axis))
	}
	return l
}

func (l *location) Write(b *model.Batch) error {
	for i := range b.Events {
		switch e := &b.Events[i]; e.Kind {
		case model.Enter:
			region := e.Call().Region
			l.calls.Enter(region, l.classes.of[region])
			if l.classes.activities[region] == relate.InMPI {
				l.inMPI++
			}
			l.show(e.Time)
		case model.Leave:
			call, found := l.calls.LeaveCall(e.Call())
			if found && l.classes.activities[call.Region] == relate.InMPI {
				l.inMPI--
			}
			l.show(e.Time)
		case model.Send:
			if relate.IsHalf(e) {
				l.matrix.add(e)
			}
		case model.MetricSample:
			l.counters.take(e, b.Values(e))
		}
	}
	return nil
}

// show tells the lanes that the open calls have changed.
func (l *location) show(now uint64) {
	open := l.calls.Frames
	for i := range l.lanes {
		lane := &l.lanes[i]
		depth := lane.row.depth
		if depth == 0 {
			depth = len(open)
			// What runs beneath an MPI call is that call's time.
			for l.inMPI > 0 && l.classes.activities[open[depth-1].Region] != relate.InMPI {
				depth--
			}
		}
		if depth == 0 || depth > len(open) {
			lane.change(now, 0, noCall)
		} else {
			lane.change(now, open[depth-1].Region, open[depth-1].Value)
		}
	}
}

func (l *location) Close() error {
	for i := range l.lanes {
		l.lanes[i].close()
	}
	l.counters.close()
	return nil
}
