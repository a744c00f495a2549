package paraver_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var twoRanks = []string{
	"0 @1 ProgramBegin", "0 @1 Enter solve_the_system", "0 @3 ProgramBegin", "0 @3 Enter solve_the_system",
	"50 @3 Enter MPI_Recv", "50 @3 MetricSample PAPI_TOT_INS=500 relative_last",
	"100 @1 Enter MPI_Send, Caller at level 1=solve_the_system", "100 @1 Send rank 1 tag 7 bytes 64",
	"100 @1 MetricSample PAPI_TOT_INS=900 relative_last", "100 @2 Enter solve_the_system", "100 @2 Enter omp barrier",
	"200 @1 Leave MPI_Send",
	"250 @2 Leave omp barrier", "250 @2 Leave solve_the_system", "250 @2 MetricSample Residual=-1.25 absolute_point",
	"300 @3 Recv rank 0 tag 7 bytes 64", "300 @3 Leave MPI_Recv",
	"500 @1 Enter MPI_Bcast", "500 @1 CollectiveBegin", "600 @3 Enter MPI_Bcast", "600 @3 CollectiveBegin",
	"700 @1 CollectiveEnd bcast root 1 bytes 0 8", "700 @1 Leave MPI_Bcast",
	"700 @3 CollectiveEnd bcast root 1 bytes 8 0", "700 @3 Leave MPI_Bcast", "700 @3 Leave solve_the_system", "700 @3 ProgramEnd",
	"800 @1 BufferFlush 900", "1000 @1 Leave solve_the_system", "1000 @1 ProgramEnd",
}

