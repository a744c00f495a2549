package sharding_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/cmd/sharding"
	"github.com/tracecvt/tracecvt/internal/shard"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// job is a conversion in three shards.
type job struct {
	*testing.T
	input, output        string
	options              tracecvt.Options
	converted, concluded atomic.Int64
}

func newJob(t *testing.T, name string) *job {
	input := written(t, testkit.Random(1, testkit.RandomOptions{Steps: 40}), "in.otf2")
	return &job{T: t, input: input, output: filepath.Join(t.TempDir(), name)}
}

func (j *job) run(task int) (*tracecvt.Report, error) {
	return sharding.Run(j.Context(), []string{j.input}, j.output, sharding.Task{
		Options: j.options, Shard: task, Shards: 3,
		Begin: func() error {
			j.converted.Add(1)
			return nil
		},
		Done: func(*tracecvt.Report, error) { j.concluded.Add(1) },
	})
}

func (j *job) expect(status tracecvt.Status, words string, tasks ...int) {
	j.Helper()
	for _, task := range tasks {
		if r, _ := j.run(task); r.Status != status || !strings.Contains(r.Error, words) {
			j.Fatalf("task %d is %s with %q, want %s with %q", task, r.Status, r.Error, status, words)
		}
	}
}

func (j *job) expectPlainResult(converted int64) {
	j.Helper()
	if j.converted.Load() != converted || j.concluded.Load() != 1 {
		j.Errorf("%d shares were converted and %d tasks concluded, want %d and 1", j.converted.Load(), j.concluded.Load(), converted)
	}
	plain := j.TempDir()
	testkit.Must(tracecvt.Convert(j.Context(), []string{j.input}, filepath.Join(plain, filepath.Base(j.output)), j.options))
	expectSameContent(j.T, j.output, plain, filepath.Dir(j.output))
}

func (j *job) check(err error) {
	j.Helper()
	if err != nil {
		j.Fatal(err)
	}
}

var shardOutputs = []string{"t.otf2", "t.otf", "t.parquet"}

func TestARerunConvertsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	for _, name := range shardOutputs {
		j := newJob(t, name)
		j.expect(tracecvt.Planned, "still to come: 1", 3, 2, 0)
		if _, err := os.Stat(j.output); err == nil {
			t.Fatalf("%s is there before its last shard", name)
		}
		j.expect(tracecvt.Converted, "", 1)
		j.expect(tracecvt.Skipped, "complete", 2)
		j.options.Force = true
		j.expect(tracecvt.Skipped, "complete", 0)
		j.expectPlainResult(3)
	}
}

func TestTasksThatFinishTogetherConcludeOnce(t *testing.T) {
	t.Parallel()
	for round := range 9 {
		j := newJob(t, shardOutputs[round%3])
		var tasks sync.WaitGroup
		for task := range 3 {
			tasks.Go(func() {
				if _, err := j.run(task); err != nil {
					t.Error(err)
				}
			})
		}
		tasks.Wait()
		j.expectPlainResult(3)
	}
}

func TestShardsOfOtherInputsOrFlagsNeverMix(t *testing.T) {
	t.Parallel()
	j := newJob(t, "t.otf")
	j.expect(tracecvt.Planned, "", 0, 1)
	j.options.Cut.Drop = []string{"Send"}
	j.expect(tracecvt.Planned, "0 1; shards made from another", 2)
	j.options.Cut.Drop = nil
	events := testkit.Must(filepath.Glob(strings.TrimSuffix(j.input, ".otf2") + "/*.evt"))[0]
	j.check(os.Chtimes(events, time.Time{}, time.Unix(1e9, 0)))
	j.expect(tracecvt.Planned, "do not count", 2, 1)
	j.expect(tracecvt.Converted, "", 0)
	j.expectPlainResult(6)
}

func TestShardsReplaceAnOutputOnlyWithForce(t *testing.T) {
	t.Parallel()
	for _, name := range shardOutputs {
		j := newJob(t, name)
		j.expect(tracecvt.Planned, "", 0)
		for range 2 { // by a plain conversion, and then by other shards
			if _, err := os.Stat(j.output); err != nil {
				testkit.Must(tracecvt.Convert(t.Context(), []string{j.input}, j.output, tracecvt.Options{Cut: tracecvt.Cut{Ranks: []string{"0"}}}))
			}
			j.options = tracecvt.Options{Salvage: !j.options.Salvage}
			if _, err := j.run(1); !errors.Is(err, fs.ErrExist) {
				t.Fatalf("%s: got %v", name, err)
			}
			j.options.Force = true
			j.converted.Store(0)
			j.concluded.Store(0)
			j.expect(tracecvt.Planned, "", 0, 1)
			j.expect(tracecvt.Converted, "", 2)
			j.expectPlainResult(3)
		}
	}
}

