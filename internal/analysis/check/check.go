// Package check finds the faults of a trace in any format.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func run(ctx context.Context, source model.Source, options convert.Options, replays bool) (*result.Check, error) {
	if len(options.Tables) > 0 {
		return nil, errors.New("a check reads a trace as it is, and takes no handler tables")
	}
	// The pipeline's own salvage would mend the calls that are to be judged.
	options.Salvage = false
	c := new(checker)
	ledger, err := convert.Copy(ctx, &consume.InOrder{Takes: needs(), Start: c.start, Take: c.take}, fault.Salvaged(source), options)
	if err != nil {
		return nil, err
	}
	if err := c.judgeCalls(relate.NewFirstPass(ctx, source, options.Jobs)); err != nil {
		return nil, err
	}
	if c.isCrowded {
		if err := c.pairInShares(ctx, source, options); err != nil {
			return nil, err
		}
	}
	c.finish()
	if replays {
		if err := c.replay(ctx, source, options); err != nil {
			return nil, err
		}
	}
	return c.report(ledger), nil
}

func needs() model.Needs {
	all := consume.Everything()
	all.Matchable, all.EarlyDetails = true, true
	return all
}

// checker sees all events in time order.
type checker struct {
	defs      *model.Definitions
	topology  *topology.Topology
	locations []location
	// nameless says, by reference, which regions lack a definition that would give them a name.
	nameless []bool
	messages
	collectives
	spells   relate.Spells
	events   int64
	earliest uint64
	found    [ruleCount]cases
}

// location is what has been seen of one location.
type location struct {
	events   uint64
	lastTime uint64
	calls    relate.Tasks[struct{}]
	// isIrregular says that its calls do not simply nest. They are then no longer followed.
	isIrregular bool
	ended       bool
}

// cases counts the breaches of one rule.
type cases struct {
	count   int64
	example string
	at      topology.Loc
	time    uint64
	timed   bool
	waits   []result.Wait
}

// note counts one case at an event. It calls describe only for the example.
func (c *checker) note(r rule, at topology.Loc, time uint64, describe func() string) {
	c.noteMany(r, 1, at, time, describe)
}

func (c *checker) noteMany(r rule, count int64, at topology.Loc, time uint64, describe func() string) {
	c.found[r].add(count, at, time, describe)
}

// add keeps the earliest case as the example.
func (found *cases) add(count int64, at topology.Loc, time uint64, describe func() string) {
	if found.count == 0 || time < found.time {
		*found = cases{count: found.count, example: describe(), at: at, time: time, timed: true}
	}
	found.count += count
}

// noteUntimed counts one case that concerns a location as a whole, or a definition if at is 0.
func (c *checker) noteUntimed(r rule, at topology.Loc, example string) {
	c.note(r, at, 0, func() string { return example })
	c.found[r].timed = false
}

func (c *checker) start(defs *model.Definitions, _ *model.Ledger) error {
	c.defs, c.topology = defs, topology.New(defs)
	c.locations = make([]location, defs.Locations.Len()+1)
	c.spells = relate.NewSpells(&defs.Clock)
	c.resetPairs()
	c.startCollectives()
	c.checkDefinitions()
	return nil
}

func (c *checker) take(b *model.Batch) error {
	for i := range b.Events {
		e := &b.Events[i]
		if e.Kind.IsDerived() {
			continue
		}
		l := &c.locations[e.Location]
		c.checkTime(l, e)
		if check := eventChecks[e.Kind]; check != nil {
			check(c, l, e)
		}
	}
	return nil
}

var eventChecks = [256]func(*checker, *location, *model.Event){
	model.Enter: (*checker).enter, model.ContextEnter: (*checker).enter,
	model.Leave: leave, model.ContextLeave: leave,
	model.ThreadTaskSwitch: followTask, model.OmpTaskSwitch: followTask,
	model.ThreadTeamBegin: followTask, model.ThreadTeamEnd: followTask,
	model.ThreadBegin: markThread, model.ThreadEnd: markThread,
	model.Send: (*checker).pair, model.Recv: (*checker).pair,
	model.Isend: (*checker).pair, model.IrecvRequest: (*checker).pair,
	model.Irecv: (*checker).pair, model.IsendComplete: (*checker).pair, model.RequestCancelled: (*checker).pair,
	model.Collective: (*checker).collective, model.CollectiveBegin: (*checker).collective, model.CollectiveEnd: (*checker).collective,
	model.CollectiveRequest: (*checker).collective, model.CollectiveComplete: (*checker).collective,
}

