package otf2

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/otf2/internal/schema"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// rewrite returns a trace as it reads back from OTF2. Where otf2-print is at hand, it judges the
// archive too.
func rewrite(t *testing.T, trace model.Source, tables ...*convert.Table) (model.Source, *model.Ledger) {
	anchor, ledger := written(t, trace, tables...)
	t.Run("otf2-print", func(t *testing.T) { passesWerror(t, anchor) })
	source := mustOpen(t, anchor)
	same(t, "warnings", notesOf(source.Findings(), model.Warning), noLosses)
	return source, ledger
}

func TestReplayToolsGetRanksInOrder(t *testing.T) {
	defs := &model.Definitions{Clock: model.Clock{Resolution: 1000, Start: 20, Length: 5, HasRange: true, Wall: time.Unix(1e9, 0)}}
	second := defs.Locations.Add(model.Location{Def: model.Def{ID: 8, State: model.Declared}, Name: defs.Intern("second"), Events: 99})
	first := defs.Locations.Add(model.Location{Def: model.Def{ID: 9, State: model.Undefined}})
	defs.Groups.Add(model.Group{Type: model.GroupWorld, Paradigm: model.ParadigmMPI, Locations: []topology.Loc{first, second}})
	trace := &testkit.Trace{Defs: defs}
	*trace.Add(model.Send, first, 10).Message() = model.MessageArgs{Peer: second, Rank: model.NoRank, Tag: 1, Bytes: 2}
	*trace.Add(model.Recv, second, 30).Message() = model.MessageArgs{Peer: first, Rank: model.NoRank, Tag: 1, Bytes: 2}

	source, ledger := rewrite(t, trace)
	same(t, "losses", lossesOf(ledger), noLosses)
	same(t, "repairs", notesOf(ledger, model.Repaired), map[string]int64{"comm-given": 2})
	same(t, "clock", source.Definitions().Clock, model.Clock{
		Resolution: 1000, Start: 10, Length: 20, HasRange: true, Wall: time.Unix(1e9, 0).Add(-10 * time.Millisecond),
	})
	same(t, "definitions", definitionsOf(source.Definitions(), model.DefNode, model.DefProcess, model.DefLocation, model.DefGroup, model.DefComm), []string{
		`DefNode 0 name="machine" class="machine" parent=none`,
		`DefProcess 0 name="Process 0" type=1 node=#0 creator=none`,
		`DefProcess 1 name="Process 1" type=1 node=#0 creator=none`,
		`DefLocation 0 name="location 9" type=1 events=1 process=#0`,
		`DefLocation 1 name="second" type=1 events=1 process=#1`,
		`DefGroup 0 name="" type=4 paradigm=4 flags=0 locations=#0,#1`,
		`DefGroup 1 name="MPI_COMM_WORLD" type=5 paradigm=4 flags=0 locations=#0,#1`,
		`DefComm 0 name="MPI_COMM_WORLD" group=#1 remote=none parent=none flags=0`,
	})
	same(t, "events", eventsOf(t, source), []string{
		"10 #0 Send peer=#1 rank=1 comm=#0 tag=1 bytes=2", "30 #1 Recv peer=#0 rank=0 comm=#0 tag=1 bytes=2",
	})
}

func TestBothEndsOfAMessageAgree(t *testing.T) {
	const thread, outsider, pair = 4, 5, 2
	for name, c := range map[string]struct {
		from, to topology.Loc
		comm     model.Ref[model.Comm]
		want     []string
		losses   map[string]int64
	}{
		"inside": {2, 3, pair, []string{"1 #1 Send peer=#2 rank=0 comm=#1", "2 #2 Recv peer=#1 rank=1 comm=#1"}, noLosses},
		"outside its communicator": {
			1, 3, pair, []string{"1 #0 Send peer=#2 rank=2 comm=#0", "2 #2 Recv peer=#0 rank=0 comm=#0"}, map[string]int64{"comm-changed": 2},
		},
		"from a thread": {
			thread, 3, pair, []string{"2 #2 Recv peer=#1 rank=1 comm=#1", "1 #4 Send peer=#2 rank=0 comm=#1"}, map[string]int64{"thread-as-rank": 1},
		},
		"outside the world": {1, outsider, 0, []string{"1 #0 Send peer=#3 rank=3 comm=#2", "2 #3 Recv peer=#0 rank=0 comm=#2"}, noLosses},
	} {
		t.Run(name, func(t *testing.T) {
			trace := testkit.NewTrace(3)
			defs := trace.Defs
			defs.Locations.Add(model.Location{Process: 2})
			defs.Locations.Add(model.Location{})
			defs.Comms.Add(model.Comm{Group: defs.Groups.Add(model.Group{Type: model.GroupLocations, Locations: []topology.Loc{3, 2}})})
			trace.Message(model.Send, c.from, 1, c.to, 0, 0).Message().Comm = c.comm
			trace.Message(model.Recv, c.to, 2, c.from, 0, 0).Message().Comm = c.comm
			source, ledger := rewrite(t, trace)
			same(t, "losses", lossesOf(ledger), c.losses)
			same(t, "events", eventsOf(t, source), []string{c.want[0] + " tag=0 bytes=0", c.want[1] + " tag=0 bytes=0"})
		})
	}
}

