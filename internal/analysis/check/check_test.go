package check_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/analysis/check"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func run(t *testing.T, source model.Source) *result.Check {
	t.Helper()
	report, err := check.Run(t.Context(), source, convert.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// lines spells each finding with its place as rank@tick.
func lines(report *result.Check) []string {
	var all []string
	for _, f := range report.Findings {
		line := fmt.Sprintf("%s %s x%d", f.Severity, f.Code, f.Count)
		if f.Place != nil {
			line += fmt.Sprint(" ", f.Place.Rank)
			if f.Place.Tick != nil {
				line += fmt.Sprint("@", *f.Place.Tick)
			}
		}
		all = append(all, strings.TrimSpace(line+" "+f.Example))
	}
	return all
}

// calls adds "+name" as an Enter and "-name" as a Leave on rank 0, ten ticks apart.
func calls(t *testkit.Trace, script string) {
	for i, word := range strings.Fields(script) {
		t.Call(map[byte]model.Kind{'+': model.Enter, '-': model.Leave}[word[0]], 1, uint64(10*(i+1)), word[1:])
	}
}

func TestFindings(t *testing.T) {
	for name, test := range map[string]struct {
		build func(*testkit.Trace)
		want  []string
	}{
		"sound": {func(m *testkit.Trace) {
			calls(m, "+a +b +b -b -b -a")
			m.Message(model.Isend, 1, 70, 2, 5, 8).Message().Request = 3
			m.Add(model.IsendComplete, 1, 80).Message().Request = 3
			m.Message(model.Recv, 2, 70, 1, 5, 8)
			m.Add(model.Snapshot, 1, 5)
		}, nil},
		"backwards": {func(m *testkit.Trace) {
			m.Call(model.Enter, 1, 20, "a")
			m.Call(model.Leave, 1, 19, "a")
			m.Call(model.Point, 1, 19, "a")
		}, []string{"error time-backwards x1 0@19 Leave follows an event at tick 20"}},
		"never entered": {func(m *testkit.Trace) { calls(m, "+b -c -b -a") },
			[]string{`error call-not-entered x2 0@20 "c" is left inside "b"`}},
		"entered before the recording": {func(m *testkit.Trace) { calls(m, "-b -a +c -c") },
			[]string{`warning call-entered-unseen x2 0@10 "b" is left while no call is open`}},
		"entered while off": {func(m *testkit.Trace) {
			m.Add(model.Measurement, 1, 5)
			calls(m, "+b -b -a")
		}, []string{`warning call-entered-unseen x1 0@30 "a" is left while no call is open`}},
		"overlap": {func(m *testkit.Trace) { calls(m, "+a +b -a -b") },
			[]string{`warning call-not-nested x1 0@20 "b" is entered here, and outlasts its caller`}},
		"renamed": {func(m *testkit.Trace) { calls(m, "+a +b -c -a") },
			[]string{`warning call-renamed x1 0@30 "c" is left inside "b"`}},
		"never left, unlike its caller": {func(m *testkit.Trace) { calls(m, "+a +b -a") },
			[]string{`warning call-not-closed x1 0@20 "b" is entered and never left`}},
		"open": {func(m *testkit.Trace) { calls(m, "+a +b +c -c") },
			[]string{`warning call-not-closed x2 0@10 "a" is entered and never left`}},
		"a Leave without a region": {func(m *testkit.Trace) {
			calls(m, "+a")
			m.Add(model.Leave, 1, 20)
		}, nil},
		"open context": {func(m *testkit.Trace) {
			m.Add(model.ContextEnter, 1, 10).Context().Context = m.Defs.Contexts.Add(model.Context{Region: m.Region("a")})
		}, []string{`warning call-not-closed x1 0@10 "a" is entered and never left`}},
		"undefined region": {func(m *testkit.Trace) {
			calls(m, "+a -a")
			*m.Defs.Regions.At(1) = model.Region{Def: model.Def{ID: 7, State: model.Undefined}}
		}, []string{`error undefined-region x1 0@10 "region 7" is entered`}},
		"messages": {func(m *testkit.Trace) {
			m.Message(model.Send, 1, 10, 2, 1, 8)
			m.Message(model.Send, 1, 30, 2, 2, 8)
			m.Message(model.Send, 1, 40, 2, 3, 8)
			m.Message(model.Send, 1, 50, 0, 4, 8)
			m.Message(model.Recv, 2, 25, 1, 2, 8)
			m.Message(model.Recv, 2, 45, 1, 3, 9)
			m.Message(model.Recv, 2, 55, 1, 9, 16)
		}, []string{
			"warning unknown-peer x1 0@50 Send with tag 4",
			"warning unmatched-send x1 0@10 8 bytes to rank 1 with tag 1",
			"warning unmatched-receive x1 1@55 16 bytes from rank 0 with tag 9",
			"warning receive-before-send x1 1@25 rank 0 sends tag 2 only 5 ns later",
			"warning size-mismatch x1 1@45 rank 0 sent 8 bytes with tag 3, and 9 arrive",
		}},
		"halves": {func(m *testkit.Trace) {
			m.Add(model.IrecvRequest, 1, 10).Message().Request = 4
			m.Add(model.IrecvRequest, 1, 20).Message().Request = 4
			m.Add(model.IrecvRequest, 1, 30).Message().Request = 5
			m.Add(model.RequestCancelled, 1, 40).Message().Request = 5
			m.Add(model.CollectiveEnd, 1, 50)
			m.Add(model.CollectiveBegin, 1, 60)
		}, []string{
			"warning request-not-completed x2 0@10 IrecvRequest is never completed",
			"warning collective-not-paired x2 0@50 CollectiveEnd has no begin",
		}},
		"declarations": {func(m *testkit.Trace) {
			calls(m, "+a -a")
			m.Defs.Locations.At(1).Events = 3
			m.Defs.Clock.HasRange, m.Defs.Clock.Length = true, 15
		}, []string{
			"warning wrong-count x1 0 3 events declared, 2 read",
			"warning outside-range x1 0@20 Leave is not within 15 ticks from tick 0",
		}},
		"idle rank": {func(*testkit.Trace) {}, []string{"warning no-events x1 0"}},
	} {
		t.Run(name, func(t *testing.T) {
			trace := testkit.NewTrace(2)
			trace.Call(model.Point, 2, 0, "a")
			test.build(trace)
			if d := cmp.Diff(test.want, lines(run(t, trace))); d != "" {
				t.Errorf("(-want +got):\n%s", d)
			}
		})
	}
}

// damaged is a trace of which two streams cannot be opened, with a decoder that has things to say.
type damaged struct{ *testkit.Trace }

func (d damaged) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	if stream >= 2 {
		return nil, &model.DamageError{Path: fmt.Sprint(stream, ".evt"), Err: errors.New("gone")}
	}
	return d.Trace.Open(stream, options)
}

func (damaged) Findings() *model.Ledger {
	ledger := new(model.Ledger)
	fault.Warn(ledger, fault.Duplicate, 2, "Group 0")
	ledger.Warn("something odd", 1, "line 3")
	ledger.Note(model.Note{Effect: model.Rewritten, Reason: "no fault", Count: 1})
	return ledger
}

func TestEveryUnreadableFileIsListed(t *testing.T) {
	trace := testkit.NewTrace(3)
	calls(trace, "+a +b")
	report := run(t, damaged{trace})
	want := []string{
		"error unreadable x1 2.evt: gone", "error unreadable x1 3.evt: gone",
		`warning call-not-closed x2 0@10 "a" is entered and never left`,
		"warning duplicate-definition x2 Group 0", "warning no-events x2 1", "warning format x1 line 3",
	}
	if d := cmp.Diff(want, lines(report)); d != "" || report.Errors != 2 || report.Warnings != 4 || report.Events != 2 {
		t.Errorf("%+v (-want +got):\n%s", report, d)
	}
}
