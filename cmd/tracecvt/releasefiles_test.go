package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// release is a folder of testdata/release: the bundled MPI recording as tools/release-files once wrote it.
type release string

func releases(t *testing.T) (all []release) {
	for _, folder := range testkit.Must(filepath.Glob(testkit.Repo(t, "testdata", "release", "v*"))) {
		all = append(all, release(folder))
	}
	if len(all) == 0 {
		t.Fatal("no release has left its files")
	}
	return all
}

func (r release) file(name string) string { return filepath.Join(string(r), name) }

// isFirst holds for the release that kept fewer files, and not their contents.
func (r release) isFirst() bool { return filepath.Base(string(r)) == "v1" }

// today writes one of the release's files again, from the same input and with the same flags.
func (r release) today(t *testing.T, name string) string {
	t.Helper()
	from := r.file("t.otf2")
	switch name {
	case "t.otf2", "copy.litl":
		from = testkit.Repo(t, "testdata", "eztrace", "mpi-blocking")
	case "every-record.litl", "collectives.csv", "metrics.csv", "io.csv", "locations.csv":
		from = testkit.Repo(t, "testdata", "otf2", "every-record")
	}
	flags := map[string]string{"z.otf": "--otf-compress --otf-long --otf-streams 2", "ranks": "--to eztrace"}
	if table, isTable := strings.CutSuffix(name, ".csv"); isTable {
		flags[name] = "--table " + table
	}
	path := filepath.Join(t.TempDir(), name)
	runCommand(t, "", append([]string{"convert", from, path}, strings.Fields(flags[name])...)...)
	return path
}

var releasedTraces = []string{"t.otf2", "t.otf", "z.otf", "t.vtf", "t.bvt", "t.litl", "copy.litl", "ranks"}

func TestReleasedTracesAreReadWhole(t *testing.T) {
	t.Parallel()
	for _, r := range releases(t) {
		for _, name := range releasedTraces {
			runCommand(t, "", "check", r.file(name))
			// The released tables say what the traces hold, in the columns that every format keeps.
			for table, names := range map[string][]string{
				"calls":    {"region", "depth", "exclusive_ns"},
				"messages": {"send_rank", "recv_rank", "bytes", "tag"},
			} {
				got := runCommand(t, "", "convert", r.file(name), "-", "--to", "csv", "--table", table)
				if want := testkit.Must(os.ReadFile(r.file(table + ".csv"))); !slices.Equal(columns(got, names), columns(want, names)) {
					t.Errorf("the %s of %s have changed:\n%s", table, r.file(name), got)
				}
			}
		}
	}
}

func TestReleasedFilesHoldTheirRecordedContents(t *testing.T) {
	t.Parallel()
	for _, r := range slices.DeleteFunc(releases(t), release.isFirst) {
		for _, record := range testkit.Must(os.ReadDir(r.file("contents"))) {
			path := r.file(strings.TrimSuffix(record.Name(), ".txt"))
			recorded := string(testkit.Must(os.ReadFile(r.file("contents/" + record.Name()))))
			for section := range strings.SplitSeq(strings.TrimSuffix(recorded, "\n\n"), "\n\n") {
				table, want, _ := strings.Cut(section, "\n")
				header, _, _ := strings.Cut(want, "\n")
				names := strings.Split(header, ",")
				// Without --salvage, this fails unless the file is read to its end.
				got := runCommand(t, "", "convert", path, "-", "--to", "csv", "--table", table)
				if !slices.Equal(columns(got, names), columns([]byte(want), names)) {
					t.Errorf("the %s of %s have changed:\n%s", table, path, got)
				}
			}
		}
	}
}

func TestReleasedArchivesForReplayStayReplayable(t *testing.T) {
	t.Parallel()
	for _, r := range slices.DeleteFunc(releases(t), release.isFirst) {
		runCommand(t, "", "check", "--replay", r.file("replay.otf2"))
	}
}

