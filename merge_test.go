package tracecvt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// sums are the figures of a profile that add up over traces. None is 0.
type sums map[string]uint64

func sumsOf(profiles ...*result.Profile) sums {
	all := sums{}
	add := func(of string, figures ...uint64) {
		for i, n := range figures {
			if n != 0 {
				all[fmt.Sprint(of, " #", i)] += n
			}
		}
	}
	for _, p := range profiles {
		add("total", p.Calls, p.Time, p.Messages, p.Bytes, uint64(p.PeerCount))
		for _, r := range p.Regions {
			add("region "+r.Name, r.Calls, r.Inclusive, r.Exclusive)
		}
		for _, r := range p.Ranks {
			add("ranks", 1, r.Compute, r.MPI, r.Waiting, r.Device, r.Sent, r.Received, r.ReceivedBytes)
		}
		for _, c := range p.Collectives {
			add("collective "+c.Name, c.Calls, c.Time, c.Sent, c.Received)
		}
	}
	return all
}

func profileSums(t *testing.T, sources ...model.Source) sums {
	t.Helper()
	var profiles []*result.Profile
	for _, source := range sources {
		profiles = append(profiles, testkit.Must(analysis.Stats(t.Context(), source, convert.Options{})))
	}
	return sumsOf(profiles...)
}

func mergeOf(t *testing.T, align convert.Alignment, sources ...model.Source) (model.Source, error) {
	t.Helper()
	var inputs []convert.MergeInput
	for i, source := range sources {
		inputs = append(inputs, convert.MergeInput{Source: source, Label: string(rune('a' + i))})
	}
	return convert.Merge(t.Context(), inputs, align, convert.Options{})
}

func TestAMergeOfRandomTracesSumsUp(t *testing.T) {
	for seed := range uint64(24) {
		options := testkit.RandomOptions{Steps: 60, Awkward: seed%3 == 1, Tangled: seed%3 == 2}
		first := testkit.Random(seed, options)
		sources := []model.Source{first, testkit.Random(100+seed*seed/3, options), first}[:2+seed%2]
		merged := testkit.Must(mergeOf(t, "", sources...))
		want := profileSums(t, sources...)
		if diff := cmp.Diff(want, profileSums(t, merged)); diff != "" {
			t.Errorf("seed %d (-inputs +merge):\n%s", seed, diff)
		}
		if options.Awkward { // OTF2 spells a byte that is no text
			continue
		}
		path := filepath.Join(t.TempDir(), "t.otf2")
		save(t, merged, path, nil)
		if diff := cmp.Diff(want, profileSums(t, open(t, path))); diff != "" {
			t.Errorf("seed %d (-inputs +archive):\n%s", seed, diff)
		}
	}
}

// expectSoundMerge compares the sums and the faults of a merge with those of its inputs, and asks otf2-print.
func expectSoundMerge(t *testing.T, paths ...string) {
	t.Helper()
	var sources []model.Source
	for _, path := range paths {
		sources = append(sources, open(t, path))
	}
	if diff := cmp.Diff(profileSums(t, sources...), profileSums(t, testkit.Must(mergeOf(t, convert.AlignByStart, sources...)))); diff != "" {
		t.Errorf("(-inputs +merge):\n%s", diff)
	}
	output := filepath.Join(t.TempDir(), "t.otf2")
	if _, err := Merge(t.Context(), paths, output, MergeOptions{Options: Options{Verify: true}}); err != nil {
		t.Fatal(err)
	}
	testkit.Run(t, "otf2-print", "-Werror", "--silent", output)
}

func TestMergesOfTheCorpusSumUp(t *testing.T) {
	testkit.Oracle(t)
	for _, pair := range [][]string{
		{"scorep84/before", "scorep84/after"}, {"scorep84/io", "scorep84/io"}, {"scorep84/omp-tasks", "chrome/kineto-nccl-collectives"},
		{"otf2/scorep7-mpi-papi", "otf2/lo2s-system-monitoring"}, {"otf2/scorep8-mpi-openmp", "otf2/scorep1.4-mpi-openmp-cuda", "otf2/tau-mpi"},
		{"otf/vt513-mpiio-darray", "eztrace/mpi-spawn"}, {"vtf3/tau-allgather", "tau/mpi-threads"}, {"paraver/mpi-two-nodes-2024", "eztrace/signal"},
	} {
		t.Run(strings.Join(pair, "+"), func(t *testing.T) {
			t.Parallel()
			var paths []string
			for _, name := range pair {
				paths = append(paths, testkit.Corpus(t, name)[0])
			}
			expectSoundMerge(t, paths...)
		})
	}
}

