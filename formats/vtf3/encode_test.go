package vtf3_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestCopiesLoseNothing(t *testing.T) {
	files := map[string]string{"vtf3": fixture(t, "every-record.vtf"), "vtf3-binary": fixture(t, "every-record.bvt")}
	for from, file := range files {
		for _, format := range encodings {
			copied, ledger := encode(t, format, open(t, file))
			same(t, from+" to "+format.Name, copied, files[format.Name])
			noLoss(t, ledger)
		}
	}
}

func TestBinaryBytes(t *testing.T) {
	got, _ := encode(t, vtf3.Binary, open(t, "NCPUS 2\n110 SENDMSG 7 FROM 1 TO 2 LEN 1024\n111 EXCH 2 1 1 A 5\n"))
	const send = "\x1c\x00\x00\x00\x50\x00\x00\x00\x00\x00\x00\x80\x5b\x40\x00\x00\x00\x00\x01\x00\x00\x00" +
		"\x01\x80\xff\xff\x07\x00\x00\x00\x00\x04\x00\x00"
	same(t, "records", frames(got), []string{frame(40, 1, 2), frame(10, 1, "A"), send, frame(70, 111.0, 1, 0, -1, 1, 5, -9999999)})
}

func TestForeignTrace(t *testing.T) {
	trace := testkit.NewTrace(2)
	defs := trace.Defs
	defs.Clock.Start = 1 << 60
	defs.Clock.HasRange = true
	defs.Clock.Wall = time.Unix(1e9, 0)
	at := func(n uint64) uint64 { return 1<<60 + n }
	handle := defs.Handles.Add(model.Handle{File: defs.Files.Add(model.File{Name: defs.Intern("out")})})
	trace.Call(model.Enter, 1, at(1), "main")
	*defs.Regions.At(1) = model.Region{Name: defs.Intern("main"), File: defs.Intern("main.c"), BeginLine: 7}
	trace.Call(model.Enter, 1, at(2), "MPI_Isend")
	defs.Regions.At(2).Paradigm = model.ParadigmMPI
	trace.Message(model.Isend, 1, at(3), 2, 9, 64)
	trace.Call(model.Leave, 1, at(4), "MPI_Isend")
	trace.Message(model.Irecv, 2, at(5), 1, 9, 64)
	trace.Add(model.CollectiveBegin, 2, at(6))
	*trace.Add(model.CollectiveEnd, 2, at(9)).Collective() = model.CollectiveArgs{Op: model.OpBcast, Comm: 1, Root: 1, Received: 8}
	*trace.Add(model.Collective, 2, at(9)).Collective() = model.CollectiveArgs{Op: model.OpAllocate, Rank: model.NoRank}
	*trace.Add(model.IoOperationBegin, 1, at(7)).Io() = model.IoArgs{Handle: handle, Mode: model.IoWrite, Bytes: 10}
	*trace.Add(model.IoOperationComplete, 1, at(8)).Io() = model.IoArgs{Handle: handle, Bytes: 9}
	trace.SetData(trace.Add(model.Comment, 0, at(10)), []byte("done"))
	trace.Call(model.Leave, 1, at(123456), "main")

	got, _ := encode(t, vtf3.ASCII, trace)
	same(t, "top", lines(got)[:10], lines(`
CREATOR "tracecvt"
NCPUS 2
CLKPERIOD 1e-09
TIMEOFFSET 1000000000
CPUSYM 1 "rank 0"
CPUSYM 2 "rank 1"
FILETOKEN 1 "main.c"
SYMBOL "Application" 1 "main" SRC 1:7
SYMBOL "MPI" 2 "MPI_Isend"
COMDEF 1 2 0:1:1`))
	_, rest, _ := strings.Cut(got, `"MPI_Reduce_scatter_block"`) // the last of the operations that are always defined
	same(t, "rest", lines(rest), lines(`
IOFILE 1 -32767 "out"
1 EXCHANGE ON CPUID 1 DOWNTO "Application" 1 CLUSTER 0
2 EXCHANGE ON CPUID 1 DOWNTO "MPI" 2 CLUSTER 0
3 SENDMSG 1 9 FROM 1 TO 2 LEN 64
4 EXCHANGE ON CPUID 1 UPTO "Application" 1 CLUSTER 0
5 RECVMSG 1 9 BY 2 FROM 1 LEN 64
6 GLOBALOP 2 ON 2 1 1 0 8 3
7 FILEIOBEGIN WRITE ON CPUID 1 1 10
8 FILEIOEND WRITE ON CPUID 1 1 9
GLOBALOPTOKEN 18 "allocate"
9 GLOBALOP 18 ON 2 0 0 0 0
10 C done
123456 EXCHANGE ON CPUID 1 UPTO "NOACT" CLUSTER 0`))
	same(t, "the token of a broadcast", strings.Contains(got, "GLOBALOPTOKEN 2 \"MPI_Bcast\"\n"), true)
}

