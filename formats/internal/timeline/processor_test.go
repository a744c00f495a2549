package timeline_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// placed gives each slice the rank and thread that its track stands for. A further track has its thread's name.
const placed = `with tracks as (select utid, thread.name, pid - 1 as rank, row_number() over (partition by pid order by tid) - 1 as thread
		from thread join process using (upid) where pid > 0),
	places as (select utid, rank, ifnull((select min(thread) from tracks own
		where own.rank = t.rank and instr(t.name, own.name || ' (track ') = 1), thread) as thread from tracks t),
	placed as (select slice.*, rank, thread from slice join thread_track on track_id = thread_track.id join places using (utid)) `

var pictureQueries = []string{
	`select name, value from stats where value > 0 and severity in ('error', 'data_loss')`,
	placed + `select rank, thread, ts, ts + dur, hex(name), hex(category) from placed`,
	placed + `select a.rank, a.thread, b.rank, b.thread, a.ts, b.ts, ` + argument("a", "tag") + `, ` + argument("a", "bytes") +
		` from flow join placed a on a.id = slice_out join placed b on b.id = slice_in`,
	`select pid - 1, ts, value from counter join process_counter_track t on track_id = t.id join process using (upid) where t.name not glob '* rate *'`,
}

// argument reads an argument under the key that it gets from either format.
func argument(slice, key string) string {
	return fmt.Sprintf("ifnull(extract_arg(%[1]s.arg_set_id, 'debug.%[2]s'), extract_arg(%[1]s.arg_set_id, 'args.%[2]s'))", slice, key)
}

// askPerfetto loads a file into Perfetto's trace processor, which must report no error. It
// returns what the file shows, and the rows of each further query.
func askPerfetto(t testing.TB, path string, queries ...string) (*testkit.Picture, [][]string) {
	t.Helper()
	args := []string{path}
	for _, query := range append(pictureQueries[:len(pictureQueries):len(pictureQueries)], queries...) {
		args = append(args, query, "select 0 as end_of_answer where 0")
	}
	var answers [][]string
	for answer := range strings.SplitSeq(testkit.Run(t, "perfetto-sql", args...), "\nend_of_answer\n") {
		answers = append(answers, strings.Split(answer, "\n")[1:])
	}
	if len(answers[0]) > 0 {
		t.Errorf("import errors: %q", answers[0])
	}
	p := new(testkit.Picture)
	for _, row := range answers[1] {
		var c testkit.Call
		var name, category string
		scan(t, row, &c.Rank, &c.Thread, &c.Start, &c.End, &name, &category)
		c.Name = unhex(name)
		if testkit.IsCall(unhex(category)) {
			p.Calls = append(p.Calls, c)
		}
	}
	for _, row := range answers[2] {
		var a testkit.Arrow
		scan(t, row, &a.From.Rank, &a.From.Thread, &a.To.Rank, &a.To.Thread, &a.Sent, &a.Arrived, &a.Tag, &a.Bytes)
		p.Arrows = append(p.Arrows, a)
	}
	for _, row := range answers[3] {
		var s testkit.Sample
		scan(t, row, &s.Rank, &s.Time, &s.Value)
		p.Samples = append(p.Samples, s)
	}
	return p, answers[len(pictureQueries) : len(answers)-1]
}

// scan parses values that white space separates.
func scan(t testing.TB, row string, values ...any) {
	if _, err := fmt.Sscan(row, values...); err != nil {
		t.Helper()
		t.Fatalf("%q: %v", row, err)
	}
}

func unhex(s string) string {
	return string(testkit.Must(hex.DecodeString(s)))
}

// checkTrapsInPerfetto checks all that Perfetto makes of [traps] in one of its two formats.
func checkTrapsInPerfetto(t *testing.T, format model.Format, counters ...string) {
	testkit.Oracle(t)
	path := encode(t, format, "", traps()).save(t, "traps"+format.Endings[0])
	got, answers := askPerfetto(t, path,
		`select pid, process.name, tid, thread.name from thread join process using (upid) where pid > 0 order by pid, tid`,
		`select category, name, ts, dur, depth from slice where category in ('MPI', 'collective', 'marker', 'io', 'unmatched message') order by ts`,
		`select substr(key, instr(key, '.') + 1) as k, display_value from slice join args using (arg_set_id)
			where (name = 'solve' or ts = 107 or ts = 40 and name = 'recv') and (key glob 'debug.*' or key glob 'args.*') order by ts, k`,
		`select name from counter_track order by name`)
	expectDrawn(t, traps()).Check(t, got)
	want := [][]string{
		{
			"1\trank 0, pid\t1\tmain", "1\trank 0, pid\t5\tworker", "1\trank 0, pid\t6\tworker",
			"1\trank 0, pid\t8\tmain (track 2)", "1\trank 0, pid\t9\tmain (track 3)",
			"2\trank 1, pid\t2\tmain", "2\trank 1, pid\t7\tmain (track 2)", "3\trank 2, pid\t3\tmain", "4\tWhole trace\t4\tWhole trace",
		},
		{
			"MPI\tMPI_Recv\t0\t20\t0", "marker\tcheckpoint \"A\"\\xff\t5\t0\t0", "MPI\tMPI_Send\t10\t2\t0", "unmatched message\trecv\t80\t0\t0",
			"collective\tcollective\t101\t4\t1", "collective\tcollective\t107\t3\t1", "collective\tcollective\t110\t47\t0",
			"io\tfile write\t112\t3\t0",
		},
		{
			"attribute tag\t5", "bytes\t1", "communicator\tMPI_COMM_WORLD", "early_ns\t10", "peer\t2", "tag\t8",
			"blob\ta\\xffb", "error\t0.25", "limit\t+Inf", "mesh\tfine", "result\t1", "step\t-3", "step #2\t18446744073709551615",
			"communicator\tMPI_COMM_WORLD", "duration_ns\t50", "operation\tMPI_Barrier", "received\t0", "sent\t0",
		},
		counters,
	}
	if diff := cmp.Diff(want, answers); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
