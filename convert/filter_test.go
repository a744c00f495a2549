package convert_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// filter makes a table for a source, to follow those of the options.
type filter func(*testing.T, model.Source, convert.Options) (*convert.Table, error)

func between(from, to time.Duration) filter {
	return during(convert.Moment{Offset: from}, convert.Moment{Offset: to})
}

func during(from, to convert.Moment) filter {
	return func(t *testing.T, source model.Source, options convert.Options) (*convert.Table, error) {
		return convert.KeepTime(t.Context(), source, options, from, to)
	}
}

func onlyAt(kept ...location) filter {
	return func(t *testing.T, source model.Source, options convert.Options) (*convert.Table, error) {
		return convert.KeepLocations(t.Context(), source, options, func(loc location) bool { return slices.Contains(kept, loc) })
	}
}

func withoutRegion(name string) filter {
	return func(_ *testing.T, source model.Source, _ convert.Options) (*convert.Table, error) {
		defs := source.Definitions()
		return convert.KeepRegions(func(r model.Ref[model.Region]) bool { return defs.Text(defs.Regions.At(r).Name) != name }), nil
	}
}

func withoutKinds(kinds ...model.Kind) filter {
	return func(*testing.T, model.Source, convert.Options) (*convert.Table, error) {
		return convert.DropKinds(kinds...), nil
	}
}

func chained(t *testing.T, source model.Source, options convert.Options, filters ...filter) convert.Options {
	t.Helper()
	for _, f := range filters {
		table, err := f(t, source, options)
		if err != nil {
			t.Fatal(err)
		}
		options.Tables = append(options.Tables, table)
	}
	return options
}

func filtered(t *testing.T, source model.Source, filters ...filter) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	result, ledger := copied(t, source, consume.Everything(), chained(t, source, convert.Options{}, filters...))
	if ledger.HasLoss() {
		t.Errorf("a cut is no loss: %+v", ledger.Notes())
	}
	if slices.ContainsFunc(ledger.Notes(), func(n model.Note) bool { return n.Code == "other" }) {
		t.Errorf("a note has no code: %+v", ledger.Notes())
	}
	return result, ledger
}

// fromZero returns a trace whose times count from tick 0.
func fromZero(ranks int) *testkit.Trace {
	trace := testkit.NewTrace(ranks)
	trace.Defs.Clock.HasRange = true
	return trace
}

// addThread gives the process of a location another thread.
func addThread(trace *testkit.Trace, sibling location) location {
	return trace.Defs.Locations.Add(model.Location{Type: model.LocationThread, Process: trace.Defs.Locations.At(sibling).Process})
}

func addCollective(trace *testkit.Trace, at location, begin, end uint64, op model.CollectiveOp) {
	trace.Add(model.CollectiveBegin, at, begin).Collective().Op = op
	*trace.Add(model.CollectiveEnd, at, end).Collective() = model.CollectiveArgs{Op: op, Comm: 1, Rank: model.NoRank}
}

func TestKeepTimeReopensAndClosesCalls(t *testing.T) {
	trace := fromZero(2)
	trace.Add(model.ProgramBegin, 1, 0)
	attrs := []model.Attr{{Value: model.Value{Type: model.TypeUint8, Bits: 7}}}
	trace.SetAttrs(trace.Call(model.Enter, 1, 1, "main"), attrs)
	trace.Call(model.Enter, 1, 2, "early")
	trace.Call(model.Leave, 1, 3, "early")
	trace.Call(model.Enter, 1, 4, "first")
	trace.Call(model.Leave, 1, 15, "first")
	trace.Call(model.Enter, 1, 18, "second")
	trace.Call(model.Leave, 1, 25, "second")
	trace.Call(model.Leave, 1, 30, "main")
	trace.Call(model.Enter, 2, 5, "hung")
	result, ledger := filtered(t, trace, between(10, 20))
	expectStory(t, result, `1@10 ProgramBegin, 1@10 Enter main, 1@10 Enter first, 2@10 Enter hung, 1@15 Leave first,
		1@18 Enter second, 1@20 Leave second, 1@20 Leave main, 1@20 ProgramEnd, 2@20 Leave hung`)
	expectNote(t, ledger, model.Repaired, model.Enter, 3)
	if got := result.Attrs(&result.Events[1]); !slices.Equal(got, attrs) {
		t.Errorf("a reopened call has the attributes %v", got)
	}
	if status := result.Events[8].Control().ExitStatus; status != model.NoExitStatus {
		t.Errorf("the cut made up the exit status %d", status)
	}
}

