package tau_test

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func wantEvents(t *testing.T, trace *testkit.Trace, want ...string) {
	t.Helper()
	if d := cmp.Diff(want, describe(trace)); d != "" {
		t.Error(d)
	}
}

func TestEveryLayout(t *testing.T) {
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		for _, isWide := range []bool{false, true} {
			data := spell(order, isWide, record{1, 0, 0, 1}, record{1, 0, 1, 1}, record{2, 0, 1, -5}, record{1, 0, 0, -1})
			trace, _ := read(t, testkit.Folder(t, "run.trc", string(data), "tau.edf", edf))
			wantEvents(t, trace, "1 @1 Enter main", "2 @2 Enter main", "3 @2 MetricSample load=-5", "4 @1 Leave main")
			if region := trace.Defs.Regions.At(1); trace.Defs.Text(region.File) != "a.c" || region.BeginLine != 7 {
				t.Errorf("main is %+v", region)
			}
		}
	}
}

func TestUserEvents(t *testing.T) {
	trace, ledger := read(t, testkit.Folder(t, "tau.edf", edf, "tau.trc", trc(
		record{2, 0, 0, 0}, record{2, 0, 1, 0}, record{2, 0, 0, 0}, record{2, 0, 1, 9}, record{2, 0, 0, 0}, record{2, 0, 1, 0}, // two threads at once
		record{2, 0, 0, 0}, record{60001, 0, 0, 1}, record{60001, 0, 0, -1}, record{2, 0, 0, 4}, record{2, 0, 0, 0}, // a flush inside
		record{3, 0, 0, 0}, record{1, 0, 0, 1}, record{3, 0, 0, 70}, record{4, 0, 0, 1}, // single records
	)))
	wantEvents(t, trace, "3 @1 MetricSample load=0", "4 @2 MetricSample load=9", "8 @1 BufferFlush 9", "10 @1 MetricSample load=4",
		"12 @1 MetricSample PAPI_TOT_CYC=0", "13 @1 Enter main", "14 @1 MetricSample PAPI_TOT_CYC=70")
	if zeros, odd := testkit.Noted(ledger, "user-event-zeros"), testkit.Noted(ledger, "unknown-record"); zeros != 6 || odd != 1 {
		t.Errorf("%d zeros and %d unknown records", zeros, odd)
	}
}

func TestHighBitsOfAMessage(t *testing.T) {
	trace, _ := read(t, testkit.Folder(t, "tau.edf", edf, "tau.trc", trc(record{60007, 0, 0, 0x01_12_03ff_02_34_5678})))
	wantEvents(t, trace, "1 @1 Send rank 258 tag 4660 bytes 67065464")
}

func TestRecording(t *testing.T) {
	apart, ledger := read(t, testkit.Repo(t, "testdata", "tau", "mpi-threads"))
	merged, _ := read(t, testkit.Repo(t, "testdata", "tau", "mpi-threads-merged"))
	lines := describe(apart)
	testkit.SameItems(t, "events", lines, describe(merged))
	for text, want := range map[string]int{
		"tag 7 bytes 1000": 24, "Send rank 1 tag 4464 bytes 100000": 1, "Recv rank 0 tag 4464 bytes 100000": 1, "tag 300 bytes 64": 4,
		`Enter worker "quoted" name`: 4, "residual=2": 4, "residual=0": 4, "residual=-3": 4,
	} {
		if got := len(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.HasSuffix(line, text) })); got != want {
			t.Errorf("%d events end in %q, want %d", got, text, want)
		}
	}
	if got := testkit.Noted(ledger, "receive-size-from-send"); got != 12 {
		t.Errorf("%d receives are corrected", got)
	}
	defs := apart.Defs
	if !slices.Contains(defs.Header.Properties, model.Setting{Name: "pid", Value: "30144"}) || defs.Text(defs.Nodes.At(1).Name) != "vm" {
		t.Errorf("the properties are %v", defs.Header.Properties)
	}
	var pids []string
	for _, p := range defs.Properties.All() {
		if defs.Text(p.Name) == "pid" && p.Owner == model.Ref[model.Process](2).Value() {
			pids = append(pids, defs.Text(model.Ref[model.String](p.Value.Bits)))
		}
	}
	testkit.SameItems(t, "pids of rank 1", []string{"30145"}, pids)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	saved := "\ufeff" + strings.ReplaceAll(edf, "\n", "\r\n\r\n")
	trace, _ := read(t, testkit.Folder(t, "tautrace.0.0.0.TRC", trc(record{1, 0, 0, 1}), "events.0.EDF", saved))
	wantEvents(t, trace, "1 @1 Enter main")
}

