package check

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/deadlock"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

// replayer finds what a simulator would stumble over.
type replayer struct {
	*checker
	calls      replaying.Calls
	open       []replaying.Open[struct{}] // by location
	requests   relate.Pending[relate.Key, struct{}]
	deadlocks  *deadlock.Check
	counting   replaying.Counting
	hasCreator bool // the creator says how bytes are counted
}

// replay reads the trace again, in the form that a simulator takes.
func (c *checker) replay(ctx context.Context, source model.Source, options convert.Options) error {
	if !c.checkRanks() {
		return nil
	}
	needs := consume.Everything()
	needs.Kinds = needs.Kinds.Without(model.Collective)
	needs.Matchable, needs.EarlyDetails = true, true
	p := &replayer{checker: c, calls: replaying.CallsOf(c.defs), open: make([]replaying.Open[struct{}], len(c.locations))}
	p.counting, p.hasCreator = replaying.CountingOf(&c.defs.Header)
	p.deadlocks = deadlock.New(c.defs, c.topology, p.noteDeadlock)
	p.deadlocks.BlockSendsAbove(replaying.EagerLimit)
	if _, err := convert.Copy(ctx, &consume.InOrder{Takes: needs, Take: p.take}, fault.Salvaged(source), options); err != nil {
		return err
	}
	p.deadlocks.End()
	return nil
}

// checkRanks reports whether there are any.
func (c *checker) checkRanks() bool {
	if len(c.topology.Processes) == 0 || !c.topology.Processes[0].IsMPI {
		c.noteUntimed(noRanks, 0, "")
		return false
	}
	// Ids in other formats do not reach an archive, which numbers the ranks first.
	keepsIDs := c.defs.Header.Format == "otf2"
	for ref, loc := range c.defs.Locations.All() {
		switch rank := c.topology.Rank(ref); {
		case !c.topology.Processes[rank].IsMPI || c.topology.Thread(ref) > 0:
			c.noteUntimed(notRanks, ref, "it is not the main thread of an MPI rank")
		case keepsIDs && loc.ID != uint64(rank):
			c.noteUntimed(notRanks, ref, fmt.Sprintf("its id is %d", loc.ID))
		}
	}
	return true
}

func (p *replayer) take(b *model.Batch) error {
	for i := range b.Events {
		e := &b.Events[i]
		if mode, at := replaying.PauseOf(p.defs, p.topology, b, e); mode == model.MeasurementOff {
			p.note(hiddenPause, at, e.Time, e.Kind.String)
		}
		switch e.Kind {
		case model.Enter:
			p.open[e.Location].Enter(p.calls, e)
		case model.Leave:
			p.open[e.Location].Leave(p.calls, e)
		case model.Send, model.Recv:
			p.checkBlocking(e)
		case model.Isend, model.IrecvRequest, model.CollectiveRequest:
			p.requests.Begin(relate.OperationKey(p.topology, e), e.Location, struct{}{})
		case model.IsendComplete, model.Irecv, model.RequestCancelled:
			p.checkStarted(e)
		case model.CollectiveComplete:
			p.checkStarted(e)
			p.checkCollective(e)
		case model.CollectiveEnd:
			p.checkCollective(e)
		}
		p.deadlocks.Add(e, 0)
	}
	return nil
}

func (p *replayer) checkBlocking(e *model.Event) {
	open := &p.open[e.Location]
	call, _ := open.Innermost(p.calls)
	if e.Kind == model.Send && call.Starts() || e.Kind == model.Recv && call.Completes() {
		p.note(lostRequest, e.Location, e.Time, func() string {
			return fmt.Sprintf("%v inside %q", e.Kind, naming.Region(p.defs, open.Region(0)))
		})
	}
}

func (p *replayer) checkStarted(e *model.Event) {
	_, hasStarted := p.requests.End(relate.OperationKey(p.topology, e), e.Location)
	if !hasStarted && e.Kind != model.RequestCancelled {
		p.note(neverStarted, e.Location, e.Time, e.Kind.String)
	}
}

func (p *replayer) checkCollective(e *model.Event) {
	c := e.Collective()
	if replaying.LacksRoot(c) {
		p.note(noRoot, e.Location, e.Time, func() string { return naming.Collective(p.defs, c) })
	}
	counting := p.counting
	if !p.hasCreator || counting != replaying.AsScoreP && naming.HasRoot(c.Op) { // some versions count those alike
		counting = replaying.CountingShown(p.defs, p.topology, e)
	}
	if counting != replaying.AsScoreP && c.Sent+c.Received > 0 {
		p.note(otherBytes, e.Location, e.Time, func() string {
			return fmt.Sprintf("%s sends %d bytes and receives %d, by %q", naming.Collective(p.defs, c), c.Sent, c.Received, cmp.Or(p.defs.Header.Creator, "an unknown creator"))
		})
	}
}

// noteDeadlock describes the first deadlock. Later ones may be its consequences, and are only counted.
func (p *replayer) noteDeadlock(chain []deadlock.Wait) int {
	found := &p.found[stuck]
	found.count++
	if found.count > 1 {
		return len(chain) - 1
	}
	found.example, found.at, found.time, found.timed = deadlock.Describe(p.defs, chain), chain[0].Event.Location, chain[0].Event.Time, true
	for _, w := range chain {
		found.waits = append(found.waits, result.Wait{Rank: w.Rank, For: w.For, What: w.What(p.defs), Tick: w.Event.Time})
	}
	return len(chain) - 1
}
