package tracecvt

import (
	"context"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// input is what a conversion reads: one trace, or the merge of several.
type input struct {
	source model.Source
	name   string
	traces []*formats.Trace
}

func (o *Options) openOptions() formats.OpenOptions {
	return formats.OpenOptions{Format: o.From, Options: o.ReadOptions, Jobs: o.Jobs, Salvage: o.salvages()}
}

func (o *Options) open(ctx context.Context, paths []string) (*input, error) {
	trace, err := formats.Open(ctx, o.openOptions(), paths...)
	if err != nil {
		return new(input), err
	}
	return &input{trace, trace.Name, []*formats.Trace{trace}}, nil
}

// formats names each format of the input once: "otf2+chrome".
func (in *input) formats() string {
	var names []string
	for _, trace := range in.traces {
		if !slices.Contains(names, trace.Format.Name) {
			names = append(names, trace.Format.Name)
		}
	}
	return strings.Join(names, "+")
}

func (in *input) close() {
	for _, trace := range in.traces {
		_ = trace.Close() // it was only read
	}
}
