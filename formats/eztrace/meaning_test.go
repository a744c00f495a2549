package eztrace_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// translated writes a case as rank files. It returns what is read back, and what is left for
// EZTrace's own tools.
func translated(t *testing.T, name string) (back, native *testkit.Trace, ledger *model.Ledger) {
	path, ledger := save(t, openTrace(t, formats.OpenOptions{}, testkit.Repo(t, "testdata", "cases", name)), "out")
	back, _ = load(t, path)
	native, _ = load(t, withoutExtensions(t, path))
	return back, native, ledger
}

// calls lists the first location's enters as "+name time" and leaves as "-name time".
func calls(trace *testkit.Trace) (list []string) {
	for _, e := range trace.Events {
		sign := map[model.Kind]string{model.Enter: "+", model.Leave: "-"}[e.Kind]
		if sign != "" && e.Location == 1 {
			list = append(list, fmt.Sprint(sign, naming.Region(trace.Defs, e.Call().Region), " ", e.Time))
		}
	}
	return list
}

func samples(trace *testkit.Trace) (list []uint64) {
	for i, e := range trace.Events {
		if e.Kind == model.MetricSample {
			list = append(list, trace.Values(&trace.Events[i])[0].Bits)
		}
	}
	return list
}

// recordedSamples lists the values in the PAPI events of rank files.
func recordedSamples(t *testing.T, folder string) (list []uint64) {
	eachEvent(t, rankFiles(folder), func(_, _ int, _ uint64, e *litl.Event) {
		if e.Code == wire.CodeCounterSample {
			value := wire.Fields(e.Data[4:])
			list = append(list, value.Word())
		}
	})
	return list
}

func TestPipelineAndNotDecoderMendsCalls(t *testing.T) {
	const barrier = 0x20060
	for name, c := range map[string]struct {
		record func(*rank)
		want   []string
		closed []string // what pairing adds at the end
	}{
		"a rank hangs": {func(r *rank) { r.event(codeRecv, 8, 1, 0, world) }, []string{"+MPI_Recv 100"}, []string{"-MPI_Recv 100"}},
		"the thread ends": {
			func(r *rank) { r.event(codeEnter, "f").at(200).event(wire.CodeThreadEnd) },
			[]string{"+f 100"}, []string{"-f 200"},
		},
		"calls overlap": {
			func(r *rank) {
				r.event(barrier, world).event(codeEnter, "f").at(200).event(barrier+1, world).at(300).event(codeLeave)
			},
			[]string{"+pthread_barrier_wait 100", "+f 100", "-pthread_barrier_wait 200", "-f 300"}, nil,
		},
		"another thread takes the slot": {
			func(r *rank) {
				r.event(codeEnter, "f").at(200).event(wire.CodeThreadEnd).at(300).event(wire.CodeThreadStart).event(codeLeave)
			},
			[]string{"+f 100"}, []string{"-f 200"},
		},
		"an exit without an entry": {func(r *rank) { r.event(codeEnter, "f").event(barrier+1, world) }, []string{"+f 100"}, []string{"-f 100"}},
	} {
		r := newRank(t.TempDir(), 0, 100)
		c.record(r)
		closeRun(t, r)
		trace, _ := load(t, r.path)
		equal(t, name, calls(trace), c.want)
		equal(t, name+", paired", calls(paired(t, trace)), append(c.want, c.closed...))
		copied, _ := save(t, openTrace(t, formats.OpenOptions{}, r.path), "copy")
		equal(t, name+", copied", recorded(t, rankFiles(copied)...), recorded(t, r.path))
	}
}

func TestCallWithoutExitEndsWithItsCaller(t *testing.T) {
	r := newRank(t.TempDir(), 0, 100)
	r.event(codeEnter, "f").event(codeRecv, 8, 1, 0, world).at(200).event(codeLeave).at(300).event(wire.CodeThreadEnd)
	closeRun(t, r)
	trace := paired(t, openTrace(t, formats.OpenOptions{}, r.path))
	equal(t, "calls", calls(trace), []string{"+f 100", "+MPI_Recv 100", "-MPI_Recv 200", "-f 200"})
}

