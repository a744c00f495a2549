package write

import (
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/decimal"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// world is the number of the communicator of all tasks, as with Extrae.
const world = 1

// comms numbers the communicators, and has their lines.
type comms struct {
	numbers   map[commUse]uint64
	isWritten []bool // by reference
	hasWorld  bool   // one of the trace has become the world
	count     int
	lines     []byte
}

// commUse has a task for a communicator in which each rank is alone.
type commUse struct {
	comm model.Ref[model.Comm]
	task uint64
}

// defineComms writes the communicators of MPI. Any other, such as a team of threads, waits until an event names it.
func (w *encoder) defineComms() {
	w.comms = comms{numbers: map[commUse]uint64{}, isWritten: make([]bool, w.defs.Comms.Len()+1)}
	all := make([]uint64, len(w.header.Applications[0]))
	for i := range all {
		all[i] = uint64(i + 1)
	}
	w.addComm(topology.WorldName, all)
	for ref, comm := range w.defs.Comms.All() {
		switch group := w.defs.Groups.At(comm.Group); {
		case group.Type == model.GroupSelf:
			w.comms.isWritten[ref] = true
		case group.Paradigm == model.ParadigmMPI:
			w.commNumber(ref, nil)
		}
	}
	for _, group := range w.defs.Groups.All() {
		if group.Type < model.GroupWorld && group.Type != model.GroupRegions {
			w.ledger.RefuseDefinition(group, noGroups)
		}
	}
}

// commNumber returns the number of a communicator that a thread names. One without members is the world.
func (w *encoder) commNumber(ref model.Ref[model.Comm], t *thread) uint64 {
	comm, use := w.defs.Comms.At(ref), commUse{comm: ref}
	if w.defs.Groups.At(comm.Group).Type == model.GroupSelf {
		use.task = t.task
	}
	if number := w.comms.numbers[use]; number != 0 {
		return number
	}
	tasks, isExact := w.tasksOf(comm)
	if use.task != 0 {
		tasks = []uint64{use.task}
	}
	if ref != 0 && (!isExact || tasks == nil || comm.Parent != 0) {
		w.ledger.Add(model.FieldLost, model.DefComm, commDetails)
	}
	number := uint64(world)
	if !w.comms.hasWorld && len(tasks) == len(w.topology.Processes) && slices.IsSorted(tasks) {
		w.comms.hasWorld = true
	} else if tasks != nil {
		number = w.addComm(w.defs.Text(comm.Name), tasks)
	}
	w.comms.numbers[use], w.comms.isWritten[ref] = number, true
	return number
}

// tasksOf lists the tasks of both sides, each once.
func (w *encoder) tasksOf(comm *model.Comm) (tasks []uint64, isExact bool) {
	members := slices.Concat(w.defs.Groups.At(comm.Group).Locations, w.defs.Groups.At(comm.Remote).Locations)
	isListed := map[uint64]bool{0: true}
	for _, loc := range members {
		if task := w.threads[loc].task; !isListed[task] {
			isListed[task] = true
			tasks = append(tasks, task)
		}
	}
	return tasks, comm.Remote == 0 && len(tasks) == len(members)
}

func (w *encoder) addComm(name string, tasks []uint64) uint64 {
	c := &w.comms
	c.count++
	c.lines = fmt.Appendf(c.lines, "c:1:%d:%d", c.count, len(tasks))
	for _, task := range tasks {
		c.lines = decimal.AppendUint(append(c.lines, ':'), task)
	}
	c.lines = append(c.lines, '\n')
	if name != "" {
		if wire.Label(name) != name {
			w.ledger.Add(model.FieldLost, model.DefComm, nameMended)
		}
		w.nameValue(wire.Communicator, uint64(c.count), name)
	}
	return uint64(c.count)
}
