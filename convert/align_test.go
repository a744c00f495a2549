package convert_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func aligned(t *testing.T, source model.Source, options convert.Options) (*convert.Table, error) {
	return convert.AlignClocks(t.Context(), source, options)
}

// latency is the least that a message of a pattern takes.
const latency = 2000

// exchange is one step of a run whose clocks are right.
type exchange struct {
	*testkit.Trace
	*rand.Rand
	ranks int
	now   uint64
}

func (x *exchange) send(from, to int) {
	sent := x.now + x.Uint64N(50_000)
	x.Message(model.Send, location(from+1), sent, location(to+1), 0, 8)
	x.Message(model.Recv, location(to+1), sent+latency+uint64(x.ExpFloat64()*latency/2), location(from+1), 0, 8)
}

// meet makes a barrier, to which each rank comes later by some time than the one before.
func (x *exchange) meet(imbalance uint64) {
	var begins []uint64
	for rank := range uint64(x.ranks) {
		begins = append(begins, x.now+rank*imbalance+x.Uint64N(20_000))
	}
	for rank, begin := range begins {
		addCollective(x.Trace, location(rank+1), begin, slices.Max(begins)+latency+x.Uint64N(latency/2), model.OpBarrier)
	}
}

var patterns = map[string]func(x *exchange, rank int){
	"ring":   func(x *exchange, rank int) { x.send(rank, (rank+1)%x.ranks) },
	"chain":  func(x *exchange, rank int) { x.send(rank, max(rank-1, 0)); x.send(max(rank-1, 0), rank) },
	"master": func(x *exchange, rank int) { x.send(0, rank); x.send(rank, 0) },
	"random": func(x *exchange, rank int) { x.send(rank, x.IntN(x.ranks)); x.send(rank, x.IntN(x.ranks)) },
	"barriers": func(x *exchange, rank int) {
		if rank == 0 {
			x.meet(0)
		}
	},
	"imbalance": func(x *exchange, rank int) {
		if rank == 0 {
			x.meet(500_000 / uint64(x.ranks))
		}
	},
}

// runOf returns a trace of 10 s in one stream.
func runOf(pattern func(*exchange, int), ranks, steps int, random *rand.Rand) *testkit.Trace {
	x := &exchange{Trace: fromZero(ranks), Rand: random, ranks: ranks}
	for step := range steps {
		x.now = uint64(step) * 10e9 / uint64(steps)
		for rank := range ranks {
			pattern(x, rank)
		}
	}
	merge(x.Trace)
	return x.Trace
}

func timesOf(trace *testkit.Trace) map[location][]uint64 {
	times := map[location][]uint64{}
	for _, e := range trace.Events {
		times[e.Location] = append(times[e.Location], e.Time)
	}
	return times
}

// plant gives each rank a wrong clock, and returns the right times.
func plant(trace *testkit.Trace, clock func(at location) (offset uint64, drift float64)) map[location][]uint64 {
	right := timesOf(trace)
	offsets, drifts := make([]uint64, len(right)+1), make([]float64, len(right)+1)
	for at := range offsets {
		offsets[at], drifts[at] = clock(location(at))
	}
	for i := range trace.Events {
		e := &trace.Events[i]
		e.Time += offsets[e.Location] + uint64(int64(drifts[e.Location]*float64(e.Time)))
	}
	merge(trace)
	return right
}

// worstError returns how far any time is from the right one, by the clock of rank 0.
func worstError(right, got map[location][]uint64) (worst float64) {
	last := len(right[1]) - 1
	speed := float64(got[1][last]-got[1][0]) / float64(right[1][last]-right[1][0])
	for at, times := range right {
		for i, time := range times {
			worst = max(worst, math.Abs(float64(int64(got[at][i]-got[1][0]))-speed*float64(int64(time-right[1][0]))))
		}
	}
	return worst
}

func codesOf(ledger *model.Ledger) string {
	var codes []string
	for _, note := range ledger.Notes() {
		codes = append(codes, note.Code)
	}
	return strings.Join(slices.Compact(codes), " ")
}

