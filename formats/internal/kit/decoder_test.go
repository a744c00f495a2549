package kit_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/internal/kit"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// toy decodes lines of the form "VERB PROCESS.THREAD TIME WORD NUMBER NUMBER", in which what is
// not needed may be left off the end.
var toy = kit.Decoder{Format: "toy", Resolution: 1e9, Parse: parseToy}

func parseToy(f *kit.File) error {
	return f.Lines(func(line []byte) error { return parseToyLine(f, strings.Fields(string(line)+" 0 0 0 0 0 0")) })
}

func parseToyLine(f *kit.File, words []string) error {
	number := func(i int) uint64 {
		n, _ := strconv.ParseUint(words[i], 10, 64)
		return n
	}
	process, id, _ := strings.Cut(words[1], ".")
	thread, time, word := kit.Thread{Process: process, ID: id}, number(2), words[3]
	switch words[0] {
	case "rank":
		f.DescribeProcess(process, kit.Process{Rank: int(time), HasRank: true, Host: word})
	case "device":
		f.DescribeProcess(process, kit.Process{Name: "GPU", DeviceOf: words[2]})
	case "main":
		f.DescribeThread(thread, kit.ThreadInfo{Name: "main", Order: -1})
	case "property":
		f.Property(words[1], words[2])
	case "region":
		f.Regions.Define(number(1), kit.Region{Name: words[2], Group: word})
	case "enter":
		f.Add(model.Enter, f.Threads.Named(thread), time).Call().Region = f.Regions.ByID(number(3))
	case "leave":
		f.Add(model.Leave, f.Threads.Named(thread), time).Call().Region = f.Regions.ByID(number(3))
	case "call":
		e := f.Call(f.Threads.Named(thread), time, number(4), f.Regions.Named(kit.Region{Name: f.String([]byte(word))}))
		if words[5] != "0" {
			key := f.Attributes.Named(kit.Attribute{Name: "argument", Type: model.TypeRef})
			f.Batch.SetAttrs(e, []model.Attr{{Key: key, Value: f.Texts.Named(words[5]).Value()}})
		}
	case "count":
		counter := f.Counters.Derived(number(3), func() kit.Counter { return kit.Counter{Name: "c" + word, Type: model.TypeUint64} })
		f.Sample(f.Threads.Named(thread), time, counter, model.Value{Type: model.TypeUint64, Bits: number(4)})
	case "message": // to a rank, which receives it at a later time
		from, to := f.Threads.Named(thread), f.Rank(int(number(3)))
		f.Add(model.Send, from, time).Message().Peer = to
		receive := model.Event{Kind: model.Recv, Location: to, Time: number(4)}
		receive.Message().Peer = from
		f.Later(receive)
	case "send": // in a communicator of the peer and another rank
		comm := f.Comms.Named(kit.Comm{Name: "pair", Members: kit.MembersOf([]int{int(number(3)), int(number(4))})})
		*f.Add(model.Send, f.Threads.Named(thread), time).Message() = model.MessageArgs{Peer: f.Rank(int(number(3))), Comm: comm}
	default:
		return errors.New("no such verb")
	}
	return nil
}

func input(files ...string) model.Input {
	in := model.Input{Jobs: 3}
	for i, file := range files {
		in.Parts = append(in.Parts, model.Part{ReaderAt: strings.NewReader(file), Path: fmt.Sprint("f", i), Size: int64(len(file))})
	}
	return in
}

func open(t *testing.T, d kit.Decoder, in model.Input) model.Source {
	source := testkit.Must(d.Open(t.Context(), in))
	t.Cleanup(func() { same(t, source.Close(), nil) })
	return source
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%.2000s", diff)
	}
}

func lines(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }

// story returns a line for each event and for each note.
func story(t *testing.T, source model.Source) (told []string) {
	trace := new(testkit.Trace)
	ledger := testkit.Must(convert.Copy(t.Context(), trace.Sink(consume.Everything()), source, convert.Options{}))
	for i := range trace.Events {
		e, defs := &trace.Events[i], trace.Defs
		line := fmt.Sprintf("%d @%d %v ", e.Time, e.Location, e.Kind)
		switch m := e.Message(); e.Kind {
		case model.Send, model.Recv:
			line += fmt.Sprintf("@%d rank %d of %s", m.Peer, m.Rank, defs.Text(defs.Comms.At(m.Comm).Name))
		case model.MetricSample:
			line += fmt.Sprint(defs.Text(defs.Counters.At(defs.Metrics.At(e.Metric().Metric).Counters[0]).Name), "=", trace.Values(e)[0].Bits)
		default:
			line += naming.Region(defs, e.Call().Region)
		}
		for _, attr := range trace.Attrs(e) {
			line += " with " + defs.Text(model.Ref[model.String](attr.Bits))
		}
		told = append(told, line)
	}
	for _, n := range ledger.Notes() {
		if n.Effect == model.Missing {
			n.Example = n.Reason
		}
		told = append(told, strings.TrimSpace(fmt.Sprintf("%d %s %s", n.Count, n.Code, n.Example)))
	}
	return told
}