func TestWhatDoesNotFit(t *testing.T) {
	type trace = *testkit.Trace
	long := strings.Repeat("é", 40000)
	for _, c := range []struct {
		format      model.Format
		add         func(trace)
		event, note string
	}{
		{vtf3.ASCII, func(x trace) { x.Call(model.Enter, 1, 0, `a "b"`) }, "0 1 Enter a 'b'", "DefRegion 1× a double quote"},
		{vtf3.ASCII, func(x trace) { x.Call(model.Enter, 1, 0, "a\r\nNCPUS 9") }, "0 1 Enter a  NCPUS 9", "DefRegion 1× a line break"},
		{vtf3.Binary, func(x trace) { x.Call(model.Enter, 1, 0, long) }, "0 1 Enter " + long[:65534], "DefRegion 1× a text is cut"},
		{
			vtf3.ASCII, func(x trace) { x.Message(model.Send, 1, 0, 2, 1<<31, 1<<40) },
			"0 1 Send peer 2 rank 1 in MPI_COMM_WORLD tag 2147483648, 2147483647 bytes", "Send 1× a size is cut",
		},
		{
			vtf3.Binary, func(x trace) { x.Message(model.Recv, 1, 0, 0, 1, 1).Message().Rank = 7 },
			"0 1 Recv peer 0 rank -1 in MPI_COMM_WORLD tag 1, 1 bytes", "Recv 1× a rank that belongs to no known location",
		},
		{
			vtf3.Binary, func(x trace) { x.Call(model.Enter, 1, 0, "a"); x.Call(model.Leave, 1, 1<<53+1, "a") },
			"9007199254740992 1 Leave a", "Leave 1× a time above 2^53",
		},
		{
			vtf3.ASCII, func(x trace) { x.Add(model.IoOperationBegin, 1, 0).Io().Bytes = math.MaxUint64 },
			"0 1 IoOperationBegin  mode 0, 0 bytes", "IoOperationBegin 1× an unknown size",
		},
		{
			vtf3.ASCII, func(x trace) { x.SetAttrs(x.Call(model.Enter, 1, 0, "a"), []model.Attr{{}}) },
			"0 1 Enter a", "Enter 1× VTF3 has no attributes",
		},
		{vtf3.ASCII, func(x trace) { x.SetData(x.Add(model.Comment, 2, 0), []byte("c")) }, "0 0 Comment c", "Comment 1× a VTF3 comment belongs to no CPU"},
		{
			vtf3.ASCII, func(x trace) {
				x.Call(model.Enter, 1, 0, "a")
				x.Defs.Groups.Add(model.Group{Name: x.Defs.Intern("NOACT"), Type: model.GroupRegions, Regions: []model.Ref[model.Region]{1}})
			},
			"0 1 Enter a", "DefGroup 1× the activity NOACT is renamed",
		},
		{
			vtf3.ASCII, func(x trace) { x.Call(model.Enter, x.Defs.Locations.Add(model.Location{Process: 1}), 0, "a") },
			"0 3 Enter a", "DefLocation 1× VTF3 has no threads",
		},
	} {
		source := testkit.NewTrace(2)
		c.add(source)
		file, ledger := encode(t, c.format, source)
		if events := story(t, open(t, file)); !slices.Contains(events, c.event) {
			t.Errorf("%s: no %.80q in %.80q", c.note, c.event, events)
		}
		hasNote(t, ledger, model.FieldLost, c.note)
	}
}

func TestUndefinedRegionStaysUndefined(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Add(model.Enter, 1, 0).Call().Region = trace.Defs.Regions.Add(model.Region{Def: model.Def{ID: 7, State: model.Undefined}})
	file, _ := encode(t, vtf3.ASCII, trace)
	same(t, "story", story(t, open(t, file)), []string{"0 1 Enter region 7", "0 1 Leave region 7"})
	same(t, "state", open(t, file).Definitions().Regions.At(1).State, model.Undefined)
}

func TestIoWithoutDirectionIsDropped(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Add(model.IoOperationBegin, 1, 0).Io().Mode = model.IoFlush
	trace.Add(model.IoOperationComplete, 1, 1)
	trace.Add(model.IoOperationComplete, 1, 2)
	file, ledger := encode(t, vtf3.ASCII, trace)
	same(t, "events", eventLines(file), nil)
	same(t, "drops", len(notes(ledger, model.Dropped)), 3)
}

