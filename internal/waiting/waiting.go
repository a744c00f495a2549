// Package waiting finds the time that ranks lose in waiting for each other, and who caused it.
// docs/waits.md has the rules.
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
	regions   []region   // by reference
	locations []location // by reference
	messages
	collectives
	blame *blame // nil if nobody asks
	wait  Wait   // the one at hand
}

// Usage says how a location spent its time, in ticks.
type Usage struct {
	First, Last  uint64 // the times of its events
	Idle         uint64 // in calls that wait for threads, locks or a device; only if the finder blames
	HasEvents    bool
	Communicates bool
}

type location struct {
	Usage
	calls    relate.Tasks[frame]
	entered  uint64
	history  history
	requests *requests // made on demand
}

// frame is an open call.
type frame struct {
	enter, number uint64
	blocked       *blocked // set once the call completes a message
	// owner is the region that the call's time counts for: beneath an MPI call, that call's.
	owner     relate.Region
	hasRecord bool // of a message or a collective operation
}

// New returns a finder that calls found for each wait, which may be long after its call has ended.
// With blames it also finds the causes. What makes its answers doubtful goes to the ledger.
func New(defs *model.Definitions, ledger *model.Ledger, blames bool, found func(*Wait)) *Finder {
	f := &Finder{
		Topology: topology.New(defs), defs: defs, ledger: ledger, found: found,
		regions: classify(defs), locations: make([]location, defs.Locations.Len()+1),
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
	for i := range events {
		e := &events[i]
		l := &f.locations[e.Location]
		if !l.HasEvents {
			l.HasEvents, l.First, l.history.now = true, e.Time, e.Time
		}
		l.Last = e.Time
		switch e.Kind {
		case model.Enter:
			f.enter(l, e)
		case model.Leave:
			f.leave(l, e)
		case model.Send, model.Isend, model.IsendComplete, model.Recv, model.IrecvRequest, model.Irecv:
			f.takeMessage(l, e)
		case model.Collective:
			f.join(l, e)
		case model.ThreadTaskSwitch, model.OmpTaskSwitch, model.ThreadTeamBegin, model.ThreadTeamEnd:
			f.advance(l, e.Time)
			l.calls.Follow(e)
		}
	}
}

// Finish reports the waits whose operations have remained incomplete, and writes the warnings.
func (f *Finder) Finish() {
	f.finishMessages()
	f.finishCollectives()
}

// Usage returns what is known of a location so far.
func (f *Finder) Usage(at topology.Loc) Usage { return f.locations[at].Usage }

func (f *Finder) enter(l *location, e *model.Event) {
	f.advance(l, e.Time)
	ref := e.Call().Region
	owner := f.regions[ref].same
	if outer := l.owner(); f.regions[outer].communicates && !f.regions[ref].communicates {
		owner = outer
	}
	l.entered++
	l.calls.Enter(ref, frame{enter: e.Time, number: l.entered, owner: owner})
}

func (f *Finder) leave(l *location, e *model.Event) {
	f.advance(l, e.Time)
	left, isOpen := l.calls.LeaveCall(e.Call())
	r := &f.regions[left.Region]
	if !isOpen || !r.communicates {
		return
	}
	call := &left.Value
	if r.isCollective && !call.hasRecord {
		f.unrecorded++
	}
	if r.isInit && f.blame != nil {
		f.blame.begin(e.Time)
	}
	f.guessRequests(l, f.siteOf(e.Location, &left, l.calls.Region(0)), call, e.Time)
	if b := call.blocked; b != nil {
		b.leave, b.hasLeft = e.Time, true
		f.review(b)
	}
}

// owner returns the region that the location's time counts for now.
func (l *location) owner() relate.Region {
	if n := l.calls.Depth(); n > 0 {
		return l.calls.Frames[n-1].Value.owner
	}
	return 0
}

// callOf returns the call that a record belongs to: the innermost that communicates, if there is one.
func (f *Finder) callOf(l *location, e *model.Event) (Site, *frame) {
	l.Communicates = true
	f.advance(l, e.Time)
	l.history.mark()
	const deepest = 32
	frames := l.calls.Frames
	for inside := range min(len(frames), deepest) {
		if call := &frames[len(frames)-1-inside]; f.regions[call.Region].communicates {
			call.Value.hasRecord = true
			return f.siteOf(e.Location, call, l.calls.Region(inside+1)), &call.Value
		}
	}
	return Site{At: e.Location}, nil
}

func (f *Finder) siteOf(at topology.Loc, call *relate.Frame[frame], caller relate.Region) Site {
	return Site{at, call.Value.number, f.regions[call.Region].same, f.regions[caller].same}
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
