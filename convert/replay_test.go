package convert_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

const large = 100_000

// mpiRun adds MPI calls to a trace, one after the other in time.
type mpiRun struct {
	*testkit.Trace
	now uint64
}

// record is a message inside a call.
type record struct {
	kind  model.Kind
	peer  location
	tag   uint32
	bytes uint64
}

func (r *mpiRun) call(at location, name string, records ...record) {
	r.now += 10
	r.Call(model.Enter, at, r.now, name)
	for _, m := range records {
		r.Message(m.kind, at, r.now+1, m.peer, m.tag, m.bytes)
	}
	r.Call(model.Leave, at, r.now+2, name)
}

func forReplay(t *testing.T, source model.Source) (*testkit.Trace, error) {
	t.Helper()
	tables, err := convert.ForReplay(t.Context(), source, convert.Options{})
	if err != nil {
		return nil, err
	}
	result := new(testkit.Trace)
	_, err = convert.Copy(t.Context(), result.Sink(consume.Everything()), source, convert.Options{Tables: tables})
	return result, err
}

// expectCalls compares the calls of a location, each with its records and their requests, between
// the MPI_Init and MPI_Finalize that every rank has.
func expectCalls(t *testing.T, trace *testkit.Trace, at location, want string) {
	t.Helper()
	want = "Init() " + want + " Finalize()"
	if told := callsOf(trace, at); told != want {
		t.Errorf("location %d has\n%s\nwant\n%s", at, told, want)
	}
}

