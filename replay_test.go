package tracecvt_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/check"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func convertedTo(t *testing.T, input, name string, options tracecvt.Options) string {
	t.Helper()
	report, err := tracecvt.Convert(t.Context(), []string{input}, filepath.Join(t.TempDir(), name), options)
	if err != nil {
		t.Fatal(err)
	}
	return report.Output
}

func madeForReplay(t *testing.T, input string, cut tracecvt.Cut) string {
	t.Helper()
	output := convertedTo(t, input, "t.otf2", tracecvt.Options{ForReplay: true, Verify: true, Cut: cut})
	if codes := replayFaults(t, output); len(codes) > 0 {
		t.Errorf("%s, cut by %+v, has %v", input, cut, codes)
	}
	return output
}

// replayFaults returns the codes of all errors, and of the warnings that --for-replay has to mend.
func replayFaults(t *testing.T, path string) (codes []string) {
	t.Helper()
	for _, f := range testkit.Must(check.Replay(t.Context(), formats.OpenOptions{}, convert.Options{}, path)).Findings {
		if f.Severity == "error" || strings.HasPrefix(f.Code, "replay") || strings.HasPrefix(f.Code, "unmatched") || f.Code == "request-not-completed" {
			codes = append(codes, f.Code)
		}
	}
	return codes
}

