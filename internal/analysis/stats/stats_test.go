package stats

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func profileOf(t *testing.T, source model.Source, options convert.Options) *result.Profile {
	t.Helper()
	p, err := Run(t.Context(), source, options)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestProfile(t *testing.T) {
	m := testkit.NewTrace(2)
	worker := m.Defs.Locations.Add(model.Location{Process: 2})
	m.Defs.Regions.At(m.Region("MPI_Send")).Paradigm = model.ParadigmMPI
	m.Call(model.Enter, 1, 100, "fib")
	m.Call(model.Enter, 1, 110, "fib")
	m.Call(model.Enter, 1, 120, "MPI_Send")
	m.Message(model.Isend, 1, 120, worker, 0, 64)
	m.Message(model.Send, 1, 121, 2, 0, 36)
	m.Call(model.Leave, 1, 125, "MPI_Send")
	m.Call(model.Leave, 1, 130, "fib")
	m.Call(model.Leave, 1, 145, "fib")
	// A second region of the same name, which is still open when the trace ends.
	m.Add(model.Enter, 2, 100).Call().Region = m.Defs.Regions.Add(*m.Defs.Regions.At(m.Region("fib")))
	m.Add(model.CollectiveBegin, 2, 101)
	*m.Add(model.CollectiveEnd, 2, 104).Collective() = model.CollectiveArgs{Op: model.OpBcast, Received: 8}
	m.Add(model.ThreadJoin, 2, 104)
	m.Call(model.Enter, worker, 150, "fib")
	m.Message(model.Recv, worker, 151, 1, 0, 64)
	m.Call(model.Leave, worker, 156, "fib")

	want := &result.Profile{
		Duration: 56, Calls: 5, Time: 107, Messages: 2, Bytes: 100, Imbalance: 62.0 / 51, PeerCount: 1,
		Regions: []result.Region{
			{
				Name: "fib", Paradigm: "Application", Calls: 4, Inclusive: 45 + 20 + 56 + 6, Exclusive: 102,
				Ranks: 2, Least: 40, Most: 62, MostRank: 1, Imbalance: 62.0 / 51,
			},
			{Name: "MPI_Send", Paradigm: "MPI", Calls: 1, Inclusive: 5, Exclusive: 5, Ranks: 1, Least: 5, Most: 5, Imbalance: 1},
		},
		IO: []result.Transfer{}, OneSided: []result.Transfer{}, Copies: []result.Transfer{}, Files: []result.File{}, Counters: []result.CounterSums{},
		Paradigms: []result.Paradigm{{Name: "Application", Calls: 4, Exclusive: 102}, {Name: "MPI", Calls: 1, Exclusive: 5}},
		Ranks: []result.Rank{
			{Rank: 0, Name: "rank 0", Calls: 3, Compute: 40, MPI: 5, Sent: 2, SentBytes: 100},
			{Rank: 1, Name: "rank 1", Calls: 2, Compute: 62, Received: 1, ReceivedBytes: 64},
		},
		Peers:       []result.Peers{{From: 0, To: 1, Messages: 2, Bytes: 100}},
		Collectives: []result.Collective{{Name: "MPI_Bcast", Calls: 1, Time: 3, Received: 8}},
	}
	for _, jobs := range []int{1, 4} {
		if d := cmp.Diff(want, profileOf(t, m, convert.Options{Jobs: jobs}), cmpopts.IgnoreFields(result.Profile{}, "Notes")); d != "" {
			t.Errorf("%d jobs (-want +got):\n%s", jobs, d)
		}
	}
}

func TestGarbageSizesDoNotWrapAround(t *testing.T) {
	m := testkit.NewTrace(2)
	for range 3 {
		m.Message(model.Send, 1, 0, 2, 0, 1<<63)
	}
	if p := profileOf(t, m, convert.Options{}); p.Bytes != math.MaxUint64 {
		t.Errorf("the sum is %d", p.Bytes)
	}
}

func TestOnlyTheBusiestPeersAreKept(t *testing.T) {
	const ranks = 460 // of which the pairs are more than twice result.MostPeers
	p := new(profiler)
	for from := range ranks {
		s := sums{peers: map[int]*result.Peers{}}
		for to := range ranks {
			s.peers[to] = &result.Peers{Messages: 1, Bytes: uint64(to*ranks + from)}
		}
		p.fold(result.Rank{Rank: from}, &s)
	}
	p.keepBusiestPeers()
	if p.peerCount != ranks*ranks || len(p.peers) != result.MostPeers || p.peers[result.MostPeers-1].Bytes != ranks*ranks-result.MostPeers {
		t.Errorf("%d of %d pairs are kept, down to %+v", len(p.peers), p.peerCount, p.peers[len(p.peers)-1])
	}
}

// The clocks of these seeds include two whose ticks are not whole nanoseconds.
func TestSumsAgreeWithTheCallsTable(t *testing.T) {
	for seed := range uint64(8) {
		trace := testkit.Random(seed, testkit.RandomOptions{Steps: 400})
		var options convert.Options
		if seed >= 4 {
			options.Tables = []*convert.Table{withoutLocation(1)}
		}
		got := map[string]regionSums{}
		for _, r := range profileOf(t, trace, options).Regions {
			got[r.Name] = regionSums{r.Calls, r.Inclusive, r.Exclusive}
		}
		if d := cmp.Diff(tableSums(t, trace, options), got, cmp.AllowUnexported(regionSums{})); d != "" || len(got) < 10 {
			t.Errorf("seed %d, %d regions (-table +profile):\n%s", seed, len(got), d)
		}
	}
}

func withoutLocation(index uint32) *convert.Table {
	table := new(convert.Table)
	table.On[model.DefLocation] = func(r *convert.Record) error {
		if r.Index == index {
			r.Drop()
		}
		return nil
	}
	return table
}

func tableSums(t *testing.T, source model.Source, options convert.Options) map[string]regionSums {
	t.Helper()
	out, err := formats.Create(filepath.Join(t.TempDir(), "calls.csv"), formats.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	if _, err := convert.Copy(t.Context(), out, source, options); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(out.Staged())
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	const region, start, end, exclusive = 2, 3, 4, 6
	sums := map[string]regionSums{}
	for _, row := range rows[1:] {
		sum := sums[row[region]]
		sum.add(&regionSums{1, number(t, row[end]) - number(t, row[start]), number(t, row[exclusive])})
		sums[row[region]] = sum
	}
	return sums
}

func number(t *testing.T, text string) uint64 {
	t.Helper()
	n, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func TestEventsDoNotAllocate(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	m := testkit.NewTrace(2)
	m.Call(model.Enter, 1, 0, "a")
	m.Message(model.Send, 1, 0, 2, 0, 8)
	m.Add(model.Collective, 1, 0)
	m.Call(model.Leave, 1, 0, "a")
	p := new(profiler)
	if err := p.start(m.Defs, nil); err != nil {
		t.Fatal(err)
	}
	timer := p.newLocation(1)
	if n := testing.AllocsPerRun(100, func() { _ = timer.Write(&m.Batch) }); n != 0 {
		t.Errorf("%v allocations for four events", n)
	}
}
