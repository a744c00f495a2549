package analysis

import (
	"context"
	"slices"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/internal/analysis/diff"
	"github.com/tracecvt/tracecvt/internal/analysis/news"
	"github.com/tracecvt/tracecvt/model"
)

// DiffOptions adjust [Diff]. The zero value counts the differences and describes none.
type DiffOptions struct {
	// Portable compares only what it would between different formats, also within one.
	Portable bool
	// Ignore lists the classes to leave out, as --ignore names them.
	Ignore []string
	// Show is how many differences to describe.
	Show int
	Jobs int // 0 means GOMAXPROCS
	// Progress, if set, is called with each amount read and the size of both traces.
	Progress func(read, total int64)
}

// Diff compares two traces, whatever their ids, clock units and origins. Within one format it
// compares their records, and between formats what those mean.
func Diff(ctx context.Context, a, b model.Source, options DiffOptions) (*result.Comparison, error) {
	inner := diff.Options(options)
	if err := inner.Validate(); err != nil {
		return nil, err
	}
	sideA, sideB := diff.SideOf(a), diff.SideOf(b)
	r, err := diff.Compare(ctx, sideA, sideB, inner)
	if err != nil {
		return nil, err
	}
	r.A, r.B = sideA.Name, sideB.Name
	interpreted := news.Profiled
	for k := range model.Kinds() {
		if slices.Contains(options.Ignore, k.Class()) {
			interpreted = interpreted.Without(k)
		}
	}
	r.NotesA, r.NotesB = news.Of(r.NotesA, interpreted), news.Of(r.NotesB, interpreted)
	return r, nil
}
