package timeline

import (
	"fmt"
	"io"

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
)

// Painter writes the format of a viewer that shows nested slices, arrows and counters. It is
// told of each track and counter before their first use.
type Painter interface {
	Begin(t *Trace)
	DeclareTrack(track Track)
	// DeclareCounter is given a title that is unique within the process of the series.
	DeclareCounter(s *Series, title string)
	// Paint takes the number of the arrow if the phase has one.
	Paint(phase Phase, item *Item, arrow uint64)
	Plot(s *Series, now int64, value model.Value)
	End()
}

// NewViewerSink returns a sink that writes to stream through a painter.
func NewViewerSink(stream io.Writer, painter Painter) model.Sink {
	target := Target{Kinds: Kinds, Attributes: Kinds.Without(model.MetricSample), IsViewer: true}
	return NewSink(stream, target, &slicer{painter: painter})
}

// maxDepth leaves room for a collective and an instant within the 255 slices that Perfetto stacks
// on a track. It would skip the begin of a deeper slice, and give its end to the wrong one.
const maxDepth = 253

// slicer turns events into slices and instants.
type slicer struct {
	*Trace
	painter  Painter
	messages *Messages
	lanes    []lane // by location
	further  int    // how many tracks take deep calls
	counters uint32 // how many series are declared
	titles   uniqueTexts[int]
	item     Item
}

type lane struct {
	track         Track // its PID is 0 until it is declared
	deeper        []Loc // the further tracks, each for maxDepth levels of calls
	inCollective  bool
	collectiveEnd int64
	depth         int
}

func (s *slicer) Begin(t *Trace) {
	s.Trace, s.messages, s.titles = t, NewMessages(t, s.unmatched), uniqueTexts[int]{}
	s.lanes = make([]lane, t.Defs.Locations.Len()+1)
	s.painter.Begin(t)
	for _, track := range t.Tracks() {
		s.declare(track)
	}
}

func (s *slicer) declare(track Track) {
	s.painter.DeclareTrack(track)
	s.lanes[track.At].track = track
	s.Spill()
}

func (s *slicer) Event(b *model.Batch, e *model.Event, now int64) {
	lane := &s.lanes[e.Location]
	if lane.track.PID == 0 {
		s.declare(s.WholeTrace())
	}
	// A collective's slice must nest, so a call that begins or ends cuts it short.
	if lane.inCollective && (now >= lane.collectiveEnd || e.Kind == model.Enter || e.Kind == model.Leave || e.Kind == model.Collective) {
		s.endCollective(e.Location, min(now, lane.collectiveEnd))
	}
	phase, depth := Instant, 0
	switch e.Kind {
	case model.MetricSample:
		s.sample(b, e, now)
		return
	case model.Send, model.Recv:
		s.message(s.messages.Add(b, e, now))
		return
	case model.Enter:
		lane.depth++
		phase, depth = SliceBegin, lane.depth
	case model.Leave:
		phase, depth = SliceEnd, lane.depth
		lane.depth--
	case model.Collective:
		phase, lane.inCollective, lane.collectiveEnd = SliceBegin, true, s.EndOf(e)
	}
	if s.Describe(&s.item, b, e, now); depth > maxDepth {
		s.item.At = s.deepTrack(lane, depth)
	}
	s.painter.Paint(phase, &s.item, 0)
}

// deepTrack returns the track for a call that is too deep for its own. It passes for a further
// thread, at a location and with an id beyond the real ones.
func (s *slicer) deepTrack(lane *lane, depth int) Loc {
	index := (depth-1)/maxDepth - 1
	if index == len(lane.deeper) {
		track := lane.track
		track.At, track.TID = Loc(len(s.lanes)+s.further), len(s.lanes)+s.further+1
		track.Name = s.Intern(fmt.Sprintf("%s (from depth %d)", s.Text(track.Name), depth-1))
		s.painter.DeclareTrack(track)
		lane.deeper, s.further = append(lane.deeper, track.At), s.further+1
		s.Ledger.Warn("further tracks, for calls that nest deeper than Perfetto shows on one", 1, "")
	}
	return lane.deeper[index]
}

func (s *slicer) endCollective(at Loc, end int64) {
	s.lanes[at].inCollective, s.item = false, Item{At: at, Time: end}
	s.painter.Paint(SliceEnd, &s.item, 0)
}

// message paints a send at once, and a receive when its send is known: viewers lose or reverse
// an arrow whose head they meet first.
func (s *slicer) message(this, other *Half) {
	switch {
	case this.IsAlone:
		s.messages.Describe(&s.item, this)
		s.painter.Paint(Instant, &s.item, 0)
	case this.IsSend:
		s.messages.Describe(&s.item, this)
		if s.painter.Paint(ArrowTail, &s.item, this.Arrow); other != nil {
			s.arrowHead(other, this)
		}
	case other != nil:
		s.arrowHead(this, other)
	}
}

func (s *slicer) arrowHead(recv, send *Half) {
	s.messages.Describe(&s.item, recv)
	s.messages.Forward(&s.item, send)
	s.painter.Paint(ArrowHead, &s.item, send.Arrow)
}

func (s *slicer) unmatched(half *Half) {
	if !half.IsSend {
		s.messages.DescribeUnmatched(&s.item, half)
		s.painter.Paint(Instant, &s.item, 0)
	}
}

func (s *slicer) sample(b *model.Batch, e *model.Event, now int64) {
	values, series := s.Samples(b, e)
	for i, one := range series {
		if one.Index == s.counters {
			s.declareCounter(one)
		}
		if i < len(values) && s.Plottable(values[i]) {
			s.painter.Plot(one, now, values[i])
		}
	}
}

func (s *slicer) declareCounter(series *Series) {
	title := s.Text(series.Title)
	if s.Topology.Thread(series.At) > 0 {
		title += " (" + s.Text(s.Intern(s.Topology.ThreadName(series.At))) + ")"
	}
	s.painter.DeclareCounter(series, s.titles.take(s.Topology.Rank(series.At), title))
	s.counters++
}

func (s *slicer) End() {
	for at, lane := range s.lanes {
		if lane.inCollective {
			s.endCollective(Loc(at), lane.collectiveEnd)
		}
	}
	s.messages.End()
	s.painter.End()
}
