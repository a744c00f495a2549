package timeline_test

import (
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func addLink(t *testkit.Trace, kind model.Kind, at timeline.Loc, time, link uint64, name string) {
	*t.Add(kind, at, time).Link() = model.LinkArgs{Link: link, Region: t.Region(name)}
}

func TestDetachedCalls(t *testing.T) {
	trace := testkit.NewTrace(1)
	worker := trace.Defs.Locations.Add(model.Location{Process: 1})
	trace.Call(model.Enter, 1, 0, "main")
	addLink(trace, model.DetachedEnter, 1, 10, 1, "load")
	addLink(trace, model.DetachedEnter, 1, 20, 2, "store")
	addLink(trace, model.DetachedLeave, worker, 30, 1, "load")
	addLink(trace, model.DetachedLeave, worker, 40, 3, "stray")
	trace.Call(model.Leave, 1, 100, "main")

	s := subject{T: t, source: trace}
	s.checkRegions("main 1 100 100", "load 1 20 0", "store 1 80 0")
	s.checkTable("calls", "thread region start_ns end_ns exclusive_ns", "0 main 0 100 100", "-1 load 10 30 0", "-1 store 20 100 0")
	s.checkDrawnCalls("0 main 0 100", "0 load 10 30", "0 store 20 100")
	s.checkReported("detached-stray-leave", "detached-open-call")
}

func TestNamedArrows(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Call(model.Point, 1, 0, "start")
	addLink(trace, model.ArrowTail, 1, 10, 7, "launch")
	addLink(trace, model.ArrowTail, 1, 15, 8, "lost")
	addLink(trace, model.ArrowHead, 2, 20, 7, "launch")

	s := subject{T: t, source: trace}
	s.checkTable("messages", "send_ns")
	if got := s.stats().Messages; got != 0 {
		t.Errorf("stats has %d messages", got)
	}
	want := []testkit.Arrow{{To: testkit.Place{Rank: 1}, Sent: 10, Arrived: 20}}
	testkit.SameItems(t, "arrows", want, testkit.ReadPerfetto(t, s.encode(perfetto.Format, "").Bytes).Arrows)

	testkit.Oracle(t)
	dump := testkit.Run(t, "pj_dump", s.encode(paje.Format, "").save(t, "out.paje"))
	if want := "Arrow, 0.000010, 0.000020, 0.000010, launch, rank 0, rank 1"; strings.Count(dump, "Link") != 1 || !strings.Contains(dump, want) {
		t.Errorf("want one link, with %q:\n%s", want, dump)
	}
	for _, format := range []model.Format{perfetto.Format, chrome.Format} {
		path := s.encode(format, "").save(t, "out"+format.Endings[0])
		got := testkit.Run(t, "perfetto-sql", path, "select a.name, a.ts, b.ts from flow join slice a on a.id = slice_out join slice b on b.id = slice_in")
		if _, rows, _ := strings.Cut(got, "\n"); rows != "launch\t10\t20\n" {
			t.Errorf("%s has the arrows %q", format.Name, got)
		}
	}
}