func TestEachTraceKeepsItsWorldInEveryFormat(t *testing.T) {
	inputs := []string{testkit.Repo(t, "testdata", "eztrace", "mpi-collectives"), testkit.Repo(t, "testdata", "eztrace", "mpi-blocking")}
	ranks := len(topology.New(open(t, inputs[0]).Definitions()).Processes)
	for _, name := range []string{"t.otf2", "t.otf", "t.vtf", "t.litl", "t.prv", "t.json"} {
		output := filepath.Join(t.TempDir(), name)
		if _, err := Merge(t.Context(), inputs, output, MergeOptions{Options: Options{Verify: true}}); err != nil {
			t.Fatal(err)
		}
		if found := faults(t, output); len(found) > 0 {
			t.Errorf("%s: check finds %v", name, found)
		}
		trace := loaded(t, open(t, output))
		layout := topology.New(trace.Defs)
		for _, p := range layout.Processes[:2*ranks] { // VTF3 makes further ranks of threads
			if want := filepath.Base(inputs[min(p.Rank/ranks, 1)]) + ": "; !strings.HasPrefix(p.Name, want) {
				t.Errorf("%s: rank %d is called %q", name, p.Rank, p.Name)
			}
		}
		for _, e := range trace.Events {
			var comm model.Ref[model.Comm]
			switch e.Kind {
			case model.Send, model.Recv:
				comm = e.Message().Comm
			case model.Collective, model.CollectiveEnd:
				comm = e.Collective().Comm
			}
			isOfOther := func(member topology.Loc) bool {
				return layout.Rank(member) < ranks != (layout.Rank(e.Location) < ranks)
			}
			if slices.ContainsFunc(trace.Defs.Groups.At(trace.Defs.Comms.At(comm).Group).Locations, isOfOther) {
				t.Fatalf("%s: a %v of rank %d has a communicator with ranks of the other trace", name, e.Kind, layout.Rank(e.Location))
			}
		}
		switch {
		case testkit.Race:
		case name == "t.otf2":
			checkConsumers(t, output)
		case name == "t.otf":
			if printed := testkit.Run(t, "otfprint", output); !strings.Contains(printed, "mpi-blocking: MPI_COMM_WORLD") {
				t.Errorf("otfprint shows no second world:\n%.2000s", printed)
			}
		}
	}
}

// oneCall returns a trace whose one rank is in main for so many ticks, from the tick 1000 and a date.
func oneCall(rate, ticks uint64, date time.Time) *testkit.Trace {
	trace := testkit.NewTrace(1)
	trace.Defs.Clock = model.Clock{Resolution: rate, Start: 1000, Wall: date}
	trace.Call(model.Enter, 1, 1000, "main")
	trace.Call(model.Leave, 1, 1000+ticks, "main")
	return trace
}

