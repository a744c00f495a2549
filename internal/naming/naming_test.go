package naming

import (
	"testing"

	"github.com/tracecvt/tracecvt/model"
)

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		name, category string
		paradigm       model.Paradigm
		role           model.Role
	}{
		{"MPI_Ibcast()", "", model.ParadigmMPI, model.RoleOneToAll},
		{"MPI_Sendrecv", "Application", model.ParadigmMPI, model.RolePointToPoint},
		{"MPI_Init", "MPI", model.ParadigmMPI, model.RoleFunction},
		{"vectorAdd", "CUDA_KERNEL", model.ParadigmCUDA, model.RoleFunction},
		{"fopen", "LIBC-I/O", model.ParadigmUnknown, model.RoleFileIo},
	} {
		if paradigm, role := Classify(c.name, c.category); paradigm != c.paradigm || role != c.role {
			t.Errorf("%s in %s is %v, %v", c.name, c.category, paradigm, role)
		}
	}
}

func TestCollectiveNamesRoundTrip(t *testing.T) {
	for op := model.OpBarrier; op <= model.OpDestroyHandleAndDeallocate; op++ {
		if got := CollectiveOp(CollectiveName(op)); got != op {
			t.Errorf("%s gives %v", CollectiveName(op), got)
		}
	}
}
