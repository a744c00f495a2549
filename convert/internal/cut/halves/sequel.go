package halves

import (
	"maps"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Sequel is what one of adjoining windows leaves to the next.
type Sequel struct {
	// Carried has the verdict Restate for the events of all that is open or in flight at the window's
	// end. To the next window, they can stand for everything before it.
	Carried    Verdicts
	lostRemote map[matchKey]uint64
}

// Continue makes the window one of a series, in which each operation stays at most once: in the
// window in which its last part begins. The result is complete after [Operations.Finish] and [States.Carry].
func (o *Operations) Continue(before *Sequel, outlook Outlook, end uint64) *Sequel {
	maps.Copy(o.lostRemote, before.lostRemote)
	o.sequel, o.outlook, o.end = &Sequel{lostRemote: o.lostRemote}, outlook, end
	return o.sequel
}

// Carry adds the open calls and states to a sequel. It comes before [States.Finish].
func (s *States) Carry(to *Sequel) {
	for loc := range s.threads {
		s.threads[loc].restateCalls(topology.Loc(loc), &to.Carried)
	}
	for open := range s.open.All() {
		to.Carried.set(Restate, Place{open.At, open.Value.number}.run())
	}
}

// role is what a process has to do for an operation that waits for it.
type role uint8

const (
	anyRole role = iota
	sends
	receives
	meets
	completes
)

var roles = [256]role{
	model.Send: sends, model.Isend: sends, model.Recv: receives, model.IrecvRequest: receives, model.Irecv: receives,
	model.Collective: meets, model.CollectiveEnd: meets, model.CollectiveComplete: meets, model.RmaCollectiveEnd: meets,
}

// Outlook has, by location, the last time at which it plays each role. It tells a half that has no
// other from one that has to wait for the next window.
type Outlook [][completes + 1]uint64

// NewOutlook returns that of a trace without events.
func NewOutlook(defs *model.Definitions) Outlook { return make(Outlook, defs.Locations.Len()+1) }

// Note takes a shared event of a location that has come as far as the given time. Several
// locations may be noted at the same time.
func (o Outlook) Note(e *model.Event, time uint64) {
	o[e.Location][roles[e.Kind]] = time
	if part := relate.OperationPart(e.Kind); part != nil && part.Step == relate.Ends && part.Family == requests {
		o[e.Location][completes] = time
	}
}

var requests = relate.OperationPart(model.Isend).Family

// awaits reports whether the process of a location may play a role after the cut.
func (o *Operations) awaits(reach Reach, at topology.Loc, r role) bool {
	if !reach.goesOn(at) {
		return false
	}
	if o.outlook == nil || r == anyRole || at == 0 {
		return true
	}
	for _, thread := range o.topology.Processes[o.topology.Rank(at)].Locations {
		if o.outlook[thread][r] > o.end {
			return true
		}
	}
	return false
}
