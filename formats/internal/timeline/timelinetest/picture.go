// Package timelinetest has what the tests of the viewers' and tables' encoders share: traces
// with the known traps, and a plain account of what any of their outputs has to show.
package timelinetest

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Place is a thread of a rank.
type Place struct{ Rank, Thread int }

// Call is a call, or a Point if it has no length. Times are nanoseconds.
type Call struct {
	Place
	Name       string
	Start, End int64
}

// Arrow is a matched message.
type Arrow struct {
	From, To      Place
	Sent, Arrived int64
	Tag, Bytes    uint64
}

// Sample is one finite value of a counter.
type Sample struct {
	Rank  int
	Time  int64
	Value float64
}

// Picture is what an output shows, in any order.
type Picture struct {
	Calls   []Call
	Arrows  []Arrow
	Samples []Sample
}

// Expect works out the picture of a source without the code under test.
func Expect(t testing.TB, source model.Source) *Picture {
	t.Helper()
	trace := new(testkit.Trace)
	needs := model.Needs{Kinds: timeline.Kinds, Monotonic: true, Nested: true}
	if _, err := convert.Copy(t.Context(), trace.Sink(needs), source, convert.Options{}); err != nil {
		t.Fatal(err)
	}
	type channel struct {
		from, to int
		comm     model.Ref[model.Comm]
		tag      uint32
	}
	p, clock, places := new(Picture), trace.Defs.Clock, topology.New(trace.Defs)
	open, sends, recvs := map[Place][]int64{}, map[channel][]Arrow{}, map[channel][]Arrow{}
	for i := range trace.Events {
		e := &trace.Events[i]
		at := Place{places.Rank(e.Location), places.Thread(e.Location)}
		now := clock.Nanoseconds(e.Time - clock.Origin(trace.Events[0].Time))
		if e.Kind == model.Enter || e.Kind == model.Point {
			open[at] = append(open[at], now)
		}
		switch m := e.Message(); e.Kind {
		case model.Leave, model.Point:
			name, top := cmp.Or(text.UTF8(naming.Region(trace.Defs, e.Call().Region)), "(empty)"), len(open[at])-1
			p.Calls, open[at] = append(p.Calls, Call{at, name, open[at][top], now}), open[at][:top]
		case model.Send:
			c := channel{at.Rank, places.Rank(m.Peer), m.Comm, m.Tag}
			sends[c] = append(sends[c], Arrow{From: at, Sent: now, Tag: uint64(m.Tag), Bytes: m.Bytes})
		case model.Recv:
			c := channel{places.Rank(m.Peer), at.Rank, m.Comm, m.Tag}
			recvs[c] = append(recvs[c], Arrow{To: at, Arrived: now})
		case model.MetricSample:
			for _, v := range trace.Values(e) {
				if timeline.IsFinite(v) {
					p.Samples = append(p.Samples, Sample{at.Rank, now, v.Float()})
				}
			}
		}
	}
	for c, halves := range sends {
		for i, arrow := range halves[:min(len(halves), len(recvs[c]))] {
			arrow.To, arrow.Arrived = recvs[c][i].To, recvs[c][i].Arrived
			p.Arrows = append(p.Arrows, arrow)
		}
	}
	return p
}

// Forward lets no arrow arrive before it is sent, as in a viewer.
func (p *Picture) Forward() *Picture {
	for i, arrow := range p.Arrows {
		p.Arrows[i].Arrived = max(arrow.Sent, arrow.Arrived)
	}
	return p
}

// Rename changes the names of the calls.
func (p *Picture) Rename(change func(string) string) *Picture {
	for i, call := range p.Calls {
		p.Calls[i].Name = change(call.Name)
	}
	return p
}

// Check fails the test unless got shows the same.
func (p *Picture) Check(t testing.TB, got *Picture) {
	t.Helper()
	sameItems(t, "calls", p.Calls, got.Calls)
	sameItems(t, "arrows", p.Arrows, got.Arrows)
	sameItems(t, "samples", p.Samples, got.Samples)
}

func sameItems[T comparable](t testing.TB, what string, want, got []T) {
	t.Helper()
	surplus := map[T]int{}
	for _, item := range got {
		surplus[item]++
	}
	for _, item := range want {
		surplus[item]--
	}
	var wrong []string
	for item, n := range surplus {
		if n != 0 {
			wrong = append(wrong, fmt.Sprintf("\n%+d × %.200s", n, fmt.Sprintf("%+v", item)))
		}
	}
	if slices.Sort(wrong); len(wrong) > 0 {
		t.Errorf("%d %s, want %d; %d differ: %s", len(got), what, len(want), len(wrong), wrong[:min(len(wrong), 10)])
	}
}

// Result is an encoder's output.
type Result struct {
	Bytes  []byte
	Ledger *model.Ledger
}

// Encode converts a source. The table matters only to the formats that have one.
func Encode(t testing.TB, format model.Format, table string, source model.Source) Result {
	t.Helper()
	var out bytes.Buffer
	sink, err := format.Create(model.Output{Stream: &out, Options: map[string]string{"table": table}, Jobs: 1})
	if err != nil {
		t.Fatal(err)
	}
	ledger, err := convert.Copy(t.Context(), sink, source, convert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range ledger.Balances() {
		if b.Read != b.Written+b.Rewritten+b.Filtered+b.Dropped || min(b.Written, b.Rewritten, b.Added) < 0 {
			t.Errorf("the ledger does not balance: %+v", b)
		}
	}
	return Result{out.Bytes(), ledger}
}

// Save writes the output to a temporary file and returns its path.
func (r Result) Save(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, r.Bytes, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// CheckNotes compares the ledger's notes, each as "effect Kind count", with the wanted ones.
func (r Result) CheckNotes(t testing.TB, want ...string) {
	t.Helper()
	var got []string
	for _, n := range r.Ledger.Notes() {
		got = append(got, fmt.Sprint(n.Effect, " ", cmp.Or(n.Kind.String(), "-"), " ", n.Count))
	}
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("notes (-want +got):\n%s\n%+v", diff, r.Ledger.Notes())
	}
}
