package vtf3_test

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

var extendOption = map[string]string{"vtf3-extend": "true"}

func extend(t testing.TB, format model.Format, source model.Source) (string, *model.Ledger) {
	t.Helper()
	var out bytes.Buffer
	sink := testkit.Must(format.Create(model.Output{Stream: &out, Jobs: 1, Options: extendOption}))
	ledger := testkit.Must(convert.Copy(t.Context(), sink, source, convert.Options{}))
	return out.String(), ledger
}

// measured is the trace in testdata/extended-1.*, which has each part of the spelling.
func measured() *testkit.Trace {
	trace := testkit.NewTrace(2)
	trace.Merged = true
	defs := trace.Defs
	name := defs.Intern
	defs.Clock.Start, defs.Clock.Length, defs.Clock.HasRange = 100, 50, true
	defs.Remarks.Add(model.Remark{Text: "@tracecvt extension 1"})
	host := defs.Nodes.Add(model.Node{Name: name("host"), Class: name("node"), Parent: 2})
	defs.Nodes.Add(model.Node{Name: name("cluster")})
	defs.Processes.At(1).Node = host
	gpu := defs.Processes.Add(model.Process{Name: name("GPU"), Type: model.ProcessAccelerator, Node: host, Creator: 1})
	stream := defs.Locations.Add(model.Location{Name: name("stream"), Type: model.LocationAccelerator, Process: gpu})
	worker := defs.Locations.Add(model.Location{Name: name("worker"), Type: model.LocationThread, Process: 2})
	sensor := defs.Locations.Add(model.Location{Type: model.LocationMetric, Process: 2})
	cycles := defs.Counters.Add(model.Counter{Name: name("a \"b\",\n\\ 100% \xff"), Source: 1, Type: model.TypeUint64, Description: name(strings.Repeat("long ", 60))})
	power := defs.Counters.Add(model.Counter{
		Name: name("power"), Mode: model.CounterAbsolute | model.CounterSinceLast, Type: model.TypeFloat64, Base: 1, Exponent: -3, Unit: name("W"),
	})
	both := []model.Ref[model.Counter]{cycles, power}
	defs.Groups.Add(model.Group{Name: name("all"), Type: model.GroupCounters, Counters: both})
	pair := defs.Groups.Add(model.Group{Name: name("pair"), Type: model.GroupLocations, Locations: []topology.Loc{1, worker}})
	class := defs.Metrics.Add(model.Metric{Counters: both, Occurrence: 2, RecorderKind: 1})
	sample := func(at topology.Loc, time uint64, metric model.Ref[model.Metric], values ...model.Value) {
		e := trace.Add(model.MetricSample, at, time)
		e.Metric().Metric = metric
		trace.SetValues(e, values)
	}
	float := func(bits uint64) model.Value { return model.Value{Type: model.TypeFloat64, Bits: bits} }
	trace.Call(model.Enter, worker, 105, "work")
	sample(worker, 105, class, model.Value{Type: model.TypeUint64, Bits: math.MaxUint64}, float(math.Float64bits(0.1)))
	sample(stream, 106, class, model.Value{Type: model.TypeInt64, Bits: 1 << 63}, float(0x7ff8000000000001))
	for i, scope := range []model.Value{host.Value(), gpu.Value(), stream.Value(), pair.Value()} {
		instance := defs.Metrics.Add(model.Metric{Counters: both, Class: class, Recorder: sensor, Scope: scope})
		sample(sensor, 110+uint64(i), instance, model.Value{Type: model.TypeFloat32, Bits: uint64(math.Float32bits(0.1))}, float(math.Float64bits(math.Inf(-1))))
	}
	trace.SetData(trace.Add(model.Comment, 0, 120), []byte("@tracecvt sample 1 1 5"))
	trace.Call(model.Leave, worker, 130, "work")
	return trace
}

