package convert_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

const simulatedRanks = 3

// simulation makes a faultless run of ranks with two threads each. The two ends of a message have
// the same Bytes, and no other message has.
type simulation struct {
	*testkit.Trace
	random *rand.Rand
	now    uint64
	serial uint64
	due    []func() // the later parts of what has begun
	closer map[location][]model.Event
	flying map[[2]location][]uint64
}

// brackets are pairs of kinds that a thread opens and closes in nested order.
var brackets = [][2]model.Kind{
	{model.Enter, model.Leave}, {model.ThreadFork, model.ThreadJoin}, {model.ThreadAcquireLock, model.ThreadReleaseLock},
	{model.IoCreateHandle, model.IoDestroyHandle}, {model.IoOperationBegin, model.IoOperationComplete},
	{model.RmaPut, model.RmaOpCompleteBlocking}, {model.FileBegin, model.FileEnd},
}

func simulate(seed uint64, steps int) *testkit.Trace {
	s := &simulation{Trace: fromZero(simulatedRanks), random: rand.New(rand.NewPCG(seed, 0))}
	s.closer, s.flying = map[location][]model.Event{}, map[[2]location][]uint64{}
	for main := range location(simulatedRanks) {
		addThread(s.Trace, main+1)
	}
	for i := 0; i < steps || len(s.due) > 0; i++ {
		s.now, s.serial = s.now+1, s.serial+1
		switch choice := s.random.IntN(20); {
		case len(s.due) > 0 && (i >= steps || choice < 11):
			j := s.random.IntN(len(s.due))
			next := s.due[j]
			s.due = slices.Delete(s.due, j, j+1)
			next()
		case choice < 15:
			s.message(s.rank(), s.rank())
		case choice < 19:
			s.bracket(s.threadOf(s.rank()))
		default:
			s.barrier()
		}
	}
	return s.Trace
}

func (s *simulation) rank() location { return location(1 + s.random.IntN(simulatedRanks)) }

func (s *simulation) threadOf(main location) location {
	return main + location(simulatedRanks*s.random.IntN(2))
}

// message sends from one thread to another, with a tag of their own. Any thread may test or
// complete a request, and receives complete in any order.
func (s *simulation) message(from, to location) {
	id, sender, receiver := s.serial, s.threadOf(from), s.threadOf(to)
	channel, tag := [2]location{sender, receiver}, uint32(10*sender+receiver)
	s.flying[channel] = append(s.flying[channel], id)
	claim := func() (sent uint64) {
		sent, s.flying[channel] = s.flying[channel][0], s.flying[channel][1:]
		return sent
	}
	if s.random.IntN(2) == 0 {
		sent := claim()
		s.Add(model.IrecvRequest, receiver, s.now).Message().Request = 2*id + 1
		s.now++
		s.Add(model.RequestTest, s.threadOf(to), s.now).Message().Request = 2*id + 1
		s.due = append(s.due, func() { s.Message(model.Irecv, s.threadOf(to), s.now, from, tag, sent).Message().Request = 2*id + 1 })
	} else {
		s.due = append(s.due, func() { s.Message(model.Recv, receiver, s.now, from, tag, claim()) })
	}
	switch s.random.IntN(5) {
	case 0, 1:
		s.Message(model.Isend, sender, s.now, to, tag, id).Message().Request = 2 * id
		s.due = append(s.due, func() { s.Add(model.IsendComplete, s.threadOf(from), s.now).Message().Request = 2 * id })
	case 2:
		s.Message(model.Isend, sender, s.now, to, tag, 0).Message().Request = 2 * id
		s.due = append(s.due, func() { s.Add(model.RequestCancelled, s.threadOf(from), s.now).Message().Request = 2 * id })
		fallthrough
	default:
		s.Message(model.Send, sender, s.now, to, tag, id)
	}
}

func (s *simulation) bracket(at location) {
	pair := brackets[s.random.IntN(len(brackets))]
	opener, closer := s.Add(pair[0], at, s.now), model.Event{Kind: pair[1], Location: at}
	for _, e := range []*model.Event{opener, &closer} {
		for _, field := range e.Kind.Fields() {
			switch field.Name {
			case "match", "lock":
				field.Set(e, s.serial)
			case "region":
				field.Set(e, uint64(s.Region(fmt.Sprint("f", s.serial%3))))
			case "handle":
				for s.Defs.Handles.Len() < int(s.serial) {
					s.Defs.Handles.Add(model.Handle{})
				}
				field.Set(e, s.serial)
			}
		}
	}
	s.closer[at] = append(s.closer[at], closer)
	s.due = append(s.due, func() {
		top := len(s.closer[at]) - 1
		s.closer[at][top].Time = s.now
		s.Events, s.closer[at] = append(s.Events, s.closer[at][top]), s.closer[at][:top]
	})
}

func (s *simulation) barrier() {
	for main := range location(simulatedRanks) {
		addCollective(s.Trace, main+1, s.now+uint64(main), s.now+simulatedRanks+uint64(main), model.OpBarrier)
	}
	s.now += 2 * simulatedRanks
}

// merge makes the trace one stream in time order.
func merge(trace *testkit.Trace) {
	slices.SortStableFunc(trace.Events, func(a, b model.Event) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Location, b.Location))
	})
	trace.Merged = true
}

