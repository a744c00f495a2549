package table

import (
	"context"
	"io"
	"math"
	"unsafe"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// sink is what a timeline's sink can do.
type sink interface {
	model.Sink
	shard.Encoder
	io.Closer
}

// slabCalls stands in front of the sink of a table of calls whose rows follow from each location's
// own enters and leaves. The lanes time their calls in parallel, and only the leaves are put in order.
type slabCalls struct {
	sink
	calls  *calls
	writer *slab.Writer
	origin uint64
}

// timedCall is what a lane decides about a Leave.
type timedCall struct {
	start, end, exclusive uint64
	depth                 uint32
	region, caller        relate.Region
	at                    timeline.Loc
}

// noThread is the depth of a detached call.
const noThread = math.MaxUint32

const timedSize = int(unsafe.Sizeof(timedCall{}))

func (s *slabCalls) Open(int, int) (model.Writer, error) {
	s.writer = slab.NewWriter(s, s)
	return s.writer, nil
}

func (s *slabCalls) End(ctx context.Context) error {
	if s.writer != nil {
		if err := s.writer.Flush(); err != nil {
			return err
		}
		s.calls.endAt(s.nanoseconds(s.writer.Latest))
	}
	return s.sink.End(ctx)
}

func (s *slabCalls) Start(first *model.Event) {
	if first != nil {
		s.origin = s.calls.Defs.Clock.Origin(first.Time)
	}
}

func (s *slabCalls) nanoseconds(time uint64) int64 {
	return s.calls.Defs.Clock.Nanoseconds(time - s.origin)
}

func (s *slabCalls) NewDecider() func(*slab.Run) error { return s.decide }

func (s *slabCalls) decide(r *slab.Run) error {
	t := s.calls
	for i := range r.Events {
		e := &r.Events[i]
		now := s.nanoseconds(e.Time)
		if now == math.MaxInt64 {
			t.Ledger.Add(model.FieldLost, e.ReadAs(), consume.TimeClamped)
		}
		switch e.Kind {
		case model.Enter:
			t.enter(&r.Batch, e, now)
		case model.Leave:
			call, entry := t.threads[e.Location].timer.Leave(e.Call(), uint64(now))
			if call != nil {
				timed := slab.Decision[timedCall](e)
				timed.start, timed.end, timed.exclusive = call.Start, call.End, call.Exclusive
				timed.depth, timed.region, timed.caller, timed.at = uint32(call.Depth), call.Region, entry.caller, e.Location
				r.Keep(i, 0)
			}
		case model.DetachedEnter, model.DetachedLeave:
			r.Keep(i, slab.InOrder)
		default:
			t.Event(&r.Batch, e, now)
		}
	}
	return nil
}

func (s *slabCalls) NewSpeller(of *slab.Slab) slab.Speller { return callSpeller{s, of} }

type callSpeller struct {
	*slabCalls
	slab *slab.Slab
}

// Settle pairs the ends of detached calls, which lie in any lanes. It unmarks the leaves that have a row.
func (s callSpeller) Settle(k *slab.Key) {
	b, e := s.slab.Event(k)
	now := s.nanoseconds(e.Time)
	call, hasEnded := s.calls.pairDetached(b, e, now)
	if hasEnded {
		k.Mark = 0
		*slab.Decision[timedCall](e) = timedCall{start: uint64(call.Value.start), end: uint64(now), depth: noThread, region: call.Region, at: call.At}
	}
}

// Spell gathers the scattered decisions, which is what takes the time, and passes them on as they lie in memory.
func (s callSpeller) Spell(keys []slab.Key) {
	out := s.slab.Out
	for i := range keys {
		if keys[i].Mark == slab.InOrder {
			continue
		}
		_, e := s.slab.Event(&keys[i])
		out = append(out, (*[timedSize]byte)(unsafe.Pointer(slab.Decision[timedCall](e)))[:]...)
	}
	s.slab.Out = out
	s.slab.Spill()
}

// Write makes the rows of what Spell has gathered. That is serial, since they share names and row groups.
func (s *slabCalls) Write(gathered []byte) (int, error) {
	t, r := s.calls, &s.calls.row
	all := unsafe.Slice((*timedCall)(unsafe.Pointer(unsafe.SliceData(gathered))), len(gathered)/timedSize)
	for i := range all {
		c := &all[i]
		r.Start, r.End, r.Exclusive, r.Depth = c.start, c.end, c.exclusive, int(c.depth)
		r.Region, r.caller, r.at, r.on = c.region, c.caller, c.at, c.at
		if c.depth == noThread {
			r.Depth, r.on = 0, 0
		}
		t.addRow()
	}
	_, err := t.Write(nil)
	return len(gathered), err
}
