package deadlock

import (
	"github.com/tracecvt/tracecvt/internal/topology"
)

// search resolves deadlocks, from the earliest wait on, up to a wait that a later event may end.
func (c *Check) search(isEnd bool) {
	for len(c.stalled) > 0 {
		oldest := c.stalled[0]
		if steps := c.processes[oldest.rank].steps; len(steps) == 0 || steps[0].serial > oldest.serial {
			c.stalled = dropFirst(c.stalled)
			continue
		}
		isCycle := c.follow(oldest.rank)
		if !isCycle && !isEnd {
			return
		}
		c.giveUp(c.chain[c.resolve(c.chain)].Rank)
		c.play()
	}
}

// follow sets the chain of waits that starts at a process, and reports whether it ends in a cycle.
func (c *Check) follow(rank int) bool {
	c.searches++
	c.chain = c.chain[:0]
	for {
		p := &c.processes[rank]
		if len(p.steps) == 0 || p.search == c.searches {
			return len(p.steps) > 0
		}
		p.search = c.searches
		wait := Wait{Event: p.steps[0].event, ID: p.steps[0].id, Rank: rank, For: c.topology.Rank(p.awaited())}
		if p.send != nil {
			*wait.Event.Message() = p.send.message
		}
		c.chain = append(c.chain, wait)
		rank = wait.For
	}
}

// awaited returns a location of the process that p waits for.
func (p *process) awaited() topology.Loc {
	if p.entry.instance != nil {
		for member := range p.entry.instance.Absent() {
			if member.Side == p.entry.member.Awaits {
				return member.At
			}
		}
	}
	if p.send != nil {
		return p.send.message.Peer
	}
	return p.steps[0].event.Message().Peer
}

func (c *Check) giveUp(rank int) {
	p := &c.processes[rank]
	if instance := p.entry.instance; instance != nil {
		instance.Value.isGivenUp = true
		c.release(instance)
	} else {
		c.wake(place{rank, p.steps[0].serial})
	}
}
