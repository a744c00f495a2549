package tracecvt

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/analysis"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

var typicalCuts = map[string]Cut{
	"middle":    {Time: "40%..60%"},
	"locations": {Locations: []string{"1-"}, CorrectClocks: true},
	"all":       {Time: "..70%", Ranks: []string{"0,2-3"}, ExcludeRegions: []string{"*[aA]*"}, Drop: []string{"metrics,io"}},
}

func open(t *testing.T, path string) *formats.Trace {
	t.Helper()
	trace := testkit.Must(formats.Open(t.Context(), formats.OpenOptions{}, path))
	t.Cleanup(func() { _ = trace.Close() })
	return trace
}

// write returns the path of a cut of the trace, or "" if the cut holds nothing.
func write(t *testing.T, in model.Source, spec Cut, name string) string {
	t.Helper()
	tables, err := spec.Tables(t.Context(), in, convert.Options{})
	if err != nil && (strings.Contains(err.Error(), "nothing is left") || strings.Contains(err.Error(), "holds no events")) {
		return ""
	} else if err != nil {
		t.Fatal(err)
	}
	out := testkit.Must(formats.Create(filepath.Join(t.TempDir(), name), formats.CreateOptions{}))
	_, err = convert.Copy(t.Context(), out, in, convert.Options{Tables: tables})
	if err == nil {
		err = out.Commit()
	}
	err = errors.Join(err, out.Close())
	if err != nil {
		t.Fatal(err)
	}
	return out.Path
}

// faults returns what check finds, apart from the locations that a cut leaves without events.
func faults(t *testing.T, path string) map[string]int64 {
	t.Helper()
	report := testkit.Must(analysis.Check(t.Context(), open(t, path), convert.Options{}))
	counts := map[string]int64{}
	for _, finding := range report.Findings {
		counts[finding.Code] += finding.Count
	}
	delete(counts, "no-events")
	return counts
}

// expectSoundCuts asserts that no cut has more of any fault or warning than a whole copy, and, if
// asked, that otf2-print accepts every cut.
func expectSoundCuts(t *testing.T, path, output string, askOTF2 bool) {
	in := open(t, path)
	allowed := faults(t, write(t, in, Cut{}, output))
	made := 0
	for name, spec := range typicalCuts {
		cut := write(t, in, spec, output)
		if cut == "" {
			continue
		}
		made++
		for code, count := range faults(t, cut) {
			if count > allowed[code] || spec.CorrectClocks && code == "receive-before-send" {
				t.Errorf("%s: %d cases of %s; the whole has %d", name, count, code, allowed[code])
			}
		}
		if askOTF2 {
			if result := testkit.Try(t, "", "otf2-print", "-Werror", "--silent", cut); result.Err != nil {
				t.Errorf("%s: otf2-print: %s", name, result.Stderr)
			}
		}
	}
	if made == 0 {
		t.Error("every cut was empty")
	}
}

func TestCutsOfBundledTraces(t *testing.T) {
	for _, name := range []string{"otf2/every-record", "otf2/eztrace2-mpi", "otf2/eztrace2-posixio", "otf/every-record-short"} {
		for _, output := range []string{"cut.otf2", "cut.otf", "cut.vtf"} {
			t.Run(name+"/"+output, func(t *testing.T) { expectSoundCuts(t, testkit.Repo(t, "testdata", name), output, false) })
		}
	}
}

func TestCutsOfTheCorpus(t *testing.T) {
	testkit.Oracle(t)
	// These are damaged, empty or no runs of a program; the last four are long and add nothing.
	leftOut := []string{"incomplete-", "redfunc", "truncated", "litl-", "SOURCES", "vt54-wrf", "vt57-fd4", "integrity-test", "wave2d.pv"}
	for pattern, ownFormat := range map[string]string{
		"otf2/*/*.otf2": "", "otf/*/*.otf": "cut.otf", "vtf3/*/*pv*": "cut.vtf", "eztrace/*": "cut.litl",
	} {
		for _, path := range testkit.Corpus(t, pattern) {
			if slices.ContainsFunc(leftOut, func(part string) bool { return strings.Contains(path, part) }) {
				continue
			}
			t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				expectSoundCuts(t, path, "cut.otf2", true)
				if ownFormat != "" {
					expectSoundCuts(t, path, ownFormat, false)
				}
			})
		}
	}
}

// The figures are the number and the total length of the "EZTrace synchronization" states that
// eztrace_convert 1.1 draws for these recordings.
func TestClocksAreCorrectedAsByTheConverter(t *testing.T) {
	for name, want := range map[string][]string{
		"mpi-blocking":    {"1 1 6.763µs", "2 3 78.948µs", "3 3 107.411µs"},
		"mpi-nonblocking": {"0 3 63.84µs"},
		"mpi-comm":        {"3 1 106.289µs"},
		"mpi-hybrid":      nil,
	} {
		options := formats.OpenOptions{Options: map[string]string{"eztrace-align": "init"}}
		in := testkit.Must(formats.Open(t.Context(), options, testkit.Corpus(t, "eztrace/"+name)...))
		defer in.Close()
		_, ledger := copyCut(t, in, Cut{CorrectClocks: true})
		var got []string
		for _, note := range ledger.Notes() {
			var rank int
			var total string
			const form = "the clock of rank %d (MPI Rank %d) was shifted forward, by %s"
			if _, err := fmt.Sscanf(note.Reason, form, &rank, &rank, &total); err == nil {
				got = append(got, fmt.Sprint(rank, note.Count, " ", total))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: rank, shifts and total are %q, want %q", name, got, want)
		}
	}
}
