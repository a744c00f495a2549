package diff_test

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// faultyEncoder writes to memory, spoils what it has written, and declares what it likes.
type faultyEncoder struct {
	model.Sink
	declare func(*model.Ledger)
}

func (e faultyEncoder) Begin(defs *model.Definitions, ledger *model.Ledger) ([]model.Stream, error) {
	e.declare(ledger)
	return e.Sink.Begin(defs, ledger)
}

func verify(t *testing.T, spoil func(*testkit.Trace), declare func(*model.Ledger)) (*model.Ledger, error) {
	t.Helper()
	return verifyTrace(t, sample(), spoil, declare)
}

func verifyTrace(t *testing.T, in model.Source, spoil func(*testkit.Trace), declare func(*model.Ledger)) (*model.Ledger, error) {
	t.Helper()
	out := new(testkit.Trace)
	verifier := diff.NewVerifier(t.Context(), faultyEncoder{out.Sink(consume.Everything()), declare})
	defer verifier.Close()
	ledger := testkit.Must(convert.Copy(t.Context(), verifier, in, convert.Options{}))
	out.Defs.Header.Format = "other"
	spoil(out)
	return ledger, verifier.Verify(t.Context(), out, 2)
}

// excuses is a ledger full of losses, none of which is a reason for any of the faults.
func excuses(ledger *model.Ledger) {
	for k := range model.Kinds() {
		for _, cause := range []model.Cause{
			{Code: "attributes-lost", Fields: "attributes", Reason: "it has no place for attributes"},
			{Code: "vague", Reason: "the time, size, tag, peer, operation, name and value are changed and moved forward"},
		} {
			ledger.Note(cause.Note(model.FieldLost, k, 1000, ""))
		}
	}
	ledger.Note(model.Cause{Code: "quote", Fields: "name"}.Note(model.FieldLost, model.DefRegion, 1000, ""))
	ledger.Note(model.Cause{Code: "thread-as-cpu", Fields: "process"}.Note(model.FieldLost, model.DefLocation, 1000, ""))
}

// loses declares one change to a record.
func loses(kind model.Kind, fields string) func(*model.Ledger) {
	return func(l *model.Ledger) { l.Add(model.FieldLost, kind, model.Cause{Code: "test", Fields: fields}) }
}

func TestVerifyFailsForEverySilentFault(t *testing.T) {
	if _, err := verify(t, func(*testkit.Trace) {}, excuses); err != nil {
		t.Fatalf("without a fault: %v", err)
	}
	for name, fault := range faults {
		_, err := verify(t, fault, excuses)
		if mismatch, ok := errors.AsType[*diff.Mismatch](err); !ok || mismatch.Found != 1 || !strings.HasPrefix(name, mismatch.First.Class) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRoundingExcusesOnlyRounding(t *testing.T) {
	rounded := func(ledger *model.Ledger) {
		ledger.Note(model.Note{Effect: model.FieldLost, Kind: model.Enter, Code: "time-rounded", Fields: "time", Count: 1e6})
	}
	for name, fault := range map[string]func(*testkit.Trace){
		"": func(*testkit.Trace) {}, "missing": faults["calls: only in A"], "late": func(m *testkit.Trace) { m.Events[0].Time -= 2 },
	} {
		_, err := verify(t, func(m *testkit.Trace) {
			*m = *reclocked(1e6)
			m.Defs.Header.Format = "other"
			fault(m)
		}, rounded)
		if (err == nil) != (name == "") {
			t.Errorf("with the fault %q: %v", name, err)
		}
	}
}

func TestVerifyAllowsWhatIsDeclaredAndNoMore(t *testing.T) {
	dropSend := func(l *model.Ledger) { l.Refuse(&model.Event{Kind: model.Send}, model.Cause{Code: "no-room"}) }
	clamp := loses(model.Isend, "bytes")
	mend := loses(model.DefRegion, "name")
	rename := func(to string) func(*testkit.Trace) {
		return func(m *testkit.Trace) { m.Defs.Regions.At(m.Region("a;b,c")).Name = m.Defs.Intern(to) }
	}
	for name, test := range map[string]struct {
		spoil   func(*testkit.Trace)
		declare func(*model.Ledger)
		passes  bool
	}{
		"one dropped":                     {faults["messages: only in A"], dropSend, true},
		"two dropped":                     {func(m *testkit.Trace) { remove(m, model.Send); remove(m, model.Send) }, dropSend, false},
		"a call for a message":            {faults["calls: only in A"], dropSend, false},
		"changed, not dropped":            {faults["messages: bytes"], dropSend, false},
		"size":                            {faults["messages: bytes"], clamp, true},
		"tag for size":                    {faults["messages: tag"], clamp, false},
		"dropped, not changed":            {faults["messages: only in A"], clamp, false},
		"mended name":                     {rename("a_b,c"), mend, true},
		"silently mended":                 {rename("a_b,c"), clamp, false},
		"another field of its definition": {rename("a_b,c"), loses(model.DefRegion, "description"), false},
		"one of two fields":               {faults["messages: tag"], loses(model.Irecv, "bytes tag"), true},
		"no field":                        {faults["messages: tag"], loses(model.Irecv, ""), false},
		"values":                          {faults["metrics: value"], loses(model.MetricSample, "values"), true},
		"time":                            {faults["messages: time"], loses(model.Recv, "time"), true},
		"another name":                    {rename("a;b"), mend, false},
	} {
		ledger, err := verify(t, test.spoil, test.declare)
		if (err == nil) != test.passes || !ledger.HasLoss() {
			t.Errorf("%s: %v, with the ledger %+v", name, err, ledger.Notes())
		}
	}
}

// Within one format, an output that is the very same trace is spared the comparison.
func TestVerifyOfACopyFailsForEveryFault(t *testing.T) {
	all := maps.Clone(faults)
	all[""] = func(*testkit.Trace) {}
	all["the last event"] = func(m *testkit.Trace) { m.Events = m.Events[:len(m.Events)-1] }
	all["a further event"] = func(m *testkit.Trace) { m.Call(model.Point, 1, 1<<40, "main") }
	all["a name"] = func(m *testkit.Trace) { m.Defs.Strings.At(m.Defs.Regions.At(1).Name).Text = "other" }
	all["the clock"] = func(m *testkit.Trace) { m.Defs.Clock.Resolution *= 2 }
	all["an attribute"] = func(m *testkit.Trace) { m.SetAttrs(&m.Events[3], []model.Attr{{}}) }
	all["a text"] = func(m *testkit.Trace) { m.SetData(&m.Events[3], []byte("new")) }
	for name, fault := range all {
		_, err := verify(t, func(m *testkit.Trace) {
			m.Defs.Header.Format = sample().Defs.Header.Format
			fault(m)
		}, func(*model.Ledger) {})
		if (err == nil) != (name == "") {
			t.Errorf("with the fault %q: %v", name, err)
		}
	}
}
