package read

import (
	"slices"

	"github.com/tracecvt/tracecvt/formats/eztrace/internal/wire"
	"github.com/tracecvt/tracecvt/model"
)

func pthreadRules() []rule {
	const m = wire.ModulePthread
	function := func(name string) *call { return newCall(name, model.ParadigmPthread, model.RoleWrapper) }
	acquire, release := acquireLock(model.ParadigmPthread), releaseLock(model.ParadigmPthread)
	condWait := function("pthread_cond_wait")
	return slices.Concat(
		function("sem_post").at(m|0x10, "p", nil),
		function("sem_wait").between(half{m | 0x11, "p", nil}, half{m | 0x12, "pi", nil}),
		function("pthread_spin_lock").between(half{m | 0x20, "p", nil}, half{m | 0x21, "pi", acquire}),
		function("pthread_spin_unlock").at(m|0x22, "p", release),
		function("pthread_spin_trylock").at(m|0x23, "pi", acquire),
		function("pthread_mutex_trylock").at(m|0x30, "p", acquire),
		function("pthread_mutex_lock").between(half{m | 0x33, "p", nil}, half{m | 0x34, "pi", acquire}),
		function("pthread_mutex_unlock").at(m|0x35, "p", release),
		function("pthread_cond_signal").at(m|0x40, "p", nil),
		function("pthread_cond_broadcast").at(m|0x41, "p", nil),
		[]rule{
			{code: m | 0x42, layout: "p", call: condWait, step: opens},
			{code: m | 0x42, call: function("pthread_cond_timedwait"), step: opens, endsAs: condWait},
			{code: m | 0x43, layout: "p", call: condWait, step: closes},
		},
		function("pthread_rwlock_rdlock").between(half{m | 0x50, "p", nil}, half{m | 0x51, "p", acquire}),
		function("pthread_rwlock_wrlock").between(half{m | 0x52, "p", nil}, half{m | 0x53, "p", acquire}),
		function("pthread_rwlock_unlock").at(m|0x54, "p", release),
		newCall("pthread_barrier_wait", model.ParadigmPthread, model.RoleBarrier).from(m|0x60, "p"),
	)
}

// lock numbers the acquisitions of the lock at one address.
type lock struct{ id, order uint32 }

// maxHeld bounds the locks that a thread remembers, since others may release them.
const maxHeld = 256

// acquireLock reads an address, and a return value if there is one.
func acquireLock(paradigm model.Paradigm) action {
	return func(t *thread, f fields) {
		address := f.Word()
		hasFailed := len(f) > 0 && f.Int() != 0
		if hasFailed {
			return
		}
		l, known := t.locks[address]
		if !known {
			l.id = uint32(len(t.locks))
		}
		l.order++
		put(&t.locks, address, l)
		if len(t.held) == maxHeld {
			t.held = slices.Delete(t.held, 0, maxHeld/2)
		}
		t.held = append(t.held, l)
		*t.add(model.ThreadAcquireLock).Thread() = model.ThreadArgs{Paradigm: paradigm, Lock: l.id, Order: l.order}
	}
}

func releaseLock(paradigm model.Paradigm) action {
	return func(t *thread, f fields) {
		l, known := t.locks[f.Word()]
		if !known {
			return // it was taken before the recording began
		}
		// A shared or nested lock has several acquisitions at once.
		for i := len(t.held) - 1; i >= 0; i-- {
			if t.held[i].id == l.id {
				l = t.held[i]
				t.held = slices.Delete(t.held, i, i+1)
				break
			}
		}
		*t.add(model.ThreadReleaseLock).Thread() = model.ThreadArgs{Paradigm: paradigm, Lock: l.id, Order: l.order}
	}
}
