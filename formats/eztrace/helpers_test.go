package eztrace_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/eztrace/internal/litl"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/model"
)

func succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func bundled(t testing.TB, name string) string { return testkit.Repo(t, "testdata", "eztrace", name) }

func glob(elements ...string) []string {
	return testkit.Must(filepath.Glob(filepath.Join(elements...)))
}

func rankFiles(folder string) []string { return glob(folder, "*_rank_*") }

// recordings returns the folders of the bundled recordings, or all of the corpus's if it is there.
func recordings(t *testing.T) (folders []string) {
	all := glob(bundled(t, "*"))
	if os.Getenv("TRACECVT_CORPUS") != "" {
		all = testkit.Corpus(t, "eztrace/*")
	}
	return slices.DeleteFunc(all, func(folder string) bool { return len(rankFiles(folder)) == 0 })
}

func openTrace(t testing.TB, options formats.OpenOptions, paths ...string) model.Source {
	t.Helper()
	source, err := formats.Open(t.Context(), options, paths...)
	succeed(t, err)
	t.Cleanup(func() { _ = source.Close() })
	return source
}

func collect(t testing.TB, source model.Source) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	trace := new(testkit.Trace)
	ledger, err := convert.Copy(t.Context(), trace.Sink(model.Needs{Kinds: model.AllKinds(), Attributes: model.AllKinds()}), source, convert.Options{})
	succeed(t, err)
	return trace, ledger
}

// paired returns a trace with its calls as the pipeline pairs them.
func paired(t testing.TB, source model.Source) *testkit.Trace {
	t.Helper()
	trace := new(testkit.Trace)
	needs := model.Needs{Kinds: model.AllKinds(), Attributes: model.AllKinds(), Calls: model.CallsPaired}
	_, err := convert.Copy(t.Context(), trace.Sink(needs), source, convert.Options{})
	succeed(t, err)
	return trace
}

func load(t testing.TB, paths ...string) (*testkit.Trace, *model.Ledger) {
	t.Helper()
	return collect(t, openTrace(t, formats.OpenOptions{}, paths...))
}

// save converts to a new path with the given name. One without an ending is a folder of rank files.
func save(t testing.TB, source model.Source, name string) (string, *model.Ledger) {
	t.Helper()
	path, options := filepath.Join(t.TempDir(), name), formats.CreateOptions{}
	if filepath.Ext(name) == "" {
		options.Format = "eztrace"
	}
	out, err := formats.Create(path, options)
	succeed(t, err)
	defer out.Close()
	ledger, err := convert.Copy(t.Context(), out, source, convert.Options{})
	succeed(t, err)
	succeed(t, out.Commit())
	return path, ledger
}

// messages lists the sends or the receives as "source destination tag bytes", in their order.
func messages(trace *testkit.Trace, kinds ...model.Kind) (list []string) {
	ranks := topology.New(trace.Defs)
	for _, e := range trace.Events {
		if m := e.Message(); slices.Contains(kinds, e.Kind) {
			from, to := ranks.Rank(e.Location), ranks.Rank(m.Peer)
			if e.Kind == model.Recv || e.Kind == model.Irecv {
				from, to = to, from
			}
			list = append(list, fmt.Sprint(from, to, int32(m.Tag), m.Bytes))
		}
	}
	return list
}

func sends(trace *testkit.Trace) []string { return messages(trace, model.Send, model.Isend) }

func receives(trace *testkit.Trace) []string { return messages(trace, model.Recv, model.Irecv) }

func sorted(list []string) []string { return slices.Sorted(slices.Values(list)) }

// story lists the events of each location, with all their fields.
func story(trace *testkit.Trace) map[topology.Loc][]string {
	lines := map[topology.Loc][]string{}
	for i := range trace.Events {
		e := &trace.Events[i]
		line := fmt.Sprint(e.Time, " ", e.Kind, trace.Values(e), string(trace.Data(e)), len(trace.Attrs(e)))
		for _, field := range e.Kind.Fields() {
			line += fmt.Sprint(" ", field.Get(e).Bits)
		}
		lines[e.Location] = append(lines[e.Location], line)
	}
	return lines
}

