package write

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/fault"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

type thread struct {
	place string // "cpu:application:task:thread:"
	task  uint64
	// outside is the state outside all calls. Many traces have only the MPI calls of a main thread.
	outside wire.State

	calls      relate.Stack[openCall]
	operations relate.Pending[uint64, model.CollectiveArgs] // by request
	totals     map[*counter]uint64                          // the last values of the counters written as increases

	isTrackTaken []bool // from firstTrack on

	hasEvents bool
	latest    uint64
	// state has held since a time, and its record belongs in a hole.
	state     wire.State
	since     uint64
	stateHole int64
}

type openCall struct {
	eventType uint64
	state     wire.State
	inMPI     bool
	mpiSince  uint64
}

// defineThreads makes a task of each process, and gives each thread a CPU on the node of its process.
func (w *encoder) defineThreads() {
	w.threads = make([]thread, w.defs.Locations.Len()+1)
	w.row.Names = map[string][]string{}
	tasks := w.defineTasks()
	nextCPU := make([]uint64, len(w.header.CPUs)+1) // by node
	var cpus uint64
	for i, count := range w.header.CPUs {
		nextCPU[i+1] = cpus + 1
		cpus += count
		for cpu := range count {
			w.addName(wire.CPUs, fmt.Sprint(cpu+1, ".", w.row.Names[wire.Nodes][i]))
		}
	}
	names := w.topology.UniqueNames()
	for rank, process := range w.topology.Processes {
		node := tasks[rank].Node
		for i, loc := range process.Locations {
			t := &w.threads[loc]
			t.place, t.task = fmt.Sprintf("%d:1:%d:%d:", nextCPU[node], rank+1, i+1), uint64(rank+1)
			if node != 0 {
				nextCPU[node]++
			}
			if w.defs.Locations.At(loc).Type > model.LocationThread {
				w.ledger.Add(model.FieldLost, model.DefLocation, asThread)
			} else if i == 0 {
				t.outside = wire.Running
			}
			w.addNameOf(model.DefLocation, wire.Threads, names[loc])
		}
	}
	if tasks == nil { // Paraver takes no trace without a thread
		tasks = []wire.Task{{Threads: 1}}
	}
	w.header.Applications = [][]wire.Task{tasks}
	if count := w.defs.Locations.Len(); count > math.MaxUint16 {
		fault.Warn(w.ledger, manyThreads, 1, fmt.Sprint(count, " threads"))
	}
}

// defineTasks leaves the hardware out unless some process has a node.
func (w *encoder) defineTasks() (tasks []wire.Task) {
	hasNodes := false
	for _, process := range w.topology.Processes {
		hasNodes = hasNodes || w.defs.Processes.At(process.Ref).Node != 0
	}
	numbers := make([]uint64, w.defs.Nodes.Len()+1)
	for _, process := range w.topology.Processes {
		task := wire.Task{Threads: uint64(len(process.Locations))}
		if ref := w.defs.Processes.At(process.Ref).Node; hasNodes {
			if numbers[ref] == 0 {
				w.header.CPUs = append(w.header.CPUs, 0)
				numbers[ref] = uint64(len(w.header.CPUs))
				w.addNameOf(model.DefNode, wire.Nodes, cmp.Or(w.defs.Text(w.defs.Nodes.At(ref).Name), "unknown"))
			}
			task.Node = numbers[ref]
			w.header.CPUs[task.Node-1] += task.Threads
		}
		w.addNameOf(model.DefProcess, wire.Tasks, process.Name)
		tasks = append(tasks, task)
	}
	for ref, node := range w.defs.Nodes.All() {
		if numbers[ref] == 0 || node.Parent != 0 {
			w.ledger.Add(model.FieldLost, model.DefNode, noTree)
		}
	}
	return tasks
}

func (w *encoder) addName(level, label string) {
	w.row.Names[level] = append(w.row.Names[level], label)
}

func (w *encoder) addNameOf(kind model.Kind, level, name string) {
	label := wire.RowLabel(name)
	if label != name {
		w.ledger.Add(model.FieldLost, kind, nameMended)
	}
	w.addName(level, label)
}

// numberSize is the most that a number takes, with its separator.
const numberSize = 21

// setState puts a thread into a state. A state without a length gets no record, and nor does Idle,
// which is what Paraver shows in a gap.
func (w *encoder) setState(t *thread, now uint64, state wire.State) {
	if state == t.state {
		return
	}
	w.endState(t, now)
	t.state, t.since = state, now
	if state != wire.Idle {
		t.stateHole = w.draft.reserve(len("1:") + len(t.place) + 2*numberSize + len("17\n"))
	}
}

func (w *encoder) endState(t *thread, now uint64) {
	if t.state == wire.Idle || now == t.since {
		return
	}
	line := append(append(w.line[:0], "1:"...), t.place...)
	line = appendFields(decimal.AppendUint(line, t.since), now, uint64(t.state))
	w.draft.fill(t.stateHole, line)
	w.line = line
}

// appendFields appends two further fields, such as a type and its value.
func appendFields(line []byte, first, second uint64) []byte {
	line = decimal.AppendUint(append(line, ':'), first)
	return decimal.AppendUint(append(line, ':'), second)
}
