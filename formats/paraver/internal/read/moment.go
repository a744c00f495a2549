package read

import (
	"cmp"
	"math"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

// moment gathers the records of one time, since a call and its details may be on several lines.
type moment struct {
	time     uint64
	number   int64
	items    []item
	messages []message
	isMixed  bool // the items of some thread are not side by side
}

// item is an event, or a message whose value is its place in the moment's messages.
type item struct {
	thread *thread
	*eventType
	value uint64
}

type message struct {
	to             *thread
	received, size uint64
	tag            uint32
}

// mostItems ends a moment early.
const mostItems = 1 << 18

// moveTo readies the moment for a record.
func (p *parser) moveTo(t *thread, time uint64) {
	m := &p.moment
	// We never spread a record over several lines.
	if time != m.time || len(m.items) >= mostItems || p.trace.pcf.IsOurs {
		p.endMoment()
		m.time = time
		p.latest = max(p.latest, time)
	}
	if n := len(m.items); n > 0 && t.moment == m.number && m.items[n-1].thread != t {
		m.isMixed = true
	}
	t.moment = m.number
}

func (p *parser) endMoment() {
	m := &p.moment
	if len(m.items) == 1 && m.items[0].role == isCall { // the most frequent moment
		p.addCall(m.items[0].thread, m.items, 0)
		m.items = m.items[:0]
		return
	}
	if m.isMixed {
		slices.SortStableFunc(m.items, func(a, b item) int { return cmp.Compare(a.thread.order, b.thread.order) })
	}
	for rest := m.items; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].thread == rest[0].thread {
			size++
		}
		p.addItems(rest[0].thread, rest[:size])
		rest = rest[size:]
	}
	m.items, m.messages, m.isMixed = m.items[:0], m.messages[:0], false
	m.number++
}

// addItems adds what one thread does in the moment.
func (p *parser) addItems(t *thread, items []item) {
	if len(items) > 1 && len(p.moment.messages) > 0 {
		sendInsideCall(items)
	}
	now := p.moment.time
	for i := range items {
		switch it := &items[i]; it.role {
		case isCall:
			p.addCall(t, items, i)
		case isCounter:
			p.addValue(t, it)
		case isMessage:
			p.addMessage(t, &p.moment.messages[it.value])
		case isSample:
			if it.value != 0 {
				e := p.Add(model.Point, t.at, now)
				e.Call().Region = p.regionOf(it.eventType, it.value)
				p.addAttributes(e, detailsOf(items, i))
			}
		case isCollective:
			p.addOwnCollective(t, it.value != 0, detailsAfter(items, i))
		case isMessageComm:
			if c := p.comms[commID{t.application, it.value}]; c != nil {
				t.nextComm, t.nextCommID = c.ref, it.value
			}
		case isProgram:
			if it.value != 0 {
				p.Add(model.ProgramBegin, t.at, now)
			} else {
				p.Add(model.ProgramEnd, t.at, now).Control().ExitStatus = model.NoExitStatus
			}
		case isFlush:
			if it.value != 0 {
				p.BeginFlush(t.at, now)
			} else {
				p.EndFlush(t.at, now)
			}
		case isDetail:
		}
	}
	for i := range items {
		if items[i].role == isDetail && items[i].value != 0 {
			p.lostArguments++
		}
	}
}

// sendInsideCall moves the sends behind the MPI call that is entered right after them.
func sendInsideCall(items []item) {
	firstSend := -1
	for i, it := range items {
		switch {
		case it.role == isMessage && firstSend < 0:
			firstSend = i
		case it.role != isCall || firstSend < 0:
		case wire.IsMPI(it.number) && it.value != 0:
			copy(items[firstSend+1:], items[firstSend:i])
			items[firstSend] = it
			firstSend = -1
		default:
			firstSend = -1
		}
	}
}

// takesDetails reports whether the details after an item are its own.
func (it *item) takesDetails() bool {
	return (it.role == isCall || it.role == isSample) && it.value != 0 || it.role == isCollective
}

// detailsAfter returns the items among which those of the one at a place are.
func detailsAfter(items []item, place int) []item {
	end := place + 1
	for end < len(items) && !items[end].takesDetails() {
		end++
	}
	return items[place+1 : end]
}

// detailsOf is detailsAfter, except that the moment's first call also gets the details before it.
func detailsOf(items []item, place int) []item {
	start := place
	for start > 0 && !items[start-1].takesDetails() {
		start--
	}
	if start > 0 {
		start = place
	}
	return items[start : place+1+len(detailsAfter(items, place))]
}

// used stands for a detail that has found its place.
var used = item{eventType: &eventType{}}

func (p *parser) addValue(t *thread, it *item) {
	c := it.Counter
	if it.metric == 0 {
		it.metric = p.Counters.Named(c.Counter)
	}
	if p.IsFirstPass() {
		p.Skim(t.at, p.moment.time)
		return
	}
	value := model.Value{Type: c.Type, Bits: it.value}
	switch {
	case c.Type == model.TypeFloat64:
		value.Bits = math.Float64bits(wire.Fraction(int64(it.value), c.Digits))
	case c.IsIncrease:
		if t.totals == nil {
			t.totals = map[*eventType]uint64{}
		}
		value.Bits += t.totals[it.eventType]
		t.totals[it.eventType] = value.Bits
	}
	p.Sample(t.at, p.moment.time, it.metric, value)
}

func (p *parser) addMessage(t *thread, m *message) {
	args := model.MessageArgs{Peer: m.to.main(), Comm: t.nextComm, Tag: m.tag, Bytes: m.size}
	channel := kit.Channel{From: uint64(t.rank), To: uint64(m.to.rank), Comm: t.nextCommID, Tag: m.tag}
	t.nextComm, t.nextCommID = 0, 0
	p.Delivered(channel, m.received, m.received < p.moment.time)
	*p.Add(model.Send, t.at, p.moment.time).Message() = args
	receive := model.Event{Kind: model.Recv, Location: m.to.at, Time: m.received}
	args.Peer = t.main()
	if p.IsPosted(channel) {
		p.postings++
		receive.Kind, args.Request = model.Irecv, p.postings
		p.Post(m.to.at, p.moment.time, args.Request)
	}
	*receive.Message() = args
	p.Later(receive)
}
