package convert_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func on(kind model.Kind, handle func(r *convert.Record)) *convert.Table {
	table := new(convert.Table)
	table.On[kind] = func(r *convert.Record) error {
		handle(r)
		return nil
	}
	return table
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestAHandlersMistakeIsAnError(t *testing.T) {
	for want, table := range map[string]*convert.Table{
		"refers to DefRegion 99":   on(model.Enter, func(r *convert.Record) { r.Event.Call().Region = 99 }),
		"refers to DefLocation 99": on(model.Enter, func(r *convert.Record) { r.Insert(model.Event{Kind: model.Comment, Location: 99}) }),
		"refers to DefString 99":   on(model.DefRegion, func(r *convert.Record) { r.Def.(*model.Region).Name = 99 }),
		"no kind of event":         on(model.Enter, func(r *convert.Record) { r.Event.Kind = model.DefRegion }),
		"Insert is for events":     on(model.DefRegion, func(r *convert.Record) { r.Insert(model.Event{Kind: model.Comment}) }),
		"is nil":                   nil,
	} {
		_, err := convert.Copy(t.Context(), new(testkit.Trace).Sink(consume.Everything()), scripted("+a -a"), convert.Options{Tables: []*convert.Table{table}})
		expectError(t, err, want)
	}
}

func TestWalkOfAnUnknownLocation(t *testing.T) {
	err := convert.Walk(t.Context(), scripted("+a -a"), func(*model.Event, *model.Batch) error { return nil }, 7)
	expectError(t, err, "no location 7")
}

func TestAFilterHoldsOnlyAfterTheTablesThatItWasMadeWith(t *testing.T) {
	in := scripted("+a +b -b -a")
	filter, err := convert.CorrectClocks(t.Context(), in, convert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	tables := []*convert.Table{on(model.Enter, (*convert.Record).Drop), filter}
	_, err = convert.Copy(t.Context(), new(testkit.Trace).Sink(consume.Everything()), in, convert.Options{Tables: tables})
	expectError(t, err, "in their order")
}

type failingWriter struct{ open *atomic.Int32 }

func (failingWriter) Write(*model.Batch) error { return errors.New("disk full") }

func (w failingWriter) Close() error {
	w.open.Add(-1)
	return nil
}

func TestWritersAreClosedAfterAnError(t *testing.T) {
	in := testkit.NewTrace(4)
	in.Merged = true
	for at := range 4 {
		in.Call(model.Point, location(at+1), 10, "a")
	}
	var open atomic.Int32
	sink := &consume.ByLocation{Takes: consume.Everything(), Writer: func(location) model.Writer {
		open.Add(1)
		return failingWriter{&open}
	}}
	_, err := convert.Copy(t.Context(), sink, in, convert.Options{})
	expectError(t, err, "disk full")
	if open.Load() != 0 {
		t.Errorf("%d writers are left open", open.Load())
	}
}
