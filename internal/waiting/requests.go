package waiting

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

// requests are the non-blocking operations that are under way.
type requests struct {
	open relate.Pending[uint64, request] // of the whole process, at its main thread
	// Where a trace has no requests: the sends that have been started, and when receives were posted.
	sends    []*message
	postings []uint64
}

type request struct {
	*message
	own int
}

// mostRequests bounds the requests of a location that never completes them.
const mostRequests = 1 << 14

func (l *location) ownRequests() *requests {
	if l.requests == nil {
		l.requests = new(requests)
	}
	return l.requests
}

func (f *Finder) beginRequest(e *model.Event, m *message, own int) {
	open := &f.locations[f.Topology.Main(e.Location)].ownRequests().open
	if stale := open.Own(e.Message().Request, e.Location); stale != nil {
		open.Remove(stale)
	}
	// A posting has a peer only if it is going to complete.
	if own == receiver || open.Len() < mostRequests {
		open.Begin(e.Message().Request, e.Location, request{m, own})
	}
}

func (f *Finder) endRequest(e *model.Event) (m *message, own int) {
	r, _ := f.locations[f.Topology.Main(e.Location)].ownRequests().open.End(e.Message().Request, e.Location)
	return r.message, r.own
}

// guessSend takes a non-blocking send without a request. The next call that waits for no receive is taken to complete it.
func (f *Finder) guessSend(l *location, m *message) {
	r := l.ownRequests()
	f.guesses++
	r.sends = appendBounded(r.sends, m)
}

// guessReceive begins a non-blocking receive without a posting. It is taken for the oldest that
// is open, and for that of a message with its size.
func (f *Finder) guessReceive(l *location, e *model.Event) *message {
	var posted uint64
	if r := l.ownRequests(); len(r.postings) > 0 {
		posted, r.postings = r.postings[0], r.postings[1:]
	}
	f.matcher.Prefer(e, func(send *message) bool { return send.bytes == e.Message().Bytes })
	f.guesses++
	return f.begin(e, receiver, posted)
}

// guessRequests takes the end of a call, and infers what it did with requests that are not recorded.
func (f *Finder) guessRequests(l *location, s *step, now uint64) {
	region, r := &f.regions[s.Region], l.requests
	switch {
	case !s.hasRecord && (region.call == replaying.Irecv || region.call == replaying.Start):
		r = l.ownRequests()
		r.postings = appendBounded(r.postings, s.enter)
	case r == nil:
	case region.isCancel && len(r.postings) > 0:
		r.postings = r.postings[:len(r.postings)-1]
	case region.call == replaying.WaitAll:
		for _, m := range r.sends {
			f.complete(m, sender, s, now)
		}
		r.sends = r.sends[:0]
	case region.call == replaying.WaitOne && !s.hasRecord && len(r.sends) > 0:
		f.complete(r.sends[0], sender, s, now)
		r.sends = r.sends[1:]
	}
}

func appendBounded[T any](queue []T, item T) []T {
	if len(queue) == mostRequests {
		queue = queue[1:]
	}
	return append(queue, item)
}
