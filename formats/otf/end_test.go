package otf_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// keywords returns those of the first stream's events.
func keywords(t *testing.T, master string) string {
	return strings.Join(regexp.MustCompile(`(?m)^(PB|PE|E|L)`).FindAllString(filesOf(t, master)["1.events"], -1), " ")
}

func TestNothingFollowsTheEndOfAProcess(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Add(model.ThreadEnd, 1, 1)
	trace.Call(model.Point, 1, 2, "between")
	trace.Add(model.ProgramEnd, 1, 3).Control().ExitStatus = model.NoExitStatus
	trace.Call(model.Point, 1, 4, "at exit")
	master, ledger := encode(t, trace, "otf", nil, convert.Options{})
	expectEqual(t, keywords(t, master), "PB E L E L PE")
	expectNote(t, ledger, model.Dropped, "has a later end", 1)
	expectNote(t, ledger, model.FieldLost, "moved behind them", 1)
}

func TestSampledCallsEndBeforeTheProcess(t *testing.T) {
	source := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, testkit.Repo(t, "testdata", "cases", "samples-end")))
	defer source.Close()
	master, _ := encode(t, source, "otf", nil, convert.Options{})
	if got := keywords(t, master); !strings.HasSuffix(got, "L PE") || strings.Count(got, "PE") != 1 {
		t.Errorf("got %s", got)
	}
}