func TestUntidyGroupsBecomeValid(t *testing.T) {
	trace := testkit.NewTrace(2)
	defs := trace.Defs
	thread := defs.Locations.Add(model.Location{Process: 1})
	for _, group := range []model.Group{
		{Type: model.GroupSelf, Paradigm: model.ParadigmMPI}, {Type: model.GroupSelf, Paradigm: model.ParadigmMPI},
		{Type: model.GroupWorld, Paradigm: model.ParadigmMPI, Locations: []topology.Loc{2}},
		{Type: model.GroupRanks, Paradigm: model.ParadigmOpenMP, Locations: []topology.Loc{thread, 1}},
		{Type: model.GroupRanks, Paradigm: model.ParadigmMPI, Locations: []topology.Loc{thread, 0, 2}},
	} {
		defs.Comms.Add(model.Comm{Group: defs.Groups.Add(group), Parent: model.Ref[model.Comm](defs.Comms.Len() + 2)})
	}
	last := defs.Comms.Add(model.Comm{Def: model.Def{ID: 77, State: model.Undefined}})
	window := defs.Windows.Add(model.Window{})
	trace.Message(model.Send, 2, 1, thread, 0, 0).Message().Comm = last - 1
	*trace.Add(model.RmaPut, 2, 2).Rma() = model.RmaArgs{Window: window, Peer: thread}

	source, ledger := rewrite(t, trace)
	same(t, "losses", lossesOf(ledger), map[string]int64{"group-moved": 2, "members-unknown": 1})
	for _, line := range eventsOf(t, source) {
		if !strings.Contains(line, "peer=#2 ") {
			t.Errorf("not to the thread: %s", line)
		}
	}
}

func TestValuesThatOTF2Lacks(t *testing.T) {
	trace := testkit.NewTrace(1)
	defs := trace.Defs
	defs.Header.Format, defs.Header.Properties = "otf", []model.Setting{{Name: "my key", Value: "v"}, {Name: "empty"}}
	defs.Properties.Add(model.Property{Def: model.Def{State: model.Declared}, Owner: trace.Region("f\x00g").Value()})
	letter := defs.Attributes.Add(model.Attribute{Type: model.TypeChar})
	blob := defs.Attributes.Add(model.Attribute{Type: model.TypeBytes})
	char := model.Attr{Key: letter, Value: model.Value{Type: model.TypeChar, Bits: 'x'}}
	trace.SetAttrs(trace.Call(model.Enter, 1, 1, "f\x00g"), []model.Attr{char, {Key: blob, Value: trace.AddBytes([]byte{1})}, char})

	counters := []model.Ref[model.Counter]{defs.Counters.Add(model.Counter{Type: model.TypeFloat32}), defs.Counters.Add(model.Counter{Type: model.TypeInt8})}
	sample := trace.Add(model.MetricSample, 1, 2)
	sample.Metric().Metric = defs.Metrics.Add(model.Metric{Counters: counters, Scope: model.Ref[model.Process](1).Value(), Recorder: 1})
	trace.SetValues(sample, []model.Value{{Type: model.TypeFloat32, Bits: uint64(math.Float32bits(2))}, {Type: model.TypeInt8, Bits: math.MaxUint64}})

	defs.Handles.Add(model.Handle{})
	spread := defs.Operations.Add(model.Operation{Name: defs.Intern("spread"), Role: model.RoleOneToAll})
	trace.Add(model.CollectiveBegin, 1, 3)
	*trace.Add(model.CollectiveEnd, 1, 3).Collective() = model.CollectiveArgs{Op: model.OpOther, Name: spread, Root: 1}

	source, ledger := rewrite(t, trace)
	same(t, "losses", lossesOf(ledger), map[string]int64{
		"attribute-repeated": 1, "attribute-type": 1, "operation-replaced": 1, "property-owner": 1, "property-dropped": 1, "text-changed": 1,
	})
	same(t, "properties", source.Definitions().Header.Properties, []model.Setting{{Name: "OTF::MY_KEY", Value: "v"}})
	same(t, "the I/O paradigm of a handle", source.Definitions().Handles.At(1).Paradigm, 1)
	same(t, "metrics", definitionsOf(source.Definitions(), model.DefMetric), []string{
		"DefMetric 0 counters=#0,#1 occurrence=2 recorder_kind=1 class=none recorder=none scope=0",
		"DefMetric 1 counters=#0,#1 occurrence=0 recorder_kind=0 class=#0 recorder=#0 scope=#0",
	})
	same(t, "events", eventsOf(t, source), []string{
		"1 #0 Enter region=#0 #0=uint8:120",
		"2 #0 MetricSample metric=#1 float64:4611686018427387904 int64:18446744073709551615",
		"3 #0 CollectiveBegin request=0",
		`3 #0 CollectiveEnd op=1 name=none comm=#0 root=#0 rank=0 sent=0 received=0 request=0 #2="spread"`,
	})
}

