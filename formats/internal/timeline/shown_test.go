package timeline_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// checkInPerfetto compares the answer to a query, in both of Perfetto's formats. Spaces part the columns.
func (s subject) checkInPerfetto(query string, want ...string) {
	s.Helper()
	testkit.Oracle(s)
	for _, format := range []model.Format{perfetto.Format, chrome.Format} {
		_, answers := askPerfetto(s, s.encode(format, "").save(s, "out"+format.Endings[0]), query)
		got := strings.Split(strings.ReplaceAll(strings.Join(answers[0], "\n"), "\t", " "), "\n")
		if diff := cmp.Diff(want, got); diff != "" {
			s.Errorf("%s (-want +got):\n%s", format.Name, diff)
		}
	}
}

func TestRanksSortByTheirLabels(t *testing.T) {
	// This is the label that the UI of v47 makes, and its last key for sorting.
	const labels = `select name || ' ' || pid from process where pid in (1, 3, 11) order by name`
	trace := testkit.NewTrace(11)
	subject{T: t, source: trace}.checkInPerfetto(labels, "rank 00, pid 1", "rank 02, pid 3", "rank 10, pid 11")
	trace.Defs.Processes.At(1).Name = trace.Defs.Intern("server")
	subject{T: t, source: trace}.checkInPerfetto(labels, "00: server 1", "02: rank 2, pid 3", "10: rank 10, pid 11")
}

func TestFlatRowsSortWhateverTheirSlices(t *testing.T) {
	testkit.Oracle(t)
	trace := testkit.NewTrace(11)
	worker := trace.Defs.Locations.Add(model.Location{Name: trace.Defs.Intern("worker"), Process: 3})
	for _, at := range []timeline.Loc{11, 11, 11, worker, worker, 3} {
		trace.Call(model.Point, at, 1, "f")
	}
	var out bytes.Buffer
	sink := testkit.Must(perfetto.Format.Create(model.Output{Stream: &out, Options: map[string]string{"perfetto-flat": "true"}}))
	testkit.Must(convert.Copy(t.Context(), sink, trace, convert.Options{}))
	got := testkit.Run(t, "perfetto-sql", output{Bytes: out.Bytes()}.save(t, "flat.pftrace"),
		`select t.name, count(*) as n from slice join track t on track_id = t.id where t.type = 'track' group by 1 order by 1`)
	if want := "name\tn\nrank 02\t1\nrank 02.1 worker\t2\nrank 10\t3\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAccumulatedCounterHasARate(t *testing.T) {
	trace := testkit.NewTrace(1)
	energy := trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("energy"), Unit: trace.Defs.Intern("J"), Base: model.BaseDecimal, Exponent: -3})
	level := trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("level"), Mode: model.CounterAbsolute})
	metric := trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{energy, level}})
	// Two samples have one time, and the counter is reset once.
	for _, s := range [][2]uint64{{0, epoch}, {2, epoch + 100_000}, {2, epoch + 101_000}, {3, epoch + 300_000}, {4, 0}, {5, 7000}} {
		sample(trace, 1, s[0]*1e9, metric, timeline.Uint(s[1]), timeline.Uint(s[0]))
	}
	subject{T: t, source: trace}.checkInPerfetto(
		`select name, ts / 1000000000, value from counter join counter_track t on track_id = t.id where name glob '*rate*' order by ts`,
		"energy rate [J/s] 0 50", "energy rate [J/s] 2 200", "energy rate [J/s] 3 0", "energy rate [J/s] 4 7", "energy rate [J/s] 5 0")
}

// transferSlices lists the slices of transfers, each with the slice around it.
var transferSlices = `with moved as (select s.name, s.ts, s.dur, (select name from slice where id = s.parent_id) as call, ` +
	argument("s", "file") + ` as file, ` + argument("s", "bytes") + ` as bytes from slice s where name glob 'file *' or name glob 'copy *') `

func TestTransfersAreSlices(t *testing.T) {
	trace := testkit.NewTrace(1)
	handle := trace.Defs.Handles.Add(model.Handle{File: trace.Defs.Files.Add(model.File{Name: trace.Defs.Intern("out.dat")})})
	io := func(kind model.Kind, time, match, bytes uint64) {
		*trace.Add(kind, 1, time).Io() = model.IoArgs{Handle: handle, Mode: model.IoWrite, Match: match, Bytes: bytes}
	}
	trace.Call(model.Enter, 1, 0, "write")
	io(model.IoOperationBegin, 0, 1, 100)
	io(model.IoOperationComplete, 10, 1, 60)
	io(model.IoOperationBegin, 11, 2, 8) // outlasts its call
	io(model.IoOperationBegin, 12, 3, 9) // never completes
	trace.Call(model.Leave, 1, 13, "write")
	io(model.IoOperationComplete, 20, 2, 8)
	// Two streams of a device use one id at the same time.
	for i := range uint64(2) {
		stream := trace.Defs.Locations.Add(model.Location{Type: model.LocationAccelerator, Process: 1})
		*trace.Add([]model.Kind{model.RmaGet, model.RmaPut}[i], stream, 30+i).Rma() = model.RmaArgs{Peer: 1, Bytes: 1000 + i, Match: 42}
		trace.Add(model.RmaOpCompleteBlocking, stream, 40+5*i).Rma().Match = 42
	}
	subject{T: t, source: trace}.checkInPerfetto(transferSlices+`select * from moved order by ts`,
		"file write 0 10 write out.dat 60", "file write 11 9 NULL out.dat 8", "file write (unfinished) 12 0 write out.dat 0",
		"copy host to device 30 10 NULL NULL 1000", "copy device to host 31 14 NULL NULL 1001")
}

func TestRealWritesAreSlices(t *testing.T) {
	// Only the non-blocking writes of MPI-IO lie beside their calls.
	openReal(t, "scorep84/io").checkInPerfetto(
		transferSlices+`select name, count(*), count(call), sum(bytes), min(dur) > 0 from moved where file glob '*/shared.dat' group by 1 order by 1`,
		"file read 8 8 5120 1", "file write 12 8 43008 1")
}
