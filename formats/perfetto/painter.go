package perfetto

import (
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/slab"
	"github.com/tracecvt/tracecvt/model"
)

// sequence is the id of the one sequence of packets, within which names are interned.
const sequence = 1

type painter struct {
	*timeline.Trace
	*declared
	isFlat bool
	prepared
	news message // the names that the current packet is the first to use
}

// declared is what the painters of one trace share.
type declared struct {
	owners    timeline.Cache[timeline.Loc, timeline.Name] // of the rows of a flat trace: their processes
	tracks    uint64                                      // how many there are; their uuids count up from 1
	process   uint64                                      // the latest one
	processes timeline.Cache[timeline.Loc, uint64]
	// Unlike those above, these are read outside a slab's turn.
	threads  slab.Table[timeline.Loc, uint64]
	counters slab.Table[uint32, uint64]
	// interned has the names that each of Perfetto's tables holds. The name is its id in all.
	interned [internedArgumentValue + 1]slab.Table[timeline.Name, struct{}]
}

var eventTypes = [...]uint64{
	timeline.SliceBegin: typeSliceBegin, timeline.SliceEnd: typeSliceEnd,
	timeline.Instant: typeInstant, timeline.ArrowTail: typeInstant, timeline.ArrowHead: typeInstant,
}

func (p *painter) Begin(t *timeline.Trace) {
	p.Trace, p.declared = t, new(declared)
	p.packet(message{}.uint(packetFlags, stateCleared))
	root := message{}.uint(trackUUID, 0).uint(trackProcessOrder, orderExplicit).uint(trackThreadOrder, orderExplicit)
	p.packet(message{}.nested(packetTrack, root))
}

func (p *painter) Fork(t *timeline.Trace) timeline.Painter {
	return &painter{Trace: t, declared: p.declared, isFlat: p.isFlat}
}

func (p *painter) End() {}

func (p *painter) packet(fields message) {
	p.Out = message(p.Out).nested(tracePacket, fields.uint(packetSequence, sequence))
}

// declare writes the descriptor of a new track and returns its uuid.
func (p *painter) declare(fields message) uint64 {
	p.tracks++
	p.packet(message{}.nested(packetTrack, fields.uint(trackUUID, p.tracks)))
	return p.tracks
}

// DeclareTrack gives the order twice, since versions of the viewer differ in what they read.
func (p *painter) DeclareTrack(track timeline.Track) {
	if p.isFlat {
		p.declareRow(track)
		return
	}
	pid, place := uint64(track.PID), uint64(track.Thread)
	if track.IsMain() {
		process := message{}.uint(processPID, pid).uint(processSortIndex, pid).text(processName, p.ProcessTitle(track))
		if track.Node != 0 {
			process = process.text(processLabels, p.Text(track.Node))
		}
		p.process = p.declare(message{}.nested(trackProcess, process).uint(trackOrder, pid))
	}
	thread := message{}.uint(threadPID, pid).uint(threadTID, uint64(track.TID)).
		uint(threadSortIndex, place).text(threadName, p.Text(track.Name))
	// With a name of its own, the track is not labelled with its tid.
	p.threads.Set(track.At, p.declare(message{}.nested(trackThread, thread).uint(trackOrder, place).text(trackName, p.Text(track.Name))))
	*p.processes.At(track.At) = p.process
}

// declareRow gives a track to no process. Such tracks are listed by name, whereas v47 lists
// processes by their number of slices.
func (p *painter) declareRow(track timeline.Track) {
	name := p.Text(track.Ordered) + track.Suffix
	if track.Thread > 0 {
		width := len(strconv.Itoa(len(p.Topology.Processes[p.Topology.Rank(track.Of)].Locations) - 1))
		name = fmt.Sprintf("%s.%0*d %s", p.Text(track.Ordered), width, track.Thread, p.Text(track.Name))
	}
	p.threads.Set(track.At, p.declare(message{}.text(trackName, name)))
	*p.owners.At(track.At) = track.Ordered
}

