package relate

import (
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Dependence says how a member's part in a collective is tied to the others. A member that needs
// others cannot end before those that are needed have begun; in a scan, only those of lower ranks.
type Dependence struct{ NeedsOthers, IsNeeded bool }

// DependenceOf takes the event that describes the operation, and the [Member.At] of its location.
// A member that moves no data need not wait.
func DependenceOf(e *model.Event, member topology.Loc) Dependence {
	args := e.Collective()
	isRoot := args.Root == e.Location || args.Root == member
	hasData := args.Sent > 0 || args.Received > 0
	switch args.Op {
	case model.OpBarrier:
		return Dependence{true, true}
	case model.OpBcast, model.OpScatter:
		return Dependence{hasData && args.Root != 0 && !isRoot, isRoot}
	case model.OpScatterv:
		return Dependence{args.Received > 0 && !isRoot, isRoot}
	case model.OpGather, model.OpReduce:
		return Dependence{hasData && isRoot, true}
	case model.OpGatherv:
		return Dependence{hasData && isRoot, args.Sent > 0}
	case model.OpAllgather, model.OpAlltoall, model.OpAllreduce, model.OpReduceScatterBlock, model.OpScan, model.OpExscan:
		return Dependence{hasData, true}
	case model.OpAllgatherv:
		return Dependence{args.Received > 0, args.Sent > 0}
	case model.OpReduceScatter:
		return Dependence{args.Received > 0, true}
	default: // of an alltoallv, no trace says who has data for whom
		return Dependence{}
	}
}
