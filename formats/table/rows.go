package table

import (
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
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

// layout describes one of the tables. Its rows come from the events of one class.
type layout struct {
	class   string
	take    func(*encoder, *model.Batch, *model.Event, int64)
	columns []column
}

var layouts = map[string]layout{
	"calls": {model.Enter.Class(), (*encoder).call, []column{
		{"rank", smallColumn, false}, {"thread", smallColumn, false}, {"region", textColumn, false},
		{"start_ns", timeColumn, false}, {"end_ns", timeColumn, false}, {"depth", smallColumn, false},
		{"exclusive_ns", intColumn, false}, {"paradigm", textColumn, false},
	}},
	"messages": {model.Send.Class(), (*encoder).message, []column{
		{"send_rank", smallColumn, true}, {"send_thread", smallColumn, true},
		{"recv_rank", smallColumn, true}, {"recv_thread", smallColumn, true},
		{"send_ns", timeColumn, true}, {"recv_ns", timeColumn, true},
		{"bytes", sizeColumn, true}, {"recv_bytes", sizeColumn, true},
		{"tag", intColumn, false}, {"communicator", textColumn, true},
	}},
	"collectives": {model.Collective.Class(), (*encoder).collective, []column{
		{"rank", smallColumn, false}, {"thread", smallColumn, false}, {"operation", textColumn, false},
		{"start_ns", timeColumn, false}, {"end_ns", timeColumn, false},
		{"communicator", textColumn, true}, {"root", smallColumn, true},
		{"sent_bytes", sizeColumn, false}, {"received_bytes", sizeColumn, false},
	}},
	"metrics": {model.MetricSample.Class(), (*encoder).sample, []column{
		{"rank", smallColumn, false}, {"thread", smallColumn, false}, {"metric", textColumn, false},
		{"time_ns", timeColumn, false}, {"value", numberColumn, false},
		{"unit", textColumn, true}, {"scope", textColumn, true},
	}},
}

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
	elsewhere string // the reason for dropping what another table holds
	wanted    model.KindSet
	stacks    [][]frame // by location
	messages  *timeline.Messages
	cells     []model.Value // of the rows that the file has not been given yet
}

// frame is an open call.
type frame struct{ start, inChildren int64 }

func (w *encoder) Begin(t *timeline.Trace) {
	w.Trace, w.messages = t, timeline.NewMessages(t, func(half *timeline.Half) { w.pair(half, nil) })
	w.stacks = make([][]frame, t.Defs.Locations.Len()+1)
	for kind := range model.Kinds() {
		if kind.Class() == w.class {
			w.wanted = w.wanted.With(kind)
		}
	}
	w.file.begin(t, w.columns)
}

func (w *encoder) Event(b *model.Batch, e *model.Event, now int64) {
	switch {
	case w.wanted.Has(e.Kind):
		w.take(w, b, e, now)
	case holds.Has(e.Kind):
		w.Ledger.Drop(e, w.elsewhere)
	default:
		w.Ledger.Drop(e, "no table holds this kind of record")
	}
}

func (w *encoder) End() {
	w.messages.End()
	w.flush()
	w.file.end()
}

func (w *encoder) add(row ...model.Value) {
	if w.cells = append(w.cells, row...); len(w.cells) == chunkRows*len(row) {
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
	return timeline.Int(int64(w.Topology.Rank(at))), timeline.Int(int64(w.Topology.Thread(at)))
}

// rank is for a location that an event names, and may not know.
func (w *encoder) rank(of timeline.Loc) model.Value {
	if of == 0 {
		return null
	}
	return timeline.Int(int64(w.Topology.Rank(of)))
}

func (w *encoder) call(_ *model.Batch, e *model.Event, now int64) {
	stack := &w.stacks[e.Location]
	if e.Kind == model.Enter {
		*stack = append(*stack, frame{start: now})
		return
	}
	depth := len(*stack) - 1
	left := (*stack)[depth]
	if *stack = (*stack)[:depth]; depth > 0 {
		(*stack)[depth-1].inChildren += now - left.start
	}
	rank, thread := w.place(e.Location)
	region := w.Region(e.Call().Region)
	w.add(rank, thread, text(region.Name), timeline.Int(left.start), timeline.Int(now),
		timeline.Int(int64(depth)), timeline.Int(now-left.start-left.inChildren), text(region.Category))
}

func (w *encoder) message(b *model.Batch, e *model.Event, now int64) {
	if this, other := w.messages.Add(b, e, now); other != nil || this.IsAlone {
		w.pair(this, other)
	}
}

// side is what a row says of one end of a message.
type side struct{ rank, thread, time, bytes model.Value }

func (w *encoder) side(half *timeline.Half) side {
	rank, thread := w.place(half.At)
	return side{rank, thread, timeline.Int(half.Time), timeline.Uint(half.Bytes)}
}

// pair writes a message. Without its other half, only the rank at that end is known.
func (w *encoder) pair(this, other *timeline.Half) {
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
