package convert

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/model"
)

// madeFor is what a filter's first pass has read. Its findings hold for nothing else.
type madeFor struct {
	filter string
	source shape
	after  []*Table
}

// shape tells traces apart, but not two openings of one.
type shape struct {
	locations, regions, streams int
	size                        int64
}

func shapeOf(source model.Source) shape {
	defs := source.Definitions()
	s := shape{locations: defs.Locations.Len(), regions: defs.Regions.Len(), streams: len(source.Streams())}
	for _, stream := range source.Streams() {
		s.size += stream.Size
	}
	return s
}

func afterFirstPass(name string, source model.Source, options Options, build func(flow.Options) (*flow.Table, error)) (*Table, error) {
	inner, err := options.forFlow(source)
	if err != nil {
		return nil, err
	}
	filter, err := build(inner)
	if err != nil {
		return nil, err
	}
	t := wrap(filter)
	t.madeFor = &madeFor{name, shapeOf(source), slices.Clone(options.Tables)}
	return t, nil
}

func (o *Options) forFlow(source model.Source) (flow.Options, error) {
	inner := flow.Options{Jobs: o.Jobs, Salvage: o.Salvage, Progress: o.Progress}
	for i, t := range o.Tables {
		switch {
		case t == nil:
			return inner, fmt.Errorf("convert: table %d is nil", i)
		case t.madeFor == nil:
		case t.madeFor.source != shapeOf(source):
			return inner, fmt.Errorf("convert: the table of %s was made for another trace", t.madeFor.filter)
		case !slices.Equal(t.madeFor.after, o.Tables[:i]):
			return inner, fmt.Errorf("convert: the table of %s has to follow just the tables that it was made with, in their order", t.madeFor.filter)
		}
		inner.Tables = append(inner.Tables, t.forFlow())
	}
	return inner, nil
}

// wrap gives one of our filters the public form, in which a caller may add to it.
func wrap(filter *flow.Table) *Table {
	public := func(handler flow.Handler) Handler {
		if handler == nil {
			return nil
		}
		return func(r *Record) error { return handler(r.inner) }
	}
	t := &Table{
		Name: filter.Cause.Reason, Start: filter.Start, Finish: public(filter.Finish),
		Concurrent: filter.Concurrent, InTimeOrder: filter.InTimeOrder, filter: filter,
	}
	for k, handler := range filter.On {
		t.On[k] = public(handler)
	}
	t.wrapped = new(t.On)
	return t
}

func (t *Table) forFlow() *flow.Table {
	inner := flow.Table{IsForeign: true}
	if t.filter != nil {
		inner = *t.filter
	}
	inner.Cause.Reason = t.Name
	inner.Start, inner.Finish = t.Start, t.Finish.forFlow()
	inner.Concurrent, inner.InTimeOrder = t.Concurrent, t.InTimeOrder
	for k, handler := range t.On {
		// A filter's own handlers need no way round through the public form.
		if t.wrapped == nil || !handler.is(t.wrapped[k]) {
			inner.On[k], inner.Skim = handler.forFlow(), nil
		}
	}
	return &inner
}

// is reports whether two handlers are the very same value, which Go has no operator for. Package
// reflect would compare only their code, which all wrapped handlers share, and so would miss that
// a caller has put one filter's handler into another's table.
func (h Handler) is(other Handler) bool {
	return *(*unsafe.Pointer)(unsafe.Pointer(&h)) == *(*unsafe.Pointer)(unsafe.Pointer(&other))
}

func (h Handler) forFlow() flow.Handler {
	if h == nil {
		return nil
	}
	return func(inner *flow.Record) error {
		r, isMade := inner.Outer.(*Record)
		if !isMade {
			r = new(Record)
			inner.Outer = r
		}
		*r = Record{Defs: inner.Defs, Def: inner.Def, Index: inner.Index, Event: inner.Event, Batch: inner.Batch, Ledger: inner.Ledger, inner: inner}
		err := h(r)
		if r.mistake != nil {
			return r.mistake
		}
		return err
	}
}
