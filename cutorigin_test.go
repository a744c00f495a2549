package tracecvt

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// relay has rank r send to the next at 1000 + 100r, within a call. It declares no range of times.
func relay() *testkit.Trace {
	trace := testkit.NewTrace(4)
	for at := range trace.Defs.Locations.All() {
		start := 900 + 100*uint64(at)
		if at > 1 {
			trace.Message(model.Recv, at, start-50, at-1, 0, 8)
		}
		trace.Call(model.Enter, at, start, "work")
		if at < 4 {
			trace.Message(model.Send, at, start+10, at+1, 0, 8)
		}
		trace.Call(model.Leave, at, start+20, "work")
	}
	return trace
}

// stored writes a trace to a file of that name.
func stored(t *testing.T, trace model.Source, name string, spec Cut) string {
	t.Helper()
	out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), name), formats.CreateOptions{}))
	defer out.Close()
	tables := testkit.Must(spec.Tables(t.Context(), trace, convert.Options{}))
	testkit.Must(convert.Copy(t.Context(), out, trace, convert.Options{Tables: tables}))
	if err := out.Commit(); err != nil {
		t.Fatal(err)
	}
	return out.Path
}

func TestACutThatKeepsItsOriginHasTheRowsOfTheWhole(t *testing.T) {
	rows := func(spec Cut) []string {
		return strings.Fields(string(testkit.Must(os.ReadFile(stored(t, relay(), "t.csv", spec)))))
	}
	whole := rows(Cut{})
	for _, spec := range []Cut{{Ranks: []string{"2-3"}}, {Time: "190ns.."}, {Ranks: []string{"1-"}, Time: "190ns.."}} {
		want := slices.Concat(whole[:1], whole[3:])
		if got := rows(spec); slices.Equal(got, want) {
			t.Errorf("%+v keeps the origin unasked", spec)
		}
		spec.KeepOrigin = true
		if got := rows(spec); !slices.Equal(got, want) {
			t.Errorf("%+v: got %q, want %q", spec, got, want)
		}
	}
}

func TestStatsKeepTheRanksOrSayThatTheyChanged(t *testing.T) {
	for _, keeps := range []bool{false, true} {
		trace, spec := relay(), Cut{Ranks: []string{"2-3"}, Time: "100ns..", KeepOrigin: keeps}
		options := convert.Options{Tables: testkit.Must(spec.Tables(t.Context(), trace, convert.Options{}))}
		p := testkit.Must(analysis.Stats(t.Context(), trace, options))
		var codes []string
		for _, note := range p.Notes {
			codes = append(codes, note.Code)
		}
		first, want := 0, []string{"ranks-renumbered", "origin-moved"}
		if keeps {
			first, want = 2, nil
		}
		if p.Ranks[0].Rank != first || p.Peers[0].From != first || p.Peers[0].To != first+1 || !slices.Equal(codes, want) {
			t.Errorf("%+v: ranks %+v, peers %+v, notes %v", spec, p.Ranks, p.Peers, codes)
		}
	}
}

func TestChromeWithKeptRanksReadsBack(t *testing.T) {
	options := Options{Cut: Cut{Ranks: []string{"2-3"}, KeepOrigin: true}, Verify: true}
	output := filepath.Join(t.TempDir(), "t.json")
	testkit.Must(Convert(t.Context(), []string{stored(t, relay(), "t.otf2", Cut{})}, output, options))
	if text := string(testkit.Must(os.ReadFile(output))); !strings.Contains(text, `{"pid":4,"tid":4,"ts":0.3`) {
		t.Errorf("rank 3 does not start at 300 ns:\n%s", text)
	}
}
