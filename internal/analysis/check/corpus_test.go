package check_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func checkFile(t *testing.T, path string) *result.Check {
	t.Helper()
	trace, err := formats.Open(t.Context(), formats.OpenOptions{Salvage: true}, path)
	if err != nil {
		t.Fatal(err)
	}
	defer trace.Close()
	return run(t, trace)
}

// The counts are those that the corpus documents; some stands for a fault without a figure there.
func TestCorpusFaults(t *testing.T) {
	testkit.Oracle(t)
	const some = -1
	for pattern, want := range map[string]map[string]int64{
		"otf2/apex-hpx-phylanx/*.otf2":               {"call-renamed": 2447, "unmatched-send": 25, "wrong-count": 12, "size-mismatch": some},
		"otf2/casita-rewritten-opencl/*.otf2":        {"wrong-count": 2, "format": 2},
		"otf2/chrome2otf2-rocprofiler/*.otf2":        {"call-not-nested": some},
		"otf2/eztrace2-mpi/*.otf2":                   {"call-not-nested": some, "wrong-count": 4, "duplicate-definition": 1, "outside-range": some, "after-end": some, "request-not-completed": 24},
		"otf2/eztrace2-posixio/*.otf2":               {"undefined-definition": some, "duplicate-definition": some, "wrong-count": 4, "not-utf8": some},
		"otf2/eztrace2-pthread/*.otf2":               {"duplicate-definition": 1, "wrong-count": 4},
		"otf2/incomplete-scorep1.1-no-events/*.otf2": {"unreadable": 8},
		"otf2/incomplete-scorep1.4-bigendian/*.otf2": {"unreadable": 30},
		"otf2/lo2s-system-monitoring/*.otf2":         {"no-events": 34},
		"otf2/otf2-1.1-integrity-test/*.otf2":        {"no-clock": 1, "undefined-definition": some},
		"otf2/scorep1.4-mpi-openmp-cuda/*.otf2":      {"format": 4}, // the locations of the stray files
		"otf2/scorep3-mpi-measurement-off/*.otf2":    {"call-not-nested": 1, "call-not-closed": 2},
		"otf2/scorep4-ompt-nested/*.otf2":            {"duplicate-world": 1},
		"otf2/tau-mpi/*.otf2":                        {"wrong-count": 4, "outside-range": some},
		"otf/vt513-mpiio-darray/*.otf":               {"call-not-closed": 4},
		"otf/vt57-fd4-cut/*.otf":                     {"no-events": 1016, "unmatched-send": some, "unmatched-receive": some},
		"otf/txt2otf-states/*.otf":                   {"no-events": 1, "not-utf8": some},
		"eztrace/litl-overrun/burst":                 {"unreadable": 1},
		"eztrace/litl-no-end-marker/paused":          {"format": 1},
		"vtf3/tau-allgather/*.pv":                    {"call-not-closed": 73 + 74},
		"vtf3/tau-wave2d/wave2d.pv.gz":               {"call-not-closed": 12},
	} {
		t.Run(pattern, func(t *testing.T) {
			got := map[string]int64{}
			for _, finding := range checkFile(t, testkit.Corpus(t, pattern)[0]).Findings {
				got[finding.Code] += finding.Count
			}
			for code, count := range want {
				if got[code] == 0 || count != some && got[code] != count {
					t.Errorf("%s: want %d among %v", code, count, got)
				}
			}
		})
	}
}

func TestOnlyBrokenTracesOfTheCorpusHaveErrors(t *testing.T) {
	testkit.Oracle(t)
	broken := map[string]bool{
		"incomplete-scorep1.1-no-events": true, "incomplete-scorep1.4-bigendian": true,
		"process-zero": true, // calls only function 0, and defines only function 1
	}
	// In these, otf2-print too shows one collective end before a begin that it needs.
	skewed := map[string]bool{"eztrace2-mpi": true, "scorep8-mpi-openmp": true}
	for _, pattern := range []string{"otf2/*/*.otf2", "otf/*/*.otf", "vtf3/*/*pv*"} {
		for _, path := range testkit.Corpus(t, pattern) {
			report, name := checkFile(t, path), filepath.Base(filepath.Dir(path))
			has := func(code string) bool {
				return slices.ContainsFunc(report.Findings, func(f result.Finding) bool { return f.Code == code })
			}
			if (report.Errors > 0) != broken[name] || has("collective-ends-early") != skewed[name] || has("time-far") {
				t.Errorf("%s: %q", path, lines(report))
			}
		}
	}
}
