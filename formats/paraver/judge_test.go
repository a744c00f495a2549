package paraver_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/fileio"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// The judge is paramedir, the command-line form of Paraver.

// interval is a line of its output.
type interval struct {
	thread        string
	start, length uint64
	value         float64
}

// intervals reads an output without its zeros. A view whose events are absent has no file.
func intervals(path string) (all []interval) {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	for line := range strings.Lines(string(testkit.Must(io.ReadAll(testkit.Must(fileio.Decompress(file)))))) {
		fields := strings.Fields(line)
		if len(fields) != 4 || line[0] == '#' {
			continue
		}
		number := func(i int) float64 { return testkit.Must(strconv.ParseFloat(fields[i], 64)) }
		if number(3) != 0 {
			all = append(all, interval{fields[0], uint64(number(1)), uint64(number(2)), number(3)})
		}
	}
	return all
}

// judged is what paramedir's views of MPI calls and of sends show.
type judged struct {
	calls []string // "start length name"
	sends int
}

func judgedBy(calls, sends string) (j judged) {
	for _, call := range intervals(calls) {
		j.calls = append(j.calls, fmt.Sprint(call.start, call.length, " ", wire.MPIName(uint64(call.value))))
	}
	byThread := map[string]int{}
	for _, count := range intervals(sends) {
		j.sends += int(count.value) - byThread[count.thread]
		byThread[count.thread] = int(count.value)
	}
	return j
}

// tally goes through the calls of a trace in nanoseconds.
func tally(trace *testkit.Trace) (j judged, calls int, running uint64) {
	stacks := make([]relate.Stack[uint64], trace.Defs.Locations.Len()+1)
	for i := range trace.Events {
		switch e := &trace.Events[i]; e.Kind {
		case model.Send:
			j.sends++
		case model.Enter:
			calls++
			stacks[e.Location].Enter(e.Call().Region, e.Time)
		case model.Leave:
			call, _ := stacks[e.Location].Leave(e.Call().Region)
			if name := naming.Region(trace.Defs, call.Region); name == "Running" {
				running += e.Time - call.Value
			} else if naming.IsMPI(name) {
				j.calls = append(j.calls, fmt.Sprint(call.Value, e.Time-call.Value, " ", name))
			}
		}
	}
	return j, calls, running
}

func (j judged) want(t *testing.T, judge judged) {
	t.Helper()
	testkit.SameItems(t, "MPI calls", judge.calls, j.calls)
	if j.sends != judge.sends {
		t.Errorf("%d sends, and the judge has %d", j.sends, judge.sends)
	}
}

func readStates(t *testing.T, path string) (*testkit.Trace, *model.Ledger) {
	trace, ledger, err := tryRead(t, formats.OpenOptions{Options: map[string]string{"paraver-calls": "states"}}, path)
	testkit.NoError(t, err)
	return trace, ledger
}

func TestCorpusAgainstStoredOutput(t *testing.T) {
	testkit.Oracle(t)
	type counts struct {
		threads, states, mpiCalls, sends int
		running                          uint64
	}
	for name, want := range map[string]counts{
		"mpi-messages-papi": {2, 6985, 3488, 1156, 22_913_392_367}, "cut-two-applications": {20, 4280, 2140, 484, 11_795_065_899},
		"compss-tasks": {8, 58, 0, 20, 0}, "mpi-two-nodes-2024": {8, 95, 48, 0, 3_833_256_661}, "openmp-24-threads": {24, 558, 0, 0, 29_591_436_751},
	} {
		t.Run(name, func(t *testing.T) {
			dir := testkit.Corpus(t, "paraver/"+name)[0]
			trace, ledger := read(t, dir)
			ours, _, _ := tally(trace)
			ours.want(t, judgedBy(filepath.Join(dir, "judge", "mpi.tsv.gz"), filepath.Join(dir, "judge", "sends.tsv.gz")))
			asStates, stateLedger := readStates(t, dir)
			_, states, running := tally(asStates)
			if testkit.Noted(stateLedger, "negative-duration") == 24 { // the judge's sum is of no use then
				running = 0
			}
			got := counts{trace.Defs.Locations.Len(), states, len(ours.calls), ours.sends, running}
			if got != want || testkit.Noted(ledger, "states-as-calls") != int64(states) || ledger.HasLoss() {
				t.Errorf("got %+v, want %+v; notes %+v", got, want, ledger.Notes())
			}
			write(t, trace)
		})
	}
}

// paramedir runs views on a trace, and returns their outputs. No distribution has the program, so
// its absence is no failure anywhere.
func paramedir(t *testing.T, trace string, views ...string) (outputs []string) {
	t.Helper()
	if _, err := exec.LookPath("paramedir"); err != nil {
		t.Skip("paramedir is not installed")
	}
	args := []string{trace}
	for _, view := range views {
		outputs = append(outputs, filepath.Join(t.TempDir(), "out.csv"))
		args = append(args, view, outputs[len(outputs)-1])
	}
	// It reports a bad record only on standard error.
	if result := testkit.Try(t, "", "paramedir", args...); result.Err != nil || strings.Contains(result.Stderr, "record") {
		t.Fatalf("%+v", result)
	}
	return outputs
}

func view(t *testing.T, name string) string {
	return testkit.Corpus(t, "paraver/views/"+name+".cfg")[0]
}

func TestParamedirReadsWhatWeWrite(t *testing.T) {
	testkit.Oracle(t)
	sources := map[string]*testkit.Trace{"random": testkit.Random(4, testkit.RandomOptions{Steps: 2000})}
	for _, name := range []string{"mpi-messages-papi", "cut-two-applications", "mpi-two-nodes-2024"} {
		sources[name], _ = read(t, testkit.Corpus(t, "paraver/"+name)[0])
	}
	for name, source := range sources {
		t.Run(name, func(t *testing.T) {
			path, _ := write(t, source)
			outputs := paramedir(t, path, view(t, "mpi"), view(t, "sends"), view(t, "state"))
			origin := source.Defs.Clock.Origin(source.Events[0].Time)
			for i := range source.Events {
				source.Events[i].Time -= origin
			}
			given, _, _ := tally(source)
			given.sends = 0
			for i := range source.Events {
				if relate.IsSend(source.Events[i].Kind) {
					given.sends++
				}
			}
			given.want(t, judgedBy(outputs[0], outputs[1]))

			asStates, _ := readStates(t, path)
			_, _, running := tally(asStates)
			for _, state := range intervals(outputs[2]) {
				if state.value == float64(wire.Running) {
					running -= state.length
				}
			}
			if running != 0 {
				t.Errorf("the time in the state Running differs by %d", int64(running))
			}
		})
	}
}

func TestParamedirShowsCountersInTheirUnits(t *testing.T) {
	path, _ := write(t, counters())
	for eventType, want := range map[string]float64{"42000059": 1000, "100000001": 200, "100000002": 2.5} {
		changed := strings.Replace(content(view(t, "mpi")), "3 50000001 50000002 50000003", "1 "+eventType, 1)
		shown := intervals(paramedir(t, path, filepath.Join(testkit.Folder(t, "view.cfg", changed), "view.cfg"))[0])
		if len(shown) == 0 || shown[0].value != want {
			t.Errorf("type %s shows %v, want %v first", eventType, shown, want)
		}
	}
}