// eachEvent reads LiTL files without the decoder.
func eachEvent(t testing.TB, paths []string, visit func(process, thread int, id uint64, e *litl.Event)) {
	process := 0
	for _, path := range paths {
		f := testkit.Must(os.Open(path))
		defer f.Close()
		for _, p := range testkit.Must(litl.Open(f, testkit.Must(f.Seek(0, io.SeekEnd)))).Processes {
			p.Scan(t.Context(), func(thread int, e *litl.Event) { visit(process, thread, p.Threads[thread].ID, e) })
			process++
		}
	}
}

func recorded(t testing.TB, paths ...string) map[[2]int][]string {
	events := map[[2]int][]string{}
	eachEvent(t, paths, func(process, thread int, id uint64, e *litl.Event) {
		events[[2]int{process, thread}] = append(events[[2]int{process, thread}], fmt.Sprint(id, *e))
	})
	return events
}

// The codes that the tests record.
const (
	codeSend, codeRecv, codeIsend, codeIrecv = 0xa0001, 0xa1003, 0xa0101, 0xa1005
	codeWait, codeTest, codeCancel           = 0xa2001, 0xa2003, 0xa6001
	codeEnter, codeLeave, codeExtension      = 0x80008, 0x80009, 0x20040

	world = uint64(0x77)
)

// rank records the file of one process.
type rank struct {
	*litl.Writer
	path string
	time uint64
	data []byte
}

// newRun starts the files of an MPI run, whose ranks are all at time 100.
func newRun(t testing.TB, size int) (string, []*rank) {
	folder, ranks := t.TempDir(), make([]*rank, size)
	for i := range ranks {
		ranks[i] = newRank(folder, i, 100).init(i, size)
	}
	return folder, ranks
}

func newRank(folder string, number int, time uint64) *rank {
	name := fmt.Sprint("me_eztrace_log_rank_", number)
	r := &rank{Writer: testkit.Must(litl.NewWriter(filepath.Join(folder, name), 1, 1<<16)), path: filepath.Join(folder, name), time: time}
	r.Name, r.System = name, "Linux host"
	return r
}

func (r *rank) init(number, size int) *rank {
	return r.event(0xa0010, number, size, -1, -1, uint64(0), -2).event(0xa0011, world, uint64(1))
}

func (r *rank) at(time uint64) *rank {
	r.time = time
	return r
}

// event packs an int in 32 bits and a uint64 in 64. A string makes the event raw.
func (r *rank) event(code uint32, fields ...any) *rank {
	e := litl.Event{Time: r.time, Code: code, Type: litl.Packed, Data: r.data[:0]}
	for _, field := range fields {
		switch field := field.(type) {
		case int:
			e.Data = binary.LittleEndian.AppendUint32(e.Data, uint32(field))
		case uint64:
			e.Data = binary.LittleEndian.AppendUint64(e.Data, field)
		case string:
			e.Type, e.Data = litl.Raw, append(append(e.Data, field...), 0)
		}
	}
	r.data = litl.Append(e.Data, &e)
	r.Write(0, r.data[len(e.Data):])
	return r
}

func (r *rank) send(to, tag, bytes int) *rank {
	return r.event(codeSend, bytes, to, tag, world).event(codeSend+1, to, tag, world)
}

func (r *rank) recv(from, tag int) *rank {
	return r.event(codeRecv, 4096, from, tag, world).event(codeRecv+1, 0, from, tag, world)
}

func (r *rank) irecv(from, tag int, request uint64) *rank {
	return r.event(codeIrecv, 4096, from, tag, request, world).event(codeIrecv+1, request)
}

func (r *rank) wait(request uint64) *rank {
	return r.event(codeWait, request).event(codeWait+1, request)
}

func closeRun(t testing.TB, ranks ...*rank) {
	for _, r := range ranks {
		succeed(t, r.Close())
	}
}

// pingPong records eight events for each round.
func pingPong(t testing.TB, rounds int) string {
	folder, ranks := newRun(t, 2)
	for i := range rounds {
		time := uint64(1000 + 400*i)
		ranks[0].at(time).send(1, i%7, 64).at(time+300).recv(1, i%7)
		ranks[1].at(time+100).recv(0, i%7).at(time+200).send(0, i%7, 32)
	}
	closeRun(t, ranks...)
	return folder
}