func TestCasesReadBackAsRecorded(t *testing.T) {
	for _, name := range []string{
		"kernel-overlap", "hung-rank", "open-calls", "leave-renamed", "task-switch", "intercomm-root", "io-other-thread", "wrapped-time-last",
	} {
		want, _ := load(t, testkit.Repo(t, "testdata", "cases", name))
		back, _, ledger := translated(t, name)
		equal(t, name, story(back), story(want))
		equal(t, name+": loss", ledger.HasLoss(), false)
	}
}

func TestConverterSeesOverlapsCut(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Call(model.Enter, 1, 10, "main")
	trace.Call(model.Enter, 1, 20, "a")
	trace.Call(model.Enter, 1, 30, "b")
	trace.Call(model.Leave, 1, 40, "a")
	trace.Call(model.Leave, 1, 50, "b")
	trace.Call(model.Leave, 1, 60, "main")
	path, ledger := save(t, trace, "out")
	back, _ := load(t, path)
	native, _ := load(t, withoutExtensions(t, path))
	equal(t, "read back", calls(back), calls(trace))
	equal(t, "native", calls(native), []string{"+main 10", "+a 20", "+b 30", "-b 40", "-a 40", "-main 60"})
	equal(t, "cuts", testkit.Noted(ledger, "call-mended-for-converter"), 1)
}

func TestConverterSeesOnlyTheRunningTask(t *testing.T) {
	_, native, _ := translated(t, "task-switch")
	var timer relate.Timer[struct{}]
	exclusive := map[string]uint64{}
	for _, e := range native.Events {
		switch e.Kind {
		case model.Enter:
			timer.Enter(e.Call().Region, e.Time, struct{}{})
		case model.Leave:
			call, _ := timer.Leave(e.Call(), e.Time)
			exclusive[naming.Region(native.Defs, call.Region)] += call.Exclusive
		}
	}
	equal(t, "exclusive", exclusive, map[string]uint64{"taskB": 580, "parallel": 200, "taskA": 180, "yield": 40})
}

func TestOpenCallsOfOtherFormatsEnd(t *testing.T) {
	back, native, _ := translated(t, "hung-rank")
	for _, got := range [][]string{calls(paired(t, back)), calls(native)} {
		if !slices.Contains(got, "+MPI_Recv 100") || !slices.Contains(got, "-MPI_Recv 1000") {
			t.Errorf("got %q", got)
		}
	}
}

func TestReceivesAreWrittenInTheOrderOfPosting(t *testing.T) {
	back, native, _ := translated(t, "irecv-order")
	want := []string{"0 1 0 8000", "0 1 0 8"}
	equal(t, "read back", receives(back), want)
	equal(t, "native", receives(native), want)
}

func TestCancelledSendIsNoMessage(t *testing.T) {
	back, native, _ := translated(t, "cancelled-send")
	want := []string{"0 1 7 8", "0 1 7 16"}
	equal(t, "read back", receives(back), want)
	equal(t, "native", append(sends(native), receives(native)...), append(want, want...))

	trace, _ := load(t, bundled(t, "mpi-cancel"))
	path, _ := save(t, forget(trace), "out")
	native, _ = load(t, withoutExtensions(t, path))
	equal(t, "recording", sorted(sends(native)), sorted(receives(trace)))
}

func TestRootsOfAnIntercommunicator(t *testing.T) {
	const comm, mpiRoot, bcast = uint64(0x99), -4, wire.CodeCollectiveEntry + 1
	folder, ranks := newRun(t, 4)
	for i, r := range ranks {
		first := i / 2 * 2
		r.event(wire.CodeNewComm, comm, 2).event(wire.CodeCommMember, first).event(wire.CodeCommMember, first+1)
		root := []int{wire.ProcNull, mpiRoot, 1, 1}[i]
		r.event(bcast, comm, 2, i%2, root, 8).event(wire.CodeCollectiveExit+1, comm, 2, i%2)
	}
	// Only a message shows that the two groups belong together.
	ranks[0].event(codeSend, 4, 1, 0, comm).event(codeSend+1, 1, 0, comm)
	ranks[3].event(codeRecv, 4, 0, 0, comm).event(codeRecv+1, 0, 0, 0, comm)
	closeRun(t, ranks...)
	trace, _ := load(t, folder)
	var got []model.CollectiveArgs
	for _, e := range trace.Events {
		if c := e.Collective(); e.Kind == model.CollectiveEnd {
			got = append(got, model.CollectiveArgs{Root: c.Root, Rank: c.Rank, Sent: c.Sent, Received: c.Received})
		}
	}
	other := model.CollectiveArgs{Root: 2, Rank: 1, Received: 8}
	equal(t, "roots", got, []model.CollectiveArgs{{Rank: model.RootThisGroup}, {Root: 2, Rank: model.RootSelf, Sent: 8}, other, other})
}