func TestKeepTimeKeepsMessagesWhole(t *testing.T) {
	trace := fromZero(2)
	trace.Message(model.Send, 1, 5, 2, 0, 1)
	trace.Message(model.Isend, 1, 12, 2, 0, 2).Message().Request = 8
	trace.Message(model.Isend, 1, 13, 2, 0, 3).Message().Request = 9
	trace.Add(model.RequestTest, 1, 14).Message().Request = 8
	trace.Add(model.IsendComplete, 1, 19).Message().Request = 9
	trace.Add(model.IsendComplete, 1, 22).Message().Request = 8
	trace.Message(model.Recv, 2, 11, 1, 0, 1)
	trace.Add(model.IrecvRequest, 2, 12).Message().Request = 1
	trace.Message(model.Irecv, 2, 16, 1, 0, 2).Message().Request = 1
	trace.Message(model.Recv, 2, 21, 1, 0, 3)
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@12 Isend, 2@12 IrecvRequest, 1@14 RequestTest, 2@16 Irecv, 1@20 IsendComplete")
}

func TestKeepTimeOfEverythingChangesNothing(t *testing.T) {
	trace := fromZero(2)
	trace.Message(model.Isend, 1, 5, 2, 0, 1)
	trace.Add(model.Snapshot, 1, 5)
	addCollective(trace, 2, 6, 7, model.OpBarrier)
	result, _ := filtered(t, trace, during(convert.Moment{}, convert.Moment{Fraction: 1}))
	expectStory(t, result, "1@5 Isend, 1@5 Snapshot, 2@6 CollectiveBegin barrier, 2@7 CollectiveEnd barrier")
}

func TestKeepTimeKeepsACollectiveOnAllRanksOrNone(t *testing.T) {
	trace := fromZero(2)
	for loc, times := range map[location][6]uint64{1: {9, 12, 13, 15, 17, 19}, 2: {11, 12, 14, 15, 18, 21}} {
		for i := 0; i < len(times); i += 2 {
			addCollective(trace, loc, times[i], times[i+1], model.OpBcast)
		}
	}
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@13 CollectiveBegin bcast, 2@14 CollectiveBegin bcast, 1@15 CollectiveEnd bcast, 2@15 CollectiveEnd bcast")
}

func TestKeepTimeFollowsHandlesAcrossThreads(t *testing.T) {
	trace := fromZero(1)
	worker := addThread(trace, 1)
	trace.Add(model.IoCreateHandle, 1, 1).Handle().Handle = 1
	*trace.Add(model.IoDuplicateHandle, 1, 2).Handle() = model.HandleArgs{Handle: 1, NewHandle: 2}
	trace.Add(model.IoCreateHandle, 1, 3).Handle().Handle = 3
	trace.Add(model.IoDestroyHandle, worker, 5).Handle().Handle = 3
	trace.Add(model.IoDestroyHandle, worker, 15).Handle().Handle = 1
	trace.Add(model.IoDestroyHandle, worker, 25).Handle().Handle = 2
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@10 IoCreateHandle, 1@10 IoDuplicateHandle, 2@15 IoDestroyHandle, 2@20 IoDestroyHandle")
	if closed := result.Events[3].Handle().Handle; closed != 2 {
		t.Errorf("handle %d was closed at the end", closed)
	}
}

func TestKeepTimeCompletesOneSidedOperations(t *testing.T) {
	trace := fromZero(2)
	trace.Add(model.RmaPut, 1, 1).Rma().Match = 1
	trace.Add(model.RmaOpCompleteBlocking, 1, 2).Rma().Match = 1
	trace.Add(model.Transfer, 1, 3)
	trace.Add(model.RmaOpCompleteRemote, 1, 11).Rma().Match = 1
	trace.Add(model.Transfer, 1, 12)
	trace.Add(model.Transfer, 1, 14)
	trace.Add(model.TransferEnd, 2, 13).Transfer().Peer = 1
	trace.Add(model.TransferEnd, 1, 21)
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@12 Transfer, 2@13 TransferEnd")
}

func TestKeepTimeRestatesAPause(t *testing.T) {
	const on, off = 1, 2
	trace := fromZero(2)
	trace.Add(model.Measurement, 1, 1).Control().Mode = off
	trace.Add(model.Measurement, 1, 15).Control().Mode = on
	trace.Add(model.Measurement, 2, 1).Control().Mode = off
	trace.Add(model.Measurement, 2, 2).Control().Mode = on
	trace.Add(model.Comment, 2, 30)
	result, _ := filtered(t, trace, between(10, 20))
	expectStory(t, result, "1@10 Measurement, 1@15 Measurement")
}

