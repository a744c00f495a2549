package convert_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

type location = model.Ref[model.Location]

// scattered returns samples at random locations with many equal times. Each holds its own number.
func scattered(seed uint64, locations, events int) *testkit.Trace {
	random, trace := rand.New(rand.NewPCG(seed, 0)), testkit.NewTrace(locations)
	for i := range events {
		e := trace.Add(model.MetricSample, location(1+random.IntN(locations)), uint64(i/5))
		trace.SetValues(e, []model.Value{{Bits: uint64(i)}})
	}
	return trace
}

func numbers(b *model.Batch, events []model.Event) (all []uint64) {
	for i := range events {
		all = append(all, b.Values(&events[i])[0].Bits)
	}
	return all
}

// costly declares streams too expensive to be open all at once.
type costly struct{ model.Source }

func (c costly) Streams() []model.Stream {
	streams := c.Source.Streams()
	for i := range streams {
		streams[i].Overhead = 3 << 20
	}
	return streams
}

func TestMergeOrdersByTimeAndThenByStream(t *testing.T) {
	for _, locations := range []int{1, 2, 3, 7, 40} {
		in := scattered(uint64(locations), locations, 6000)
		sorted := slices.Clone(in.Events)
		slices.SortStableFunc(sorted, func(a, b model.Event) int {
			return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Location, b.Location))
		})
		for _, source := range []model.Source{in, costly{in}} {
			for _, jobs := range []int{1, 2, 5} {
				out, _ := copied(t, source, consume.Everything(), convert.Options{Jobs: jobs})
				if !slices.Equal(numbers(&out.Batch, out.Events), numbers(&in.Batch, sorted)) {
					t.Errorf("%d locations, %T, %d jobs: wrong order", locations, source, jobs)
				}
			}
		}
	}
}

func TestSplitGivesEachLocationItsOwnEvents(t *testing.T) {
	in := scattered(1, 5, 9000)
	in.Merged = true
	got := make([][]uint64, 6)
	sink := &consume.ByLocation{Takes: consume.Everything(), Writer: func(loc location) model.Writer {
		return consume.Writer(func(b *model.Batch) error {
			got[loc] = append(got[loc], numbers(b, b.Events)...)
			return nil
		})
	}}
	if _, err := convert.Copy(t.Context(), sink, in, convert.Options{}); err != nil {
		t.Fatal(err)
	}
	for loc := range got {
		own := slices.DeleteFunc(slices.Clone(in.Events), func(e model.Event) bool { return e.Location != location(loc) })
		if !slices.Equal(got[loc], numbers(&in.Batch, own)) {
			t.Errorf("location %d got other events", loc)
		}
	}
}

func TestHandlersChangeDropAndAdd(t *testing.T) {
	in := testkit.NewTrace(1)
	in.Call(model.Enter, 1, 10, "a")
	in.Message(model.Send, 1, 20, 1, 0, 0)
	in.Call(model.Leave, 1, 30, "a")
	var first, second convert.Table
	first.On[model.Send] = func(r *convert.Record) error {
		r.Insert(model.Event{Kind: model.ThreadFork, Location: 1, Time: 20})
		note := model.Event{Kind: model.Comment, Location: 1, Time: 35}
		r.Batch.SetData(&note, []byte("later"))
		r.Schedule(note)
		r.Drop()
		return nil
	}
	second.On[model.ThreadFork] = func(r *convert.Record) error {
		r.Event.Become(model.ThreadJoin)
		return nil
	}
	second.On[model.DefRegion] = func(r *convert.Record) error {
		r.Def.(*model.Region).Name = r.Defs.Intern("b")
		return nil
	}
	out, ledger := copied(t, in, consume.Everything(), convert.Options{Tables: []*convert.Table{&first, &second}})
	expectStory(t, out, "1@10 Enter b, 1@20 ThreadJoin, 1@30 Leave b, 1@35 Comment later")
	expectNote(t, ledger, model.Filtered, model.Send, 1)
	expectStory(t, in, "1@10 Enter a, 1@20 Send, 1@30 Leave a")
}

func TestDroppingADefinitionTakesWhatNeedsIt(t *testing.T) {
	in := testkit.NewTrace(3)
	in.Message(model.Send, 1, 1, 2, 0, 0)
	in.Message(model.Send, 1, 2, 3, 0, 0)
	in.Message(model.Recv, 2, 3, 1, 0, 0)
	*in.Add(model.Collective, 3, 4).Collective() = model.CollectiveArgs{Op: model.OpBcast, Comm: 1, Root: 2, Rank: 1}
	var table convert.Table
	table.On[model.DefProcess] = func(r *convert.Record) error {
		if r.Index == 2 {
			r.Drop()
		}
		return nil
	}
	out, _ := copied(t, in, consume.Everything(), convert.Options{Tables: []*convert.Table{&table}})
	expectStory(t, out, "1@2 Send, 3@4 Collective bcast+0")
	if args := out.Events[1].Collective(); args.Root != 0 || args.Rank != model.NoRank {
		t.Errorf("the root is still %+v", args)
	}
	if members := out.Defs.Groups.At(1).Locations; !slices.Equal(members, []location{1, 3}) {
		t.Errorf("the world is %v", members)
	}
}