func TestPAPICountersRise(t *testing.T) {
	trace, _ := load(t, bundled(t, "papi"))
	want := []uint64{3336, 78849, 145354, 219612, 293010}
	equal(t, "mode", trace.Defs.Counters.At(1).Mode, model.CounterAccumulated|model.CounterSinceStart)
	equal(t, "read", samples(trace), want)
	for _, format := range []string{"eztrace", "other"} {
		trace.Defs.Header.Format = format
		path, _ := save(t, trace, "out")
		back, _ := load(t, path)
		equal(t, format+": written", recordedSamples(t, path), []uint64{3336, 75513, 66505, 74258, 73398})
		equal(t, format+": read back", samples(back), want)
	}
}

func TestLevelsAreWrittenAsTheyAre(t *testing.T) {
	trace, _ := load(t, bundled(t, "memory"))
	path, _ := save(t, forget(trace), "out")
	equal(t, "samples", recordedSamples(t, path), samples(trace))
	equal(t, "count", len(samples(trace)), 22)
}

func TestOnlyIOWithoutADescriptorFails(t *testing.T) {
	const write = 0x30210
	r := newRank(t.TempDir(), 0, 100)
	for _, fd := range []int{3, -1} {
		r.event(write, fd, world, uint64(777)).event(write+1, fd, world, uint64(777))
	}
	closeRun(t, r)
	trace, _ := load(t, r.path)
	var moved []uint64
	for _, e := range trace.Events {
		if e.Kind == model.IoOperationComplete {
			moved = append(moved, e.Io().Bytes)
		}
	}
	equal(t, "bytes", moved, []uint64{777, model.UnknownBytes})

	path, _ := save(t, trace, "out.otf")
	trace, _ = load(t, path)
	var results []string
	for _, e := range trace.Events {
		if e.Kind == model.FileEnd {
			results = append(results, fmt.Sprint(e.File().Bytes, e.File().Flags&model.FileIsFailed != 0))
		}
	}
	equal(t, "bytes and failures in OTF", results, []string{"777 false", "0 true"})
}

func TestWildTimeHarmsOnlyItsEvent(t *testing.T) {
	back, _, ledger := translated(t, "wrapped-time-first")
	equal(t, "wrapped", calls(back), []string{"+a 3000", "-a 3000", "+b 4000", "-b 5000"})
	equal(t, "wrapped: noted", testkit.Noted(ledger, "time-wild"), 1)

	trace := testkit.NewTrace(1)
	for _, time := range []uint64{10, 1e15, 30, 40} {
		trace.Call(model.Point, 1, time, "p")
	}
	path, _ := save(t, trace, "out")
	back, _ = load(t, path)
	var times []uint64
	for _, e := range back.Events {
		times = append(times, e.Time)
	}
	equal(t, "spike", times, []uint64{10, 30, 30, 40})
}

func TestNothingIsClampedSilently(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.Defs.Clock.Resolution = 1e6
	trace.Message(model.Send, 1, 1, 2, 1<<31, 1<<40)
	sample := trace.Add(model.MetricSample, 1, 2)
	counter := trace.Defs.Counters.Add(model.Counter{Mode: model.CounterAbsolute, Type: model.TypeFloat64})
	sample.Metric().Metric = trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}})
	trace.SetValues(sample, []model.Value{{Type: model.TypeFloat64, Bits: math.Float64bits(-2.5)}})
	trace.Call(model.Point, 1, 1<<62, `"`)
	path, ledger := save(t, trace, "out")
	for _, code := range []string{
		"size-clamped-for-converter", "tag-cut-for-converter", "value-changed-for-converter", "name-changed-for-converter", "time-clamped",
	} {
		equal(t, code, testkit.Noted(ledger, code), 1)
	}
	back, _ := load(t, path)
	equal(t, "the first time", back.Events[0].Time, 1000)
}
