// Package causal works out how much to delay each process of a trace, so that no message arrives
// before it was sent and no barrier is left before all have entered. A process has one delay,
// which starts at zero, never shrinks, and applies to all of its later events.
//
// There is no model of drift, and collectives other than blocking barriers shift nothing. Unmatched
// messages, those within one process, and members that never reach a barrier delay nobody. Where
// messages wait for one another in a cycle, the earliest wait is given up, with a warning.
package causal

import (
	"sort"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Delays is the correction of one trace. It may be shared between goroutines.
type Delays struct {
	Topology *topology.Topology
	// Cycles counts the waits that were given up because they waited for one another.
	Cycles int64
	// Longest is the most ticks by which one wait was made longer.
	Longest uint64

	byRank     [][]shift
	byLocation [][]ownShift
}

// shift raises the delay of a process for the events after a recorded time.
type shift struct{ time, delay uint64 }

// ownShift does so for the events of one location from a position on. It decides among the events
// at the very tick of a shift, of which those before the one that caused it must not move.
type ownShift struct {
	shift
	position position
}

// Matters reports whether [Waits] needs events of the kind.
func Matters(k model.Kind) bool { return matters[k] }

var (
	// hasPosition marks the kinds that can cause a delay or be waited for.
	hasPosition = [256]bool{model.Send: true, model.Isend: true, model.Recv: true, model.Irecv: true, model.Collective: true, model.CollectiveBegin: true}
	matters     = func() [256]bool {
		all := hasPosition
		all[model.CollectiveEnd], all[model.IrecvRequest], all[model.IsendComplete], all[model.RequestCancelled] = true, true, true, true
		return all
	}()
)

// position orders the events of a location. Messages and the starts of collective operations have
// even numbers. All else has the odd number after them, so that the positions do not depend on
// which other events are seen, or on whether the end of an operation has a record of its own.
type position uint64

func (p *position) advance(k model.Kind) position {
	if !hasPosition[k] {
		return *p + 1
	}
	*p += 2
	return *p
}

// Shifts returns how often the process of a rank was delayed, and by how many ticks in all.
func (d *Delays) Shifts(rank int) (count int, total uint64) {
	shifts := d.byRank[rank]
	if len(shifts) == 0 {
		return 0, 0
	}
	return len(shifts), shifts[len(shifts)-1].delay
}

// Corrected returns what becomes of a recorded time at a location.
func (d *Delays) Corrected(at topology.Loc, time uint64) uint64 {
	shifts := d.shiftsOf(at)
	if n := sort.Search(len(shifts), func(i int) bool { return shifts[i].time >= time }); n > 0 {
		return relate.Plus(time, shifts[n-1].delay)
	}
	return time
}

func (d *Delays) shiftsOf(at topology.Loc) []shift {
	if rank := d.Topology.Rank(at); rank >= 0 {
		return d.byRank[rank]
	}
	return nil
}

// Cursor corrects the events of one location, in order.
type Cursor struct {
	shifts   []shift
	own      []ownShift
	position position
	delay    uint64
}

// Cursor returns a cursor before the first event of a location.
func (d *Delays) Cursor(at topology.Loc) *Cursor {
	return &Cursor{shifts: d.shiftsOf(at), own: d.byLocation[at]}
}

// Next returns the corrected time of the location's next event.
func (c *Cursor) Next(e *model.Event) uint64 {
	p := c.position.advance(e.Kind)
	for ; len(c.own) > 0 && c.own[0].position <= p && c.own[0].time <= e.Time; c.own = c.own[1:] {
		c.delay = max(c.delay, c.own[0].delay)
	}
	for ; len(c.shifts) > 0 && c.shifts[0].time < e.Time; c.shifts = c.shifts[1:] {
		c.delay = max(c.delay, c.shifts[0].delay)
	}
	return relate.Plus(e.Time, c.delay)
}

// End returns the corrected time at which the event that Next has just taken ends.
func (c *Cursor) End(recorded uint64) uint64 {
	delay := c.delay
	if n := sort.Search(len(c.shifts), func(i int) bool { return c.shifts[i].time >= recorded }); n > 0 {
		delay = max(delay, c.shifts[n-1].delay)
	}
	// If it is a barrier, its own end may have caused a shift.
	if i := sort.Search(len(c.own), func(i int) bool { return c.own[i].time >= recorded }); i < len(c.own) {
		if own := c.own[i]; own.time == recorded && own.position%2 == 1 {
			delay = max(delay, own.delay)
		}
	}
	return relate.Plus(recorded, delay)
}
