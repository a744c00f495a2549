package eztrace_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func table(folder, name string) (rows [][]string, exists bool) {
	data, err := os.ReadFile(filepath.Join(folder, "expected", name))
	for line := range strings.Lines(string(data)) {
		if line[0] != '#' {
			rows = append(rows, strings.Split(strings.TrimSuffix(line, "\n"), "\t"))
		}
	}
	return rows, err == nil
}

// checkTruth compares a trace with what the recorded program did.
func checkTruth(t *testing.T, folder string, trace *testkit.Trace) {
	defs, counts, stacks := trace.Defs, map[[2]string]int{}, map[any][]model.Ref[model.Region]{}
	for _, e := range trace.Events {
		switch stack := stacks[e.Location]; e.Kind {
		case model.Enter:
			process := strings.Fields(defs.Text(defs.Processes.At(defs.Locations.At(e.Location).Process).Name))
			counts[[2]string{process[len(process)-1], naming.Region(defs, e.Call().Region)}]++
			stacks[e.Location] = append(stack, e.Call().Region)
		case model.Leave:
			equal(t, "region left", e.Call().Region, stack[len(stack)-1])
			stacks[e.Location] = stack[:len(stack)-1]
		}
	}
	// A recording that is cut short leaves calls open.
	for _, stack := range stacks {
		if !strings.HasSuffix(folder, "truncated") && folder != "" {
			equal(t, "calls left open", len(stack), 0)
		}
	}
	calls, _ := table(folder, "calls.tsv")
	for _, row := range calls {
		equal(t, fmt.Sprint("calls ", row), strconv.Itoa(counts[[2]string(row)]), row[2])
	}
	if rows, exists := table(folder, "messages.tsv"); exists {
		var want []string
		for _, row := range rows {
			want = append(want, slices.Repeat([]string{strings.Join(row[:4], " ")}, testkit.Must(strconv.Atoi(row[4])))...)
		}
		equal(t, "sends", sorted(sends(trace)), sorted(want))
		equal(t, "receives", sorted(receives(trace)), sorted(want))
	}
}

func TestRecordingsTellWhatTheProgramsDid(t *testing.T) {
	for _, folder := range recordings(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			files := rankFiles(folder)
			slices.Reverse(files)
			trace, ledger := load(t, files...)
			checkTruth(t, folder, trace)
			if unknown := testkit.Noted(ledger, "unknown-event"); (unknown > 0) != strings.HasSuffix(folder, "user-codes") {
				t.Errorf("%d unknown events", unknown)
			}
		})
	}
}

func TestRecordingsBecomeValidOTF2(t *testing.T) {
	testkit.Oracle(t)
	for _, folder := range recordings(t) {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			path, _ := save(t, openTrace(t, formats.OpenOptions{}, folder), "t.otf2")
			printed := testkit.Run(t, "otf2-print", "-Werror", path)
			trace, _ := load(t, path)
			checkTruth(t, folder, trace)
			equal(t, "receives printed", strings.Count(printed, "\nMPI_RECV ")+strings.Count(printed, "\nMPI_IRECV "), len(receives(trace)))
		})
	}
}

