package kit_test

import (
	"fmt"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// parsed runs a parser that needs no file, and returns its events and the counts of its notes.
func parsed(t *testing.T, parse func(f *kit.File)) (*testkit.Trace, map[string]int64) {
	decoder := kit.Decoder{Format: "toy", Resolution: 1e9, Parse: func(f *kit.File) error {
		parse(f)
		return nil
	}}
	trace, notes := new(testkit.Trace), map[string]int64{}
	ledger := testkit.Must(convert.Copy(t.Context(), trace.Sink(consume.Everything()), open(t, decoder, input("")), convert.Options{}))
	for _, note := range ledger.Notes() {
		notes[note.Code] += note.Count
	}
	return trace, notes
}

func TestFlows(t *testing.T) {
	const s, p, e = kit.FlowStarts, kit.FlowPasses, kit.FlowEnds
	trace, notes := parsed(t, func(f *kit.File) {
		for _, step := range []struct {
			kit.Step
			key, time uint64
		}{
			{e, 1, 13}, {p, 1, 12}, {s, 1, 11}, // a chain, backwards
			{s, 2, 21}, {s, 2, 23}, {e, 2, 22}, {e, 2, 24}, // a key used twice
			{e, 3, 31}, {s, 3, 32}, {e, 3, 33}, // an early end, and a further one
			{s, 4, 41}, {e, 5, 51},
		} {
			f.Flow(step.Step, f.Threads.Named(kit.Thread{}), step.time, step.key, 0)
		}
	})
	var got []string
	for _, e := range trace.Events {
		got = append(got, fmt.Sprint(e.Time, " ", e.Kind, " ", e.Link().Link))
	}
	same(t, got, []string{
		"11 ArrowTail 1", "12 ArrowHead 1", "12 ArrowTail 2", "13 ArrowHead 2", "21 ArrowTail 3", "22 ArrowHead 3",
		"23 ArrowTail 4", "24 ArrowHead 4", "31 ArrowHead 5", "32 ArrowTail 5",
	})
	same(t, notes, map[string]int64{"flow-end-alone": 2, "flow-end-repeated": 1})
}

func TestEndsGetTheirRegions(t *testing.T) {
	trace, notes := parsed(t, func(f *kit.File) {
		at := f.Threads.Named(kit.Thread{})
		for time := range uint64(3) {
			f.End(at, 9-time)
		}
		f.Add(model.Enter, at, 2).Call().Region = f.Regions.Named(kit.Region{Name: "inner"})
		f.Add(model.Enter, at, 1).Call().Region = f.Regions.Named(kit.Region{Name: "outer"})
	})
	var got []string
	for _, e := range trace.Events {
		got = append(got, fmt.Sprint(e.Time, " ", trace.Defs.Text(trace.Defs.Regions.At(e.Call().Region).Name)))
	}
	same(t, got, []string{"1 outer", "2 inner", "7 inner", "8 outer"})
	same(t, notes, map[string]int64{"end-without-begin": 1})
}