func TestKeepTimeCountsSharesOfTheTrueSpan(t *testing.T) {
	const start = 1<<60 + 1
	trace := testkit.NewTrace(2)
	wall := time.Unix(1e9, 0)
	trace.Defs.Clock = model.Clock{Resolution: 1e9, Start: start, Length: 5, HasRange: true, Wall: wall}
	for i := range uint64(11) {
		trace.Add(model.Comment, location(1+i/6), start+10*i)
	}
	trace.Defs.Locations.At(1).Events = 6
	outside := trace.Defs.Markers.Add(model.Marker{Time: start + 10, Duration: 29})
	across := trace.Defs.Markers.Add(model.Marker{Time: start + 10, Duration: 80})
	result, _ := filtered(t, trace, onlyAt(1), during(convert.Moment{Fraction: 0.4}, convert.Moment{Fraction: 0.6}))
	if len(result.Events) != 2 || result.Events[0].Time != start+40 {
		t.Errorf("kept %+v", result.Events)
	}
	if c := result.Defs.Clock; c.Start != start+40 || c.Length != 10 || !c.Wall.Equal(wall.Add(40)) {
		t.Errorf("the clock is %+v", c)
	}
	markers := &result.Defs.Markers
	if m := markers.At(across); markers.At(outside).State != model.Removed || m.Time != start+40 || m.Duration != 20 {
		t.Errorf("the markers are %+v and %+v", markers.At(outside), m)
	}
	if declared := result.Defs.Locations.At(1).Events; declared != 0 {
		t.Errorf("the location still declares %d events", declared)
	}
}

func TestKeepTimeStopsReadingOnlyWhereThatIsSafe(t *testing.T) {
	trace := fromZero(2)
	trace.Merged = true
	for loc := range location(2) { // one location after the other, against the order of time
		for i := range uint64(5000) {
			trace.Add(model.Comment, loc+1, i)
		}
	}
	result, ledger := filtered(t, trace, between(0, 9))
	if read := ledger.Balances()[0].Read; len(result.Events) != 20 || read > 7000 {
		t.Errorf("kept %d events and read %d", len(result.Events), read)
	}
	expectNote(t, ledger, model.Filtered, 0, 1)
}

