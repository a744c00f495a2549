package table

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/model"
)

type messages struct {
	*encoder
	pairing    *timeline.Messages
	send, recv side
	known      *timeline.Half // either of the two
}

// side is what a row says of one end of a message. Without its half, only the process is known.
type side struct {
	on, process         timeline.Loc
	thread, time, bytes model.Value
	attributes          []timeline.Arg
}

func (t *messages) declare() []column {
	send, recv := &t.send, &t.recv
	return slices.Concat(
		[]column{
			orNull("send_rank", smallColumn, func() model.Value { return t.rankOf(send) }),
			orNull("send_thread", smallColumn, func() model.Value { return send.thread }),
			orNull("recv_rank", smallColumn, func() model.Value { return t.rankOf(recv) }),
			orNull("recv_thread", smallColumn, func() model.Value { return recv.thread }),
			orNull("send_ns", timeColumn, func() model.Value { return send.time }),
			orNull("recv_ns", timeColumn, func() model.Value { return recv.time }),
			orNull("bytes", sizeColumn, func() model.Value { return send.bytes }),
			orNull("recv_bytes", sizeColumn, func() model.Value { return recv.bytes }),
			always("tag", intColumn, func() model.Value { return timeline.Int(int64(t.known.Tag)) }),
			orNull("communicator", textColumn, func() model.Value { return text(t.Comm(t.known.Comm)) }),
		},
		t.names("send_", &send.on, &send.process), t.names("recv_", &recv.on, &recv.process),
		[]column{t.attributes("send_", &send.attributes), t.attributes("recv_", &recv.attributes)},
	)
}

func (t *messages) rankOf(s *side) model.Value {
	if s.time == null {
		return t.peer(s.process)
	}
	return t.rank(s.on)
}

func (t *messages) begin() { t.pairing = timeline.NewMessages(t.Trace, t) }

func (t *messages) take(b *model.Batch, e *model.Event, now int64) { t.pairing.Add(b, e, now) }

func (t *messages) end() { t.pairing.End() }

// Pair writes a row once all is known of a message.
func (t *messages) Pair(this, other *timeline.Half) {
	if other != nil || this.IsAlone {
		t.add(this, other)
	}
}

// Unmatched writes the row of half a message.
func (t *messages) Unmatched(half *timeline.Half) { t.add(half, nil) }

func (t *messages) add(this, other *timeline.Half) {
	near, far := &t.send, &t.recv
	if !this.IsSend {
		near, far = far, near
	}
	t.describe(near, this)
	if other != nil {
		t.describe(far, other)
	} else {
		*far = side{process: this.Peer}
	}
	t.known = this
	t.addRow()
}

func (t *messages) describe(s *side, half *timeline.Half) {
	s.on, s.process, s.attributes = half.At, half.At, half.Attributes
	s.thread, s.time, s.bytes = t.thread(half.At), timeline.Int(half.Time), timeline.Uint(half.Bytes)
}
