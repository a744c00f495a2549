package waits_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/change"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func open(t *testing.T, paths ...string) *formats.Trace {
	trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, paths...))
	t.Cleanup(func() { _ = trace.Close() })
	return trace
}

// judged reads the totals of Scalasca's analyser.
func judged(path string) (p result.WaitPatterns) {
	totals := map[string]*uint64{
		"mpi_latesender": &p.LateSender, "mpi_latereceiver": &p.LateReceiver, "mpi_barrier_wait": &p.Barrier, "mpi_wait_nxn": &p.AllToAll,
		"mpi_latebroadcast": &p.LateBroadcast, "mpi_earlyreduce": &p.EarlyReduce, "mpi_earlyscan": &p.EarlyScan,
	}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(path)))) {
		if cells := strings.Fields(line); totals[cells[0]] != nil {
			*totals[cells[0]] = uint64(math.Round(1e9 * testkit.Must(strconv.ParseFloat(cells[1], 64))))
		}
	}
	return p
}

// checkClose allows a hundredth of a per cent, and the rounding of times to another clock.
func checkClose(t *testing.T, got, want result.WaitPatterns) {
	t.Helper()
	list := func(p result.WaitPatterns) []uint64 {
		return []uint64{p.LateSender, p.LateReceiver, p.Barrier, p.AllToAll, p.LateBroadcast, p.EarlyReduce, p.EarlyScan}
	}
	if !slices.EqualFunc(list(got), list(want), func(a, b uint64) bool { return max(a, b)-min(a, b) <= b/10_000+20 }) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTotalsAreScalascasInEveryFormat(t *testing.T) {
	planted := map[string]string{"waits-p2p": "most of it for rank 2 in slow_work", "waits-collective": "most of it for rank 4 in slow_work"}
	for _, judge := range testkit.Corpus(t, "scorep84/*/judge.tsv") {
		folder, want := filepath.Dir(judge), judged(judge)
		name := filepath.Base(folder)
		if name == "irecv-order" { // Scalasca matches in the order of completion
			want.LateSender = 255_934_000
		}
		for _, file := range []string{"traces.otf2", "t.otf", "t.vtf"} {
			t.Run(name+"/"+file, func(t *testing.T) {
				path := filepath.Join(folder, "traces.otf2")
				if file != "traces.otf2" {
					converted := filepath.Join(t.TempDir(), file)
					testkit.Must(tracecvt.Convert(t.Context(), []string{path}, converted, tracecvt.Options{}))
					path = converted
				}
				r := find(t, open(t, path))
				checkClose(t, r.Patterns, want)
				if !strings.HasSuffix(r.Summary, planted[name]) {
					t.Errorf("the summary is %q", r.Summary)
				}
				if file == "traces.otf2" && len(r.Notes) > 0 {
					t.Errorf("a sound trace has the notes %v", r.Notes)
				}
			})
		}
	}
}

func TestTotalsOfOtherProducersAreScalascas(t *testing.T) {
	r := find(t, open(t, testkit.Corpus(t, "otf2/scorep7-mpi-papi")...))
	checkClose(t, r.Patterns, result.WaitPatterns{LateSender: 46_329, LateReceiver: 715_134})
	if got := find(t, open(t, testkit.Corpus(t, "otf2/tau-mpi")...)).Patterns.LateSender; got != 19_497_000 {
		t.Errorf("late senders cost %d ns in TAU's trace", got)
	}
}

func TestCallsAreNamedWithTheirCallers(t *testing.T) {
	var got []string
	for _, call := range find(t, open(t, testkit.Corpus(t, "scorep84/waits-p2p")...)).Calls[:6] {
		got = append(got, strings.Join([]string{call.Caller, call.Name, call.Pattern, strconv.Itoa(int(call.Waiting+5e6) / 1e7 * 10)}, " "))
	}
	testkit.SameItems(t, "calls", []string{
		"late_send_waitall MPI_Waitall late_sender 120", "late_send_recv MPI_Recv late_sender 100",
		"late_sendrecv MPI_Sendrecv late_sender 90", "late_recv_ssend MPI_Ssend late_receiver 80",
		"late_isend_wait MPI_Wait late_sender 60", "late_recv_issend MPI_Wait late_receiver 50",
	}, got)
}

func TestBeforeAndAfter(t *testing.T) {
	before, after := open(t, testkit.Corpus(t, "scorep84/before")...), open(t, testkit.Corpus(t, "scorep84/after")...)
	r := testkit.Must(change.Compare(t.Context(), before, after, convert.Options{}, convert.Options{}))
	for i := range r.Regions { // to milliseconds
		region := &r.Regions[i]
		region.ExclusiveA, region.ExclusiveB = (region.ExclusiveA+5e5)/1e6, (region.ExclusiveB+5e5)/1e6
	}
	for _, want := range []change.Region{
		{Name: "compute_flux", CallsA: 40, CallsB: 40, ExclusiveA: 408, ExclusiveB: 804, Change: "slower"},
		{Name: "apply_boundary", CallsA: 80, CallsB: 120, ExclusiveA: 178, ExclusiveB: 254, Change: "called more"},
		{Name: "update_cells", CallsA: 40, CallsB: 40, ExclusiveA: 609, ExclusiveB: 605, Change: "same"},
		{Name: "read_input", CallsA: 4, CallsB: 4, ExclusiveA: 121, ExclusiveB: 120, Change: "same"},
	} {
		if !slices.Contains(r.Regions, want) {
			t.Errorf("%+v is not among %+v", want, r.Regions)
		}
	}
	if r.Regions[0].Name != "compute_flux" {
		t.Errorf("%s comes first", r.Regions[0].Name)
	}
	for _, run := range []change.Totals{r.A, r.B} {
		checkClose(t, run.Patterns, judged(filepath.Join(run.Path, "..", "judge.tsv")))
		if run.Messages != 40 || run.Bytes != 40*1024 {
			t.Errorf("%s has %d messages of %d bytes", run.Path, run.Messages, run.Bytes)
		}
	}
}