// byRank lists what describe says of each rank's events, where it says anything.
func byRank(t *testing.T, path string, describe func(*model.Event) string) map[int][]string {
	t.Helper()
	trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, path))
	defer trace.Close()
	layout, all := topology.New(trace.Definitions()), map[int][]string{}
	err := convert.Walk(t.Context(), trace, func(e *model.Event, _ *model.Batch) error {
		if line := describe(e); line != "" {
			all[layout.Rank(e.Location)] = append(all[layout.Rank(e.Location)], line)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func collectiveBytes(e *model.Event) string {
	c := e.Collective()
	if e.Kind != model.CollectiveEnd && e.Kind != model.CollectiveComplete || c.Sent+c.Received == 0 {
		return ""
	}
	return fmt.Sprint(c.Op, " ", c.Sent, " ", c.Received)
}

var trips = []string{"t.otf", "t.vtf", "t.litl"}

func TestForReplayCountsEZTracesBytesOnce(t *testing.T) {
	t.Parallel()
	source := testkit.Repo(t, "testdata", "eztrace", "mpi-collectives")
	once := madeForReplay(t, source, tracecvt.Cut{})
	want := byRank(t, once, collectiveBytes)
	for _, line := range []string{"bcast 1600 400", "scatter 0 80", "allgather 480 480", "alltoall 80 80", "allreduce 128 128", "scan 108 72"} {
		if !slices.Contains(want[1], line) {
			t.Errorf("rank 1 lacks %q: %q", line, want[1])
		}
	}
	inputs := []string{once}
	for _, name := range trips {
		inputs = append(inputs, convertedTo(t, source, name, tracecvt.Options{}), convertedTo(t, once, name, tracecvt.Options{}))
	}
	for _, input := range inputs {
		if got := byRank(t, madeForReplay(t, input, tracecvt.Cut{}), collectiveBytes); !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("through %s: %v, want %v", filepath.Base(input), got, want)
		}
	}
}

func TestForReplayKeepsScorePsBytes(t *testing.T) {
	t.Parallel()
	source := testkit.Corpus(t, "scorep84/collective-sizes")[0]
	want := byRank(t, source, collectiveBytes)
	inputs := []string{source, madeForReplay(t, source, tracecvt.Cut{})}
	for _, name := range trips {
		inputs = append(inputs, convertedTo(t, source, name, tracecvt.Options{}))
	}
	for _, input := range inputs {
		if got := byRank(t, madeForReplay(t, input, tracecvt.Cut{}), collectiveBytes); !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("through %s: %v, want %v", filepath.Base(input), got, want)
		}
	}

	// Three ranks are left, without the root; each has 41 items of 4 bytes to reduce, and 59 to scan.
	got := byRank(t, madeForReplay(t, source, tracecvt.Cut{Ranks: []string{"0,2,3"}}), collectiveBytes)[0]
	isRooted := func(line string) bool { return strings.HasPrefix(line, "bcast") }
	if !slices.Contains(got, "allreduce 492 492") || !slices.Contains(got, "scan 708 236") || slices.ContainsFunc(got, isRooted) {
		t.Errorf("a cut of ranks has %q", got)
	}
}

func TestForReplayUndoesATripThroughBlockingRecords(t *testing.T) {
	t.Parallel()
	source := testkit.Corpus(t, "otf2/scorep3-mpi-measurement-off")[0]
	kinds := func(e *model.Event) string {
		// OTF adds the program, and VTF3 nests the calls that overlap.
		if e.Kind == model.ProgramBegin || e.Kind == model.ProgramEnd || e.Kind == model.Leave {
			return ""
		}
		return e.Kind.String()
	}
	want := byRank(t, source, kinds)
	for rank := range want { // the recording ends in a pause, and without MPI_Finalize
		want[rank] = append(want[rank], "Measurement", "Enter")
	}
	for _, name := range trips[:2] {
		other := convertedTo(t, source, name, tracecvt.Options{})
		if codes := replayFaults(t, other); !slices.Equal(codes, []string{"replay-deadlock", "replay-blocking", "replay-pause"}) {
			t.Errorf("%s has %v", name, codes)
		}
		if got := byRank(t, madeForReplay(t, other, tracecvt.Cut{}), kinds); !maps.EqualFunc(got, want, slices.Equal) {
			t.Errorf("through %s, rank 0 has %v, want %v", name, got[0], want[0])
		}
	}
}

func randomCut(random *rand.Rand) (cut tracecvt.Cut) {
	if random.IntN(3) > 0 {
		from := 100 - random.Float64()*random.Float64()*100
		cut.Time = fmt.Sprintf("%.3f%%..%.3f%%", from, from+(100-from)*(0.2+0.8*random.Float64()))
	}
	cut.Ranks = [][]string{nil, nil, {"0"}, {"1-3"}}[random.IntN(4)]
	cut.ExcludeRegions = [][]string{nil, nil, nil, {"MPI_*"}, {"MPI_Wait*"}, {"MPI_I*"}}[random.IntN(6)]
	return cut
}

func TestForReplayOfRandomCuts(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, source := range testkit.Must(filepath.Glob(testkit.Repo(t, "testdata", "eztrace", "mpi-*"))) {
		for _, input := range []string{source, convertedTo(t, source, "t.otf", tracecvt.Options{})} {
			madeForReplay(t, input, tracecvt.Cut{})
			cut := randomCut(random)
			_, err := tracecvt.Convert(t.Context(), []string{input}, filepath.Join(t.TempDir(), "t.otf2"), tracecvt.Options{Cut: cut})
			if err == nil { // the window may hold nothing
				madeForReplay(t, input, cut)
			}
		}
	}
}

func TestCheckReplayAgreesWithConsumerCheck(t *testing.T) {
	testkit.Oracle(t)
	t.Parallel()
	lowered := convertedTo(t, testkit.Corpus(t, "otf2/scorep3-mpi-measurement-off")[0], "t.vtf", tracecvt.Options{})
	hybrid := testkit.Repo(t, "testdata", "eztrace", "mpi-hybrid")
	for _, c := range []struct {
		input string
		cut   tracecvt.Cut
	}{{lowered, tracecvt.Cut{Time: "99.95%.."}}, {hybrid, tracecvt.Cut{Ranks: []string{"1"}}}} {
		plain := convertedTo(t, c.input, "t.otf2", tracecvt.Options{Cut: c.cut})
		for anchor, isFaulty := range map[string]bool{plain: true, madeForReplay(t, c.input, c.cut): false} {
			theirs := testkit.Try(t, "", "consumer-check", "--replay", anchor).Stdout
			ours := testkit.Must(check.Replay(t.Context(), formats.OpenOptions{}, convert.Options{}, anchor))
			if strings.Contains(theirs, "replay:") != isFaulty || ours.OK == isFaulty || theirs == "" {
				t.Errorf("%s: consumer-check says %q, and check %+v", c.input, theirs, ours.Findings)
			}
		}
	}
}

func TestForReplayGivesOTF2WhatItsWriterLeftOut(t *testing.T) {
	testkit.Oracle(t)
	t.Parallel()
	for _, name := range []string{"multi-chunk", "eztrace2-mpi"} {
		anchor := madeForReplay(t, testkit.Corpus(t, "otf2/"+name)[0], tracecvt.Cut{})
		testkit.Run(t, "consumer-check", "--replay", anchor)
	}
}

func TestForReplayWritesOnlyOTF2(t *testing.T) {
	_, err := tracecvt.Convert(t.Context(), []string{"in"}, filepath.Join(t.TempDir(), "t.otf"), tracecvt.Options{ForReplay: true})
	if !errors.Is(err, formats.ErrUsage) {
		t.Errorf("got %v", err)
	}
}