// A batch that resumes reads the ledgers and the map that an earlier version has left.
func TestReleasedReportsAndMapsAreReadAgain(t *testing.T) {
	t.Parallel()
	for _, r := range slices.DeleteFunc(releases(t), release.isFirst) {
		var report tracecvt.Report
		decoder := json.NewDecoder(bytes.NewReader(testkit.Must(os.ReadFile(r.file("report.json")))))
		decoder.DisallowUnknownFields()
		testkit.NoError(t, decoder.Decode(&report))
		if a := report.Ledger; a.EventsRead != 234 || a.Kinds[0] != (model.Balance{Kind: model.Enter, Read: 9, Written: 9}) {
			t.Errorf("%s has the ledger %+v", r.file("report.json"), a)
		}

		earlier := string(testkit.Must(os.ReadFile(r.file("map.csv"))))
		dir := testkit.Folder(t, "map.csv", earlier)
		runCommand(t, dir, "batch", r.file("t.vtf"), "--to", "otf2", "--out-dir", "out", "--skip-existing", "--anonymize-map", "map.csv")
		now := string(testkit.Must(os.ReadFile(filepath.Join(dir, "map.csv"))))
		if added, isKept := strings.CutPrefix(now, earlier); !isKept || !strings.HasPrefix(added, filepath.Join("out", "t.otf2")) {
			t.Errorf("%s has become:\n%s", r.file("map.csv"), now)
		}
	}
}

func TestTodaysTracesEqualTheReleasedOnes(t *testing.T) {
	t.Parallel()
	for _, r := range releases(t) {
		for _, name := range append(releasedTraces, "every-record.litl") {
			printed := runCommand(t, "", "diff", "--json", r.file(name), r.today(t, name))
			var found result.Comparison
			if err := json.Unmarshal(printed, &found); err != nil || !found.Equal || found.Portable || len(found.Compared) == 0 {
				t.Errorf("%s: %v\n%s", r.file(name), err, printed)
			}
		}
	}
}

func TestTodaysTablesBeginWithTheReleasedColumns(t *testing.T) {
	t.Parallel()
	for _, r := range releases(t) {
		for _, name := range []string{"calls.csv", "messages.csv", "collectives.csv", "metrics.csv", "io.csv", "locations.csv"} {
			if r.isFirst() && name != "calls.csv" && name != "messages.csv" {
				continue
			}
			want, got := testkit.Must(os.ReadFile(r.file(name))), testkit.Must(os.ReadFile(r.today(t, name)))
			header, _, _ := bytes.Cut(want, []byte("\n"))
			if names := strings.Split(string(header), ","); !bytes.HasPrefix(got, header) || !slices.Equal(columns(got, names), columns(want, names)) {
				t.Errorf("%s is now:\n%s", r.file(name), got)
			}
		}
	}
}

func TestViewersShowTodaysFilesAsTheReleasedOnes(t *testing.T) {
	testkit.Oracle(t)
	t.Parallel()
	perfetto := func(path string) string {
		return testkit.Run(t, "perfetto-sql", path, "select name, ts, dur, depth, (select count(*) from flow where slice_out = slice.id) from slice")
	}
	for _, r := range releases(t) {
		for name, show := range map[string]func(path string) string{
			"t.pftrace":     perfetto,
			"t.json":        perfetto,
			"t.paje":        func(path string) string { return testkit.Run(t, "pj_dump", path) },
			"calls.parquet": func(path string) string { return testkit.Run(t, "duckdb", "-csv", "-c", "from '"+path+"'") },
		} {
			want, got := show(r.file(name)), show(r.today(t, name))
			if !strings.Contains(want, "MPI_Send") || !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(want))) {
				t.Errorf("%s shows\n%s\nand today's file\n%s", r.file(name), want, got)
			}
		}
	}
}

// columns returns the cells of the named columns of a CSV table, and none of a column that it lacks.
func columns(table []byte, names []string) (cells []string) {
	rows := testkit.Must(csv.NewReader(bytes.NewReader(table)).ReadAll())
	for _, name := range names {
		if column := slices.Index(rows[0], name); column >= 0 {
			for _, row := range rows {
				cells = append(cells, row[column])
			}
		}
	}
	return cells
}
