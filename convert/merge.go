package convert

import (
	"context"
	"errors"
	"fmt"

	"github.com/tracecvt/tracecvt/convert/internal/merge"
	"github.com/tracecvt/tracecvt/model"
)

// MergeInput is one of the traces of a [Merge].
type MergeInput struct {
	Source model.Source
	Label  string // goes before the names of its processes
}

// Alignment says where the traces of a [Merge] lie on its timeline. The zero value aligns by date
// if the traces overlap, and otherwise by start.
type Alignment string

// The alignments.
const (
	AlignByStart Alignment = "start"
	AlignByDate  Alignment = "date" // an error for a trace without one
)

// Merge returns one source that has the records of all inputs, on a clock that starts at 0. Equal
// regions, counters and hosts become one; processes and communicators stay apart. The source's
// findings say how the traces were aligned. Closing it leaves the inputs open.
//
// Merge reads an input through if that does not declare its range of times. Of the options, only Jobs applies.
func Merge(ctx context.Context, inputs []MergeInput, align Alignment, options Options) (model.Source, error) {
	if len(inputs) == 0 {
		return nil, errors.New("convert: no trace to merge")
	}
	if align != "" && align != AlignByStart && align != AlignByDate {
		return nil, fmt.Errorf("convert: unknown alignment %q", align)
	}
	var traces []merge.Input
	for _, in := range inputs {
		traces = append(traces, merge.Input(in))
	}
	return merge.Open(ctx, traces, merge.Alignment(align), options.Jobs)
}
