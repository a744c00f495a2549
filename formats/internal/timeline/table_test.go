package timeline_test

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/tracecvt/tracecvt/formats/internal/timeline"
	"github.com/tracecvt/tracecvt/formats/table"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var (
	bothFormats = []model.Format{table.CSV, table.Parquet}
	allTables   = []string{"calls", "messages", "collectives", "metrics"}
)

// rows returns a table as text, with its header first. A null is empty.
func rows(t *testing.T, format model.Format, name string, source model.Source) [][]string {
	return readTable(t, format, encode(t, format, name, source).Bytes)
}

func readTable(t *testing.T, format model.Format, data []byte) [][]string {
	if format.Name == "parquet" {
		return parquetRows(t, data)
	}
	all, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil || !utf8.Valid(data) {
		t.Fatalf("not CSV in UTF-8: %v", err)
	}
	return all
}

func parquetRows(t *testing.T, data []byte) [][]string {
	reader := parquet.NewReader(bytes.NewReader(data))
	all := make([][]string, 1)
	for _, field := range reader.Schema().Fields() {
		all[0] = append(all[0], field.Name())
	}
	for row := make([]parquet.Row, 1); ; {
		if n, err := reader.ReadRows(row); n == 0 && errors.Is(err, io.EOF) {
			return all
		} else if n == 0 {
			t.Fatal(err)
		}
		cells := make([]string, len(row[0]))
		for i, v := range row[0] {
			if v.Kind() == parquet.Double {
				cells[i] = strconv.FormatFloat(v.Double(), 'g', -1, 64)
			} else if !v.IsNull() {
				cells[i] = v.String()
			}
		}
		all = append(all, cells)
	}
}

func tablePicture(t *testing.T, format model.Format, source model.Source) *testkit.Picture {
	p := new(testkit.Picture)
	for _, row := range rows(t, format, "calls", source)[1:] {
		c := testkit.Call{Name: row[2]}
		scan(t, strings.Join([]string{row[0], row[1], row[3], row[4]}, " "), &c.Rank, &c.Thread, &c.Start, &c.End)
		p.Calls = append(p.Calls, c)
	}
	p.Arrows = arrowsOfRows(t, rows(t, format, "messages", source)[1:])
	for _, row := range rows(t, format, "metrics", source)[1:] {
		var s testkit.Sample
		scan(t, row[0]+" "+row[3]+" "+row[4], &s.Rank, &s.Time, &s.Value)
		if !math.IsNaN(s.Value) {
			p.Samples = append(p.Samples, s)
		}
	}
	return p
}

// arrowsOfRows returns the messages that have both halves.
func arrowsOfRows(t *testing.T, messages [][]string) (arrows []testkit.Arrow) {
	for _, row := range messages {
		if row[4] != "" && row[5] != "" {
			var a testkit.Arrow
			scan(t, strings.Join(row, " "),
				&a.From.Rank, &a.From.Thread, &a.To.Rank, &a.To.Thread, &a.Sent, &a.Arrived, &a.Bytes, new(uint64), &a.Tag)
			arrows = append(arrows, a)
		}
	}
	return arrows
}

func TestTablesShowTheTrace(t *testing.T) {
	for name, source := range generated() {
		t.Run(name, func(t *testing.T) {
			want := expect(t, source)
			want.Check(t, tablePicture(t, table.Parquet, source))
			want.Rename(strings.NewReplacer("=1", "'=1", " @", "' @").Replace).Check(t, tablePicture(t, table.CSV, source))
		})
	}
}

