package testkit

import (
	"slices"

	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// flaw is what is wrong with a thread's calls. Each thread has one, since a call that is never
// left and a stray leave together would read as one call under two names.
type flaw int

const (
	neverLeaves flaw = iota
	renames
	strays
	flaws
)

const tasksPerThread = 3

// tangle is the further state of a run with [RandomOptions.Tangled].
type tangle struct {
	*run
	threadStates map[topology.Loc]*tangledThread
	underWay     []request
}

type tangledThread struct {
	flaw    flaw
	running int
	stacks  [tasksPerThread][]model.Ref[model.Region] // of the suspended tasks
}

// request is an Isend or an IrecvRequest that has not ended.
type request struct {
	model.MessageArgs
	rank   int
	at     topology.Loc
	isSend bool
}

var tangledSteps = []func(*tangle){
	(*tangle).overlap, (*tangle).misstep, (*tangle).switchTask, (*tangle).enterMPI,
	(*tangle).startMessage, (*tangle).startMessage, (*tangle).endRequest, (*tangle).endRequest,
}

func (r *run) runTangled(all []topology.Loc) {
	t := &tangle{run: r, threadStates: map[topology.Loc]*tangledThread{}}
	for _, at := range all {
		t.threadStates[at] = &tangledThread{flaw: flaw(r.IntN(int(flaws)))}
	}
	for range r.Steps {
		if r.IntN(3) == 0 {
			pick(r, steps)(r)
		} else {
			pick(r, tangledSteps)(t)
		}
	}
	for _, at := range all {
		t.endThread(at)
	}
}

// overlap leaves any open call, even if later ones are still open.
func (t *tangle) overlap() {
	at := t.anyThread()
	stack := t.stacks[at]
	if len(stack) == 0 {
		return
	}
	region := pick(t.run, stack)
	t.add(model.Leave, at).Call().Region = region
	latest := len(stack) - 1
	for stack[latest] != region {
		latest--
	}
	t.stacks[at] = slices.Delete(stack, latest, latest+1)
}

func (t *tangle) misstep() {
	at := t.anyThread()
	switch t.threadStates[at].flaw {
	case neverLeaves:
		t.add(model.Enter, at).Call().Region = t.Region("never left")
	case renames:
		if len(t.stacks[at]) > 0 {
			t.leave(at)
			t.Events[len(t.Events)-1].Call().Region = t.Region("another name")
		}
	default:
		t.add(model.Leave, at).Call().Region = t.Region("never entered")
	}
}

// enterMPI begins an MPI call, beneath which later steps make calls.
func (t *tangle) enterMPI() { t.enter(t.anyThread(), t.library("MPI_File_read_all")) }

func (t *tangle) switchTask() { t.resume(t.anyThread(), t.IntN(tasksPerThread)) }

func (t *tangle) resume(at topology.Loc, task int) {
	thread := t.threadStates[at]
	*t.add(model.ThreadTaskSwitch, at).Thread() = model.ThreadArgs{Creator: at, Generation: uint32(task)}
	thread.stacks[thread.running] = t.stacks[at]
	t.stacks[at], thread.running = thread.stacks[task], task
}

// addAlone adds an event of a message at a time of its own: nothing orders two threads within a tick.
func (t *tangle) addAlone(kind model.Kind, at topology.Loc, args model.MessageArgs) {
	*t.Add(kind, at, t.now+1).Message() = args
	t.now += 2
}

// startMessage uses few channels, so that the order on each matters.
func (t *tangle) startMessage() {
	from := t.IntN(2)
	for rank := range 2 {
		t.requests++
		peer := 1 - rank
		q := request{rank: rank, at: pick(t.run, t.threads[rank]), isSend: rank == from}
		q.MessageArgs = model.MessageArgs{Peer: t.threads[peer][0], Rank: uint32(peer), Comm: 1, Bytes: t.size()}
		isBlocking := t.IntN(4) == 0
		switch {
		case isBlocking && q.isSend:
			t.addAlone(model.Send, q.at, q.MessageArgs)
		case isBlocking:
			t.addAlone(model.Recv, q.at, q.MessageArgs)
		case q.isSend:
			q.Request = t.requests
			t.addAlone(model.Isend, q.at, q.MessageArgs)
		default:
			q.Request = t.requests
			t.addAlone(model.IrecvRequest, q.at, model.MessageArgs{Request: q.Request})
		}
		if !isBlocking {
			t.underWay = append(t.underWay, q)
		}
	}
}

// endRequest completes or cancels any request, at times on another thread than its own.
func (t *tangle) endRequest() {
	if len(t.underWay) == 0 {
		return
	}
	i := t.IntN(len(t.underWay))
	q := t.underWay[i]
	t.underWay = slices.Delete(t.underWay, i, i+1)
	if t.IntN(4) == 0 {
		q.at = pick(t.run, t.threads[q.rank])
	}
	switch {
	case t.IntN(4) == 0:
		t.addAlone(model.RequestCancelled, q.at, model.MessageArgs{Request: q.Request})
	case q.isSend:
		t.addAlone(model.IsendComplete, q.at, model.MessageArgs{Request: q.Request})
	default:
		t.addAlone(model.Irecv, q.at, q.MessageArgs)
	}
}

// endThread leaves the calls of every task, unless the thread hangs. Its end may be recorded.
func (t *tangle) endThread(at topology.Loc) {
	hangs := t.threadStates[at].flaw == neverLeaves && t.IntN(2) == 0
	for task := tasksPerThread - 1; task >= 0 && !hangs; task-- {
		t.resume(at, task)
		for len(t.stacks[at]) > 0 {
			t.leave(at)
		}
	}
	if t.IntN(2) == 0 {
		t.add(model.ThreadEnd, at)
	}
}
