package otf_test

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var (
	long     = map[string]string{"otf-long": "true"}
	compress = map[string]string{"otf-compress": "true"}
)

// The fixtures were written by the reference library.
func TestACopySpellsEachRecordAsTheLibraryDoes(t *testing.T) {
	for form, flags := range map[string]map[string]string{"short": nil, "long": long} {
		want, got := filesOf(t, everyRecord(t, form)), filesOf(t, copied(t, everyRecord(t, form), flags))
		expectEqual(t, sortedLines(got["0.def"], got["0.marker"]), sortedLines(want["0.def"], want["1a.def"], want["0.marker"], want["1a.marker"]))
		for name, text := range want {
			if name == "1.events" { // the library repeats the state lines while the time is 0
				text = text[:5] + strings.Replace(text[5:], "0\n*1\n", "", 1)
			}
			if !strings.HasSuffix(name, "def") && !strings.HasSuffix(name, "marker") {
				expectEqual(t, got[name], text)
			}
		}
	}
}

func TestACopyKeepsWhatTheModelLacks(t *testing.T) {
	f := oneStream(
		`DV1.d.0"alpha" | K1Y1Vff | DCR"one" | DCR"two" | DK1YfNM"k"T"" | DP2NM"t"PT1 | DP3NM"t"PT2 | DPG8M1,2,NM"inner" | DPG9M8,3,1,NM"outer" | `+
			`DSF1NM"a.c" | DSF2NM"unused.c" | DS1F1LN1 | DS2F1LN1 | DF1G0NM"f"X2 | DF2G0NM"g" | DCO1NM"c"Y9 | K1YbV0102L2 | DCNT1G0NM"n"P203U""`,
		`E1 | E2 | L1 | E1 | L | L | E2 | L2 | L | COPB1H5C9RT2S1R2 | COPE6 | T0P2C0T1L8 | K1Y0V07 | N | 0 | *1`)
	got := filesOf(t, copied(t, f.write(t), nil))
	expectEqual(t, sortedLines(got["0.def"]), sortedLines(f["0.def"]))
	expectEqual(t, got["1.events"], f["1.events"])
}

func events(dump []string) []string {
	return slices.DeleteFunc(dump, func(line string) bool { return line[0] > '9' })
}

func TestStreamsAndCompressionLeaveTheRecordsAlone(t *testing.T) {
	want := slices.Sorted(slices.Values(events(dumped(t, everyRecord(t, "short")))))
	for streams, master := range map[string]string{"1": "1:1,2,1b,65,10002\n", "2": "1:1,2\n2:1b,65,10002\n", "99": "1:1\n2:2\n3:10002\n4:65\n5:1b\n"} {
		path := copied(t, everyRecord(t, "short"), map[string]string{"otf-streams": streams, "otf-compress": "true"})
		expectEqual(t, filesOf(t, path)["otf"], master)
		expectEqual(t, slices.Sorted(slices.Values(events(dumped(t, path)))), want)
	}
	if _, err := formats.Create(t.TempDir()+"/t.otf", formats.CreateOptions{Options: map[string]string{"otf-streams": "-1"}}); err == nil {
		t.Error("a negative number of streams was accepted")
	}
}

// ring returns a trace in which each rank repeats a call with a message and a counter.
func ring(ranks, rounds int) *testkit.Trace {
	trace := testkit.NewTrace(ranks)
	trace.Merged = true
	counter := trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("cycles"), Type: model.TypeUint64})
	metric := trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}})
	now := uint64(1<<32 - 100_000)
	for round := range uint64(rounds) {
		for rank := range ranks {
			at, next := model.Ref[model.Location](1+rank), model.Ref[model.Location](1+(rank+1)%ranks)
			now += 10 + round*round%5000
			trace.Call(model.Enter, at, now, fmt.Sprint("f", round%20))
			trace.Message(model.Send, at, now+1, next, uint32(round), round*round)
			sample := trace.Add(model.MetricSample, at, now+2)
			sample.Metric().Metric = metric
			trace.SetValues(sample, []model.Value{{Type: model.TypeUint64, Bits: now * round}})
			trace.Add(model.CollectiveBegin, at, now+3)
			*trace.Add(model.CollectiveEnd, at, now+4).Collective() = model.CollectiveArgs{Op: model.OpAllreduce, Comm: 1, Sent: 8, Rank: model.NoRank}
			trace.Call(model.Leave, at, now+5, fmt.Sprint("f", round%20))
		}
	}
	return trace
}

func TestOutputDoesNotDependOnJobs(t *testing.T) {
	source := ring(3, 2500)
	one, _ := encode(t, source, "otf", compress, convert.Options{Jobs: 1})
	many, _ := encode(t, source, "otf", compress, convert.Options{Jobs: 7})
	expectEqual(t, filesOf(t, many), filesOf(t, one))
}

func TestALargeCompressedFileAlsoInflatesWithoutItsHeader(t *testing.T) {
	source := ring(1, 3000)
	uncompressed, _ := encode(t, source, "otf", nil, convert.Options{})
	path, _ := encode(t, source, "otf", compress, convert.Options{})
	expectEqual(t, filesOf(t, copied(t, path, nil))["1.events"], filesOf(t, uncompressed)["1.events"])
	raw, _ := io.ReadAll(flate.NewReader(strings.NewReader(filesOf(t, path)["1.events.z"]))) // it never ends
	if _, text, _ := bytes.Cut(raw, []byte("\n")); string(text) != filesOf(t, uncompressed)["1.events"] {
		t.Errorf("after the first line come %d bytes that are not the events", len(text))
	}
}

