package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

func TestTheCommandLineKeepsItsPromises(t *testing.T) {
	lines := []string{fmt.Sprintf("exit: failed %d, usage %d, no %d", exitFailed, exitUsage, exitNo)}
	root, _ := newRootCommand()
	for _, cmd := range root.Commands() {
		lines = append(lines, cmd.Name())
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			lines = append(lines, fmt.Sprintf("%s --%s %s %q", cmd.Name(), flag.Name, flag.Value.Type(), flag.DefValue))
			if flag.Shorthand != "" {
				lines = append(lines, fmt.Sprintf("%s -%s is --%s", cmd.Name(), flag.Shorthand, flag.Name))
			}
		})
	}
	for _, format := range formats.All() {
		for _, ending := range format.Endings {
			lines = append(lines, "format "+format.Name+" "+ending)
		}
	}
	// These names are the keys and values of dump, info, the report and --drop.
	for k := range model.Kinds() {
		lines = append(lines, fmt.Sprintf("kind %v in %s", k, k.Class()))
		for _, field := range k.Fields() {
			lines = append(lines, fmt.Sprintf("kind %v has %s", k, field.Name))
		}
	}
	testkit.Promises(t, testkit.Repo(t, "testdata", "release", "command.txt"), lines)
}

var fixedKey = regexp.MustCompile(`^[a-z_]+$`)

// jsonKeys lists the paths of a JSON value's keys, each with the type of what it holds.
func jsonKeys(path string, value any) (keys []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if fixedKey.MatchString(key) { // any other comes from the trace
				keys = append(keys, jsonKeys(path+"."+key, member)...)
			}
		}
	case []any:
		for _, element := range value {
			keys = append(keys, jsonKeys(path+"[]", element)...)
		}
	}
	if value == nil {
		return nil
	}
	return append(keys, path+" "+strings.NewReplacer("map[string]interface {}", "object", "[]interface {}", "array", "float64", "number").Replace(fmt.Sprintf("%T", value)))
}

func TestJSONKeepsItsKeys(t *testing.T) {
	t.Parallel()
	dir, whole := t.TempDir(), testkit.Repo(t, "testdata", "otf2", "every-record", "traces.otf2")
	untidy := testkit.Repo(t, "testdata", "otf2", "eztrace2-mpi")
	var lines []string
	for _, args := range [][]string{
		{"info", "--json", whole}, {"info", "--json", untidy}, {"check", "--json", untidy}, {"stats", "--json", untidy},
		{"diff", "--json", untidy, testkit.Repo(t, "testdata", "otf2", "eztrace2-pthread")}, {"formats", "--json"},
		{"convert", untidy, "t.vtf", "--report", "-"}, {"batch", "--json", "--to", "csv", "--out-dir", "out", untidy},
	} {
		var value any
		if err := json.Unmarshal(runCommand(t, dir, args...), &value); err != nil {
			t.Fatalf("%s: %v", args[0], err)
		}
		lines = append(lines, jsonKeys(args[0]+" ", value)...)
	}
	for line := range bytes.Lines(runCommand(t, dir, "dump", "--json", whole)) {
		var record map[string]any
		if err := json.Unmarshal(line, &record); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if slices.Contains([]any{"Trace", "Clock", "DefRegion", "Enter", "Send", "MetricSample"}, record["kind"]) {
			delete(record, "attributes")
			lines = append(lines, jsonKeys(fmt.Sprint("dump ", record["kind"]), record)...)
		}
	}
	testkit.Promises(t, testkit.Repo(t, "testdata", "release", "json.txt"), slices.Compact(slices.Sorted(slices.Values(lines))))
}

func TestReleasedFilesStillOpenInTheirViewers(t *testing.T) {
	testkit.Oracle(t)
	t.Parallel()
	releases, _ := filepath.Glob(testkit.Repo(t, "testdata", "release", "v*"))
	for _, release := range releases {
		table, err := os.ReadFile(filepath.Join(release, "calls.csv"))
		if err != nil {
			t.Fatal(err)
		}
		sends := bytes.Count(table, []byte(",MPI_Send,"))
		in := func(name string) string { return filepath.Join(release, name) }
		const query = "select name from slice"
		for name, listing := range map[string]string{
			"t.pftrace":     testkit.Run(t, "perfetto-sql", in("t.pftrace"), query),
			"t.json":        testkit.Run(t, "perfetto-sql", in("t.json"), query),
			"t.paje":        testkit.Run(t, "pj_dump", in("t.paje")),
			"calls.parquet": testkit.Run(t, "duckdb", "-csv", "-c", "select region from '"+in("calls.parquet")+"'"),
		} {
			if got := strings.Count(listing, "MPI_Send\n"); got != sends || sends == 0 {
				t.Errorf("%s has %d calls of MPI_Send, want %d", in(name), got, sends)
			}
		}
	}
}

// Each folder of testdata/release holds the bundled MPI recording as one release wrote it.
func TestReleasedFilesStillOpen(t *testing.T) {
	t.Parallel()
	releases, _ := filepath.Glob(testkit.Repo(t, "testdata", "release", "v*"))
	if len(releases) == 0 {
		t.Fatal("no release has left its files")
	}
	today := filepath.Join(t.TempDir(), "today.litl")
	runCommand(t, "", "convert", testkit.Repo(t, "testdata", "otf2", "every-record"), today)
	for _, release := range releases {
		if out := runCommand(t, "", "diff", "--json", filepath.Join(release, "every-record.litl"), today); !bytes.Contains(out, []byte(`"equal": true`)) {
			t.Errorf("the notes of %s read differently: %s", release, out)
		}
		for _, name := range []string{"t.otf2", "t.otf", "z.otf", "t.vtf", "t.bvt", "t.litl", "copy.litl", "ranks"} {
			trace := filepath.Join(release, name)
			if out := runCommand(t, "", "check", "--json", trace); !bytes.Contains(out, []byte(`"errors": 0`)) {
				t.Errorf("%s has faults: %s", trace, out)
			}
			// The released tables say what the traces hold, in the columns that every format keeps.
			for table, names := range map[string][]string{
				"calls":    {"region", "depth", "exclusive_ns"},
				"messages": {"send_rank", "recv_rank", "bytes", "tag"},
			} {
				want, err := os.ReadFile(filepath.Join(release, table+".csv"))
				if err != nil {
					t.Fatal(err)
				}
				got := runCommand(t, "", "convert", trace, "-", "--to", "csv", "--table", table)
				if !slices.Equal(columns(t, got, names), columns(t, want, names)) {
					t.Errorf("the %s of %s have changed:\n%s", table, trace, got)
				}
			}
		}
	}
}

// columns returns the cells of the named columns of a CSV table.
func columns(t *testing.T, table []byte, names []string) (cells []string) {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(table)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range names {
		for _, row := range rows {
			cells = append(cells, row[slices.Index(rows[0], name)])
		}
	}
	return cells
}
