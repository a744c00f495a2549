package otf_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// These tests follow the rules of docs/meaning.md into and out of OTF.

func casePath(t *testing.T, name string) string { return testkit.Repo(t, "testdata", "cases", name) }

// caseAsOTF converts a case, and returns the master file.
func caseAsOTF(t *testing.T, name string) (string, *model.Ledger) {
	t.Helper()
	return encode(t, open(t, casePath(t, name)), "otf", nil, convert.Options{})
}

// found returns the groups of each match in a tool's text, joined by blanks.
func found(text, pattern string) []string {
	var all []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		all = append(all, strings.Join(match[1:], " "))
	}
	return all
}

// printedCalls returns the enters and leaves of a process as "time kind function".
func printedCalls(t *testing.T, path string, process int) []string {
	t.Helper()
	return found(otfprint(t, path), fmt.Sprintf(`(\d+) (Enter|Leave): function (\d+), process %d,`, process))
}

// timesOf returns the inclusive and the exclusive time of each region.
func timesOf(t *testing.T, path string) (inclusive, exclusive map[string]uint64) {
	t.Helper()
	inclusive = map[string]uint64{}
	exclusive = map[string]uint64{}
	for _, region := range testkit.Must(analysis.Stats(t.Context(), open(t, path), convert.Options{})).Regions {
		inclusive[region.Name] = region.Inclusive
		exclusive[region.Name] = region.Exclusive
	}
	return inclusive, exclusive
}

func expectNoFindings(t *testing.T, path string) {
	t.Helper()
	if check := testkit.Must(analysis.Check(t.Context(), open(t, path), convert.Options{})); len(check.Findings) > 0 {
		t.Errorf("%s: %+v", path, check.Findings)
	}
}

func TestCallsLastAsLongInOTF(t *testing.T) {
	for name, want := range map[string]map[string]uint64{
		"kernel-overlap": {"main": 1000, "k1": 100, "k2": 405, "k3": 305},
		"hung-rank":      {"main": 2000, "MPI_Recv": 900},
		"leave-renamed":  {"task": 300, "other": 100},
	} {
		t.Run(name, func(t *testing.T) {
			path, _ := caseAsOTF(t, name)
			inclusive, _ := timesOf(t, path)
			expectEqual(t, inclusive, want)
		})
	}
}

func TestOpenCallsEndWithTheTraceInAnyLayout(t *testing.T) {
	original := casePath(t, "open-calls")
	divided := copied(t, original, map[string]string{"otf-streams": "2"})
	expectEqual(t, filesOf(t, divided)["otf"], "1:1\n2:2\n")
	archive := converted(t, divided, "otf2")
	for _, path := range []string{original, divided, archive, converted(t, archive, "otf")} {
		inclusive, _ := timesOf(t, path)
		expectEqual(t, inclusive, map[string]uint64{"main": 2000, "work": 10})
	}
	// A copy keeps its records, so the call is still open there.
	expectEqual(t, printedCalls(t, divided, 1), []string{"0 Enter 1", "10 Enter 2", "20 Leave 2"})
}

func TestSalvageSkipsAStrayLeave(t *testing.T) {
	salvaged := func(ending string) string {
		source := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{Salvage: true}, casePath(t, "stray-leave")))
		defer source.Close()
		path, _ := encode(t, source, ending, nil, convert.Options{Salvage: true})
		return path
	}
	master, archive := salvaged("otf"), salvaged("otf2")
	expectEqual(t, printedCalls(t, master, 1), []string{"0 Enter 1", "20 Enter 2", "30 Leave 2", "30 Leave 1"})
	expectEqual(t, found(testkit.Run(t, "otf2-print", "-Werror", archive), `(ENTER|LEAVE) +0 +(\d+) +Region: "(\w+)"`),
		[]string{"ENTER 0 main", "ENTER 20 work", "LEAVE 30 work", "LEAVE 30 main"})
}

func TestSuspendedTasksGainNoTimeInOTF(t *testing.T) {
	path, _ := caseAsOTF(t, "task-switch")
	_, exclusive := timesOf(t, path)
	expectEqual(t, exclusive, map[string]uint64{"taskB": 580, "parallel": 200, "taskA": 180, "yield": 40})
	expectNoFindings(t, path)
	expectToolsAccept(t, path)
}

