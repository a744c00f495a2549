package timeline

import (
	"fmt"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// Lanes chooses a track for each call, such that the calls on any one track nest. A call that
// does not fit on its location's own track gets the first free further track.
type Lanes struct {
	trace    *Trace
	declare  func(Track)
	maxDepth int
	lanes    []lane // by location
	further  int    // how many further tracks there are
	detached relate.Detached[int]
}

// lane is the state of one location.
type lane struct {
	track Track             // its PID is 0 until it is declared
	calls relate.Stack[int] // with the further track of a call that overlaps, or else nested
	depth int               // of the calls that nest
	// changed is when a slice last began or ended on the location's own track.
	changed int64
	// deeper lists the further tracks that continue those calls, each for maxDepth levels.
	deeper   []int
	further  pool
	detached pool // of a main thread, for its process
}

const nested = -1

// pool is a list of further tracks.
type pool struct {
	tracks []furtherTrack
	held   int // so many of the first are known to be held, which spares most of a search
}

type furtherTrack struct {
	at     Loc
	isHeld bool  // by a call whose end is not known yet
	freeAt int64 // the end of its latest slice
}

var furtherTracks = model.Cause{Code: "further-tracks", Reason: "further tracks, for calls, collectives and transfers that overlap or nest too deeply for one"}

// NewLanes declares the track of each location, and any other track just before its first use.
func NewLanes(t *Trace, maxDepth int, declare func(Track)) *Lanes {
	l := &Lanes{trace: t, declare: declare, maxDepth: maxDepth, lanes: make([]lane, t.Defs.Locations.Len()+1)}
	for _, track := range t.tracks() {
		l.lanes[track.At].track = track
		declare(track)
		t.Spill()
	}
	return l
}

// Visit takes the location of each event, so that only a trace which needs the track of location 0 has it.
func (l *Lanes) Visit(at Loc) {
	if at == 0 && l.lanes[0].track.PID == 0 {
		l.declareWholeTrace()
	}
}

func (l *Lanes) declareWholeTrace() {
	l.lanes[0].track = l.trace.wholeTrace()
	l.declare(l.lanes[0].track)
}

// Enter returns the track for an Enter.
func (l *Lanes) Enter(e *model.Event, now int64) Loc {
	lane, call := &l.lanes[e.Location], e.Call()
	if call.Outlasts {
		index := l.hold(lane, &lane.further, now)
		lane.calls.Enter(call.Region, index)
		return lane.further.tracks[index].at
	}
	lane.calls.Enter(call.Region, nested)
	if lane.depth == l.maxDepth*(len(lane.deeper)+1) {
		lane.deeper = append(lane.deeper, l.hold(lane, &lane.further, now))
	}
	lane.depth++
	lane.changed = now
	return lane.innermostTrack()
}

// Leave returns the track for a Leave, which is that of its Enter.
func (l *Lanes) Leave(e *model.Event) Loc {
	lane := &l.lanes[e.Location]
	frame, found := lane.calls.LeaveCall(e.Call())
	if found && frame.Value != nested {
		lane.further.tracks[frame.Value].freeAt = l.trace.Now
		return lane.further.release(frame.Value)
	}
	lane.changed = l.trace.Now
	at := lane.innermostTrack()
	lane.depth--
	if n := len(lane.deeper); n > 0 && lane.depth == l.maxDepth*n {
		lane.further.tracks[lane.deeper[n-1]].freeAt = l.trace.Now
		lane.further.release(lane.deeper[n-1])
		lane.deeper = lane.deeper[:n-1]
	}
	return at
}

func (l *lane) innermostTrack() Loc {
	if n := len(l.deeper); n > 0 {
		return l.further.tracks[l.deeper[n-1]].at
	}
	return l.track.At
}

// Reserve returns a further track of a location for a slice whose end is known.
func (l *Lanes) Reserve(at Loc, start, end int64) Loc {
	lane := &l.lanes[at]
	index := l.hold(lane, &lane.further, start)
	lane.further.tracks[index].freeAt = end
	return lane.further.release(index)
}

// Past returns the track for a slice that has begun earlier: the location's own, if nothing else
// has begun or ended there since, and if it is over, so that nothing can.
func (l *Lanes) Past(at Loc, start, end int64) Loc {
	lane := &l.lanes[at]
	if lane.changed > start || end > l.trace.Now {
		return l.Reserve(at, start, end)
	}
	lane.changed = end
	return lane.innermostTrack()
}

// EnterDetached returns the track for a DetachedEnter.
func (l *Lanes) EnterDetached(e *model.Event, now int64) Loc {
	main := l.mainLane(e.Location)
	index := l.hold(main, &main.detached, now)
	l.detached.Enter(l.trace.Topology, e, index)
	return main.detached.tracks[index].at
}

// LeaveDetached returns the track for a DetachedLeave. If it ends no call, it is counted as dropped.
func (l *Lanes) LeaveDetached(e *model.Event) (at Loc, found bool) {
	call, found := l.detached.Leave(l.trace.Topology, e)
	if !found {
		l.trace.Ledger.Refuse(e, relate.DetachedStray)
		return 0, false
	}
	return l.mainLane(call.At).detached.release(call.Value), true
}

// End returns the tracks whose detached calls are still open, and have to end with the trace.
func (l *Lanes) End() []Loc {
	var open []Loc
	for _, call := range l.detached.Open() {
		l.trace.Ledger.Add(model.Repaired, model.DetachedLeave, relate.DetachedOpen)
		open = append(open, l.mainLane(call.At).detached.release(call.Value))
	}
	return open
}

func (l *Lanes) mainLane(at Loc) *lane { return &l.lanes[l.trace.Topology.Main(at)] }

// hold takes the first free track of one of a lane's pools, and returns its index.
func (l *Lanes) hold(lane *lane, p *pool, now int64) int {
	for p.held < len(p.tracks) && p.tracks[p.held].isHeld {
		p.held++
	}
	index := p.held
	for index < len(p.tracks) && (p.tracks[index].isHeld || p.tracks[index].freeAt > now) {
		index++
	}
	if index == len(p.tracks) {
		suffix := fmt.Sprintf(" (detached %d)", index+1)
		if p == &lane.further {
			suffix = fmt.Sprintf(" (track %d)", index+2)
			fault.Warn(l.trace.Ledger, furtherTracks, 1, "")
		}
		p.tracks = append(p.tracks, furtherTrack{at: l.addTrack(lane.track, suffix)})
	}
	p.tracks[index].isHeld = true
	return index
}

func (p *pool) release(index int) Loc {
	p.tracks[index].isHeld = false
	p.held = min(p.held, index)
	return p.tracks[index].at
}

// addTrack declares a track that passes for a further thread, at a location and with an id beyond the real ones.
func (l *Lanes) addTrack(track Track, suffix string) Loc {
	track.At = Loc(len(l.lanes) + l.further)
	track.TID = int(track.At) + 1
	track.Name = l.trace.Intern(l.trace.Text(track.Name) + suffix)
	track.Suffix = suffix
	l.further++
	l.declare(track)
	return track.At
}