func TestAlignClocksRecoversWhatWasPlanted(t *testing.T) {
	for name, pattern := range patterns {
		for seed, test := range []struct {
			ranks      int
			mostOffset uint64
			mostDrift  float64
		}{{2, 5e9, 0}, {2, 1e6, 1e-4}, {7, 1 << 61, 0}, {7, 1e5, 0}, {7, 1e9, 2e-6}, {7, 1 << 61, 1e-2}, {24, 1e9, 0}, {24, 1e9, 1e-4}} {
			random := rand.New(rand.NewPCG(uint64(seed), 3))
			trace := runOf(pattern, test.ranks, 240, random)
			right := plant(trace, func(location) (uint64, float64) {
				return random.Uint64N(test.mostOffset), (2*random.Float64() - 1) * test.mostDrift
			})
			result, ledger := filtered(t, trace, aligned)
			if worst := worstError(right, timesOf(result)); worst > latency || codesOf(ledger) != "clock-aligned" {
				t.Errorf("%s, %+v: a time is off by %.0f, and the ledger says %+v", name, test, worst, ledger.Notes())
			}
			hasDrift := slices.ContainsFunc(ledger.Notes(), func(n model.Note) bool { return strings.Contains(n.Reason, "ppm") })
			if hasDrift != (test.mostDrift > 0) {
				t.Errorf("%s, %+v: the ledger says %+v", name, test, ledger.Notes())
			}
		}
	}
}

func TestAlignClocksOfThousandsOfRanks(t *testing.T) {
	testkit.Oracle(t)
	for _, name := range []string{"random", "barriers"} {
		random := rand.New(rand.NewPCG(1, 4))
		trace := runOf(patterns[name], 2000, 12, random)
		right := plant(trace, func(at location) (uint64, float64) { return uint64(at/32) * 7e9, 0 })
		result, ledger := filtered(t, trace, aligned)
		if worst := worstError(right, timesOf(result)); worst > latency || codesOf(ledger) != "clock-aligned" || len(ledger.Notes()) != 9 {
			t.Errorf("%s: a time is off by %.0f, and the ledger says %+v", name, worst, ledger.Notes())
		}
	}
}

func TestAlignClocksMovesOnlyWhatIsWrong(t *testing.T) {
	for name, pattern := range patterns {
		trace := runOf(pattern, 7, 100, rand.New(rand.NewPCG(1, 5)))
		if result, ledger := filtered(t, trace, aligned); !slices.Equal(result.Events, trace.Events) || codesOf(ledger) != "" {
			t.Errorf("%s: a sound trace changed: %+v", name, ledger.Notes())
		}
		plant(trace, func(at location) (uint64, float64) { return map[location]uint64{1: 3e9}[at], 0 })
		if _, ledger := filtered(t, trace, aligned); len(ledger.Notes()) != 1 || !strings.Contains(ledger.Notes()[0].Reason, "rank 0 (rank 0) was shifted back") {
			t.Errorf("%s: %+v", name, ledger.Notes())
		}
	}
}

func TestAlignClocksWithOneWayTrafficAndNone(t *testing.T) {
	for receiverStart, want := range map[uint64]string{
		0:    "3@7 Point, 1@1000 Send, 2@1005 Recv, 1@1100 Send, 2@1100 Recv",
		1020: "3@7 Point, 1@1000 Send, 2@1030 Recv, 1@1100 Send, 2@1125 Recv",
		9e9:  "3@7 Point, 1@1000 Send, 2@1005 Recv, 1@1100 Send, 2@1100 Recv",
	} {
		trace := testkit.NewTrace(3)
		trace.Message(model.Send, 1, 1000, 2, 0, 0)
		trace.Message(model.Send, 1, 1100, 2, 0, 0)
		trace.Message(model.Recv, 2, receiverStart+10, 1, 0, 0)
		trace.Message(model.Recv, 2, receiverStart+105, 1, 0, 0)
		trace.Call(model.Point, 3, 7, "alone")
		result, ledger := filtered(t, trace, aligned)
		expectStory(t, result, want)
		if codes := codesOf(ledger); !strings.Contains(codes, "clock-not-aligned") || strings.Contains(codes, "clock-one-way") == (receiverStart == 1020) {
			t.Errorf("from %d on: %s", receiverStart, codes)
		}
	}
}

