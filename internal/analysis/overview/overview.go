// Package overview draws a whole trace as one page or one picture, whose size does not grow with the trace.
//
// The profile comes first, since it gives the span of time and the regions that get colours. The pass
// that finds the waits then also sums each location into a fixed grid, so no cell is a guess.
//
// Threads without calls get no row, except the first of a rank. What runs beneath an MPI call is drawn as
// that call, and calls that belong to no thread are only in the profile. The PNG's font has Latin, Greek
// and Cyrillic letters. The command for a box is for bash or zsh, and repeats the overview's own flags.
package overview

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tracecvt/tracecvt/analysis/result"
	"github.com/tracecvt/tracecvt/convert"
	"github.com/tracecvt/tracecvt/internal/analysis/stats"
	"github.com/tracecvt/tracecvt/internal/analysis/waits"
	"github.com/tracecvt/tracecvt/internal/consume"
	"github.com/tracecvt/tracecvt/internal/text"
	"github.com/tracecvt/tracecvt/internal/topology"
	"github.com/tracecvt/tracecvt/internal/waiting"
	"github.com/tracecvt/tracecvt/model"
)

// Overview is a trace, summed up for drawing. It can be written once.
type Overview struct {
	// Notes are all that the passes have put into their ledgers.
	Notes []model.Note

	profile *result.Profile
	span    stats.Span
	waits   *result.Waits

	defs      *model.Definitions
	layout    *topology.Topology
	processes []topology.Process // with only the locations that can have calls
	isMerge   bool               // so a rank is also named by its run
	axis      *axis
	classes   *classes
	rows      []*row
	rowsOf    [][]*row    // by location
	locations []*location // by reference; nil unless it is being read
	matrix    *matrix
	curves    *curves
	// falseTotals are the counters that are declared as totals, and rise and fall like levels.
	falseTotals []model.Ref[model.Counter]
}

// Read reads a trace. Only a page needs the waits. The tables of the options must be fit for further runs.
func Read(ctx context.Context, source model.Source, options convert.Options, withWaits bool) (o *Overview, err error) {
	if report := options.Progress; report != nil {
		options.Progress = func(read, total int64) { report(read, 2*total) }
	}
	o = new(Overview)
	o.profile, o.span, err = stats.RunWithSpan(ctx, source, options)
	if err != nil {
		return nil, err
	}
	o.Notes = o.profile.Notes
	if withWaits {
		err = o.readWithWaits(ctx, source, options)
	} else {
		err = o.read(ctx, source, options)
	}
	if err == nil && o.findFalseTotals() {
		options.Progress = nil
		err = o.read(ctx, source, options)
	}
	return o, err
}

func (o *Overview) read(ctx context.Context, source model.Source, options convert.Options) error {
	writer := func(at topology.Loc) model.Writer { return locationWriter{o, at} }
	_, err := convert.Copy(ctx, &consume.ByLocation{Takes: waiting.Needs, Start: o.start, Writer: writer}, source, options)
	return err
}

func (o *Overview) readWithWaits(ctx context.Context, source model.Source, options convert.Options) (err error) {
	o.waits, err = waits.RunBeside(ctx, source, options, o.start, o.take)
	if err != nil {
		return err
	}
	for at := range o.locations {
		o.end(topology.Loc(at))
	}
	for _, note := range o.waits.Notes {
		if !slices.ContainsFunc(o.Notes, func(known model.Note) bool { return known.Code == note.Code }) {
			o.Notes = append(o.Notes, note)
		}
	}
	return nil
}

func (o *Overview) start(defs *model.Definitions, _ *model.Ledger) error {
	o.defs, o.layout, o.processes = defs, topology.New(defs), nil
	o.isMerge = topology.HasWorldsApart(defs)
	for _, p := range o.layout.Processes {
		p.Locations = slices.DeleteFunc(slices.Clone(p.Locations), func(loc topology.Loc) bool {
			return defs.Locations.At(loc).State == model.Removed || defs.Locations.At(loc).Type == model.LocationMetric
		})
		if len(p.Locations) > 0 {
			o.processes = append(o.processes, p)
		}
	}
	o.axis = newAxis(&defs.Clock, o.span.First, o.span.Last)
	o.classes = newClasses(defs, o.profile.Regions)
	o.matrix, o.curves = newMatrix(defs, o.processes), newCurves(defs, o.axis, o.falseTotals)
	o.rows = o.newRows()
	o.rowsOf, o.locations = make([][]*row, defs.Locations.Len()+1), make([]*location, defs.Locations.Len()+1)
	for _, r := range o.rows {
		for _, loc := range r.locations {
			o.rowsOf[loc] = append(o.rowsOf[loc], r)
		}
	}
	return nil
}

func (o *Overview) subtitle(locations int) string {
	parts := []string{text.Duration(o.profile.Duration), text.Count(len(o.processes), "rank")}
	if locations != len(o.processes) {
		parts = append(parts, text.Count(locations, "location")+" shown")
	}
	parts = append(parts, text.Count(o.profile.Calls, "call"))
	if o.profile.Messages > 0 {
		parts = append(parts, text.Count(o.profile.Messages, "message")+" of "+humanize.IBytes(o.profile.Bytes))
	}
	subtitle := strings.Join(parts, ", ")
	if len(o.rows) > 0 && len(o.rows[0].locations) > 1 {
		subtitle += fmt.Sprintf("; a row sums about %d locations", (locations+len(o.rows)/2)/len(o.rows))
	}
	return subtitle
}

// WritePNG writes the timeline, with its axes and its legend.
func (o *Overview) WritePNG(out io.Writer, title string) error { return o.picture(title).writePNG(out) }