func TestAnotherFormatGetsWhatViewersNeed(t *testing.T) {
	in := testkit.NewTrace(3)
	in.Defs.Clock.Wall, in.Defs.Header.Machine = time.Unix(1_700_000_000, 123_456_789).UTC(), "box"
	thread := in.Defs.Locations.Add(model.Location{Name: in.Defs.Intern("gpu"), Type: model.LocationAccelerator, Process: 1})
	self := in.Defs.Comms.Add(model.Comm{Group: in.Defs.Groups.Add(model.Group{Type: model.GroupSelf})})
	in.Call(model.Enter, 1, 0x10, "main")
	in.Message(model.Isend, 1, 0x11, 2, 7, 64)
	in.Message(model.Send, 2, 0x12, 2, 7, 1).Message().Comm = self
	in.Add(model.Enter, thread, 0x13)
	path, ledger := encode(t, in, "otf", nil, convert.Options{})
	got := filesOf(t, path)
	expectEqual(t, ledger.HasLoss(), false)
	expectEqual(t, got["otf"], "1:1\n2:2\n3:3\n4:4\n")
	expectEqual(t, got["1.events"], lines("10 | *1 | PB | E1 | 11 | *1 | S2L40T7C3b9aca00 | 13 | *1 | L1 | PE | 13 | *1"))
	expectEqual(t, got["3.events"], "0\n*3\n")
	expectText(t, got["0.def"], `DTR3b9aca00 DTRG10T13 DP1NM"rank 0" DP2NM"rank 1" DP3NM"rank 2" DP4NM"rank 0: gpu"PT1`,
		`DPG3b9aca00M1,2,3,NM"MPI_COMM_WORLD" DPG3b9aca02M2,NM"MPI_COMM_SELF 1" DA7M7, DPGA3b9aca00V7`, `DPGA4V8`,
		`DFG1NM"Application" DF1G1NM"main" DF2G0NM"undefined region"`, `DCMT"Machine: box"`)
	expectEqual(t, open(t, path).Definitions().Clock.Wall, in.Defs.Clock.WallAt(0x10))
}

func TestWhatDoesNotFitIsCounted(t *testing.T) {
	in := testkit.NewTrace(2)
	defs := in.Defs
	key := defs.Attributes.Add(model.Attribute{Name: defs.Intern("k"), Type: model.TypeRef, Target: model.DefString})
	counter := defs.Counters.Add(model.Counter{Name: defs.Intern("c"), Type: model.TypeInt64, Base: 1, Exponent: -3, Unit: defs.Intern("W")})
	metric := defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter, counter}})
	defs.Markers.Add(model.Marker{Time: 1, Duration: 2, Scope: model.Ref[model.Process](2).Value(), Text: "m"})
	in.SetData(in.Add(model.Comment, 0, 1), []byte("say \"hi\"\n"))
	in.SetAttrs(in.Call(model.Enter, 1, 2, "f"), []model.Attr{{Key: key, Value: defs.Intern("ab").Value()}})
	in.SetAttrs(in.Message(model.Send, 1, 3, 2, 0, 1<<32), []model.Attr{{Key: key, Value: in.Region("f").Value()}})
	sample := in.Add(model.MetricSample, 1, 4)
	sample.Metric().Metric = metric
	in.SetValues(sample, []model.Value{{Type: model.TypeFloat64, Bits: math.Float64bits(-2.5)}, {Type: model.TypeUint8, Bits: 7}})
	in.Add(model.CollectiveEnd, 1, 5)
	in.Add(model.ThreadBegin, 1, 6)
	in.Call(model.Leave, 1, math.MaxUint64, "f")
	path, ledger := encode(t, in, "otf", nil, convert.Options{})
	got := filesOf(t, path)
	expectText(t, got["1.events"]+got["0.def"]+got["0.marker"], `#"say 'hi' "`, "K1YbV6162L2 E1", "K1YbV66L1 S2LffffffffT0",
		"CNT1Vfffffffffffffffe CNT1V7", "COP1C0RT0S0R0D0 fffffffffffffffe *1 L1 PE", `U"10^-3 W"`, `T1P2V"m"`)
	for _, reason := range []string{"whole trace", "quote", "clamped", "only the name", "type of its counter", "begin is missing", "reserved", "moments"} {
		expectNote(t, ledger, model.FieldLost, reason, 1)
	}
	expectNote(t, ledger, model.Dropped, "already begun", 1)
}

func TestATraceWithoutLocationsCanBeOpened(t *testing.T) {
	path, _ := encode(t, testkit.NewTrace(0), "otf", nil, convert.Options{})
	expectEqual(t, open(t, path).Definitions().Locations.Len(), 1)
}

func TestWhatHandlersChangeWinsOverDetails(t *testing.T) {
	f := oneStream(`DP2NM"two" | DPG8M2,NM"inner" | DPG9M8,1,NM"outer" | DF1G0NM"f" | DF2G0NM"g" | DCMT" Start: then (1000000)"`, "E1 | E2 | L | L")
	table := &convert.Table{Start: func(defs *model.Definitions) error {
		defs.Clock.Wall = defs.Clock.Wall.Add(time.Second)
		defs.Locations.At(defs.Locations.Find(2)).State = model.Removed
		return nil
	}}
	table.On[model.Enter] = func(r *convert.Record) error {
		if r.Defs.Regions.At(r.Event.Call().Region).ID == 2 {
			r.Drop()
		}
		return nil
	}
	path, _ := encode(t, open(t, f.write(t)), "otf", nil, convert.Options{Tables: []*convert.Table{table}})
	got := filesOf(t, path)
	expectEqual(t, got["1.events"], lines("0 | *1 | E1 | L2 | L | 0 | *1"))
	expectText(t, got["0.def"], `DP1NM"one" DPG8MNM"inner"`, `1,NM"outer"`, "(2000000)")
}
