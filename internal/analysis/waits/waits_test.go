package waits_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// find also checks that every way of dividing the waiting adds up, but for rounding.
func find(t *testing.T, source model.Source) *result.Waits {
	t.Helper()
	r := testkit.Must(analysis.Waits(t.Context(), source, convert.Options{}))
	var caused, waited uint64
	for _, b := range r.Blame {
		caused += b.Caused
	}
	for _, rank := range r.Ranks {
		waited += rank.Waiting
	}
	for _, sum := range []uint64{caused, waited} {
		if max(sum, r.Waiting)-min(sum, r.Waiting) > 100 || sum != r.Waiting && source.Definitions().Clock.Resolution == 1e9 {
			t.Errorf("of %d ns, the ranks cause %d and wait %d", r.Waiting, caused, waited)
		}
	}
	return r
}

// program simulates an MPI run in which communication takes no time, and sends are buffered.
type program struct {
	*testkit.Trace
	now []uint64 // by rank
}

func newProgram(ranks int) *program { return &program{testkit.NewTrace(ranks), make([]uint64, ranks)} }

func at(rank int) topology.Loc { return topology.Loc(rank + 1) }

// call lasts until the given time. Its records come at that time.
func (p *program) call(rank int, name string, until uint64, records ...func()) {
	p.Call(model.Enter, at(rank), p.now[rank], name)
	p.now[rank] = max(p.now[rank], until)
	for _, record := range records {
		record()
	}
	p.Call(model.Leave, at(rank), p.now[rank], name)
}

func (p *program) work(rank int, name string, time uint64) { p.call(rank, name, p.now[rank]+time) }

func (p *program) record(kind model.Kind, rank, peer int, request uint64) func() {
	return func() { p.Message(kind, at(rank), p.now[rank], at(peer), 0, 8).Message().Request = request }
}

func (p *program) message(from, to int) {
	p.call(from, "MPI_Send", 0, p.record(model.Send, from, to, 0))
	p.call(to, "MPI_Recv", p.now[from], p.record(model.Recv, to, from, 0))
}

func (p *program) join(rank int, op model.CollectiveOp, until uint64) {
	begin := p.now[rank]
	p.call(rank, naming.CollectiveName(op), until, func() {
		*p.Add(model.Collective, at(rank), begin).Collective() = model.CollectiveArgs{
			Op: op, Comm: 1, Root: at(0), Sent: 8, Received: 8, Duration: p.now[rank] - begin,
		}
	})
}

func (p *program) barrier() {
	last := slices.Max(p.now)
	for rank := range p.now {
		p.join(rank, model.OpBarrier, last)
	}
}

