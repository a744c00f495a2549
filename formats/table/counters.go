package table

import (
	"strings"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

const (
	// mostCounters bounds the width of a table: TAU makes a counter of each call path that sends.
	mostCounters = 256
	// mostHeld bounds the rows that wait for a sample, in a trace whose time stands still.
	mostHeld = 1 << 14
)

var tooManyCounters = model.Cause{Code: "too-many-counters", Reason: "counters beyond the first 256 get no column (see --table metrics)"}

// counters gives each call the increase of the counters that are sampled at both of its ends. Score-P
// records a sample just before its enter or leave, and others just after, so what counts is the same time.
type counters struct {
	calls    *calls
	columns  []column
	columnOf map[model.Ref[model.Counter]]int
	threads  []sampledThread // by location
	open     map[callID]*sampledCall
	held     []callRow // those that have ended at the time below
	heldTime uint64
	spare    []*sampledCall
}

// readings has a value or null for each column, as far as it reaches.
type readings []model.Value

func (r readings) at(column int) model.Value {
	if column >= len(r) {
		return null
	}
	return r[column]
}

func (r *readings) set(column int, v model.Value) {
	for len(*r) <= column {
		*r = append(*r, null)
	}
	(*r)[column] = v
}

type sampledCall struct{ entered, left readings }

type sampledThread struct {
	time    uint64
	sampled readings    // at that time
	waiting []*readings // of the ends of calls at that time
	sums    readings    // of the counters whose values are increases
}

// newCounters makes one column of all counters with one name, since each process may define its own.
func newCounters(t *calls) *counters {
	c := &counters{
		calls: t, columnOf: map[model.Ref[model.Counter]]int{},
		threads: make([]sampledThread, len(t.threads)), open: map[callID]*sampledCall{},
	}
	byName := map[string]int{} // in lower case, as SQL compares them
	for ref, counter := range t.Defs.Counters.All() {
		name := t.Text(t.Of(model.DefCounter, uint32(ref))) + "_increase"
		index, known := byName[strings.ToLower(name)]
		if !known && len(c.columns) == mostCounters {
			fault.Warn(t.Ledger, tooManyCounters, 1, "")
			continue
		}
		if !known {
			index = len(c.columns)
			byName[strings.ToLower(name)] = index
			c.columns = append(c.columns, further(countersGroup, name, intColumn, func() model.Value { return c.increase(index) }))
		}
		if counter.Type.IsFloat() {
			c.columns[index].kind = numberColumn
		}
		c.columnOf[ref] = index
	}
	return c
}

// increase is negative where a counter falls, as one of memory in use does.
func (c *counters) increase(column int) model.Value {
	call := c.calls.row.counters
	if call == nil || call.entered.at(column) == null || call.left.at(column) == null {
		return null
	}
	increase, _ := relate.Increase(call.entered[column], call.left[column])
	if increase.Type.IsFloat() && c.columns[column].kind == intColumn { // its definition has promised integers
		return timeline.Int(int64(increase.Float()))
	}
	return increase
}

// advance returns the state of an event's location, at the event's time.
func (c *counters) advance(e *model.Event) *sampledThread {
	if e.Time != c.heldTime {
		c.release()
		c.heldTime = e.Time
	}
	thread := &c.threads[e.Location]
	if e.Time != thread.time {
		thread.time, thread.sampled, thread.waiting = e.Time, thread.sampled[:0], thread.waiting[:0]
	}
	return thread
}

func (c *counters) sample(b *model.Batch, e *model.Event) {
	thread, defs := c.advance(e), c.calls.Defs
	metric, values := defs.Metrics.At(e.Metric().Metric), b.Values(e)
	if !relate.DescribesRecorder(metric, e.Location) {
		return
	}
	for i, ref := range metric.Counters[:min(len(metric.Counters), len(values))] {
		column, hasColumn := c.columnOf[ref]
		if !hasColumn {
			continue
		}
		value := values[i]
		if counter := defs.Counters.At(ref); relate.IsIncrease(counter) {
			value = thread.total(column, counter, value)
		}
		thread.sampled.set(column, value)
		for _, end := range thread.waiting {
			if end.at(column) == null {
				end.set(column, value)
			}
		}
	}
}

// total adds an increase, and returns the sum of those that lie before now.
func (t *sampledThread) total(column int, counter *model.Counter, increase model.Value) model.Value {
	before := t.sums.at(column)
	t.sums.set(column, relate.Sum(before, increase))
	if relate.DescribesFuture(counter) {
		return relate.Sum(before, model.Value{})
	}
	return t.sums[column]
}

// read gives one end of a call the samples of its time, those so far and those to come.
func (t *sampledThread) read(end *readings) {
	*end = append((*end)[:0], t.sampled...)
	t.waiting = append(t.waiting, end)
}

func (c *counters) enter(e *model.Event, number uint64) {
	thread := c.advance(e)
	if len(c.spare) == 0 {
		c.spare = append(c.spare, new(sampledCall))
	}
	call := c.spare[len(c.spare)-1]
	c.spare = c.spare[:len(c.spare)-1]
	thread.read(&call.entered)
	c.open[callID{e.Location, number}] = call
}

func (c *counters) leave(e *model.Event, row callRow) {
	thread, id := c.advance(e), callID{e.Location, row.number}
	row.counters = c.open[id]
	delete(c.open, id)
	thread.read(&row.counters.left)
	c.held = append(c.held, row)
	if len(c.held) == mostHeld {
		c.release()
	}
}

// release writes the rows that have waited for samples.
func (c *counters) release() {
	for _, row := range c.held {
		c.calls.row = row
		c.calls.addRow()
		c.spare = append(c.spare, row.counters)
		thread := &c.threads[row.at]
		thread.waiting = thread.waiting[:0]
	}
	c.held = c.held[:0]
}
