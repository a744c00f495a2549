package vtf3_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var endings = []string{"t.vtf", "t.bvt"}

func casePath(t *testing.T, name string) string {
	return testkit.Must(filepath.Glob(testkit.Repo(t, "testdata", "cases", name, "*.otf*")))[0]
}

// exclusive returns the nanoseconds of each region of a trace.
func exclusive(t *testing.T, path string) map[string]uint64 {
	times := map[string]uint64{}
	for _, region := range testkit.Must(analysis.Stats(t.Context(), openPath(t, path), convert.Options{})).Regions {
		times[region.Name] = region.Exclusive
	}
	return times
}

// callsIn returns the calls that a VTF3 file spells, in the order of their ends.
func callsIn(t *testing.T, path string) (calls []string) {
	begins := map[string][]string{}
	for _, line := range story(t, openPath(t, path)) {
		words := strings.SplitN(line, " ", 4)
		time, cpu := words[0], words[1]
		if words[2] == "Enter" {
			begins[cpu] = append(begins[cpu], time)
			continue
		}
		depth := len(begins[cpu]) - 1
		calls = append(calls, fmt.Sprintf("%s %s-%s depth %d", words[3], begins[cpu][depth], time, depth))
		begins[cpu] = begins[cpu][:depth]
	}
	return calls
}

func TestCallsKeepTheirMeaning(t *testing.T) {
	for _, c := range []struct {
		name, code string
		calls      []string
	}{
		{"hung-rank", "call-not-closed", []string{"MPI_Recv 100-1000 depth 1", "main 0-1000 depth 0"}},
		{"open-calls", "call-not-closed", []string{"main 0-1000 depth 0"}},
		{"leave-renamed", "call-renamed", []string{" 0-100 depth 0", " 1000-1100 depth 0", " 2000-2100 depth 0", " 3000-3100 depth 0"}},
		{"task-switch", "call-resumed", []string{"taskB 400-900 depth 0", "parallel 900-1000 depth 0"}},
		{"wrapped-time-first", "time-wild", []string{"b 3000-4000 depth 0"}},
	} {
		for _, ending := range endings {
			source := casePath(t, c.name)
			written, ledger := convertPath(t, source, ending)
			what := c.name + " as " + ending
			same(t, what+": exclusive times", exclusive(t, written), exclusive(t, source))
			same(t, what+": has the note "+c.code, testkit.Noted(ledger, c.code) > 0, true)
			calls := callsIn(t, written)
			for _, want := range c.calls {
				if !slices.ContainsFunc(calls, func(call string) bool { return strings.HasSuffix(call, want) }) {
					t.Errorf("%s: no %q in %q", what, want, calls)
				}
			}
		}
	}
}

func TestSuspendedTasksGainNoTime(t *testing.T) {
	written, _ := convertPath(t, casePath(t, "task-switch"), "t.vtf")
	same(t, "exclusive times", exclusive(t, written), map[string]uint64{"taskB": 580, "parallel": 200, "taskA": 180, "yield": 40})
}

func TestOverlapIsCutAndNoted(t *testing.T) {
	for _, ending := range endings {
		written, ledger := convertPath(t, casePath(t, "kernel-overlap"), ending)
		same(t, "kernels", callsIn(t, written)[:3], []string{"k2 195-200 depth 1", "k1 100-200 depth 0", "k3 595-900 depth 0"})
		same(t, "calls cut", testkit.Noted(ledger, "call-cut"), 1)
		same(t, "is a loss", ledger.HasLoss(), true)
	}
}

func TestOnlyACopyKeepsFaultyCalls(t *testing.T) {
	const file = `NCPUS 1
1 EXCHANGE ON CPUID 1 UPTO "NOACT" CLUSTER 0
2 EXCHANGE ON CPUID 1 DOWNTO "A" 1 CLUSTER 0`
	copied, ledger := encode(t, vtf3.ASCII, open(t, file))
	same(t, "events of the copy", eventLines(copied), eventLines(file))
	noLoss(t, ledger)

	trace := testkit.NewTrace(1)
	trace.Call(model.Leave, 1, 0, "stray")
	trace.Call(model.Enter, 1, 1, "open")
	mended, ledger := encode(t, vtf3.ASCII, trace)
	same(t, "events from another format", story(t, open(t, mended)), []string{"0 1 Enter open", "0 1 Leave open"})
	same(t, "strays", testkit.Noted(ledger, "call-not-entered"), 1)
}

func TestUpFromEndsItsOwnCall(t *testing.T) {
	source := open(t, `NCPUS 1
DEFSTATE 1 ACT 1 "outer"
DEFSTATE 2 ACT 1 "inner"
1 EXCHEXT CPU 1 DOWNTO 1
2 EXCHEXT CPU 1 DOWNTO 2
3 EXCHEXT CPU 1 UPFROM 1
4 EXCHANGE ON CPUID 1 UPTO "NOACT" CLUSTER 0`)
	same(t, "story", story(t, source), []string{"1 1 Enter outer", "2 1 Enter inner", "3 1 Leave outer", "4 1 Leave inner"})
}

func TestFlatExchangeReturnsFromAnyDepth(t *testing.T) {
	const depth = 2000
	var file strings.Builder
	file.WriteString("NCPUS 1\n")
	for state := range depth {
		fmt.Fprintf(&file, "1 EXCH 1 1 1 A %d\n", state+1)
	}
	file.WriteString("2 EXCH 1 1 1 A 1\n")
	same(t, "leaves", strings.Count(strings.Join(story(t, open(t, file.String())), "\n"), "Leave"), depth-1)
}