func TestIntegerRatesSurvive(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	trace := testkit.NewTrace(1)
	for i := range 400 {
		trace.Defs.Clock.Resolution = 1 + random.Uint64N(1<<(i/8))
		file, _ := encode(t, encodings[i%2], trace)
		same(t, "rate", open(t, file).Definitions().Clock.Resolution, trace.Defs.Clock.Resolution)
	}
}

// A handler's changes win over the private data that keeps an exchange flat.
func TestFlatExchangesAfterHandlers(t *testing.T) {
	const file = "NCPUS 1\n1 EXCH 1 1 1 A 1\n2 EXCH 1 1 1 A 2\n3 EXCH 1 1 1 A 3\n4 EXCH 1 1 1 A 1\n5 C\n"
	var dropLastLeave, recurse convert.Table
	dropLastLeave.On[model.Leave] = func(r *convert.Record) error {
		if r.Event.Call().Region == 2 {
			r.Drop()
		}
		return nil
	}
	recurse.On[model.Enter] = func(r *convert.Record) error {
		r.Event.Call().Region = 1
		return nil
	}
	recurse.On[model.Leave] = recurse.On[model.Enter]
	for table, want := range map[*convert.Table]string{
		&dropLastLeave: "1 1 Enter A 1,2 1 Enter A 2,3 1 Enter A 3,4 1 Leave A 3,5 0 Comment ",
		&recurse:       "1 1 Enter A 1,2 1 Enter A 1,3 1 Enter A 1,4 1 Leave A 1,4 1 Leave A 1,5 0 Comment ",
	} {
		copied, _ := encode(t, vtf3.ASCII, open(t, file), table)
		same(t, "story", strings.Join(story(t, open(t, copied)), ","), want)
	}
}

// randomRun returns calls, with recursion, and messages.
func randomRun(seed uint64, ranks, events int) *testkit.Trace {
	random := rand.New(rand.NewPCG(seed, 0))
	trace := testkit.NewTrace(ranks)
	trace.Merged = true
	for i := range 400 {
		trace.Region(fmt.Sprint("kernel ", i))
	}
	stacks := make([][]model.Ref[model.Region], ranks+1)
	pick := func() model.Ref[model.Location] { return model.Ref[model.Location](1 + random.IntN(ranks)) }
	for now := uint64(0); len(trace.Events) < events; now += random.Uint64N(200 << (3 * (seed / 2))) {
		at := pick()
		region := model.Ref[model.Region](1 + random.IntN(400))
		switch choice, depth := random.IntN(100), len(stacks[at]); {
		case choice < 16:
			trace.Message(model.Send+model.Kind(choice%2), at, now, pick(), random.Uint32N(50), random.Uint64N(1<<20))
		case depth > 0 && choice < 50+4*depth:
			trace.Add(model.Leave, at, now).Call().Region = stacks[at][depth-1]
			stacks[at] = stacks[at][:depth-1]
		default:
			trace.Add(model.Enter, at, now).Call().Region = region
			stacks[at] = append(stacks[at], region)
		}
	}
	for at, calls := range stacks {
		for _, region := range slices.Backward(calls) {
			trace.Add(model.Leave, model.Ref[model.Location](at), trace.Events[len(trace.Events)-1].Time).Call().Region = region
		}
	}
	return trace
}

func TestRandomRunsReadBackEqual(t *testing.T) {
	for seed := range uint64(10) {
		trace := randomRun(seed, 1+int(seed*seed), 1500)
		for _, format := range encodings {
			file, _ := encode(t, format, trace)
			same(t, fmt.Sprint(format.Name, ", seed ", seed), story(t, open(t, file)), story(t, trace))
		}
		// Lines with other blanks take the general parser and not the fast one.
		file, _ := encode(t, vtf3.ASCII, trace)
		spaced := strings.NewReplacer(" EXCH", "\tEXCH", " LEN", "  LEN").Replace(file)
		same(t, fmt.Sprint("spaced, seed ", seed), story(t, open(t, spaced)), story(t, trace))
	}
}

type fullDisk struct{}

var errFull = errors.New("disk full")

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func TestWriteErrorsAreReturned(t *testing.T) {
	for _, events := range []int{0, 10_000} {
		sink := testkit.Must(vtf3.ASCII.Create(model.Output{Stream: fullDisk{}}))
		_, err := convert.Copy(t.Context(), sink, randomRun(1, 2, events), convert.Options{})
		same(t, "the error comes back", errors.Is(err, errFull), true)
	}
}
