package eztrace_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/eztrace"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/internal/naming"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func TestCopyKeepsEveryEvent(t *testing.T) {
	for _, folder := range recordings(t) {
		want := recorded(t, rankFiles(folder)...)
		copied, ledger := save(t, openTrace(t, formats.OpenOptions{}, folder), "copy")
		equal(t, folder, recorded(t, rankFiles(copied)...), want)
		archive, _ := save(t, openTrace(t, formats.OpenOptions{}, copied), "copy.LITL")
		equal(t, folder+" as an archive", recorded(t, archive), want)
		equal(t, folder+": loss", ledger.HasLoss(), false)
	}
}

func TestChangedCopyFollowsTheModel(t *testing.T) {
	for name, change := range map[string]func(*testkit.Trace){
		"time": func(trace *testkit.Trace) { trace.Events[len(trace.Events)-1].Time++ },
		"name": func(trace *testkit.Trace) { trace.Defs.Regions.At(1).Name = trace.Defs.Intern("renamed") },
		"dropped": func(trace *testkit.Trace) {
			trace.Events = slices.DeleteFunc(trace.Events, func(e model.Event) bool { return e.Kind == model.Recv })
		},
	} {
		trace, _ := load(t, bundled(t, "mpi-hybrid"))
		change(trace)
		path, _ := save(t, trace, "changed")
		back, _ := load(t, path)
		equal(t, name, story(back), story(trace))
		equal(t, name, naming.Region(back.Defs, 1), naming.Region(trace.Defs, 1))
	}
}

// withoutExtensions copies rank files with only the events that EZTrace's own tools interpret.
func withoutExtensions(t *testing.T, folder string) string {
	bare := t.TempDir()
	for _, path := range rankFiles(folder) {
		w := testkit.Must(litl.NewWriter(filepath.Join(bare, filepath.Base(path)), 64, 1<<16))
		eachEvent(t, []string{path}, func(_, thread int, _ uint64, e *litl.Event) {
			if e.Code != codeExtension {
				w.Write(thread, litl.Append(nil, e))
			}
		})
		succeed(t, w.Close())
	}
	return bare
}

// forget makes a trace one from another format.
func forget(trace *testkit.Trace) *testkit.Trace {
	trace.Defs.Header.Format = "other"
	return trace
}

func TestTranslationUsesNativeEvents(t *testing.T) {
	for _, name := range []string{"blocking", "nonblocking", "collectives", "comm", "hybrid", "anysource", "cancel", "persistent"} {
		folder := bundled(t, "mpi-"+name)
		trace, _ := load(t, folder)
		path, _ := save(t, forget(trace), "out")
		native, _ := load(t, withoutExtensions(t, path))
		equal(t, name, sorted(receives(native)), sorted(receives(trace)))
		if name != "persistent" { // there the calls that start requests become Isend and Irecv
			checkTruth(t, folder, native)
		}
		eachEvent(t, rankFiles(path), func(_, _ int, _ uint64, e *litl.Event) {
			if shown, _, _ := strings.Cut(string(e.Data), "\x00"); e.Code == codeEnter && slices.Contains([]string{"MPI_Send", "MPI_Recv", "MPI_Isend", "MPI_Bcast", "MPI_Waitall"}, shown) {
				t.Errorf("%s: %s is a named region", name, shown)
			}
		})
	}
}

