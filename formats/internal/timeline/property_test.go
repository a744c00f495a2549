package timeline_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var seeds = flag.Uint64("seeds", 12, "how many random traces the property test tries")

func TestRandomTracesMeanTheSameEverywhere(t *testing.T) {
	for seed := range *seeds {
		trace := testkit.Random(seed, testkit.RandomOptions{Steps: 300, Tangled: true})
		want := newNaive(trace)
		if len(want.calls) < 100 || len(want.messages.Arrows()) < 20 {
			t.Fatalf("seed %d has only %d calls and %d messages", seed, len(want.calls), len(want.messages.Arrows()))
		}
		for name, source := range layouts(seed, trace) {
			for _, jobs := range []int{1, 4} {
				t.Run(fmt.Sprintf("seed %d/%s/%d jobs", seed, name, jobs), func(t *testing.T) {
					options := convert.Options{Jobs: jobs}
					want.checkStats(t, source, options)
					want.checkTables(t, source, options)
					want.checkViewers(t, source, options)
				})
			}
		}
	}
}

// layouts returns a trace with its locations in a stream each, in one stream, and in any three.
func layouts(seed uint64, trace *testkit.Trace) map[string]model.Source {
	merged := *trace
	merged.Merged = true
	mixed, random := divided{trace, make([]model.Stream, 3)}, rand.New(rand.NewPCG(seed, 1))
	for i, at := range random.Perm(trace.Defs.Locations.Len() + 1) {
		stream := &mixed.streams[i%len(mixed.streams)]
		stream.Locations = append(stream.Locations, timeline.Loc(at))
		slices.Sort(stream.Locations)
	}
	return map[string]model.Source{"apart": trace, "merged": &merged, "mixed": mixed}
}

// divided is a trace with other streams.
type divided struct {
	*testkit.Trace
	streams []model.Stream
}

func (d divided) Streams() []model.Stream { return d.streams }

func (d divided) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	part := &testkit.Trace{Defs: d.Defs, Merged: true}
	for i := range d.Events {
		if slices.Contains(d.streams[stream].Locations, d.Events[i].Location) {
			part.Append(&d.Batch, &d.Events[i])
		}
	}
	return part.Open(0, options)
}

// figures are sums by what they count. A sum of 0 is left out.
type figures map[string]int64

func (f figures) add(what string, of any, n int64) {
	if n != 0 {
		f[fmt.Sprint(what, " of ", of)] += n
	}
}

func (f figures) lines() (lines []string) {
	for what, n := range f {
		lines = append(lines, fmt.Sprint(what, ": ", n))
	}
	return lines
}

func (n *naive) checkStats(t *testing.T, source model.Source, options convert.Options) {
	want, got := figures{}, figures{}
	for _, c := range n.calls {
		want.add("calls", c.Name, 1)
		want.add("inclusive", c.Name, c.inclusive)
		want.add("exclusive", c.Name, c.exclusive)
	}
	sends, recvs := n.messages.Halves()
	for _, a := range sends {
		want.add("messages", [2]int{a.From.Rank, a.To.Rank}, 1)
		want.add("bytes", [2]int{a.From.Rank, a.To.Rank}, int64(a.Bytes))
	}
	for _, a := range recvs {
		want.add("receives", a.To.Rank, 1)
		want.add("received bytes", a.To.Rank, int64(a.Bytes))
	}
	for rank := range source.Definitions().Processes.Len() {
		want.add("compute", rank, n.compute[rank])
		want.add("MPI", rank, n.mpi[rank])
	}

	profile := testkit.Must(analysis.Stats(t.Context(), source, options))
	for _, r := range profile.Regions {
		got.add("calls", r.Name, int64(r.Calls))
		got.add("inclusive", r.Name, int64(r.Inclusive))
		got.add("exclusive", r.Name, int64(r.Exclusive))
	}
	for _, p := range profile.Peers {
		got.add("messages", [2]int{p.From, p.To}, int64(p.Messages))
		got.add("bytes", [2]int{p.From, p.To}, int64(p.Bytes))
	}
	for _, r := range profile.Ranks {
		got.add("receives", r.Rank, int64(r.Received))
		got.add("received bytes", r.Rank, int64(r.ReceivedBytes))
		got.add("compute", r.Rank, int64(r.Compute))
		got.add("MPI", r.Rank, int64(r.MPI))
	}
	testkit.SameItems(t, "figures of stats", want.lines(), got.lines())
}

func (n *naive) checkTables(t *testing.T, source model.Source, options convert.Options) {
	var want, got []string
	for _, c := range n.calls {
		want = append(want, fmt.Sprintf("%d %d %s %d %d %d %d", c.Rank, c.Thread, c.Name, c.Start, c.End, c.depth, c.exclusive))
	}
	for _, row := range readTable(t, table.CSV, encodeWith(t, table.CSV, "calls", source, options).Bytes)[1:] {
		got = append(got, strings.Join(row[:7], " "))
	}
	testkit.SameItems(t, "rows of calls", want, got)

	messages := readTable(t, table.CSV, encodeWith(t, table.CSV, "messages", source, options).Bytes)[1:]
	arrows := n.messages.Arrows()
	testkit.SameItems(t, "rows of messages", arrows, arrowsOfRows(t, messages))
	sends, recvs := n.messages.Halves()
	if all := len(sends) + len(recvs) - len(arrows); len(messages) != all {
		t.Errorf("%d rows of messages and their halves, want %d", len(messages), all)
	}
}

func (n *naive) checkViewers(t *testing.T, source model.Source, options convert.Options) {
	want := (&testkit.Picture{Arrows: n.messages.Arrows()}).Forward()
	for _, c := range n.calls {
		want.Calls = append(want.Calls, c.pieces...)
	}
	for _, format := range viewers {
		got := readViewer(t, format, encodeWith(t, format, "", source, options).Bytes)
		testkit.SameItems(t, "calls in "+format.Name, want.Calls, got.Calls)
		testkit.SameItems(t, "arrows in "+format.Name, want.Arrows, got.Arrows)
	}
}
