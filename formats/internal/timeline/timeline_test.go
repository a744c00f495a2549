package timeline_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/formats/internal/timeline/timelinetest"
	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var (
	viewers  = []model.Format{perfetto.Format, chrome.Format, paje.Format}
	encoders = append([]model.Format{table.CSV, table.Parquet}, viewers...)
)

func TestTrapsAreInTheLedger(t *testing.T) {
	timelinetest.Encode(t, perfetto.Format, "", timelinetest.Traps()).CheckNotes(t,
		"dropped Leave 1", "dropped Leave 1", // of the call that outlasts its caller, and of none
		"changed Enter 1", "changed MetricSample 1", "changed Comment 1", "changed DefString 1",
		"warning - 3",
		"repaired Leave 1", "repaired Leave 1", "repaired Recv 1",
		"rewritten Isend 1", "rewritten Irecv 1")
}

func TestSoundTraceLosesNothingInAViewer(t *testing.T) {
	for _, format := range viewers {
		if ledger := timelinetest.Encode(t, format, "", timelinetest.Load(3, 5)).Ledger; ledger.HasLoss() {
			t.Errorf("%s: %+v", format.Name, ledger.Notes())
		}
	}
}

func TestLargeOutputNamesTheCuts(t *testing.T) {
	timeline.Lower(t, timeline.ViewerLimit, 1000)
	for _, format := range encoders {
		warned := false
		for _, note := range timelinetest.Encode(t, format, "calls", timelinetest.Load(2, 20)).Ledger.Notes() {
			warned = warned || note.Effect == model.Warning && strings.Contains(note.Reason, "--time, --ranks, --regions, --exclude-regions or --drop")
		}
		if isTable := format.Options != nil; warned == isTable {
			t.Errorf("%s: warned is %v", format.Name, warned)
		}
	}
}

func TestGivingUpOldHalvesPairsNoWrongOnes(t *testing.T) {
	timeline.Lower(t, timeline.MostWaiting, 0) // leaves 16 for the two locations
	for _, kinds := range [][2]model.Kind{{model.Send, model.Recv}, {model.Recv, model.Send}} {
		trace := testkit.NewTrace(2)
		for i := range uint64(20) {
			trace.Message(kinds[0], 1, i, 2, 0, i)
			trace.Message(kinds[1], 2, 100+i, 1, 0, i)
		}
		result := timelinetest.Encode(t, table.CSV, "messages", trace)
		result.CheckNotes(t, fmt.Sprint("changed ", kinds[1], " 8"), "warning - 8")
		rows, err := csv.NewReader(bytes.NewReader(result.Bytes)).ReadAll()
		if err != nil || len(rows) != 1+8+8+12 {
			t.Fatalf("%v:\n%s", err, result.Bytes)
		}
		for _, row := range rows[1+8+8:] {
			if row[6] != row[7] {
				t.Errorf("paired with the wrong half: %q", row)
			}
		}
	}
}

type fullDisk struct{}

var errFull = errors.New("disk full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorEndsTheRun(t *testing.T) {
	for _, format := range encoders {
		for _, steps := range []int{1, 500} { // within one block, and beyond
			sink, err := format.Create(model.Output{Stream: fullDisk{}, Options: map[string]string{"table": "calls"}, Jobs: 1})
			if err == nil {
				_, err = convert.Copy(t.Context(), sink, timelinetest.Load(2, steps), convert.Options{})
			}
			if !errors.Is(err, errFull) {
				t.Errorf("%s, %d steps: got %v", format.Name, steps, err)
			}
		}
	}
}

func TestOutputIsTheSameEachTime(t *testing.T) {
	for _, format := range encoders {
		for _, name := range []string{"calls", "messages"} {
			first := timelinetest.Encode(t, format, name, timelinetest.Traps())
			if !bytes.Equal(first.Bytes, timelinetest.Encode(t, format, name, timelinetest.Traps()).Bytes) {
				t.Errorf("%s differs between runs", format.Name)
			}
		}
	}
}