func TestRecordsOfModules(t *testing.T) {
	last := func(kind model.Kind, value func(*testkit.Trace, *model.Event) any) func(*testkit.Trace) any {
		return func(trace *testkit.Trace) (result any) {
			for i := range trace.Events {
				if trace.Events[i].Kind == kind {
					result = value(trace, &trace.Events[i])
				}
			}
			return result
		}
	}
	sample := last(model.MetricSample, func(trace *testkit.Trace, e *model.Event) any {
		counter := trace.Defs.Counters.At(trace.Defs.Metrics.At(e.Metric().Metric).Counters[0])
		return fmt.Sprint(trace.Defs.Text(counter.Name), " ", trace.Values(e)[0].Bits)
	})
	for _, c := range []struct {
		name string
		got  func(*testkit.Trace) any
		want string
	}{
		{"memory", sample, "Memory used 10000"},
		{"papi", sample, "perf::CPU-CLOCK 293010"},
		{"io", last(model.IoOperationBegin, func(_ *testkit.Trace, e *model.Event) any { return e.Io().Bytes }), "140"},
		{"omp-gomp", last(model.ThreadFork, func(_ *testkit.Trace, e *model.Event) any { return e.Thread().Threads }), "3"},
		{"omp-pomp", last(model.ThreadReleaseLock, func(_ *testkit.Trace, e *model.Event) any { return e.Thread().Order }), "6"},
		{"signal", last(model.Comment, func(trace *testkit.Trace, e *model.Event) any { return string(trace.Data(e)) }), "[0x480001798fe8c789]"},
		{"mpi-oddities", last(model.RmaGet, func(_ *testkit.Trace, e *model.Event) any { return [2]any{e.Rma().Peer, e.Rma().Bytes} }), "[3 32]"},
		{"mpi-intercomm", func(trace *testkit.Trace) any { return append(sends(trace), receives(trace)...) }, "[0 3 3 9 0 3 3 9]"},
		{"mpi-spawn", func(trace *testkit.Trace) any { return len(sends(trace)) }, "0"},
	} {
		trace, _ := load(t, bundled(t, c.name))
		equal(t, c.name, fmt.Sprint(c.got(trace)), c.want)
	}
}

func TestCollectivesHaveRootsAndSizes(t *testing.T) {
	trace, _ := load(t, bundled(t, "mpi-collectives"))
	var got []string
	for _, e := range trace.Events {
		if c := e.Collective(); e.Kind == model.CollectiveEnd && e.Location == 3 && c.Root != 0 {
			got = append(got, fmt.Sprint(c.Op, c.Rank, c.Sent, c.Received))
		}
	}
	equal(t, "rank 2", got, []string{"bcast 1 0 400", "gather 2 40 160", "gatherv 3 16 0", "scatter 0 0 80", "scatterv 1 0 0", "reduce 2 28 28"})
}

func TestReceivesFindTheirSends(t *testing.T) {
	const a, b = uint64(0x100), uint64(0x108)
	for name, c := range map[string]struct {
		record func(r []*rank)
		want   []string
	}{
		"in the order of posting": {func(r []*rank) {
			r[0].irecv(1, 5, a).irecv(1, 5, b).at(300).wait(b).wait(a)
			r[1].at(200).send(0, 5, 1).send(0, 5, 2)
		}, []string{"1 0 5 2", "1 0 5 1"}},
		"wildcards take the earliest": {func(r []*rank) {
			r[2].at(200).send(0, 7, 1).send(0, 8, 2)
			r[1].at(210).send(0, 8, 3).send(0, 9, 4)
			r[0].at(300).recv(-1, 8).recv(1, -1).recv(-1, -1).recv(1, 9)
		}, []string{"2 0 8 2", "1 0 8 3", "2 0 7 1", "1 0 9 4"}},
		"a posted wildcard comes first": {func(r []*rank) {
			r[0].irecv(-1, -1, a).irecv(1, 5, b).at(300).wait(a).wait(b)
			r[1].at(200).send(0, 5, 1).send(0, 5, 2)
		}, []string{"1 0 5 1", "1 0 5 2"}},
		"a cancelled receive leaves its send": {func(r []*rank) {
			r[1].at(200).send(0, 5, 1).send(0, 5, 2)
			r[0].irecv(1, 5, a).at(300).event(codeCancel, a).wait(a).recv(1, 5).recv(1, 5)
		}, []string{"1 0 5 1", "1 0 5 2"}},
		"a cancelled receive does not shift the later ones": {func(r []*rank) {
			r[1].at(200).send(0, 5, 1).send(0, 5, 2)
			r[0].irecv(1, 5, a).irecv(1, 5, b).at(300).event(codeCancel, a).wait(b).recv(1, 5)
		}, []string{"1 0 5 1", "1 0 5 2"}},
		"a cancelled send is withdrawn": {func(r []*rank) {
			r[1].event(codeIsend, 1, 0, 5, a, world).event(codeIsend+0x10, a).event(codeCancel, a).send(0, 5, 2)
			r[0].at(300).recv(1, 5)
		}, []string{"1 0 5 2"}},
		"Testsome names a finished slot": {func(r []*rank) {
			r[1].at(200).send(0, 5, 1).at(400).send(0, 6, 2)
			r[0].irecv(1, 5, a).irecv(1, 6, b).at(300).event(codeTest, a).at(500).event(codeTest, a)
		}, []string{"1 0 5 1", "1 0 6 2"}},
		"a test is right although its send is stamped later": {func(r []*rank) {
			r[1].at(200).send(0, 6, 2).at(900).send(0, 5, 1)
			r[0].irecv(1, 5, a).irecv(1, 6, b).at(300).event(codeTest, a).wait(b).at(400).recv(2, 0)
			r[2].send(0, 0, 3)
		}, []string{"1 0 6 2", "1 0 5 1", "2 0 0 3"}},
		"no send": {func(r []*rank) { r[0].recv(1, 5).recv(-1, -1).recv(9, 1) }, []string{"1 0 5 4096", "-1 0 -1 4096", "-1 0 1 4096"}},
	} {
		folder, ranks := newRun(t, 3)
		c.record(ranks)
		closeRun(t, ranks...)
		trace, _ := load(t, folder)
		equal(t, name, receives(trace), c.want)
	}
}