// measurements lists the processes and the samples of a trace, with all that defines them.
func measurements(t *testing.T, source model.Source) (told []string) {
	trace, _ := load(t, source)
	defs := trace.Defs
	ranks := topology.New(defs)
	var describe func(v model.Value) string
	describe = func(v model.Value) string {
		switch {
		case v.Type != model.TypeRef:
			return fmt.Sprint(v.Bits)
		case v.Target == model.DefString || v.Bits == 0:
			return defs.Text(model.Ref[model.String](v.Bits))
		}
		text := v.Target.String() + "{"
		for _, field := range v.Target.Fields() {
			for _, member := range field.Values(defs.At(v.Target, uint32(v.Bits))) {
				if field.Name != "events" {
					text += describe(member) + ";"
				}
			}
		}
		return text + "}"
	}
	for _, loc := range ranks.Locations() {
		told = append(told, fmt.Sprint(ranks.Rank(loc), ranks.Thread(loc), describe(loc.Value())))
	}
	for i := range trace.Events {
		if e := &trace.Events[i]; e.Kind == model.MetricSample {
			time := e.Time - defs.Clock.Start
			told = append(told, fmt.Sprint(time, ranks.Rank(e.Location), ranks.Thread(e.Location), describe(e.Metric().Metric.Value()), trace.Values(e)))
		}
	}
	return told
}

// The two files never change: they are what a release wrote.
func TestExtensionKeepsItsSpelling(t *testing.T) {
	for _, format := range encodings {
		frozen := contents("testdata/extended-1" + format.Endings[0])
		written, _ := extend(t, format, measured())
		same(t, "what is written", written, frozen)
		source := open(t, frozen)
		same(t, "findings", source.Findings().Notes(), nil)
		same(t, "what is read", measurements(t, source), measurements(t, measured()))
		same(t, "comments", comments(t, source), []string{"@tracecvt extension 1", "@tracecvt sample 1 1 5"})
		copied, ledger := extend(t, format, source)
		noLoss(t, ledger)
		same(t, "a copy", copied, frozen)
	}
}

func TestBlanksAtTheEndOfAnExtensionRecordChangeNothing(t *testing.T) {
	source := open(t, strings.ReplaceAll(contents("testdata/extended-1.vtf"), "\n", " \t\r\n"))
	same(t, "what is read", measurements(t, source), measurements(t, measured()))
}

func comments(t *testing.T, source model.Source) (texts []string) {
	trace, _ := load(t, source)
	for _, remark := range trace.Defs.Remarks.All() {
		texts = append(texts, remark.Text)
	}
	for i := range trace.Events {
		if e := &trace.Events[i]; e.Kind == model.Comment {
			texts = append(texts, string(trace.Data(e)))
		}
	}
	return texts
}

func TestExtensionAddsOnlyShortComments(t *testing.T) {
	trace := testkit.Random(3, testkit.RandomOptions{Steps: 200, Awkward: true})
	trace.Defs.Clock.HasRange = true
	plain, ledger := encode(t, vtf3.ASCII, trace)
	same(t, "the flag is named", notes(ledger, model.Warning), []string{"1× --vtf3-extend would keep the counters", "1× --vtf3-extend would keep the threads"})
	extended, ledger := extend(t, vtf3.ASCII, trace)
	same(t, "warnings", notes(ledger, model.Warning), nil)
	same(t, "the other records", slices.DeleteFunc(lines(extended), func(line string) bool { return strings.Contains(line, "C @tracecvt") }), lines(plain))
	for _, line := range lines(contents("testdata/extended-1.vtf")) {
		same(t, line+" is short", len(line) < 256, true)
	}
	_, ledger = encode(t, vtf3.ASCII, testkit.NewTrace(2))
	same(t, "warnings with nothing to keep", notes(ledger, model.Warning), nil)
}

