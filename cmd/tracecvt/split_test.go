package main

import (
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt"
	"github.com/tracecvt/tracecvt/model"
)

func TestTheWarningAboutALargeOutputGivesTheCommand(t *testing.T) {
	notes := []model.Note{{Code: "too-large-for-viewers", Reason: "try `tracecvt split IN OUT --size 500MB`"}}
	r := &tracecvt.Report{Inputs: []string{"my run"}, Output: "t.json", To: "chrome"}
	for line, want := range map[string]string{
		"convert|my run|t.json|--regions|MPI_*": "split 'my run' t.json --regions 'MPI_*' --size 500MB`",
		"batch|runs":                            "split 'my run' t.json --to chrome --size 500MB`",
	} {
		if got := withSplitCommand(notes, r, strings.Split(line, "|"))[0].Reason; !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestRankRanges(t *testing.T) {
	if got := rankRanges([]int{0, 1, 2, 5, 7, 8}); got != "ranks 0-2,5,7-8" {
		t.Error(got)
	}
}