// randomTrace has calls around messages and collectives in any order, possible or not.
func randomTrace(seed uint64) *testkit.Trace {
	const ranks = 3
	random, trace := rand.New(rand.NewPCG(seed, 1)), testkit.NewTrace(ranks)
	for process := range model.Ref[model.Process](seed % 3 * 2) {
		trace.Defs.Locations.Add(model.Location{Type: model.LocationThread, Process: 1 + process%ranks})
	}
	for at := range trace.Defs.Locations.All() {
		time, requests := uint64(1000), uint64(at)<<32
		tick := func() uint64 { time += random.Uint64N(2 + seed%2*50); return time }
		message := func(kind model.Kind) *model.MessageArgs {
			return trace.Message(kind, at, tick(), topology.Loc(1+random.IntN(ranks)), random.Uint32N(2), 8).Message()
		}
		names := []string{"MPI_Send", "MPI_Recv", "MPI_Isend", "MPI_Irecv", "MPI_Waitall", "MPI_Sendrecv", "MPI_Reduce", "say \"hi\"\n"}
		for range 60 {
			choice := random.IntN(len(names))
			name := names[choice]
			if random.IntN(5) == 0 {
				name = names[random.IntN(len(names))]
			}
			trace.Call(model.Enter, at, tick(), name)
			switch choice {
			case 0:
				message(model.Send)
			case 1:
				message(model.Recv)
			case 2:
				message(model.Isend).Request = uint64(len(trace.Events))
			case 3:
				requests++
				trace.Add(model.IrecvRequest, at, tick()).Message().Request = requests
			case 4:
				message(model.Irecv).Request = requests - random.Uint64N(2)
			case 5:
				message(model.Send)
				message(model.Recv)
			case 6:
				trace.Add(model.CollectiveBegin, at, tick())
				op := []model.CollectiveOp{model.OpReduce, model.OpBarrier}[random.IntN(8)/7]
				*trace.Add(model.CollectiveEnd, at, tick()).Collective() = model.CollectiveArgs{Op: op, Comm: 1, Root: 1, Sent: 4}
			}
			trace.Call(model.Leave, at, tick(), name)
		}
	}
	return trace
}

func TestCollectivesThatWouldDeadlockAreNamedRegions(t *testing.T) {
	for rootReceivesFirst, want := range map[bool]int{false: 2, true: 0} {
		trace := testkit.NewTrace(2)
		reduce := func(at topology.Loc, time uint64) {
			trace.Call(model.Enter, at, time, "MPI_Reduce")
			trace.Add(model.CollectiveBegin, at, time)
			*trace.Add(model.CollectiveEnd, at, time+1).Collective() = model.CollectiveArgs{Op: model.OpReduce, Comm: 1, Root: 1}
			trace.Call(model.Leave, at, time+1, "MPI_Reduce")
		}
		reduce(2, 10)
		trace.Message(model.Send, 2, 20, 1, 0, 8)
		if !rootReceivesFirst {
			reduce(1, 25)
		}
		trace.Message(model.Recv, 1, 30, 2, 0, 8)
		trace.Message(model.Recv, 1, 31, 2, 99, 8) // has no send
		if rootReceivesFirst {
			reduce(1, 40)
		}
		path, _ := save(t, trace, "out")
		codes := map[uint32]int{}
		eachEvent(t, rankFiles(path), func(_, _ int, _ uint64, e *litl.Event) { codes[e.Code]++ })
		equal(t, "native reduces, receives and named regions", []int{codes[0xa300a], codes[codeRecv], codes[codeLeave]}, []int{want, 1, 2 - want})
	}
}

func TestOutputOwnsOnlyWhatWasWritten(t *testing.T) {
	folder, _ := save(t, testkit.NewTrace(2), "out")
	written := rankFiles(folder)
	closeRun(t, newRank(folder, 0, 0))
	equal(t, "files", eztrace.Format.Files(folder), written)
}

func TestTranslationReadsBackEqual(t *testing.T) {
	for seed := range uint64(20) {
		trace := randomTrace(seed)
		path, ledger := save(t, trace, []string{"out", "out.litl.gz"}[seed%2])
		back, _ := load(t, path)
		equal(t, fmt.Sprint("seed ", seed), story(back), story(trace))
		equal(t, "name", naming.Region(back.Defs, trace.Region("say \"hi\"\n")), "say \"hi\"\n")
		equal(t, "loss", ledger.HasLoss(), false)
	}
}