func TestAlignClocksMovesAllOfAProcess(t *testing.T) {
	trace := fromZero(2)
	worker := addThread(trace, 2)
	trace.Message(model.Send, 1, 5010, 2, 0, 0)
	trace.Message(model.Recv, 1, 5040, 2, 0, 0)
	trace.Call(model.Point, 1, 5100, "last")
	trace.Call(model.Enter, 2, 5, "hangs")
	trace.Message(model.Recv, worker, 20, 1, 0, 0)
	trace.Message(model.Send, worker, 30, 1, 0, 0)
	trace.Add(model.BufferFlush, worker, 40).Control().Stop = 50
	marker := trace.Defs.Markers.Add(model.Marker{Time: 35, Scope: worker.Value()})
	result, _ := filtered(t, trace, aligned, repaired)
	expectStory(t, result, "2@5005 Enter hangs, 1@5010 Send, 3@5020 Recv, 3@5030 Send, 1@5040 Recv, 3@5040 BufferFlush, 1@5100 Point, 2@5100 Leave hangs")
	if clock := result.Defs.Clock; result.Defs.Markers.At(marker).Time != 5035 || relate.End(&result.Events[5]) != 5050 || clock.Start != 5005 || clock.Length != 95 {
		t.Errorf("the marker is %+v, and the clock %+v", result.Defs.Markers.At(marker), clock)
	}
}

func TestCorrectClocksMendsWhatNoLineExplains(t *testing.T) {
	trace := runOf(patterns["chain"], 4, 100, rand.New(rand.NewPCG(1, 6)))
	for i := range trace.Events { // the clock of rank 1 is stepped half way
		if e := &trace.Events[i]; e.Location == 2 && e.Time > 5e9 {
			e.Time += 10 * latency
		}
	}
	plant(trace, func(at location) (uint64, float64) { return uint64(at) * 1e12, 0 })
	result, ledger := filtered(t, trace, aligned, corrected)
	if codes := codesOf(ledger); !strings.HasPrefix(codes, "clock-not-linear") || strings.Contains(codes, "clocks-apart") || result.Defs.Clock.Length > 10e9 {
		t.Errorf("the run lasts %d, and the ledger says %+v", result.Defs.Clock.Length, ledger.Notes())
	}
	if _, ledger := filtered(t, result, aligned); codesOf(ledger) != "" {
		t.Errorf("messages are still out of order: %+v", ledger.Notes())
	}
}

func TestAlignClocksDistrustsAChannelThatLacksASend(t *testing.T) {
	trace := runOf(patterns["random"], 5, 100, rand.New(rand.NewPCG(1, 7)))
	lost := slices.IndexFunc(trace.Events, func(e model.Event) bool { return e.Kind == model.Send && e.Location == 2 && e.Message().Peer == 3 })
	trace.Events = slices.Delete(trace.Events, lost, lost+1)
	right := plant(trace, func(at location) (uint64, float64) { return uint64(at) * 1e12, 0 })
	result, ledger := filtered(t, trace, aligned)
	if worst := worstError(right, timesOf(result)); worst > latency || codesOf(ledger) != "clock-not-linear clock-aligned" {
		t.Errorf("a time is off by %.0f, and the ledger says %+v", worst, ledger.Notes())
	}
}

func TestAlignClocksTakesTheDriftOutOfAWanderingClock(t *testing.T) {
	trace := runOf(patterns["ring"], 4, 200, rand.New(rand.NewPCG(1, 8)))
	right := plant(trace, func(at location) (uint64, float64) { return 0, float64(at) * 1e-3 })
	for i := range trace.Events {
		e := &trace.Events[i]
		e.Time += uint64(10 * latency * (1 + math.Sin(float64(e.Time)*float64(e.Location)/1e9)))
	}
	result, ledger := filtered(t, trace, aligned)
	if worst := worstError(right, timesOf(result)); worst > 100*latency || codesOf(ledger) != "clock-not-linear clock-aligned" {
		t.Errorf("a time is off by %.0f, and the ledger says %+v", worst, ledger.Notes())
	}
}
