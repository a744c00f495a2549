package waiting

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Usage says how a location spent its time, in ticks.
type Usage struct {
	First, Last  uint64 // the times of its events
	Idle         uint64 // in calls that wait for threads, locks or a device
	HasEvents    bool
	Communicates bool
}

// thread follows the calls of a location. It needs nothing of the others, so it may run ahead of them.
type thread struct {
	Usage
	calls      relate.Tasks[frame]
	entered    uint64
	now        uint64
	owner      relate.Region // that of the innermost call
	spent      []spent       // since its last step
	mostSpent  int           // so many make a step of their own; 0 if nobody asks
	unrecorded int64         // collective calls without a record
	_          [64]byte      // keeps the goroutines of two locations off one cache line
}

// frame is an open call.
type frame struct {
	enter, number uint64
	// owner is the region that the call's time counts for: beneath an MPI call, that call's.
	owner     relate.Region
	hasRecord bool // of a message or a collective operation
}

// spent says that the time from the one before until end went to a region.
type spent struct {
	end    uint64
	region relate.Region
}

// digest is what the ordered part needs of a batch. Most events leave no step.
type digest struct {
	steps []step
	spent []spent
	// So many of each have been settled.
	settled, recorded int
}

// step is an event that concerns other locations, with what its own location knows about it.
type step struct {
	Site
	enter     uint64 // of the call, or else the time of the event
	leave     uint64 // if the event is the end of the call
	event     int32  // its index in the batch
	spent     int32  // digest.spent[:spent] lie before it
	owner     relate.Region
	hasRecord bool
	isPlain   bool // it only hands the time spent over
	isEnd     bool
	// follows says that it need not wait for other locations, and is settled with the step before it.
	follows bool
}

// follow fills a digest. Batches with different locations may be followed at the same time.
func (f *Finder) follow(d *digest, events []model.Event) {
	*d = digest{steps: d.steps[:0], spent: d.spent[:0]}
	for i := range events {
		e := &events[i]
		if e.Kind == model.Comment { // one that was a marker comes in a stream of its own
			continue
		}
		t := &f.threads[e.Location]
		if !t.HasEvents {
			t.HasEvents, t.First, t.now = true, e.Time, e.Time
			t.spent = append(t.spent, spent{end: e.Time})
		}
		t.Last = e.Time
		switch e.Kind {
		case model.Enter:
			f.advance(t, e.Time)
			f.enter(t, e.Call().Region)
		case model.Leave:
			f.advance(t, e.Time)
			f.leave(d, t, e, i)
		case model.Send, model.Isend, model.IsendComplete, model.Recv, model.IrecvRequest, model.Irecv, model.Collective:
			f.advance(t, e.Time)
			f.record(d.add(t, e, i), t, e)
		case model.ThreadTaskSwitch, model.OmpTaskSwitch, model.ThreadTeamBegin, model.ThreadTeamEnd:
			f.advance(t, e.Time)
			t.calls.Follow(e)
			t.findOwner()
		}
		if t.mostSpent > 0 && len(t.spent) >= t.mostSpent {
			d.add(t, e, i).isPlain = true
		}
	}
}

// advance gives the time up to now to the latest open call.
func (f *Finder) advance(t *thread, now uint64) {
	if t.mostSpent == 0 {
		t.now = now
		return
	}
	if f.regions[t.owner].isIdle {
		t.Idle += now - t.now
	}
	t.spent, t.now = append(t.spent, spent{now, t.owner}), now
}

func (d *digest) add(t *thread, e *model.Event, index int) *step {
	d.spent, t.spent = append(d.spent, t.spent...), t.spent[:0]
	d.steps = append(d.steps, step{})
	s := &d.steps[len(d.steps)-1]
	s.At, s.enter, s.event, s.spent, s.owner = e.Location, e.Time, int32(index), int32(len(d.spent)), t.owner
	return s
}

func (f *Finder) enter(t *thread, ref relate.Region) {
	if r := &f.regions[ref]; r.communicates || !f.regions[t.owner].communicates {
		t.owner = r.same
	}
	t.entered++
	call := t.calls.Push(ref)
	call.enter, call.number, call.owner = t.now, t.entered, t.owner
}

func (f *Finder) leave(d *digest, t *thread, e *model.Event, index int) {
	args := e.Call()
	r := &f.regions[args.Region]
	if !r.communicates && args.Passes == 0 && t.calls.IsInnermost(args.Region) {
		t.calls.Truncate(t.calls.Depth() - 1)
		t.findOwner()
		return
	}
	left, isOpen := t.calls.LeaveCall(args)
	t.findOwner()
	switch {
	case !isOpen:
	case r.isCollective && !left.Value.hasRecord:
		t.unrecorded++
	case r.endMatters:
		s := d.add(t, e, index)
		f.describe(s, &left, t.calls.Region(0))
		s.leave, s.isEnd, s.follows = e.Time, true, s.hasRecord && !r.isInit
	}
}

func (t *thread) findOwner() {
	t.owner = 0
	if n := t.calls.Depth(); n > 0 {
		t.owner = t.calls.Frames[n-1].Value.owner
	}
}

// record finds the call that a record belongs to: the innermost that communicates, if there is one.
func (f *Finder) record(s *step, t *thread, e *model.Event) {
	const deepest = 32
	t.Communicates = true
	frames := t.calls.Frames
	for inside := range min(len(frames), deepest) {
		if call := &frames[len(frames)-1-inside]; f.regions[call.Region].communicates {
			call.Value.hasRecord = true
			f.describe(s, call, t.calls.Region(inside+1))
			return
		}
	}
	if e.Kind == model.Collective { // it has times of its own, so any call will do
		s.Region, s.Caller = t.owner, f.regions[t.calls.Region(1)].same
	}
}

func (f *Finder) describe(s *step, call *relate.Frame[frame], caller relate.Region) {
	s.Call, s.Region, s.Caller = call.Value.number, f.regions[call.Region].same, f.regions[caller].same
	s.enter, s.hasRecord = call.Value.enter, call.Value.hasRecord
}

// Usage returns what is known of a location after [Finder.Finish].
func (f *Finder) Usage(at topology.Loc) Usage { return f.threads[at].Usage }
