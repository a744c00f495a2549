// Package waiting finds the time that ranks lose in waiting for each other, and who caused it.
// docs/analysis.md#waits has the rules.
package waiting

import (
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Needs are those of a sink that feeds a [Finder]. It may take further kinds, but not CollectiveBegin.
var Needs = model.Needs{
	Kinds:      consume.Related.With(model.Isend, model.IsendComplete, model.RequestCancelled),
	Attributes: model.AllKinds(), Monotonic: true, Calls: model.CallsPaired, Matchable: true,
}

// Pattern is a way of waiting.
type Pattern uint8

// The patterns.
const (
	LateSender Pattern = iota
	LateReceiver
	Barrier
	AllToAll
	LateBroadcast
	EarlyReduce
	EarlyScan
	Patterns // their number
)

// String returns the name that results use, such as "late_sender".
func (p Pattern) String() string {
	return [...]string{"late_sender", "late_receiver", "barrier", "all_to_all", "late_broadcast", "early_reduce", "early_scan"}[p]
}

// Site is the call in which a location waits.
type Site struct {
	At topology.Loc
	// Call counts the Enter events of the location from 1. It is 0 for a record outside any call.
	Call           uint64
	Region, Caller relate.Region
}

// Wait is a time for which one location waited for another.
type Wait struct {
	Site
	Pattern      Pattern
	Start, Ticks uint64
	For          topology.Loc
	// Causes divide the ticks, if the finder blames. They are valid during the call of Found.
	Causes []Cause
}

// Finder takes the events of a trace in time order. Its memory grows with the operations in flight.
type Finder struct {
	Topology *topology.Topology
	// How many messages were matched and how many collective instances were met.
	Messages, Instances uint64

	defs      *model.Definitions
	ledger    *model.Ledger
	found     func(*Wait)
	regions   []region // by reference
	threads   []thread // by location
	locations []location
	own       digest // for Take
	messages
	collectives
	blame *blame // nil if nobody asks
	wait  Wait   // the one at hand
}

// location is what the ordered part keeps of one.
type location struct {
	blocked  []*blocked // the open calls that have completed a message
	requests *requests  // made on demand
	history  history
}

// New returns a finder that calls found for each wait, which may be long after its call has ended.
// With blames it also finds the causes. What makes its answers doubtful goes to the ledger.
func New(defs *model.Definitions, ledger *model.Ledger, blames bool, found func(*Wait)) *Finder {
	f := &Finder{
		Topology: topology.New(defs), defs: defs, ledger: ledger, found: found,
		regions: classify(defs), locations: make([]location, defs.Locations.Len()+1), threads: make([]thread, defs.Locations.Len()+1),
	}
	f.matcher = relate.NewMatcher[*message](f.Topology)
	f.instances = relate.NewInstances[instance](defs, f.Topology, nil)
	if blames {
		f.blame = newBlame(f)
	}
	return f
}

// Take takes the next events. It leaves them as they are.
func (f *Finder) Take(events []model.Event) {
	f.follow(&f.own, events)
	for range f.own.steps {
		f.settleNext(&f.own, events)
	}
}

// settleNext takes the next step of a digest. The steps of all digests come in time order.
func (f *Finder) settleNext(d *digest, events []model.Event) {
	s := &d.steps[d.settled]
	e, l := &events[s.event], &f.locations[s.At]
	d.settled++
	if f.blame != nil {
		f.blame.record(&l.history, d.spent[d.recorded:s.spent], s)
		d.recorded = int(s.spent)
	}
	switch {
	case s.isPlain:
	case s.isEnd:
		f.endCall(l, s, s.leave)
	case e.Kind == model.Collective:
		f.join(s, e)
	default:
		f.takeMessage(l, s, e)
	}
}

// Finish reports the waits whose operations have remained incomplete, and writes the warnings.
func (f *Finder) Finish() {
	f.finishMessages()
	f.finishCollectives()
}

// report takes a wait from start to end, if that is any time.
func (f *Finder) report(site Site, pattern Pattern, start, end uint64, awaited topology.Loc) {
	if end <= start {
		return
	}
	f.wait = Wait{Site: site, Pattern: pattern, Start: start, Ticks: end - start, For: awaited}
	if f.blame != nil {
		f.wait.Causes = f.blame.explain(&f.wait)
	}
	f.found(&f.wait)
}