func TestHandlersNeedNoLocksByDefault(t *testing.T) {
	seen := 0
	var table convert.Table
	table.OnEvents(func(*convert.Record) error { seen++; return nil })
	sink := &consume.ByLocation{Writer: func(location) model.Writer { return consume.Writer(nil) }}
	if _, err := convert.Copy(t.Context(), sink, scattered(2, 8, 20000), convert.Options{Tables: []*convert.Table{&table}, Jobs: 4}); err != nil || seen != 20000 {
		t.Errorf("saw %d events: %v", seen, err)
	}
}

func TestMovingAnEventNeedsTimeOrder(t *testing.T) {
	var table convert.Table
	table.OnEvents(func(r *convert.Record) error { r.Event.Location = 1; return nil })
	moved := 0
	sink := &consume.ByLocation{Takes: consume.Everything(), Writer: func(location) model.Writer {
		return consume.Writer(func(b *model.Batch) error { moved += len(b.Events); return nil })
	}}
	options := convert.Options{Tables: []*convert.Table{&table}, Jobs: 1}
	if _, err := convert.Copy(t.Context(), sink, scattered(3, 2, 100), options); err == nil || !strings.Contains(err.Error(), "InTimeOrder") {
		t.Errorf("got %v", err)
	}
	table.InTimeOrder, moved = true, 0
	if _, err := convert.Copy(t.Context(), sink, scattered(3, 2, 100), options); err != nil || moved != 100 {
		t.Errorf("moved %d: %v", moved, err)
	}
}

func TestAHandlersErrorAndCancellationStopTheRun(t *testing.T) {
	forbidden := errors.New("forbidden")
	var table convert.Table
	table.OnEvents(func(*convert.Record) error { return forbidden })
	sink := new(testkit.Trace).Sink(consume.Everything())
	if _, err := convert.Copy(t.Context(), sink, scattered(4, 9, 5000), convert.Options{Tables: []*convert.Table{&table}, Jobs: 4}); !errors.Is(err, forbidden) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := convert.Copy(ctx, sink, scattered(4, 9, 5000), convert.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// cutShort ends location 1 with damage.
type cutShort struct{ model.Source }

type cutReader struct{ model.Reader }

func (c cutShort) Open(stream int, options model.ReadOptions) (model.Reader, error) {
	reader, err := c.Source.Open(stream, options)
	if stream == 1 {
		return cutReader{reader}, err
	}
	return reader, err
}

func (c cutReader) Read(b *model.Batch) error {
	_ = c.Reader.Read(b)
	return &model.DamageError{Path: "1.evt", Err: io.ErrUnexpectedEOF}
}

func TestSalvageKeepsWhatCameBeforeTheDamage(t *testing.T) {
	in := testkit.NewTrace(2)
	in.Call(model.Enter, 1, 1, "main")
	in.Message(model.Send, 1, 2, 2, 0, 0)
	in.Message(model.Recv, 2, 3, 1, 0, 0)
	if _, err := convert.Copy(t.Context(), new(testkit.Trace).Sink(consume.Everything()), cutShort{in}, convert.Options{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("without salvage: %v", err)
	}
	out, ledger := copied(t, cutShort{in}, consume.Everything(), convert.Options{Salvage: true})
	expectStory(t, out, "1@1 Enter main, 1@2 Send, 1@2 Leave main, 2@3 Recv")
	expectNote(t, ledger, model.Missing, 0, 1)
}

func TestThePipelineAllocatesNothingPerEvent(t *testing.T) {
	if testkit.Race {
		t.Skip("the race detector allocates")
	}
	allocations := func(rounds uint64) float64 {
		in := testkit.NewTrace(4)
		region := in.Region("f")
		for time := range rounds {
			for at := location(1); at <= 4; at++ {
				in.Add(model.Enter, at, time).Call().Region = region
				in.Add(model.CollectiveBegin, at, time)
				in.Message(model.Isend, at, time, 1, 0, 0)
				in.Add(model.CollectiveEnd, at, time)
				in.SetValues(in.Add(model.MetricSample, at, time), []model.Value{{}})
				in.Add(model.Leave, at, time).Call().Region = region
			}
		}
		needs := taking(model.Enter, model.Leave, model.Send, model.Collective, model.MetricSample)
		needs.Nested, needs.Monotonic = true, true
		sink := &consume.InOrder{Takes: needs, Take: func(*model.Batch) error { return nil }}
		return testing.AllocsPerRun(2, func() {
			if _, err := convert.Copy(t.Context(), sink, in, convert.Options{}); err != nil {
				t.Fatal(err)
			}
		})
	}
	const extraEvents = 24 * 9000
	if few, many := allocations(1000), allocations(10000); many-few > extraEvents/200 {
		t.Errorf("%d more events took %v more allocations", extraEvents, many-few)
	}
}