func TestEveryKindOfRecordReadsBack(t *testing.T) {
	trace, _ := load(t, testkit.Repo(t, "testdata", "otf2", "every-record"))
	trace.Defs.Clock.Resolution = 1e9
	trace.Events = slices.DeleteFunc(trace.Events, func(e model.Event) bool { return !eztrace.Format.Holds.Has(e.Kind) })
	path, _ := save(t, trace, "out")
	back, _ := load(t, path)
	equal(t, "events", story(back), story(trace))
	for index, def := range trace.Defs.All() {
		// Only native definitions use these.
		if s, ok := def.(*model.String); ok && slices.Contains([]string{"OpenMP", "comm ${id}", "x", "y", "grid"}, s.Text) {
			s.Text = ""
		}
		if kind := def.Kind(); eztrace.Format.Holds.Has(kind) {
			equal(t, kind.String(), fmt.Sprint(back.Defs.At(kind, index)), fmt.Sprint(def))
		}
	}
}

func TestCorruptExtensionIsDamage(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Add(model.ThreadJoin, 1, 5)
	trace.Call(model.Enter, 1, 6, "f")
	trace.Call(model.Leave, 1, 7, "f")
	folder, _ := save(t, trace, "out")
	path := rankFiles(folder)[0]
	succeed(t, os.WriteFile(path, bytes.Replace(testkit.Must(os.ReadFile(path)), []byte("tcvt1\x00R"), []byte("tcvt1\x00?"), 1), 0o666))
	_, err := convert.Copy(t.Context(), new(testkit.Trace).Sink(model.Needs{}), openTrace(t, formats.OpenOptions{}, path), convert.Options{})
	if _, isDamage := errors.AsType[*model.DamageError](err); !isDamage {
		t.Errorf("got %v", err)
	}
	back, ledger := collect(t, openTrace(t, formats.OpenOptions{Salvage: true}, path))
	equal(t, "events and gaps", []int64{int64(len(back.Events)), testkit.Noted(ledger, "unreadable")}, []int64{2, 1})
}

func TestLongRecordsAndFarPosts(t *testing.T) {
	trace := testkit.NewTrace(2)
	trace.SetData(trace.Add(model.Comment, 0, 1), []byte(strings.Repeat("long ", 40_000)))
	trace.Call(model.Point, 1, 1, strings.Repeat("é", 70_000))
	const posts = 70_000
	for i := range uint64(posts) {
		trace.Add(model.IrecvRequest, 1, 2).Message().Request = i
	}
	trace.Message(model.Send, 2, 3, 1, 5, 1<<40)
	trace.Message(model.Irecv, 1, 4, 2, 5, 1<<40).Message().Request = 1
	path, _ := save(t, trace, "out")
	back, _ := load(t, path)
	equal(t, "comment", story(back)[0], story(trace)[0])
	equal(t, "receives", receives(back), receives(trace))
	written := 0
	eachEvent(t, rankFiles(path), func(_, _ int, _ uint64, e *litl.Event) {
		if !litl.IsPortable(e) {
			t.Errorf("an event of %d bytes", len(e.Data))
		} else if e.Code == codeIrecv {
			written++
		}
	})
	equal(t, "posts written", written, 1)
}

func TestRoundingIsALoss(t *testing.T) {
	trace := testkit.NewTrace(1)
	trace.Defs.Clock.Resolution = 3e9
	trace.Call(model.Enter, 1, 1<<60+2, "f")
	trace.Call(model.Leave, 1, 1<<60+4, "f")
	path, ledger := save(t, trace, "out")
	back, _ := load(t, path)
	equal(t, "times", []uint64{back.Events[0].Time, back.Events[1].Time}, []uint64{(1<<60 + 2) / 3, (1<<60 + 4) / 3})
	equal(t, "rounded", testkit.Noted(ledger, "time-rounded"), 1)
}

