package table

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// rows makes the rows of one table. For each it sets the state that its columns read, and calls [encoder.addRow].
type rows interface {
	// declare returns all columns. It is called before the trace is known.
	declare() []column
	begin()
	take(b *model.Batch, e *model.Event, now int64)
	end()
}

// layout describes one of the tables.
type layout struct {
	kinds model.KindSet // of the events that its rows come from
	rows  func(*encoder) rows
}

func kinds(list ...model.Kind) model.KindSet { return model.KindSet{}.With(list...) }

var layouts = map[string]layout{
	"calls":       {kinds(model.Enter, model.Leave, model.DetachedEnter, model.DetachedLeave), func(w *encoder) rows { return &calls{encoder: w} }},
	"messages":    {kinds(model.Send, model.Recv, model.Irecv, model.IrecvRequest), func(w *encoder) rows { return &messages{encoder: w} }},
	"collectives": {kinds(model.Collective), func(w *encoder) rows { return &collectives{encoder: w} }},
	"metrics":     {kinds(model.MetricSample), func(w *encoder) rows { return &metrics{encoder: w} }},
	"io":          {relate.FileKinds, func(w *encoder) rows { return &fileOperations{encoder: w} }},
	"locations":   {kinds(), func(w *encoder) rows { return &locations{encoder: w} }},
}

// chunkRows is how many rows a file is given at once.
const chunkRows = 4096

// cells are those of one column. They pass from one processor to another, so they are kept small.
type cells struct {
	bits  [chunkRows]uint64
	types [chunkRows]model.Type
	_     [64]byte // keeps the cells of a row out of one set of the cache
}

func (c *cells) at(row int) model.Value { return model.Value{Bits: c.bits[row], Type: c.types[row]} }

// chunk holds rows, column by column.
type chunk struct {
	rows     int
	cells    []cells
	literals model.Batch // has the bytes of the cells of literal columns
}

// file is the encoding of a table.
type file interface {
	begin(t *timeline.Trace, columns []column)
	// add may go on reading a chunk until it is given the next one, or ends.
	add(c *chunk)
	end()
}

type encoder struct {
	*timeline.Trace
	kinds        model.KindSet
	rows         rows
	columns      []column
	file         file
	chunk, spare *chunk
	elsewhere    model.Cause // for dropping what another table holds
	// follow, if it is set, sees the events that the rows do not come from. It reports whether it has kept one.
	follow func(b *model.Batch, e *model.Event, now int64) bool
	waits  *waits // nil unless a column needs them
}

var inNoTable = model.Cause{Code: "in-no-table", Reason: "no table holds this kind of record"}

// has reports whether a column of the group is chosen.
func (w *encoder) has(group string) bool {
	return slices.ContainsFunc(w.columns, func(c column) bool { return c.group == group })
}

func (w *encoder) Begin(t *timeline.Trace) {
	w.Trace = t
	w.rows.begin()
	w.chunk = &chunk{cells: make([]cells, len(w.columns))}
	w.spare = &chunk{cells: make([]cells, len(w.columns))}
	w.file.begin(t, w.columns)
}

func (w *encoder) Event(b *model.Batch, e *model.Event, now int64) {
	switch {
	case w.kinds.Has(e.Kind):
		w.rows.take(b, e, now)
	case w.follow != nil && w.follow(b, e, now):
	case holds.Has(e.Kind) || e.Kind == model.Irecv || e.Kind == model.Isend:
		w.Ledger.Refuse(e, w.elsewhere)
	default:
		w.Ledger.Refuse(e, inNoTable)
	}
}

func (w *encoder) End() {
	w.rows.end()
	w.flush()
	w.file.end()
}

func (w *encoder) addRow() {
	c, row := w.chunk, uint(w.chunk.rows)%chunkRows
	for i := range w.columns {
		cell, to := w.columns[i].cell(), &c.cells[i]
		to.bits[row], to.types[row] = cell.Bits, cell.Type
	}
	c.rows++
	if c.rows == chunkRows {
		w.flush()
	}
}

func (w *encoder) flush() {
	w.file.add(w.chunk)
	w.chunk, w.spare = w.spare, w.chunk
	w.chunk.rows = 0
	w.chunk.literals.Reset()
	w.Spill()
}

// followCalls keeps the open calls of each location, and returns a function that tells the innermost two.
func (w *encoder) followCalls() func(at timeline.Loc) site {
	stacks := make([]relate.Tasks[struct{}], w.Defs.Locations.Len()+1)
	w.follow = func(_ *model.Batch, e *model.Event, _ int64) bool {
		switch stack := &stacks[e.Location]; e.Kind {
		case model.Enter:
			stack.Enter(e.Call().Region, struct{}{})
		case model.Leave:
			stack.LeaveCall(e.Call())
		default:
			stack.Follow(e)
		}
		return false
	}
	return func(at timeline.Loc) site { return site{stacks[at].Region(0), stacks[at].Region(1)} }
}

// withAttributes appends those of an event, if a column shows them.
func (w *encoder) withAttributes(args []timeline.Arg, b *model.Batch, e *model.Event) []timeline.Arg {
	if !e.HasPayload() || !w.has(attributesGroup) {
		return args
	}
	return w.WithAttributes(args, b, e)
}