func TestRealTasksKeepTheirProfileInOTF(t *testing.T) {
	for _, pattern := range []string{"scorep84/omp-tasks/*.otf2", "otf2/scorep1.3-openmp-tasks-xeonphi/*.otf2"} {
		archive := testkit.Corpus(t, pattern)[0]
		wantInclusive, wantExclusive := timesOf(t, archive)
		inclusive, exclusive := timesOf(t, converted(t, archive, "otf"))
		expectEqual(t, inclusive, wantInclusive)
		expectEqual(t, exclusive, wantExclusive)
	}
}

const printedMessage = `(\d+) (Send|Receive)Message: .* length (\d+),`

func TestACancelledSendIsNoMessageInOTF(t *testing.T) {
	path, ledger := caseAsOTF(t, "cancelled-send")
	expectEqual(t, testkit.Noted(ledger, "send-cancelled"), 1)
	expectEqual(t, found(otfprint(t, path), printedMessage), []string{"5000 Send 8", "5100 Receive 8", "6000 Send 16", "6100 Receive 16"})
}

// OTF has no record of a posting, so its readers go by the order of completion.
func TestAReceiveThatWasOvertakenKeepsItsSizeAndIsCounted(t *testing.T) {
	path, ledger := caseAsOTF(t, "irecv-order")
	expectEqual(t, testkit.Noted(ledger, "posting-order-lost"), 1)
	expectEqual(t, found(otfprint(t, path), printedMessage), []string{"100 Send 8", "200 Send 8000", "300 Receive 8000", "400 Receive 8"})
}

func TestTheRootOfAnInterCommunicatorNamesItself(t *testing.T) {
	path, _ := caseAsOTF(t, "intercomm-root")
	roots := found(otfprint(t, path), `BeginCollective: process (\d+), .* root (\d+),`)
	slices.Sort(roots)
	// Rank r is process r+1. Rank 0 only shares the root's group, and is not told who the root is.
	expectEqual(t, roots, []string{"1 0", "2 2", "3 2", "4 2"})
}

func TestACounterKeepsItsIntervalAndScale(t *testing.T) {
	path, _ := caseAsOTF(t, "counter-last")
	text := otfprint(t, path)
	expectText(t, text, `name "power", properties ABS/LAST/UNSIGNED8, group 0, unit "10^-3 W"`)
	expectEqual(t, found(text, `(\d+) Counter: .* value (\d+)`), []string{"1000 10000", "2000 200000", "3000 10000"})
	expectText(t, testkit.Run(t, "otf2-print", "-Werror", "-G", converted(t, path, "otf2")),
		`Mode: ABSOLUTE_LAST, Value Type: UINT64, Base: DECIMAL, Exponent: -3, Unit: "W"`)
}

func TestScopesOfOneNameStayApart(t *testing.T) {
	path, ledger := caseAsOTF(t, "scopes-same-name")
	expectEqual(t, testkit.Noted(ledger, "counter-per-scope"), 4)
	text := otfprint(t, path)
	expectText(t, text, `counter 2, name "power (node/package 0/core 0)"`, `counter 3, name "power (node/package 1/core 0)"`)
	expectEqual(t, found(text, `(\d+) Counter: process 2, counter (\d+), value (\d+)`), []string{"100 2 10", "100 3 90", "200 2 10", "200 3 90"})
}

func TestAnotherThreadMayCompleteAWrite(t *testing.T) {
	path, _ := caseAsOTF(t, "io-other-thread")
	text := otfprint(t, path)
	expectEqual(t, found(text, `(\d+) (Begin|End)FileOperation: process (\d+),.* matching ID (\d+),`), []string{"100 Begin 1 1", "900 End 1 1"})
	expectText(t, text, "operation WRITE, flags ASYNC, bytes 512")
}

func TestFailedWritesMoveNoBytesInOTF(t *testing.T) {
	text := otfprint(t, converted(t, testkit.Corpus(t, "scorep84/io/*.otf2")[0], "otf"))
	expectEqual(t, found(text, `operation (\w+), flags IOFAILED, bytes (\d+)`), []string{"WRITE 0", "WRITE 0"})
	expectEqual(t, found(text, `bytes (777|999),`), nil)
}

