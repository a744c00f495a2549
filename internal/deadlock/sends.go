package deadlock

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// largeSends follows the sends that wait for their receive to be posted.
type largeSends struct {
	above    uint64
	postings *relate.Matcher[*largeSend] // pairs every send with a posting; nil stands for a small one
	sends    relate.Pending[request, *largeSend]
	receives relate.Pending[request, struct{}] // that have been posted
}

type largeSend struct {
	message  model.MessageArgs
	isPosted bool
	waiting  place // the zero place until the send has to complete
}

// BlockSendsAbove makes a send of more bytes wait where it completes, until its receive is posted.
// Call it before the first [Check.Add]. A Send record always blocks, so add the sending half of an
// exchange such as MPI_Sendrecv as an Isend.
func (c *Check) BlockSendsAbove(bytes uint64) {
	c.large = &largeSends{above: bytes, postings: relate.NewMatcher[*largeSend](c.topology)}
}

// takeForLargeSends is [Check.take] for what only matters if sends block.
func (c *Check) takeForLargeSends(p *process, e *model.Event, at place) bool {
	l, key := c.large, request{at.rank, e.Message().Request}
	var completing *largeSend
	switch e.Kind {
	case model.Send:
		completing = l.begin(e)
	case model.Isend:
		l.sends.Begin(key, e.Location, l.begin(e))
	case model.IsendComplete:
		completing, _ = l.sends.End(key, e.Location)
	case model.IrecvRequest:
		l.receives.Begin(key, e.Location, struct{}{})
		c.post(*e)
	case model.Irecv:
		_, isPosted := l.receives.End(key, e.Location)
		if !isPosted {
			c.post(*e)
		}
	case model.Recv:
		c.post(*e)
	}
	if completing == nil || completing.isPosted {
		return true
	}
	completing.waiting = at
	p.send = completing
	return false
}

// begin returns nil for a send that need not wait.
func (l *largeSends) begin(e *model.Event) *largeSend {
	var send *largeSend
	if e.Message().Bytes > l.above {
		send = &largeSend{message: *e.Message()}
	}
	_, isPosted := l.postings.Pair(e, send)
	if isPosted {
		return nil
	}
	return send
}

// post lets the next send of a receive's channel complete.
func (c *Check) post(receive model.Event) {
	receive.Kind = model.Recv // which the matcher pairs at once
	send, _ := c.large.postings.Pair(&receive, nil)
	if send != nil {
		send.isPosted = true
		c.wake(send.waiting)
	}
}
