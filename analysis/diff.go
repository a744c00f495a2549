package analysis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/analysis/internal/diff"
	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/model"
)

// DiffOptions adjust [Diff]. The zero value counts the differences and describes none.
type DiffOptions struct {
	// Portable compares only what it would between different formats, also within one.
	Portable bool
	// Ignore lists the classes to leave out; see [DiffClasses].
	Ignore []string
	// Show is how many differences to describe.
	Show int
	Jobs int // 0 means GOMAXPROCS
	// Progress, if set, is called with each amount read and the size of both traces.
	Progress func(read, total int64)
}

// DiffClasses lists what DiffOptions.Ignore may name.
func DiffClasses() []string { return diff.Classes() }

// Validate checks the options, as [Diff] does first.
func (o *DiffOptions) Validate() error {
	for _, class := range o.Ignore {
		if !slices.Contains(DiffClasses(), class) {
			return fmt.Errorf("--ignore: there is no class %q: choose from %s", class, strings.Join(DiffClasses(), ", "))
		}
	}
	if o.Show < 0 {
		return errors.New("--show must not be negative")
	}
	return nil
}

// Diff compares two traces, whatever their ids, clock units and origins. Within one format it
// compares their records, and between formats what those mean.
func Diff(ctx context.Context, a, b model.Source, options DiffOptions) (*result.Comparison, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	sideA, nameA := diffSide(a)
	sideB, nameB := diffSide(b)
	r, err := diff.Compare(ctx, sideA, sideB, diff.Options(options))
	if err != nil {
		return nil, err
	}
	r.A, r.B = nameA, nameB
	interpreted := profiled
	for k := range model.Kinds() {
		if slices.Contains(options.Ignore, k.Class()) {
			interpreted = interpreted.Without(k)
		}
	}
	r.NotesA, r.NotesB = news(r.NotesA, interpreted), news(r.NotesB, interpreted)
	return r, nil
}

func diffSide(source model.Source) (side diff.Trace, name string) {
	if trace, ok := source.(*formats.Trace); ok {
		return diff.Trace{Source: source, Holds: trace.Format.Holds}, trace.Name
	}
	return diff.Trace{Source: source, Holds: model.AllKinds()}, ""
}

// Verifier is a sink that stands in front of an encoder and records what that is given. It must be closed.
type Verifier struct {
	model.Sink
	record *diff.Verifier
}

// NewVerifier returns the sink to use in the encoder's place.
func NewVerifier(encoder model.Sink) *Verifier {
	record := diff.NewVerifier(encoder)
	if out, ok := encoder.(*formats.Output); ok {
		record.Scratch = out.Scratch
	}
	return &Verifier{Sink: record, record: record}
}

// Verify compares the finished output with the record. It fails for any difference that no note of
// the encoder's accounts for, by its effect, its kind and its Fields.
func (v *Verifier) Verify(ctx context.Context, output model.Source, jobs int) error {
	return v.record.Verify(ctx, output, jobs)
}

// Close removes the record. It does not close the encoder.
func (v *Verifier) Close() error { return v.record.Close() }
