package timeline

import (
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/scratch"
	"github.com/tracecvt/tracecvt/model"
)

// mostWaiting is how many halves may wait before the rest go to a backlog. Some tracers record no
// end for a non-blocking receive, so that every such send would wait for good.
var mostWaiting = 1 << 19

// backlog keeps messages in a scratch file until the trace has ended. By then it is known which
// halves will stay alone, so that only those wait in memory which are really under way.
type backlog struct {
	*scratch.Lanes
	channels map[relate.Channel]halves
}

// halves counts what a channel has for the other side to match.
type halves struct{ sends, recvs int64 }

func (m *Messages) startBacklog() {
	const batchEvents = 4096
	lanes, err := scratch.NewLanes(m.trace.folder, 1, batchEvents)
	if err != nil {
		m.trace.Fail(err)
		m.backlog = new(backlog)
		return
	}
	m.trace.scratch = lanes
	m.backlog = &backlog{lanes, map[relate.Channel]halves{}}
	for _, half := range m.matcher.Unmatched() {
		m.backlog.count(half.Channel, half.IsSend)
	}
}

func (l *backlog) count(channel relate.Channel, isSend bool) {
	counts := l.channels[channel]
	if isSend {
		counts.sends++
	} else {
		counts.recvs++
	}
	l.channels[channel] = counts
}

func (m *Messages) postpone(b *model.Batch, e *model.Event) {
	if m.backlog.Lanes == nil || m.trace.Err() != nil {
		return
	}
	if e.Kind != model.IrecvRequest {
		m.backlog.count(relate.ChannelOf(m.trace.Topology, e), relate.IsSend(e.Kind))
	}
	m.trace.Fail(m.backlog.Add(0, b, e))
}

func (m *Messages) replayBacklog() {
	t := m.trace
	t.Fail(m.backlog.Flush())
	t.Fail(m.backlog.Replay(t.ending, 0, func(b *model.Batch) error {
		for i := range b.Events {
			e := &b.Events[i]
			if m.match(e, e.Message().Peer == 0 || m.staysAlone(e)) {
				m.Show(b, e)
			}
			t.Spill()
		}
		return t.Err()
	}))
}

// staysAlone reports whether nothing is left that could match a half of the backlog. Sends are
// matched in their order, so each uses up one receive. Receives complete in any order, so only a
// channel without sends tells.
func (m *Messages) staysAlone(e *model.Event) bool {
	channel := relate.ChannelOf(m.trace.Topology, e)
	counts := m.backlog.channels[channel]
	if !relate.IsSend(e.Kind) {
		return counts.sends == 0
	}
	counts.recvs--
	m.backlog.channels[channel] = counts
	return counts.recvs < 0
}
