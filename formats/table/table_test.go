package table_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// The default columns are tested beside the viewers, in formats/internal/timeline. The answers for
// scorep84 follow from the programs that were recorded.

var tables = []string{"calls", "messages", "collectives", "metrics", "io", "locations"}

func recorded(t *testing.T, folder string) model.Source {
	trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, testkit.Corpus(t, folder)...))
	t.Cleanup(func() { _ = trace.Close() })
	return trace
}

// write returns the path of a table.
func write(t *testing.T, format model.Format, source model.Source, name, columns string) string {
	t.Helper()
	dir := t.TempDir()
	file := testkit.Must(os.Create(filepath.Join(dir, name+format.Endings[0])))
	defer file.Close()
	options := map[string]string{"table": name, "columns": columns}
	sink := testkit.Must(format.Create(model.Output{Stream: file, Options: options, Jobs: 2, Scratch: dir}))
	for _, b := range testkit.Must(convert.Copy(t.Context(), sink, source, convert.Options{})).Balances() {
		if b.Read != b.Written+b.Rewritten+b.Filtered+b.Dropped || min(b.Written, b.Rewritten, b.Added) < 0 {
			t.Errorf("the ledger does not balance: %+v", b)
		}
	}
	return file.Name()
}

// ask compares what DuckDB answers of a table, which the query calls t, in both formats.
func ask(t *testing.T, source model.Source, name, columns, query string, want ...string) {
	t.Helper()
	testkit.Oracle(t)
	for _, format := range []model.Format{table.CSV, table.Parquet} {
		script := fmt.Sprintf("create view t as from '%s'; %s", write(t, format, source, name, columns), query)
		got := testkit.Run(t, "duckdb", "-list", "-separator", " ", "-nullvalue", "-", "-noheader", "-c", script)
		if diff := cmp.Diff(want, strings.Split(strings.TrimSpace(got), "\n")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format.Name, diff)
		}
	}
}

func readCSV(t *testing.T, source model.Source, name, columns string) [][]string {
	file := testkit.Must(os.Open(write(t, table.CSV, source, name, columns)))
	defer file.Close()
	return testkit.Must(csv.NewReader(file).ReadAll())
}

func TestFurtherColumnsChangeNoOthers(t *testing.T) {
	for seed := range uint64(4) {
		source := testkit.Random(seed, testkit.RandomOptions{Steps: 300, Awkward: true})
		for _, name := range tables {
			want, got := readCSV(t, source, name, ""), readCSV(t, source, name, "all")
			for i := range got {
				got[i] = got[i][:len(want[0])]
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("seed %d, %s (-default +all):\n%s", seed, name, diff)
			}
		}
	}
}

// Every reference may be 0, also an event's location.
func TestAllColumnsOfEventsWithoutArguments(t *testing.T) {
	trace := testkit.NewTrace(1)
	for kind := range model.Kinds() {
		for at := range model.Ref[model.Location](2) {
			if !kind.IsDefinition() {
				trace.SetAttrs(trace.Add(kind, at, uint64(kind)<<56), []model.Attr{{}, {Value: relate.Float(1)}})
			}
		}
	}
	for _, name := range tables {
		write(t, table.Parquet, trace, name, "all")
		if got := readCSV(t, testkit.NewTrace(0), name, "all"); len(got) != 1 {
			t.Errorf("the %s of an empty trace are %q", name, got)
		}
	}
}

func TestChoosingColumns(t *testing.T) {
	header := readCSV(t, testkit.NewTrace(1), "messages", "node,send_location,tag")[0]
	if got := strings.Join(header[9:], " "); got != "communicator send_location send_node recv_node" {
		t.Errorf("the header ends in %s", got)
	}
	_, err := table.CSV.Create(model.Output{Options: map[string]string{"table": "metrics", "columns": "wait"}})
	if err == nil || !strings.Contains(err.Error(), "node, mode, all") {
		t.Errorf("got %v", err)
	}
}

func TestAttributesAndCountersOfACall(t *testing.T) {
	trace := testkit.NewTrace(1)
	note := trace.Defs.Attributes.Add(model.Attribute{Name: trace.Defs.Intern("note")})
	metric := trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{
		trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("a, b"), Type: model.TypeFloat64}),
		trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("steps"), Mode: model.CounterRelative}),
	}})
	sample := func(time uint64, value float64) {
		e := trace.Add(model.MetricSample, 1, time)
		e.Metric().Metric = metric
		trace.SetValues(e, []model.Value{relate.Float(value), {Type: model.TypeUint64, Bits: time}})
	}
	sample(1, 10) // before its enter
	trace.SetAttrs(trace.Call(model.Enter, 1, 1, "outer"), []model.Attr{{Key: note, Value: trace.Defs.Intern(`"x",`).Value()}})
	trace.Call(model.Enter, 1, 2, "after")
	sample(2, 11)
	trace.Call(model.Leave, 1, 3, "after")
	sample(3, 13.5)
	trace.Call(model.Point, 1, 4, "unsampled")
	sample(5, 9)
	trace.SetAttrs(trace.Call(model.Leave, 1, 5, "outer"), []model.Attr{{Key: note, Value: relate.Float(2)}})
	ask(t, trace, "calls", "caller,attributes,counters", `select region, caller, "a, b_increase", steps_increase, attributes from t`,
		"after outer 2.5 3 -", "unsampled outer - - -", `outer - -1.0 10 {"note":"\"x\",","attribute note":2}`)
}