func TestCommentsThatLookLikeTheExtensionStayComments(t *testing.T) {
	texts := []string{"@tracecvt extension 1", "@tracecvt metric 1", `@tracecvt sample 1 1 5\`, "@tracecvt+ 6", "@tracecvt"}
	trace := testkit.NewTrace(1)
	trace.Merged = true
	for _, text := range texts {
		trace.Defs.Remarks.Add(model.Remark{Text: text})
		trace.SetData(trace.Add(model.Comment, 0, 0), []byte(text))
	}
	// A copy of a file without a producer and a clock starts with its comments, in the first release too.
	bare := "C " + strings.Join(texts, "\nC ") + "\nNCPUS 1\n0 C " + strings.Join(texts, "\n0 C ") + "\n"
	for _, source := range []model.Source{trace, open(t, bare)} {
		for _, format := range encodings {
			plain, _ := encode(t, format, source)
			extended, _ := extend(t, format, source)
			stripped, _ := encode(t, format, open(t, extended))
			for _, file := range []string{plain, extended, stripped} {
				same(t, "comments", comments(t, open(t, file)), slices.Concat(texts, texts))
			}
		}
	}
}

func TestExtensionKeepsTheOriginOfATraceWithoutARange(t *testing.T) {
	trace := measured()
	trace.Defs.Clock = model.Clock{Resolution: 1e9}
	trace.Events = slices.Insert(trace.Events, 0, model.Event{Kind: model.ThreadBegin, Location: 1, Time: 100})
	for _, format := range encodings {
		file, ledger := extend(t, format, trace)
		hasNote(t, ledger, model.Dropped, "ThreadBegin 1×")
		source := open(t, file)
		same(t, "clock", source.Definitions().Clock, model.Clock{Resolution: 1e9, Length: 30, HasRange: true})
		same(t, "the first event", story(t, source)[0], "5 4 Enter work")
	}
}

func TestALaterExtensionStaysComments(t *testing.T) {
	for _, format := range encodings {
		file := strings.Replace(contents("testdata/extended-1"+format.Endings[0]), "extension 1", "extension 2", 1)
		source := open(t, file)
		same(t, "warnings", testkit.Noted(source.Findings(), "unknown-extension"), 1)
		same(t, "counters", source.Definitions().Counters.Len(), 0)
		same(t, "comments", len(comments(t, source)), strings.Count(contents("testdata/extended-1.vtf"), "C @tracecvt"))
	}
}

func TestDamagedExtensionIsNamedAndSalvaged(t *testing.T) {
	const head = "C @tracecvt extension 1\nCREATOR \"x\"\nNCPUS 1\n1 C @tracecvt sample 1 1 7\n"
	for record, want := range map[string]string{
		" sample 1 1 x":             `line 5: an extension record is damaged: "x" is not a value`,
		" sample 1 1 ref:1":         `"ref" is not a type`,
		" sample 0 1 1":             "CPUs count from 1",
		` sample 1 1 5\`:            "it lacks its end",
		"+ 5":                       "it lacks its start",
		" counter 1 colour=red":     `the record counter has no field "colour"`,
		" counter 1 name=%zz":       "invalid URL escape",
		" metric 1 scope=region:1":  "is not a value of scope",
		" process 1 type=0,process": "is not a value of type",
		" range 1":                  "is not a number",
		" sampel 1":                 "no kind of record",
	} {
		file := head + "2 C @tracecvt" + record + "\n3 C @tracecvt sample 1 1 8\n"
		_ = failsWith(t, file, false, want)
		same(t, "salvaged", story(t, testkit.Must(tryOpen(t, file, true))), []string{"1 1 MetricSample 7", "3 1 MetricSample 8"})
	}
}

func TestAnyLineOfAnExtensionMayBeLost(t *testing.T) {
	whole := lines(contents("testdata/extended-1.vtf"))
	for i := range whole {
		source := testkit.Must(tryOpen(t, strings.Join(slices.Delete(slices.Clone(whole), i, i+1), "\n"), true))
		copied, _ := extend(t, vtf3.Binary, source)
		same(t, "events without "+whole[i], len(story(t, open(t, copied))), len(story(t, source)))
	}
}

func TestExtensionKeepsTheCountersOfRealTraces(t *testing.T) {
	for _, name := range []string{"scorep84/rusage", "otf2/scorep9-hip-power-metrics"} {
		path := testkit.Corpus(t, name+"/*.otf2")[0]
		folder := t.TempDir()
		run := func(from, to string, options tracecvt.Options) string {
			to = filepath.Join(folder, to)
			testkit.Must(tracecvt.Convert(t.Context(), []string{from}, to, options))
			return to
		}
		table := func(from string) string {
			return contents(run(from, filepath.Base(from)+".csv", tracecvt.Options{WriteOptions: map[string]string{"table": "metrics"}}))
		}
		want := table(path)
		for _, ending := range endings {
			written := run(path, ending, tracecvt.Options{WriteOptions: extendOption, Verify: true})
			same(t, "the same table of metrics", table(written) == want, true)
			source, original := openPath(t, written), openPath(t, path)
			same(t, "processes", processes(source), processes(original))
			comparison := testkit.Must(analysis.Diff(t.Context(), original, source, analysis.DiffOptions{}))
			same(t, "diff", comparison.Equal && strings.Contains(fmt.Sprint(comparison.Compared), fmt.Sprint("metrics ", len(lines(want))-1)), true)
		}
	}
}

func processes(source model.Source) (names []string) {
	ranks := topology.New(source.Definitions())
	for _, loc := range ranks.Locations() {
		names = append(names, ranks.Processes[ranks.Rank(loc)].Name+": "+ranks.ThreadName(loc))
	}
	return names
}
