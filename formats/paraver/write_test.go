package paraver_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func wantRecords(t *testing.T, path, want string) {
	t.Helper()
	if d := cmp.Diff(strings.Fields(want), strings.Fields(content(path))[4:]); d != "" {
		t.Error(d)
	}
}

func TestCallsStatesAndMessages(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Call(model.Enter, 1, 100, "main")
	trace.Call(model.Enter, 1, 120, "MPI_Send()")
	trace.Message(model.Send, 1, 121, 2, 7, 64)
	trace.Call(model.Leave, 1, 130, "MPI_Send()")
	trace.Message(model.Send, 1, 135, 2, 8, 1) // never received
	trace.Call(model.Leave, 1, 150, "main")
	trace.Call(model.Enter, 2, 110, "MPI_Recv")
	trace.Message(model.Recv, 2, 140, 1, 7, 64)
	trace.Call(model.Leave, 2, 141, "MPI_Recv")
	path, ledger := write(t, trace)
	wantRecords(t, path, `c:1:1:2:1:2
		1:0:1:1:1:0:20:1 2:0:1:1:1:0:60000019:1
		1:0:1:2:1:10:41:3 2:0:1:2:1:10:50000001:2
		1:0:1:1:1:20:30:4 2:0:1:1:1:20:50000001:1
		3:0:1:1:1:21:21:0:1:2:1:10:40:64:7
		1:0:1:1:1:30:50:1 2:0:1:1:1:30:50000001:0
		2:0:1:2:1:41:50000001:0 2:0:1:1:1:50:60000019:0`)
	if testkit.Noted(ledger, "unmatched-message") != 1 {
		t.Errorf("notes: %+v", ledger.Notes())
	}
}

func TestATraceWithoutEventsHasARecord(t *testing.T) {
	path, _ := write(t, testkit.NewTrace(1))
	wantRecords(t, path, "c:1:1:1:1 1:0:1:1:1:0:0:0")
}

func TestACopyKeepsCallsThatOverlap(t *testing.T) {
	const pcf = "EVENT_TYPE\n0 5 A\n0 6 B\n0 7 C\nVALUES\n0 End\n1 a\n2 b\n3 c\n"
	prv := strings.Replace(oneThread, ":90:", ":90_ns:", 1)
	for i, event := range strings.Fields("5:1 6:2 7:3 5:0 6:0 6:2 50000003:31 7:0 6:0 50000003:0") {
		prv += fmt.Sprintf("2:0:1:1:1:%d:%s\n", i, event)
	}
	dir := testkit.Folder(t, "a.prv", prv, "a.pcf", pcf)
	in := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, dir))
	defer in.Close()
	path, ledger := write(t, in)
	wantRecords(t, path, `c:1:1:1:1 1:0:1:1:1:0:6:1
		2:0:1:1:1:0:60000019:1 2:0:1:1:1:1:98000000:2 2:0:1:1:1:2:98000001:3 2:0:1:1:1:3:60000019:0
		2:0:1:1:1:4:98000000:0 2:0:1:1:1:5:60000019:2 1:0:1:1:1:6:9:15 2:0:1:1:1:6:50000003:31
		2:0:1:1:1:7:98000001:0 2:0:1:1:1:8:60000019:0 2:0:1:1:1:9:50000003:0`)
	original, _ := read(t, dir)
	copied, _ := read(t, path)
	wantEvents(t, copied, describe(original)...)
	if ledger.HasLoss() {
		t.Errorf("notes: %+v", ledger.Notes())
	}
}

// counters returns a trace with a total of PAPI, a scaled value and a fraction.
func counters() *testkit.Trace {
	trace := testkit.NewTrace(1)
	defs := trace.Defs
	const absolute = model.CounterAbsolute | model.CounterAtPoint
	metric := defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{
		defs.Counters.Add(model.Counter{Name: defs.Intern("PAPI_TOT_CYC"), Type: model.TypeUint64}),
		defs.Counters.Add(model.Counter{Name: defs.Intern("power"), Unit: defs.Intern("W"), Mode: absolute, Type: model.TypeInt64, Base: model.BaseDecimal, Exponent: -3}),
		defs.Counters.Add(model.Counter{Name: defs.Intern("load"), Mode: absolute, Type: model.TypeFloat64}),
	}})
	for i, load := range []float64{2.5, -0.125, math.NaN()} {
		e := trace.Add(model.MetricSample, 1, uint64(10*i))
		e.Metric().Metric = metric
		trace.SetValues(e, []model.Value{
			{Type: model.TypeUint64, Bits: uint64(1000 + 300*i)}, {Type: model.TypeInt64, Bits: 200_000}, {Type: model.TypeFloat64, Bits: math.Float64bits(load)},
		})
	}
	return trace
}

func TestCounters(t *testing.T) {
	path, ledger := write(t, counters())
	wantRecords(t, path, `c:1:1:1:1 1:0:1:1:1:0:20:1
		2:0:1:1:1:0:42000059:1000:100000001:200000 2:0:1:1:1:0:100000002:250000000000000
		2:0:1:1:1:10:42000059:300:100000001:200000 2:0:1:1:1:10:100000002:-12500000000000
		2:0:1:1:1:20:42000059:300:100000001:200000`)
	pcf := content(strings.TrimSuffix(path, ".prv") + ".pcf")
	if !strings.Contains(pcf, "power [W]\nPRECISION 3\n") || !strings.Contains(pcf, "load\nPRECISION 14\n") || testkit.Noted(ledger, "value-not-finite") != 1 {
		t.Errorf("notes %+v, and .pcf:\n%s", ledger.Notes(), pcf)
	}
}

func TestReceivesMeetSendsAsPosted(t *testing.T) {
	in := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, testkit.Repo(t, "testdata", "cases", "irecv-order")))
	defer in.Close()
	path, ledger := write(t, in)
	if strings.Count(content(path), "\n3:") != 2 || testkit.Noted(ledger, "size-of-send") != 0 {
		t.Errorf("notes %+v of:\n%s", ledger.Notes(), content(path))
	}
}

func TestTangledTracesVerify(t *testing.T) {
	for seed := range uint64(12) {
		write(t, testkit.Random(seed, testkit.RandomOptions{Steps: 200, Tangled: true, Awkward: seed%2 == 0}))
	}
}
