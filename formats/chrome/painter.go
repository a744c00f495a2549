package chrome

import (
	"fmt"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// painter writes one event a line. Each starts with the comma that ends the one before.
type painter struct {
	*timeline.Trace
	*declared
}

// declared is what the painters of one trace share.
type declared struct {
	hasEvents bool
	tracks    slab.Table[timeline.Loc, string] // an event's start, up to its time
	counters  slab.Table[uint32, string]       // a sample's part between its time and its value
	// descriptions has what is said of each series with its first sample, and described those that have had it.
	descriptions timeline.Cache[uint32, string]
	described    slab.Table[uint32, bool]
}

// phases has an event's part after its time. None is a complete event ("X"): one of those makes
// Perfetto sort each end before a begin of the same time, which tears calls of no length apart.
var phases = [...]string{
	timeline.SliceBegin: `,"ph":"B"`,
	timeline.SliceEnd:   `,"ph":"E"`,
	timeline.Instant:    instant,
	timeline.ArrowTail:  instant,
	timeline.ArrowHead:  instant,
	timeline.Hidden:     `,"ph":"M"`, // viewers pass over metadata that they do not know
}

const instant = `,"ph":"i","s":"t"`

// flows has the same part of the event that binds an arrow to the instant before it.
var flows = [...]string{
	timeline.ArrowTail: `,"ph":"s","name":"message","cat":"message","id":`,
	timeline.ArrowHead: `,"ph":"f","bp":"e","name":"message","cat":"message","id":`,
}

func (p *painter) Begin(t *timeline.Trace) {
	p.Trace, p.declared = t, new(declared)
	p.Out = append(p.Out, `{"displayTimeUnit":"ns","traceEvents":[`...)
}

func (p *painter) Fork(t *timeline.Trace) timeline.Painter { return &painter{t, p.declared} }

func (p *painter) End() {
	p.Out = append(p.Out, "\n]"...)
	p.listCommunicators()
	p.Out = append(p.Out, "}\n"...)
}

func (p *painter) DeclareTrack(track timeline.Track) {
	ids := fmt.Sprintf("\n"+`{"pid":%d,"tid":%d`, track.PID, track.TID)
	describe := func(what, key string, value any) {
		if p.hasEvents {
			p.Out = append(p.Out, ',')
		}
		p.Out = fmt.Appendf(p.Out, `%s,"ph":"M","name":"%s","args":{"%s":%v}}`, ids, what, key, value)
		p.hasEvents = true
	}
	p.tracks.Set(track.At, ","+ids+`,"ts":`)
	if track.IsMain() {
		name := timeline.Quote(p.ProcessTitle(track)) + `,"recorded":` + p.Quoted(track.Process)
		if !p.hasEvents && track.PID != 1 { // the decoder knows our files by their first event
			name += fmt.Sprintf(`,"first_rank":%d`, track.PID-1)
		}
		describe("process_name", "name", name)
		describe("process_sort_index", "sort_index", track.PID)
		if track.Node != 0 {
			describe("process_labels", "labels", p.Quoted(track.Node))
		}
	}
	describe("thread_name", "name", p.Quoted(track.Name)+p.deviceOf(track))
	describe("thread_sort_index", "sort_index", track.Thread)
}

func (p *painter) DeclareCounter(s *timeline.Series, title string) {
	key := `"value"`
	if s.Unit != 0 {
		key = timeline.Quote("[" + p.Text(s.Unit) + "]")
	}
	p.counters.Set(s.Index, `,"ph":"C","name":`+timeline.Quote(title)+`,"args":{`+key+":")
	*p.descriptions.At(s.Index) = p.describeCounter(s)
}

func (p *painter) Plot(s *timeline.Series, now int64, value model.Value) {
	out := append(p.start(s.At, now), *p.counters.Get(s.Index)...)
	out = append(timeline.AppendNumber(out, value), '}')
	p.Out = append(p.appendRecorded(out, s, now, value), '}')
}

func (p *painter) Paint(phase timeline.Phase, item *timeline.Item, arrow uint64) {
	out := p.start(item.At, item.Time)
	start := out[len(p.Out):]
	out = append(out, phases[phase]...)
	if phase != timeline.SliceEnd {
		out = append(append(out, `,"name":`...), p.QuotedText(item.Title)...)
		out = append(append(out, `,"cat":`...), p.Quoted(item.Category)...)
	}
	if item.IsPoint && couldBeMistaken(p.Text(item.Category)) {
		out = append(out, `,"point":true`...)
	}
	if item.IsRepeat {
		out = append(out, `,"repeat":true`...)
	}
	if len(item.Args) > 0 {
		out = p.AppendObject(append(out, `,"args":`...), item.Args)
	}
	if arrow != 0 {
		out = append(append(append(out, '}'), start...), flows[phase]...)
		out = decimal.AppendUint(out, arrow)
	}
	out = append(out, '}')
	p.Out = out
}

// start begins an event. Its time is in microseconds.
func (p *painter) start(at timeline.Loc, now int64) []byte {
	return decimal.AppendMicroseconds(append(p.Out, *p.tracks.Get(at)...), now)
}
