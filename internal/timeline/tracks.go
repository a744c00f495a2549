package timeline

import (
	"io"

	"github.com/tracecvt/tracecvt/model"
)

// wholeTrace names the track of events without a location.
const wholeTrace = "Whole trace"

// Track is a location as a viewer lists it. Its ids are small and dense, whatever the source's
// were, and they count up in rank order. A main thread has the id of its process.
type Track struct {
	At            Loc
	PID, TID      int
	Thread        int // the place within the process
	Process, Name Name
	Node          Name // 0 if unknown
}

// Tracks returns the track of each location, process by process.
func (t *Trace) Tracks() []Track {
	var tracks []Track
	next := len(t.Topology.Processes) + 2 // after the one of the whole trace
	for _, p := range t.Topology.Processes {
		node := t.Of(model.DefNode, uint32(t.Defs.Processes.At(p.Ref).Node))
		for thread, at := range p.Locations {
			track := Track{at, p.Rank + 1, p.Rank + 1, thread, t.Intern(p.Name), t.Intern(t.Topology.ThreadName(at)), node}
			if thread > 0 {
				track.TID, next = next, next+1
			}
			tracks = append(tracks, track)
		}
	}
	return tracks
}

// WholeTrace returns the track of location 0, which comes after all others.
func (t *Trace) WholeTrace() Track {
	id, name := len(t.Topology.Processes)+1, t.Intern(wholeTrace)
	return Track{PID: id, TID: id, Process: name, Name: name}
}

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
// on a track. It skips the begin of a deeper slice, and then gives its end to the wrong one.
const maxDepth = 253

// slicer turns events into slices and instants.
type slicer struct {
	*Trace
	painter  Painter
	messages *Messages
	lanes    []lane // by location
	counters uint32 // how many series are declared
	titles   uniqueTexts[int]
	item     Item
}

type lane struct {
	isDeclared    bool
	inCollective  bool
	collectiveEnd int64
	depth         int
}

func (s *slicer) Begin(t *Trace) {
	s.Trace, s.messages, s.titles = t, NewMessages(t), uniqueTexts[int]{}
	s.lanes = make([]lane, t.Defs.Locations.Len()+1)
	s.painter.Begin(t)
	for _, track := range t.Tracks() {
		s.declare(track)
	}
}

func (s *slicer) declare(track Track) {
	s.painter.DeclareTrack(track)
	s.lanes[track.At].isDeclared = true
	s.Spill()
}

func (s *slicer) Event(b *model.Batch, e *model.Event, now int64) {
	lane := &s.lanes[e.Location]
	if !lane.isDeclared {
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
	if depth > maxDepth {
		s.Ledger.Drop(e, "calls nest deeper than Perfetto can show (Paje and the tables keep them)")
		return
	}
	s.Describe(&s.item, b, e, now)
	s.painter.Paint(phase, &s.item, 0)
}

func (s *slicer) endCollective(at Loc, end int64) {
	s.lanes[at].inCollective, s.item = false, Item{At: at, Time: end}
	s.painter.Paint(SliceEnd, &s.item, 0)
}

// message paints a send at once, and a receive when its send is known: viewers lose or reverse
// an arrow whose head they meet first.
func (s *slicer) message(this, other *Half) {
	switch {
	case this.Peer == 0:
		s.painter.Paint(Instant, &this.Item, 0)
	case this.IsSend:
		s.painter.Paint(ArrowTail, &this.Item, this.Arrow)
		if other != nil {
			s.messages.Forward(this, other)
			s.painter.Paint(ArrowHead, &other.Item, other.Arrow)
		}
	case other != nil:
		s.painter.Paint(ArrowHead, &this.Item, this.Arrow)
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
	s.messages.Unmatched(func(half *Half) {
		if !half.IsSend {
			s.painter.Paint(Instant, &half.Item, 0)
		}
	})
	s.painter.End()
}
