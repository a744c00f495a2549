package deadlock_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/deadlock"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// program adds events by rank.
type program struct{ *testkit.Trace }

const world, inter = 1, 2

const smallSize = 100

func (p program) message(kind model.Kind, rank, peer topology.Loc, request uint64) program {
	p.Message(kind, rank+1, 0, peer+1, 0, 0).Message().Request = request
	return p
}

func (p program) send(rank, to topology.Loc) program { return p.message(model.Send, rank, to, 0) }

func (p program) recv(rank, from topology.Loc) program { return p.message(model.Recv, rank, from, 0) }

// large makes the last message too large to be sent before its receive is posted.
func (p program) large() program {
	p.Events[len(p.Events)-1].Message().Bytes = smallSize + 1
	return p
}

func (p program) all(kind model.Kind, comm model.Ref[model.Comm], ranks ...topology.Loc) program {
	for _, rank := range ranks {
		p.Add(kind, rank+1, 0).Collective().Comm = comm
	}
	return p
}

func (p program) barrier(ranks ...topology.Loc) program {
	return p.all(model.CollectiveEnd, world, ranks...)
}

// deadlocks plays a program of three ranks, and gives up the first wait of each chain.
func deadlocks(sendsBlock bool, write func(program)) (found []string) {
	trace := testkit.NewTrace(3)
	mpi := topology.MPI(trace.Defs)
	trace.Defs.Comms.Add(model.Comm{Group: mpi.AddRanks(0, []topology.Loc{1}), Remote: mpi.AddRanks(0, []topology.Loc{2, 3})})
	write(program{trace})
	check := deadlock.New(trace.Defs, topology.New(trace.Defs), func(chain []deadlock.Wait) int {
		var waits []string
		for _, w := range chain {
			waits = append(waits, fmt.Sprintf("%d at %v #%d for %d", w.Rank, w.Event.Kind, w.ID, w.For))
		}
		found = append(found, strings.Join(waits, ", "))
		return 0
	})
	if sendsBlock {
		check.BlockSendsAbove(smallSize)
	}
	for i := range trace.Events {
		check.Add(&trace.Events[i], uint64(i))
	}
	check.End()
	return found
}

func TestWhoWaitsForWhat(t *testing.T) {
	for name, c := range map[string]struct {
		write func(program)
		want  []string
	}{
		"a send that is stamped later": {func(p program) { p.recv(0, 1).barrier(0, 2).send(1, 0).barrier(1).barrier(0, 1, 2) }, nil},
		"both receive first": {
			func(p program) { p.recv(0, 1).recv(1, 0).send(0, 1).send(1, 0) },
			[]string{"0 at Recv #0 for 1, 1 at Recv #1 for 0"},
		},
		"no send": {func(p program) { p.recv(2, 0).recv(0, 1).send(0, 2) }, []string{
			"2 at Recv #0 for 0, 0 at Recv #1 for 1", "0 at Recv #1 for 1",
		}},
		"a message across a barrier": {
			func(p program) { p.barrier(1).send(1, 0).recv(0, 1).barrier(0, 2) },
			[]string{"1 at CollectiveEnd #0 for 0, 0 at Recv #2 for 1"},
		},
		"a member is absent": {func(p program) { p.barrier(0, 1) }, []string{"0 at CollectiveEnd #0 for 2"}},
		"the first send is for the first posting": {func(p program) {
			p.message(model.IrecvRequest, 0, 1, 1).message(model.IrecvRequest, 0, 1, 2).send(1, 0).message(model.Irecv, 0, 1, 2)
			p.send(0, 1).recv(1, 0).send(1, 0).message(model.Irecv, 0, 1, 1)
		}, []string{"0 at Irecv #3 for 1, 1 at Recv #5 for 0"}},
		"a cancelled send is none": {func(p program) {
			p.message(model.Isend, 1, 0, 1).Events[0].Message().Cancelled = true
			p.recv(0, 1)
		}, []string{"0 at Recv #1 for 1"}},
		"a non-blocking collective waits at its completion": {func(p program) {
			p.all(model.CollectiveRequest, world, 0, 1).send(1, 2).all(model.CollectiveComplete, world, 0, 1)
			p.recv(2, 1).all(model.CollectiveRequest, world, 2).all(model.CollectiveComplete, world, 2)
		}, nil},
		"an inter-communicator waits for the other group": {func(p program) {
			p.all(model.CollectiveEnd, inter, 1, 0).send(1, 2).recv(2, 1).all(model.CollectiveEnd, inter, 2)
		}, nil},
	} {
		for _, sendsBlock := range []bool{false, true} {
			if got := deadlocks(sendsBlock, c.write); !slices.Equal(got, c.want) {
				t.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
	}
}

func TestLargeSendsWaitForTheirPostings(t *testing.T) {
	for name, c := range map[string]struct {
		write func(program)
		want  []string
	}{
		"both send first": {
			func(p program) { p.send(0, 1).large().send(1, 0).large().recv(0, 1).recv(1, 0) },
			[]string{"0 at Send #0 for 1, 1 at Send #1 for 0"},
		},
		"one is small": {func(p program) { p.send(0, 1).large().send(1, 0).recv(0, 1).recv(1, 0) }, nil},
		"one posts first": {func(p program) {
			p.send(1, 0).large().message(model.IrecvRequest, 0, 1, 1).send(0, 1).large().recv(1, 0).message(model.Irecv, 0, 1, 1)
		}, nil},
		"the posting is for an earlier send": {func(p program) {
			p.message(model.IrecvRequest, 1, 0, 1).send(0, 1).send(0, 1).large().message(model.Irecv, 1, 0, 1).barrier(0, 1, 2).recv(1, 0)
		}, []string{"0 at Send #2 for 1, 1 at CollectiveEnd #5 for 0"}},
		"a request completes after the receive": {func(p program) {
			p.message(model.Isend, 0, 1, 1).large().send(1, 0).large().recv(0, 1).recv(1, 0)
			p.Add(model.IsendComplete, 1, 0).Message().Request = 1
		}, nil},
		"a request completes before the receive": {func(p program) {
			p.message(model.Isend, 0, 2, 1).large().Add(model.IsendComplete, 1, 0).Message().Request = 1
			p.send(2, 0).large().recv(0, 2).recv(2, 0)
		}, []string{"0 at IsendComplete #1 for 2, 2 at Send #2 for 0"}},
		"a rank sends to itself": {func(p program) { p.send(0, 0).large().recv(0, 0) }, []string{"0 at Send #0 for 0"}},
	} {
		if got := deadlocks(true, c.write); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
		if got := deadlocks(false, c.write); got != nil {
			t.Errorf("%s, when no send waits: got %q", name, got)
		}
	}
}

func TestResultDoesNotDependOnDistance(t *testing.T) {
	const far = 20_000
	got := deadlocks(false, func(p program) {
		p.recv(0, 1).recv(1, 0).send(0, 1).send(1, 0)
		for range far {
			p.recv(0, 2)
		}
		for range far {
			p.send(2, 0)
		}
	})
	if want := []string{"0 at Recv #0 for 1, 1 at Recv #1 for 0"}; !slices.Equal(got, want) {
		t.Errorf("got %d deadlocks: %.200q", len(got), got)
	}
}