func callsOf(trace *testkit.Trace, at location) string {
	var got strings.Builder
	for i := range trace.Events {
		switch e := &trace.Events[i]; {
		case e.Location != at:
		case e.Kind == model.Enter:
			got.WriteString(strings.TrimPrefix(trace.Defs.Text(trace.Defs.Regions.At(e.Call().Region).Name), "MPI_") + "(")
		case e.Kind == model.Leave:
			got.WriteString(") ")
		case e.Kind.Class() == model.Send.Class():
			fmt.Fprintf(&got, "%v:%d,", e.Kind, e.Message().Request)
		default:
			fmt.Fprintf(&got, "%v,", e.Kind)
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(got.String(), ",)", ")"))
}

func TestForReplayRebuildsRequests(t *testing.T) {
	send, recv := record{model.Send, 2, 0, large}, record{model.Recv, 2, 0, large}
	peerSend, peerRecv := record{model.Send, 1, 0, large}, record{model.Recv, 1, 0, large}
	for name, c := range map[string]struct {
		play func(r *mpiRun)
		want string
	}{
		"in TAU's spelling": {func(r *mpiRun) {
			r.call(1, "MPI_Irecv()  ")
			r.call(1, "MPI_Isend()  ", send)
			r.call(2, "MPI_Sendrecv", peerSend, peerRecv)
			r.call(1, "MPI_Wait()  ", recv)
			r.call(1, "MPI_Wait()  ")
		}, "Irecv(IrecvRequest:1) Isend(Isend:2) Wait(Irecv:1) Wait(IsendComplete:2)"},
		"persistent": {func(r *mpiRun) {
			r.call(1, "MPI_Recv_init")
			r.call(1, "MPI_Recv_init")
			r.call(1, "MPI_Startall", send)
			r.call(2, "MPI_Sendrecv", peerSend, peerRecv)
			r.call(2, "MPI_Send", peerSend)
			r.call(1, "MPI_Waitall", recv, recv)
		}, "Recv_init() Recv_init() Startall(Isend:1,IrecvRequest:2,IrecvRequest:3) Waitall(Irecv:2,Irecv:3,IsendComplete:1)"},
		"an exchange": {func(r *mpiRun) {
			r.call(1, "MPI_Sendrecv", send, recv)
			r.call(2, "MPI_Sendrecv", peerSend, peerRecv)
		}, "Sendrecv(Isend:1,Recv:0) Wait(IsendComplete:1)"},
		"a large send does not complete before its receive is posted": {func(r *mpiRun) {
			r.call(1, "MPI_Isend", send)
			r.call(1, "MPI_Test")
			r.call(2, "MPI_Recv", peerRecv)
			r.call(1, "MPI_Test")
		}, "Isend(Isend:1) Test() Test(IsendComplete:1)"},
		"a receive from no process uses no later message": {func(r *mpiRun) {
			for range 2 {
				r.call(1, "MPI_Irecv")
				r.call(1, "MPI_Irecv")
				r.call(2, "MPI_Send", peerSend)
				r.call(1, "MPI_Waitall", recv)
			}
		}, "Irecv(IrecvRequest:1) Irecv() Waitall(Irecv:1) Irecv(IrecvRequest:2) Irecv() Waitall(Irecv:2)"},
		"a posting does not overtake a blocking receive": {func(r *mpiRun) {
			r.call(1, "MPI_Irecv")
			r.call(2, "MPI_Send", record{model.Send, 1, 0, 1})
			r.call(1, "MPI_Recv", record{model.Recv, 2, 0, 1})
			r.call(1, "MPI_Irecv")
			r.call(2, "MPI_Send", peerSend)
			r.call(1, "MPI_Wait", recv)
		}, "Irecv() Recv(Recv:0) Irecv(IrecvRequest:1) Wait(Irecv:1)"},
		"the postings are cut away": {func(r *mpiRun) {
			r.call(1, "MPI_Send", send)
			r.call(2, "MPI_Send", peerSend)
			r.call(2, "MPI_Wait", peerRecv)
			r.call(1, "MPI_Wait", recv)
		}, "Send(Isend:1) Wait(IrecvRequest:2,Irecv:2,IsendComplete:1)"},
		"halves without the other": {func(r *mpiRun) {
			r.call(1, "MPI_Irecv")
			r.call(1, "MPI_Isend", send)
			r.call(1, "MPI_Waitall", recv)
		}, "Irecv() Isend() Waitall()"},
	} {
		t.Run(name, func(t *testing.T) {
			run := &mpiRun{Trace: testkit.NewTrace(2)}
			c.play(run)
			result := testkit.Must(forReplay(t, run.Trace))
			expectCalls(t, result, 1, c.want)
			expectCalls(t, testkit.Must(forReplay(t, result)), 1, c.want)
		})
	}
}

func TestForReplayMovesMessagesToTheRank(t *testing.T) {
	run := &mpiRun{Trace: testkit.NewTrace(2)}
	worker := addThread(run.Trace, 1)
	run.Call(model.Enter, 1, 1, "main")
	run.call(worker, "work")
	run.call(2, "MPI_Recv", record{model.Recv, worker, 0, large})
	run.call(worker, "MPI_Send", record{model.Send, 2, 0, large})
	run.Call(model.Leave, 1, 99, "main")
	result := testkit.Must(forReplay(t, run.Trace))
	expectCalls(t, result, 1, "main(Isend(Isend:1) Wait(IsendComplete:1) )")
	if told := callsOf(result, worker); told != "" {
		t.Errorf("the thread still has %s", told)
	}
	if state := result.Defs.Locations.At(worker).State; state != model.Removed {
		t.Errorf("the thread is still defined: %v", state)
	}
}

func TestForReplayRestoresVampirTracesPauses(t *testing.T) {
	run := &mpiRun{Trace: testkit.NewTrace(1)}
	run.Defs.Regions.At(run.Region("tracing off")).Paradigm = model.ParadigmMeasurement
	run.call(1, "MPI_Init")
	run.call(1, "tracing off")
	if told := callsOf(testkit.Must(forReplay(t, run.Trace)), 1); told != "Init() Measurement,Measurement,Finalize()" {
		t.Errorf("the rank has %s", told)
	}
}

func TestForReplayBeginsAndEndsEachRankAsScalascaExpects(t *testing.T) {
	for given, want := range map[string]string{
		"":                              "Init() Finalize()",
		"work":                          "Init() work() Finalize()",
		"work MPI_Init_thread":          "work() Init_thread() Finalize()",
		"MPI_Finalize work":             "Init() Finalize() work()",
		"begin work end":                "ProgramBegin,Init() work() Finalize() ProgramEnd,",
		"begin work":                    "Init() work() Finalize()",
		"begin begin work end":          "Init() work() Finalize()",
		"begin work end begin work end": "Init() work() work() Finalize()",
		"work off":                      "Init() work() Measurement,Measurement,Finalize()",
		"on work":                       "Measurement,Measurement,Init() work() Finalize()",
		"off off on":                    "Measurement,Measurement,Measurement,Measurement,Init() Finalize()",
	} {
		run := &mpiRun{Trace: testkit.NewTrace(2)}
		run.call(2, "MPI_Init")
		for word := range strings.FieldsSeq(given) {
			run.now += 10
			switch word {
			case "begin":
				run.Add(model.ProgramBegin, 1, run.now)
			case "end":
				run.Add(model.ProgramEnd, 1, run.now)
			case "on":
				run.Add(model.Measurement, 1, run.now).Control().Mode = model.MeasurementOn
			case "off":
				run.Add(model.Measurement, 1, run.now).Control().Mode = model.MeasurementOff
			default:
				run.call(1, word)
			}
		}
		if got := callsOf(testkit.Must(forReplay(t, run.Trace)), 1); got != want {
			t.Errorf("%q becomes %q, want %q", given, got, want)
		}
	}
}

func TestForReplayRefusesFaultyTraces(t *testing.T) {
	unsafe := &mpiRun{Trace: testkit.NewTrace(2)}
	for _, kind := range []model.Kind{model.Send, model.Recv} {
		unsafe.call(1, "MPI_"+kind.String(), record{kind, 2, 7, large})
		unsafe.call(2, "MPI_"+kind.String(), record{kind, 1, 7, large})
	}
	disagreeing := testkit.NewTrace(2)
	*disagreeing.Add(model.Collective, 1, 1).Collective() = model.CollectiveArgs{Op: model.OpBarrier, Comm: 1}
	*disagreeing.Add(model.Collective, 2, 2).Collective() = model.CollectiveArgs{Op: model.OpAllreduce, Comm: 1}
	for want, trace := range map[string]*testkit.Trace{
		"rank 0 waits for rank 1 to receive 100000 bytes with tag 7; rank 1 waits for rank 0": unsafe.Trace,
		"rank 0 is in MPI_Barrier, and rank 1 in MPI_Allreduce":                               disagreeing,
		"no MPI calls": testkit.NewTrace(2),
	} {
		_, err := forReplay(t, trace)
		if !errors.Is(err, convert.ErrNotReplayable) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
