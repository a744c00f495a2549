package convert_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func taking(kinds ...model.Kind) model.Needs {
	return model.Needs{Kinds: model.KindSet{}.With(kinds...), Attributes: model.AllKinds()}
}

// copied runs a source into memory, and checks that the ledger balances.
func copied(t *testing.T, source model.Source, needs model.Needs, options convert.Options) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	result := new(testkit.Trace)
	ledger, err := convert.Copy(t.Context(), result.Sink(needs), source, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range ledger.Balances() {
		if b.Read != b.Written+b.Rewritten+b.Filtered+b.Dropped {
			t.Errorf("the ledger does not balance: %+v", b)
		}
	}
	return result, ledger
}

// expectStory compares the events with a list such as "1@10 Enter main, 1@20 Leave main".
func expectStory(t *testing.T, trace *testkit.Trace, want string) {
	t.Helper()
	var told []string
	for i := range trace.Events {
		e := &trace.Events[i]
		line := fmt.Sprintf("%d@%d %v", e.Location, e.Time, e.Kind)
		switch e.Kind {
		case model.Enter, model.Leave:
			line += " " + trace.Defs.Text(trace.Defs.Regions.At(e.Call().Region).Name)
		case model.Collective:
			line += fmt.Sprintf(" %v+%d", e.Collective().Op, e.Collective().Duration)
		case model.CollectiveBegin, model.CollectiveEnd:
			line += " " + e.Collective().Op.String()
		case model.Comment:
			line += " " + string(trace.Data(e))
		}
		told = append(told, line)
	}
	if got, want := strings.Join(told, ", "), strings.Join(strings.Fields(want), " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func expectNote(t *testing.T, ledger *model.Ledger, effect model.Effect, kind model.Kind, count int64) {
	t.Helper()
	if !slices.ContainsFunc(ledger.Notes(), func(n model.Note) bool { return n.Effect == effect && n.Kind == kind && n.Count == count }) {
		t.Errorf("no note that %d %v were %s: %+v", count, kind, effect, ledger.Notes())
	}
}