func TestFileForEachRank(t *testing.T) {
	source := open(t, toy, input(`
		enter b.7 1 5
		count b.1 2 3 42
		send b.7 3 2 0
		leave b.7 4 5
		region 5 MPI_Send MPI
		rank b 2 right
		main b.1
		property run first`, `
		region 5 other
		region 6 MPI_Send MPI
		region 8 unused
		rank a 0 left
		enter gpu.1 1 9
		enter a.1 5 6
		device gpu a
		property run second`))
	same(t, story(t, source), lines(`
1 @4 Enter MPI_Send
1 @5 Enter region 9
2 @3 MetricSample c3=42
3 @4 Send @3 rank 0 of pair
4 @4 Leave MPI_Send
5 @1 Enter MPI_Send
2 undefined-definition rank 1`))
	defs := source.Definitions()
	var locations []string
	for _, l := range defs.Locations.All() {
		p := defs.Processes.At(l.Process)
		locations = append(locations, fmt.Sprintf("%s/%s/%s %d", defs.Text(defs.Nodes.At(p.Node).Name), defs.Text(p.Name), defs.Text(l.Name), p.Creator))
	}
	same(t, locations, []string{"left/MPI Rank 0/Thread 1 0", "/MPI Rank 1/Thread 0 0", "right/MPI Rank 2/main 0", "right/MPI Rank 2/Thread 7 0", "/GPU/Stream 1 1"})
	same(t, naming.Categories(defs)[1:], []string{"MPI", "Application"})
	same(t, defs.Header.Properties, []model.Setting{{Name: "run", Value: "first"}})
}

func TestWholeCallsNest(t *testing.T) {
	d := toy
	d.InnerFirst = true
	same(t, story(t, open(t, d, input(`
		region 1 own
		call a 10 first 10
		call a 10 second 10
		call a 10 inner 20 x
		call a 10 twin 20
		count a 20 1 1
		call a 25 inside 30
		enter a 20 1
		leave a 30 1
		call a 10 outer 30
		call a 40 backwards 35`))), lines(`
10 @1 Enter outer
10 @1 Enter twin
10 @1 Enter inner with x
10 @1 Enter first
10 @1 Leave first
10 @1 Enter second
10 @1 Leave second
20 @1 MetricSample c1=1
20 @1 Leave inner
20 @1 Leave twin
20 @1 Enter own
25 @1 Enter inside
30 @1 Leave inside
30 @1 Leave own
30 @1 Leave outer
40 @1 Enter backwards
40 @1 Leave backwards
1 negative-duration`))
}

func TestLaterEventsSpareTheSort(t *testing.T) {
	source := open(t, toy, input("rank a 0\nrank b 1\nmessage a 1 1 9\nmessage b 2 0 5\ncount a 5 1 1"))
	same(t, len(source.Streams()), 1)
	same(t, story(t, source), lines(`
1 @1 Send @2 rank 1 of MPI_COMM_WORLD
2 @2 Send @1 rank 0 of MPI_COMM_WORLD
5 @1 Recv @2 rank 1 of MPI_COMM_WORLD
5 @1 MetricSample c1=1
9 @2 Recv @1 rank 0 of MPI_COMM_WORLD`))
}

func TestAnyDivisionAndOrderGivesOneTrace(t *testing.T) {
	const head = "rank 0 0\nrank 1 1\nrank 2 2\n"
	var records []string
	byRank := []string{head, head, head}
	for time := range 3000 {
		records = append(records, fmt.Sprintf("count %d %d 1 %d\n", time%3, time, time))
		byRank[time%3] += records[time]
	}
	want := story(t, open(t, toy, input(head+strings.Join(records, ""))))
	same(t, len(want), len(records))
	same(t, story(t, open(t, toy, input(byRank...))), want)
	same(t, story(t, open(t, toy, input(head+strings.Join(records[1000:], ""), strings.Join(records[:1000], "")))), want)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(records), func(i, j int) { records[i], records[j] = records[j], records[i] })
	same(t, story(t, open(t, toy, input(head+strings.Join(records, "")))), want)
}

func TestSalvage(t *testing.T) {
	for _, first := range []string{"count a 1 1 1", "count a 3 1 1"} { // in order and not
		in := input(first + strings.Repeat("\n?", 25) + "\ncount a 2 1 1")
		_, err := toy.Open(t.Context(), in)
		same(t, fmt.Sprint(err), "f0: line 2: no such verb")
		in.Salvage = true
		told := story(t, open(t, toy, in))
		same(t, len(told), 2+20+1)
		same(t, slices.Contains(told, "1 unreadable f0: 5 further damaged records"), true)
	}
}

func TestNULIsDamage(t *testing.T) {
	in := input("call 0.0 1 a 2\r\n\r\ncall 0.0 3 b\x00\x00c 9\r\ncall 0.0 10 d 11")
	_, err := toy.Open(t.Context(), in)
	same(t, fmt.Sprint(err), "f0: line 3: binary data instead of text: the line has NUL bytes")
	in.Salvage = true
	rest := story(t, open(t, toy, input("call 0.0 1 a 2\ncall 0.0 10 d 11\n")))
	same(t, story(t, open(t, toy, in)), append(rest, fmt.Sprint("1 unreadable ", err)))
}

func TestParserStopsWithItsReader(t *testing.T) {
	var running atomic.Int32
	d := toy
	d.Parse = func(f *kit.File) error {
		running.Add(1)
		defer running.Add(-1)
		return parseToy(f)
	}
	in := input(strings.Repeat("count a 1 1 1\n", 5000))
	var read int64
	options := model.ReadOptions{Events: 10, Buffer: 4096, Progress: func(n int64) { read += n }}
	reader := testkit.Must(open(t, d, in).Open(0, options))
	var b model.Batch
	same(t, reader.Read(&b), nil)
	same(t, reader.Close(), nil)
	same(t, []int64{int64(len(b.Events)), int64(running.Load()), read}, []int64{10, 0, 4096})

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := d.Open(ctx, in)
	same(t, errors.Is(err, context.Canceled), true)
}
