package timeline_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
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
	encode(t, perfetto.Format, "", traps()).checkNotes(t,
		"dropped Leave 1", // of no call
		"changed Enter 1", "changed MetricSample 1", "changed Comment 1", "changed DefString 1",
		"warning - 3", "warning - 3", // further tracks, and half messages
		"repaired Leave 1", "repaired Recv 1",
		"rewritten Isend 1")
}

func TestSoundTraceLosesNothingInAViewer(t *testing.T) {
	for _, format := range viewers {
		if ledger := encode(t, format, "", load(3, 5)).Ledger; ledger.HasLoss() {
			t.Errorf("%s: %+v", format.Name, ledger.Notes())
		}
	}
}

func TestLargeOutputNamesTheCuts(t *testing.T) {
	timeline.Lower(t, timeline.ViewerLimit, 1000)
	for _, format := range encoders {
		warned := false
		for _, note := range encode(t, format, "calls", load(2, 20)).Ledger.Notes() {
			warned = warned || note.Effect == model.Warning && strings.Contains(note.Reason, "--time, --ranks, --regions, --exclude-regions or --drop")
		}
		if isTable := format.Name == "csv" || format.Name == "parquet"; warned == isTable {
			t.Errorf("%s: warned is %v", format.Name, warned)
		}
	}
}

func TestBacklogChangesNoMessage(t *testing.T) {
	sources := generated()
	sources["random"] = testkit.Random(1, testkit.RandomOptions{Steps: 500, Awkward: true})
	for name, source := range sources {
		want := rows(t, table.CSV, "messages", source)
		slices.SortFunc(want, slices.Compare)
		for _, limit := range []int{0, 2} {
			t.Run(fmt.Sprint(name, limit), func(t *testing.T) {
				timeline.Lower(t, timeline.MostWaiting, limit)
				got := rows(t, table.CSV, "messages", source)
				slices.SortFunc(got, slices.Compare)
				if diff := cmp.Diff(want, got); diff != "" {
					t.Errorf("(-in memory +through the backlog):\n%s", diff)
				}
			})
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
				_, err = convert.Copy(t.Context(), sink, load(2, steps), convert.Options{})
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
			first := encode(t, format, name, traps())
			if !bytes.Equal(first.Bytes, encode(t, format, name, traps()).Bytes) {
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
			encode(t, format, name, trace) // checks the balances
		}
	}
	got := encode(t, chrome.Format, "", trace).Bytes
	if want := `"name":"RmaPut","cat":"rma","args":{"rank":0,"bytes":0,"match":0,"attribute":1}}`; !bytes.Contains(got, []byte(want)) {
		t.Errorf("the output lacks %s", want)
	}
}

func TestDeepCallsGoOnFurtherTracks(t *testing.T) {
	const depth = 600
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
	want := expect(t, trace)
	for _, format := range []model.Format{perfetto.Format, chrome.Format} {
		t.Run(format.Name, func(t *testing.T) {
			result := encode(t, format, "", trace)
			result.checkNotes(t, "warning - 2")
			testkit.Oracle(t)
			got, _ := askPerfetto(t, result.save(t, "deep"+format.Endings[0]))
			want.Check(t, got)
		})
	}
}

func TestCorpusInPerfetto(t *testing.T) {
	onCorpus(t, func(t *testing.T, source model.Source) {
		want := expectDrawn(t, source)
		if len(want.Calls) == 0 || len(want.Arrows) == 0 {
			t.Fatalf("only %d calls and %d arrows to look for", len(want.Calls), len(want.Arrows))
		}
		for _, format := range []model.Format{perfetto.Format, chrome.Format} {
			got, _ := askPerfetto(t, encode(t, format, "", source).save(t, "out"+format.Endings[0]))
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
	got := string(encode(t, chrome.Format, "", trace).Bytes)
	for _, want := range []string{`"a","cat":"OpenMP"`, `"b","cat":"Solver"`, `"c","cat":"User"`, `"d","cat":"Application"`} {
		if !strings.Contains(got, want) {
			t.Errorf("the output lacks %s", want)
		}
	}
}
