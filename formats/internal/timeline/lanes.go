package timeline

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// place is a track before it has a number: a location's own, or one of its further tracks.
type place struct {
	of         Loc
	index      int32 // from 1 within a pool; 0 for the location's own track
	isDetached bool  // the pool is that for the detached calls of the process
}

// lane chooses a track for each slice of one location, such that those on any one track nest. A call
// that does not fit on the location's own track gets the first free further track.
type lane struct {
	calls relate.Stack[int32] // with the further track of a call that overlaps, or else 0
	depth int                 // of the calls that nest
	// changed is when a slice last began or ended on the location's own track.
	changed int64
	// collective is the end of the latest collective there.
	collective   int64
	inCollective bool
	// deeper lists the further tracks that continue the nested calls, each for maxDepth levels.
	deeper  []int32
	further pool
	_       [64]byte // keeps the goroutines of two locations off one cache line
}

// pool is a list of further tracks.
type pool struct {
	tracks []furtherTrack
	held   int // so many of the first are known to be held, which spares most of a search
}

type furtherTrack struct {
	isHeld bool  // by a call whose end is not known yet
	freeAt int64 // the end of its latest slice
}

// enter returns the track for an Enter.
func (l *lane) enter(call *model.CallArgs, now int64, maxDepth int) int32 {
	if call.Outlasts {
		index := l.further.hold(now)
		l.calls.Enter(call.Region, index)
		return index
	}
	l.calls.Enter(call.Region, 0)
	if l.depth == maxDepth*(len(l.deeper)+1) {
		l.deeper = append(l.deeper, l.further.hold(now))
	}
	l.depth++
	l.changed = now
	return l.innermostTrack()
}

// leave returns the track for a Leave, which is that of its Enter.
func (l *lane) leave(call *model.CallArgs, now int64, maxDepth int) int32 {
	frame, _ := l.calls.LeaveCall(call)
	if frame.Value != 0 {
		return l.further.release(frame.Value, now)
	}
	l.changed = now
	index := l.innermostTrack()
	l.depth--
	if n := len(l.deeper); n > 0 && l.depth == maxDepth*n {
		l.further.release(index, now)
		l.deeper = l.deeper[:n-1]
	}
	return index
}

func (l *lane) innermostTrack() int32 {
	if n := len(l.deeper); n > 0 {
		return l.deeper[n-1]
	}
	return 0
}

// reserve returns a further track for a slice whose end is known.
func (l *lane) reserve(start, end int64) int32 { return l.further.release(l.further.hold(start), end) }

// past returns the track for a slice that has begun earlier: the location's own, if nothing else
// has begun or ended there since, and if it is over, so that nothing can.
func (l *lane) past(start, end, now int64) int32 {
	if l.collective > start || l.changed > start || end > now {
		return l.reserve(start, end)
	}
	l.changed = end
	return l.innermostTrack()
}

// hold takes the first free track.
func (p *pool) hold(now int64) int32 {
	for p.held < len(p.tracks) && p.tracks[p.held].isHeld {
		p.held++
	}
	i := p.held
	for i < len(p.tracks) && (p.tracks[i].isHeld || p.tracks[i].freeAt > now) {
		i++
	}
	if i == len(p.tracks) {
		p.tracks = append(p.tracks, furtherTrack{})
	}
	p.tracks[i].isHeld = true
	return int32(i + 1)
}

func (p *pool) release(index int32, freeAt int64) int32 {
	p.tracks[index-1] = furtherTrack{freeAt: freeAt}
	p.held = min(p.held, int(index-1))
	return index
}

// detachedCalls chooses the tracks of calls that any thread of a process may begin and end.
type detachedCalls struct {
	open  relate.Detached[place]
	pools map[Loc]*pool // by main thread
}

// take returns the track for a DetachedEnter or a DetachedLeave. One that ends no call is counted as dropped.
func (d *detachedCalls) take(t *Trace, e *model.Event) (at place, found bool) {
	if e.Kind == model.DetachedEnter {
		main := t.Topology.Main(e.Location)
		if d.pools[main] == nil {
			d.pools[main] = new(pool)
		}
		at = place{main, d.pools[main].hold(0), true}
		d.open.Enter(t.Topology, e, at)
		return at, true
	}
	call, found := d.open.Leave(t.Topology, e)
	if found {
		d.pools[call.Value.of].release(call.Value.index, 0)
	} else {
		t.Ledger.Refuse(e, relate.DetachedStray)
	}
	return call.Value, found
}
