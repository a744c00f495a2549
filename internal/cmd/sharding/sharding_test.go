package sharding_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/cmd/sharding"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// contentOf returns all files below a folder, hidden ones too. Those of Parquet become one sorted list of rows.
func contentOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	content, rows := map[string]string{}, []string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch {
		case err != nil || strings.HasSuffix(name, "-shards"): // the receipt, where files have no attributes
		case entry.IsDir():
			if !strings.HasSuffix(name, ".parquet") {
				content[name] = "folder"
			}
		case strings.HasSuffix(name, ".parquet"):
			for _, row := range testkit.Must(parquet.ReadFile[any](path)) {
				rows = append(rows, fmt.Sprint(row))
			}
		default:
			content[name] = string(testkit.Must(os.ReadFile(path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(rows)
	content["rows"] = strings.Join(rows, "\n")
	return content
}

func expectSameContent(t *testing.T, what, plain, sharded string) {
	t.Helper()
	if difference := cmp.Diff(contentOf(t, plain), contentOf(t, sharded)); difference != "" {
		t.Errorf("%s: the shards differ from a plain conversion:\n%.1500s", what, difference)
	}
}

// expectAsPlain converts an input both ways, with the shards in descending order.
func expectAsPlain(t *testing.T, input, name string, shards int, options tracecvt.Options) {
	t.Helper()
	what := fmt.Sprintf("%s to %s with %v %v", input, name, options.WriteOptions, options.Cut)
	plain, sharded := t.TempDir(), t.TempDir()
	want, plainErr := tracecvt.Convert(t.Context(), []string{input}, filepath.Join(plain, name), options)
	var got *tracecvt.Report
	var err error
	for shard := shards - 1; shard >= 0 && err == nil; shard-- {
		options.Jobs = 1 + shard
		got, err = sharding.Run(t.Context(), []string{input}, filepath.Join(sharded, name), sharding.Task{Options: options, Shard: shard, Shards: shards})
		if err == nil && shard > 0 && (got.Status != tracecvt.Planned || got.Ledger != nil) {
			t.Errorf("%s: shard %d reports %+v", what, shard, got)
		}
	}
	switch {
	case (err == nil) != (plainErr == nil):
		t.Errorf("%s: the shards give %v, and a plain conversion %v", what, err, plainErr)
	case err == nil:
		expectSameContent(t, what, plain, sharded)
		if difference := cmp.Diff(want.Ledger, got.Ledger); difference != "" {
			t.Errorf("%s: the ledgers differ:\n%s", what, difference)
		}
	}
}

func writing(name, value string) tracecvt.Options {
	return tracecvt.Options{WriteOptions: map[string]string{name: value}}
}

// tableWith asks for a table with all the columns that shards can write.
func tableWith(name string) tracecvt.Options {
	columns := map[string]string{"calls": "caller,source,counters", "metrics": "mode", "collectives": "region,caller", "io": "region,caller"}
	return tracecvt.Options{WriteOptions: map[string]string{"table": name, "columns": "location,location_type,process,node," + columns[name]}}
}

func expectAllAsPlain(t *testing.T, input string) {
	t.Helper()
	for _, name := range []string{"t.otf2", "t.otf", "t.parquet"} {
		expectAsPlain(t, input, name, 3, tracecvt.Options{Salvage: strings.Contains(input, "stray") || strings.Contains(input, "no-anchor")})
	}
}

func TestShardsGiveWhatAPlainConversionGives(t *testing.T) {
	t.Parallel()
	for _, input := range []string{"otf2/every-record", "otf/every-record-z", "eztrace/mpi-hybrid", "cases/hung-rank", "cases/stray-leave", "cases/io-other-thread"} {
		expectAllAsPlain(t, testkit.Repo(t, "testdata", input))
	}
	expectAsPlain(t, testkit.Repo(t, "testdata", "cases", "io-other-thread"), "t.parquet", 2, tableWith("io"))
	expectAsPlain(t, testkit.Repo(t, "testdata", "chrome", "two-ranks"), "t.parquet", 2, tableWith("calls"))
	expectAsPlain(t, testkit.Repo(t, "testdata", "otf", "every-record-short"), "t.otf2", 2, tracecvt.Options{Anonymize: true})
	expectAsPlain(t, testkit.Repo(t, "testdata", "otf2", "every-record"), "t.otf", 2, tracecvt.Options{Anonymize: true})
	input := testkit.Repo(t, "testdata", "otf2", "eztrace2-mpi")
	expectAsPlain(t, input, "t.parquet", 2, tracecvt.Options{Cut: tracecvt.Cut{Resolution: "1000"}})
	expectAsPlain(t, input, "t.otf", 1, writing("otf-long", "true"))
	expectAsPlain(t, input, "t.otf", 9, writing("otf-compress", "true"))
	expectAsPlain(t, input, "t.otf", 3, writing("otf-streams", "2"))
}

// written returns the path of a trace that has been made up.
func written(t *testing.T, trace model.Source, name string) string {
	t.Helper()
	out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), name), formats.CreateOptions{}))
	testkit.Must(convert.Copy(t.Context(), out, trace, convert.Options{}))
	if err := errors.Join(out.Commit(), out.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Path
}

func TestShardsOfRandomTraces(t *testing.T) {
	testkit.Oracle(t)
	t.Parallel()
	for seed := range uint64(4) {
		trace := testkit.Random(seed, testkit.RandomOptions{Steps: 150, Tangled: seed%2 == 0, Awkward: seed%3 == 0})
		for _, name := range []string{"in.otf2", "in.otf"} {
			input := written(t, trace, name)
			expectAllAsPlain(t, input)
			expectAsPlain(t, input, "t.parquet", 3, tableWith([]string{"metrics", "collectives", "io"}[seed%3]))
			cut := tracecvt.Cut{ExcludeRegions: []string{"solve", "nothing"}, Drop: []string{"IsendComplete"}}
			expectAsPlain(t, input, []string{"t.otf2", "t.otf", "t.parquet"}[seed%3], 4, tracecvt.Options{Cut: cut})
		}
	}
}

func TestShardsOfTheCorpus(t *testing.T) {
	testkit.Oracle(t)
	t.Parallel()
	for _, pattern := range []string{"scorep84/io", "scorep84/rusage", "otf/vt513-mpiio-darray", "otf/otf-hello", "tau/mpi-threads", "otf2-sion/snapshots.tar.gz"} {
		expectAllAsPlain(t, testkit.Corpus(t, pattern)[0])
	}
	expectAsPlain(t, testkit.Corpus(t, "scorep84/io")[0], "t.parquet", 2, tableWith("io"))
	expectAsPlain(t, testkit.Corpus(t, "scorep84/rusage")[0], "t.parquet", 2, tableWith("calls"))
}

func TestATableOfShardsIsRefusedIfItsOriginIsCutAway(t *testing.T) {
	t.Parallel()
	trace := testkit.NewTrace(2)
	trace.Defs.Header.Format = "otf" // so that no range of times is declared
	trace.Call(model.Enter, 1, 100, "early")
	trace.Call(model.Leave, 1, 200, "early")
	trace.Call(model.Enter, 2, 300, "late")
	trace.Call(model.Leave, 2, 400, "late")
	j := &job{T: t, input: written(t, trace, "in.otf"), output: filepath.Join(t.TempDir(), "t.parquet")}
	expectAsPlain(t, j.input, "t.parquet", 2, tracecvt.Options{})
	j.options.Cut.Regions = []string{"late"}
	j.expect(tracecvt.Planned, "", 0, 1)
	j.expect(tracecvt.Failed, "where the times of this table start", 2)
}