// checkBlame takes the times by rank and function, such as "0 solve".
func checkBlame(t *testing.T, p *program, want map[string]uint64) *result.Waits {
	t.Helper()
	r, got := find(t, p), map[string]uint64{}
	for _, b := range r.Blame {
		for _, f := range b.Functions {
			got[fmt.Sprint(b.Rank, " ", f.Name)] = f.Caused
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("the blame is %v, want %v", got, want)
	}
	return r
}

func hasNote(r *result.Waits, code string) bool {
	return slices.ContainsFunc(r.Notes, func(n model.Note) bool { return n.Code == code })
}

func TestAPipelinePassesTheBlameOnToItsSlowStage(t *testing.T) {
	const stages, items, slow = 8, 500, 2
	p := newProgram(stages)
	for range items {
		for rank := range stages {
			p.work(rank, "stage", 100)
			if rank == slow {
				p.work(rank, "compress", 200)
			}
			if rank+1 < stages {
				p.message(rank, rank+1)
			}
		}
	}
	r := find(t, p)
	if !strings.HasSuffix(r.Summary, "most of it for rank 2 in compress") || r.Blame[0].Functions[0].Caused < r.Waiting*99/100 {
		t.Errorf("%s: %+v", r.Summary, r.Blame)
	}
	if first := r.Blame[0]; first.Direct > first.Caused/4 {
		t.Errorf("only the next stage waits for it directly: %+v", first)
	}
}

func TestTheCauseMayLieLongBeforeTheWait(t *testing.T) {
	p := newProgram(3)
	p.work(0, "read", 50)
	p.message(0, 1)
	for range 5000 {
		p.work(1, "solve", 3)
		p.work(2, "solve", 3)
	}
	p.message(1, 2)
	p.work(0, "write", 100_000) // nobody waits for it
	checkBlame(t, p, map[string]uint64{"0 read": 100})
}

func TestAWaitThatBothSidesHadExplainsNothing(t *testing.T) {
	p := newProgram(3)
	p.work(0, "read", 1000)
	p.message(0, 1)
	p.message(0, 2)
	p.work(1, "solve", 10)
	p.message(1, 2)
	checkBlame(t, p, map[string]uint64{"0 read": 2000, "1 solve": 10})
}

func TestEachRankIsLateInTurn(t *testing.T) {
	p := newProgram(3)
	for late := range p.now {
		for rank := range p.now {
			if rank == late {
				p.work(rank, "refine", 30)
			}
			p.work(rank, "solve", 500)
		}
		p.barrier()
	}
	r := checkBlame(t, p, map[string]uint64{"0 refine": 60, "1 refine": 60, "2 refine": 60})
	if want := "4% of the time is waiting, for several ranks; the largest part, 33.3%, is for rank 0 in refine"; r.Summary != want {
		t.Errorf("the summary is %q", r.Summary)
	}
}

func TestAnEarlyStartIsNoDelay(t *testing.T) {
	p := newProgram(2)
	p.now[1] = 900
	p.call(0, "MPI_Init", 1000)
	p.call(1, "MPI_Init", 1000)
	p.work(0, "setup", 40)
	p.barrier()
	checkBlame(t, p, map[string]uint64{"0 setup": 40})
}

func TestABroadcastPassesBlameOnBeforeItsLastMemberJoins(t *testing.T) {
	p := newProgram(3)
	p.work(0, "read", 70)
	p.join(0, model.OpBcast, 0)
	p.join(1, model.OpBcast, 70)
	p.message(1, 2)
	p.work(2, "solve", 500)
	p.join(2, model.OpBcast, 0)
	checkBlame(t, p, map[string]uint64{"0 read": 140})
}

func TestAnotherThreadCompletesARequest(t *testing.T) {
	p := newProgram(2)
	const worker = 2
	p.Defs.Locations.Add(model.Location{Type: model.LocationThread, Process: p.Defs.Locations.At(at(0)).Process})
	p.now = append(p.now, 20)
	p.call(0, "MPI_Irecv", 0, p.record(model.IrecvRequest, 0, 1, 7))
	p.work(1, "pack", 100)
	p.call(1, "MPI_Send", 0, p.record(model.Send, 1, 0, 0))
	p.call(worker, "MPI_Wait", 100, p.record(model.Irecv, worker, 1, 7))
	r := checkBlame(t, p, map[string]uint64{"1 pack": 80})
	if want := (result.WaitingRank{Name: "rank 0", Time: 200, Waiting: 80}); r.Ranks[0] != want {
		t.Errorf("got %+v", r.Ranks[0])
	}
}

func TestWhichCallsWait(t *testing.T) {
	for name, want := range map[string]result.WaitPatterns{
		"MPI_Send": {LateReceiver: 50}, "mpi_ssend_": {LateReceiver: 50}, "ncclKernel_SendRecv": {LateReceiver: 50},
		"MPI_Bsend": {}, "MPI_Rsend": {}, "MPI_Sendrecv": {}, "main": {LateSender: 10},
	} {
		p := newProgram(2)
		p.call(0, name, 60, p.record(model.Send, 0, 1, 0))
		p.work(1, "solve", 50)
		p.call(1, "MPI_Recv", 70, p.record(model.Recv, 1, 0, 0))
		if got := find(t, p).Patterns; got != want {
			t.Errorf("a send in %s gives %+v", name, got)
		}
	}
	for name, want := range map[string]result.WaitPatterns{"MPI_Waitsome": {LateSender: 20}, "MPI_Waitall()": {LateSender: 20}, "MPI_Testall": {}} {
		p := newProgram(3) // the receiver is later than the sender, and yet only the sender counts
		p.call(0, "MPI_Irecv", 0, p.record(model.IrecvRequest, 0, 1, 1))
		p.call(0, "MPI_Issend", 0, p.record(model.Isend, 0, 2, 2))
		p.call(0, name, 60, p.record(model.Irecv, 0, 1, 1), p.record(model.IsendComplete, 0, 2, 2))
		p.now[1], p.now[2] = 20, 50
		p.call(1, "MPI_Send", 0, p.record(model.Send, 1, 0, 0))
		p.call(2, "MPI_Recv", 55, p.record(model.Recv, 2, 0, 0))
		if got := find(t, p).Patterns; got != want {
			t.Errorf("%s gives %+v", name, got)
		}
	}
}

func TestFaultsAreWarnedOf(t *testing.T) {
	for _, c := range []struct {
		code    string
		waiting uint64
		run     func(p *program)
	}{
		{"waits-clocks-disagree", 30, func(p *program) {
			p.call(0, "MPI_Recv", 30, p.record(model.Recv, 0, 1, 0))
			p.call(1, "MPI_Send", 0, p.record(model.Send, 1, 0, 0))
		}},
		{"waits-clocks-disagree", 30, func(p *program) {
			p.join(0, model.OpBarrier, 30)
			p.join(1, model.OpBarrier, 110)
			p.join(2, model.OpBarrier, 110)
		}},
		{"waits-unmatched", 100, func(p *program) {
			p.call(0, "MPI_Waitall", 120, p.record(model.Irecv, 0, 1, 1), p.record(model.Irecv, 0, 2, 2))
			p.call(1, "MPI_Send", 0, p.record(model.Send, 1, 0, 0))
		}},
		{"waits-outside-calls", 0, func(p *program) {
			p.call(0, "worker", 110, p.record(model.Recv, 0, 1, 0))
			p.call(1, "MPI_Send", 0, p.record(model.Send, 1, 0, 0))
		}},
		{"waits-members-missing", 100, func(p *program) {
			p.join(0, model.OpAllreduce, 110)
			p.join(1, model.OpAllreduce, 110)
		}},
		{"waits-out-of-step", 0, func(p *program) {
			p.join(0, model.OpAllreduce, 110)
			p.join(1, model.OpBarrier, 110)
			p.join(2, model.OpBarrier, 110)
		}},
		{"waits-not-recorded", 0, func(p *program) { p.call(0, "MPI_Barrier()", 110) }},
	} {
		p := newProgram(3)
		p.now[1], p.now[2] = 100, 100
		c.run(p)
		if r := find(t, p); !hasNote(r, c.code) || r.Waiting != c.waiting {
			t.Errorf("%s: %d ns of waiting, and the notes %v", c.code, r.Waiting, r.Notes)
		}
	}
}

func TestTracesWithoutCommunication(t *testing.T) {
	threads := newProgram(1)
	threads.work(0, "!$omp barrier @a.c:1", 25)
	for idle, p := range map[uint64]*program{0: newProgram(0), 25: threads} {
		if r := find(t, p); r.Idle != idle || r.Waiting != 0 || !strings.Contains(r.Summary, "no matched messages") {
			t.Errorf("got %+v", r)
		}
	}
}

func TestJobsAndTheLayoutOfStreamsChangeNothing(t *testing.T) {
	for seed := range uint64(20) {
		trace := testkit.Random(seed, testkit.RandomOptions{Steps: 300, Awkward: seed%2 == 0, Tangled: true})
		apart := find(t, trace)
		for _, jobs := range []int{1, 7} {
			if other := testkit.Must(analysis.Waits(t.Context(), trace, convert.Options{Jobs: jobs})); !reflect.DeepEqual(apart, other) {
				t.Errorf("seed %d with %d jobs:\n%+v\n%+v", seed, jobs, apart, other)
			}
		}
		trace.Merged = true
		if merged := find(t, trace); !reflect.DeepEqual(apart, merged) || apart.Messages == 0 {
			t.Errorf("seed %d:\n%+v\n%+v", seed, apart, merged)
		}
	}
}

func TestARankThatWaitsForItsThreadIsBlamedForThat(t *testing.T) {
	p := newProgram(2)
	const worker = 2
	p.Defs.Locations.Add(model.Location{Type: model.LocationThread, Process: p.Defs.Locations.At(at(1)).Process})
	p.now = append(p.now, 0)
	p.work(worker, "assemble", 90)
	p.work(1, "!$omp implicit barrier @a.c:1", 90)
	p.message(1, 0)
	checkBlame(t, p, map[string]uint64{"1 assemble": 90})
}

func TestABusyDeviceIsBlamedAndNotItsHost(t *testing.T) {
	p := newProgram(2)
	stream := func(rank int) int {
		p.Defs.Locations.Add(model.Location{Type: model.LocationAccelerator, Process: p.Defs.Locations.At(at(rank)).Process})
		p.now = append(p.now, 0)
		return len(p.now) - 1
	}
	for rank, kernel := range []uint64{100, 400} {
		computing, communicating := stream(rank), stream(rank)
		p.work(rank, "step", 500)
		p.work(computing, "gemm", kernel)
		p.now[communicating] = kernel
		p.join(communicating, model.OpAllreduce, 410)
	}
	checkBlame(t, p, map[string]uint64{"1 gemm": 300})
}

func TestNCCLKernelsWaitForTheHostOfAnotherRank(t *testing.T) {
	r := find(t, open(t, testkit.Corpus(t, "chrome/kineto-nccl-8-ranks")...))
	if r.Collectives != 8 || r.Waiting != r.Patterns.AllToAll || !strings.Contains(r.Summary, "most of it for rank 7 in enumerate(DataLoader)") {
		t.Errorf("%d collectives, %+v: %s", r.Collectives, r.Patterns, r.Summary)
	}
}
