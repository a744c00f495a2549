package table

import (
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// chunkRows is how many rows a file is given at once.
const chunkRows = 512

// file is the encoding of a table.
type file interface {
	begin(t *timeline.Trace, columns []column)
	// add takes whole rows, one after the other. A cell is a number, a name made by text, or null.
	add(cells []model.Value)
	end()
}

type column struct {
	name     string
	kind     columnKind
	nullable bool
}

type columnKind uint8

const (
	smallColumn columnKind = iota // 32 bits, signed
	intColumn
	timeColumn // an intColumn whose values are close to those of the row before
	sizeColumn // 64 bits, unsigned
	numberColumn
	textColumn
)

// layout describes one of the tables.
type layout struct {
	kinds   model.KindSet // of the events that its rows come from
	take    func(*encoder, *model.Batch, *model.Event, int64)
	columns []column
}

var layouts = map[string]layout{
	"calls": {kinds(model.Enter, model.Leave, model.DetachedEnter, model.DetachedLeave).With(relate.TaskKinds...), (*encoder).call, []column{
		{"rank", smallColumn, false}, {"thread", smallColumn, false}, {"region", textColumn, false},
		{"start_ns", timeColumn, false}, {"end_ns", timeColumn, false}, {"depth", smallColumn, false},
		{"exclusive_ns", intColumn, false}, {"paradigm", textColumn, false},
	}},
	"messages": {kinds(model.Send, model.Recv, model.Irecv, model.IrecvRequest), (*encoder).message, []column{
		{"send_rank", smallColumn, true}, {"send_thread", smallColumn, true},
		{"recv_rank", smallColumn, true}, {"recv_thread", smallColumn, true},
		{"send_ns", timeColumn, true}, {"recv_ns", timeColumn, true},
		{"bytes", sizeColumn, true}, {"recv_bytes", sizeColumn, true},
		{"tag", intColumn, false}, {"communicator", textColumn, true},
	}},
	"collectives": {kinds(model.Collective), (*encoder).collective, []column{
		{"rank", smallColumn, false}, {"thread", smallColumn, false}, {"operation", textColumn, false},
		{"start_ns", timeColumn, false}, {"end_ns", timeColumn, false},
		{"communicator", textColumn, true}, {"root", smallColumn, true},
		{"sent_bytes", sizeColumn, false}, {"received_bytes", sizeColumn, false},
	}},
	"metrics": {kinds(model.MetricSample), (*encoder).sample, []column{
		{"rank", smallColumn, false}, {"thread", smallColumn, false}, {"metric", textColumn, false},
		{"time_ns", timeColumn, false}, {"value", numberColumn, false},
		{"unit", textColumn, true}, {"scope", textColumn, true},
	}},
}

func kinds(list ...model.Kind) model.KindSet { return model.KindSet{}.With(list...) }

var null model.Value

func text(name timeline.Name) model.Value {
	if name == 0 {
		return null
	}
	return model.Value{Type: model.TypeRef, Bits: uint64(name)}
}

type encoder struct {
	*timeline.Trace
	layout
	file      file
	elsewhere model.Cause              // for dropping what another table holds
	timers    []relate.Timer[struct{}] // by location
	detached  relate.Detached[int64]   // with their starts
	messages  *timeline.Messages
	cells     []model.Value // of the rows that the file has not been given yet
}

var inNoTable = model.Cause{Code: "in-no-table", Reason: "no table holds this kind of record"}

func (w *encoder) Begin(t *timeline.Trace) {
	w.Trace = t
	w.messages = timeline.NewMessages(t, w)
	w.timers = make([]relate.Timer[struct{}], t.Defs.Locations.Len()+1)
	w.file.begin(t, w.columns)
}

func (w *encoder) Event(b *model.Batch, e *model.Event, now int64) {
	switch {
	case w.kinds.Has(e.Kind):
		w.take(w, b, e, now)
	case holds.Has(e.Kind) || e.Kind == model.Irecv:
		w.Ledger.Refuse(e, w.elsewhere)
	default:
		w.Ledger.Refuse(e, inNoTable)
	}
}

func (w *encoder) End() {
	for _, call := range w.detached.Open() {
		w.Ledger.Add(model.Repaired, model.DetachedLeave, relate.DetachedOpen)
		w.addDetached(call, w.Now)
	}
	w.messages.End()
	w.flush()
	w.file.end()
}

func (w *encoder) add(row ...model.Value) {
	w.cells = append(w.cells, row...)
	if len(w.cells) == chunkRows*len(row) {
		w.flush()
	}
}

func (w *encoder) flush() {
	w.file.add(w.cells)
	w.cells = w.cells[:0]
	w.Spill()
}

// place gives the rank -1 to an event without a location.
func (w *encoder) place(at timeline.Loc) (rank, thread model.Value) {
	return timeline.Int(int64(w.Topology.Number(at))), timeline.Int(int64(w.Topology.Thread(at)))
}

// rank is for a location that an event names, and may not know.
func (w *encoder) rank(of timeline.Loc) model.Value {
	if of == 0 {
		return null
	}
	return timeline.Int(int64(w.Topology.Number(of)))
}

func (w *encoder) call(_ *model.Batch, e *model.Event, now int64) {
	timer := &w.timers[e.Location]
	switch e.Kind {
	case model.Enter:
		timer.Enter(e.Call().Region, uint64(now), struct{}{})
	case model.Leave:
		call, _ := timer.Leave(e.Call(), uint64(now))
		if call != nil {
			rank, thread := w.place(e.Location)
			w.addCall(rank, thread, call)
		}
	case model.DetachedEnter:
		w.detached.Enter(w.Topology, e, now)
	case model.DetachedLeave:
		call, found := w.detached.Leave(w.Topology, e)
		if found {
			w.addDetached(call, now)
		} else {
			w.Ledger.Refuse(e, relate.DetachedStray)
		}
	default:
		timer.Follow(e, uint64(now))
		w.Ledger.Refuse(e, inNoTable)
	}
}

// addDetached gives a call that belongs to no thread the thread -1, and no exclusive time.
func (w *encoder) addDetached(call relate.DetachedCall[int64], end int64) {
	rank, _ := w.place(call.At)
	w.addCall(rank, timeline.Int(-1), &relate.Call{Region: call.Region, Start: uint64(call.Value), End: uint64(end)})
}

func (w *encoder) addCall(rank, thread model.Value, call *relate.Call) {
	region := w.Region(call.Region)
	w.add(rank, thread, text(region.Name), timeline.Uint(call.Start), timeline.Uint(call.End),
		timeline.Int(int64(call.Depth)), timeline.Uint(call.Exclusive), text(region.Category))
}

func (w *encoder) message(b *model.Batch, e *model.Event, now int64) { w.messages.Add(b, e, now) }

// Pair writes a row once all is known of a message.
func (w *encoder) Pair(this, other *timeline.Half) {
	if other != nil || this.IsAlone {
		w.addMessage(this, other)
	}
}

// Unmatched writes the row of half a message.
func (w *encoder) Unmatched(half *timeline.Half) { w.addMessage(half, nil) }

// side is what a row says of one end of a message.
type side struct{ rank, thread, time, bytes model.Value }

func (w *encoder) side(half *timeline.Half) side {
	rank, thread := w.place(half.At)
	return side{rank, thread, timeline.Int(half.Time), timeline.Uint(half.Bytes)}
}

// addMessage writes a message. Without its other half, only the rank at that end is known.
func (w *encoder) addMessage(this, other *timeline.Half) {
	send, recv := w.side(this), side{}
	if other != nil {
		recv = w.side(other)
	} else {
		recv.rank = w.rank(this.Peer)
	}
	if !this.IsSend {
		send, recv = recv, send
	}
	w.add(send.rank, send.thread, recv.rank, recv.thread, send.time, recv.time, send.bytes, recv.bytes,
		timeline.Int(int64(this.Tag)), text(w.Comm(this.Comm)))
}

func (w *encoder) collective(_ *model.Batch, e *model.Event, now int64) {
	c := e.Collective()
	rank, thread := w.place(e.Location)
	w.add(rank, thread, text(w.Operation(c)), timeline.Int(now), timeline.Int(w.EndOf(e)),
		text(w.Comm(c.Comm)), w.rank(c.Root), timeline.Uint(c.Sent), timeline.Uint(c.Received))
}

func (w *encoder) sample(b *model.Batch, e *model.Event, now int64) {
	rank, thread := w.place(e.Location)
	values, series := w.Samples(b, e)
	for i, value := range values {
		s := series[i]
		w.add(rank, thread, text(s.Counter), timeline.Int(now), value, text(s.Unit), text(s.Scope))
	}
}
