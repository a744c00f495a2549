package convert_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestNonBlockingMessagesBecomePlainOnes(t *testing.T) {
	in := testkit.NewTrace(2)
	in.Message(model.Isend, 1, 10, 2, 7, 64)
	in.Add(model.IsendComplete, 1, 20)
	in.Message(model.Irecv, 2, 30, 1, 7, 64)
	out, ledger := copied(t, in, taking(model.Send, model.Recv), convert.Options{})
	expectStory(t, out, "1@10 Send, 2@30 Recv")
	expectNote(t, ledger, model.Rewritten, model.Isend, 1)
	expectNote(t, ledger, model.Dropped, model.IsendComplete, 1)
}

func TestCollectivesTakeEveryForm(t *testing.T) {
	in := testkit.NewTrace(1)
	in.Add(model.CollectiveRequest, 1, 5).Collective().Request = 9
	in.Add(model.CollectiveBegin, 1, 10)
	in.Call(model.Point, 1, 15, "p")
	in.Add(model.CollectiveEnd, 1, 20).Collective().Op = model.OpReduce
	*in.Add(model.Collective, 1, 30).Collective() = model.CollectiveArgs{Op: model.OpScan, Duration: 15}
	*in.Add(model.CollectiveComplete, 1, 40).Collective() = model.CollectiveArgs{Op: model.OpBcast, Request: 9}
	in.Add(model.CollectiveBegin, 1, 50)

	out, ledger := copied(t, in, taking(model.Collective, model.Enter, model.Leave), convert.Options{})
	expectStory(t, out, "1@5 Collective bcast+35, 1@10 Collective reduce+10, 1@15 Enter p, 1@15 Leave p, 1@30 Collective scan+15")
	expectNote(t, ledger, model.Dropped, model.CollectiveBegin, 1)

	pairs := taking(model.CollectiveBegin, model.CollectiveEnd)
	pairs.EarlyDetails = true
	out, _ = copied(t, in, pairs, convert.Options{})
	expectStory(t, out, `1@5 CollectiveBegin bcast, 1@10 CollectiveBegin reduce, 1@20 CollectiveEnd reduce,
		1@30 CollectiveBegin scan, 1@40 CollectiveEnd bcast, 1@45 CollectiveEnd scan, 1@50 CollectiveBegin other`)
}

func TestCollectivesThatCrossBecomeRequests(t *testing.T) {
	needs := taking(model.CollectiveBegin, model.CollectiveEnd, model.CollectiveRequest, model.CollectiveComplete)
	const want = `1@10 CollectiveBegin reduce, 1@12 CollectiveBegin barrier, 1@14 CollectiveEnd barrier,
		1@20 CollectiveRequest, 1@30 CollectiveEnd reduce, 1@40 CollectiveComplete`
	whole, numbered := testkit.NewTrace(1), testkit.NewTrace(1)
	for i, c := range []struct {
		op         model.CollectiveOp
		begin, end uint64
	}{{model.OpReduce, 10, 30}, {model.OpBarrier, 12, 14}, {model.OpBcast, 20, 40}} {
		*whole.Add(model.Collective, 1, c.begin).Collective() = model.CollectiveArgs{Op: c.op, Duration: c.end - c.begin}
		args := model.CollectiveArgs{Op: c.op, Request: uint64(i + 1)}
		*numbered.Add(model.CollectiveBegin, 1, c.begin).Collective() = args
		*numbered.Add(model.CollectiveEnd, 1, c.end).Collective() = args
	}
	slices.SortFunc(numbered.Events, func(a, b model.Event) int { return cmp.Compare(a.Time, b.Time) })
	for _, in := range []*testkit.Trace{whole, numbered} {
		out, _ := copied(t, in, needs, convert.Options{})
		expectStory(t, out, want)
		if begin, end := out.Events[3].Collective(), out.Events[5].Collective(); begin.Request == 0 || begin.Request != end.Request || end.Op != model.OpBcast {
			t.Errorf("%+v is completed by %+v", *begin, *end)
		}
	}
}

func TestABeginWaitsForItsEndAcrossBatches(t *testing.T) {
	in := testkit.NewTrace(2)
	in.Merged = true
	const rounds, between = 7, 700
	time := uint64(0)
	for round := range rounds {
		// The two locations overlap, so that something is held at all times.
		at := model.Ref[model.Location](1 + round%2)
		in.Add(model.CollectiveBegin, at, time)
		if round > 0 {
			in.Add(model.CollectiveEnd, 3-at, time).Collective().Sent = uint64(round)
		}
		for range between {
			time++
			in.SetData(in.Add(model.Comment, at, time), []byte{byte(time)})
		}
	}
	out, _ := copied(t, in, taking(model.Collective, model.Comment), convert.Options{})
	if len(out.Events) != rounds-1+rounds*between {
		t.Fatalf("got %d events", len(out.Events))
	}
	for i := range out.Events {
		switch e := &out.Events[i]; {
		case e.Kind == model.Comment && out.Data(e)[0] != byte(e.Time):
			t.Fatalf("the comment at %d has another's text", e.Time)
		case e.Kind == model.Collective && (e.Collective().Duration != between || e.Collective().Sent != e.Time/between+1):
			t.Errorf("at %d: %+v", e.Time, *e.Collective())
		}
	}
}

