package relate

import (
	"regexp"
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

// Activity says what time is spent on.
type Activity uint8

// The activities.
const (
	Computing Activity = iota
	InMPI
	Waiting // for threads, tasks, locks or a device
)

// Names count as well as roles and paradigms, since OTF, VTF3 and EZTrace keep little else.
var (
	// openMPConstruct takes "barrier" from "!$omp barrier @file.c:7".
	openMPConstruct = regexp.MustCompile(`^(?:!\$|#pragma )?omp ([a-z_ ]*)`)
	// A critical or ordered construct waits for its turn, and its body is a region of its own.
	openMPWait  = regexp.MustCompile(`^((implicit |i)?barrier|taskwait|critical|ordered|idle|wait_\w+)$`)
	waitingCall = regexp.MustCompile(`^(` + strings.Join([]string{
		`omp_set_(nest_)?lock`, `GOMP_(barrier|taskwait|critical_start)`, `__kmpc_(barrier|omp_taskwait|critical)`,
		`pthread_(join|barrier_wait|cond_(timed)?wait|(mutex|spin)_(timed)?lock|rwlock_(timed)?(rd|wr)lock)`, `sem_(timed)?wait`,
		`(cu|cuda|hip)\w*Synchronize`, `DEVICE SYNCHRONIZE`, `hsa_signal_wait\w*`,
		`clFinish`, `clWaitForEvents`, `WAIT FOR COMMAND QUEUE`, `acc_wait\w*`, `shmem_(barrier|wait)\w*`,
		`IDLE`, `<idle>`,
	}, "|") + `)($|[ (@]|_v\d|_pt[sd])`)
	// A copy blocks its host until the device is done, unless its name says Async.
	deviceCopy = regexp.MustCompile(`^(cu|cuda|hip)Memcpy`)
	// deviceName matches what Score-P and VampirTrace call a stream: "CUDA[0:7]".
	deviceName = regexp.MustCompile(`\b(CUDA|HIP|MIC|OpenCL) ?\[\d`)
)

// Activities returns the activity of each region, indexed by reference. It holds for a call's
// exclusive time, except that everything beneath an MPI call is InMPI too. What runs beneath a
// wait is not waiting: a thread runs tasks in a barrier.
func Activities(defs *model.Definitions) []Activity {
	activities := make([]Activity, defs.Regions.Len()+1)
	for ref, region := range defs.Regions.All() {
		activities[ref] = activityOf(defs.Text(region.Name), region)
	}
	return activities
}

func activityOf(name string, region *model.Region) Activity {
	switch {
	case name == "PARALLEL": // no call: old Score-P puts it around all between MPI_Init and MPI_Finalize
		return Computing
	case region.Paradigm == model.ParadigmMPI || naming.IsMPI(name):
		return InMPI
	case waits(name, region.Role):
		return Waiting
	default:
		return Computing
	}
}

func waits(name string, role model.Role) bool {
	if construct := openMPConstruct.FindStringSubmatch(name); construct != nil {
		return openMPWait.MatchString(strings.TrimSpace(construct[1]))
	}
	switch role {
	case model.RoleBarrier, model.RoleImplicitBarrier, model.RoleTaskWait, model.RoleThreadWait, model.RoleCritical, model.RoleOrdered:
		return true
	default:
		return waitingCall.MatchString(name) || deviceCopy.MatchString(name) && !strings.Contains(name, "Async")
	}
}

// IsDevice reports whether a location is a stream of an accelerator, whose time is not its host's.
func IsDevice(defs *model.Definitions, at topology.Loc) bool {
	location := defs.Locations.At(at)
	return location.Type == model.LocationAccelerator ||
		defs.Processes.At(location.Process).Type == model.ProcessAccelerator ||
		deviceName.MatchString(defs.Text(location.Name))
}