func TestFindListsEachFileOnce(t *testing.T) {
	found := testkit.Must(formats.Find(testkit.Repo(t, "testdata", "tau", "mpi-threads")))
	if len(found) != 1 || len(found[0].Paths) != 8 || len(found[0].Files()) != 12 {
		t.Errorf("found %+v", found)
	}
}

func TestDamage(t *testing.T) {
	calls := trc(record{1, 0, 0, 1}, record{1, 0, 0, -1})
	for _, c := range []struct {
		files        []string
		want, region string
	}{
		{[]string{"tautrace.0.0.0.trc", calls}, "events.0.edf: file does not exist, and it names the events of tautrace.0.0.0.trc", "region 1"},
		{[]string{"tau.trc", calls + "cut", "tau.edf", edf}, "tau.trc: offset 72: a record needs 24 bytes, 3 left", "main"},
		{[]string{"tau.trc", calls, "tau.edf", edf + "5 MPI 0 \"MPI_Se"}, "tau.edf: line 11: the line is not of the form", "main"},
		{[]string{"tau.trc", calls, "tau.edf", strings.Replace(edf, "\n1 ", "\n9 ", 1)}, "tau.trc: offset 24: event 1 is not defined", "region 1"},
	} {
		dir := testkit.Folder(t, c.files...)
		_, _, err := tryRead(t, false, dir)
		if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		trace, ledger, err := tryRead(t, true, dir)
		if err != nil || !ledger.HasLoss() {
			t.Fatalf("salvage of %q gives %v, or no gap", c.want, err)
		}
		wantEvents(t, trace, "1 @1 Enter "+c.region, "2 @1 Leave "+c.region)
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(trc(record{1, 0, 0, 1}, record{2, 1, 0, 0}, record{2, 1, 0, 5}, record{60007, 0, 0, 1<<24 | 8}, record{60008, 1, 0, 9},
		record{60001, 0, 0, 1}, record{60001, 0, 0, -1}, record{1, 0, 0, -1})), []byte(edf), false)
	f.Add(spell(binary.BigEndian, true, record{5, 0, 0, 1}), []byte("5 TAUEVENT 0 \"Hostname | a\" TriggerValue\n"), true)
	merged := testkit.Repo(f, "testdata", "tau", "mpi-threads-merged", "tau")
	f.Add(testkit.Must(os.ReadFile(merged + ".trc"))[:2400], testkit.Must(os.ReadFile(merged+".edf")), true)
	f.Fuzz(func(t *testing.T, records, names []byte, salvage bool) {
		dir := testkit.Folder(t, "tau.trc", string(records), "tau.edf", string(names))
		in, err := formats.Open(t.Context(), formats.OpenOptions{Format: "tau", Salvage: salvage}, filepath.Join(dir, "tau.trc"))
		if err != nil {
			return
		}
		defer in.Close()
		if in.Definitions().Locations.Len() > 500 { // a few bytes can name so many, and they only take time
			return
		}
		out := testkit.Must(formats.Create(filepath.Join(dir, "out.vtf"), formats.CreateOptions{}))
		defer out.Close()
		// The first pass has read all, so what it accepts has to convert.
		if _, err := convert.Copy(t.Context(), out, in, convert.Options{Salvage: salvage}); err != nil {
			t.Fatal(err)
		}
	})
}
