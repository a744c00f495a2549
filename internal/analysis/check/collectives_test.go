package check_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// forms add a collective in each of the ways that it is recorded.
var forms = map[string]func(m *testkit.Trace, at topology.Loc, begin, end uint64, args model.CollectiveArgs){
	"pair": func(m *testkit.Trace, at topology.Loc, begin, end uint64, args model.CollectiveArgs) {
		m.Add(model.CollectiveBegin, at, begin)
		*m.Add(model.CollectiveEnd, at, end).Collective() = args
	},
	"request": func(m *testkit.Trace, at topology.Loc, begin, end uint64, args model.CollectiveArgs) {
		m.Add(model.CollectiveRequest, at, begin)
		*m.Add(model.CollectiveComplete, at, end).Collective() = args
	},
	"whole": func(m *testkit.Trace, at topology.Loc, begin, end uint64, args model.CollectiveArgs) {
		args.Duration = end - begin
		*m.Add(model.Collective, at, begin).Collective() = args
	},
}

func earlyEnds(t *testing.T, m *testkit.Trace) []string {
	t.Helper()
	return slices.DeleteFunc(lines(run(t, m)), func(line string) bool { return !strings.Contains(line, "collective-ends-early") })
}

// Of three ranks, one is over before the other two begin. Rank 1 is the root.
func TestWhoMayEndEarly(t *testing.T) {
	for op, mustWait := range map[model.CollectiveOp][3]bool{
		model.OpBarrier: {true, true, true}, model.OpAllreduce: {true, true, true}, model.OpAllgatherv: {true, true, true},
		model.OpBcast: {true, false, true}, model.OpScatterv: {true, false, true},
		model.OpReduce: {false, true, false}, model.OpGatherv: {false, true, false},
		model.OpScan: {false, true, true}, model.OpAlltoallv: {}, model.OpCreateHandle: {},
	} {
		for form, add := range forms {
			for early := range 3 {
				for _, bytes := range []uint64{0, 8} {
					m := testkit.NewTrace(3)
					for rank := range 3 {
						begin := map[bool]uint64{true: 10, false: 30}[rank == early]
						add(m, topology.Loc(rank+1), begin, begin+10, model.CollectiveArgs{Op: op, Comm: 1, Root: 2, Sent: bytes, Received: bytes})
					}
					want := mustWait[early] && (bytes > 0 || op == model.OpBarrier)
					if got := earlyEnds(t, m); (len(got) > 0) != want {
						t.Errorf("%v of %d bytes as %s, with rank %d early: %q", op, bytes, form, early, got)
					}
				}
			}
		}
	}
}

func TestEarlyCollectives(t *testing.T) {
	barrier, add := model.CollectiveArgs{Op: model.OpBarrier, Comm: 1}, forms["pair"]
	// inter has ranks 0 and 1 on one side, and rank 2 on the other.
	inter := func(m *testkit.Trace, op model.CollectiveOp, roots [3]topology.Loc, begins ...uint64) {
		group := func(members ...topology.Loc) model.Ref[model.Group] {
			return m.Defs.Groups.Add(model.Group{Type: model.GroupRanks, Paradigm: model.ParadigmMPI, Locations: members})
		}
		comm := m.Defs.Comms.Add(model.Comm{Group: group(1, 2), Remote: group(3)})
		for rank, end := range []uint64{20, 50, 50} {
			add(m, topology.Loc(rank+1), begins[rank], end, model.CollectiveArgs{Op: op, Comm: comm, Root: roots[rank], Sent: 8})
		}
	}
	all := func(m *testkit.Trace, begins ...uint64) {
		for rank, begin := range begins {
			add(m, topology.Loc(rank+1), begin, begin+10, barrier)
		}
	}
	const found = "warning collective-ends-early x1 0@20 "
	for name, test := range map[string]struct {
		build func(*testkit.Trace)
		want  string
	}{
		"an end at the time of the last begin": {func(m *testkit.Trace) { all(m, 10, 20, 20) }, ""},
		"an instance counts once": {func(m *testkit.Trace) { all(m, 10, 11, 35) },
			found + "MPI_Barrier ends here, and rank 2 begins it only 15 ns later"},
		"a rank has missed the first": {func(m *testkit.Trace) {
			all(m, 10, 10)
			all(m, 50, 50, 50)
		}, ""},
		"the ranks have recorded different operations": {func(m *testkit.Trace) {
			all(m, 10, 10)
			add(m, 3, 50, 60, model.CollectiveArgs{Op: model.OpAllreduce, Comm: 1})
		}, ""},
		"the own group is late": {func(m *testkit.Trace) { inter(m, model.OpBarrier, [3]topology.Loc{}, 10, 30, 10) }, ""},
		"the other group is late": {func(m *testkit.Trace) { inter(m, model.OpBarrier, [3]topology.Loc{}, 10, 10, 30) },
			found + "MPI_Barrier ends here, and rank 2 begins it only 10 ns later"},
		"a root in the own group is late": {func(m *testkit.Trace) { inter(m, model.OpBcast, [3]topology.Loc{0, 2, 2}, 10, 30, 30) }, ""},
		"a root in the other group is late": {func(m *testkit.Trace) { inter(m, model.OpBcast, [3]topology.Loc{3, 3, 3}, 10, 10, 30) },
			found + "MPI_Bcast ends here, and rank 2 begins it only 10 ns later"},
	} {
		m := testkit.NewTrace(3)
		test.build(m)
		if diff := cmp.Diff(test.want, strings.Join(earlyEnds(t, m), "\n")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