func TestAnIncreaseUntilTheNextSampleBelongsToTheCallThatFollows(t *testing.T) {
	trace := testkit.NewTrace(1)
	steps := trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("steps"), Mode: model.CounterRelative | model.CounterUntilNext})
	metric := trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{steps}})
	for i, value := range []uint64{20, 40, 80, 5} {
		time := uint64(10 * i)
		e := trace.Add(model.MetricSample, 1, time)
		e.Metric().Metric = metric
		trace.SetValues(e, []model.Value{{Type: model.TypeUint64, Bits: value}})
		trace.Call([]model.Kind{model.Enter, model.Leave}[i%2], 1, time, "solve")
	}
	ask(t, trace, "calls", "counters", "select steps_increase from t", "20", "80")
}

func TestRealCounters(t *testing.T) {
	source := recorded(t, "scorep84/rusage")
	ask(t, source, "calls", "all", `select rank, sum(ru_utime_increase + ru_stime_increase) filter (region = 'burn_cpu'),
			sum(ru_minflt_increase) filter (region = 'touch_pages'), sum(ru_maxrss_increase) filter (region = 'touch_pages'),
			sum(ru_nvcsw_increase) filter (region = 'take_naps'), min(source_file || ':' || source_line) filter (region = 'burn_cpu')
		from t group by 1 order by 1`,
		"0 40663 2000 8064 20 /opt/demo/rusage.c:15", "1 80791 4000 16128 20 /opt/demo/rusage.c:15",
		"2 120690 6000 24064 20 /opt/demo/rusage.c:15", "3 160931 8000 32000 20 /opt/demo/rusage.c:15")
	// The samples begin and end with main.
	counters := testkit.Must(analysis.Stats(t.Context(), source, convert.Options{})).Counters
	ask(t, source, "calls", "counters", `select sum(ru_minflt_increase), sum(ru_nvcsw_increase) from t where region = 'main'`,
		fmt.Sprint(*counters[1].Total, *counters[2].Total))
	ask(t, source, "metrics", "mode", `select distinct metric, mode from t where metric like 'ru_m%' order by 1`,
		"ru_maxrss absolute_next", "ru_minflt accumulated_start")
}

func TestRealWaits(t *testing.T) {
	ask(t, recorded(t, "scorep84/waits-p2p"), "calls", "wait,caller",
		`select caller, region, rank, wait_pattern, (wait_ns + 5000000) // 10000000, wait_for_rank from t where wait_ns > 5e6 order by 1`,
		"late_isend_wait MPI_Wait 3 late_sender 6 2", "late_recv_issend MPI_Wait 3 late_receiver 5 2",
		"late_recv_ssend MPI_Ssend 1 late_receiver 8 2", "late_send_recv MPI_Recv 0 late_sender 10 2",
		"late_send_waitall MPI_Waitall 0 late_sender 12 2", "late_sendrecv MPI_Sendrecv 3 late_sender 9 2")
	source := recorded(t, "scorep84/waits-collective")
	for _, name := range []string{"calls", "collectives"} {
		ask(t, source, name, "wait", `select wait_pattern, (sum(wait_ns) + 5000000) // 10000000 from t where wait_ns > 0 group by 1 order by 1`,
			"all_to_all 84", "barrier 60", "early_reduce 31", "late_broadcast 76")
	}
	// Each operation runs on the world, and then on both halves.
	ask(t, source, "collectives", "instance", `select count(*) from t where operation = 'MPI_Bcast' group by instance order by instance`, "6", "3", "3")
}

func TestRealIO(t *testing.T) {
	ask(t, recorded(t, "scorep84/io"), "io", "region", `
		select library, operation, count(*), sum(bytes), sum(requested_bytes), bool_and(end_ns > start_ns) from t
			where operation in ('read', 'write') and failed = 0 group by all order by all;
		select rank, region, bytes - requested_bytes, file from t where failed = 1 order by 1`,
		"MPI I/O read 8 5120 5120 true", "MPI I/O write 12 43008 43008 true", "POSIX I/O read 8 4400 6000 true", "POSIX I/O write 12 122880 122880 true",
		"1 write -777 /opt/demo/data/rank1.dat", "3 write -999 /dev/full")
}

func TestRealLocations(t *testing.T) {
	ask(t, recorded(t, "otf2/scorep1.4-mpi-openmp-cuda"), "locations", "", `from t where rank = 1`,
		"1 0 Master thread thread MPI Rank 1 joker", "1 1 OMP thread 1 thread MPI Rank 1 joker", "1 2 CUDA[0:7] device MPI Rank 1 joker")
}

func TestParquetIsTheSameForAnyJobs(t *testing.T) {
	source := testkit.Random(1, testkit.RandomOptions{Steps: 20_000, Awkward: true})
	var outputs [2]bytes.Buffer
	for i, jobs := range []int{1, 5} {
		sink := testkit.Must(table.Parquet.Create(model.Output{Stream: &outputs[i], Options: map[string]string{"table": "calls", "columns": "caller"}, Jobs: jobs}))
		testkit.Must(convert.Copy(t.Context(), sink, source, convert.Options{Jobs: jobs}))
	}
	file := testkit.Must(parquet.OpenFile(bytes.NewReader(outputs[1].Bytes()), int64(outputs[1].Len())))
	if file.NumRows() < 2*4096 || !bytes.Equal(outputs[0].Bytes(), outputs[1].Bytes()) {
		t.Errorf("the files differ, or their %d rows are too few to tell", file.NumRows())
	}
}
