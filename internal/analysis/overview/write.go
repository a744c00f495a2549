package overview

import (
	"context"
	"io"

	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/formats"
	"github.com/tracecvt/tracecvt/internal/analysis/news"
	"github.com/tracecvt/tracecvt/model"
)

// Options adjust [Write].
type Options struct {
	// PNG asks for a picture of the timeline instead of the page.
	PNG bool
	// Inputs and Flags are the arguments with which `tracecvt convert` gives the trace as it is shown.
	// A box on the page narrows them. A flag is one word, such as "--ranks=0-3".
	Inputs, Flags []string
}

// Write writes a self-contained HTML page of at most 5 MB, with the timeline, the activity over
// time, the profile, the communication matrix, the waits and the counters. It returns what was missing,
// mended or doubtful. The tables of the options must be fit to run more than once, and if they cut, they
// must keep the origin, as after [convert.KeepOrigin].
func Write(ctx context.Context, out io.Writer, source model.Source, shown Options, options convert.Options) ([]model.Note, error) {
	o, err := Read(ctx, source, options, !shown.PNG)
	if err != nil {
		return nil, err
	}
	o.Notes = news.Of(o.Notes, news.Profiled)
	title := "Trace"
	if trace, ok := source.(*formats.Trace); ok {
		title = trace.Name
	}
	if shown.PNG {
		return o.Notes, o.WritePNG(out, title)
	}
	return o.Notes, o.WritePage(out, title, shown.Inputs, shown.Flags)
}