// Every reference may be 0, also an event's location.
func TestEventsWithoutArguments(t *testing.T) {
	trace := testkit.NewTrace(1)
	for kind := range model.Kinds() {
		if !kind.IsDefinition() {
			for _, at := range []timeline.Loc{0, 1} {
				trace.SetAttrs(trace.Add(kind, at, uint64(kind)<<56), []model.Attr{{}, {Value: timeline.Int(1)}})
			}
		}
	}
	for _, format := range encoders {
		for _, name := range []string{"calls", "messages", "collectives", "metrics"} {
			timelinetest.Encode(t, format, name, trace) // checks the balances
		}
	}
	got := timelinetest.Encode(t, chrome.Format, "", trace).Bytes
	if want := `"name":"RmaPut","cat":"rma","args":{"rank":0,"bytes":0,"match":0,"attribute":1}}`; !bytes.Contains(got, []byte(want)) {
		t.Errorf("the output lacks %s", want)
	}
}

func TestDeepCallsGoOnFurtherTracks(t *testing.T) {
	const depth, perTrack = 600, 253
	trace := testkit.NewTrace(1)
	for level := range uint64(depth) {
		trace.Call(model.Enter, 1, level, "f")
	}
	trace.Add(model.Collective, 1, 700).Collective().Duration = 9
	trace.Message(model.Send, 1, 701, 1, 0, 0)
	trace.Message(model.Recv, 1, 702, 1, 0, 0)
	for level := range uint64(depth) {
		trace.Call(model.Leave, 1, 1000+level, "f")
	}
	want := timelinetest.Expect(t, trace)
	for i, call := range want.Calls {
		want.Calls[i].Thread = int(call.Start) / perTrack
	}
	for _, format := range []model.Format{perfetto.Format, chrome.Format} {
		t.Run(format.Name, func(t *testing.T) {
			result := timelinetest.Encode(t, format, "", trace)
			result.CheckNotes(t, "warning - 2")
			testkit.Oracle(t)
			got, _ := timelinetest.AskPerfetto(t, result.Save(t, "deep"+format.Endings[0]))
			want.Check(t, got)
		})
	}
}

func TestCorpusInPerfetto(t *testing.T) {
	timelinetest.Corpus(t, func(t *testing.T, source model.Source) {
		want := timelinetest.Expect(t, source).Forward()
		if len(want.Calls) == 0 || len(want.Arrows) == 0 {
			t.Fatalf("only %d calls and %d arrows to look for", len(want.Calls), len(want.Arrows))
		}
		for _, format := range []model.Format{perfetto.Format, chrome.Format} {
			got, _ := timelinetest.AskPerfetto(t, timelinetest.Encode(t, format, "", source).Save(t, "out"+format.Endings[0]))
			want.Check(t, got)
		}
	})
}

func TestCategories(t *testing.T) {
	trace := testkit.NewTrace(1)
	for name, paradigm := range map[string]model.Paradigm{"a": model.ParadigmOpenMP, "b": 0, "c": model.ParadigmUser, "d": 0} {
		trace.Defs.Regions.At(trace.Region(name)).Paradigm = paradigm
	}
	trace.Defs.Groups.Add(model.Group{
		Name: trace.Defs.Intern("Solver"), Type: model.GroupRegions, Regions: []model.Ref[model.Region]{trace.Region("a"), trace.Region("b")},
	})
	for _, name := range []string{"a", "b", "c", "d"} {
		trace.Call(model.Point, 1, 0, name)
	}
	got := string(timelinetest.Encode(t, chrome.Format, "", trace).Bytes)
	for _, want := range []string{`"a","cat":"OpenMP"`, `"b","cat":"Solver"`, `"c","cat":"User"`, `"d","cat":"Application"`} {
		if !strings.Contains(got, want) {
			t.Errorf("the output lacks %s", want)
		}
	}
}
