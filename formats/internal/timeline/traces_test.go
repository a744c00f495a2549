package timeline_test

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// oddNames are names that break a careless encoder.
var oddNames = []string{
	"caf\xe9", `say "hi", then\`, "two\nlines", "", "=1+1", " @SUM(A1)", "# 100% \x1b[31m", "λ<int>",
	strings.Repeat("long ", 60), "s20", // the alias that Paje would give to MPI_Recv
}

// epoch is a time that a float64 cannot tell from its neighbours.
const epoch = 1<<60 + 1

// traps returns a trace with each thing that is known to go wrong in a viewer. Its three ranks
// are locations 1 to 3; rank 0 has the further threads 4 and 5.
func traps() *testkit.Trace {
	t := testkit.NewTrace(3)
	for i := range uint64(2) { // ids that are equal in their low 32 bits
		t.Defs.Locations.Add(model.Location{Def: model.Def{ID: (i + 1) << 32}, Name: t.Defs.Intern("worker"), Process: 1})
	}
	t.Defs.Processes.At(1).Node = t.Defs.Nodes.Add(model.Node{Name: t.Defs.Intern("node7")})
	addMessageTraps(t)
	addCallTraps(t)
	addCounterTraps(t)
	t.Defs.Markers.Add(model.Marker{Time: epoch + 5, Text: "checkpoint \"A\"\xff"})
	for i := range t.Events {
		t.Events[i].Time += epoch
	}
	return t
}

func addMessageTraps(t *testkit.Trace) {
	t.Defs.Regions.At(t.Region("MPI_Recv")).Paradigm = model.ParadigmMPI
	// The receiver's call begins before the sender's.
	t.Call(model.Enter, 2, 0, "MPI_Recv")
	t.Call(model.Enter, 1, 10, "MPI_Send")
	t.Message(model.Send, 1, 11, 2, 7, 64)
	t.Call(model.Leave, 1, 12, "MPI_Send")
	t.Message(model.Recv, 2, 20, 1, 7, 64)
	t.Call(model.Leave, 2, 20, "MPI_Recv")
	// A receive stamped before its send, and one at the same time but earlier in the stream.
	tag := t.Defs.Attributes.Add(model.Attribute{Name: t.Defs.Intern("tag")})
	t.SetAttrs(t.Message(model.Irecv, 1, 30, 3, 8, 1), []model.Attr{{Key: tag, Value: timeline.Int(5)}})
	t.Message(model.Isend, 3, 40, 1, 8, 1)
	t.Message(model.Recv, 1, 50, 2, 9, 2)
	t.Message(model.Send, 2, 50, 1, 9, 2)
	// Several at one time, from a further thread, and to the sender itself.
	for bytes := range uint64(3) {
		t.Message(model.Send, 4, 60, 3, math.MaxUint32, 1<<40+bytes)
		t.Message(model.Recv, 3, 61, 1, math.MaxUint32, 1<<41)
	}
	t.Message(model.Send, 2, 70, 2, 0, 0)
	t.Message(model.Recv, 2, 71, 2, 0, 0)
	// Halves that stay alone.
	t.Message(model.Recv, 3, 80, 2, 99, 5)
	t.Message(model.Send, 3, 81, 2, 99, 5)
	t.Message(model.Send, 3, 82, 0, 99, 5).Message().Comm = 0
}

func addCallTraps(t *testkit.Trace) {
	attribute := func(name string, v model.Value) model.Attr {
		return model.Attr{Key: t.Defs.Attributes.Add(model.Attribute{Name: t.Defs.Intern(name)}), Value: v}
	}
	t.SetAttrs(t.Call(model.Enter, 1, 100, "solve"), []model.Attr{
		attribute("step", timeline.Int(-3)), attribute("step", timeline.Uint(math.MaxUint64)),
		attribute("error", float(0.25)), attribute("limit", float(math.Inf(1))),
		attribute("mesh", t.Defs.Intern("fine").Value()), attribute("blob", t.AddBytes([]byte("a\xffb"))),
	})
	// One collective lies within its call, and one outlasts it.
	*t.Add(model.Collective, 1, 101).Collective() = model.CollectiveArgs{Op: model.OpBcast, Comm: 1, Root: 2, Received: 8, Duration: 4}
	*t.Add(model.Collective, 1, 107).Collective() = model.CollectiveArgs{Op: model.OpBarrier, Comm: 1, Duration: 50}
	t.SetAttrs(t.Call(model.Leave, 1, 110, "solve"), []model.Attr{attribute("result", timeline.Int(1))})
	t.Call(model.Point, 1, 111, "tick")
	t.Call(model.Enter, 1, 111, "brief")
	t.Call(model.Leave, 1, 111, "brief")
	*t.Add(model.FileOperation, 1, 112).File() = model.FileArgs{Op: model.FileWrite, Bytes: 512, Duration: 3}

	// Calls that overlap, a Leave without a call, and a call that stays open.
	t.Call(model.Enter, 2, 100, "outer")
	t.Call(model.Enter, 2, 101, "inner")
	t.Call(model.Leave, 2, 102, "outer")
	t.Call(model.Leave, 2, 103, "inner")
	t.Call(model.Leave, 2, 104, "stray")
	t.Call(model.Enter, 2, 105, "endless")

	for i, name := range oddNames {
		t.Call(model.Enter, 4, uint64(100+2*i), name)
		t.Call(model.Leave, 4, uint64(101+2*i), name)
	}
	// Every fraction of a microsecond, a day into the run.
	for i := range uint64(500) {
		const day = 86400e9
		t.Call(model.Enter, 5, day+2*i, "late")
		t.Call(model.Leave, 5, day+2*i+1, "late")
	}
}

func addCounterTraps(t *testkit.Trace) {
	cycles := t.Defs.Counters.Add(model.Counter{Name: t.Defs.Intern("cycles")})
	power := t.Defs.Counters.Add(model.Counter{Name: t.Defs.Intern("power"), Unit: t.Defs.Intern("W"), Base: 1, Exponent: -3})
	both := t.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{cycles, power}})
	ofNode := t.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{power}, Class: both, Scope: model.Ref[model.Node](1).Value()})
	sample(t, 1, 200, both, timeline.Uint(1000), float(1.5))
	sample(t, 1, 201, both, timeline.Int(-2), float(math.NaN()))
	sample(t, 1, 202, ofNode, float(250))
	sample(t, 4, 203, both, timeline.Uint(1<<63), float(-0.125))
}

func float(f float64) model.Value {
	return model.Value{Type: model.TypeFloat64, Bits: math.Float64bits(f)}
}

func sample(t *testkit.Trace, at topology.Loc, time uint64, metric model.Ref[model.Metric], values ...model.Value) {
	e := t.Add(model.MetricSample, at, time)
	e.Metric().Metric = metric
	t.SetValues(e, values)
}

// load returns a seeded trace in time order, with the mix of records of an MPI program. Its
// ticks are no whole nanoseconds, and some receives come before their sends.
func load(ranks, steps int) *testkit.Trace {
	t, random, time := testkit.NewTrace(ranks), rand.New(rand.NewPCG(1, 2)), uint64(1e15)
	t.Defs.Clock.Resolution, t.Merged = 2_400_000_001, true
	tick := func() uint64 { time += random.Uint64N(500); return time }
	var regions []model.Ref[model.Region]
	for i := range 50 {
		regions = append(regions, t.Region(fmt.Sprint("function_", i)))
	}
	counter := t.Defs.Counters.Add(model.Counter{Name: t.Defs.Intern("cycles")})
	metric := t.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}})
	for step := range steps * ranks {
		at, next := topology.Loc(step%ranks+1), topology.Loc((step+1)%ranks+1)
		var stack [7]model.Ref[model.Region]
		for depth := range stack {
			stack[depth] = regions[random.IntN(len(regions))]
			t.Add(model.Enter, at, tick()).Call().Region = stack[depth]
		}
		sample(t, at, time, metric, timeline.Uint(random.Uint64N(1e6)))
		t.Message(model.Send, at, tick(), next, uint32(step/ranks%3), 1024)
		t.Message(model.Recv, at, tick(), topology.Loc((step+ranks-1)%ranks+1), uint32(step/ranks%3), 1024)
		*t.Add(model.Collective, at, tick()).Collective() = model.CollectiveArgs{Op: model.OpAllreduce, Comm: 1, Duration: 100}
		for depth := range stack {
			t.Add(model.Leave, at, tick()).Call().Region = stack[len(stack)-1-depth]
		}
	}
	return t
}

// replay returns a function that gives the same load to one encoder again, later each time.
func replay(t testing.TB, format model.Format, table string) (again func(), events int) {
	t.Helper()
	trace := load(8, 60)
	sink := testkit.Must(format.Create(model.Output{Stream: io.Discard, Options: map[string]string{"table": table}, Jobs: 1}))
	if _, err := sink.Begin(trace.Defs, new(model.Ledger)); err != nil {
		t.Fatal(err)
	}
	writer := testkit.Must(sink.Open(0, 1<<20))
	length := trace.Events[len(trace.Events)-1].Time - trace.Events[0].Time
	return func() {
		if err := writer.Write(&trace.Batch); err != nil {
			t.Fatal(err)
		}
		for i := range trace.Events {
			trace.Events[i].Time += length
		}
	}, len(trace.Events)
}

// checkAllocations fails the test if an encoder allocates for every event, or for every message.
func checkAllocations(t *testing.T, format model.Format, table string) {
	t.Helper()
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	again, events := replay(t, format, table)
	if n := testing.AllocsPerRun(20, again); n > float64(events)/200 {
		t.Errorf("%v allocations for %d events", n, events)
	}
}

// benchmark measures an encoder without the pipeline.
func benchmark(b *testing.B, format model.Format, table string) {
	again, events := replay(b, format, table)
	for b.Loop() {
		again()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
}

// generated returns the traces that every encoder is tried on, by name.
func generated() map[string]model.Source {
	return map[string]model.Source{"traps": traps(), "load": load(12, 30), "no events": testkit.NewTrace(2), "no locations": testkit.NewTrace(0)}
}
