package stats

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/info"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// The answers for scorep84 follow from the programs that were recorded.

func open(t *testing.T, path string) model.Source {
	trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, path))
	t.Cleanup(func() { _ = trace.Close() })
	return trace
}

func realProfile(t *testing.T, folder string) *result.Profile {
	return profileOf(t, open(t, testkit.Corpus(t, folder)[0]), convert.Options{})
}

// checkTransfers takes each as "library operation: calls failed bytes requested".
func checkTransfers(t *testing.T, transfers []result.Transfer, want ...string) {
	t.Helper()
	var got []string
	for _, r := range transfers {
		got = append(got, fmt.Sprint(r.Library, " ", r.Operation, ": ", r.Calls, r.Failed, r.Bytes, r.Requested))
		if r.Bytes > 0 && r.Rate != float64(r.Bytes)*1e9/float64(r.Time) {
			t.Errorf("the rate is wrong: %+v", r)
		}
	}
	testkit.SameItems(t, "transfers", want, got)
}

func TestRealIO(t *testing.T) {
	p := realProfile(t, "scorep84/io")
	checkTransfers(t, p.IO,
		fmt.Sprint("POSIX I/O write: 14 2 122880 ", 122880+777+999), "POSIX I/O read: 8 0 4400 6000", "POSIX I/O sync: 4 0 0 0",
		"POSIX I/O seek: 8 0 0 0", "POSIX I/O unlink: 4 0 0 0", "POSIX I/O open: 6 0 0 0", "POSIX I/O close: 6 0 0 0",
		"MPI I/O write: 12 0 43008 43008", "MPI I/O read: 8 0 5120 5120", "MPI I/O seek: 4 0 0 0", "MPI I/O open: 4 0 0 0", "MPI I/O close: 4 0 0 0")
	if f := p.Files[0]; len(p.Files) != 6 || f.Name != "/opt/demo/data/shared.dat" || f.Read != 5120 || f.Written != 43008 {
		t.Errorf("the files are %+v", p.Files)
	}
}

func TestIOThatAnotherThreadCompletes(t *testing.T) {
	p := profileOf(t, open(t, testkit.Repo(t, "testdata", "cases", "io-other-thread")), convert.Options{})
	if w := p.IO[0]; len(p.IO) != 2 || w.Operation != "write" || w.Calls != 1 || w.Bytes != 512 || w.Time != 800 {
		t.Errorf("got %+v", p.IO)
	}
}

func TestRealOneSided(t *testing.T) {
	p := realProfile(t, "scorep84/one-sided")
	checkTransfers(t, p.OneSided, " put: 7 0 1960 1960", " get: 7 0 1040 1040", " atomic: 7 0 220 220")
	for name, calls := range map[string]uint64{"MPI_Win_fence": 16, "MPI_Win_lock": 6} {
		if !slices.ContainsFunc(p.Regions, func(r result.Region) bool { return r.Name == name && r.Calls == calls }) {
			t.Errorf("%s is not called %d times", name, calls)
		}
	}
}

func TestRealDeviceTransfers(t *testing.T) {
	// otf2-print lists an RMA_GET and an RMA_PUT of 13 bytes on the device's queue.
	checkTransfers(t, realProfile(t, "otf2/scorep2-opencl").Copies, " host to device: 1 0 13 13", " device to host: 1 0 13 13")
	checkTransfers(t, realProfile(t, "chrome/kineto-h100-python-memory").Copies, " device to host: 1 0 1 1")
}

func TestTransfersThatEndAtTheirTarget(t *testing.T) {
	trace := testkit.NewTrace(2)
	for time := range uint64(mostOpen + 2) {
		*trace.Add(model.Transfer, 1, time).Transfer() = model.TransferArgs{Peer: 2, Bytes: 1, Direction: model.TransferPutRemoteEnd}
		trace.Add(model.TransferEnd, 2, time).Transfer().Peer = 1
	}
	*trace.Add(model.Transfer, 1, 9000).Transfer() = model.TransferArgs{Peer: 2, Bytes: 2, Direction: model.TransferPutRemoteEnd}
	trace.Add(model.TransferEnd, 2, 9007).Transfer().Peer = 1
	if got := profileOf(t, trace, convert.Options{}).OneSided; len(got) != 1 || got[0].Bytes != mostOpen+4 || got[0].Time != 7 {
		t.Errorf("got %+v", got)
	}
}

func TestCollectivesAreNamedByTheirCalls(t *testing.T) {
	calls := map[string]uint64{}
	for _, c := range realProfile(t, "scorep84/collective-sizes").Collectives {
		calls[c.Name] = c.Calls
	}
	for _, name := range []string{"MPI_Bcast", "MPI_Ibcast", "MPI_Allreduce", "MPI_Iallreduce", "MPI_Init", "MPI_Finalize"} {
		if calls[name] != 5 {
			t.Errorf("%s is not called once on each rank: %v", name, calls)
		}
	}
}

func TestCounters(t *testing.T) {
	trace := testkit.NewTrace(2)
	var metric model.Metric
	for _, c := range []model.Counter{
		{Name: trace.Defs.Intern("energy"), Unit: trace.Defs.Intern("J"), Base: model.BaseDecimal, Exponent: -3},
		{Name: trace.Defs.Intern("falls")},
		{Name: trace.Defs.Intern("level"), Mode: model.CounterAbsolute | model.CounterAtPoint},
		{Name: trace.Defs.Intern("steps"), Mode: model.CounterRelative | model.CounterAtPoint},
	} {
		metric.Counters = append(metric.Counters, trace.Defs.Counters.Add(c))
	}
	ref := trace.Defs.Metrics.Add(metric)
	for at := range trace.Defs.Locations.All() {
		for time, level := range []float64{1, 5, 3} {
			e := trace.Add(model.MetricSample, at, uint64(time))
			e.Metric().Metric = ref
			trace.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: 1000 + 500*e.Time}, relate.Float(level), relate.Float(level), relate.Float(level)})
		}
	}
	var got []string
	for i, c := range profileOf(t, trace, convert.Options{}).Counters {
		got = append(got, fmt.Sprint(c.Counter, c.Samples, c.Least, c.Mean, c.Most))
		if c.Total != nil {
			got[i] += fmt.Sprint(" total ", *c.Total)
		}
		if named := info.Declared(trace).Counters[i]; named != c.Counter {
			t.Errorf("info has %v for %v", named, c.Counter)
		}
	}
	testkit.SameItems(t, "counters", []string{
		"{energy J accumulated_start} 6 1 1.5 2 total 2", "{falls  accumulated_start} 6 1 3 5",
		"{level  absolute_point} 6 1 3 5", "{steps  relative_point} 6 1 3 5 total 18",
	}, got)
}