func TestCancelledSendIsNoMessage(t *testing.T) {
	for _, ending := range endings {
		written, ledger := convertPath(t, casePath(t, "cancelled-send"), ending)
		var got []string
		trace, _ := load(t, openPath(t, written))
		for i := range trace.Events {
			e := &trace.Events[i]
			got = append(got, fmt.Sprint(e.Time, " ", e.Kind, " ", e.Message().Bytes))
		}
		same(t, "messages", got, []string{"5000 Send 8", "5100 Recv 8", "6000 Send 16", "6100 Recv 16"})
		same(t, "cancelled", testkit.Noted(ledger, "send-cancelled"), 1)
	}
}

func TestLostPostingOrderIsNoted(t *testing.T) {
	_, ledger := convertPath(t, casePath(t, "irecv-order"), "t.vtf")
	same(t, "receives", testkit.Noted(ledger, "posting-order-lost"), 1)
}

// matched counts the messages whose halves name each other's CPU, as VTF3's readers match them.
func matched(t *testing.T, source model.Source) (whole, halves int) {
	type channel struct {
		from, to model.Ref[model.Location]
		comm     model.Ref[model.Comm]
		tag      uint32
	}
	sends := map[channel]int{}
	receives := map[channel]int{}
	trace, _ := load(t, source)
	for i := range trace.Events {
		e := &trace.Events[i]
		m := e.Message()
		switch e.Kind {
		case model.Send:
			sends[channel{e.Location, m.Peer, m.Comm, m.Tag}]++
			halves++
		case model.Recv:
			receives[channel{m.Peer, e.Location, m.Comm, m.Tag}]++
			halves++
		}
	}
	for c, count := range sends {
		whole += min(count, receives[c])
	}
	return whole, halves - 2*whole
}

func TestMessagesOfThreadsStayMatched(t *testing.T) {
	path := testkit.Corpus(t, "otf2/scorep8-mpi-openmp/*.otf2")[0]
	for _, ending := range endings {
		written, ledger := convertPath(t, path, ending)
		whole, halves := matched(t, openPath(t, written))
		same(t, "whole messages and halves", []int{whole, halves}, []int{6, 0})
		same(t, "the move is noted", testkit.Noted(ledger, "moved-to-rank") > 0, true)
	}
}

func TestACopyLeavesThreadsAsTheyAre(t *testing.T) {
	const file = "NCPUS 2\nCLKPERIOD 1e-06\nCPUSYM 131073 \"helper\"\nGLOBALOPTOKEN 1 \"MPI_Barrier\"\n" +
		"1 SENDMSG 7 FROM 1 TO 2 LEN 8\n2 RECVMSG 7 BY 65538 FROM 1 LEN 8\n3 SENDMSG 7 FROM 65538 TO 131073 LEN 8\n4 GLOBALOP 1 ON 65538 0 0 0 1\n"
	for _, format := range encodings {
		copied, ledger := encode(t, format, open(t, file))
		noLoss(t, ledger)
		again, _ := encode(t, vtf3.ASCII, open(t, copied))
		same(t, "the copy", again, file)
	}
}

func TestRootOnAnInterCommunicator(t *testing.T) {
	for _, ending := range endings {
		written, _ := convertPath(t, casePath(t, "intercomm-root"), ending)
		trace, _ := load(t, openPath(t, written))
		var roots []model.Ref[model.Location]
		for i := range trace.Events {
			roots = append(roots, trace.Events[i].Collective().Root)
		}
		// Rank 1 is location 2. Rank 0 is in the root's group, and takes no part.
		same(t, "roots", roots, []model.Ref[model.Location]{0, 2, 2, 2})
	}
}

func TestIoThatAnotherThreadCompletes(t *testing.T) {
	written, ledger := convertPath(t, casePath(t, "io-other-thread"), "t.vtf")
	same(t, "events", eventLines(contents(written)), []string{"100 FILEIOBEGIN WRITE ON CPUID 1 1 512", "900 FILEIOEND WRITE ON CPUID 1 1 512"})
	same(t, "moved", testkit.Noted(ledger, "moved-to-begin"), 1)
}

func TestWrappedTimeIsKeptOrNoted(t *testing.T) {
	path := casePath(t, "wrapped-time-last")
	text, ledger := convertPath(t, path, "t.vtf")
	same(t, "rounded in ASCII", testkit.Noted(ledger, "time-imprecise"), 0)
	same(t, "the last event", story(t, openPath(t, text))[5], "18446744073709530616 1 Leave b")
	binary, ledger := convertPath(t, path, "t.bvt")
	same(t, "rounded in binary", testkit.Noted(ledger, "time-imprecise"), 1)
	same(t, "the other events", story(t, openPath(t, binary))[:5], story(t, openPath(t, text))[:5])
}

func TestNoValueIsClampedSilently(t *testing.T) {
	const huge = 1<<53 + 1
	for _, format := range encodings {
		trace := testkit.NewTrace(2)
		trace.Message(model.Send, 1, 0, 2, 0, math.MaxInt32+1)
		*trace.Add(model.Collective, 1, 1).Collective() = model.CollectiveArgs{
			Op: model.OpBarrier, Comm: 1, Rank: model.NoRank, Sent: huge, Received: huge, Duration: huge,
		}
		file, ledger := encode(t, format, trace)
		same(t, format.Name+": sizes", testkit.Noted(ledger, "size-clamped"), 3)
		back, _ := load(t, open(t, file))
		isRounded := back.Events[1].Collective().Duration != huge
		same(t, format.Name+": a rounded duration is noted", testkit.Noted(ledger, "time-imprecise") > 0, isRounded)
	}
}