// The larger skew holds back more events than stay in memory.
func TestSendsStampedAfterTheirReceives(t *testing.T) {
	for _, c := range []struct{ messages, skew int }{{5000, 3}, {90_000, 60_000}} {
		folder, ranks := newRun(t, 2)
		var want []string
		for i := range c.messages {
			ranks[0].at(uint64(1000+i)).recv(-1, -1)
			ranks[1].at(uint64(1000+i+c.skew)).send(0, i%3, i)
			want = append(want, fmt.Sprint(1, 0, i%3, i))
		}
		closeRun(t, ranks...)
		trace, _ := load(t, folder)
		if !slices.Equal(receives(trace), want) || !slices.IsSortedFunc(trace.Events, func(a, b model.Event) int { return int(a.Time - b.Time) }) {
			t.Errorf("skew %d: wrong receives, or events out of order", c.skew)
		}
	}
}

func TestAlignment(t *testing.T) {
	folder := t.TempDir()
	for i, host := range []string{"a", "a", "b"} {
		r := newRank(folder, i, []uint64{100, 130, 9000}[i]).init(i, 3)
		r.System = "Linux " + host
		closeRun(t, r)
	}
	archive, _ := save(t, openTrace(t, formats.OpenOptions{}, folder), "a.litl")
	for mode, want := range map[string][3]uint64{"auto": {9000, 9030, 9000}, "init": {9000, 9000, 9000}, "none": {100, 130, 9000}} {
		for _, path := range []string{folder, archive} {
			trace, _ := collect(t, openTrace(t, formats.OpenOptions{Options: map[string]string{"eztrace-align": mode}}, path))
			var got [3]uint64
			for _, e := range trace.Events {
				got[e.Location-1] = e.Time
			}
			equal(t, mode, got, want)
		}
	}
	if _, err := formats.Open(t.Context(), formats.OpenOptions{Options: map[string]string{"eztrace-align": "x"}}, folder); err == nil {
		t.Error("a wrong mode is accepted")
	}
}

func TestMessagesReachSpawnedProcesses(t *testing.T) {
	const handle = uint64(0x99)
	folder, ranks := newRun(t, 1)
	parent := ranks[0].at(200).event(0xa4001, 4711, 1)
	for range 4 { // the handshake, then the program's own message
		parent.event(codeSend, 4, 0, 0, handle).event(codeSend+1, 0, 0, handle)
	}
	child := newRank(folder, 1, 300).event(0xa4002, 4711, 0).init(0, 1)
	closeRun(t, parent, child.event(codeRecv, 64, 0, 0, handle+1).event(codeRecv+1, 0, 0, 0, handle+1))
	trace, _ := load(t, folder)
	equal(t, "messages", append(sends(trace), receives(trace)...), []string{"0 1 0 4", "0 1 0 4"})
	equal(t, "child", trace.Defs.Text(trace.Defs.Processes.At(2).Name), "MPI Rank 0_0")
}