func TestCommentsAndRemarksBecomeMarkers(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Defs.Remarks.Add(model.Remark{Text: "about all"})
	trace.SetData(trace.Add(model.Comment, 0, 7), []byte("anywhere"))
	trace.SetData(trace.Add(model.Comment, 2, 5), []byte("here"))
	anchor, ledger := written(t, trace)
	same(t, "losses", lossesOf(ledger), noLosses)
	same(t, "markers", definitionsOf(mustOpen(t, anchor).Definitions(), model.DefMarker), []string{
		"DefMarker 0 time=5 duration=0 class=#0 scope=0 text=about all",
		"DefMarker 0 time=5 duration=0 class=#1 scope=#1 text=here",
		"DefMarker 0 time=7 duration=0 class=#1 scope=0 text=anywhere",
	})
	if printed := testkit.Run(t, "otf2-marker", anchor); !strings.Contains(printed, `Time: 5, Duration 0, Scope: LOCATION:1, Text: "here"`) {
		t.Errorf("otf2-marker prints\n%s", printed)
	}
}

func TestChunksGrowWithTheLargestDefinition(t *testing.T) {
	trace := testkit.NewTrace(1)
	long := strings.Repeat("x", 5<<20)
	ref := trace.Defs.Regions.At(trace.Region(long)).Name
	e := trace.Add(model.ProgramBegin, 1, 1)
	trace.SetValues(e, slices.Repeat([]model.Value{trace.Defs.Intern("main").Value()}, 1<<20))
	source, ledger := rewrite(t, trace)
	same(t, "losses", lossesOf(ledger), map[string]int64{"event-too-large": 1})
	same(t, "the chunk", source.Definitions().Header.Storage[1], model.Setting{Name: schema.SettingDefChunk, Value: "8388608"})
	same(t, "the string's length", len(source.Definitions().Text(ref)), len(long))
}

func TestEmptyTraceGetsALocation(t *testing.T) {
	source, _ := rewrite(t, &testkit.Trace{Defs: &model.Definitions{Clock: model.Clock{Resolution: 1}}})
	same(t, "locations", definitionsOf(source.Definitions(), model.DefLocation), []string{`DefLocation 0 name="Thread 0" type=1 events=0 process=#0`})
}

func TestRandomTraceIsValid(t *testing.T) {
	anchor, _ := written(t, randomTrace(rand.New(rand.NewPCG(5, 5)), 2, 300))
	passesWerror(t, anchor)
}

func TestHandlersWinOverTheSource(t *testing.T) {
	table := &convert.Table{Start: func(defs *model.Definitions) error {
		defs.Regions.At(1).Name = defs.Intern("renamed")
		defs.Regions.Add(model.Region{Name: defs.Intern("added")})
		defs.Processes.At(1).Node = defs.Nodes.Add(model.Node{Parent: 1})
		return nil
	}}
	table.On[model.Isend] = func(r *convert.Record) error {
		r.Event.Message().Peer = r.Defs.Locations.Find(3)
		return nil
	}
	source, ledger := rewrite(t, mustOpen(t, bundled(t, "every-record")), table)
	same(t, "losses", lossesOf(ledger), noLosses)
	defs := source.Definitions()
	same(t, "names", []string{defs.Text(defs.Regions.At(defs.Regions.Find(0)).Name), defs.Text(defs.Regions.At(defs.Regions.Find(5)).Name)}, []string{"renamed", "added"})
	for _, line := range eventsOf(t, source) {
		if strings.Contains(line, " Isend ") && !strings.Contains(line, "peer=#3 rank=0 comm=#2") {
			t.Errorf("not to location 3: %s", line)
		}
	}
}

func TestAttributesOfEverySizeReadBack(t *testing.T) {
	trace, random := testkit.NewTrace(1), rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		trace.Defs.Attributes.Add(model.Attribute{Def: model.Def{ID: uint64(i)}, Name: trace.Defs.Intern(fmt.Sprint("key ", i)), Type: model.TypeUint64})
	}
	for time := range uint64(2000) {
		attrs := make([]model.Attr, random.IntN(5))
		for i, key := range random.Perm(300)[:len(attrs)] {
			bits := ^uint64(0) >> random.IntN(70) &^ random.Uint64N(2)
			values := []model.Value{
				{Type: model.TypeUint64, Bits: bits}, {Type: model.TypeInt64, Bits: bits}, {Type: model.TypeUint32, Bits: bits >> 32},
				{Type: model.TypeFloat64, Bits: bits >> 2}, {Type: model.TypeUint8, Bits: bits >> 56},
				trace.Defs.Attributes.At(model.Ref[model.Attribute](key + 1)).Name.Value(), trace.Region("a").Value(),
			}
			attrs[i] = model.Attr{Key: model.Ref[model.Attribute](key + 1), Value: values[random.IntN(len(values))]}
		}
		trace.SetAttrs(trace.Call(model.Enter+model.Kind(time%2), 1, time, "a"), attrs)
	}
	anchor, _ := written(t, trace)
	same(t, "events", eventsOf(t, mustOpen(t, anchor)), eventsOf(t, trace))
}
