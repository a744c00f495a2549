package timeline_test

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// sums has a query for each list of a profile. The casts give a type to the columns of an empty CSV file.
const sums = `
	select 'region', region, count(*), sum(end_ns::bigint - start_ns::bigint), sum(exclusive_ns::bigint) from calls group by all;
	select 'paradigm', paradigm, count(*), sum(exclusive_ns::bigint) from calls group by all;
	select 'peers', send_rank, ifnull(recv_rank::int, -1), count(*), sum(bytes::ubigint) from messages where send_ns is not null group by all;
	select 'collective', operation, count(*), sum(end_ns::bigint - start_ns::bigint), sum(sent_bytes::ubigint), sum(received_bytes::ubigint)
		from collectives group by all;
	select 'samples', count(*) from metrics where isfinite(value::double);`

func sumsOfStats(t *testing.T, source model.Source) []string {
	profile := testkit.Must(analysis.Stats(t.Context(), source, convert.Options{}))
	lines := []string{fmt.Sprintln("samples", len(expect(t, source).Samples))}
	for _, r := range profile.Regions {
		lines = append(lines, fmt.Sprintln("region", r.Name, r.Calls, r.Inclusive, r.Exclusive))
	}
	for _, p := range profile.Paradigms {
		lines = append(lines, fmt.Sprintln("paradigm", p.Name, p.Calls, p.Exclusive))
	}
	for _, p := range profile.Peers {
		lines = append(lines, fmt.Sprintln("peers", p.From, p.To, p.Messages, p.Bytes))
	}
	for _, c := range profile.Collectives {
		lines = append(lines, fmt.Sprintln("collective", c.Name, c.Calls, c.Time, c.Sent, c.Received))
	}
	return slices.Sorted(slices.Values(lines))
}

func sumsOfDuckDB(t *testing.T, format model.Format, source model.Source) []string {
	script := ""
	for _, name := range allTables {
		path := encode(t, format, name, source).save(t, name+format.Endings[0])
		script += fmt.Sprintf("create view %s as from '%s';", name, path)
	}
	answer := csv.NewReader(strings.NewReader(testkit.Run(t, "duckdb", "-csv", "-noheader", "-c", script+sums)))
	answer.FieldsPerRecord = -1
	rows := testkit.Must(answer.ReadAll())
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, " ")+"\n")
	}
	return slices.Sorted(slices.Values(lines))
}

func checkSums(t *testing.T, source model.Source) {
	want := sumsOfStats(t, source)
	for _, format := range bothFormats {
		if diff := cmp.Diff(want, sumsOfDuckDB(t, format, source)); diff != "" {
			t.Errorf("%s (-stats +DuckDB):\n%s", format.Name, diff)
		}
	}
}

func TestDuckDBAgreesWithStats(t *testing.T) {
	t.Run("generated", func(t *testing.T) { checkSums(t, load(5, 40)) })
	t.Run("corpus", func(t *testing.T) { onCorpus(t, checkSums) })
}
