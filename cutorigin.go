package tracecvt

import (
	"fmt"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// originWarnings returns the table that follows a cut of the source, and says if its ranks or its
// times no longer are those of the whole.
func (c *parsedCut) originWarnings(source *model.Definitions) *convert.Table {
	const advice = "; --keep-origin keeps those of the whole trace in tables, viewers and stats"
	renumbered := model.Cause{Code: "ranks-renumbered", Reason: "the ranks are numbered anew from 0" + advice}
	moved := model.Cause{Code: "origin-moved", Reason: "times count from the start of the cut" + advice}
	var hasWarned bool
	t := &convert.Table{Start: func(*model.Definitions) error {
		hasWarned = false
		return nil
	}}
	t.On[model.DefLocation] = func(r *convert.Record) error { // only handlers reach the ledger
		if hasWarned {
			return nil
		}
		hasWarned = true
		if example := firstRenumbered(source, r.Defs); example != "" {
			fault.Warn(r.Ledger, renumbered, 1, example)
		}
		if example, hasMoved := c.movedOrigin(&source.Clock, &r.Defs.Clock); hasMoved {
			fault.Warn(r.Ledger, moved, 1, example)
		}
		return nil
	}
	return t
}

func firstRenumbered(source, cut *model.Definitions) (example string) {
	before := topology.New(source)
	for _, p := range topology.New(cut).Processes {
		if main := p.Locations[0]; int(main) <= source.Locations.Len() && before.Number(main) != p.Number {
			return fmt.Sprintf("rank %d is now %d", before.Number(main), p.Number)
		}
	}
	return ""
}

// movedOrigin cannot know the start of a trace that declares none: that is whichever event comes first.
func (c *parsedCut) movedOrigin(source, cut *model.Clock) (example string, hasMoved bool) {
	if !source.HasRange {
		return "", c.from != convert.Moment{} || len(c.Ranks)+len(c.Locations) > 0
	}
	if c.from == (convert.Moment{}) || cut.Start <= source.Start {
		return "", false
	}
	return fmt.Sprintf("%v is now 0", time.Duration(source.Nanoseconds(cut.Start-source.Start))), true
}
