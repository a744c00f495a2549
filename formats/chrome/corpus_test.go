package chrome_test

import (
	"path/filepath"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// counts are what Perfetto's trace processor counts, and the collective operations.
type counts struct{ Slices, Flows, Values, Sum, Collectives int64 }

func countsOf(trace *testkit.Trace) (c counts) {
	for i := range trace.Events {
		switch e := &trace.Events[i]; e.Kind {
		case model.Enter, model.DetachedEnter:
			c.Slices++
			c.Sum -= int64(e.Time)
		case model.Leave, model.DetachedLeave:
			c.Sum += int64(e.Time)
		case model.Point:
			c.Slices++
		case model.ArrowHead, model.Recv:
			c.Flows++
		case model.MetricSample:
			c.Values++
		case model.Collective:
			c.Collectives++
		}
	}
	return c
}

// The judge cuts durations with decimals off after a float, and so falls short by 163, 8, 4 and 2 ns
// on four samples. Their sums here are those of Python's decimal module.
func TestCorpusGivesTheJudgesCounts(t *testing.T) {
	for pattern, want := range map[string]counts{
		"kineto-nccl-8-ranks/worker0*": {2462, 261, 0, 93_563_000, 8},
		"kineto-nccl-collectives":      {26935, 4317, 0, 4_383_359_174, 21},
		"kineto-h100-python-memory":    {2298, 61, 0, 174_107_606, 0},
		"kineto-rocm7-graph":           {1539, 13, 0, 26_516_513, 0},   // the judge finds no slice for one of the 13 flows
		"rocprof1":                     {2636, 2, 0, 1_714_036_000, 0}, // the judge misses both flows
		"dftracer-2-ranks":             {8082 + 5882, 0, 0, 1_444_424_000 + 624_401_000, 0},
		"horovod":                      {19140, 0, 0, 523_955_287_000, 0},
		"clang19":                      {638, 0, 0, 6_440_007_000, 0},
		"viztracer":                    {143, 0, 8, 207_280_773, 0},
		"tau-trace2json":               {136, 11, 1142, 4_601_092_000, 0},
	} {
		t.Run(pattern, func(t *testing.T) {
			trace, notes := loadPaths(t, testkit.Corpus(t, "chrome/"+pattern)...)
			got := countsOf(trace)
			got.Values -= notes["memory-counters"]
			got.Flows -= notes["sender-inferred"]
			if notes["exact-times"] > 0 {
				want.Sum = sumOfAttribute(trace, "DurationNs")
			}
			same(t, got, want)
		})
	}
	trace, _ := loadPaths(t, testkit.Corpus(t, "chrome/kineto-nccl-8-ranks")...)
	same(t, countsOf(trace).Slices, 2462+2529+2451+2554+2472+2442+2453+2442)
	same(t, countsOf(trace).Collectives, 8*8)
}

func sumOfAttribute(trace *testkit.Trace, name string) (sum int64) {
	for i := range trace.Events {
		for _, attr := range trace.Attrs(&trace.Events[i]) {
			if trace.Defs.Text(trace.Defs.Attributes.At(attr.Key).Name) == name {
				sum += int64(attr.Bits)
			}
		}
	}
	return sum
}

func TestCorpusAsOTF2(t *testing.T) {
	testkit.Oracle(t)
	for _, folder := range testkit.Corpus(t, "chrome/[a-z]*") {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			anchor := filepath.Join(t.TempDir(), "t.otf2")
			testkit.Must(tracecvt.Convert(t.Context(), []string{folder}, anchor, tracecvt.Options{Verify: true}))
			testkit.Run(t, "otf2-print", "-Werror", "--silent", anchor)
			if result := testkit.Try(t, "", "consumer-check", anchor); result.Err != nil {
				t.Error(result.Stdout, result.Stderr)
			}
		})
	}
}

func TestFirstReleasesFileReadsBack(t *testing.T) {
	open := func(name string) *formats.Trace {
		trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, testkit.Repo(t, "testdata", "release", "v1", name)))
		t.Cleanup(func() { _ = trace.Close() })
		return trace
	}
	result := testkit.Must(analysis.Diff(t.Context(), open("t.otf2"), open("t.json"), analysis.DiffOptions{Show: 3}))
	if !result.Equal || len(result.Compared) < 3 {
		t.Errorf("compared %+v, and found %+v", result.Compared, result.First)
	}
}