// VampirTrace gives each rank's failed write the size 2^32-1.
func TestFailedWritesMoveNoBytesInOTF2(t *testing.T) {
	archive := converted(t, testkit.Corpus(t, "otf/vt513-mpiio-darray/*.otf")[0], "otf2")
	text := testkit.Run(t, "otf2-print", "-Werror", archive)
	expectEqual(t, found(text, `Bytes \w+: (4294967295)`), nil)
	const failed = `IO_OPERATION_BEGIN +(\d+) .*/dev/infiniband.* Mode: WRITE, .* Bytes Request: 0,`
	expectEqual(t, slices.Sorted(slices.Values(found(text, failed))), []string{"0", "1", "2", "3"})
}

func TestAWildTimeHarmsOnlyItsEvent(t *testing.T) {
	first, ledger := caseAsOTF(t, "wrapped-time-first")
	expectEqual(t, ledger.HasLoss(), true)
	last, _ := caseAsOTF(t, "wrapped-time-last")
	expectEqual(t, printedCalls(t, first, 1), []string{"3000 Enter 1", "3000 Leave 1", "4000 Enter 2", "5000 Leave 2"})
	expectEqual(t, printedCalls(t, last, 1), []string{"2000 Enter 1", "3000 Leave 1", "4000 Enter 2", "18446744073709531616 Leave 2"})
	for _, path := range []string{first, last} {
		expectEqual(t, printedCalls(t, path, 2), []string{"1000 Enter 1", "6000 Leave 1"})
	}
}

func TestNoValueIsClampedSilently(t *testing.T) {
	for code, add := range map[string]func(in *testkit.Trace){
		"size-clamped":           func(in *testkit.Trace) { in.Add(model.Collective, 1, 1).Collective().Sent = 1 << 32 },
		"time-moved":             func(in *testkit.Trace) { in.Message(model.Send, 1, math.MaxUint64, 1, 0, 1) },
		"file-operation-clamped": func(in *testkit.Trace) { in.Add(model.FileOperation, 1, 1).File().Flags = 1 << 31 },
		"direction-clamped":      func(in *testkit.Trace) { in.Add(model.Transfer, 1, 1).Transfer().Direction = model.TransferGet + 1 },
		"date-out-of-range":      func(in *testkit.Trace) { in.Defs.Clock.Wall = in.Defs.Clock.Wall.AddDate(1900, 0, 0) },
		"time-range-clamped": func(in *testkit.Trace) {
			in.Defs.Clock = model.Clock{Resolution: 1, Start: 2, Length: math.MaxUint64, HasRange: true}
		},
	} {
		t.Run(code, func(t *testing.T) {
			in := testkit.NewTrace(1)
			add(in)
			_, ledger := encode(t, in, "otf", nil, convert.Options{})
			expectEqual(t, testkit.Noted(ledger, code), 1)
			expectEqual(t, ledger.HasLoss(), true)
		})
	}
}

func TestATimeRangeBelongsToItsStream(t *testing.T) {
	original := casePath(t, "otf-stream-ranges")
	twin, archive := copied(t, original, nil), converted(t, original, "otf2")
	for _, path := range []string{original, twin, archive} {
		expectNoFindings(t, path)
	}

	// The range of one stream says nothing about a stream that declares none.
	partial := files{"otf": "1:1\n2:2\n", "0.def": lines(`DTR3e8 | DP1NM"a" | DP2NM"b" | DF1G0NM"f"`), "1.def": lines("DTRG1T2"),
		"1.events": lines("1 | *1 | E1 | 2 | *1 | L1"), "2.events": lines("8 | *2 | E1 | 9 | *2 | L1")}
	expectNoFindings(t, partial.write(t))

	expectEqual(t, found(otfprint(t, twin), `DefTimeRange: stream (\d+), \[(\d+), (\d+)\]`), []string{"0 100 9000"})
	expectText(t, testkit.Run(t, "otf2-print", "-Werror", "-G", archive), "Global Offset: 100, Length: 8900")
}
