package tracecvt_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestTheLedgerOfAWindowDoesNotDependOnJobs(t *testing.T) {
	dir := t.TempDir()
	trace := []byte("NCPUS 3\nCLKPERIOD 1e-06\nSYMBOL \"A\" 1 \"f\"\n")
	for i := range 6000 {
		trace = fmt.Appendf(trace, "%d EXCHANGE ON CPUID %d DOWNTO \"A\" 1 CLUSTER 0\n", 2*i, 1+i%3)
		trace = fmt.Appendf(trace, "%d EXCHANGE ON CPUID %d UPTO \"NOACT\" CLUSTER 0\n", 2*i+1, 1+i%3)
	}
	seed := filepath.Join(dir, "seed.vtf")
	if err := os.WriteFile(seed, trace, 0o666); err != nil {
		t.Fatal(err)
	}
	for _, from := range []string{".otf2", ".otf", ".vtf", ".litl"} {
		input := []string{filepath.Join(dir, "in"+from)}
		testkit.Must(tracecvt.Convert(t.Context(), []string{seed}, input[0], tracecvt.Options{}))
		for _, output := range []string{"out.otf2", "out.vtf"} {
			ledger := func(jobs int) *tracecvt.Account {
				options := tracecvt.Options{Cut: tracecvt.Cut{Time: "1ms..2ms"}, Jobs: jobs, Force: true}
				return testkit.Must(tracecvt.Convert(t.Context(), input, filepath.Join(dir, output), options)).Ledger
			}
			want := ledger(1)
			if want.EventsRead >= 12000 {
				t.Errorf("%s: all %d events were read", from, want.EventsRead)
			}
			for _, jobs := range []int{2, 16} {
				if difference := cmp.Diff(want, ledger(jobs)); difference != "" {
					t.Errorf("%s to %s with %d jobs:\n%s", from, output, jobs, difference)
				}
			}
		}
	}
}
