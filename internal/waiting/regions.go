package waiting

import (
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/replaying"
	"github.com/tracecvt/tracecvt/model"
)

// region is what the calls of a region mean for waiting. The name decides, since every format keeps that.
type region struct {
	same         relate.Region // the first region with this name
	call         replaying.Call
	communicates bool    // an MPI call or an NCCL kernel
	waitsAs      [2]bool // as sender and as receiver: whether it blocks until the other side comes
	isCollective bool    // a blocking one that can have a pattern
	isIdle       bool    // it waits for threads, locks or a device

	isInit, isCancel bool
	endMatters       bool // to other locations
}

func classify(defs *model.Definitions) []region {
	calls, activities := replaying.CallsOf(defs), relate.Activities(defs)
	regions := make([]region, len(calls))
	byName := map[string]relate.Region{}
	for ref := range defs.Regions.All() {
		name := naming.Region(defs, ref)
		if byName[name] == 0 {
			byName[name] = ref
		}
		r := &regions[ref]
		r.same, r.call, r.isIdle = byName[name], calls[ref], activities[ref] == relate.Waiting
		r.describe(name)
		r.endMatters = r.waitsAs != [2]bool{} || r.isInit || r.isCancel || r.call == replaying.Irecv || r.call == replaying.Start
	}
	return regions
}

func (r *region) describe(name string) {
	if r.call == replaying.NotMPI {
		r.communicates = strings.HasPrefix(name, "nccl") || strings.HasPrefix(name, "rccl")
		r.waitsAs = [2]bool{r.communicates, r.communicates}
		return
	}
	bare := strings.TrimSuffix(replaying.BareName(name), "_c")
	if bare == "MPI_Waitsome" {
		r.call = replaying.WaitOne
	}
	completes := r.call == replaying.WaitOne || r.call == replaying.WaitAll
	r.communicates = true
	r.waitsAs[sender] = completes || r.call == replaying.Send && bare != "MPI_Rsend"
	r.waitsAs[receiver] = completes || r.call == replaying.Recv || r.call == replaying.Sendrecv
	r.isInit, r.isCancel = bare == "MPI_Init" || bare == "MPI_Init_thread", bare == "MPI_Cancel"
	_, hasPattern := patternOf(naming.CollectiveOp(bare))
	r.isCollective = hasPattern && r.call != replaying.Icollective
}

func patternOf(op model.CollectiveOp) (Pattern, bool) {
	switch op {
	case model.OpBarrier:
		return Barrier, true
	case model.OpAllreduce, model.OpAllgather, model.OpAllgatherv, model.OpAlltoall, model.OpReduceScatter, model.OpReduceScatterBlock:
		return AllToAll, true
	case model.OpBcast, model.OpScatter, model.OpScatterv:
		return LateBroadcast, true
	case model.OpReduce, model.OpGather, model.OpGatherv:
		return EarlyReduce, true
	case model.OpScan, model.OpExscan:
		return EarlyScan, true
	default: // of an alltoallv, no trace says who has data for whom
		return 0, false
	}
}
