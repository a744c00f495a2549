package read

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func construct(name string, role model.Role) *call { return newCall(name, model.ParadigmOpenMP, role) }

var (
	ompParallel = construct("omp parallel", model.RoleParallel)
	// A critical section is recorded by OPARI2's instrumentation, by the GNU runtime, or by both.
	ompCritical     = construct("omp critical", model.RoleCritical)
	ompCriticalBody = construct("omp critical sblock", model.RoleCriticalBlock)
)

func openMPRules() []rule {
	const m = wire.ModuleOpenMP
	acquire, release := acquireLock(model.ParadigmOpenMP), releaseLock(model.ParadigmOpenMP)
	function := func(name string) *call { return construct(name, model.RoleWrapper) }
	loop := construct("omp for", model.RoleLoop)
	return slices.Concat(
		[]rule{
			{code: m | 0x01, layout: "p", emit: (*thread).fork},
			{code: m | 0x02, layout: "pii", call: ompParallel, emit: (*thread).joinTeam, scan: (*firstPass).teamMember},
			{code: m | 0x03, layout: "i", emit: (*thread).leaveTeam},
			{code: m | 0x05, call: ompCritical, emit: (*thread).requestCritical},
			{code: m | 0x06, call: ompCriticalBody, emit: (*thread).enterCritical},
			{code: m | 0x07, emit: (*thread).leaveCritical},
			{code: m | 0x52, call: loop, step: opens},
		},
		construct("omp atomic", model.RoleAtomic).from(m|0x10, ""),
		construct("omp barrier", model.RoleBarrier).from(m|0x20, ""),
		construct("omp implicit barrier", model.RoleImplicitBarrier).from(m|0x22, ""),
		construct("omp flush", model.RoleFlush).from(m|0x30, ""),
		ompCritical.from(m|0x40, ""),
		ompCriticalBody.from(m|0x42, ""),
		loop.from(m|0x50, ""),
		construct("omp master", model.RoleMaster).from(m|0x60, ""),
		construct("omp sections", model.RoleSections).from(m|0x80, ""),
		construct("omp section", model.RoleSection).from(m|0x82, ""),
		construct("omp single", model.RoleSingle).from(m|0x90, ""),
		construct("omp single sblock", model.RoleSingleBlock).from(m|0x92, ""),
		construct("omp workshare", model.RoleWorkshare).from(m|0xa0, ""),
		construct("omp task", model.RoleTask).from(m|0xb0, ""),
		construct("omp create task", model.RoleTaskCreate).from(m|0xb2, ""),
		construct("omp untied task", model.RoleTaskUntied).from(m|0xb4, ""),
		construct("omp create untied task", model.RoleTaskCreate).from(m|0xb6, ""),
		construct("omp taskwait", model.RoleTaskWait).from(m|0xb8, ""),
		function("omp_set_lock").between(half{m | 0x101, "p", nil}, half{m | 0x102, "p", acquire}),
		function("omp_test_lock").at(m|0x103, "p", acquire),
		function("omp_unset_lock").at(m|0x104, "p", release),
		function("omp_set_nest_lock").between(half{m | 0x111, "p", nil}, half{m | 0x112, "p", acquire}),
		function("omp_test_nest_lock").at(m|0x113, "p", acquire),
		function("omp_unset_nest_lock").at(m|0x114, "p", release),
		construct("omp finalize", model.RoleArtificial).at(m|0xffff, "", nil),
	)
}

// teamSeat says that a thread has worked in a team of this size, under this number.
type teamSeat struct {
	size, number int32
	thread       int
}

// teamRun is a run of parallel regions of one size that a thread was the master of.
type teamRun struct {
	size  int32
	count int64
}

func (s *firstPass) teamMember(f fields) {
	f.Word()
	number, size := f.Int(), f.Int()
	put(&s.seats, teamSeat{size, number, s.index}, true)
	if number != 0 {
		return
	}
	if runs := s.thread.mastered; len(runs) > 0 && runs[len(runs)-1].size == size {
		runs[len(runs)-1].count++
	} else {
		s.thread.mastered = append(s.thread.mastered, teamRun{size, 1})
	}
}

// defineTeams gives each process one team for each size, since the runtime reuses its threads.
func (s *source) defineTeams() {
	var everyone []location
	omp := topology.Builder{Defs: s.defs, Paradigm: model.ParadigmOpenMP}
	for _, p := range s.processes {
		seats := slices.SortedFunc(maps.Keys(p.seats), func(a, b teamSeat) int {
			return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.number, b.number), cmp.Compare(a.thread, b.thread))
		})
		seated := map[teamSeat]bool{}
		for _, seat := range seats {
			if p.teams[seat.size] == 0 {
				name := fmt.Sprintf("OpenMP team of %d in %s", seat.size, p.title())
				put(&p.teams, seat.size, omp.AddComm(name, nil))
			}
			seat.number = 0 // a thread is listed once, whatever numbers it has had
			if !seated[seat] {
				team := s.defs.Groups.At(s.defs.Comms.At(p.teams[seat.size]).Group)
				seated[seat] = true
				team.Locations = append(team.Locations, p.threads[seat.thread].location)
				everyone = append(everyone, p.threads[seat.thread].location)
			}
		}
	}
	slices.Sort(everyone)
	if everyone != nil {
		omp.AddWorld(0, slices.Compact(everyone))
	}
}

func (t *thread) fork(fields) {
	args := t.add(model.ThreadFork).Thread()
	args.Paradigm = model.ParadigmOpenMP
	if len(t.mastered) > 0 {
		args.Threads = uint32(t.mastered[0].size)
	}
	t.forks++
}

func (t *thread) joinTeam(f fields) {
	f.Word()
	number, size := f.Int(), f.Int()
	if number == 0 && len(t.mastered) > 0 {
		t.masteredSoFar++
		if t.masteredSoFar == t.mastered[0].count {
			t.mastered, t.masteredSoFar = t.mastered[1:], 0
		}
	}
	t.add(model.ThreadTeamBegin).Thread().Comm = t.teams[size]
	t.enter(ompParallel, ompParallel).comm = t.teams[size]
}

func (t *thread) leaveTeam(f fields) {
	isOpen := t.exit(ompParallel)
	if !isOpen {
		return
	}
	team := t.exiting.comm
	t.leave()
	t.add(model.ThreadTeamEnd).Thread().Comm = team
	isMaster := f.Int() == 0
	if isMaster && t.forks > 0 {
		t.forks--
		t.add(model.ThreadJoin).Thread().Paradigm = model.ParadigmOpenMP
	}
}

// These mark the frames that the runtime's events opened, where there is no instrumentation.
var runtimeCritical, runtimeCriticalBody = construct("", model.RoleCritical), construct("", model.RoleCriticalBlock)

func (t *thread) requestCritical(fields) {
	if !t.isIn(ompCritical) {
		t.enter(ompCritical, runtimeCritical)
	}
}

func (t *thread) enterCritical(fields) {
	if t.isIn(runtimeCritical) {
		t.enter(ompCriticalBody, runtimeCriticalBody)
	}
}

func (t *thread) leaveCritical(fields) {
	if !t.isIn(runtimeCriticalBody) {
		return
	}
	for range 2 { // the body, and the construct around it
		t.exiting = t.stack.Pop().Value
		t.leave()
	}
}