func TestMergedClocks(t *testing.T) {
	noon, never := time.Date(2024, 5, 1, 12, 0, 0, 0, time.UTC), time.Time{}
	const day, odd = 24 * time.Hour, 2_394_455_123
	sinceEpoch := oneCall(1e3, 1, never)
	for i := range sinceEpoch.Events {
		sinceEpoch.Events[i].Time += uint64(noon.UnixMilli())
	}
	for name, c := range map[string]struct {
		align convert.Alignment
		a, b  *testkit.Trace
		want  string // the rate and the times of a and b, or the error
	}{
		"overlap":         {"", oneCall(1e3, 2000, noon.Add(time.Second)), oneCall(1e6, 1_500_000, noon), "1000000 [1000000 3000000] [0 1500000]"},
		"ticks from 1970": {"", oneCall(1e3, 2000, noon), sinceEpoch, "1000 [0 2000] [1000 1001]"},
		"no overlap":      {"", oneCall(1e3, 2, noon), oneCall(1e3, 3, noon.Add(day)), "1000 [0 2] [0 3]"},
		"no date":         {"", oneCall(4, 1, noon), oneCall(6, 1, never), "12 [0 3] [0 2]"},
		"start":           {"start", oneCall(1e3, 2000, noon), oneCall(1e3, 3, noon.Add(time.Second)), "1000 [0 2000] [0 3]"},
		"date":            {"date", oneCall(1e3, 2, noon), oneCall(1e3, 3, noon.Add(day)), "1000 [0 2] [86400000 86400003]"},
		"date, with none": {"date", oneCall(1, 1, noon), oneCall(1, 1, never), "b: the trace has no date"},
		"one odd rate":    {"", oneCall(odd, 1, never), oneCall(odd, 2, never), "2394455123 [0 1] [0 2]"},
		"no multiple":     {"", oneCall(odd, 1, never), oneCall(1e9, 1, never), "1000000000000 [0 417] [0 1000]"},
		"a year":          {"date", oneCall(odd, 1, noon), oneCall(1e9, 1, noon.Add(365*day)), "100000000000 [0 41] [3153600000000000000 3153600000000000100]"},
		"too long":        {"date", oneCall(1e12, 1, noon), oneCall(1, 1, noon.Add(365*day)), "the traces span 31536001 s"},
		"centuries":       {"date", oneCall(1, 1, noon), oneCall(1, 1, noon.AddDate(400, 0, 0)), "b: its date is centuries after"},
	} {
		merged, err := mergeOf(t, c.align, c.a, c.b)
		got := fmt.Sprint(err)
		if err == nil {
			var times [3][]uint64
			for _, e := range loaded(t, merged).Events {
				times[e.Location] = append(times[e.Location], e.Time)
			}
			got = fmt.Sprint(merged.Definitions().Clock.Resolution, times[1], times[2])
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAMergeSharesEqualDefinitionsAndNoIDs(t *testing.T) {
	trace := testkit.Random(3, testkit.RandomOptions{Steps: 20})
	last := trace.Events[len(trace.Events)-1].Time
	trace.Add(model.ArrowTail, 1, last).Link().Link = 5
	trace.Add(model.ArrowHead, 2, last).Link().Link = 5
	trace.SetData(trace.Add(model.Comment, 0, last), []byte("about the whole trace"))
	twin := *trace.Defs.Regions.At(1)
	trace.Defs.Regions.Add(twin)
	merged := loaded(t, testkit.Must(mergeOf(t, "", trace, trace)))
	for kind, times := range map[model.Kind]int{
		model.DefRegion: 1, model.DefCounter: 1, model.DefMetric: 1, model.DefNode: 1, model.DefFile: 1,
		model.DefLocation: 2, model.DefProcess: 2, model.DefComm: 2, model.DefHandle: 2,
	} {
		if got, want := merged.Defs.Len(kind), times*trace.Defs.Len(kind); got != want {
			t.Errorf("%d of %v, want %d", got, kind, want)
		}
	}
	links := map[uint64]int{}
	for _, e := range merged.Events {
		if e.Kind == model.ArrowTail || e.Kind == model.ArrowHead {
			links[e.Link().Link]++
		}
	}
	if len(merged.Events) != 2*len(trace.Events) || len(links) != 2 || links[5] != 2 {
		t.Errorf("%d events of twice %d, with the links %v", len(merged.Events), len(trace.Events), links)
	}
}

func TestOddTracesMerge(t *testing.T) {
	nameless := oneCall(1e9, 5, time.Time{})
	*nameless.Defs.Regions.At(1) = model.Region{Def: model.Def{ID: 7, State: model.Undefined}}
	empty := &testkit.Trace{Defs: &model.Definitions{Clock: model.Clock{Resolution: 1}}}
	sources := []model.Source{empty, nameless, open(t, testkit.Repo(t, "testdata", "cases", "offset-zero")), nameless}
	if diff := cmp.Diff(profileSums(t, sources...), profileSums(t, testkit.Must(mergeOf(t, "", sources...)))); diff != "" {
		t.Errorf("(-inputs +merge):\n%s", diff)
	}
	wild := open(t, testkit.Repo(t, "testdata", "cases", "wrapped-time-last"))
	if _, err := mergeOf(t, "", wild, nameless); err != nil {
		t.Errorf("one wild time: %v", err)
	}
}

func TestAnOpenCallEndsWithItsOwnTrace(t *testing.T) {
	output := filepath.Join(t.TempDir(), "t.otf2")
	inputs := []string{testkit.Repo(t, "testdata", "cases", "hung-rank"), testkit.Repo(t, "testdata", "eztrace", "mpi-blocking")}
	testkit.Must(Merge(t.Context(), inputs, output, MergeOptions{}))
	if diff := cmp.Diff(profileSums(t, open(t, inputs[0]), open(t, inputs[1])), profileSums(t, open(t, output))); diff != "" {
		t.Errorf("(-inputs +merge):\n%s", diff)
	}
}

func TestLabels(t *testing.T) {
	for paths, want := range map[string]string{
		"a/run.otf b/torch.json.gz c/": "run,torch,c", "before/traces.otf2 x.tar.zst -": "before,x,stdin",
		"a/t.vtf b/t.vtf": "a,b", "a/t.vtf a/t.vtf": "t #1,t #2", "a/t.vtf a/t.otf": "t #1,t #2", "run.1 run.2": "run.1,run.2",
	} {
		if got := strings.Join(labels(strings.Fields(paths)), ","); got != want {
			t.Errorf("%s: got %s, want %s", paths, got, want)
		}
	}
}