// expectWhole judges a cut of a simulation by its own reckoning, and by check. It returns the
// kinds of the two ends of each message.
func expectWhole(t *testing.T, cut *testkit.Trace) (messages map[uint64]model.KindSet) {
	t.Helper()
	needs := consume.Everything()
	needs.Matchable = true
	described := new(testkit.Trace)
	testkit.Must(convert.Copy(t.Context(), described.Sink(needs), cut, convert.Options{}))
	cut = described
	messages = map[uint64]model.KindSet{}
	layout := topology.New(cut.Defs)
	ranks, matcher := topology.NewRanks(layout), relate.NewMatcher[uint64](layout)
	open := map[string]int{}
	step := func(change int, what ...any) {
		key := fmt.Sprintln(what...)
		open[key] += change
		if open[key] < 0 || change == 0 && open[key] == 0 {
			t.Errorf("never begun: %s", key)
		}
	}
	for i := range cut.Events {
		e, m := &cut.Events[i], cut.Events[i].Message()
		for _, pair := range append(brackets, [2]model.Kind{model.CollectiveBegin, model.CollectiveEnd}) {
			if side := slices.Index(pair[:], e.Kind); side >= 0 {
				step(1-2*side, pair, e.Location)
			}
		}
		if change, ok := map[model.Kind]int{model.Isend: 1, model.IrecvRequest: 1, model.RequestTest: 0, model.IsendComplete: -1, model.Irecv: -1, model.RequestCancelled: -1}[e.Kind]; ok {
			step(change, "request", m.Request)
		}
		if e.Kind == model.IrecvRequest {
			matcher.Post(e)
		}
		if !relate.IsHalf(e) {
			continue
		}
		messages[m.Bytes] = messages[m.Bytes].With(e.Kind)
		if ranks.Peer(m.Comm, e.Location, m.Rank) != layout.Main(m.Peer) || m.Peer == 0 {
			t.Errorf("rank and peer disagree: %+v", m)
		}
		other, found := matcher.Pair(e, m.Bytes)
		if found && other != m.Bytes {
			t.Errorf("message %d meets message %d", m.Bytes, other)
		}
	}
	for key, n := range open {
		if n != 0 {
			t.Errorf("never ended: %s", key)
		}
	}
	if report, err := analysis.Check(t.Context(), cut, convert.Options{}); err != nil || report.Errors > 0 || len(matcher.Unmatched()) > 0 {
		t.Errorf("check: %+v, %v; unmatched: %v", report, err, matcher.Unmatched())
	}
	return messages
}

// messagesWithin returns the messages of a simulation that a cut has to keep: those whose two ends
// are each recorded at the kept locations and under way at some time of the window.
func messagesWithin(trace *testkit.Trace, kept []location, from, to uint64) map[uint64]model.KindSet {
	requests := map[uint64][]*model.Event{}
	for i := range trace.Events {
		if e := &trace.Events[i]; e.Kind.Class() == "messages" && e.Kind != model.RequestTest {
			requests[e.Message().Request] = append(requests[e.Message().Request], e)
		}
	}
	ends := map[uint64][]model.Kind{}
	for i := range trace.Events {
		e := &trace.Events[i]
		if !relate.IsHalf(e) {
			continue
		}
		first, last := e, e
		if e.Kind == model.Isend || e.Kind == model.Irecv {
			first, last = requests[e.Message().Request][0], requests[e.Message().Request][1]
		}
		if first.Time <= to && last.Time >= from && slices.Contains(kept, first.Location) && slices.Contains(kept, last.Location) {
			ends[e.Message().Bytes] = append(ends[e.Message().Bytes], e.Kind)
		}
	}
	messages := map[uint64]model.KindSet{}
	for id, kinds := range ends {
		if len(kinds) == 2 && id != 0 { // cancelled sends have no size
			messages[id] = model.KindSet{}.With(kinds...)
		}
	}
	return messages
}

func TestRandomCutsAreWhole(t *testing.T) {
	for seed := range uint64(60) {
		trace, random := simulate(seed, 400), rand.New(rand.NewPCG(seed, 1))
		from := random.Uint64N(300)
		to, kept := from+20+random.Uint64N(300), []location{1, 2, 3, 4, 5, 6}
		random.Shuffle(len(kept), func(i, j int) { kept[i], kept[j] = kept[j], kept[i] })
		kept = kept[:2+random.IntN(5)]
		for i := range trace.Events { // so that no event lies on an edge, where threads have no order
			trace.Events[i].Time *= 2
		}
		from, to = 2*from+1, 2*to+1
		filters := []filter{onlyAt(kept...), between(time.Duration(from), time.Duration(to)), withoutRegion("f1")}
		cut, _ := filtered(t, trace, filters...)
		if got, want := expectWhole(t, cut), messagesWithin(trace, kept, from, to); !maps.Equal(got, want) {
			t.Errorf("%d messages stayed as they were, but %d lie within the cut", len(got), len(want))
		}
		merge(trace)
		other, _ := copied(t, trace, consume.Everything(), chained(t, trace, convert.Options{Jobs: 5}, filters...))
		merge(other)
		if !slices.Equal(cut.Events, other.Events) {
			t.Error("the cut depends on the streams or the jobs")
		}
		if t.Failed() {
			t.Fatalf("seed %d: locations %v from %d to %d", seed, kept, from, to)
		}
	}
}

func TestCutsDoNotAllocatePerEvent(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	trace := simulate(1, 40000)
	sink := &consume.InOrder{Takes: consume.Everything(), Take: func(*model.Batch) error { return nil }}
	allocations := testing.AllocsPerRun(1, func() {
		options := chained(t, trace, convert.Options{Jobs: 1}, onlyAt(1, 2, 4), between(5000, 45000), withoutRegion("f1"))
		if _, err := convert.Copy(t.Context(), sink, trace, options); err != nil {
			t.Fatal(err)
		}
	})
	// Each pass clones the definitions, but as a few large pieces.
	if allocations > float64(len(trace.Events))/10 {
		t.Errorf("%v allocations for %d events", allocations, len(trace.Events))
	}
}
