package timeline

import (
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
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

// NewViewerSink returns a sink that writes to out.Stream through a painter.
func NewViewerSink(out model.Output, painter Painter) model.Sink {
	return NewSink(out, Viewer, &slicer{painter: painter})
}

// maxDepth leaves room for a collective and an instant within the 255 slices that Perfetto stacks
// on a track. It would skip the begin of a deeper slice, and give its end to the wrong one.
const maxDepth = 253

// slicer turns events into slices and instants.
type slicer struct {
	*Trace
	painter     Painter
	messages    *Messages
	lanes       *Lanes
	collectives []openCollective         // by location
	transfers   *relate.Transfers[[]Arg] // with the attributes of their begins
	// The arguments of the latest event of a transfer, and the attributes among them.
	recordArgs, ending []Arg
	titles             uniqueTexts[int]
	item               Item
}

// openCollective is a collective on its location's own track.
type openCollective struct {
	isOpen bool
	end    int64
}

func (s *slicer) Begin(t *Trace) {
	s.Trace = t
	s.messages = NewMessages(t, s)
	s.transfers = relate.NewTransfers(t.Defs, t.Topology, s.paintTransfer)
	s.titles = uniqueTexts[int]{}
	s.collectives = make([]openCollective, t.Defs.Locations.Len()+1)
	s.painter.Begin(t)
	s.lanes = NewLanes(t, maxDepth, s.painter.DeclareTrack)
}

func (s *slicer) Event(b *model.Batch, e *model.Event, now int64) {
	s.lanes.Visit(e.Location)
	if c := &s.collectives[e.Location]; c.isOpen && (now >= c.end || e.Kind == model.Enter || e.Kind == model.Leave) {
		s.endCollective(e.Location, now)
	}
	switch e.Kind {
	case model.Enter:
		s.paint(SliceBegin, s.lanes.Enter(e, now), b, e, now)
	case model.Leave:
		s.paint(SliceEnd, s.lanes.Leave(e), b, e, now)
	case model.MetricSample:
		s.sample(b, e, now)
	case model.Send, model.Recv, model.Irecv, model.IrecvRequest:
		s.messages.Add(b, e, now)
	case model.ArrowTail, model.ArrowHead:
		s.messages.AddArrow(b, e, now)
	case model.Collective:
		s.collective(b, e, now)
	case model.DetachedEnter:
		s.paint(SliceBegin, s.lanes.EnterDetached(e, now), b, e, now)
	case model.DetachedLeave:
		at, found := s.lanes.LeaveDetached(e)
		if found {
			s.paint(SliceEnd, at, b, e, now)
		}
	default:
		s.other(b, e, now)
	}
}

func (s *slicer) paint(phase Phase, track Loc, b *model.Batch, e *model.Event, now int64) {
	s.Describe(&s.item, b, e, now)
	s.item.At = track
	s.painter.Paint(phase, &s.item, 0)
}

func (s *slicer) endSlice(track Loc, end int64) {
	s.item = Item{At: track, Time: end}
	s.painter.Paint(SliceEnd, &s.item, 0)
}

// collective puts a non-blocking operation on a further track, since it outlasts its call.
func (s *slicer) collective(b *model.Batch, e *model.Event, now int64) {
	end, open := s.EndOf(e), &s.collectives[e.Location]
	if open.isOpen || end > now && s.isNonBlocking(e) {
		track := s.lanes.Reserve(e.Location, now, end)
		s.paint(SliceBegin, track, b, e, now)
		s.endSlice(track, end)
		return
	}
	*open = openCollective{true, end}
	s.paint(SliceBegin, e.Location, b, e, now)
}

// isNonBlocking also asks the open call's name, which is all that OTF and VTF3 have to say so.
func (s *slicer) isNonBlocking(e *model.Event) bool {
	call := s.Defs.Regions.At(s.lanes.lanes[e.Location].calls.Region(0))
	return e.ReadAs() == model.CollectiveRequest || naming.IsNonBlockingCollective(s.Defs.Text(call.Name))
}

// endCollective ends the slice on a location's own track. If a call begins or ends before the
// collective does, the two would not nest, so the rest of it goes on a further track.
func (s *slicer) endCollective(at Loc, now int64) {
	open := &s.collectives[at]
	open.isOpen = false
	s.endSlice(at, min(now, open.end))
	if now < open.end {
		track := s.lanes.Reserve(at, now, open.end)
		s.item = Item{At: track, Time: now, Title: Text{Name: nameCollective}, Category: nameCollective}
		s.painter.Paint(SliceBegin, &s.item, 0)
		s.endSlice(track, open.end)
	}
}

// Pair paints a send at once, and a receive when its send is known: viewers lose or reverse
// an arrow whose head they meet first.
func (s *slicer) Pair(this, other *Half) {
	switch {
	case this.IsAlone:
		s.messages.Describe(&s.item, this)
		s.painter.Paint(Instant, &s.item, 0)
	case this.IsSend:
		s.messages.Describe(&s.item, this)
		s.painter.Paint(ArrowTail, &s.item, this.Arrow)
		if other != nil {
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

// Unmatched has only the receives left to paint.
func (s *slicer) Unmatched(half *Half) {
	if !half.IsSend {
		s.messages.DescribeUnmatched(&s.item, half)
		s.painter.Paint(Instant, &s.item, 0)
	}
}

func (s *slicer) sample(b *model.Batch, e *model.Event, now int64) {
	values, series := s.Samples(b, e)
	for i, one := range series {
		if !one.isDeclared {
			s.declareCounter(one)
		}
		if i >= len(values) {
			continue
		}
		from, value, ok := s.Point(one, now, values[i])
		if ok {
			s.painter.Plot(one, from, value)
			s.plotRate(one, now, values[i])
		}
	}
}

func (s *slicer) declareCounter(series *Series) {
	title := s.Text(series.Title)
	if s.Topology.Thread(series.At) > 0 {
		title += " (" + s.Text(s.Intern(s.Topology.ThreadName(series.At))) + ")"
	}
	s.painter.DeclareCounter(series, s.titles.take(s.Topology.Rank(series.At), title))
	series.isDeclared = true
}

func (s *slicer) End() {
	for at, open := range s.collectives {
		if open.isOpen {
			s.endCollective(Loc(at), open.end)
		}
	}
	s.ending = nil
	s.transfers.Finish()
	for _, track := range s.lanes.End() {
		s.endSlice(track, s.Now)
	}
	s.CloseCurves(s.painter.Plot)
	s.messages.End()
	s.painter.End()
}
