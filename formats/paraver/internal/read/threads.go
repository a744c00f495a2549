package read

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/formats/paraver/internal/wire"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// process is a task. Ranks count on from one application to the next.
type process struct {
	application, task uint64
	rank              int
	threads           []thread
}

type thread struct {
	*process
	at    topology.Loc
	order int
	// calls has the open calls, each under the key of its type, since a 0 ends the latest of that type.
	calls relate.Stack[openCall]
	// moment is the number of the latest moment in which the thread has a record.
	moment     int64
	nextComm   model.Ref[model.Comm]
	nextCommID uint64                // as the file numbers it
	totals     map[*eventType]uint64 // of the counters that we wrote as increases
	// operations are the open collective operations, by request.
	operations relate.Pending[uint64, model.CollectiveArgs]
}

type openCall struct {
	region       relate.Region
	isCollective bool
}

// A few bytes can declare any number of threads, so the limit grows with the input.
const (
	baseThreads    = 1 << 17
	bytesPerThread = 16
)

// takeHeader defines all threads, also those without records. A blank line is no header yet.
func (p *parser) takeHeader(line string) error {
	if line == "" {
		return nil
	}
	header, err := wire.ParseHeader(line)
	if err != nil {
		return err
	}
	limit := baseThreads + uint64(p.Part.Size)/bytesPerThread
	room := limit
	for _, task := range slices.Concat(header.Applications...) {
		switch {
		case task.Threads == 0:
			return errors.New("the header has a task without threads")
		case task.Threads > room:
			return fmt.Errorf("the header has more than the limit of %d threads", limit)
		}
		room -= task.Threads
	}
	if p.IsFirstPass() {
		p.trace.header = header
	}
	var threads int
	for application, tasks := range header.Applications {
		processes := make([]process, len(tasks))
		for i, task := range tasks {
			processes[i] = process{uint64(application + 1), uint64(i + 1), p.ranks, make([]thread, task.Threads)}
			p.defineProcess(&processes[i], task.Node, threads)
			p.ranks++
			threads += int(task.Threads)
		}
		p.applications = append(p.applications, processes)
	}
	return nil
}

func (p *parser) defineProcess(pr *process, node uint64, firstThread int) {
	row := &p.trace.row
	id := fmt.Sprint(pr.application, ".", pr.task)
	description := kit.Process{Name: row.Name(wire.Tasks, uint64(pr.rank)), Rank: pr.rank, HasRank: true}
	if len(p.trace.header.Applications) > 1 {
		description.Name = cmp.Or(description.Name, "TASK "+id)
	}
	if node != 0 && p.trace.header.CPUs != nil {
		description.Host = cmp.Or(row.Name(wire.Nodes, node-1), fmt.Sprint("node ", node))
	}
	p.DescribeProcess(id, description)
	for i := range pr.threads {
		key := kit.Thread{Process: id, ID: fmt.Sprint(i + 1)}
		name := cmp.Or(row.Name(wire.Threads, uint64(firstThread+i)), "THREAD "+id+"."+key.ID)
		p.DescribeThread(key, kit.ThreadInfo{Name: name, Order: i})
		pr.threads[i] = thread{process: pr, at: p.Threads.Named(key), order: firstThread + i}
	}
}

// main returns the location that stands for the process.
func (pr *process) main() topology.Loc { return pr.threads[0].at }

// applications has the processes of each.
type applications [][]process

// processOf returns a process by its numbers, or nil.
func (a applications) processOf(application, task uint64) *process {
	if application-1 >= uint64(len(a)) || task-1 >= uint64(len(a[application-1])) {
		return nil
	}
	return &a[application-1][task-1]
}

// threadAt returns the thread that fields start with, as cpu:application:task:thread, or nil.
func (a applications) threadAt(fields []uint64) *thread {
	pr := a.processOf(fields[1], fields[2])
	if pr == nil || fields[3]-1 >= uint64(len(pr.threads)) {
		return nil
	}
	return &pr.threads[fields[3]-1]
}

func noSuchThread(fields []uint64) error {
	return fmt.Errorf("the header has no thread %d.%d.%d", fields[1], fields[2], fields[3])
}

type commID struct{ application, number uint64 }

type comm struct {
	id  commID
	ref model.Ref[model.Comm]
	// rooted counts the operations with a root that each rank has begun.
	rooted map[int]int
}

// takeComm reads application:id:size:task... It leaves out the tasks that a cut has removed.
func (p *parser) takeComm(fields []uint64) error {
	if len(fields) < 3 || fields[2] != uint64(len(fields)-3) {
		return errors.New("the line is not of the form: c:application:id:size, then that many tasks")
	}
	id := commID{fields[0], fields[1]}
	var ranks []int
	isWorld := true
	for _, task := range fields[3:] {
		if member := p.processOf(id.application, task); member != nil {
			isWorld = isWorld && member.rank == len(ranks)
			ranks = append(ranks, member.rank)
		}
	}
	if ranks == nil || p.comms[id] != nil {
		return nil
	}
	key := kit.Comm{Name: topology.WorldName, Members: kit.MembersOf(ranks)}
	if !isWorld || len(ranks) < p.ranks || p.commKeys[key] {
		key.Name = p.commName(id)
	}
	if p.commKeys[key] { // equal keys would be one communicator
		key.Name = fmt.Sprintf("%s (%d)", key.Name, id.number)
	}
	p.commKeys[key] = true
	p.comms[id] = &comm{id: id, ref: p.Comms.Named(key)}
	return nil
}

func (p *parser) commName(id commID) string {
	if names := p.trace.pcf.Types[wire.Communicator]; names != nil && names.Values[id.number] != "" {
		return names.Values[id.number]
	}
	if len(p.applications) > 1 {
		return fmt.Sprint("Communicator ", id.application, ".", id.number)
	}
	return fmt.Sprint("Communicator ", id.number)
}