func TestTranslatedTraceWithoutItsFirstRank(t *testing.T) {
	trace, _ := load(t, bundled(t, "mpi-blocking"))
	path, _ := save(t, forget(trace), "out")
	succeed(t, os.Remove(rankFiles(path)[0]))
	back, ledger := collect(t, openTrace(t, formats.OpenOptions{Salvage: true}, path))
	equal(t, "sends and warnings", []int64{int64(len(sends(back))), testkit.Noted(ledger, "extensions-unused")}, []int64{18, 1})
}

var arrowEnd = regexp.MustCompile(`(?m)^41 .*"src=(\d+), dest=(\d+), len=\d+, tag=(\w+)"`)

// realArrows runs the real converter, and lists its arrows as "source destination hex-tag".
func realArrows(t *testing.T, folder string) (arrows []string) {
	t.Helper()
	result := testkit.Try(t, folder, "eztrace1", append([]string{"eztrace_convert", "-o", "out"}, rankFiles(folder)...)...)
	if result.Err != nil {
		t.Fatalf("eztrace_convert: %v\n%.1000s", result.Err, result.Stderr)
	}
	paje := filepath.Join(folder, "out.trace")
	testkit.Run(t, "pj_dump", "-q", "-n", paje)
	for _, arrow := range arrowEnd.FindAllStringSubmatch(string(testkit.Must(os.ReadFile(paje))), -1) {
		arrows = append(arrows, strings.Join(arrow[1:], " "))
	}
	return sorted(arrows)
}

func matched(trace *testkit.Trace) (list []string) {
	ranks := topology.New(trace.Defs)
	matcher := relate.NewMatcher[bool](ranks)
	for _, e := range trace.Events {
		if !relate.IsSend(e.Kind) && !relate.IsRecv(e.Kind) {
			continue
		}
		_, found := matcher.Pair(&e, true)
		if found {
			c := relate.ChannelOf(ranks, &e)
			list = append(list, fmt.Sprintf("%d %d %x", ranks.Rank(c.From), ranks.Rank(c.To), c.Tag))
		}
	}
	return sorted(list)
}

func TestRealConverterDrawsEveryMessage(t *testing.T) {
	testkit.Oracle(t)
	for _, anchor := range testkit.Corpus(t, "otf2/scorep*mpi*/*.otf2") {
		t.Run(filepath.Base(filepath.Dir(anchor)), func(t *testing.T) {
			trace, _ := load(t, anchor)
			path, _ := save(t, trace, "out")
			equal(t, "arrows", realArrows(t, path), matched(trace))
			file, events := rankFiles(path)[0], 0
			eachEvent(t, []string{file}, func(int, int, uint64, *litl.Event) { events++ })
			printed := regexp.MustCompile(`(?m)^\d+\s`).FindAllString(testkit.Run(t, "litl_print", "-f", file), -1)
			equal(t, "events that litl_print shows", len(printed), events)

			back, _ := save(t, openTrace(t, formats.OpenOptions{}, path), "back.otf2")
			testkit.Run(t, "same-trace", anchor, back)
		})
	}
}

func TestRealConverterSurvivesAnyOrder(t *testing.T) {
	testkit.Oracle(t)
	for seed := range uint64(24) {
		path, _ := save(t, randomTrace(seed), "out")
		native, _ := load(t, withoutExtensions(t, path))
		want := matched(native)
		equal(t, fmt.Sprint("seed ", seed), realArrows(t, path), want)
		if len(want) == 0 {
			t.Errorf("seed %d: no message is left", seed)
		}
	}
}

func TestRealConverterTakesTranslatedRecordings(t *testing.T) {
	testkit.Oracle(t)
	for _, folder := range recordings(t) {
		trace, _ := load(t, folder)
		path, _ := save(t, forget(trace), "out")
		equal(t, folder, realArrows(t, path), matched(trace))
	}
}