func (p *painter) DeclareCounter(s *timeline.Series, title string) {
	var counter message
	if s.Unit != 0 {
		counter = counter.text(counterUnit, p.Text(s.Unit))
	}
	if s.IsRate {
		title += " [" + p.Text(s.Unit) + "]"
	}
	track := message{}.nested(trackCounter, counter)
	if p.isFlat {
		title = p.Text(p.owners[s.At]) + ": " + title
	} else {
		track = track.uint(trackParent, p.processes[s.At])
	}
	p.counters.Set(s.Index, p.declare(track.text(trackName, title)))
}

// openEvent starts a packet and the event in it.
func (p *painter) openEvent(now int64, eventKind, track uint64) (m message, packet, event int) {
	m, packet = message(p.Out).open(tracePacket)
	m, event = m.tag(packetTimestamp, protowire.VarintType).long(uint64(now)).uint(packetSequence, sequence).open(packetEvent)
	return m.uint(eventType, eventKind).uint(eventTrack, track), packet, event
}

func (p *painter) Plot(s *timeline.Series, now int64, value model.Value) {
	m, packet, event := p.openEvent(now, typeCounter, *p.counters.Get(s.Index))
	if timeline.FitsInt64(value) {
		m = m.tag(eventInt, protowire.VarintType).long(value.Bits)
	} else {
		m = m.fixed(eventDouble, math.Float64bits(p.Double(value)))
	}
	p.Out = m.close(event).close(packet)
}

func (p *painter) Paint(phase timeline.Phase, item *timeline.Item, arrow uint64) {
	if phase == timeline.Hidden {
		return
	}
	m, packet, event := p.openEvent(item.Time, eventTypes[phase], *p.threads.Get(item.At))
	if phase == timeline.SliceEnd && len(item.Args) == 0 {
		p.Out = m.close(event).close(packet)
		return
	}
	if phase != timeline.SliceEnd {
		m = m.uint(eventCategoryID, p.intern(internedCategory, item.Category))
		if item.Title.Name != 0 {
			m = m.uint(eventNameID, p.intern(internedEventName, item.Title.Name))
		} else {
			m = m.text(eventName, item.Title.Literal)
		}
	}
	switch phase {
	case timeline.ArrowTail:
		m = m.fixed(eventFlowStart, arrow)
	case timeline.ArrowHead:
		m = m.fixed(eventFlowEnd, arrow)
	}
	for i := range item.Args {
		m = p.appendArgument(m, &item.Args[i])
	}
	m = m.close(event).uint(packetFlags, stateNeeded)
	if len(p.news) > 0 {
		m = m.nested(packetInterned, p.news)
		p.news = p.news[:0]
	}
	p.Out = m.close(packet)
}

func (p *painter) appendArgument(m message, arg *timeline.Arg) message {
	m, start := m.open(eventArgument)
	m = m.uint(argumentNameID, p.intern(internedArgumentName, arg.Key))
	switch number := arg.Number; {
	case arg.Text.Name != 0:
		m = m.uint(argumentStringID, p.intern(internedArgumentValue, arg.Text.Name))
	case number.Type == model.TypeNone:
		m = m.text(argumentString, arg.Text.Literal)
	case timeline.FitsInt64(number):
		m = m.tag(argumentInt, protowire.VarintType).long(number.Bits)
	case timeline.IsPlain(number):
		m = m.fixed(argumentDouble, math.Float64bits(number.Float()))
	default:
		opened, digits := m.open(argumentString)
		m = message(timeline.AppendNumber(opened, number)).close(digits)
	}
	return m.close(start)
}

// intern returns the id of a name in one of Perfetto's tables.
func (p *painter) intern(table protowire.Number, name timeline.Name) uint64 {
	if p.interned[table].Get(name) == nil {
		p.interned[table].At(p.Slab, name, func() struct{} {
			p.news = p.news.nested(table, message{}.uint(entryID, uint64(name)).text(entryText, p.Text(name)))
			return struct{}{}
		})
	}
	return uint64(name)
}