func (c *checker) checkTime(l *location, e *model.Event) {
	if c.events == 0 || e.Time < c.earliest {
		c.earliest = e.Time
	}
	if e.Time < l.lastTime && e.Location != 0 {
		c.note(backwards, e.Location, e.Time, func() string {
			return fmt.Sprintf("%v follows an event at tick %d", e.Kind, l.lastTime)
		})
	}
	if clock := &c.defs.Clock; clock.HasRange && (e.Time < clock.Start || e.Time-clock.Start > clock.Length) {
		c.note(outsideRange, e.Location, e.Time, func() string {
			return fmt.Sprintf("%v is not within %d ticks from tick %d", e.Kind, clock.Length, clock.Start)
		})
	}
	if e.Location != 0 {
		c.spells.Add(e)
	}
	c.events++
	l.events++
	l.lastTime = e.Time
}

func (c *checker) finishTimes() {
	far, bulk := c.spells.Far()
	for _, p := range far {
		c.noteMany(farTime, p.Events, p.At, p.First, func() string {
			return fmt.Sprintf("%v, while most events lie between ticks %d and %d", p.Kind, bulk.First, bulk.Last)
		})
	}
}

func (c *checker) finish() {
	for _, loc := range c.topology.Locations() {
		l := &c.locations[loc]
		declared := c.defs.Locations.At(loc).Events
		if declared != 0 && declared != l.events {
			c.noteUntimed(wrongCount, loc, fmt.Sprintf("%d events declared, %d read", declared, l.events))
		}
		if l.events == 0 {
			c.noteUntimed(noEvents, loc, "")
		}
	}
	c.finishTimes()
	c.finishPairs()
	c.finishCollectives()
}

func (c *checker) report(ledger *model.Ledger) *result.Check {
	var byRule [ruleCount][]result.Finding
	for _, note := range ledger.Notes() {
		if r, finding, isFault := fromLedger(note); isFault {
			byRule[r] = append(byRule[r], finding)
		}
	}
	for r, found := range c.found {
		// What a decoder has counted covers what the events show of the same fault.
		if found.count > 0 && byRule[r] == nil {
			finding := rules[r]
			finding.Count, finding.Example, finding.Place = found.count, found.example, c.place(found)
			finding.Waits = found.waits
			byRule[r] = []result.Finding{finding}
		}
	}
	report := &result.Check{Locations: max(len(c.locations)-1, 0), Events: c.events}
	report.Findings = append([]result.Finding{}, slices.Concat(byRule[:]...)...)
	for _, finding := range report.Findings {
		if finding.Severity == result.Error {
			report.Errors++
		} else {
			report.Warnings++
		}
	}
	return report
}

// fromLedger turns what a decoder reported into a finding.
func fromLedger(note model.Note) (r rule, finding result.Finding, isFault bool) {
	if note.Effect == model.Missing {
		finding = rules[unreadable]
		finding.Count, finding.Example = 1, note.Reason
		return unreadable, finding, true
	}
	r = ruleOf(note.Code)
	finding = rules[r]
	finding.Message, finding.Count, finding.Example = note.Reason, note.Count, note.Example
	if note.Kind != 0 {
		finding.Message = fmt.Sprintf("%v: %s", note.Kind, note.Reason)
	}
	return r, finding, note.Effect == model.Warning || note.Effect.IsLoss()
}

func (c *checker) place(found cases) *result.Place {
	if found.at == 0 {
		return nil
	}
	p := &result.Place{Rank: c.topology.Rank(found.at), Thread: c.topology.Thread(found.at), Name: c.topology.UniqueNames()[found.at]}
	if clock := &c.defs.Clock; found.timed {
		p.Tick = &found.time
		p.Nanoseconds = new(clock.Nanoseconds(found.time - clock.Origin(c.earliest)))
	}
	return p
}
