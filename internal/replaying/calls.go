// Package replaying has what `convert --for-replay` and `check --replay` agree on: which MPI call
// does what, how a trace counts the bytes of collectives, and how a pause is spelt.
package replaying

import (
	"strings"

	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

// EagerLimit is the size above which a send waits for its receive, as in TraceR's example networks.
const EagerLimit = 64000

// Call says what an MPI call does with messages and requests.
type Call uint8

// The calls.
const (
	NotMPI Call = iota
	OtherMPI
	Send  // returns once its message may be received
	Bsend // returns without waiting for the receive
	Recv
	Sendrecv
	Isend
	Irecv
	RecvInit
	Start
	Startall
	Icollective
	WaitOne  // completes one request
	WaitAll  // completes all that it is given
	TestOne  // may complete one
	TestMany // may complete several
	Free
	Init
	Finalize
)

var callsByName = func() map[string]Call {
	byName := map[string]Call{}
	for call, names := range map[Call]string{
		Send: "send ssend rsend", Bsend: "bsend", Recv: "recv mrecv", Sendrecv: "sendrecv sendrecv_replace",
		Isend: "isend issend irsend ibsend", Irecv: "irecv imrecv", RecvInit: "recv_init",
		Start: "start", Startall: "startall", WaitOne: "wait waitany", WaitAll: "waitall",
		TestOne: "test testany", TestMany: "testall testsome waitsome", Free: "request_free",
		Init: "init init_thread", Finalize: "finalize",
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = call
		}
	}
	return byName
}()

// BareName returns "MPI_Send" for any spelling of that call, such as TAU's "MPI_Send()" or Fortran's
// "mpi_send_". Any other name gives "".
func BareName(name string) string {
	call, isMPI := naming.MPICall(name)
	if !isMPI && strings.HasPrefix(name, "mpi_") && strings.HasSuffix(name, "_") {
		call, isMPI = strings.TrimRight(name[len("mpi_"):], "_"), true
	}
	if !isMPI || call == "" {
		return ""
	}
	return "MPI_" + strings.ToUpper(call[:1]) + call[1:]
}

func callOf(name string) Call {
	bare := BareName(name)
	call, _ := naming.MPICall(bare)
	known, isKnown := callsByName[strings.TrimSuffix(call, "_c")] // the form with large counts
	switch {
	case bare == "":
		return NotMPI
	case isKnown:
		return known
	case naming.IsNonBlockingCollective(bare):
		return Icollective
	default:
		return OtherMPI
	}
}

// Calls has the call of each region, indexed by reference.
type Calls []Call

// CallsOf classifies the regions by their names, which every format keeps.
func CallsOf(defs *model.Definitions) Calls {
	calls := make(Calls, defs.Regions.Len()+1)
	for ref, region := range defs.Regions.All() {
		calls[ref] = callOf(defs.Text(region.Name))
	}
	return calls
}

// Starts reports whether a send inside the call is a non-blocking one.
func (c Call) Starts() bool { return c == Isend || c == Start || c == Startall }

// Completes reports whether the call waits for requests or tests them.
func (c Call) Completes() bool { return c == WaitOne || c == WaitAll || c == TestOne || c == TestMany }

// Open holds the MPI calls that a location is in. T is what its user keeps about one.
type Open[T any] struct{ relate.Stack[T] }

// Enter takes an Enter, and returns its call.
func (o *Open[T]) Enter(calls Calls, e *model.Event) Call {
	region := e.Call().Region
	if calls[region] != NotMPI && o.Depth() < relate.MaxDepth {
		o.Stack.Enter(region, *new(T))
	}
	return calls[region]
}

// Leave takes a Leave, and returns the MPI call that it ends, if any.
func (o *Open[T]) Leave(calls Calls, e *model.Event) (Call, T) {
	region := e.Call().Region
	if calls[region] == NotMPI {
		return NotMPI, *new(T)
	}
	frame, _ := o.Stack.Leave(region)
	return calls[frame.Region], frame.Value
}

// Innermost returns the latest open MPI call. Without one, the value is a fresh one.
func (o *Open[T]) Innermost(calls Calls) (Call, *T) {
	if o.Depth() == 0 {
		return NotMPI, new(T)
	}
	frame := &o.Frames[o.Depth()-1]
	return calls[frame.Region], &frame.Value
}