func TestEmptyCutsAreErrors(t *testing.T) {
	trace := fromZero(1)
	trace.Add(model.Comment, 1, 5)
	trace.Add(model.Comment, 1, 30)
	for want, f := range map[string]filter{"no events": between(10, 20), "before it is at 30ns": between(40, 50), "no location": onlyAt()} {
		if _, err := f(t, trace, convert.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// unreadable fails the test if one of its streams is opened.
type unreadable struct {
	model.Source
	t      *testing.T
	stream int
}

func (u unreadable) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	if stream == u.stream {
		u.t.Errorf("stream %d was read", stream)
	}
	return u.Source.Open(stream, options)
}

func TestKeepLocationsClosesUpTheRanks(t *testing.T) {
	trace := testkit.NewTrace(3)
	alone := trace.Defs.Comms.Add(model.Comm{Group: trace.Defs.Groups.Add(model.Group{Type: model.GroupRanks, Locations: []location{1}})})
	trace.Add(model.IrecvRequest, 2, 1).Message().Request = 4
	trace.Message(model.Irecv, 2, 2, 1, 0, 0).Message().Request = 4
	trace.Message(model.Send, 2, 3, 3, 0, 0)
	trace.Message(model.Recv, 3, 4, 2, 0, 0)
	*trace.Add(model.Collective, 3, 5).Collective() = model.CollectiveArgs{Op: model.OpBcast, Comm: 1, Root: 1}
	result, ledger := filtered(t, unreadable{trace, t, 1}, onlyAt(2, 3))
	expectNote(t, ledger, model.Warning, model.Collective, 1)
	expectStory(t, result, "2@3 Send, 3@4 Recv, 3@5 Collective bcast+0")
	if ranks := []uint32{result.Events[0].Message().Rank, result.Events[1].Message().Rank, result.Events[2].Collective().Rank}; !slices.Equal(ranks, []uint32{1, 0, model.NoRank}) {
		t.Errorf("the ranks are %v", ranks)
	}
	if result.Defs.Processes.At(1).State != model.Removed || result.Defs.Comms.At(alone).State != model.Removed {
		t.Error("a hollow process or communicator stayed")
	}
}

func TestKeepLocationsHandsTheRankToTheNextThread(t *testing.T) {
	trace := testkit.NewTrace(2)
	worker := addThread(trace, 2)
	trace.Message(model.Send, 1, 1, 2, 0, 0)
	trace.Message(model.Send, 1, 2, 2, 0, 0)
	trace.Message(model.Recv, 2, 3, 1, 0, 0)
	trace.Message(model.Recv, worker, 4, 1, 0, 0)
	result, _ := filtered(t, trace, onlyAt(1, worker))
	expectStory(t, result, "1@2 Send, 3@4 Recv")
	if m, world := result.Events[0].Message(), result.Defs.Groups.At(1).Locations; m.Peer != worker || m.Rank != 1 || !slices.Equal(world, []location{1, worker}) {
		t.Errorf("the message is %+v in the world %v", m, world)
	}
}

func TestKeepRegionsKeepsWhatIsInside(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Defs.Parameters.Add(model.Parameter{})
	trace.Call(model.Enter, 1, 1, "main")
	trace.Call(model.Enter, 1, 2, "noise")
	trace.Add(model.ParameterInt, 1, 2)
	trace.Message(model.Send, 1, 3, 1, 0, 0)
	trace.Call(model.Enter, 1, 4, "inner")
	trace.Add(model.ParameterUint, 1, 4)
	trace.Call(model.Leave, 1, 5, "inner")
	trace.Add(model.Leave, 1, 6)
	trace.Call(model.Point, 1, 7, "noise")
	trace.Call(model.Leave, 1, 8, "main")
	result, _ := filtered(t, trace, withoutRegion("noise"))
	expectStory(t, result, "1@1 Enter main, 1@3 Send, 1@4 Enter inner, 1@4 ParameterUint, 1@5 Leave inner, 1@8 Leave main")
}

func TestCutsOfCallingContexts(t *testing.T) {
	trace := fromZero(1)
	var path []model.Ref[model.Context]
	for i, name := range []string{"main", "noise", "leaf"} {
		path = append(path, trace.Defs.Contexts.Add(model.Context{Region: trace.Region(name), Parent: model.Ref[model.Context](i)}))
	}
	for i, sample := range []model.ContextArgs{{Context: path[2], Unwind: 4}, {Context: path[2]}, {Context: path[1], Unwind: 2}} {
		*trace.Add(model.ContextSample, 1, uint64(10*i)).Context() = sample
	}
	asCalls := taking(model.Enter, model.Leave)
	result, _ := copied(t, trace, asCalls, chained(t, trace, convert.Options{}, withoutRegion("noise")))
	expectStory(t, result, "1@0 Enter main, 1@0 Enter leaf, 1@20 Leave leaf, 1@20 Leave main")
	result, _ = filtered(t, trace, between(5, 15))
	if len(result.Events) != 1 || result.Events[0].Context().Unwind != 4 {
		t.Errorf("the first sample of a window does not bring its whole path: %+v", result.Events)
	}
}

func TestDropKindsLeavesNoHalves(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Call(model.Enter, 1, 1, "f")
	trace.Message(model.Isend, 1, 2, 1, 0, 0).Message().Request = 1
	trace.Add(model.CollectiveRequest, 1, 3).Collective().Request = 2
	trace.Add(model.RequestTest, 1, 4).Message().Request = 1
	trace.Add(model.RequestTest, 1, 5).Message().Request = 2
	trace.Add(model.IsendComplete, 1, 6).Message().Request = 1
	trace.Add(model.CollectiveComplete, 1, 7).Collective().Request = 2
	trace.Message(model.Recv, 1, 8, 1, 0, 0)
	trace.Call(model.Leave, 1, 9, "f")
	for want, kinds := range map[string][]model.Kind{
		"1@3 CollectiveRequest, 1@7 CollectiveComplete":           {model.Leave, model.Recv},
		"1@2 Isend, 1@4 RequestTest, 1@6 IsendComplete, 1@8 Recv": {model.Enter, model.CollectiveComplete},
		"1@1 Enter f, 1@2 Send, 1@8 Recv, 1@9 Leave f":            {model.IrecvRequest, model.CollectiveRequest},
	} {
		result, _ := filtered(t, trace, withoutKinds(kinds...))
		expectStory(t, result, want)
	}
}