func TestExtraesConventions(t *testing.T) {
	trace, ledger := read(t, testkit.Repo(t, "testdata", "paraver", "two-ranks"))
	wantEvents(t, trace, twoRanks...)
	defs := trace.Defs
	got := []string{
		defs.Text(defs.Locations.At(2).Name), defs.Text(defs.Nodes.At(defs.Processes.At(2).Node).Name), defs.Clock.Wall.Format("2006-01-02 15:04"),
	}
	testkit.SameItems(t, "names", []string{"worker", "right", "2021-03-24 09:05"}, got)
	if testkit.Noted(ledger, "states-as-calls") != 9 || ledger.HasLoss() {
		t.Errorf("notes: %+v", ledger.Notes())
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	saved := func(ending string) string {
		return "\ufeff\r\n" + strings.TrimSpace(strings.ReplaceAll(sample(t, ending), "\n", "\r\n\r\n"))
	}
	zipped := func(ending string) string {
		var b bytes.Buffer
		w := gzip.NewWriter(&b)
		testkit.Must(w.Write([]byte(sample(t, ending))))
		testkit.NoError(t, w.Close())
		return b.String()
	}
	for _, dir := range []string{
		testkit.Folder(t, "RUN.PRV", saved(".prv"), "RUN.PCF", saved(".pcf"), "RUN.ROW", saved(".row"), "view.cfg", "#ParaverCFG\n"),
		testkit.Folder(t, "run.prv.gz", zipped(".prv"), "run.pcf.gz", zipped(".pcf")),
	} {
		trace, _ := read(t, dir)
		wantEvents(t, trace, twoRanks...)
	}
}

const oneThread = "#Paraver (01/02/2020 at 03:04):90:0:1:1(1:0)\n"

func TestStatesAreTheCallsOfATraceWithoutAny(t *testing.T) {
	trace, ledger := read(t, testkit.Folder(t, "a.prv", oneThread+"1:0:1:1:1:0:5:1\n1:0:1:1:1:5:7:0\n1:0:1:1:1:7:-1:40\n"))
	wantEvents(t, trace, "0 @1 Enter Running", "5 @1 Leave Running", "7 @1 Enter State 40", "90 @1 Leave State 40")
	if trace.Defs.Clock.Resolution != 1e6 || testkit.Noted(ledger, "no-event-names") != 1 {
		t.Errorf("clock %+v, notes %+v", trace.Defs.Clock, ledger.Notes())
	}
}

func TestPhasesReplaceEachOtherAndCallsNest(t *testing.T) {
	const pcf = "EVENT_TYPE\n0 5 Phase\nVALUES\n0 End\n1 a\n2 b\n"
	const two = oneThread + "2:0:1:1:1:1:5:1\n2:0:1:1:1:2:5:2\n2:0:1:1:1:3:5:0\n"
	phases, _ := read(t, testkit.Folder(t, "a.prv", two, "a.pcf", pcf))
	wantEvents(t, phases, "1 @1 Enter a", "2 @1 Leave a", "2 @1 Enter b", "3 @1 Leave b")
	calls, _ := read(t, testkit.Folder(t, "a.prv", two+"2:0:1:1:1:4:5:0\n", "a.pcf", pcf))
	wantEvents(t, calls, "1 @1 Enter a", "2 @1 Enter b", "3 @1 Leave b", "4 @1 Leave a")
}

func TestDamage(t *testing.T) {
	for line, want := range map[string]string{
		"2:0:1:2:1:5:7:1": "the header has no thread 1.2.1", "2:0:1:1:1:5:7": "not of the form: 2:", "1:0:1:1:1:5:7": "not of the form: 1:",
		"3:0:1:1:1:5:5": "not of the form: 3:", "2:0:1:1:1:-5:7:1": "a time is negative", "2:0:1:1:1:5:7:x": "not a number",
		"2:0:1:1:1:5:7:99999999999999999999": "not a number", "hello": "no record", "c:1:1:5:1": "not of the form: c:",
	} {
		dir := testkit.Folder(t, "a.prv", oneThread+"2:0:1:1:1:1:50000003:31\n"+line+"\n2:0:1:1:1:9:50000003:0\n")
		_, _, err := tryRead(t, formats.OpenOptions{}, dir)
		if damage, ok := errors.AsType[*model.DamageError](err); !ok || damage.Place != "line 3" || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
		trace, ledger, err := tryRead(t, formats.OpenOptions{Salvage: true}, dir)
		if err != nil || !ledger.HasLoss() {
			t.Fatalf("%s: salvage gives %v, or no gap", line, err)
		}
		wantEvents(t, trace, "1 @1 Enter MPI_Init", "9 @1 Leave MPI_Init")
	}
	for want, files := range map[string][]string{
		"a.prv: line 1: the header is not of the form":      {"a.prv", "#Paraver (date):9:0:1:2(1:0)\n"},
		"a.prv: line 1: the header has more than the limit": {"a.prv", "#Paraver (date):9:0:1:1(4000000000:0)\n"},
		"a.pcf: line 2: ": {"a.prv", oneThread, "a.pcf", "EVENT_TYPE\n9 x y\n"},
		"a.row: line 1: ": {"a.prv", oneThread, "a.row", "names\n"},
	} {
		if _, _, err := tryRead(t, formats.OpenOptions{}, testkit.Folder(t, files...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzConvert reads the three files, and wants what it makes of them to be written and read again.
func FuzzConvert(f *testing.F) {
	f.Add(sample(f, ".prv"), sample(f, ".pcf"), sample(f, ".row"), false)
	f.Add(oneThread+"1:0:1:1:1:9:5:1\n4:1\n", "", "", true)
	ours, _ := write(f, testkit.Random(4, testkit.RandomOptions{Steps: 12}))
	stem := strings.TrimSuffix(ours, ".prv")
	f.Add(content(ours), content(stem+".pcf"), content(stem+".row"), true)
	f.Fuzz(func(t *testing.T, prv, pcf, row string, salvage bool) {
		dir := testkit.Folder(t, "a.prv", prv, "a.pcf", pcf, "a.row", row)
		in, err := formats.Open(t.Context(), formats.OpenOptions{Format: "paraver", Salvage: salvage}, filepath.Join(dir, "a.prv"))
		if err != nil {
			return
		}
		defer in.Close()
		if in.Definitions().Locations.Len() > 500 { // a few bytes can name so many, and they only take time
			return
		}
		out := testkit.Must(formats.Create(filepath.Join(dir, "out.prv"), formats.CreateOptions{}))
		defer out.Close()
		_, err = convert.Copy(t.Context(), out, in, convert.Options{Salvage: salvage})
		testkit.NoError(t, err)
		read(t, out.Staged())
	})
}
