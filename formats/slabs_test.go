package formats_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats/chrome"
	"github.com/tracecvt/tracecvt/formats/paje"
	"github.com/tracecvt/tracecvt/formats/perfetto"
	"github.com/tracecvt/tracecvt/formats/vtf3"
	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// hidden keeps the pipeline from seeing that a writer works in slabs, so that it merges the events itself.
type hidden struct{ model.Sink }

func (h hidden) Open(stream, buffer int) (model.Writer, error) {
	writer, err := h.Sink.Open(stream, buffer)
	return struct{ model.Writer }{writer}, err
}

func TestSlabsDoNotShowInTheOutput(t *testing.T) {
	for _, hasFiles := range []bool{true, false} {
		trace := testkit.Random(3, testkit.RandomOptions{Steps: 6000, Awkward: true, Tangled: true})
		if !hasFiles { // with them, viewers take all threads as one lane
			trace.Events = slices.DeleteFunc(trace.Events, func(e model.Event) bool { return e.Kind.Class() == "io" })
			trace.Defs.Handles = model.Definitions{}.Handles
		}
		if len(trace.Events) < 12_000 {
			t.Fatalf("%d events make too few slabs", len(trace.Events))
		}
		for _, format := range []model.Format{vtf3.ASCII, vtf3.Binary, perfetto.Format, chrome.Format, paje.Format} {
			write := func(jobs int, wrap func(model.Sink) model.Sink) ([]byte, []model.Note) {
				var out bytes.Buffer
				sink := wrap(testkit.Must(format.Create(model.Output{Stream: &out})))
				ledger := testkit.Must(convert.Copy(t.Context(), sink, trace, convert.Options{Jobs: jobs}))
				return out.Bytes(), ledger.Notes()
			}
			want, wantNotes := write(1, func(s model.Sink) model.Sink { return hidden{s} })
			for _, jobs := range []int{1, 4} {
				got, notes := write(jobs, func(s model.Sink) model.Sink { return s })
				if difference := cmp.Diff(wantNotes, notes); !bytes.Equal(got, want) || difference != "" {
					t.Errorf("%s with %d jobs: %d bytes, which differ from the %d of a merge\n%s", format.Name, jobs, len(got), len(want), difference)
				}
			}
		}
	}
}