func TestMPIAsModule4(t *testing.T) {
	r := newRank(t.TempDir(), 0, 100)
	r.event(0x40010, 0, 1, -2, -1, uint64(0), -1).event(0x40011, world, uint64(1))
	r.event(0x40001, 8, 0, 3, world).event(0x40002, 0, 3, world).event(0x40001, 8, -1, 3, world).event(0x40002, -1, 3, world)
	r.event(0x41003, 99, -2, 3, world).event(0x41004, 0, -2, 3, world).event(0x40001, 1, 2)
	closeRun(t, r)
	trace, ledger := load(t, r.path)
	equal(t, "messages", append(sends(trace), receives(trace)...), []string{"0 0 3 8", "0 0 3 8"})
	equal(t, "events of another length", testkit.Noted(ledger, "unknown-event"), 1)
}

func TestBareFilesArePoints(t *testing.T) {
	r := newRank(t.TempDir(), 0, 5)
	closeRun(t, r.event(4).event(0x300, "hello").event(0x400, 7))
	trace, _ := load(t, r.path)
	var got []string
	for i := range trace.Events {
		e := &trace.Events[i]
		got = append(got, fmt.Sprint(e.Kind, " ", naming.Region(trace.Defs, e.Call().Region)))
		for _, attr := range trace.Attrs(e) {
			got = append(got, string(trace.Bytes(attr.Value)))
		}
	}
	equal(t, "points", got, []string{"Point LiTL event 0x4", "Point LiTL event 0x300", "hello", "Point LiTL event 0x400", "\x07\x00\x00\x00"})
}

func TestCorpusOfLiTLIsCopiedWhole(t *testing.T) {
	for _, path := range testkit.Corpus(t, "eztrace/litl-*/*") {
		if strings.HasSuffix(path, "expected") || strings.Contains(path, "overrun") {
			continue
		}
		copied, ledger := save(t, openTrace(t, formats.OpenOptions{}, path), "copy.litl")
		equal(t, path, recorded(t, copied), recorded(t, path))
		equal(t, path+": loss", ledger.HasLoss(), false)
		if trace, _ := load(t, path); !strings.Contains(path, "archive") {
			events := 0
			eachEvent(t, []string{path}, func(int, int, uint64, *litl.Event) { events++ })
			equal(t, path+": points", len(trace.Events), events)
		}
	}
}

func TestDamageIsReportedAndSalvaged(t *testing.T) {
	for name, c := range map[string]struct {
		harm func(path string) error
		want string
	}{
		"missing":         {os.Remove, "the file of rank 2 is missing"},
		"cut":             {func(path string) error { return os.Truncate(path, 1000) }, "rank_2: offset 9"},
		"cut before Init": {func(path string) error { return os.Truncate(path, 500) }, "rank_2: offset"},
		"cut in header":   {func(path string) error { return os.Truncate(path, 200) }, "ends within its header"},
	} {
		folder := t.TempDir()
		succeed(t, os.CopyFS(folder, os.DirFS(bundled(t, "mpi-blocking"))))
		succeed(t, c.harm(rankFiles(folder)[2]))
		_, err := formats.Open(t.Context(), formats.OpenOptions{}, folder)
		if _, ok := errors.AsType[*model.DamageError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		source := openTrace(t, formats.OpenOptions{Salvage: true}, folder)
		path, ledger := save(t, source, "saved")
		trace, _ := load(t, path)
		checkTruth(t, "", trace)
		if !ledger.HasLoss() || trace.Defs.Processes.Len() != 4 || len(sends(trace)) < 18 {
			t.Errorf("%s: %d processes, %d sends, %v", name, trace.Defs.Processes.Len(), len(sends(trace)), ledger.Notes())
		}
	}
}

func TestChoiceOfFiles(t *testing.T) {
	files := rankFiles(bundled(t, "mpi-blocking"))
	_, ledger := load(t, files[1])
	equal(t, "ranks left out", testkit.Noted(ledger, "ranks-left-out"), 3)
	other := rankFiles(bundled(t, "mpi-comm"))[0]
	if _, err := formats.Open(t.Context(), formats.OpenOptions{}, append(files, other)...); err == nil || !strings.Contains(err.Error(), "both hold rank 0") {
		t.Errorf("two runs: %v", err)
	}
}
