package main

import (
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
)

func TestTheWarningAboutALargeOutputGivesTheCommand(t *testing.T) {
	r := &tracecvt.Report{Inputs: []string{"my run"}, Output: "t.json", To: "chrome"}
	for line, want := range map[string]string{
		"convert|my run|t.json|--regions|MPI_*": "tracecvt split 'my run' t.json --regions 'MPI_*' --size 500MB",
		"batch|runs":                            "tracecvt split 'my run' t.json --to chrome --size 500MB",
	} {
		if got := splitFor(r, strings.Split(line, "|")).String(); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestRankRanges(t *testing.T) {
	if got := rankRanges([]int{0, 1, 2, 5, 7, 8}); got != "ranks 0-2,5,7-8" {
		t.Error(got)
	}
}