func TestRows(t *testing.T) {
	for name, want := range map[string][]string{
		"calls": {
			"rank,thread,region,start_ns,end_ns,depth,exclusive_ns,paradigm",
			"1,0,MPI_Recv,0,20,0,20,MPI",
			"1,0,outer,100,102,0,1,Application",
			"1,0,inner,101,103,1,2,Application",
			"0,0,tick,111,111,0,0,Application",
		},
		"messages": {
			"send_rank,send_thread,recv_rank,recv_thread,send_ns,recv_ns,bytes,recv_bytes,tag,communicator",
			"2,0,0,0,40,30,1,1,8,MPI_COMM_WORLD", // a table keeps the times as they were recorded
			"0,1,2,0,60,61,1099511627776,2199023255552,4294967295,MPI_COMM_WORLD",
			"2,0,,,82,,5,,99,",
			"1,,2,0,,80,,5,99,MPI_COMM_WORLD",
			"2,0,1,,81,,5,,99,MPI_COMM_WORLD",
		},
		"collectives": {
			"rank,thread,operation,start_ns,end_ns,communicator,root,sent_bytes,received_bytes",
			"0,0,MPI_Bcast,101,105,MPI_COMM_WORLD,1,0,8",
			"0,0,MPI_Barrier,107,157,MPI_COMM_WORLD,,0,0",
		},
		"metrics": {
			"rank,thread,metric,time_ns,value,unit,scope",
			"0,0,cycles,200,1000,,",
			"0,0,power,201,NaN,10^-3 W,",
			"0,0,power,202,250,10^-3 W,node7",
		},
	} {
		for _, format := range bothFormats {
			missing := want
			for _, row := range rows(t, format, name, traps()) {
				if len(missing) > 0 && strings.ReplaceAll(strings.Join(row, ","), ".0,", ",") == missing[0] {
					missing = missing[1:]
				}
			}
			if len(missing) > 0 {
				t.Errorf("the %s table in %s lacks %q, or has it out of order", name, format.Name, missing[0])
			}
		}
	}
}

func TestFormulasStayText(t *testing.T) {
	trace, want := testkit.NewTrace(1), []string{"region"}
	for _, name := range []string{"=cmd|' /C calc'!A0", "+1", "-1", "@A1", "\t1", "\r1", "\n =1", "a=1", "operator-"} {
		trace.Call(model.Point, 1, 0, name)
		if name != "a=1" && name != "operator-" {
			name = "'" + name
		}
		want = append(want, name)
	}
	var got []string
	for _, row := range rows(t, table.CSV, "calls", trace) {
		got = append(got, row[2])
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	encode(t, table.CSV, "calls", trace).checkNotes(t, "changed DefString 7", "rewritten Point 9")
}

func TestLargeIntegers(t *testing.T) {
	trace := testkit.NewTrace(1)
	counter := trace.Defs.Counters.Add(model.Counter{Name: trace.Defs.Intern("cycles")})
	metric := trace.Defs.Metrics.Add(model.Metric{Counters: []model.Ref[model.Counter]{counter}})
	for _, value := range []model.Value{timeline.Uint(1<<53 + 1), timeline.Int(-1<<53 - 1), timeline.Uint(1 << 60), timeline.Int(-1)} {
		e := trace.Add(model.MetricSample, 1, 0)
		e.Metric().Metric = metric
		trace.SetValues(e, []model.Value{value})
	}
	if got := rows(t, table.CSV, "metrics", trace)[1][4]; got != "9007199254740993" {
		t.Errorf("CSV has %s", got)
	}
	encode(t, table.CSV, "metrics", trace).checkNotes(t)
	encode(t, table.Parquet, "metrics", trace).checkNotes(t, "changed MetricSample 2")
}

func TestOtherRecordsAreCountedAsDropped(t *testing.T) {
	encode(t, table.CSV, "messages", load(2, 1)).
		checkNotes(t, "dropped Enter 14", "dropped Leave 14", "dropped Collective 2", "dropped MetricSample 2")
}

func TestRowGroupsAreBounded(t *testing.T) {
	const calls = 1<<18 + 5
	trace := testkit.NewTrace(1)
	for time := range uint64(calls) {
		trace.Call(model.Point, 1, time, "f")
	}
	data := encode(t, table.Parquet, "calls", trace).Bytes
	file := testkit.Must(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))
	groups := file.Metadata().RowGroups
	if len(groups) != 2 || file.NumRows() != calls || groups[0].Columns[0].MetaData.Codec.String() != "ZSTD" {
		t.Errorf("%d rows in %d groups: %+v", file.NumRows(), len(groups), groups[0].Columns[0].MetaData)
	}
}

func TestUnknownTable(t *testing.T) {
	_, err := table.CSV.Create(model.Output{Options: map[string]string{"table": "call"}})
	if err == nil || !strings.Contains(err.Error(), "calls, messages, collectives, metrics, io or locations") {
		t.Errorf("got %v", err)
	}
}

func TestTableAllocations(t *testing.T) {
	for _, format := range bothFormats {
		for _, name := range allTables {
			t.Run(format.Name+"/"+name, func(t *testing.T) { checkAllocations(t, format, name) })
		}
	}
}

func BenchmarkTable(b *testing.B) {
	for _, format := range bothFormats {
		for _, name := range allTables {
			b.Run(format.Name+"/"+name, func(b *testing.B) { benchmark(b, format, name) })
		}
	}
}