func TestStrictShardsLeaveNothing(t *testing.T) {
	t.Parallel()
	j := newJob(t, "t.otf")
	j.options.Strict = true
	j.expect(tracecvt.Planned, "", 0, 1)
	r, err := j.run(2)
	if left := testkit.Must(os.ReadDir(filepath.Dir(j.output))); !errors.Is(err, tracecvt.ErrLoss) || r.Ledger.Lossless || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func TestAShardWhoseFileIsLostIsConvertedAgain(t *testing.T) {
	t.Parallel()
	j := newJob(t, "t.otf2")
	j.expect(tracecvt.Planned, "", 1)
	j.check(os.Truncate(testkit.Must(filepath.Glob(filepath.Dir(j.output) + "/.*/*/new/t/*.evt"))[0], 3))
	j.expect(tracecvt.Planned, "", 0)
	j.expect(tracecvt.Failed, "shards [1] are gone or cut short", 2)
	j.expect(tracecvt.Planned, "still to come: 1", 0)
	j.expect(tracecvt.Converted, "", 1)
	j.expectPlainResult(4)
}

func TestWhatCannotBeDividedIsRefused(t *testing.T) {
	t.Parallel()
	j := newJob(t, "t.parquet")
	for words, options := range map[string]tracecvt.Options{
		"--time: a window":  {Cut: tracecvt.Cut{Time: "..1s"}},
		"--ranks: ":         {Cut: tracecvt.Cut{Ranks: []string{"0"}}},
		"--correct-clocks":  {Cut: tracecvt.Cut{CorrectClocks: true}},
		"--verify: ":        {Verify: true},
		"--for-replay: ":    {ForReplay: true},
		"--tables: it may":  {Tables: []*convert.Table{{}}},
		"--table messages":  writing("table", "messages"),
		"--columns wait":    writing("columns", "node,wait"),
		"--future on: it":   writing("future", "on"),
		"cannot write vtf3": {To: "vtf3"},
	} {
		j.options = options
		if _, err := j.run(0); !errors.Is(err, formats.ErrUsage) || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
	j.options = tracecvt.Options{}
	for words, input := range map[string]string{"in one file": testkit.Repo(t, "testdata", "vtf3", "newer.vtf"), "not a pipe": "-"} {
		j.input = input
		j.expect(tracecvt.Failed, words, 0)
	}
	if left := testkit.Must(os.ReadDir(filepath.Dir(j.output))); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

// watched notes which streams are opened, and makes up their sizes.
type watched struct {
	model.Source
	opened *sync.Map
}

func (w watched) Streams() []model.Stream {
	streams := slices.Clone(w.Source.Streams())
	for i := range streams {
		streams[i].Size = int64(i) << 20
	}
	return streams
}

func (w watched) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	w.opened.Store(stream, true)
	return w.Source.Open(stream, options)
}

// sharesOf returns the total size of the streams that each of three tasks opens.
func sharesOf(t *testing.T, source model.Source) (sizes []int) {
	for task := range 3 {
		in := watched{source, new(sync.Map)}
		out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), "t.otf"), formats.CreateOptions{}))
		defer out.Close()
		sink := &shard.Sink{Sink: out, Index: task, Count: 3, Finish: func(context.Context, []int) error { return nil }}
		testkit.Must(convert.Copy(t.Context(), sink, in, convert.Options{}))
		sizes = append(sizes, 0)
		for stream := range in.opened.Range {
			sizes[task] += stream.(int)
		}
	}
	return sizes
}

func TestATaskReadsOnlyItsShare(t *testing.T) {
	t.Parallel()
	if sizes := sharesOf(t, testkit.NewTrace(12)); !slices.Equal(sizes, []int{26, 26, 26}) {
		t.Errorf("streams of the sizes 1 to 12 are divided into %v", sizes)
	}
	for seed := range uint64(4) { // these have threads, which take a first pass
		trace := testkit.Random(seed, testkit.RandomOptions{Steps: 40})
		sizes, n := sharesOf(t, trace), trace.Defs.Locations.Len()
		if sizes[0]+sizes[1]+sizes[2] != n*(n+1)/2 {
			t.Errorf("seed %d: streams of the sizes 1 to %d are read as %v", seed, n, sizes)
		}
	}
}