func TestOverlappingCollectivesEndInTimeOrder(t *testing.T) {
	in := testkit.NewTrace(4)
	in.Merged = true
	for at, duration := range []uint64{30, 10, 30, 20} {
		in.Add(model.Collective, location(at+1), 0).Collective().Duration = duration
	}
	out, _ := copied(t, in, taking(model.CollectiveBegin, model.CollectiveEnd), convert.Options{})
	out.Events = out.Events[4:]
	expectStory(t, out, "2@10 CollectiveEnd barrier, 4@20 CollectiveEnd barrier, 1@30 CollectiveEnd barrier, 3@30 CollectiveEnd barrier")
}

func TestABeginWaitsForItsEndHoweverFarThatIs(t *testing.T) {
	const between = 20_000
	in := testkit.NewTrace(2000) // with many streams, each may hold little in memory
	in.Add(model.CollectiveBegin, 1, 0)
	for i := range between {
		in.SetData(in.Add(model.Comment, 1, 1), fmt.Append(nil, i))
	}
	in.Add(model.CollectiveEnd, 1, 2)
	out, ledger := copied(t, in, taking(model.Collective, model.Comment), convert.Options{})
	for i := range between {
		if text := string(out.Data(&out.Events[1+i])); text != fmt.Sprint(i) {
			t.Fatalf("comment %d came back from scratch as %q", i, text)
		}
	}
	out.Events = out.Events[:len(out.Events)-between]
	expectStory(t, out, "1@0 Collective barrier+2")
	for _, note := range ledger.Notes() {
		if note.Effect.IsLoss() && !note.Kind.IsDefinition() {
			t.Errorf("a loss: %+v", note)
		}
	}
}

func TestCallingContextsBecomeCalls(t *testing.T) {
	in := testkit.NewTrace(1)
	context := func(name string, parent model.Ref[model.Context]) model.Ref[model.Context] {
		return in.Defs.Contexts.Add(model.Context{Region: in.Region(name), Parent: parent})
	}
	main := context("main", 0)
	solve := context("solve", main)
	kernel := context("kernel", solve)
	add := func(kind model.Kind, time uint64, c model.Ref[model.Context], unwind uint32) {
		*in.Add(kind, 1, time).Context() = model.ContextArgs{Context: c, Unwind: unwind}
	}
	add(model.ContextEnter, 1, solve, 3)
	add(model.ContextSample, 2, kernel, math.MaxUint32)
	add(model.ContextSample, 3, kernel, 1)
	add(model.ContextSample, 4, kernel, 2) // left and entered again
	add(model.ContextLeave, 5, solve, 0)
	out, _ := copied(t, in, taking(model.Enter, model.Leave), convert.Options{})
	expectStory(t, out, `1@1 Enter main, 1@1 Enter solve, 1@2 Enter kernel, 1@4 Leave kernel, 1@4 Enter kernel,
		1@5 Leave kernel, 1@5 Leave solve, 1@5 Leave main`)
}

func TestCallsAreMadeToNest(t *testing.T) {
	in := testkit.NewTrace(1)
	in.Call(model.Leave, 1, 1, "never entered")
	in.Call(model.Enter, 1, 2, "open")
	in.Call(model.Enter, 1, 3, "a")
	in.Call(model.Enter, 1, 4, "b")
	in.Call(model.Leave, 1, 5, "a")
	in.Call(model.Leave, 1, 6, "b")
	needs := taking(model.Enter, model.Leave)
	needs.Nested = true
	out, ledger := copied(t, in, needs, convert.Options{})
	expectStory(t, out, "1@2 Enter open, 1@3 Enter a, 1@4 Enter b, 1@5 Leave b, 1@5 Leave a, 1@6 Leave open")
	expectNote(t, ledger, model.Dropped, model.Leave, 1)
	expectNote(t, ledger, model.Repaired, model.Leave, 1)
}

func TestAnOpenCallEndsAfterItsCollective(t *testing.T) {
	in := testkit.NewTrace(1)
	in.Call(model.Enter, 1, 100, "a")
	in.Add(model.CollectiveBegin, 1, 101)
	in.Add(model.CollectiveEnd, 1, 104)
	needs := taking(model.Enter, model.Leave, model.Collective)
	needs.Nested = true
	out, _ := copied(t, in, needs, convert.Options{})
	expectStory(t, out, "1@100 Enter a, 1@101 Collective barrier+3, 1@104 Leave a")
}

func TestTimeIsKeptFromRunningBackwards(t *testing.T) {
	in := testkit.NewTrace(1)
	in.Call(model.Enter, 1, 10, "a")
	in.Call(model.Leave, 1, 9, "a")
	needs := taking(model.Enter, model.Leave)
	needs.Monotonic = true
	out, ledger := copied(t, in, needs, convert.Options{})
	expectStory(t, out, "1@10 Enter a, 1@10 Leave a")
	expectNote(t, ledger, model.FieldLost, model.Leave, 1)
}

func TestMarkersBecomeCommentsInTimeOrder(t *testing.T) {
	in := testkit.NewTrace(1)
	in.Call(model.Enter, 1, 10, "a")
	class := in.Defs.MarkerClasses.Add(model.MarkerClass{Category: "hint"})
	declared := model.Def{State: model.Declared}
	in.Defs.Markers.Add(model.Marker{Def: declared, Time: 20, Text: "late", Class: class, Scope: model.Ref[model.Location](1).Value()})
	in.Defs.Markers.Add(model.Marker{Def: declared, Time: 5, Text: "early"})
	out, ledger := copied(t, in, taking(model.Enter, model.Comment), convert.Options{})
	expectStory(t, out, "0@5 Comment early, 1@10 Enter a, 1@20 Comment hint: late")
	expectNote(t, ledger, model.Rewritten, model.DefMarker, 2)
}
