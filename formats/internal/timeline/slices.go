package timeline

import (
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// Phase is the part that an item plays on its track.
type Phase uint8

// The phases.
const (
	SliceBegin Phase = iota
	SliceEnd
	Instant
	ArrowTail // an instant at which an arrow starts
	ArrowHead
	// Hidden is a record that a slice stands for. Only a format that is read back writes it.
	Hidden
)

// Painter writes the format of a viewer that shows nested slices, arrows and counters. It is
// told of each track and counter before their first use, in the slab's turn.
type Painter interface {
	Begin(t *Trace)
	// Fork returns a painter for another goroutine.
	Fork(t *Trace) Painter
	DeclareTrack(track Track)
	// DeclareCounter is given a title that is unique within the process of the series.
	DeclareCounter(s *Series, title string)
	// Paint takes the number of the arrow if the phase has one.
	Paint(phase Phase, item *Item, arrow uint64)
	Plot(s *Series, now int64, value model.Value)
	End()
}

// CallPainter is a painter with a faster way for most calls, which gives a few bytes each.
type CallPainter interface {
	// PaintCall takes a SliceBegin or a SliceEnd without arguments. It returns false to leave that to Paint.
	PaintCall(phase Phase, track Loc, now int64, region relate.Region) bool
}

// NewViewerSink returns a sink that writes to out.Stream through a painter.
func NewViewerSink(out model.Output, painter Painter) model.Sink {
	// This leaves room for a collective and an instant within the 255 slices that Perfetto stacks
	// on a track. It would skip the begin of a deeper slice, and give its end to the wrong one.
	const maxDepth = 253
	return NewSlabSink(out, Viewer, &viewer{first: painter, maxDepth: maxDepth})
}

// NewPlainSink is NewViewerSink for a format whose slices are only calls, which nest to any depth,
// and which gets no rates. Its painters write the arrows themselves, as [Pairs].
func NewPlainSink(out model.Output, painter Painter) model.Sink {
	return NewSlabSink(out, Viewer, &viewer{first: painter, maxDepth: math.MaxInt32, isPlain: true})
}

// viewer is what the deciders and slicers of one output share.
type viewer struct {
	first    Painter
	edge     *slicer // for what precedes and follows the events
	maxDepth int
	isPlain  bool

	lanes    []lane // by location; each belongs to one decider
	deciders []*decider
	detached detachedCalls // for Settle

	// These change in a slab's turn.
	own      slab.Table[Loc, Track]
	further  slab.Map[place, Loc]
	declared slab.Table[uint32, bool]    // by series
	rates    slab.Table[uint32, *Series] // by the series of the total
	titles   uniqueTexts[int]
}

// slicer turns the events of slabs into slices and instants.
type slicer struct {
	*Trace
	*viewer
	painter  Painter
	calls    CallPainter // the same painter, or nil
	messages *Messages
	item     Item
}

func (v *viewer) Begin(t *Trace) {
	v.lanes, v.titles = make([]lane, t.Defs.Locations.Len()+1), uniqueTexts[int]{}
	v.detached.pools = map[Loc]*pool{}
	v.edge = &slicer{Trace: t, viewer: v, painter: v.first}
	v.edge.messages = NewMessages(t, v.edge.pairs())
	// The end of a transfer decides the track of its begin, which may be on another thread, or even another rank.
	hasThreads := t.Defs.Locations.Len() > len(t.Topology.Processes)
	t.file.IsOneLane = !v.isPlain && (t.Defs.Windows.Len() > 0 || t.Defs.Handles.Len() > 0 && hasThreads)
	v.first.Begin(t)
	for _, track := range t.tracks() {
		v.own.Set(track.At, track)
		v.first.DeclareTrack(track)
		t.Spill()
	}
}

func (v *viewer) NewSpeller(t *Trace) slab.Speller {
	s := &slicer{Trace: t, viewer: v, painter: v.first.Fork(t)}
	s.calls, _ = s.painter.(CallPainter)
	s.messages = v.edge.messages.Fork(t, s.pairs())
	return s
}

func (s *slicer) pairs() Pairs {
	if s.isPlain {
		return s.painter.(Pairs)
	}
	return s
}

func (s *slicer) Settle(k *slab.Key) {
	b, e := s.Event(k)
	if e.Kind != model.DetachedEnter && e.Kind != model.DetachedLeave {
		if !s.messages.Settle(b, e) {
			k.Mark = notShown
		}
		return
	}
	at, found := s.detached.take(s.Trace, e)
	*slab.Decision[place](e), k.Mark = at, detachedPlace
	if !found {
		k.Mark = notShown
	}
}

func (s *slicer) Spell(keys []slab.Key) {
	for i := range keys {
		k := &keys[i]
		if isPlainCall(k.Mark) {
			time, at, region := s.Call(k)
			phase, now := Phase(k.Mark-plainEnter), s.Nanoseconds(time)
			if s.calls == nil || !s.calls.PaintCall(phase, at, now, region) {
				s.showCall(phase, at, now, region)
			}
			continue
		}
		b, e := s.Event(k)
		s.Now, s.Kind = s.Nanoseconds(e.Time), e.Kind
		if e.Location == 0 {
			s.declareWholeTrace()
		}
		switch k.Mark {
		case ownTrack:
			s.show(b, e, e.Location)
		case slab.InOrder:
			s.messages.Show(b, e)
		case furtherPlace:
			s.show(b, e, s.track(s.Attached(k).(place)))
		case detachedPlace:
			s.show(b, e, s.track(*slab.Decision[place](e)))
		case collectiveEnd:
			s.endCollective(e.Location, s.Now, *slab.Decision[collectiveRest](e))
		case transferPart:
			s.showTransfers(b, e, s.Attached(k).(transferRecord))
		}
		s.Spill()
	}
}

// showCall is show for a call without attributes.
func (s *slicer) showCall(phase Phase, at Loc, now int64, region relate.Region) {
	s.Now, s.Kind = now, model.Enter+model.Kind(phase)
	label := s.Region(region)
	s.item = Item{At: at, Time: now, Title: Text{Name: label.Name}, Category: label.Category}
	s.painter.Paint(phase, &s.item, 0)
	s.Spill()
}

func (s *slicer) show(b *model.Batch, e *model.Event, track Loc) {
	phase := Instant
	switch e.Kind {
	case model.Enter, model.DetachedEnter:
		phase = SliceBegin
	case model.Leave, model.DetachedLeave:
		phase = SliceEnd
	case model.Collective:
		if !s.isPlain {
			phase = SliceBegin
		}
	case model.MetricSample:
		s.sample(b, e)
		return
	}
	s.Describe(&s.item, b, e, s.Now)
	s.item.At = track
	s.painter.Paint(phase, &s.item, 0)
	if e.Kind == model.Collective && track != e.Location {
		s.endSlice(track, s.EndOf(e))
	}
}

func (s *slicer) endSlice(track Loc, end int64) {
	s.item = Item{At: track, Time: end}
	s.painter.Paint(SliceEnd, &s.item, 0)
}

func (s *slicer) endCollective(at Loc, now int64, rest collectiveRest) {
	s.endSlice(at, min(now, rest.end))
	if rest.track != 0 {
		track := s.track(place{of: at, index: rest.track})
		s.item = Item{At: track, Time: now, Title: Text{Name: nameCollective}, Category: nameCollective}
		s.painter.Paint(SliceBegin, &s.item, 0)
		s.endSlice(track, rest.end)
	}
}

// declareWholeTrace is called for each event of location 0, so that only a trace which needs that track has it.
func (s *slicer) declareWholeTrace() {
	s.own.At(s.Slab, 0, func() Track {
		track := s.wholeTrace()
		s.painter.DeclareTrack(track)
		return track
	})
}

var furtherTracks = model.Cause{Code: "further-tracks", Reason: "further tracks, for calls, collectives and transfers that overlap or nest too deeply for one"}

// track declares a further track at its first use. It passes for a thread, at a location and with an id beyond the real ones.
func (s *slicer) track(p place) Loc {
	if p.index == 0 {
		return p.of
	}
	return s.further.At(s.Slab, p, func() Loc {
		var track Track
		if own := s.own.Get(p.of); own != nil {
			track = *own
		}
		track.Suffix = fmt.Sprintf(" (detached %d)", p.index)
		if !p.isDetached {
			track.Suffix = fmt.Sprintf(" (track %d)", p.index+1)
			fault.Warn(s.Ledger, furtherTracks, 1, "")
		}
		track.At = Loc(len(s.lanes) + len(s.further.Entries))
		track.TID = int(track.At) + 1
		track.Name = s.Intern(s.Text(track.Name) + track.Suffix)
		s.painter.DeclareTrack(track)
		return track.At
	})
}

// Pair paints a send at once, and a receive when its send is known: viewers lose or reverse
// an arrow whose head they meet first.
func (s *slicer) Pair(this, other *Half) {
	switch {
	case this.IsAlone:
		s.DescribeHalf(&s.item, this)
		s.painter.Paint(Instant, &s.item, 0)
	case this.IsSend:
		s.DescribeHalf(&s.item, this)
		s.painter.Paint(ArrowTail, &s.item, this.Arrow)
		if other != nil {
			s.arrowHead(other, this)
		}
	case other != nil:
		s.arrowHead(this, other)
	}
}

func (s *slicer) arrowHead(recv, send *Half) {
	s.DescribeHalf(&s.item, recv)
	s.Forward(&s.item, send)
	s.painter.Paint(ArrowHead, &s.item, send.Arrow)
}

// Unmatched has only the receives left to paint.
func (s *slicer) Unmatched(half *Half) {
	if !half.IsSend {
		s.DescribeUnmatched(&s.item, half)
		s.painter.Paint(Instant, &s.item, 0)
	}
}

func (v *viewer) End() {
	s := v.edge
	for at := range v.lanes {
		if l := &v.lanes[at]; l.inCollective {
			s.endSlice(Loc(at), l.collective)
		}
	}
	s.endTransfers()
	for _, call := range v.detached.open.Open() {
		s.Ledger.Add(model.Repaired, model.DetachedLeave, relate.DetachedOpen)
		s.endSlice(s.track(call.Value), s.Now)
	}
	s.closeCurves()
	s.messages.End()
	s.painter.End()
}
