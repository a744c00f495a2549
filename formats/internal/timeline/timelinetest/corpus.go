package timelinetest

import (
	"testing"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// corpus has an MPI run in each format that can be read. The first has counters.
var corpus = []string{"otf2/scorep7-mpi-papi", "otf/vt514-partdiff-jacobi", "vtf3/tau-allgather", "eztrace/mpi-nonblocking"}

// Corpus runs a test on each of a few real traces.
func Corpus(t *testing.T, test func(*testing.T, model.Source)) {
	testkit.Oracle(t)
	for _, folder := range corpus {
		t.Run(folder, func(t *testing.T) {
			trace, err := formats.Open(t.Context(), formats.OpenOptions{}, testkit.Corpus(t, folder)...)
			if err != nil {
				t.Fatal(err)
			}
			defer trace.Close()
			test(t, trace)
		})
	}
}
