package relate_test

import (
	"testing"

	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

func TestNamesAloneGiveTheActivity(t *testing.T) {
	for want, names := range map[relate.Activity][]string{
		relate.InMPI: {"MPI_Barrier", "MPI_Wait() C"},
		relate.Waiting: {
			"!$omp implicit barrier @a.c:7", "!$omp ibarrier @a.f:7", "omp taskwait", "!$omp critical @a.c:9", "!$omp wait_lock",
			"omp_set_lock", "pthread_mutex_lock", "pthread_cond_timedwait", "pthread_join()", "sem_wait",
			"cudaDeviceSynchronize", "hipEventSynchronize", "cuMemcpyDtoH_v2", "clFinish", "acc_wait@a.c:3",
		},
		relate.Computing: {
			"main", "mpi_setup_", "before_barrier", "!$omp critical sblock @a.c:9", "!$omp task @a.c:1", "omp_test_lock",
			"pthread_mutex_trylock", "pthread_joiner", "cuMemcpyDtoHAsync_v2", "hipLaunchKernel",
		},
	} {
		for _, name := range names {
			defs := new(model.Definitions)
			region := defs.Regions.Add(model.Region{Name: defs.Intern(name)})
			if got := relate.Activities(defs)[region]; got != want {
				t.Errorf("%s has activity %d, want %d", name, got, want)
			}
		}
	}
}
